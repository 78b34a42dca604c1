//! Sessions: `sessions/<id>.jsonl`, one event a line, append-only.

mod highlights;
mod usage;
pub use highlights::{Highlights, KEPT, Mark};
use serde::{Deserialize, Serialize};
pub use usage::TokenUsage;

use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::name::Name;
use crate::base::time::Timestamp;
use crate::memory::event::Event;
use crate::storage::jsonl::IndexedJsonl;
use crate::storage::workspace::Workspace;
use crate::storage::{jsonl, layout};

pub type Session<'w> = IndexedJsonl<'w, Highlights>;

/// The session in the caller's own scope. An unknown one is empty.
pub fn open<'w>(ws: &'w Workspace<'w>, name: &Name) -> Result<Session<'w>> {
    IndexedJsonl::open(ws, ws.scope.session_file(name))
}

/// The sessions in a listing of their folder, each with its stem, the one written to longest ago first.
pub fn among(files: &[FileInfo]) -> Vec<(&str, &FileInfo)> {
    let stems = files.iter().filter_map(|entry| Some((layout::session_stem(entry.file_name())?, entry)));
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
    offsets.into_iter().filter_map(|offset| jsonl::record_at(ws, &session.path, offset).transpose()).collect()
}

/// How many of a session's lines some job has dealt with. Lines, because a purge changes bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watermark {
    lines: u64,
    /// Tells the session from a later one of the same name, after a person deleted its file.
    began: Option<Timestamp>,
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
