//! Sessions: `sessions/<id>.jsonl`, one event a line, append-only.

mod chunk;
mod event;
mod highlights;

use std::collections::BTreeSet;

pub use chunk::Chunk;
pub use event::{Event, PURGED};
pub use highlights::{Highlights, KEPT, Mark};
use serde::{Deserialize, Serialize};

use crate::call::to_json;
use crate::host::Entry;
use crate::ledger::{self, Ledger};
use crate::names::Name;
use crate::time::Instant;
use crate::{Result, Workspace, input, limits};

pub type Session<'w> = Ledger<'w, Highlights>;

/// The session in the caller's own scope. An unknown one is empty.
pub fn open<'w>(ws: &'w Workspace<'w>, name: &Name) -> Result<Session<'w>> {
    Ledger::open(ws, ws.scope.session_file(name))
}

/// The sessions in a listing of their folder, each with its stem, the one written to longest ago first.
pub fn among(files: &[Entry]) -> Vec<(&str, &Entry)> {
    let stems = files.iter().filter_map(|entry| Some((entry.file_name().strip_suffix(".jsonl")?, entry)));
    let mut sessions: Vec<_> = stems.collect();
    sessions.sort_by_key(|(_, entry)| entry.modified);
    sessions
}

/// The events at these byte offsets, in the order given.
pub fn events_at(
    ws: &Workspace,
    session: &Session,
    offsets: impl IntoIterator<Item = u64>,
) -> Result<Vec<Event>> {
    offsets
        .into_iter()
        .filter_map(|offset| ledger::record_at(ws, &session.path, offset).transpose())
        .collect()
}

/// How many of a session's lines some job has dealt with. Lines, because a purge changes bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watermark {
    lines: u64,
    /// Tells the session from a later one of the same name, after a person deleted its file.
    began: Option<Instant>,
}

impl Watermark {
    pub fn new(session: &Session, lines: u64) -> Self {
        Self { lines, began: session.state().began }
    }

    pub fn at_end(session: &Session) -> Self {
        Self::new(session, session.end().line)
    }

    pub fn lines(self, session: &Session) -> u64 {
        if self.began == session.state().began && self.lines <= session.end().line { self.lines } else { 0 }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Receipt {
    pub recorded: u32,
    pub skipped: u32,
}

/// Records a caller's events: all of them, or if one is malformed, none.
pub fn record(ws: &Workspace, session: &str, events: &[u8]) -> Result<Receipt> {
    let name = Name::new("session", session)?;
    ws.require()?;
    let mut batch = Batch::default();
    input::each_object(ws, events, |fields| batch.add(ws, Event::from_fields(ws, fields)?))?;
    batch.append(ws, &name)
}

/// Cleans events and appends those whose `id` the session does not hold yet.
pub fn record_events(
    ws: &Workspace,
    session: &Name,
    events: impl IntoIterator<Item = Event>,
) -> Result<Receipt> {
    let mut batch = Batch::default();
    events.into_iter().try_for_each(|event| batch.add(ws, event))?;
    batch.append(ws, session)
}

/// Events ready to be stored, each as its `id` and its line.
#[derive(Default)]
struct Batch {
    lines: Vec<(Option<String>, String)>,
    given: u32,
}

impl Batch {
    fn add(&mut self, ws: &Workspace, event: Event) -> Result<()> {
        self.given += 1;
        self.lines.extend(event.cleaned(ws)?.map(|event| (event.id.clone(), to_json(&event))));
        Ok(())
    }

    fn append(self, ws: &Workspace, name: &Name) -> Result<Receipt> {
        let _lock = ws.lock()?;
        let session = self.lines.iter().any(|(id, _)| id.is_some()).then(|| open(ws, name)).transpose()?;
        let mut seen = BTreeSet::new();
        let mut bytes = Vec::new();
        let mut recorded = 0;
        for (id, line) in self.lines {
            if let (Some(id), Some(session)) = (id, &session)
                && !(session.find(&id)?.is_empty() && seen.insert(id))
            {
                continue;
            }
            bytes.extend(line.as_bytes());
            bytes.push(b'\n');
            recorded += 1;
        }
        let path = ws.scope.session_file(name);
        let size = ws.stat(&path)?.map_or(0, |entry| entry.size) + bytes.len() as u64;
        limits::check("the session with these events", size + 1, limits::LEDGER_BYTES)?;
        let mut change = ws.transaction();
        change.append(&path, bytes)?;
        change.commit()?;
        Ok(Receipt { recorded, skipped: self.given - recorded })
    }
}
