//! The settled parts of each export's answer. `report` holds all of it.

use crate::Report;

/// This is a file's text.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Document {
    pub path: String,
    pub content: String,
    pub report: Report,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Receipt {
    pub recorded: u32,
    /// Events whose `id` the session already held, or with nothing left to store.
    pub skipped: u32,
    pub report: Report,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Verdict {
    pub needed: bool,
    /// These are among `tokens`, `events` and `minutes`.
    pub reasons: Vec<String>,
    pub report: Report,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Flushed {
    /// This is the snapshot.
    pub path: String,
    pub report: Report,
}

/// This is the silent turn's prompts.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Prompts {
    pub system: String,
    pub user: String,
    /// This is the notes file that the prompts name.
    pub path: String,
    pub report: Report,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Snapshot {
    pub name: String,
    pub path: String,
    /// This is the local time in its name, as `YYYY-MM-DDTHH:MM:SS`.
    pub timestamp: String,
    pub size: u64,
    /// This is in RFC 3339 form.
    pub modified: String,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Snapshots {
    /// The newest comes first.
    pub flushes: Vec<Snapshot>,
    pub report: Report,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Learned {
    /// This is `added`, `moved` (it was there already) or `skipped` (agent memory is off).
    pub action: String,
    pub section: Option<String>,
    pub id: Option<String>,
    pub report: Report,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Compressed {
    /// This is `compressed`, `skipped` or `error`.
    pub action: String,
    /// This says why it was skipped, or the error's category.
    pub reason: Option<String>,
    pub path: Option<String>,
    pub report: Report,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Remembered {
    /// This is `#P-` and eight of `A-Z0-9`, made from the text.
    pub id: String,
    pub seq: u64,
    /// This is false if the log held it already.
    pub added: bool,
    pub report: Report,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Compacted {
    /// This is `compacted`, `skipped` or `error`.
    pub action: String,
    /// This is the last memory that the summary covers.
    pub through_seq: Option<u64>,
    pub report: Report,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Briefing {
    /// This is markdown; empty if there is nothing to tell.
    pub content: String,
    pub report: Report,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Hit {
    pub id: String,
    pub text: String,
    pub path: String,
    /// This is in RFC 3339 form.
    pub at: String,
    /// Higher is better; comparable within one answer only.
    pub score: f64,
    /// This is the caller's own label (`ref`), if the item was given one.
    pub reference: Option<String>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Found {
    /// The best comes first.
    pub hits: Vec<Hit>,
    pub report: Report,
}
