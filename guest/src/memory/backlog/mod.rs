//! `state/compress.json`: what summaries cover so far.

use std::collections::BTreeMap;

use scratch::Covered;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::name::Name;
use crate::base::time::Timestamp;
use crate::memory::session;
use crate::memory::session::{Session, Watermark};
use crate::memory::view::View;
use crate::storage::layout::{FileKind, Folder, Scope};
use crate::storage::workspace::{ActiveFiles, Transaction, Workspace};

mod scratch;
pub use scratch::{Scratch, has_text, return_late_text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Backlog {
    /// When a model last compressed something, for the cooldown.
    pub by_model_at: Option<Timestamp>,
    /// How far each session is covered, by its file's stem.
    sessions: BTreeMap<String, Reached>,
    /// The part of `sessions/now.md` that chunks have covered.
    pub notes: Option<Covered>,
    /// The file that `now.md` was last renamed to, and the part of it that is dealt with.
    pub raw: Option<(String, Covered)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Reached {
    #[serde(flatten)]
    watermark: Watermark,
    /// The file's size, if the watermark was at its end, so that it need not be opened again until
    /// it grows.
    bytes: Option<u64>,
}

impl Backlog {
    pub fn load(ws: &Workspace, scope: &Scope) -> Result<Self> {
        Ok(ws.read_progress(&scope.backlog())?.unwrap_or_default())
    }

    pub fn save(&self, ws: &Workspace, change: &mut Transaction) {
        change.put_progress(&ws.scope.backlog(), self);
    }

    /// Lists the sessions that may hold events that no summary covers, least recently written
    /// first.
    pub fn candidates(&self, ws: &Workspace, scope: &Scope) -> Result<Vec<Name>> {
        Ok(self
            .candidates_among(&ws.list(&scope.folder(Folder::Sessions), false)?)
            .collect())
    }

    /// Like [`Self::candidates`], from a listing of the sessions folder.
    pub fn candidates_among(&self, files: &[FileInfo]) -> impl DoubleEndedIterator<Item = Name> {
        let is_done = |stem: &str, entry: &FileInfo| {
            self.sessions
                .get(stem)
                .is_some_and(|reached| reached.bytes == Some(entry.size))
        };
        let sessions = session::among(files).into_iter();
        sessions
            .filter(move |(stem, entry)| !is_done(stem, entry))
            .map(|(stem, _)| Name::from_stem(stem))
    }

    /// Returns the first line that no summary covers.
    pub fn first_uncovered(&self, name: &Name, session: &Session) -> u64 {
        self.sessions
            .get(name.stem())
            .map_or(0, |reached| reached.watermark.lines(session))
    }

    pub fn cover(&mut self, name: &Name, session: &Session, lines: u64) {
        let bytes = (lines == session.end().line).then_some(session.end().offset);
        self.sessions.insert(
            name.stem().to_owned(),
            Reached {
                watermark: Watermark::new(session, lines),
                bytes,
            },
        );
    }

    /// Prepares for a change that rewrites files: a session among them could grow back to the size
    /// it had.
    pub fn note_rewrites(ws: &Workspace, paths: &[&str], change: &mut Transaction) -> Result<()> {
        if !paths.iter().any(|path| {
            ws.scope.is_in(Folder::Sessions, path) && FileKind::of(path) != Some(FileKind::Summary)
        }) {
            return Ok(());
        }
        let before = Self::load(ws, &ws.scope)?;
        let mut state = before.clone();
        for (stem, reached) in &mut state.sessions {
            reached
                .bytes
                .take_if(|_| paths.contains(&&*ws.scope.session_file_of(stem)));
        }
        // What `now.md` was renamed to must not look as if more had been appended to it.
        state
            .raw
            .take_if(|(path, _)| paths.contains(&path.as_str()));
        if state != before {
            state.save(ws, change);
        }
        Ok(())
    }
}

/// Reads the beginning of the free text in a scope's `now.md` that no summary covers.
pub fn waiting_text(view: &View) -> Result<String> {
    const ENOUGH: usize = 32 << 10;
    if view.ws.stat(&view.scope.scratch())?.is_none() {
        return Ok(String::new());
    }
    let state = Backlog::load(view.ws, &view.scope)?;
    Ok(Scratch::read(view.ws, &state, &view.scope, ENOUGH)?
        .map(|notes| view.free_text(&notes.text))
        .unwrap_or_default())
}

/// Lists the sessions with events that no summary covers, and how many each has.
pub fn waiting_sessions(ws: &Workspace, active: &ActiveFiles) -> Result<Vec<(Name, u64)>> {
    const EXPECTED: usize = 32;
    let is_touched = |file: &&FileInfo| {
        active
            .survey
            .as_ref()
            .is_none_or(|survey| survey.touched.contains(&file.path))
    };
    let files: Vec<FileInfo> = active.files.iter().filter(is_touched).cloned().collect();
    let mut waiting = Vec::new();
    if session::among(&files).is_empty() {
        return Ok(waiting);
    }
    let state = Backlog::load(ws, &ws.scope)?;
    let candidates: Vec<Name> = state.candidates_among(&files).collect();
    for name in candidates.iter().take(EXPECTED) {
        ws.prefetch_tail(&ws.scope.session_file(name), 0);
    }
    for name in candidates {
        let session = Session::open(ws, &name)?;
        let events = session.end().line - state.first_uncovered(&name, &session);
        waiting.extend((events > 0).then_some((name, events)));
    }
    Ok(waiting)
}
