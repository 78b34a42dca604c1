//! The log's rolling summary. Rollup never shortens the log.

mod adopt;
mod outline;
mod reply;

pub use adopt::{Adoption, Foreign, adopt};
use outline::{Outline, source_of};
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::text::{clean, cut_bytes, one_line};
use crate::memory::log::{Log, LogLine};
use crate::memory::rollup;
use crate::memory::rollup::{Latest, Live, Rollup, covers, latest};
use crate::storage::call::{Job, Progress};
use crate::storage::jsonl::record_at;
use crate::storage::workspace::Workspace;
use crate::summarise::model::{EXTRACTIVE, Model, Outcome, Prompt, fill};

/// With no model, only the newest memories can be in the summary, so only these are read.
const EXTRACTED: usize = 2_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RollUpJob {
    /// `compacted`, `skipped` or `error`.
    pub action: String,
    pub through_seq: Option<u64>,
    pub reason: Option<String>,
    pub path: Option<String>,
    pub chunks: u64,
    pub model_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

impl Job for RollUpJob {
    type Outcome = Self;

    fn outcome(&self) -> Self {
        self.clone()
    }
}

impl RollUpJob {
    /// Ends the run. One that has compacted something keeps saying so.
    fn skip(&mut self, reason: &str) -> Result<Progress> {
        if self.chunks == 0 {
            self.action = "skipped".to_owned();
            self.reason = Some(reason.to_owned());
        }
        Ok(Progress::FINISHED)
    }

    fn overtaken(&mut self, ws: &Workspace) -> Result<Progress> {
        ws.warn("the log was changed while it was being compacted; the next compaction takes it up");
        self.skip("busy")
    }
}

/// Rolls the summary forward over one chunk of memories.
pub fn step(ws: &Workspace, job: &mut RollUpJob, force: bool) -> Result<Progress> {
    ws.require()?;
    let Some(_running) = ws.try_job_lock("compact")? else { return job.skip("busy") };
    let log = Log::open(ws)?;
    let Latest { compaction: previous, pending } = latest(ws, &log)?;
    job.through_seq = previous.as_ref().map(|previous| previous.through_seq);
    let live = if pending == 0 { Vec::new() } else { rollup::live(&log)? };
    let waiting = &live[job.through_seq.map_or(0, |seq| rollup::through(&live, seq).len())..];
    if waiting.is_empty() {
        return job.skip("empty");
    }
    let limit = ws.config.log.summary_bytes;
    let mut outline = Outline::parse(previous.as_ref().map_or("", |previous| &previous.summary));
    let mut model_id = EXTRACTIVE.to_owned();
    let mut taken = waiting.len();
    if let Some(model) = Model::get(ws)? {
        // A small model must be able to read the summary and write it again.
        let limit = limit.min(model.output_tokens(limit) as usize * 3);
        let next = chunk(ws, &log, &outline, waiting, model.input_bytes(limit), limit)?;
        let Some((memories, prompt)) = next else { return job.overtaken(ws) };
        taken = memories.len();
        let (outcome, usage) = model
            .ask(&prompt, force, |reply| reply::check(reply, &prompt.input, &outline, &memories, limit))?;
        model_id = usage.model_id;
        match outcome {
            Outcome::Accepted(accepted) => outline = accepted,
            Outcome::GiveUp => outline.extend(
                &memories,
                limit,
                previous.as_ref().is_some_and(|previous| previous.model_id.as_deref() != Some(EXTRACTIVE)),
            ),
            Outcome::TooLong => return Ok(Progress::more(0, 0)),
            Outcome::Withheld(reason) => return job.skip(reason),
            Outcome::Failed(failure) => {
                let reason = if failure.category == "timeout" { "timeout" } else { "compact_failed" };
                job.action = "error".to_owned();
                job.reason = Some(reason.to_owned());
                job.error = Some(failure.error);
                return Ok(Progress::FINISHED);
            }
        }
    } else {
        let newest =
            waiting[taken.saturating_sub(EXTRACTED)..].iter().map(|memory| entry_of(ws, &log, memory));
        let Some(newest) = newest.collect::<Result<Option<Vec<_>>>>()? else { return job.overtaken(ws) };
        outline.extend(&newest, limit, false);
    }

    let through_seq = waiting[taken - 1].seq;
    let compaction = Rollup {
        through_seq,
        summary: Some(outline.render())
            .filter(|summary| !summary.is_empty())
            .unwrap_or_else(|| "- The memories are too long for a summary of this size.".to_owned()),
        created_at: ws.now(),
        memories_count: taken as u64,
        previous_compaction_seq: job.through_seq,
        covers: Some(rollup::digest(rollup::through(&live, through_seq))),
        model_id: Some(model_id),
    };
    let _lock = ws.lock()?;
    let now = Log::open(ws)?;
    let only_grew =
        now.file.lineage() == log.file.lineage() && now.file.state().revision == log.file.state().revision;
    // A purge can change a memory's text and leave its ID, but not without a new revision.
    let stands = only_grew
        || (now.file.state().revision == log.file.state().revision
            && compaction.covers == Some(covers(&now, through_seq)?));
    if !stands {
        return job.overtaken(ws);
    }
    let path = ws.scope.rollup(through_seq);
    let mut change = ws.transaction();
    change.put(&path, compaction.to_file());
    change.commit()?;
    // Now, so that the next query does not pay for checking the new file.
    let _ = latest(ws, &now);
    *job = RollUpJob {
        action: "compacted".to_owned(),
        through_seq: Some(through_seq),
        path: Some(path),
        chunks: job.chunks + 1,
        model_id: compaction.model_id,
        ..RollUpJob::default()
    };
    Ok(Progress {
        more: taken < waiting.len(),
        ..Progress::more((live.len() - waiting.len() + taken) as u64, live.len() as u64)
    })
}

/// None if a purge or a person has rewritten the log since it was opened.
fn entry_of(ws: &Workspace, log: &Log, memory: &Live) -> Result<Option<LogLine>> {
    let entry =
        record_at::<LogLine>(ws, &log.file.path, memory.offset)?.filter(|entry| entry.seq == memory.seq);
    // Cleaned again, since a person or a merge may have written the line.
    Ok(entry.map(|entry| LogLine { text: clean(&entry.text), ..entry }))
}

/// The first of `waiting` that fit in `bytes` beside the summary, and the prompt for them.
fn chunk(
    ws: &Workspace,
    log: &Log,
    summary: &Outline,
    waiting: &[Live],
    bytes: usize,
    limit: usize,
) -> Result<Option<(Vec<LogLine>, Prompt)>> {
    let current = Some(summary.render()).filter(|summary| !summary.is_empty());
    let mut input =
        format!("Current summary:\n{}\n\nNew memories:\n", current.as_deref().unwrap_or("(none yet)"));
    // A model that is given many times what it may write can only skim.
    let room = bytes.saturating_sub(input.len()).clamp(500, 4 * limit);
    let mut memories = Vec::<LogLine>::new();
    let start = input.len();
    for memory in waiting {
        let Some(entry) = entry_of(ws, log, memory)? else { return Ok(None) };
        let line = format!(
            "[{}] ({}) {}\n",
            entry.seq,
            one_line(source_of(&entry)),
            cut_bytes(&one_line(&entry.text), room)
        );
        // Memories that a merge gave the same number go together, since a summary ends at a number.
        if input.len() - start + line.len() > room
            && memories.last().is_some_and(|last| last.seq != entry.seq)
        {
            break;
        }
        input.push_str(&line);
        memories.push(entry);
    }
    let prompt = Prompt {
        job: "compact",
        system: fill(include_str!("../../../prompts/compact.md"), &[("bytes", &limit.to_string())]),
        input,
        order: "Now write the whole new summary.",
        output_bytes: limit,
        chunk: waiting[0].seq.to_string(),
    };
    Ok(Some((memories, prompt)))
}
