//! What each line of a briefing is, who is speaking in it, and why it is there.

use serde::{Serialize, Serializer};

use crate::base::error::{Error, Result};
use crate::base::text::quote;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Notes,
    DailyNotes,
    Agent,
    Facts,
    Habits,
    Cards,
    Summaries,
    Session,
    Query,
}

/// A caller chooses the sources by these names.
const NAMES: [&str; 8] = [
    "notes",
    "agent",
    "facts",
    "habits",
    "cards",
    "summaries",
    "session",
    "query",
];

impl Sort {
    pub fn name(self) -> &'static str {
        match self {
            Self::Notes | Self::DailyNotes => "notes",
            Self::Agent => "agent",
            Self::Facts => "facts",
            Self::Habits => "habits",
            Self::Cards => "cards",
            Self::Summaries => "summaries",
            Self::Session => "session",
            Self::Query => "query",
        }
    }

    /// Gives who wrote a line that does not say so itself.
    pub fn speaker(self) -> &'static str {
        match self {
            Self::Notes | Self::DailyNotes => "notes",
            Self::Agent => "agent",
            _ => "memwit",
        }
    }

    /// Gives the reason for a line that has none of its own.
    pub fn why(self) -> &'static str {
        match self {
            Self::Notes => "It is in MEMORY.md, which people write.",
            Self::DailyNotes => "It is in the notes of one of the last two days that have any.",
            Self::Agent => "This agent has learned it.",
            Self::Facts => "It is a fact in force.",
            Self::Habits => "Several sessions show it, and one of them is recent.",
            Self::Cards => "It is one of the latest sessions.",
            Self::Summaries => "It is in one of the latest summaries that no card stands for.",
            Self::Session => "It is from the session that this briefing is for.",
            Self::Query => "It is one of the best hits for the query.",
        }
    }

    pub fn check_names(names: &[String]) -> Result<()> {
        match names.iter().find(|name| !NAMES.contains(&name.as_str())) {
            None => Ok(()),
            Some(name) => Err(Error::input(format!(
                "the source {} is unknown; use {}",
                quote(name),
                NAMES.join(", ")
            ))),
        }
    }
}

impl Serialize for Sort {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// This is one line of a briefing, or one that might have been.
#[derive(Debug, Serialize)]
pub struct Explained {
    /// An item's ID or a session's name.
    pub id: String,
    pub text: String,
    pub section: String,
    pub source: Sort,
    pub speaker: &'static str,
    pub why: &'static str,
    /// This is None for what is counted over many files.
    pub path: Option<String>,
}
