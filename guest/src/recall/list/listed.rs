//! One item of a listing.

use serde::Serialize;

use crate::base::time::Timestamp;
use crate::memory::fact::Origin;
use crate::memory::fact::lesson::Evidence;

/// This is a fact, or a card in one line.
#[derive(Debug, Default, Serialize)]
pub struct Listed {
    /// A card has its session's name here, or its commit's hash.
    pub id: String,
    pub text: String,
    pub at: Timestamp,
    pub origin: Option<Origin>,
    pub quote: Option<String>,
    pub session: Option<String>,
    pub folder: Option<String>,
    pub branch: Option<String>,
    pub pinned: bool,
    /// This says whether it is in a file that the workspace shares through git.
    pub shared: bool,
    /// This says whether it holds in all of the person's projects.
    pub global: bool,
    pub tags: Vec<String>,
    pub triggers: Vec<String>,
    pub expires: Option<Timestamp>,
    /// The sessions in which a counted fact was seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// Of a suggestion, the lines of the instruction file that it contradicts, counting from 1.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub contradicts: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card: Option<ShortCard>,
}

#[derive(Debug, Serialize)]
pub struct ShortCard {
    pub began: Timestamp,
    pub subject: Option<String>,
    pub person: Option<String>,
    pub commits: usize,
    pub files: Vec<String>,
    pub open: usize,
}

impl Listed {
    pub fn new(id: String, text: String, at: Timestamp) -> Self {
        Self {
            id,
            text,
            at,
            ..Self::default()
        }
    }
}
