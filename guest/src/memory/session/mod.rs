//! Sessions: `sessions/<id>.jsonl`, one event a line, append-only.

mod highlights;
mod usage;
pub use highlights::{Highlights, KEPT, Mark};
use serde::{Deserialize, Serialize};
pub use usage::{TokenUsage, with_window};

use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::name::Name;
use crate::base::time::Timestamp;
use crate::memory::event::Event;
use crate::storage::jsonl::{self, Fold, IndexedJsonl, Position};
use crate::storage::layout;
use crate::storage::layout::Scope;
use crate::storage::workspace::Workspace;

/// A session as it was when it was opened. Its events are read through a [`super::view::View`].
pub struct Session<'w> {
    pub(super) file: IndexedJsonl<'w, Highlights>,
}

impl<'w> Session<'w> {
    /// Opens a session in the caller's own scope. An unknown one is empty.
    pub fn open(ws: &'w Workspace<'w>, name: &Name) -> Result<Self> {
        Self::of(ws, &ws.scope, name)
    }

    pub fn of(ws: &'w Workspace<'w>, scope: &Scope, name: &Name) -> Result<Self> {
        Ok(Self {
            file: IndexedJsonl::open(ws, scope.session_file(name))?,
        })
    }

    pub fn path(&self) -> &str {
        &self.file.path
    }

    pub fn state(&self) -> &Highlights {
        self.file.state()
    }

    pub fn end(&self) -> Position {
        self.file.end()
    }

    /// Returns whether an event has this ID or twin key.
    pub fn holds(&self, key: &str) -> Result<bool> {
        Ok(!self.file.find(key)?.is_empty())
    }

    /// Returns whether the last event passes `test`.
    pub fn ends_with(&self, test: impl Fn(&Event) -> bool) -> Result<bool> {
        let mut passes = false;
        self.file
            .each(self.end().line.saturating_sub(1), |event, _| {
                passes = test(&event);
                Ok(false)
            })?;
        Ok(passes)
    }

    /// Lists the callers' IDs in the last `lines`, those of forgotten events too.
    pub fn last_ids(&self, lines: u64) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        self.file
            .each(self.end().line.saturating_sub(lines), |event, _| {
                ids.extend(event.id);
                Ok(true)
            })?;
        Ok(ids)
    }

    /// Reads the whole session, for more highlights than the checkpoint keeps.
    pub fn highlights(&self, keep: usize) -> Result<Highlights> {
        let mut highlights = Highlights::keeping(keep);
        self.file.each(0, |event, line| {
            highlights.add(event, line.start);
            Ok(true)
        })?;
        Ok(highlights)
    }
}

/// Picks the sessions out of a listing of their folder, each with its stem, least recently written
/// first.
pub fn among(files: &[FileInfo]) -> Vec<(&str, &FileInfo)> {
    let stems = files
        .iter()
        .filter_map(|entry| Some((layout::session_stem(&entry.path)?, entry)));
    let mut sessions: Vec<_> = stems.collect();
    sessions.sort_by_key(|(_, entry)| entry.modified);
    sessions
}

/// Finds the session whose subagent this one is, going by its first events.
pub fn parent(ws: &Workspace, scope: &Scope, name: &Name) -> Result<Option<String>> {
    const FIRST_EVENTS: u64 = 8;
    let mut parent = None;
    let path = scope.session_file(name);
    jsonl::scan(ws, &path, Position::default(), u64::MAX, |line| {
        parent = line.parse().ok().and_then(|event: Event| event.parent);
        Ok(parent.is_none() && line.end.line < FIRST_EVENTS)
    })?;
    Ok(parent)
}

/// How many of a session's lines some job has dealt with. Counts lines, because a purge changes
/// byte offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watermark {
    lines: u64,
    /// Tells the session from a later one of the same name, after a person deleted its file.
    began: Option<Timestamp>,
}

impl Watermark {
    pub fn new(session: &Session, lines: u64) -> Self {
        Self {
            lines,
            began: session.state().began,
        }
    }

    pub fn at_end(session: &Session) -> Self {
        Self::new(session, session.end().line)
    }

    pub fn lines(self, session: &Session) -> u64 {
        if self.began == session.state().began && self.lines <= session.end().line {
            self.lines
        } else {
            0
        }
    }
}
