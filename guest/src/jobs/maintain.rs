//! The background job: all that is due and may need the model.

use memwit_types::{Action, Collected, Compacted, Embedded, GcRequest, Maintained, Turn};
use serde::{Deserialize, Serialize};

use super::collect_garbage;
use super::{count, curate, forget, record, tidy};
use crate::base::error::Result;
use crate::base::name::Name;
use crate::jobs::curate::CurateJob;
use crate::jobs::flush::FlushStates;
use crate::jobs::summarise_sessions::SummariseJob;
use crate::jobs::{flush, roll_up_log, summarise_sessions};
use crate::memory::log::Log;
use crate::memory::{backlog, inbox, rollup};
use crate::recall::search;
use crate::storage::call::{Job, Progress};
use crate::storage::layout::{FileKind, Folder};
use crate::storage::workspace::{Survey, Workspace};

/// A survey is taken anew after this long, since it can miss a write that replaces no file, and
/// since a session that has fallen idle is to be curated.
const SURVEY_MS: i64 = 30 * 60_000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct MaintainJob {
    /// The file stems of the sessions whose silent turn has yet to run; `None` before the first
    /// step.
    due: Option<Vec<String>>,
    /// The file stems of the sessions whose spare snapshots have yet to be removed.
    spare: Vec<String>,
    purges: forget::CatchUp,
    turn: Turn,
    turns: Vec<Turn>,
    compress: SummariseJob,
    gc: Collected,
    collected: bool,
    counted: bool,
    indexed: bool,
    compressed: bool,
    curate: Option<CurateJob>,
    curated: bool,
    compact: Option<Compacted>,
    compacted: bool,
    /// Whether the index has the summaries that this job wrote.
    reindexed: bool,
    tidied: bool,
    meaning: Option<Embedded>,
}

impl MaintainJob {
    fn has_summarised(&self) -> bool {
        self.compact.is_some() || self.compress.outcome().action != Action::Skipped
    }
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
            meaning: self.meaning,
            error,
        }
    }
}

fn is_compaction_due(ws: &Workspace, log: &Log) -> Result<bool> {
    Ok(rollup::reach(ws, log)?.1 >= ws.config.log.compact_after as u64)
}

/// Whether [`step`] has anything to do, leaving aside the events of a session that is still
/// running.
pub fn is_due(ws: &Workspace, except_session: Option<&Name>) -> Result<bool> {
    let has_sessions = match ws.survey(&ws.scope) {
        Some(survey) => has_news(ws, &survey, except_session),
        None => has_waiting_sessions(ws, except_session)?,
    };
    if has_sessions || !inbox::files(ws)?.is_empty() || backlog::has_text(ws)? {
        return Ok(true);
    }
    let log = Log::open(ws)?;
    Ok(is_compaction_due(ws, &log)?
        || forget::is_behind(ws, &log)?
        || search::is_embedding_due(ws)?)
}

fn has_news(ws: &Workspace, survey: &Survey, except_session: Option<&Name>) -> bool {
    let own = except_session.map(|name| ws.scope.session_file(name));
    let is_other =
        |path: &String| FileKind::of(path) == Some(FileKind::Session) && Some(path) != own.as_ref();
    survey.touched.iter().any(is_other) || (ws.now().millis() - survey.at).abs() >= SURVEY_MS
}

fn has_waiting_sessions(ws: &Workspace, except_session: Option<&Name>) -> Result<bool> {
    ws.prefetch_range(&ws.scope.backlog(), 0, 1 << 20);
    for folder in [Folder::Log, Folder::Inbox] {
        ws.prefetch_listing(&ws.scope.folder(folder), false);
    }
    let active = ws.active_files(&ws.scope)?;
    Ok(tidy::wants_survey(ws, &active.files)
        || backlog::waiting_sessions(ws, &active)?
            .iter()
            .any(|(name, _)| Some(name) != except_session)
        || curate::is_due(ws)?
        || (ws.general_model().is_some()
            && FlushStates::load(ws)?.with_turn_due().next().is_some()))
}

pub fn step(ws: &Workspace, job: &mut MaintainJob) -> Result<Progress> {
    ws.require()?;
    if ws.is_erased()? {
        return Ok(Progress::FINISHED);
    }
    if job.due.is_none() {
        if !inbox::files(ws)?.is_empty() {
            let _lock = ws.lock()?;
            record::deliver(ws);
        }
        if !forget::catch_up(ws, &mut job.purges)? {
            return Ok(Progress::more(0, 0));
        }
        let mut due = Vec::new();
        if ws.general_model().is_some() {
            due.extend(
                FlushStates::load(ws)?
                    .with_turn_due()
                    .map(|name| name.stem().to_owned()),
            );
        }
        job.due = Some(due);
        job.spare = tidy::with_spare_snapshots(ws)?;
    }
    if !job.spare.is_empty() {
        tidy::thin_snapshots(ws, &mut job.spare)?;
    } else if !job.collected && ws.config.retention.days > 0 {
        job.collected = !collect_garbage::step(ws, &mut job.gc, GcRequest::default())?.more;
    } else if !job.counted {
        job.counted = true;
        count::count(ws)?;
    } else if !job.indexed {
        job.indexed = !search::catch_up(ws)?;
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
    } else if !job.compacted && (job.compact.is_some() || is_compaction_due(ws, &Log::open(ws)?)?) {
        let progress = roll_up_log::step(ws, job.compact.get_or_insert_default(), false)?;
        job.compacted = !progress.more;
        return Ok(Progress::more(progress.done, progress.total));
    } else if !job.reindexed && job.has_summarised() {
        job.reindexed = !search::catch_up(ws)?;
    } else {
        if !job.tidied {
            job.compacted = true;
            job.tidied = true;
            tidy::thin_rollups(ws)?;
            tidy::take_survey(ws)?;
        }
        return search::embed(ws, &mut job.meaning);
    }
    Ok(Progress::more(0, 0))
}
