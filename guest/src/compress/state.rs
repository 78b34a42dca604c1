//! `state/compress.json`: what summaries cover so far.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::notes::Covered;
use crate::host::Entry;
use crate::names::Name;
use crate::session::{self, Session, Watermark};
use crate::time::Instant;
use crate::workspace::{Scope, Transaction};
use crate::{Result, Workspace};

const PATH: &str = "state/compress.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// When a model last compressed something, for the cooldown.
    pub(super) by_model_at: Option<Instant>,
    /// By stem.
    sessions: BTreeMap<String, Reached>,
    /// The part of `sessions/now.md` that chunks have covered.
    pub(super) notes: Option<Covered>,
    /// The file that `now.md` was last renamed to, and the part of it that is dealt with.
    pub(super) raw: Option<(String, Covered)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Reached {
    #[serde(flatten)]
    watermark: Watermark,
    /// The file's size if that was its end, so that it need not be opened again until it grows.
    bytes: Option<u64>,
}

impl State {
    pub fn load(ws: &Workspace, scope: &Scope) -> Result<Self> {
        ws.read_state(&scope.path(PATH))
    }

    pub(super) fn save(&self, ws: &Workspace, change: &mut Transaction) {
        change.put_json(&ws.scope.path(PATH), self);
    }

    /// The sessions that may hold events that no summary covers, the one written to longest ago first.
    pub fn candidates(&self, ws: &Workspace, scope: &Scope) -> Result<Vec<Name>> {
        Ok(self.candidates_among(&ws.list(&scope.path("sessions"), false)?).collect())
    }

    /// The same from a listing of the sessions folder.
    pub fn candidates_among(&self, files: &[Entry]) -> impl DoubleEndedIterator<Item = Name> {
        let is_done = |stem: &str, entry: &Entry| {
            self.sessions.get(stem).is_some_and(|reached| reached.bytes == Some(entry.size))
        };
        let sessions = session::among(files).into_iter();
        sessions.filter(move |(stem, entry)| !is_done(stem, entry)).map(|(stem, _)| Name::from_stem(stem))
    }

    /// The first line that no summary covers.
    pub fn first_uncovered(&self, name: &Name, session: &Session) -> u64 {
        self.sessions.get(name.stem()).map_or(0, |reached| reached.watermark.lines(session))
    }

    pub(super) fn cover(&mut self, name: &Name, session: &Session, lines: u64) {
        let bytes = (lines == session.end().line).then_some(session.end().offset);
        self.sessions
            .insert(name.stem().to_owned(), Reached { watermark: Watermark::new(session, lines), bytes });
    }

    /// For a change that rewrites files: a session among them could grow back to the size it had.
    pub fn note_rewrites(ws: &Workspace, paths: &[&str], change: &mut Transaction) -> Result<()> {
        let before = Self::load(ws, &ws.scope)?;
        let mut state = before.clone();
        for (stem, reached) in &mut state.sessions {
            reached.bytes.take_if(|_| paths.contains(&&*ws.scope.session_file(&Name::from_stem(stem))));
        }
        if state != before {
            state.save(ws, change);
        }
        Ok(())
    }
}
