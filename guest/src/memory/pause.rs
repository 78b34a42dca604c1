//! The times at which a person did not want to be recorded.
//!
//! They are kept after they end, because a client's transcript still has what happened in them.

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::time::Timestamp;
use crate::storage::workspace::Workspace;

/// Clients delete their transcripts long before a person has paused this often.
const KEPT: usize = 256;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pauses {
    /// This is the start of the pause that is going on.
    pub since: Option<Timestamp>,
    past: Vec<(Timestamp, Timestamp)>,
}

impl Pauses {
    pub fn load(ws: &Workspace) -> Result<Self> {
        ws.read_state(&ws.scope.pauses())
    }

    pub fn cover(&self, at: Timestamp) -> bool {
        self.since.is_some_and(|since| since <= at)
            || self
                .past
                .iter()
                .any(|(start, end)| (*start..*end).contains(&at))
    }
}

#[derive(Debug, Serialize)]
pub struct Paused {
    /// This says since when, and is None while recording goes on.
    pub paused: Option<Timestamp>,
}

pub fn pause(ws: &Workspace, paused: bool) -> Result<Paused> {
    ws.require()?;
    let _lock = ws.lock()?;
    let mut pauses = Pauses::load(ws)?;
    if paused {
        pauses.since.get_or_insert(ws.now());
    } else if let Some(since) = pauses.since.take() {
        pauses.past.push((since, ws.now()));
        pauses.past.drain(..pauses.past.len().saturating_sub(KEPT));
    }
    let mut change = ws.transaction();
    change.put_json(&ws.scope.pauses(), &pauses);
    change.commit()?;
    Ok(Paused {
        paused: pauses.since,
    })
}
