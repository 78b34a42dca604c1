//! `memwit doctor`: the component's findings, and what only the host can see.

use memwit::Result;

use super::globals::Globals;
use super::output::Output;
use super::{human, install, locate};

pub fn run(fix: bool, globals: &Globals) -> Result<Output> {
    let place = globals.place(locate::nearest)?;
    let (memwit, setting_fault) = globals.open_even_without_model(&place)?;
    let mut json = memwit.doctor(fix)?.into_json();
    json["wiring"] = install::wiring(&place, globals)?;
    if let Some(fault) = setting_fault {
        let mut warnings = human::items(&json["warnings"]).to_vec();
        warnings.push(format!("the model cannot be used: {fault}").into());
        json["warnings"] = warnings.into();
    }
    Ok(Output { text: human::doctor::describe(&json), json })
}
