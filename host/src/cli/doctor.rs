//! `memwit doctor` and `status`: the component's findings, and what only the host can see.

use anyhow::Result;
use serde_json::json;

use super::globals::Globals;
use super::output::Output;
use super::render::private::Folders;
use super::render::sharing::Tracked;
use super::{install, locate, render, sharing, split};

pub fn run(fix: bool, globals: &Globals) -> Result<Output> {
    examine(fix, true, globals)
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
    let mut output = Output::of(diagnosis, |it| {
        render::doctor::describe(it, &wiring, &folders, &tracked)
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
    let status = globals.open_with_model(&place)?.status()?;
    let folders = split::folders(&place, globals.store.is_none());
    let output = Output::of(status, |it| render::status::describe(it, &folders));
    Ok(with_folders(output, &folders))
}

fn with_folders(mut output: Output, folders: &Folders) -> Output {
    output.json["private_folder"] = json!(folders.private_folder);
    output.json["orphaned_folders"] = json!(folders.orphaned_folders);
    output
}
