//! Answers as people read them. Warnings and errors are printed elsewhere.

pub mod briefing;
pub mod doctor;
pub mod facts;
mod hooks;
pub mod import;
pub mod items;
pub mod jobs;
pub mod private;
pub mod replay;
pub mod sharing;
pub mod status;

/// Formats `1 event`, `2 events` or `3 memories`.
pub fn count(number: impl Into<u64>, noun: &str) -> String {
    match (number.into(), noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (n, Some(stem)) => format!("{n} {stem}ries"),
        (n, None) => format!("{n} {noun}s"),
    }
}

/// Formats `850 B`, `12 KB` or `3.4 MB`.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{} KB", bytes / 1_000),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
