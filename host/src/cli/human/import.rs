//! `memwit import` for people: what was taken, and what was left and why.

use serde_json::Value;

use super::{count, items, text};

pub fn describe(report: &Value) -> String {
    let verb = if report["dry_run"] == true { "Would take" } else { "Took" };
    let mut lines = vec![format!("{verb} {}.", count(&report["items"], "item"))];
    for file in items(&report["taken"]) {
        let [path, tool, into] = ["path", "tool", "into"].map(|key| text(&file[key]));
        lines.push(format!("  {path} ({tool}): {} into {into}", count(&file["items"], "item")));
    }
    for file in items(&report["left"]) {
        lines.push(format!("  left {}: {}", text(&file["path"]), text(&file["reason"])));
    }
    lines.join("\n")
}
