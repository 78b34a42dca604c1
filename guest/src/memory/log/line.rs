//! A line of the log, and what the lines about one ID come to.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Side;
use super::legacy::implied_origin;
use crate::base::id::Id;
use crate::base::path::{last_part, paths_in};
use crate::base::time::Timestamp;
use crate::memory::fact::{AGENT_SOURCE, Origin, Priority, Provenance};
use crate::storage::jsonl::{Fold, Position};

/// Returns the prefix by which a long item from an agent's file is also found, since the file holds
/// it shortened.
pub fn beginning(text: &str) -> Option<&str> {
    text.char_indices().nth(100).map(|(end, _)| &text[..end])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Op {
    Add,
    Forget,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogLine {
    /// A rising sequence number, which a git merge can repeat or reorder.
    pub seq: u64,
    pub id: Id,
    pub op: Op,
    /// Empty once purged.
    #[serde(default)]
    pub text: String,
    pub at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Id>,
    #[serde(flatten)]
    pub provenance: Provenance,
    /// Present on a line that restates a fact which the log already holds: whether it is pinned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned: Option<bool>,
    /// On a private line, a sign that it came through git. On a shared one, the mark of the clone
    /// with which memwit 1.1 wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The file that [`super::Log`] read the line from.
    #[serde(skip)]
    pub side: Side,
}

impl LogLine {
    pub(super) fn on(self, side: Side) -> Self {
        Self { side, ..self }
    }

    /// Makes a private line that retires `id`.
    pub fn tombstone(id: &Id, text: &str, at: Timestamp) -> Self {
        Self {
            seq: 0,
            id: id.clone(),
            op: Op::Forget,
            text: text.to_owned(),
            at,
            source: None,
            reference: None,
            replaces: None,
            provenance: Provenance::default(),
            pinned: None,
            by: None,
            side: Side::Private,
        }
    }

    /// Returns when the fact was said, which restoring it does not change.
    pub fn date(&self) -> Timestamp {
        self.provenance.said.unwrap_or(self.at)
    }

    /// Lets a lesson fade as it would have, had nobody chosen it. `earlier` are the lines about it.
    pub(super) fn let_fade(&mut self, earlier: &[Self]) {
        if let Some(evidence) = &mut self.provenance.evidence {
            let fades = |line: &Self| line.provenance.evidence.as_ref()?.fades;
            evidence.fades = earlier.iter().rev().find_map(fades);
        }
    }

    /// Returns whether memwit took the fact from a session, where nobody asked for it to be kept.
    pub fn is_overheard(&self) -> bool {
        match self.provenance.origin {
            // `share` leaves the session out.
            Some(Origin::Inferred | Origin::Curated) => self.provenance.session.is_some(),
            Some(Origin::Counted) => self.provenance.evidence.is_some(),
            Some(_) => false,
            None => self.source.as_deref() == Some("user") || self.origin().is_none(),
        }
    }

    /// Returns the fact's origin, or `None` for a loose guess of memwit 1.0, which can be recalled
    /// but is no fact.
    pub fn origin(&self) -> Option<Origin> {
        self.provenance
            .origin
            .or_else(|| implied_origin(self.source.as_deref(), &self.text))
    }

    /// Returns the words of the session that the fact came from. They are not stored if they are
    /// its text.
    pub fn quote(&self) -> Option<&str> {
        let own_text = self.provenance.session.as_ref().map(|_| &self.text);
        self.provenance
            .quote
            .as_ref()
            .or(own_text)
            .map(String::as_str)
    }

    pub fn priority(&self) -> Option<Priority> {
        if self.pinned == Some(true) {
            return Some(Priority::Pinned);
        }
        Some(Priority::of(
            self.origin()?,
            self.source.as_deref(),
            &self.text,
        ))
    }
    /// Lists the IDs that this line affects, each with whether the line makes it live.
    pub fn affected_ids(&self) -> impl Iterator<Item = (&Id, bool)> {
        self.replaces
            .iter()
            .map(|id| (id, false))
            .chain([(&self.id, self.op == Op::Add)])
    }
}

/// The lines that can be found without reading the log.
#[derive(Clone, Copy)]
pub enum Marked {
    Triggers,
    Lesson,
}

impl Marked {
    pub fn key(self) -> &'static str {
        match self {
            Self::Triggers => "!triggers",
            Self::Lesson => "!lesson",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    Unknown,
    /// Live, with its line of lowest `seq` since it was last retired.
    Live(Box<LogLine>),
    /// Forgotten or replaced. `text` is empty if it was purged.
    Retired {
        text: String,
        successor: Option<String>,
    },
}

impl Standing {
    /// The latest word wins, by its own time; between equal times, the later line.
    pub fn of(id: &Id, mut lines: Vec<LogLine>) -> Self {
        lines.sort_by_key(|line| line.at);
        let adds = |line: &LogLine| line.id == *id && line.op == Op::Add;
        let since = lines
            .iter()
            .rposition(|line| !adds(line))
            .map_or(0, |retired| retired + 1);
        match (
            lines[since..].iter().min_by_key(|line| line.seq),
            lines.last(),
        ) {
            (Some(live), _) => Self::Live(Box::new(live.clone())),
            (None, None) => Self::Unknown,
            (None, Some(last)) => Self::Retired {
                text: lines
                    .iter()
                    .find(|line| line.id == *id && !line.text.is_empty())
                    .map(|line| line.text.clone())
                    .unwrap_or_default(),
                successor: (last.id != *id).then(|| last.text.clone()),
            },
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Overview {
    pub last_seq: u64,
    /// Number of `add` lines.
    pub additions: u64,
    /// Every ID that a line has ever retired. Some may be live again.
    pub retired: BTreeSet<Id>,
    /// Counts the lines that did more than add a new memory at the end. While it stays the same, so
    /// does everything that is derived from the lines before.
    pub revision: u64,
    /// Number of facts that were added. `guesses` counts the loose guesses, which are not facts.
    pub facts: u64,
    pub guesses: u64,
    pub has_expiries: bool,
    /// The facts of highest priority, best first, with all that are pinned.
    pub(super) best: Vec<Ranked>,
}

impl Overview {
    /// Combines the counts of two files. The best facts stay with each file.
    pub(super) fn beside(&self, other: &Self) -> Self {
        Self {
            last_seq: self.last_seq.max(other.last_seq),
            additions: self.additions + other.additions,
            retired: &self.retired | &other.retired,
            revision: self.revision + other.revision,
            facts: self.facts + other.facts,
            guesses: self.guesses + other.guesses,
            has_expiries: self.has_expiries || other.has_expiries,
            best: Vec::new(),
        }
    }
}

/// Number of unpinned facts that a checkpoint ranks, which is more than a briefing has room for.
pub const BEST: usize = 128;

/// A fact's rank, and where its latest line is.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Ranked {
    pub priority: Priority,
    newness: Reverse<(i64, u64)>,
    id: Id,
}

impl Ranked {
    pub fn offset(&self) -> u64 {
        self.newness.0.1
    }
}

impl Fold for Overview {
    type Record = LogLine;

    /// Every call opens the log, and few add to it.
    const CHECKPOINT_AFTER: u64 = 6 << 10;

    fn keys(entry: &LogLine) -> impl Iterator<Item = &str> {
        let from_agent = entry
            .source
            .as_ref()
            .is_some_and(|source| source.starts_with(AGENT_SOURCE));
        entry
            .affected_ids()
            .map(|(id, _)| id.as_str())
            .chain(beginning(&entry.text).filter(|_| from_agent))
            .chain(paths_in(&entry.text).map(last_part))
            .chain((!entry.provenance.triggers.is_empty()).then_some(Marked::Triggers.key()))
            .chain(
                entry
                    .provenance
                    .lesson
                    .as_ref()
                    .map(|_| Marked::Lesson.key()),
            )
    }

    fn add(&mut self, entry: LogLine, at: Position) {
        for (id, _) in entry.affected_ids().filter(|(_, live)| !live) {
            self.retired.insert(id.clone());
        }
        if entry.seq <= self.last_seq
            || entry.pinned.is_some()
            || entry
                .affected_ids()
                .any(|(id, _)| self.retired.contains(id))
        {
            self.revision += 1;
        }
        self.last_seq = self.last_seq.max(entry.seq);
        let newness = Reverse((entry.at.millis(), at.offset));
        self.best.retain(|fact| {
            fact.newness < newness || entry.affected_ids().all(|(id, _)| *id != fact.id)
        });
        if entry.op != Op::Add {
            return;
        }
        self.has_expiries |= entry.provenance.end().is_some();
        let is_new = u64::from(entry.pinned.is_none());
        self.additions += is_new;
        let Some(priority) = entry.priority() else {
            self.guesses += 1;
            return;
        };
        self.facts += is_new;
        if entry.provenance.has_expired(entry.at) {
            return;
        }
        let ranked = Ranked {
            priority,
            newness,
            id: entry.id,
        };
        self.best
            .insert(self.best.partition_point(|other| *other < ranked), ranked);
        let pinned = self
            .best
            .partition_point(|fact| fact.priority == Priority::Pinned);
        self.best.truncate(pinned + BEST);
    }
}
