//! `memwit doctor` for people: each problem with its place and its fix.

use serde_json::{Value, json};

use super::outline::outline;
use super::{items, text};

pub fn describe(report: &Value) -> String {
    let mut lines = Vec::new();
    for problem in items(&report["problems"]) {
        let line = problem["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
        lines.push(format!("{}{line}: {}", text(&problem["path"]), text(&problem["message"])));
        let label = if problem["fixed"] == true { "fixed" } else { "fix" };
        lines.push(format!("  {label}: {}", text(&problem["fix"])));
    }
    if lines.is_empty() {
        lines.push("No problems found.".to_owned());
    }
    lines.push(outline(&json!({ "hooks": report["hooks"] })));
    lines.join("\n")
}
