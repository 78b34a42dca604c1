//! The times at which a person did not want to be recorded.
//!
//! They are kept after they end, because a client's transcript still has what happened in them.

use memwit_types::Paused;
use serde::{Deserialize, Serialize};

use crate::base::advice::RESUME;
use crate::base::error::Result;
use crate::base::time::Timestamp;
use crate::storage::workspace::Workspace;

/// Number of past pauses that are kept. Clients delete their transcripts long before a person has
/// paused this often.
const KEPT: usize = 256;

/// Longest time between a hook's reading of the clock and its look at the pauses.
const SLACK_MS: i64 = 60_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Pauses {
    /// The start of the pause that is going on.
    pub since: Option<Timestamp>,
    #[serde(default)]
    past: Vec<(Timestamp, Timestamp)>,
    /// Whether the file cannot be read. It counts as a pause since the file was written.
    #[serde(skip)]
    pub is_damaged: bool,
}

impl Pauses {
    pub fn load(ws: &Workspace) -> Result<Self> {
        let path = ws.scope.pauses();
        if let Some(pauses) = ws.read_progress(&path)? {
            return Ok(pauses);
        }
        let written = ws.stat(&path)?.map(|entry| ws.local(entry.modified));
        Ok(Self {
            since: written.map(|at| at.min(real_now(ws))),
            past: Vec::new(),
            is_damaged: written.is_some(),
        })
    }

    /// Loads the pauses for a call that records, and tells the person of anything amiss. With
    /// `may_write`, which takes the write lock, a mended pause is saved.
    pub fn checked(ws: &Workspace, may_write: bool) -> Result<Self> {
        let mut pauses = Self::load(ws)?;
        if pauses.is_damaged {
            ws.alert(format!(
                "{} is damaged, so recording counts as paused; {RESUME} goes on",
                ws.scope.pauses()
            ));
        }
        let now = real_now(ws);
        let mut is_mended = false;
        for (_, end) in pauses
            .past
            .iter_mut()
            .filter(|(start, end)| (*start..*end).contains(&now))
        {
            ws.alert(format!(
                "the clock is behind the end of an earlier pause, {}; that pause is over, and recording is on",
                end.to_seconds()
            ));
            *end = ws.local(now.millis() - SLACK_MS);
            is_mended = true;
        }
        if is_mended && may_write {
            pauses.save(ws)?;
        }
        Ok(pauses)
    }

    /// Returns whether an event at this time fell in a pause. If the clock is before the start of
    /// the one that is going on, it cannot be trusted to tell, and every event did.
    pub fn cover(&self, ws: &Workspace, at: Timestamp) -> bool {
        self.since
            .is_some_and(|since| since <= at || real_now(ws) < since)
            || self
                .past
                .iter()
                .any(|(start, end)| (*start..*end).contains(&at))
    }

    fn save(&self, ws: &Workspace) -> Result<()> {
        let mut change = ws.transaction();
        change.put_progress(&ws.scope.pauses(), self);
        change.commit()
    }
}

/// Reads the host's clock, since a replay sets the call's own clock to the time of its events.
fn real_now(ws: &Workspace) -> Timestamp {
    ws.local(ws.host().now())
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
    pauses.save(ws)?;
    Ok(Paused {
        paused: pauses.since.map(Into::into),
    })
}
