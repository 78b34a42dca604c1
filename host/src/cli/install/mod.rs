//! `memwit install` and `uninstall`: wiring memwit into a client's project settings.

mod json;
mod launcher;

mod settings_file;
mod toml;

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use memwit::user_config::UserConfig;
use serde_json::{Value, json};

use self::launcher::Launcher;
use self::settings_file::SettingsFile;
use super::backfill;
use super::clients::Client;
use super::globals::Globals;
use super::locate::{self, Place};
use super::output::Output;
use crate::cli::render::doctor::Wired;

#[derive(clap::Args)]
#[command(after_help = "\
Everything else in the client's settings is kept, and it is safe to repeat. --user, --model and
--dir, if given, go into the hooks' command line.

Example:
  memwit install claude-code")]
pub struct InstallArgs {
    client: Client,
    /// With no model, ask the agent itself to save what should last when a flush is due
    #[arg(long)]
    agent_turn: bool,
    /// Say which files would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct UninstallArgs {
    client: Client,
    /// Say which files would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn install(args: InstallArgs, globals: &Globals) -> Result<Output> {
    let InstallArgs {
        client,
        agent_turn,
        dry_run,
    } = args;
    let place = globals.place(locate::own)?;
    let project = globals.project_folder(&place)?;
    let (launcher, mut warnings) = Launcher::new(globals, &place, &project, agent_turn)?;
    // Every file is read and checked before the first is written.
    let files = edited(client, &project, Some(&launcher))?;
    if !dry_run {
        // A wrong model setting is better heard of now than found in the hooks' log.
        let report = globals.open_with_model(&place)?.init()?;
        warnings.extend(report.warnings().into_iter().map(str::to_owned));
        files.iter().try_for_each(SettingsFile::save)?;
    }
    let mut output = summary(client, dry_run, &project, &files, warnings);
    if !dry_run {
        let home = if globals.store.is_some() {
            "the database".into()
        } else {
            place.dir.display().to_string()
        };
        output.text += &format!("\nMemory is kept in {home}.\n{}", client.wiring().next_step);
        // Whoever passes `--model none` has already decided.
        if globals.model.is_none() && UserConfig::load()?.model(None)?.is_none() {
            output.text += &model_offer(client);
        }
    }
    let may_ask = !dry_run && !globals.json;
    // The hooks are in place, so trouble with the past is no failure of the install.
    match globals
        .open(&place)
        .and_then(|memwit| backfill::offer(&memwit, &project, may_ask))
    {
        Ok(Output { json, text }) => {
            output.json["backfill"] = json;
            if !text.is_empty() {
                output.text += &format!("\n\n{text}");
            }
        }
        Err(error) => output.text += &format!("\n\nThe project's past was not taken in: {error:#}"),
    }
    Ok(output)
}

/// Says how to use the client's own login as the model, and what that costs.
fn model_offer(client: Client) -> String {
    let name = client.name();
    let mut text = format!(
        "\n\nNo model is set. To let this client's own login turn finished sessions into facts, run \
         `memwit install {name} --model {name}`, or put `model = \"{name}\"` in your config file.\n\
         That takes about two calls a session (one to summarise it, one to curate facts), counted against \
         your plan or key, within memwit's daily caps."
    );
    if client == Client::ClaudeCode {
        text += "\nIf ANTHROPIC_API_KEY is set, that key is billed instead of your subscription.";
    }
    text
}

pub fn uninstall(args: UninstallArgs, globals: &Globals) -> Result<Output> {
    let UninstallArgs { client, dry_run } = args;
    let project = globals.project_folder(&globals.place(locate::own)?)?;
    let files = edited(client, &project, None)?;
    if !dry_run {
        files.iter().try_for_each(SettingsFile::save)?;
    }
    let mut output = summary(client, dry_run, &project, &files, Vec::new());
    output.text += "\nThe workspace is kept.";
    Ok(output)
}

/// Gives, for each client, whether its hooks and MCP server are in the project's settings, and can
/// start.
pub fn wiring(place: &Place, globals: &Globals) -> Result<Vec<Wired>> {
    let project = globals.project_folder(place)?;
    let describe = |&client: &Client| {
        let (hooks, mcp, problem) = match inspect(client, &project) {
            Ok(found) => found,
            Err(error) => (false, false, Some(format!("{error:#}"))),
        };
        Wired {
            client: client.name().to_owned(),
            hooks,
            mcp,
            problem,
        }
    };
    Ok(Client::value_variants().iter().map(describe).collect())
}

fn inspect(client: Client, project: &Path) -> Result<(bool, bool, Option<String>)> {
    let layout = client.wiring();
    let mut wired = Vec::new();
    for path in [Some(layout.hooks_file), layout.local_hooks_file]
        .into_iter()
        .flatten()
    {
        wired.extend(
            SettingsFile::load(project, path)?.inspect(|text| json::wired_hooks(text, client))?,
        );
    }
    let has_server = if layout.server_is_toml() {
        toml::has_server
    } else {
        json::has_server
    };
    let mcp = SettingsFile::load(project, layout.server_file)?.inspect(has_server)?;

    let is_missing = |event: &&str| !wired.iter().any(|(wired, _)| wired == event);
    let missing: Vec<_> = layout.events.iter().copied().filter(is_missing).collect();
    let problem = match wired
        .iter()
        .find(|(_, program)| launcher::find_program(program).is_none())
    {
        Some((_, program)) => Some(format!("the hooks run {program}, which cannot be found")),
        None if !wired.is_empty() && !missing.is_empty() => {
            Some(format!("there is no hook for {}", missing.join(", ")))
        }
        None => None,
    };
    let fix = |problem| format!("{problem}; run `memwit install {}`", client.name());
    Ok((missing.is_empty(), mcp, problem.map(fix)))
}

/// Gives the client's files with memwit's entries put in, or with no launcher taken out.
fn edited(
    client: Client,
    project: &Path,
    launcher: Option<&Launcher>,
) -> Result<Vec<SettingsFile>> {
    let layout = client.wiring();
    let mut files = vec![SettingsFile::load(project, layout.hooks_file)?];
    files[0].edit(|text| json::set_hooks(text, client, launcher))?;
    if layout.server_file != layout.hooks_file {
        files.push(SettingsFile::load(project, layout.server_file)?);
    }
    let last = files.len() - 1;
    files[last].edit(|text| match layout.server_is_toml() {
        true => toml::set_server(text, launcher),
        false => json::set_server(text, client, launcher),
    })?;
    Ok(files)
}

fn summary(
    client: Client,
    dry_run: bool,
    project: &Path,
    files: &[SettingsFile],
    warnings: Vec<String>,
) -> Output {
    let title = if dry_run {
        "Dry run; nothing was written. In"
    } else {
        "In"
    };
    let mut text = format!("{title} {}:", project.display());
    for file in files {
        text += &format!("\n  {:<9}  {}", file.action(), file.name);
    }
    let files: Value = files
        .iter()
        .map(|file| json!({ "path": file.name, "action": file.action() }))
        .collect();
    let project = project.to_string_lossy();
    let json = json!({ "client": client.name(), "dry_run": dry_run, "project": project, "files": files, "warnings": warnings });
    Output { json, text }
}
