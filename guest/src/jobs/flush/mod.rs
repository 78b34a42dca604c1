//! Flushing: saving a session before its context is compacted.

mod listing;
mod policy;
mod snapshot;
mod state;
mod thin;
mod turn;

pub use listing::{list, read, snapshots_of};
use memwit_types::{Flushed, Turn, TurnOutcome};
pub use policy::{should_flush, wants_snapshot};
use serde::{Deserialize, Serialize};

use state::Cycle;
pub use state::{FlushState, FlushStates, mark_ended};
pub use thin::{is_superseded, thin};
pub use turn::{ask_agent, awaits_agent, turn_done, turn_prompts, turn_step};

use crate::base::error::Result;
use crate::base::name::Name;
use crate::jobs::auto_learning;
use crate::memory::session;
use crate::memory::session::{Session, Watermark};
use crate::storage::call::{Job, Progress};
use crate::storage::workspace::Workspace;

#[derive(Debug)]
pub struct Snapped {
    pub path: String,
    /// Whether the silent turn has yet to run, which requires a model.
    pub turn_due: bool,
}

/// A snapshot that somebody asked for stays. One that the policy wanted gives way to a later one.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Request,
    Policy,
}

/// Writes the snapshot and resets the triggers, that of tokens only if there is no model. It never
/// calls the model.
pub fn snapshot(ws: &Workspace, name: &Name, tokens: Option<i64>, cause: Cause) -> Result<Snapped> {
    ws.require()?;
    let turn_due = ws.general_model().is_some();
    let (path, notable) = ws.write(|| {
        let session = Session::open(ws, name)?;
        if session.end().line == 0 {
            ws.warn(format!(
                "the session {name} has no events, so its snapshot is empty; check its name"
            ));
        }
        let contents = snapshot::Contents::gather(ws, &session)?;
        let path = ws.timestamped_path(ws.scope.new_snapshot())?;
        let mut state = FlushState::load(ws, name)?;
        let cycle = Cycle::new(&session, tokens);
        state.flushed = Watermark::at_end(&session);
        state.flushed_at = Some(ws.now());
        state.flushed_tokens = cycle.tokens;
        if turn_due {
            state.turn_due = Some(cycle);
        } else {
            state.end_turn(cycle);
        }
        let text = contents.render(ws, name);
        if cause == Cause::Policy {
            state.snapshots.push(thin::mark(&path, text.as_bytes()));
        }
        let mut change = ws.transaction();
        change.put(&path, text);
        state.save(ws, name, &mut change);
        change.commit().map(|()| (path, contents.into_notable()))
    })?;
    auto_learning::learn_from(ws, &notable, &[]);
    Ok(Snapped { path, turn_due })
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FlushJob {
    pub path: String,
    pub turn: Turn,
}

impl Job for FlushJob {
    type Outcome = Flushed;

    fn outcome(&self) -> Flushed {
        Flushed {
            path: self.path.clone(),
            turn: self.turn.turn,
            notes: self.turn.notes,
            notes_path: self.turn.notes_path.clone(),
            error: self.turn.error.clone(),
        }
    }
}

/// Writes the snapshot in the first step, then the silent turn, a chunk a step.
pub fn step(
    ws: &Workspace,
    job: &mut FlushJob,
    session: &str,
    tokens: Option<i64>,
) -> Result<Progress> {
    let name = Name::new("session", session)?;
    let more = if job.path.is_empty() {
        let Snapped { path, turn_due } = snapshot(ws, &name, tokens, Cause::Request)?;
        job.path = path;
        job.turn.turn = if turn_due {
            TurnOutcome::Due
        } else {
            TurnOutcome::NoModel
        };
        turn_due
    } else {
        turn_step(ws, &name, &mut job.turn)?
    };
    Ok(Progress {
        more,
        ..Progress::FINISHED
    })
}
