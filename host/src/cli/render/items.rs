//! The reports of the commands that take one step.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::count;

#[derive(Deserialize)]
pub struct Document {
    content: String,
}

pub fn content(document: &Document) -> String {
    document.content.clone()
}

#[derive(Deserialize)]
pub struct Initialised {
    created: bool,
}

/// Describes a new workspace. `dir` is None for one in a database.
pub fn init(report: &Initialised, dir: Option<&Path>) -> String {
    let place = dir.map_or_else(
        || "the database".to_owned(),
        |dir| dir.display().to_string(),
    );
    if report.created {
        format!("Set up the workspace in {place}.")
    } else {
        format!("The workspace in {place} is already set up.")
    }
}

#[derive(Deserialize)]
pub struct Receipt {
    recorded: u64,
    skipped: u64,
}

pub fn record(receipt: &Receipt) -> String {
    let recorded = count(receipt.recorded, "event");
    match receipt.skipped {
        0 => format!("Recorded {recorded}."),
        skipped => format!("Recorded {recorded}; skipped {skipped}."),
    }
}

#[derive(Deserialize)]
pub struct Snapshots {
    flushes: Vec<Snapshot>,
}

#[derive(Deserialize)]
struct Snapshot {
    name: String,
    timestamp: String,
    size: u64,
}

pub fn flushes(report: &Snapshots) -> String {
    if report.flushes.is_empty() {
        return "No snapshots yet.".to_owned();
    }
    let line = |Snapshot {
                    name,
                    timestamp,
                    size,
                }: &Snapshot| format!("{timestamp}  {size:>7} bytes  {name}");
    report
        .flushes
        .iter()
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Learned {
    Added(Placed),
    Moved(Placed),
    Skipped,
}

#[derive(Deserialize)]
pub struct Placed {
    id: String,
    section: String,
    path: String,
    evicted: Vec<IgnoredAny>,
}

pub fn learn(report: &Learned) -> String {
    let (done, evicted) = match report {
        Learned::Skipped => return "Skipped: agent memory is off in config.toml.".to_owned(),
        Learned::Moved(Placed {
            id,
            section,
            path,
            evicted,
        }) => (
            format!("Already known: moved {id} to the top of {section} in {path}."),
            evicted,
        ),
        Learned::Added(Placed {
            id,
            section,
            path,
            evicted,
        }) => (format!("Added {id} to {section} in {path}."), evicted),
    };
    match evicted.len() as u64 {
        0 => done,
        moved => format!(
            "{done}\nMoved {} to the log to make room.",
            count(moved, "older item")
        ),
    }
}

#[derive(Deserialize)]
pub struct Remembered {
    id: String,
    added: bool,
}

pub fn remember(report: &Remembered) -> String {
    let verb = if report.added {
        "Remembered"
    } else {
        "Already remembered"
    };
    format!("{verb} as {}.", report.id)
}

#[derive(Deserialize)]
pub struct RememberedMany {
    remembered: u64,
    duplicates: u64,
}

pub fn remember_many(report: &RememberedMany) -> String {
    let remembered = count(report.remembered, "memory");
    match report.duplicates {
        0 => format!("Remembered {remembered}."),
        known => format!("Remembered {remembered}; {known} already known."),
    }
}
