//! Session compression: what is waiting becomes a summary in `sessions/today-YYYY-MM-DD.md`.

mod attempts;
mod input;
mod reply;
mod summarise;
use attempts::Attempt;
use memwit_types::{Action, Compressed};
use serde::{Deserialize, Serialize};
use summarise::{Stored, Summarise};

use crate::base::error::Result;
use crate::jobs::model_job;
use crate::jobs::model_job::Ran;
use crate::memory::backlog::{Backlog, return_late_text};
use crate::memory::summary::Summary;
use crate::storage::call::{Job, Progress};
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;
use crate::summarise::model::{Model, Reason, Usage};

/// How many times a run restarts a chunk that somebody changed during the model call.
const RESTARTS: u32 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SummariseJob {
    result: Compressed,
    started: bool,
    restarts: u32,
    is_of_the_past: bool,
}

impl Job for SummariseJob {
    type Outcome = Compressed;

    fn outcome(&self) -> Compressed {
        self.result.clone()
    }
}

pub fn skipped(reason: Reason) -> Compressed {
    Compressed {
        action: Action::Skipped,
        reason: Some(reason),
        ..Compressed::default()
    }
}

impl SummariseJob {
    /// Creates a job that dates each summary by its last event.
    pub fn of_the_past() -> Self {
        Self {
            is_of_the_past: true,
            ..Self::default()
        }
    }

    /// Ends the run. One that has compressed something keeps saying so.
    fn skip(&mut self, ws: &Workspace, reason: Reason, usage: &Usage) -> Result<Progress> {
        if self.result.chunks == 0 {
            self.result = skipped(reason);
        }
        if self.result.chunks == 0 || reason != Reason::Empty {
            Attempt::Skipped(reason).commit(ws, usage)?;
        }
        Ok(Progress::FINISHED)
    }
}

/// Compresses one chunk.
pub fn step(ws: &Workspace, job: &mut SummariseJob, force: bool) -> Result<Progress> {
    if !ws.exists()? {
        job.result = skipped(Reason::NoContextDir);
        return Ok(Progress::FINISHED);
    }
    let is_first_step = !job.started;
    job.started = true;
    if is_first_step && !force && is_cooling_down(ws)? {
        let model = ws.general_model();
        return job.skip(
            ws,
            Reason::Cooldown,
            &Usage::free(model.as_ref().map(|model| &*model.id)),
        );
    }
    let (ran, usage) = model_job::run(
        ws,
        &mut Summarise {
            ws,
            is_of_the_past: job.is_of_the_past,
        },
        force,
    )?;
    let more = match ran {
        Ran::Stored(Stored {
            summaries: 0,
            more: false,
            ..
        }) => return job.skip(ws, Reason::Empty, &usage),
        Ran::Stored(Stored { summaries: 0, .. }) | Ran::TooLong => true,
        Ran::Stored(Stored {
            path,
            summaries,
            more,
        }) => {
            job.result = Compressed {
                action: Action::Compressed,
                path: Some(path),
                chunks: job.result.chunks + summaries,
                model_id: Some(usage.model_id()),
                ..Compressed::default()
            };
            more
        }
        Ran::Overtaken if job.restarts + 1 < RESTARTS => {
            job.restarts += 1;
            true
        }
        Ran::Overtaken => return job.skip(ws, Reason::Busy, &usage),
        Ran::Skipped(reason) => return job.skip(ws, reason, &usage),
        Ran::Failed {
            failure,
            input_bytes,
        } => {
            let category = failure.reason_or(Reason::CompressFailed);
            Attempt::Failed {
                input_bytes,
                category,
            }
            .commit(ws, &usage)?;
            job.result.action = Action::Error;
            job.result.reason = Some(category);
            job.result.model_id = Some(usage.model_id());
            job.result.error = Some(failure.error.into());
            return Ok(Progress::FINISHED);
        }
    };
    Ok(Progress {
        more,
        ..Progress::more(job.result.chunks, 0)
    })
}

fn is_cooling_down(ws: &Workspace) -> Result<bool> {
    let since = Backlog::load(ws, &ws.scope)?
        .by_model_at
        .map(|at| ws.now().millis() - at.millis());
    Ok(since.is_some_and(|since| {
        (0..ws.config.compress.cooldown_seconds as i64 * 1000).contains(&since)
    }))
}
