//! What sets a counted fact apart: its kind, its key and its evidence.

use serde::{Deserialize, Serialize};

use crate::base::shell::{program, unwrapped};
use crate::base::text::digest;
use crate::base::time::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// A call that keeps failing, with what worked.
    Trap,
    /// A command that is run after changes.
    Check,
    /// Words that the person keeps typing.
    Request,
}

impl Kind {
    pub fn key(self, parts: &[&str]) -> String {
        format!("{self}:{}", digest(parts))
    }

    pub fn of(key: &str) -> Option<Self> {
        key.split(':').next()?.parse().ok()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// Number of sessions in which the lesson was seen.
    pub count: usize,
    /// The latest of those sessions.
    pub sessions: Vec<String>,
    /// When the lesson is left out unless it is seen again. `None` while it is pinned or shared.
    pub fades: Option<Timestamp>,
}

/// Computes a key that two failures share if their program and their cause are the same, numbers
/// and paths aside. It is the prefix of the key of each trap about such a failure.
pub fn trap_key(command: &[String], cause: &str) -> String {
    let varies = |word: &str| word.contains(|c: char| c == '/' || c.is_numeric());
    let words = cause.split_whitespace().filter(|word| !varies(word));
    let words = words.flat_map(|word| word.split(|c: char| !c.is_alphanumeric()));
    let words = words.filter(|word| !word.is_empty());
    let parts: Vec<&str> = words.chain([program(unwrapped(command))]).collect();
    Kind::Trap.key(&parts)
}

/// Extracts the command that a check or a trap is about, which its text has first, in backticks.
pub fn command_in(text: &str) -> &str {
    text.split('`').nth(1).unwrap_or_default()
}
