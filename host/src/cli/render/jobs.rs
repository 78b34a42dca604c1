//! Reports as people read them. Warnings and errors are printed elsewhere.

pub mod doctor;
mod hooks;
pub mod import;
pub mod recall;
pub mod replay;
pub mod status;

use std::path::Path;

use serde_json::Value;

/// A string as itself, a missing value as nothing, anything else as JSON.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// An array's items; none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A number, or an array's length.
pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(items(value).len() as u64)
}

/// `1 event`, `2 events`, `3 memories`.
pub fn count(value: &Value, noun: &str) -> String {
    match (number(value), noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (n, Some(stem)) => format!("{n} {stem}ries"),
        (n, None) if noun.ends_with("sh") => format!("{n} {noun}es"),
        (n, None) => format!("{n} {noun}s"),
    }
}

pub fn content(report: &Value) -> String {
    text(&report["content"])
}

/// `dir` is None for a workspace in a database.
pub fn init(report: &Value, dir: Option<&Path>) -> String {
    let place = dir.map_or_else(|| "the database".to_owned(), |dir| dir.display().to_string());
    match report["created"] == false {
        true => format!("The workspace in {place} is already set up."),
        false => format!("Set up the workspace in {place}."),
    }
}

pub fn record(report: &Value) -> String {
    match number(&report["skipped"]) {
        0 => format!("Recorded {}.", count(&report["recorded"], "event")),
        skipped => format!("Recorded {}; skipped {skipped}.", count(&report["recorded"], "event")),
    }
}

pub fn should_flush(report: &Value) -> String {
    let mut lines = vec![match items(&report["reasons"]) {
        [] => "No flush is needed.".to_owned(),
        reasons => format!("A flush is needed: {}.", reasons.iter().map(text).collect::<Vec<_>>().join(", ")),
    }];
    for (trigger, figure) in
        report["figures"].as_object().into_iter().flatten().filter(|(_, f)| f.is_object())
    {
        lines.push(format!("  {trigger}: {} of {}", text(&figure["value"]), text(&figure["threshold"])));
    }
    lines.join("\n")
}

pub fn flush(report: &Value) -> String {
    let turn = match report["turn"].as_str() {
        Some("saved") => {
            format!("\nSaved {} to {}.", count(&report["notes"], "note"), text(&report["notes_path"]))
        }
        Some("nothing") => "\nThe silent turn found nothing to save.".to_owned(),
        Some("due" | "failed") => "\nThe silent turn is still due.".to_owned(),
        _ => String::new(),
    };
    format!("Wrote {}.{turn}", text(&report["path"]))
}

pub fn flushes(report: &Value) -> String {
    let line = |flush: &Value| {
        format!("{}  {:>7} bytes  {}", text(&flush["timestamp"]), text(&flush["size"]), text(&flush["name"]))
    };
    match items(&report["flushes"]) {
        [] => "No snapshots yet.".to_owned(),
        flushes => flushes.iter().map(line).collect::<Vec<_>>().join("\n"),
    }
}

pub fn learn(report: &Value) -> String {
    let [id, section, path] = ["id", "section", "path"].map(|key| text(&report[key]));
    let done = match report["action"].as_str() {
        Some("skipped") => return "Skipped: agent memory is off in config.toml.".to_owned(),
        Some("moved") => format!("Already known: moved {id} to the top of {section} in {path}."),
        _ => format!("Added {id} to {section} in {path}."),
    };
    match number(&report["evicted"]) {
        0 => done,
        _ => format!("{done}\nMoved {} to the log to make room.", count(&report["evicted"], "older item")),
    }
}

pub fn compress(report: &Value) -> String {
    match report["action"].as_str() {
        Some("compressed") => format!("Compressed into {}{}.", text(&report["path"]), by(report)),
        _ => skipped("compression", report),
    }
}

pub fn compact(report: &Value) -> String {
    match report["action"].as_str() {
        Some("compacted") => {
            let seq = text(&report["through_seq"]);
            let path = text(&report["path"]);
            format!("Compacted the log through memory {seq} into {path}{}.", by(report))
        }
        _ => skipped("compaction", report),
    }
}

fn by(report: &Value) -> String {
    report["model_id"].as_str().map(|model| format!(" ({model})")).unwrap_or_default()
}

/// Nothing for a job that failed, since its error says it all.
fn skipped(job: &str, report: &Value) -> String {
    if report["action"] != "skipped" {
        return String::new();
    }
    let reason = text(&report["reason"]);
    let why = match reason.as_str() {
        "no-context-dir" => "there is no workspace; run `memwit init`",
        "cooldown" => "one ran a moment ago; --force overrides this",
        "busy" => "another process is doing it",
        "empty" | "" => "nothing is waiting",
        "backoff" => "the model failed a moment ago; --force overrides this",
        "daily-cap" => "today's cap on model use is reached",
        other => other,
    };
    format!("Skipped {job}: {why}.")
}

pub fn maintain(report: &Value) -> String {
    let turns =
        (number(&report["turns"]) > 0).then(|| format!("Ran {}.", count(&report["turns"], "silent turn")));
    let lines = turns.into_iter().chain([compress(&report["compress"]), compact(&report["compact"])]);
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

pub fn remember(report: &Value) -> String {
    let verb = if report["added"] == false { "Already remembered" } else { "Remembered" };
    format!("{verb} as {}.", text(&report["id"]))
}

pub fn remember_many(report: &Value) -> String {
    match number(&report["duplicates"]) {
        0 => format!("Remembered {}.", count(&report["remembered"], "memory")),
        known => format!("Remembered {}; {known} already known.", count(&report["remembered"], "memory")),
    }
}

pub fn forget(report: &Value) -> String {
    let id = text(&report["id"]);
    match report["purged"] == true {
        true => format!("Forgot {id} and erased its text from {}.", count(&report["files"], "file")),
        false => format!("Forgot {id}."),
    }
}
