//! What `install` says of the project's past.

use std::path::Path;

use anyhow::Result;
use memwit::Memwit;
use serde_json::json;

use super::Taken;
use crate::cli::input::agrees;
use crate::cli::output::Output;

/// Reports what a backfill would import. If `may_ask` and a person is at the terminal, offers to
/// run it at once.
pub fn offer(memwit: &Memwit, project: &Path, may_ask: bool) -> Result<Output> {
    let found = Taken::run(memwit, project, true)?;
    let mut json = json!({ "sessions": found.sessions, "commits": found.commits, "taken": false });
    if found.is_empty() {
        let text = String::new();
        return Ok(Output { json, text });
    }
    let news = format!("This project has {} from before.", found.amount());
    if !(may_ask && agrees(&format!("{news} Take them in now? No model is called.")) == Some(true))
    {
        let text = format!(
            "{news} `memwit backfill` takes them in, and calls no model.\n\
             Clients delete their transcripts after 30 days."
        );
        return Ok(Output { json, text });
    }
    let taken = Taken::run(memwit, project, false)?;
    json["taken"] = true.into();
    let warnings = taken
        .warnings
        .iter()
        .map(|warning| format!("\nNote: {warning}"));
    let text = taken.describe() + &warnings.collect::<String>();
    Ok(Output { json, text })
}
