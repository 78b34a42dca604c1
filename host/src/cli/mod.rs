//! The command line: glue between arguments, the library and the terminal.

mod args;
mod commands;
mod globals;
mod human;
mod locate;
mod output;
mod progress;

use std::env;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use self::args::Cli;

pub fn main() -> ExitCode {
    prepare_process();
    match parse() {
        Ok(cli) => output::finish(commands::run(cli.command, &cli.globals), cli.globals.json),
        Err(error) => output::usage(&error),
    }
}

fn parse() -> Result<Cli, clap::Error> {
    let matches = Cli::command().try_get_matches()?;
    let mut cli = Cli::from_arg_matches(&matches)?;
    cli.globals.settle(&matches).map_err(|(kind, message)| Cli::command().error(kind, message))?;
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
