//! Answers as plain text, the same for a model's tool and for a person at the command.

mod facts;
mod forget;
mod items;

pub use items::hits_within;

pub trait Render {
    /// Leaves out the warnings, which each reader gets in a place of its own.
    fn render(&self) -> String;
}

/// The day of a `timestamp`.
fn date(at: &str) -> &str {
    at.split_once('T').map_or(at, |(date, _)| date)
}

/// Formats `1 file` or `2 files`.
fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}
