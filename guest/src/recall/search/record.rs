//! One searchable item, from whichever sort of file.

pub use memwit_types::Speaker;
use xxhash_rust::xxh3::xxh3_64;

use crate::base::id::{Id, mentions, split_citations};
use crate::base::text::normalise;
use crate::base::time::Timestamp;
use crate::memory::event::{Event, EventKind, Status};
use crate::memory::fact::{AGENT_SOURCE, Origin};
use crate::memory::item::Item;
use crate::memory::log::{LogLine, Op};
use crate::storage::jsonl::Line;
use crate::storage::layout::{FileKind, Scope};

/// Whose words an item has. Each voice has statistics of its own, or long replies would drown the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Voice {
    /// What a person said, and what was kept on purpose.
    Main,
    /// An assistant's message, or its summary at a compaction.
    Reply,
    /// A tool's doing, or a loose guess of memwit 1.0.
    Minor,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub text: String,
    pub detail: Option<String>,
    /// A note's heading, which says what it is about.
    pub heading: Option<String>,
    /// The line number, from 1; 0 if the item has none.
    pub line: u64,
    /// `None` if the item is as old as its file.
    pub at: Option<Timestamp>,
    /// An event's own kind.
    pub kind: Option<EventKind>,
    pub agent: Option<String>,
    pub reference: Option<String>,
    /// The session that a fact of the log came from.
    pub session: Option<String>,
    /// The branch that an event happened on, or that a fact holds for.
    pub branch: Option<String>,
    /// Set for a fact of the log.
    pub origin: Option<Origin>,
    /// Whether the item is an error whose detail tells what fixed it.
    pub is_solved: bool,
    /// Whether a program or a subagent wrote the message.
    pub is_relayed: bool,
    /// Whether the item is a tool call that succeeded.
    pub has_passed: bool,
    pub tags: Vec<String>,
    /// Whether the item is a line of the log that does not count as a fact.
    pub is_guess: bool,
    /// The stored ID, if the item is a fact.
    pub id: Option<Id>,
}

impl Record {
    /// Returns `None` for a line that is damaged or holds no memory.
    pub fn of_line(kind: FileKind, line: &Line) -> Option<Self> {
        if kind != FileKind::Log {
            return Self::of_event(line.parse().ok()?, line);
        }
        let entry: LogLine = line.parse().ok()?;
        let origin = entry.origin();
        let agent = entry.source.as_deref();
        let at = entry.date();
        (entry.op == Op::Add && !entry.text.is_empty()).then(|| Self {
            line: line.end.line,
            text: entry.text,
            at: Some(at),
            agent: agent.and_then(|it| it.strip_prefix(AGENT_SOURCE).map(str::to_owned)),
            reference: entry.reference,
            session: entry.provenance.session,
            branch: entry.provenance.branch,
            tags: entry.provenance.tags,
            is_guess: origin.is_none(),
            origin,
            id: Some(entry.id),
            ..Self::default()
        })
    }

    pub fn of_event(event: Event, line: &Line) -> Option<Self> {
        (!event.text.is_empty()).then(|| Self {
            line: line.end.line,
            is_solved: event.is_solved_error(),
            has_passed: event.kind == EventKind::Tool && event.status == Some(Status::Ok),
            is_relayed: event.relayed || event.parent.is_some(),
            text: event.text,
            detail: event.detail,
            at: Some(event.at),
            kind: Some(event.kind),
            agent: event.agent,
            reference: event.reference,
            branch: event.branch,
            ..Self::default()
        })
    }

    pub fn of_item(kind: FileKind, item: Item) -> Self {
        let heading = item
            .heading
            .filter(|_| matches!(kind, FileKind::Notes | FileKind::Scratch));
        // A compaction's lines are those of a string inside the file.
        let line = if kind == FileKind::Rollup {
            0
        } else {
            item.line as u64
        };
        Self {
            text: item.text,
            detail: item.detail,
            heading,
            line,
            ..Self::default()
        }
    }

    pub fn id(&self, scope: &Scope) -> Id {
        self.id.clone().unwrap_or_else(|| scope.item_id(&self.text))
    }

    /// Hashes the text so that items are equal if they differ only in spacing, citations, a full
    /// stop or owner.
    pub fn fingerprint(&self) -> u64 {
        let text = normalise(&split_citations(&self.text).0);
        xxh3_64(text.trim_end_matches(['.', '。']).as_bytes())
    }

    pub fn cited(&self) -> Vec<Id> {
        std::iter::once(&self.text)
            .chain(&self.detail)
            .flat_map(|text| mentions(text))
            .collect()
    }

    /// Returns `None` for an item that is neither a message nor a tool's doing.
    pub fn speaker(&self) -> Option<Speaker> {
        match self.kind.as_ref()? {
            EventKind::User | EventKind::Assistant if self.is_relayed => Some(Speaker::Program),
            EventKind::User => Some(Speaker::User),
            EventKind::Assistant | EventKind::Compaction => Some(Speaker::Assistant),
            EventKind::Tool | EventKind::File | EventKind::Error => Some(Speaker::Tool),
            _ => None,
        }
    }

    pub fn voice(&self) -> Voice {
        let is_action = matches!(
            self.kind,
            Some(EventKind::Tool | EventKind::File | EventKind::Plan | EventKind::Task)
        );
        if self.is_guess || is_action {
            Voice::Minor
        } else if matches!(
            self.kind,
            Some(EventKind::Assistant | EventKind::Compaction)
        ) {
            Voice::Reply
        } else {
            Voice::Main
        }
    }

    /// Whether the item is an event that asks something, which the next one may answer.
    pub fn asks(&self) -> bool {
        let ends_a_sentence = |at: usize| {
            !self.text[..at].ends_with(' ')
                && self.text[at + 1..]
                    .chars()
                    .next()
                    .is_none_or(char::is_whitespace)
        };
        self.kind.as_ref().is_some_and(|kind| {
            !matches!(
                kind,
                EventKind::Error | EventKind::Question | EventKind::Answer
            )
        }) && (memchr::memchr_iter(b'?', self.text.as_bytes()).any(ends_a_sentence)
            || self.text.ends_with('？'))
    }

    /// Joins the item's text and its detail.
    pub fn whole(&self) -> String {
        self.detail.as_ref().map_or_else(
            || self.text.clone(),
            |detail| format!("{} — {detail}", self.text),
        )
    }
}

/// Whether the items of such a file were kept on purpose, as facts are.
pub fn is_lasting(kind: FileKind) -> bool {
    matches!(kind, FileKind::Log | FileKind::Notes | FileKind::Agent)
}
