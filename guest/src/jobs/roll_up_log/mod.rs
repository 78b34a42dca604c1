//! The log's rolling summary. Rollup never shortens the log.

mod adopt;
mod outline;
mod reply;
mod roll;
pub use adopt::{Adoption, Foreign, adopt};
use memwit_types::{Action, Compacted};
use roll::{Roll, Rolled};

use crate::base::error::Result;
use crate::base::text::{cut_bytes, one_line};
use crate::jobs::model_job;
use crate::jobs::model_job::Ran;
use crate::memory::log::{Log, LogLine};
use crate::memory::rollup::Rollup;
use crate::storage::call::{Job, Progress};
use crate::storage::workspace::Workspace;
use crate::summarise::model::{Model, Reason};

impl Job for Compacted {
    type Outcome = Self;

    fn outcome(&self) -> Self {
        self.clone()
    }
}

/// Rolls the summary forward over one chunk of memories.
pub fn step(ws: &Workspace, job: &mut Compacted, force: bool) -> Result<Progress> {
    ws.require()?;
    let mut roll = Roll {
        ws,
        through_seq: job.through_seq,
    };
    let (ran, usage) = model_job::run(ws, &mut roll, force)?;
    job.through_seq = roll.through_seq;
    let reason = match ran {
        Ran::Stored(Rolled { path, progress }) => {
            job.action = Action::Compacted;
            job.path = Some(path);
            job.chunks += 1;
            job.model_id = Some(usage.model_id());
            return Ok(progress);
        }
        Ran::TooLong => return Ok(Progress::more(0, 0)),
        Ran::Failed { failure, .. } => {
            job.action = Action::Error;
            job.reason = Some(failure.reason_or(Reason::CompactFailed));
            job.error = Some(failure.error.into());
            return Ok(Progress::FINISHED);
        }
        Ran::Overtaken => {
            ws.warn(
                "the log was changed while it was being compacted; the next compaction takes it up",
            );
            Reason::Busy
        }
        Ran::Skipped(reason) => reason,
    };
    // A run that has compacted something keeps saying so.
    if job.chunks == 0 {
        job.action = Action::Skipped;
        job.reason = Some(reason);
    }
    Ok(Progress::FINISHED)
}
