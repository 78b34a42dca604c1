//! `memwit recall` and `memwit show` for people.

use serde_json::Value;

use super::{items, text};

pub fn hits(report: &Value) -> String {
    let hit = |hit: &Value| format!("{}\n  {}", heading(hit), text(&hit["text"]).replace('\n', "\n  "));
    match items(&report["hits"]) {
        [] => "Nothing found.".to_owned(),
        hits => hits.iter().map(hit).collect::<Vec<_>>().join("\n"),
    }
}

pub fn item(report: &Value) -> String {
    let marked =
        |mark: &str, value: &Value| format!("{mark} {}", text(value).replace('\n', &format!("\n{mark} ")));
    let mut lines = vec![heading(report)];
    lines.extend(items(&report["before"]).iter().map(|text| marked(" ", text)));
    lines.push(marked(">", &report["text"]));
    lines.extend(items(&report["after"]).iter().map(|text| marked(" ", text)));
    lines.extend(items(&report["also_in"]).iter().map(|path| format!("Also in {}", text(path))));
    lines.join("\n")
}

/// The ID, the date and where the item lives.
fn heading(item: &Value) -> String {
    let date: String = text(&item["at"]).chars().take(10).collect();
    let line = item["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
    format!("{}  {date}  {}{line}", text(&item["id"]), text(&item["path"]))
}
