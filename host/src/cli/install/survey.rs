//! What is wired now, wherever a client reads hooks and servers.

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;

use super::launcher::Found;
use super::settings_file::SettingsFile;
use super::{exclude, json, launcher, plugin, toml};
use crate::cli::clients::{Client, Form, Scope, Spot};
use crate::cli::globals::Globals;
use crate::cli::locate::Place;
use crate::cli::render::doctor::Wired;

/// Gives the scope that a file has in fact: one of the project's may be kept out of git.
pub fn scope_of(spot: &Spot, project: &Path) -> Scope {
    match spot.scope {
        Scope::Project if exclude::has(project, &spot.path) => Scope::Local,
        scope => scope,
    }
}

/// Gives the scopes in which the client has memwit's hooks.
pub fn scopes(client: Client, project: &Path) -> Vec<Scope> {
    let has_hooks = |spot: &Spot| {
        let found = SettingsFile::load(project, spot).and_then(|file| hooks(&file, spot, client));
        found.is_ok_and(|found| !found.is_empty())
    };
    let spots = client.hook_spots(project).into_iter().filter(has_hooks);
    spots.map(|spot| scope_of(&spot, project)).collect()
}

/// Says whether any of Claude Code's settings turn memwit's plugin on.
pub fn has_plugin(project: &Path) -> bool {
    Client::ClaudeCode.hook_spots(project).iter().any(|spot| {
        let file = SettingsFile::load(project, spot);
        file.is_ok_and(|file| file.inspect(json::has_plugin).unwrap_or(false))
    })
}

fn hooks(file: &SettingsFile, spot: &Spot, client: Client) -> Result<Vec<Found>> {
    file.inspect(|text| match client.wiring().form {
        Form::Plugin(_) => Ok(Vec::from_iter(plugin::program(text).map(|program| Found {
            event: None,
            program,
        }))),
        _ if spot.is_toml() => toml::wired_hooks(text, client),
        _ => json::wired_hooks(text, client),
    })
}

/// Gives, for each client, whether its hooks and MCP server are in the settings, and can start.
pub fn wiring(place: &Place, globals: &Globals) -> Result<Vec<Wired>> {
    let project = globals.project_folder(place)?;
    let describe = |&client: &Client| {
        let mut wired = Wired {
            client: client.name().to_owned(),
            ..Wired::default()
        };
        if let Err(error) = inspect(client, &project, &mut wired) {
            wired.problem = Some(format!("{error:#}"));
        }
        wired
    };
    Ok(Client::value_variants().iter().map(describe).collect())
}

/// Loads a file that is of interest, and checks that the client can read it. The project's always
/// are, and a person's own only if they speak of memwit.
fn readable(project: &Path, spot: &Spot, client: Client) -> Result<Option<SettingsFile>> {
    let file = match SettingsFile::load(project, spot) {
        Ok(file) if spot.path.is_relative() || file.mentions_memwit() => file,
        Err(error) if spot.path.is_relative() => return Err(error),
        _ => return Ok(None),
    };
    if !spot.is_toml() {
        file.inspect(|text| json::check(text, client))?;
    }
    Ok(Some(file))
}

fn inspect(client: Client, project: &Path, wired: &mut Wired) -> Result<()> {
    let mut found = Vec::new();
    for spot in client.hook_spots(project) {
        let Some(file) = readable(project, &spot, client)? else {
            continue;
        };
        let mut here = hooks(&file, &spot, client)?;
        if client == Client::ClaudeCode && file.inspect(json::has_plugin)? {
            let program = launcher::NAME.to_owned();
            here.push(Found {
                event: None,
                program,
            });
        }
        wired.files.extend((!here.is_empty()).then_some(file.name));
        found.extend(here);
    }
    let is_whole = found.iter().any(|hook| hook.event.is_none());
    wired.mcp = is_whole;
    for spot in client.server_spots(project) {
        if let Some(file) = readable(project, &spot, client)? {
            wired.mcp |= file.inspect(|text| match spot.is_toml() {
                true => toml::has_server(text),
                false => json::has_server(text, &spot.within),
            })?;
        }
    }

    // Shared hooks that cannot start do no harm beside a person's own that can.
    let (runnable, lost): (Vec<_>, Vec<_>) = found
        .iter()
        .partition(|hook| launcher::find_program(&hook.program).is_some());
    let is_missing = |event: &&str| {
        let covers = |hook: &&Found| hook.event.as_deref().is_none_or(|own| own == *event);
        !runnable.iter().any(covers)
    };
    let events = client.wiring().events.iter().copied();
    let missing: Vec<&str> = events.filter(is_missing).collect();
    wired.hooks = !runnable.is_empty() && missing.is_empty();
    let problem = match lost.first() {
        _ if wired.hooks || found.is_empty() => return Ok(()),
        Some(hook) => format!("the hooks run {}, which cannot be found", hook.program),
        None => format!("there is no hook for {}", missing.join(", ")),
    };
    wired.problem = Some(format!("{problem}; run `memwit install {}`", client.name()));
    Ok(())
}
