//! `memwit doctor` and `status`: the component's findings, and what only the host can see.

use anyhow::Result;

use super::globals::Globals;
use super::output::Output;
use super::{install, locate, sharing, split};
use crate::cli::output::rendered;

pub fn run(fix: bool, globals: &Globals) -> Result<Output> {
    examine(fix, true, globals)
}

/// Without `may_run`, it starts no hook and no client.
pub fn examine(fix: bool, may_run: bool, globals: &Globals) -> Result<Output> {
    let place = globals.place(locate::nearest)?;
    let (memwit, setting_fault) = globals.open_even_without_model(&place)?;
    let mut json = memwit.doctor(fix)?.into_json();
    json["wiring"] = serde_json::to_value(install::wiring(&place, globals, may_run)?)?;
    split::add_to_report(&mut json, &place, globals.store.is_none());
    if globals.store.is_none() {
        sharing::add_tracked(&mut json["privacy"], &place);
    }
    if let Some(fault) = setting_fault
        && let Some(warnings) = json["warnings"].as_array_mut()
    {
        warnings.push(format!("the model cannot be used: {fault}").into());
    }
    Ok(Output {
        text: rendered(&json, super::render::doctor::describe),
        json,
    })
}

pub fn status(globals: &Globals) -> Result<Output> {
    let place = globals.place(locate::nearest)?;
    let mut json = globals.open_with_model(&place)?.status()?.into_json();
    split::add_to_report(&mut json, &place, globals.store.is_none());
    Ok(Output {
        text: rendered(&json, super::render::status::describe),
        json,
    })
}
