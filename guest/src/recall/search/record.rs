//! One searchable item, from whichever sort of file.

use xxhash_rust::xxh3::xxh3_64;

use crate::base::id::{Id, mentions, split_citations};
use crate::base::text::normalise;
use crate::base::time::Timestamp;
use crate::memory::event::{Event, EventKind};
use crate::memory::fact::AGENT_SOURCE;
use crate::memory::item::Item;
use crate::memory::log::{LogLine, Op};
use crate::storage::layout::{FileKind, Scope};

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub text: String,
    pub detail: Option<String>,
    /// This is a note's heading, which says what it is about.
    pub heading: Option<String>,
    /// This counts from 1; 0 if it has none.
    pub line: u64,
    /// This is None if it is as old as its file.
    pub at: Option<Timestamp>,
    /// This is an event's own kind.
    pub kind: Option<EventKind>,
    pub agent: Option<String>,
    pub reference: Option<String>,
    /// This is the session that a fact of the log came from.
    pub session: Option<String>,
    /// This is a log entry's.
    id: Option<Id>,
}

impl Record {
    /// Gives None for a line that is damaged or holds no memory.
    pub fn of_line(kind: FileKind, line: &crate::storage::jsonl::Line) -> Option<Self> {
        let record = if kind == FileKind::Log {
            let LogLine {
                id,
                text,
                at,
                source,
                reference,
                provenance,
                ..
            } = line
                .parse()
                .ok()
                .filter(|entry: &LogLine| entry.op == Op::Add)?;
            let agent = source
                .as_deref()
                .and_then(|source| source.strip_prefix(AGENT_SOURCE))
                .map(str::to_owned);
            Self {
                text,
                at: Some(at),
                agent,
                reference,
                session: provenance.session,
                id: Some(id),
                ..Self::default()
            }
        } else {
            let Event {
                kind,
                text,
                at,
                detail,
                agent,
                reference,
                ..
            } = line.parse().ok()?;
            Self {
                text,
                detail,
                at: Some(at),
                kind: Some(kind),
                agent,
                reference,
                ..Self::default()
            }
        };
        (!record.text.is_empty()).then_some(Self {
            line: line.start.line + 1,
            ..record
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
        self.id
            .clone()
            .unwrap_or_else(|| scope.id(&split_citations(&self.text).0))
    }

    /// Gives the same for two items that differ only in spacing, citations, a full stop or whose
    /// they are.
    pub fn fingerprint(&self) -> u64 {
        let text = normalise(&split_citations(&self.text).0);
        xxh3_64(text.trim_end_matches(['.', '。']).as_bytes()) >> 15
    }

    pub fn cited(&self) -> Vec<Id> {
        std::iter::once(&self.text)
            .chain(&self.detail)
            .flat_map(|text| mentions(text))
            .collect()
    }

    /// Says whether it is an event that asks something, which the next one may answer.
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
                EventKind::Tool
                    | EventKind::File
                    | EventKind::Error
                    | EventKind::Question
                    | EventKind::Answer
            )
        }) && (memchr::memchr_iter(b'?', self.text.as_bytes()).any(ends_a_sentence)
            || self.text.ends_with('？'))
    }

    /// Its text and its detail.
    pub fn whole(&self) -> String {
        self.detail.as_ref().map_or_else(
            || self.text.clone(),
            |detail| format!("{} — {detail}", self.text),
        )
    }
}
