//! Where a session's notable events are, kept up as it grows, so that neither a snapshot nor
//! context has to read all of it.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::text::normalise;
use crate::base::time::Timestamp;
use crate::memory::event::{Event, EventKind, twin_key_in};
use crate::memory::failure::Failures;
use crate::storage::jsonl::{Fold, Position};

/// How many highlights of each kind are kept: more than any default needs, so that some can be
/// forgotten.
pub const KEPT: usize = 48;

/// An event's offset in the file, with enough of the event to detect a repeat and to rank it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Mark {
    pub offset: u64,
    text_hash: u32,
    importance: u8,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Highlights {
    keep: usize,
    pub began: Option<Timestamp>,
    pub latest: Option<Timestamp>,
    /// The last `compaction` event.
    pub compaction: Option<Position>,
    pub goal: Option<u64>,
    /// The most important come first, then the newest.
    pub decisions: Vec<Mark>,
    /// Oldest first, as are the next three lists.
    pub facts: Vec<Mark>,
    pub solved: Vec<Mark>,
    pub prompts: Vec<Mark>,
    pub questions: Vec<Mark>,
    /// Whether open questions had to be left out.
    pub more_questions: bool,
    /// In order of first mention, each at its latest value.
    pub entities: Vec<Mark>,
    pub failures: Failures,
    /// Whether a hook recorded any of the session.
    pub is_live: bool,
    /// Whether a pause or a purge has left a line empty.
    pub has_gaps: bool,
}

impl Default for Highlights {
    fn default() -> Self {
        Self::keeping(KEPT)
    }
}

impl Highlights {
    pub fn keeping(keep: usize) -> Self {
        Self {
            keep,
            began: None,
            latest: None,
            compaction: None,
            goal: None,
            decisions: Vec::new(),
            facts: Vec::new(),
            solved: Vec::new(),
            prompts: Vec::new(),
            questions: Vec::new(),
            more_questions: false,
            entities: Vec::new(),
            failures: Failures::default(),
            is_live: false,
            has_gaps: false,
        }
    }

    /// Yields the offsets of the events that say most about the session.
    pub fn offsets(&self) -> impl Iterator<Item = u64> {
        let marks = [
            &self.decisions,
            &self.facts,
            &self.solved,
            &self.prompts,
            &self.questions,
        ];
        marks
            .into_iter()
            .flatten()
            .map(|mark| mark.offset)
            .chain(self.goal)
    }
}

/// Adds `mark` as the newest, and returns whether the oldest had to go.
fn push(marks: &mut Vec<Mark>, mark: Mark, keep: usize) -> bool {
    marks.retain(|other| other.text_hash != mark.text_hash);
    marks.push(mark);
    let full = marks.len() > keep;
    if full {
        marks.remove(0);
    }
    full
}

impl Fold for Highlights {
    type Record = Event;

    fn keys(event: &Event) -> impl Iterator<Item = &str> {
        let id = event.id.as_deref();
        id.into_iter().chain(id.and_then(twin_key_in))
    }

    fn add(&mut self, event: Event, at: Position) {
        self.began.get_or_insert(event.at);
        self.latest = self.latest.max(Some(event.at));
        self.is_live |= event.id.as_deref().and_then(twin_key_in).is_some();
        self.failures.add(&event);
        let mark = || Mark {
            offset: at.offset,
            text_hash: xxh3_64(normalise(&event.text).as_bytes()) as u32,
            importance: event.importance(),
        };
        match &event.kind {
            EventKind::Compaction => self.compaction = Some(at),
            EventKind::Purged => self.has_gaps = true,
            EventKind::Goal => self.goal = Some(at.offset),
            EventKind::Fact => _ = push(&mut self.facts, mark(), self.keep),
            EventKind::User => _ = push(&mut self.prompts, mark(), self.keep),
            EventKind::Error if event.is_solved_error() => {
                push(&mut self.solved, mark(), self.keep);
            }
            EventKind::Question => {
                self.more_questions |= push(&mut self.questions, mark(), self.keep)
            }
            EventKind::Answer => {
                let answer = mark();
                self.questions
                    .retain(|question| question.text_hash != answer.text_hash);
            }
            EventKind::Decision => {
                let mut mark = mark();
                if let Some(place) = self
                    .decisions
                    .iter()
                    .position(|other| other.text_hash == mark.text_hash)
                {
                    mark.importance = mark.importance.max(self.decisions.remove(place).importance);
                }
                self.decisions.insert(
                    self.decisions
                        .partition_point(|other| other.importance > mark.importance),
                    mark,
                );
                self.decisions.truncate(self.keep);
            }
            EventKind::Entity => {
                let mark = mark();
                match self
                    .entities
                    .iter()
                    .position(|other| other.text_hash == mark.text_hash)
                {
                    Some(place) => self.entities[place] = mark,
                    None if self.entities.len() < self.keep => self.entities.push(mark),
                    None => {}
                }
            }
            _ => {}
        }
    }
}
