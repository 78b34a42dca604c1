//! `memwit maintain`: new commits first, since the component cannot ask git, and then its own work.

use anyhow::Result;
use memwit::Maintained;
use serde_json::json;

use super::clients::Client;
use super::globals::Globals;
use super::output::{Output, classified};
use super::{backfill, hook, locate, progress, render};

pub fn run(for_hook: Option<Client>, commits_only: bool, globals: &Globals) -> Result<Output> {
    let watched = |outcome: &Result<Maintained>| {
        for_hook.inspect(|&client| hook::watch_maintenance(client, globals, outcome));
    };
    let place = globals.place(locate::nearest)?;
    // Trouble with the commits must not keep the sessions waiting.
    let followed = globals
        .open(&place)
        .and_then(|memwit| backfill::follow(&memwit, &globals.project_folder(&place)?));
    if commits_only {
        let json = json!({ "commits": followed? });
        let text = String::new();
        return Ok(Output { json, text });
    }
    let outcome = globals
        .open_with_model(&place)
        .and_then(|memwit| Ok(progress::shown(memwit, "Maintaining").maintain()?));
    watched(&outcome);
    let mut output = Output::of(outcome?, render::jobs::maintain);
    match followed {
        Ok(commits) => {
            output.json["commits"] = commits.into();
            if commits > 0 {
                output.text += &format!("\nTook in {}.", render::count(commits, "commit"));
            }
        }
        Err(error) => {
            output.json["error"] = json!(classified(&error));
            watched(&Err(error));
        }
    }
    Ok(output)
}
