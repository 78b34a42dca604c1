//! The reports of the commands that take one step.

use std::path::Path;

use serde::Deserialize;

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
