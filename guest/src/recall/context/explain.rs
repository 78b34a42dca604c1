//! What each line of a briefing is, who is speaking in it, and why it is there.

use memwit_types::{Author, BriefingSource};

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

impl Sort {
    pub fn source(self) -> BriefingSource {
        match self {
            Self::Notes | Self::DailyNotes => BriefingSource::Notes,
            Self::Agent => BriefingSource::Agent,
            Self::Facts => BriefingSource::Facts,
            Self::Habits => BriefingSource::Habits,
            Self::Cards => BriefingSource::Cards,
            Self::Summaries => BriefingSource::Summaries,
            Self::Session => BriefingSource::Session,
            Self::Query => BriefingSource::Query,
        }
    }

    /// The author of a line that names none itself.
    pub fn speaker(self) -> Author {
        match self {
            Self::Notes | Self::DailyNotes => Author::Notes,
            Self::Agent => Author::Agent,
            _ => Author::Memwit,
        }
    }

    /// The reason for a line that has none of its own.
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
}
