//! The command line: glue between arguments, the library and the terminal.

mod args;
mod backfill;
mod clients;
mod commands;
mod compact_messages;
mod copy;
mod doctor;
mod facts;
mod failures;
mod forget;
mod git;
mod global;
mod globals;
mod help;
mod hook;
mod input;
mod install;
mod locate;
mod maintain;
mod mcp;
mod meaning;
mod output;
mod progress;
mod recall;
mod render;
mod replay;
mod roots;
mod sharing;
mod split;
mod suggest;
mod upkeep;
mod users;
mod view;

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use self::args::{Cli, Command};
use self::globals::Globals;
use self::output::Output;
use self::split::Occasion;

pub fn main() -> ExitCode {
    prepare_process();
    match parse() {
        Ok(Cli {
            command: Command::Hook(args),
            globals,
        }) => hook::run(&args, &globals),
        // Its stdout belongs to the protocol.
        Ok(Cli {
            command: Command::Mcp,
            globals,
        }) => output::finish(commands::run(Command::Mcp, &globals), false),
        Ok(cli) => output::finish(run(cli.command, &cli.globals), cli.globals.json),
        Err(error) if error.use_stderr() && hook::was_meant() => hook::refuse(&error),
        Err(error) => output::usage(&error),
    }
}

/// Runs a command, and says so if it used a workspace that other repositories use too.
fn run(command: Command, globals: &Globals) -> anyhow::Result<Output> {
    let uses_nearest = !matches!(
        command,
        Command::Init
            | Command::Install(_)
            | Command::Uninstall(_)
            | Command::Backfill { .. }
            | Command::Copy { .. }
            | Command::Component { .. }
    );

    let globals = &globals.on(match &command {
        Command::Install(args) if !args.dry_run => Occasion::Install,
        Command::Init => Occasion::Create,
        Command::Replay { .. }
        | Command::Backfill { dry_run: false }
        | Command::Import { dry_run: false, .. } => Occasion::Import,
        Command::Install(_)
        | Command::Backfill { .. }
        | Command::Import { .. }
        | Command::Meaning { .. } => Occasion::Look,
        _ => Occasion::Use,
    });
    if globals.global && !globals.read_only() {
        globals.open(&globals.place(locate::own)?)?.init()?;
    }
    let mut output = commands::run(command, globals)?;
    if uses_nearest && let Some(notice) = sharing_notice(locate::here().ok(), globals) {
        output.warn(notice);
    }
    Ok(output)
}

/// Nobody needs to be told where memory is kept if they have named the place themselves.
fn sharing_notice(start: Option<PathBuf>, globals: &Globals) -> Option<String> {
    let is_named = globals.dir.is_some() || globals.store.is_some();
    let start = start.filter(|_| !is_named)?;
    locate::sharing_notice(&start).or_else(|| split::notice(&locate::nearest(&start)?))
}

fn parse() -> Result<Cli, clap::Error> {
    let mut command = help::grouped(Cli::command());
    let matches = command.try_get_matches_from_mut(env::args_os())?;
    let mut cli = Cli::from_arg_matches(&matches)?;
    cli.globals.settle(&mut command, &matches)?;
    // What a client starts carries on with no model instead, and logs why.
    if !matches!(cli.command, Command::Hook { .. } | Command::Mcp) {
        cli.globals.check_typed_model(&mut command)?;
    }
    Ok(cli)
}

fn prepare_process() {
    // Scripts and client settings write `MEMWIT_USER=` to mean "not set".
    for (name, value) in env::vars_os() {
        if value.is_empty() && name.as_encoded_bytes().starts_with(b"MEMWIT_") {
            // SAFETY: no other thread has started yet.
            unsafe { env::remove_var(name) };
        }
    }
    // A write past `ulimit -f` should be an error like a full disk, not the end of the process.
    // SAFETY: ignoring a signal installs no code.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}
