//! `memwit doctor` and `status`: the component's findings, and what only the host can see.

use anyhow::Result;
use memwit::{Error, ErrorKind};
use serde_json::json;

use super::globals::Globals;
use super::output::Output;
use super::render::private::Folders;
use super::render::sharing::Tracked;
use super::{install, locate, render, sharing, split};

/// Fails if damage is left.
pub fn run(fix: bool, globals: &Globals) -> Result<Output> {
    let mut output = examine(fix, true, globals)?;
    if output.json["healthy"] == false {
        let message = "the workspace has problems; each is listed with its fix";
        output.json["error"] = json!(Error::new(ErrorKind::Other, message));
    }
    Ok(output)
}

/// Without `may_run`, it starts no hook and no client.
pub fn examine(fix: bool, may_run: bool, globals: &Globals) -> Result<Output> {
    let place = globals.place(locate::nearest)?;
    let (memwit, setting_fault) = globals.open_even_without_model(&place)?;
    let diagnosis = memwit.doctor(fix)?;
    let wiring = install::wiring(&place, globals, may_run)?;
    let is_folder = globals.store.is_none();
    let folders = split::folders(&place, is_folder);
    let tracked = if is_folder {
        sharing::tracked(&place, diagnosis.privacy.fixed)
    } else {
        Tracked::default()
    };
    // Damage may keep the status from being read, and is then among the problems.
    let paused = memwit.status().ok().and_then(|it| it.paused.clone());
    let mut output = Output::of(diagnosis, |it| {
        let text = render::doctor::describe(it, &wiring, &folders, &tracked);
        match &paused {
            Some(since) => format!("{text}\nRecording is {}.", render::status::pause(since)),
            None => text,
        }
    });
    output.json["wiring"] = json!(wiring);
    if is_folder {
        output.json["privacy"]["tracked"] = json!(tracked.files);
        output.json["privacy"]["command"] = json!(tracked.command);
    }
    if let Some(fault) = setting_fault {
        output.warn(format!("the model cannot be used: {fault}"));
    }
    Ok(with_folders(output, &folders))
}

pub fn status(globals: &Globals) -> Result<Output> {
    let place = globals.place(locate::nearest)?;
    let memwit = globals.open_with_model(&place)?;
    let status = memwit.status()?;
    let folders = split::folders(&place, globals.store.is_none());
    let mut text = String::new();
    // The counts that the viewer shows take a reading of the whole log, so only people get them.
    if !globals.json {
        let estimates = (status.log.facts, status.sessions.count);
        let counts = memwit.statistics(Some(0));
        let counts = counts.map_or(estimates, |it| (it.facts, it.sessions));
        let is_wired = !install::wired_clients(&place, globals)?.is_empty();
        text = render::status::describe(&status, counts, is_wired, &folders);
    }
    let output = Output::of(status, |_| text);
    Ok(with_folders(output, &folders))
}

fn with_folders(mut output: Output, folders: &Folders) -> Output {
    output.json["private_folder"] = json!(folders.private_folder);
    output.json["orphaned_folders"] = json!(folders.orphaned_folders);
    output
}
