//! A fact is one lasting statement. The log stores it, and this module says where it is from and
//! its priority.

mod follow_up;
pub mod lesson;
mod objection;
pub mod personal;
mod rule;
mod scope;
pub mod trigger;
pub use follow_up::{comes_back_to, follows_up};
pub use memwit_types::Origin;
pub use objection::objection;
pub use rule::{is_plain, is_rule, may_hold_rules, rules, typed};
pub use scope::FactScope;
use serde::{Deserialize, Deserializer, Serialize};

use crate::base::text::clean;
use crate::base::time::Timestamp;
use crate::storage::workspace::Workspace;

/// What a line of the log says about its fact besides the text. Every field may be absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    #[serde(
        default,
        deserialize_with = "stored_origin",
        skip_serializing_if = "Option::is_none"
    )]
    pub origin: Option<Origin>,
    /// The words that the fact was made from, if they differ from its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The folder of the project to which the fact is limited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The branch to which the fact is limited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The caller's own labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The time from which the fact no longer holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<Timestamp>,
    /// The parts of commands, and the paths, at which the agent is reminded of the fact.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub triggers: Vec<String>,
    /// What a counted fact is known by, whatever its words. It outlasts a purge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lesson: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<lesson::Evidence>,
    /// The date of a fact that was restored. Its line's own time must outlast the one that retired it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub said: Option<Timestamp>,
}

/// A later version may write an origin that this one does not know, which is trusted least.
fn stored_origin<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Origin>, D::Error> {
    let name = Option::<String>::deserialize(deserializer)?;
    Ok(name.map(|name| name.parse().unwrap_or(Origin::Imported)))
}

impl Provenance {
    pub fn of(origin: Origin) -> Self {
        Self {
            origin: Some(origin),
            ..Self::default()
        }
    }

    /// Builds the provenance of a `text` that the caller writes down on purpose.
    pub fn of_caller(ws: &Workspace, text: &str) -> Self {
        let here = FactScope {
            folder: ws.options.folder.as_deref().map(clean),
            branch: ws.options.branch.as_deref().map(clean),
        };
        Self::of(caller_origin(ws)).within(here.of_written(text))
    }

    pub fn within(self, FactScope { folder, branch }: FactScope) -> Self {
        Self {
            folder,
            branch,
            ..self
        }
    }

    /// Takes the scope, the tags, the triggers and the expiry of the fact that this one replaces, where it has
    /// none of its own.
    pub fn inherit(&mut self, old: &Self, now: Timestamp) {
        if self.fact_scope() == FactScope::default() {
            self.folder.clone_from(&old.folder);
            self.branch.clone_from(&old.branch);
        }
        if self.tags.is_empty() {
            self.tags.clone_from(&old.tags);
        }
        if self.triggers.is_empty() {
            self.triggers.clone_from(&old.triggers);
        }
        self.expires = self.expires.or(old.expires.filter(|end| *end > now));
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.end().is_some_and(|end| end <= now)
    }

    /// Says how the fact's time ran out, such as "faded on 2026-07-09", if it has.
    pub fn lapse(&self, now: Timestamp) -> Option<String> {
        let end = self.end().filter(|end| *end <= now)?;
        let verb = if self.expires == Some(end) {
            "expired"
        } else {
            "faded"
        };
        Some(format!("{verb} on {}", end.date()))
    }

    /// Returns when the fact expires or, if it is a counted fact, fades.
    pub fn end(&self) -> Option<Timestamp> {
        self.expires
            .or(self.evidence.as_ref().and_then(|it| it.fades))
    }

    pub fn lesson_kind(&self) -> Option<lesson::Kind> {
        self.lesson.as_deref().and_then(lesson::Kind::of)
    }

    /// Returns the number of sessions in which a counted fact was seen, and 0 for any other.
    pub fn session_count(&self) -> usize {
        self.evidence.as_ref().map_or(0, |evidence| evidence.count)
    }

    /// Keeps a counted fact from fading, now that a person has chosen it.
    pub fn keep(&mut self) {
        if let Some(evidence) = &mut self.evidence {
            evidence.fades = None;
        }
    }

    pub fn fact_scope(&self) -> FactScope {
        FactScope {
            folder: self.folder.clone(),
            branch: self.branch.clone(),
        }
    }
}

/// Returns the origin of what the caller says on purpose.
pub fn caller_origin(ws: &Workspace) -> Origin {
    if ws.options.caller_is_agent {
        Origin::Agent
    } else {
        Origin::Stated
    }
}

/// Prefix of the `source` of an item from an agent's file.
pub const AGENT_SOURCE: &str = "agent:";

/// A fact's claim to a place in the briefing, the strongest first. Among equals the newer one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Priority {
    Pinned,
    /// A rule in a person's own words.
    Rule,
    Curated,
    Counted,
    Stated,
    Agent,
    Imported,
    /// An item evicted from an agent's file, which is of use to that agent alone.
    Evicted,
}

impl Priority {
    pub fn of(origin: Origin, source: Option<&str>, text: &str) -> Self {
        match origin {
            _ if source.is_some_and(|source| source.starts_with(AGENT_SOURCE)) => Self::Evicted,
            Origin::Inferred => Self::Rule,
            Origin::Stated if rule::is_order(text) => Self::Rule,
            Origin::Curated => Self::Curated,
            Origin::Counted => Self::Counted,
            Origin::Stated => Self::Stated,
            Origin::Agent => Self::Agent,
            Origin::Imported => Self::Imported,
        }
    }
}
