//! What cleaning does to text, on the way in and on the way out.

mod patterns;
mod private;
mod secrets;
mod unseen;
mod warnings;

use serde_json::Value;

use crate::tests::support::Memory;

fn warnings_of(report: &Value) -> String {
    let warnings = report["warnings"].as_array().unwrap().iter();
    warnings
        .map(|warning| format!("{}\n", warning.as_str().unwrap()))
        .collect()
}

/// Returns the briefing and the hits for `query`.
fn handed_back(host: &Memory, query: &str) -> String {
    host.context() + &crate::tests::recall::texts(host, query).join("\n")
}
