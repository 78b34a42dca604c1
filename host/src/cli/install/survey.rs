//! What is wired now, wherever a client reads hooks and servers.

use std::path::Path;
use std::thread;

use anyhow::Result;
use clap::ValueEnum;
use memwit::store::Repository;

use super::launcher::Found;
use super::options::HookOptions;
use super::settings_file::SettingsFile;
use super::{exclude, json, launcher, plugin, proof, toml};
use crate::cli::clients::{Client, Form, Scope, Spot};
use crate::cli::globals::Globals;
use crate::cli::locate::Place;
use crate::cli::render::doctor::Wired;

/// Returns a file's effective scope: one of the project's may be kept out of git.
pub fn scope_of(spot: &Spot, project: &Path) -> Scope {
    match spot.scope {
        Scope::Project if exclude::has(project, &spot.path) => Scope::Local,
        scope => scope,
    }
}

/// Lists the scopes in which the client has memwit's hooks.
pub fn scopes(client: Client, project: &Path) -> Vec<Scope> {
    let has_hooks = |spot: &Spot| {
        let found = SettingsFile::load(project, spot).and_then(|file| hooks(&file, spot, client));
        found.is_ok_and(|found| !found.is_empty())
    };
    let spots = client.hook_spots(project).into_iter().filter(has_hooks);
    spots.map(|spot| scope_of(&spot, project)).collect()
}

/// Reads the options of each of the client's files that has memwit's hooks.
fn options_in_files(client: Client, project: &Path) -> Vec<(Spot, HookOptions)> {
    let options = |spot: Spot| {
        let file = SettingsFile::load(project, &spot).ok()?;
        let options = HookOptions::of(&hooks(&file, &spot, client).ok()?.first()?.words);
        Some((spot, options))
    };
    client
        .hook_spots(project)
        .into_iter()
        .filter_map(options)
        .collect()
}

/// Reads the options of the hooks that may have come with somebody else's commit.
pub fn teams_options(client: Client, project: &Path) -> Option<HookOptions> {
    let is_teams = |(spot, _): &(Spot, HookOptions)| is_teams(spot, project);
    options_in_files(client, project)
        .into_iter()
        .find(is_teams)
        .map(|(_, options)| options)
}

/// Adds the options that an earlier `install` of this client chose, and warns of any that cannot stay.
pub fn keep_earlier(
    options: &mut HookOptions,
    client: Client,
    scope: Option<Scope>,
    project: &Path,
    warnings: &mut Vec<String>,
) {
    for (spot, earlier) in options_in_files(client, project) {
        let Some(names) = earlier
            .names()
            .filter(|_| (spot.scope == Scope::User) == (scope == Some(Scope::User)))
        else {
            continue;
        };
        if is_teams(&spot, project) {
            warnings.push(format!(
                    "{names} in {} has no force, since a commit may have put it there; to choose it for yourself, give it to `memwit install`",
                    spot.path.display()
                ));
        } else {
            options.dir = options.dir.take().or(earlier.dir);
            options.user = options.user.take().or(earlier.user);
            options.model = options.model.take().or(earlier.model);
            options.agent_turn |= earlier.agent_turn;
        }
    }
}

fn is_teams(spot: &Spot, project: &Path) -> bool {
    spot.path.is_relative()
        && Repository::around(project).is_some_and(|repository| repository.has_remote())
        && exclude::is_tracked(project, &spot.path)
}

/// Whether any of Claude Code's settings turn memwit's plugin on.
pub fn has_plugin(project: &Path) -> bool {
    Client::ClaudeCode.hook_spots(project).iter().any(|spot| {
        let file = SettingsFile::load(project, spot);
        file.is_ok_and(|file| file.inspect(json::has_plugin).unwrap_or(false))
    })
}

fn hooks(file: &SettingsFile, spot: &Spot, client: Client) -> Result<Vec<Found>> {
    file.inspect(|text| match client.wiring().form {
        Form::Plugin(_) => Ok(Vec::from_iter(plugin::hook(text))),
        _ if spot.is_toml() => toml::wired_hooks(text, client),
        _ => json::wired_hooks(text, client),
    })
}

/// Checks, for each client, whether its hooks and MCP server are in the settings, and can start.
/// With `may_run`, it also tries the hooks' commands, and asks the wired clients for their
/// versions.
pub fn wiring(place: &Place, globals: &Globals, may_run: bool) -> Result<Vec<Wired>> {
    let project = &globals.project_folder(place)?;
    let store = globals.store.as_deref();
    let describe = |client: Client| {
        let mut wired = Wired {
            client: client.name().to_owned(),
            ..Wired::default()
        };
        match inspect(client, project, &mut wired) {
            Ok(hooks) if may_run && wired.hooks => {
                proof::add(&mut wired, client, &hooks, project, store);
            }
            Ok(_) => {}
            Err(error) => wired.problem = Some(format!("{error:#}")),
        }
        wired
    };
    // A client may take seconds to tell its version.
    Ok(thread::scope(|scope| {
        let all = Client::value_variants().iter();
        let threads = Vec::from_iter(all.map(|&client| scope.spawn(move || describe(client))));
        threads
            .into_iter()
            .filter_map(|it| it.join().ok())
            .collect()
    }))
}

/// Lists the clients that have memwit's hooks, whole or not.
pub fn wired_clients(place: &Place, globals: &Globals) -> Result<Vec<Client>> {
    let wiring = wiring(place, globals, false)?.into_iter();
    let wired = wiring.filter(|wired| !wired.files.is_empty());
    Ok(wired.filter_map(|it| Client::named(&it.client)).collect())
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

/// Fills in `wired`, and returns the hooks whose program exists.
fn inspect(client: Client, project: &Path, wired: &mut Wired) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    let mut is_outdated = false;
    for spot in client.hook_spots(project) {
        let Some(file) = readable(project, &spot, client)? else {
            continue;
        };
        let mut here = hooks(&file, &spot, client)?;
        if client == Client::ClaudeCode && file.inspect(json::has_plugin)? {
            here.push(Found {
                event: None,
                program: launcher::NAME.to_owned(),
                words: [launcher::NAME, "hook", client.name()]
                    .map(String::from)
                    .into(),
                line: None,
            });
        }
        if let Form::Plugin(template) = client.wiring().form {
            is_outdated |= file.inspect(|text| Ok(plugin::is_outdated(text, template)))?;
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
                false => json::has_server(text, &spot.within, client),
            })?;
        }
    }

    // Shared hooks that cannot start do no harm beside a person's own that can.
    let (runnable, lost): (Vec<_>, Vec<_>) = found
        .into_iter()
        .partition(|hook| launcher::find_program(&hook.program).is_some());
    let is_missing = |event: &&str| {
        let covers = |hook: &Found| hook.event.as_deref().is_none_or(|own| own == *event);
        !runnable.iter().any(covers)
    };
    let events = client.wiring().events.iter().copied();
    let missing: Vec<&str> = events.filter(is_missing).collect();
    wired.hooks = !runnable.is_empty() && missing.is_empty();
    let problem = match lost.first() {
        _ if is_outdated => {
            "another version of memwit wrote the plugin, which this client may not load".to_owned()
        }
        _ if wired.hooks || wired.files.is_empty() => return Ok(runnable),
        Some(hook) => format!("the hooks run {}, which cannot be found", hook.program),
        None => format!("there is no hook for {}", missing.join(", ")),
    };
    wired.problem = Some(format!("{problem}; run `memwit install {}`", client.name()));
    Ok(runnable)
}
