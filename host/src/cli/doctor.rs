//! `memwit doctor`: the component's findings, and what only the host can see.

use anyhow::Result;

use super::globals::Globals;
use super::output::Output;
use super::{install, locate, sharing};
use crate::cli::output::rendered;

pub fn run(fix: bool, globals: &Globals) -> Result<Output> {
    let place = globals.place(locate::nearest)?;
    let (memwit, setting_fault) = globals.open_even_without_model(&place)?;
    let mut json = memwit.doctor(fix)?.into_json();
    json["wiring"] = serde_json::to_value(install::wiring(&place, globals)?)?;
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
