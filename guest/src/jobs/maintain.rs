//! The background job: all that is due and may need the model.

use serde::{Deserialize, Serialize};

use super::collect_garbage::{self, Collected};
use super::{curate, forget};
use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::jobs::curate::{CurateJob, Curated};
use crate::jobs::flush::Turn;
use crate::jobs::roll_up_log::RollUpJob;
use crate::jobs::summarise_sessions::{Compressed, SummariseJob};
use crate::jobs::{flush, roll_up_log, summarise_sessions};
use crate::memory::card::deck::Deck;
use crate::memory::log::Log;
use crate::memory::view::View;
use crate::memory::{backlog, rollup};
use crate::recall::search;
use crate::storage::call::{Job, Progress};
use crate::storage::workspace::Workspace;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct MaintainJob {
    /// These are the stems of the sessions whose silent turn is still to run; None before the first
    /// step.
    due: Option<Vec<String>>,
    turn: Turn,
    turns: Vec<Turn>,
    compress: SummariseJob,
    gc: Collected,
    collected: bool,
    indexed: bool,
    compressed: bool,
    curate: Option<CurateJob>,
    curated: bool,
    compact: Option<RollUpJob>,
    compacted: bool,
    meaning: Option<search::Embedded>,
}

#[derive(Debug, Serialize)]
pub struct Maintained {
    pub turns: Vec<Turn>,
    pub compress: Compressed,
    /// This is None if no session was due.
    pub curate: Option<Curated>,
    /// This is None if no compaction was due.
    pub compact: Option<RollUpJob>,
    /// This is None if the model of search by meaning is not installed, or is at work elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meaning: Option<search::Embedded>,
    /// This is the first failure of any of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

impl Job for MaintainJob {
    type Outcome = Maintained;

    fn outcome(&self) -> Maintained {
        let compress = self.compress.outcome();
        let curate = self.curate.as_ref().map(Job::outcome);
        let compact = self.compact.iter().filter_map(|job| job.error.clone());
        let error = self
            .turns
            .iter()
            .filter_map(|turn| turn.error.clone())
            .chain(compress.error.clone())
            .chain(curate.iter().filter_map(|curated| curated.error.clone()))
            .chain(compact)
            .next();
        Maintained {
            turns: self.turns.clone(),
            compress,
            curate,
            compact: self.compact.clone(),
            meaning: self.meaning.clone(),
            error,
        }
    }
}

fn is_compaction_due(ws: &Workspace) -> Result<bool> {
    Ok(rollup::latest(ws, &Log::open(ws)?)?.pending >= ws.config.log.compact_after as u64)
}

/// Says whether [`step`] has anything to do, leaving aside the events of a session that is still
/// running.
pub fn is_due(ws: &Workspace, except_session: Option<&Name>) -> Result<bool> {
    Ok(backlog::waiting_sessions(ws)?
        .iter()
        .any(|(name, _)| Some(name) != except_session)
        || backlog::has_text(ws)?
        || is_compaction_due(ws)?
        || forget::is_behind(ws)?
        || curate::is_due(ws)?
        || search::is_embedding_due(ws)?
        || (ws.host().model().is_some() && !flush::sessions_with_turn_due(ws)?.is_empty()))
}

pub fn step(ws: &Workspace, job: &mut MaintainJob) -> Result<Progress> {
    ws.require()?;
    if ws.is_erased()? {
        return Ok(Progress::FINISHED);
    }
    if job.due.is_none() {
        forget::catch_up(ws)?;
        let due = if ws.host().model().is_some() {
            flush::sessions_with_turn_due(ws)?
        } else {
            Vec::new()
        };
        job.due = Some(due.iter().map(|name| name.stem().to_owned()).collect());
    }
    if !job.collected && ws.config.retention.days > 0 {
        job.collected = !collect_garbage::step(ws, &mut job.gc, "")?.more;
    } else if !job.indexed {
        job.indexed = !search::catch_up(ws)? && !Deck::of(&View::open(ws)?)?.is_behind;
    } else if let Some(due) = &mut job.due
        && let Some(stem) = due.last()
    {
        if !flush::turn_step(ws, &Name::from_stem(stem), &mut job.turn)? {
            due.pop();
            job.turns.push(std::mem::take(&mut job.turn));
        }
    } else if !job.compressed {
        job.compressed = !summarise_sessions::step(ws, &mut job.compress, false)?.more;
    } else if !job.curated {
        if job.curate.is_none() {
            job.curate = CurateJob::of_due(ws)?;
        }
        job.curated = match &mut job.curate {
            Some(curating) => !curate::step(ws, curating, false)?.more,
            None => true,
        };
    } else if !job.compacted && (job.compact.is_some() || is_compaction_due(ws)?) {
        let progress = roll_up_log::step(ws, job.compact.get_or_insert_default(), false)?;
        job.compacted = !progress.more;
        return Ok(Progress::more(progress.done, progress.total));
    } else {
        job.compacted = true;
        return search::embed(ws, &mut job.meaning);
    }
    Ok(Progress::more(0, 0))
}
