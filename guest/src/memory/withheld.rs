//! What must not be stored again, known by hashes alone: events that were paused or purged, and
//! values that were erased. A client's transcript and a caller's history still have all of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::event::Event;
use super::retired::UNMISTAKABLE_BYTES;
use crate::base::error::{Error, Result};
use crate::base::host::Condition;
use crate::base::id::Id;
use crate::base::limits;
use crate::base::text::{digest, one_line};
use crate::base::time::Timestamp;
use crate::storage::layout::Scope;
use crate::storage::workspace::Workspace;

/// Furthest apart that a hook's and a transcript's times for one event can be.
const SAME_EVENT_MS: u64 = 5 * 60_000;

/// Lines for the file: a hash of a session's path, and for an event its text's ID and its time.
#[derive(Default)]
pub struct Additions(BTreeSet<String>);

impl Additions {
    pub fn session(&mut self, path: &str) {
        self.0.insert(digest(&[path]));
    }

    pub fn event(&mut self, scope: &Scope, path: &str, event: &Event) {
        let (id, at) = (scope.id(&event.text), event.at.millis());
        self.0.insert(format!("{} {id} {at}", digest(&[path])));
    }

    /// Appends the lines to the file. Needs no lock, and comes before the change that it is about.
    pub fn save(&self, ws: &Workspace) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        // The first line break ends a line that a crash may have torn.
        let lines = self.0.iter().fold("\n".to_owned(), |mut lines, line| {
            let _ = writeln!(lines, "{line}");
            lines
        });
        let path = ws.scope.withheld();
        let saved = ws
            .host()
            .append(&path, lines.as_bytes(), &Condition::Always);
        saved
            .map(drop)
            .map_err(|failure| Error::storage("write", &path, failure))
    }
}

/// The file, as one session sees it.
#[derive(Default)]
pub struct Withheld {
    /// Whether the session's context holds anything that was withheld or forgotten.
    pub is_in_context: bool,
    /// The times of each text, with `None` where it was withheld from this very session.
    events: BTreeMap<Id, Vec<Option<i64>>>,
}

impl Withheld {
    pub fn load(ws: &Workspace, session_path: &str) -> Result<Self> {
        let own = digest(&[session_path]);
        let mut withheld = Self::default();
        let file = ws.read_whole(&ws.scope.withheld(), limits::JSONL_BYTES)?;
        let (bytes, _) = file.unzip();
        for line in String::from_utf8_lossy(&bytes.unwrap_or_default()).lines() {
            let mut fields = line.split(' ');
            let is_own = fields.next() == Some(&own);
            withheld.is_in_context |= is_own;
            if let Some(id) = fields.next().and_then(|id| Id::parse(id).ok())
                && let Some(at) = fields.next().and_then(|at| at.parse().ok())
            {
                let times = withheld.events.entry(id).or_default();
                times.push(Some(at).filter(|_| !is_own));
            }
        }
        Ok(withheld)
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn has_text(&self, id: &Id) -> bool {
        self.events.contains_key(id)
    }

    /// Returns whether an event with this text and time is withheld.
    pub fn has_event(&self, id: &Id, at: Timestamp) -> bool {
        let is_it = |time: &Option<i64>| {
            time.is_none_or(|time| time.abs_diff(at.millis()) <= SAME_EVENT_MS)
        };
        self.events
            .get(id)
            .is_some_and(|times| times.iter().any(is_it))
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct ErasedValues {
    values: Vec<Fingerprint>,
}

#[derive(Serialize, Deserialize)]
struct Fingerprint {
    bytes: usize,
    /// A rolling checksum, so that few places in a text need the full hash.
    sum: u16,
    hash: String,
    at: Timestamp,
}

const SUM_BASE: u16 = 263;

fn rolled(sum: u16, byte: u8) -> u16 {
    sum.wrapping_mul(SUM_BASE).wrapping_add(byte.into())
}

fn hash(bytes: &[u8]) -> String {
    format!("{:.24x}", Sha256::digest(bytes))
}

impl Fingerprint {
    fn places(&self, text: &str) -> Vec<Range<usize>> {
        let bytes = text.as_bytes();
        let leaving = SUM_BASE.wrapping_pow(self.bytes as u32);
        let mut sum = 0;
        let mut places = Vec::new();
        for (byte, end) in bytes.iter().zip(1usize..) {
            sum = rolled(sum, *byte);
            let Some(start) = end.checked_sub(self.bytes) else {
                continue;
            };
            let before = start.checked_sub(1).map(|before| &bytes[before]);
            sum = sum.wrapping_sub(leaving.wrapping_mul(before.map_or(0, |byte| (*byte).into())));
            let is_apart = || {
                let mut beside = before.into_iter().chain(bytes.get(end));
                self.bytes >= UNMISTAKABLE_BYTES || !beside.any(u8::is_ascii_alphanumeric)
            };
            if sum == self.sum && is_apart() && hash(&bytes[start..end]) == self.hash {
                places.push(start..end);
            }
        }
        places
    }
}

impl ErasedValues {
    pub fn load(ws: &Workspace) -> Result<Self> {
        ws.read_state(&ws.scope.erased_values())
    }

    /// Finds the erased values in `text`. With `said_at`, only those that were erased since count.
    pub fn places(&self, text: &str, said_at: Option<Timestamp>) -> Vec<Range<usize>> {
        let due = self
            .values
            .iter()
            .filter(|value| said_at.is_none_or(|at| at <= value.at));
        due.flat_map(|value| value.places(text)).collect()
    }
}

/// Notes a value that is about to be erased. Call it under the write lock.
pub fn note_value(ws: &Workspace, value: &str) -> Result<()> {
    let mut erased = ErasedValues::load(ws)?;
    for form in [value, &one_line(value)].map(str::as_bytes) {
        let hash = hash(form);
        erased.values.retain(|known| known.hash != hash);
        erased.values.push(Fingerprint {
            bytes: form.len(),
            sum: form.iter().copied().fold(0, rolled),
            hash,
            at: ws.now(),
        });
    }
    let mut change = ws.transaction();
    change.put_json(&ws.scope.erased_values(), &erased);
    change.commit()
}
