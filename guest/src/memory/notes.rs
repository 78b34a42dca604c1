//! Daily notes: `memory/YYYY-MM-DD.md`.

/// Returns the first line of a day's file.
pub fn daily_title(date: &str) -> String {
    format!("# Daily Memory: {date}\n")
}
