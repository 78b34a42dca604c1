//! `state/flush/<session>.json`: what the triggers and the silent turn go by.

use memwit_types::LastFlush;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::name::Name;
use crate::base::time::Timestamp;
use crate::memory::session::{Session, Watermark};
use crate::storage::layout;
use crate::storage::layout::Folder;
use crate::storage::workspace::{Transaction, Workspace};

/// A flush's token count, and where in the session it fell.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Cycle {
    pub tokens: Option<u64>,
    pub at: Watermark,
}

impl Cycle {
    pub fn new(session: &Session, tokens: Option<i64>) -> Self {
        Self {
            tokens: tokens
                .filter(|&tokens| tokens > 0)
                .map(|tokens| tokens as u64),
            at: Watermark::at_end(session),
        }
    }

    /// Whether the agent's context has not been compacted since this flush.
    pub fn is_current(self, session: &Session) -> bool {
        session
            .state()
            .compaction
            .is_none_or(|compaction| compaction.line < self.at.lines(session))
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FlushState {
    pub flushed: Watermark,
    pub flushed_at: Option<Timestamp>,
    pub flushed_tokens: Option<u64>,
    /// The flush that keeps the token trigger quiet.
    pub quiet: Option<Cycle>,
    /// The flush whose silent turn has yet to run.
    pub turn_due: Option<Cycle>,
    /// How far silent turns have read.
    pub noted: Watermark,
    /// The IDs of the notes that silent turns saved, each with the date of its file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<(String, Id)>,
    /// Whether a hook has given the agent itself the turn, and its reply is still to come.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub agent_was_asked: bool,
    /// The client ended the session here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<Watermark>,
    /// The automatic snapshots, oldest first, each as its file's name and its hash when written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub snapshots: Vec<(String, String)>,
}

impl FlushState {
    pub fn load(ws: &Workspace, session: &Name) -> Result<Self> {
        Ok(ws
            .read_progress(&ws.scope.flush_state(session))?
            .unwrap_or_default())
    }

    pub fn save(&self, ws: &Workspace, session: &Name, change: &mut Transaction) {
        change.put_progress(&ws.scope.flush_state(session), self);
    }

    pub fn keep_notes(&mut self, ws: &Workspace, notes: &[String]) {
        const KEPT: usize = 100;
        self.notes.extend(
            notes
                .iter()
                .map(|note| (ws.now().date(), ws.scope.id(note))),
        );
        self.notes.drain(..self.notes.len().saturating_sub(KEPT));
    }

    pub fn end_turn(&mut self, cycle: Cycle) {
        self.turn_due = None;
        if cycle.tokens.is_some() {
            self.quiet = Some(cycle);
        }
    }
}

/// The states of the sessions that are not at rest. The last flush is always among them.
pub struct FlushStates(pub Vec<(Name, FlushState)>);

impl FlushStates {
    pub fn load(ws: &Workspace) -> Result<Self> {
        let names: Vec<Name> = match ws.survey(&ws.scope) {
            Some(survey) => {
                let stems = survey
                    .active()
                    .filter_map(|path| layout::session_stem(path));
                stems.map(Name::from_stem).collect()
            }
            None => {
                let entries = ws.list(&ws.scope.folder(Folder::FlushState), false)?;
                entries
                    .iter()
                    .for_each(|entry| ws.prefetch_range(&entry.path, 0, entry.size));
                let names = entries
                    .iter()
                    .map(|entry| layout::session_of_flush_state(entry.file_name()));
                names.flatten().collect()
            }
        };
        let states = names
            .into_iter()
            .map(|name| FlushState::load(ws, &name).map(|state| (name, state)));
        states.collect::<Result<_>>().map(Self)
    }

    pub fn with_turn_due(&self) -> impl Iterator<Item = &Name> {
        let due = self.0.iter().filter(|(_, state)| state.turn_due.is_some());
        due.map(|(name, _)| name)
    }

    pub fn last_flush(&self) -> Option<LastFlush> {
        let flush = |(name, state): &(Name, FlushState)| {
            Some(LastFlush {
                session: name.to_string(),
                at: state.flushed_at?.into(),
                tokens: state.flushed_tokens,
            })
        };
        self.0
            .iter()
            .max_by_key(|(_, state)| state.flushed_at)
            .and_then(flush)
    }
}

/// Notes that the client has ended a session, so that it can be curated without waiting.
pub fn mark_ended(ws: &Workspace, name: &Name) -> Result<()> {
    let _lock = ws.lock()?;
    let ended = Some(Watermark::at_end(&Session::open(ws, name)?));
    let mut change = ws.transaction();
    FlushState {
        ended,
        ..FlushState::load(ws, name)?
    }
    .save(ws, name, &mut change);
    change.commit()
}
