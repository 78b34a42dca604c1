//! The reports of the commands that take one step.

use std::path::Path;

use memwit::{Document, Initialised, Receipt, RememberedMany, Snapshot, Snapshots};

use super::count;

pub fn content(document: &Document) -> String {
    document.content.clone()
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

pub fn record(receipt: &Receipt) -> String {
    let recorded = count(receipt.recorded, "event");
    match receipt.skipped {
        0 => format!("Recorded {recorded}."),
        skipped => format!("Recorded {recorded}; skipped {skipped}."),
    }
}

pub fn flushes(report: &Snapshots) -> String {
    if report.flushes.is_empty() {
        return "No snapshots yet.".to_owned();
    }
    let line = |Snapshot {
                    name,
                    timestamp,
                    size,
                    ..
                }: &Snapshot| format!("{timestamp}  {size:>7} bytes  {name}");
    report
        .flushes
        .iter()
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn remember_many(report: &RememberedMany) -> String {
    let remembered = count(report.remembered, "memory");
    match report.duplicates {
        0 => format!("Remembered {remembered}."),
        known => format!("Remembered {remembered}; {known} already known."),
    }
}
