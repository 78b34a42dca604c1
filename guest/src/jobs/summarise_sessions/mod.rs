//! Session compression: what is waiting becomes a summary in `sessions/today-YYYY-MM-DD.md`.

mod attempts;
mod input;
mod reply;

use attempts::Attempt;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::jobs::promote;
use crate::jobs::summarise_sessions::input::{Input, Part};
use crate::memory::backlog::{Backlog, return_late_text};
use crate::memory::retired::Forgotten;
use crate::memory::summary::Summary;
use crate::storage::call::{Job, Progress};
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;
use crate::summarise::extract;
use crate::summarise::model::{EXTRACTIVE, Model, Outcome, Prompt, Usage, fill};

/// With no model, one summary covers a session unless it is larger than this.
const EXTRACTION_BYTES: usize = 512 << 10;
/// How often a run starts a chunk again because somebody changed it during the model call.
const RESTARTS: u32 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Compressed {
    /// `compressed`, `skipped` or `error`.
    pub action: String,
    pub reason: Option<String>,
    pub path: Option<String>,
    pub chunks: u64,
    pub model_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SummariseJob {
    result: Compressed,
    started: bool,
    restarts: u32,
}

impl Job for SummariseJob {
    type Outcome = Compressed;

    fn outcome(&self) -> Compressed {
        self.result.clone()
    }
}

impl SummariseJob {
    /// Ends the run. One that has compressed something keeps saying so.
    fn skip(&mut self, ws: &Workspace, reason: &str, usage: &Usage) -> Result<Progress> {
        if self.result.chunks == 0 {
            self.result.action = "skipped".to_owned();
            self.result.reason = Some(reason.to_owned());
        }
        if self.result.chunks == 0 || reason != "empty" {
            Attempt::Skipped(reason).commit(ws, usage)?;
        }
        Ok(Progress::FINISHED)
    }

    fn progress(&self, more: bool) -> Progress {
        Progress { more, ..Progress::more(self.result.chunks, 0) }
    }
}

/// Compresses one chunk.
pub fn step(ws: &Workspace, job: &mut SummariseJob, force: bool) -> Result<Progress> {
    if !ws.exists()? {
        job.result.action = "skipped".to_owned();
        job.result.reason = Some("no-context-dir".to_owned());
        return Ok(Progress::FINISHED);
    }
    let model = Model::get(ws)?;
    let limits = &ws.config.compress;
    let mut usage = Usage::free(model.as_ref().map_or(EXTRACTIVE, |model| &model.info.id));
    if !std::mem::replace(&mut job.started, true) && !force && is_cooling_down(ws)? {
        return job.skip(ws, "cooldown", &usage);
    }
    let Some(_running) = ws.try_job_lock("compress")? else { return job.skip(ws, "busy", &usage) };
    ws.write(|| return_late_text(ws))?;
    let bytes = model.as_ref().map_or(EXTRACTION_BYTES, |model| model.input_bytes(limits.summary_bytes));
    let input = Input::read(ws, bytes, model.is_none())?;
    if input.text.is_empty() {
        commit(ws, &input, &[], &usage)?;
        return if input.more { Ok(job.progress(true)) } else { job.skip(ws, "empty", &usage) };
    }

    let root = ws.options.project_root.as_deref();
    let mut summaries: Vec<Summary> = input.parts().map(|part| extracted(&part, root)).collect();
    if let (Some(model), [summary]) = (&model, &mut summaries[..]) {
        let outcome;
        (outcome, usage) = model.ask(&prompt(ws, &input), force, |reply| {
            reply::check(reply, &input.text, &summary.files, root)
        })?;
        match outcome {
            Outcome::Accepted(accepted) => *summary = accepted,
            Outcome::GiveUp => {}
            Outcome::TooLong => return Ok(job.progress(true)),
            Outcome::Withheld(reason) => return job.skip(ws, reason, &usage),
            Outcome::Failed(failure) => {
                Attempt::Failed { input_bytes: input.text.len(), category: &failure.category }
                    .commit(ws, &usage)?;
                job.result.action = "error".to_owned();
                job.result.reason = Some(failure.category);
                job.result.model_id = Some(usage.model_id);
                job.result.error = Some(failure.error);
                return Ok(Progress::FINISHED);
            }
        }
    }
    let forgotten = Forgotten::load(ws, &ws.scope)?;
    for (summary, part) in summaries.iter_mut().zip(input.parts()) {
        reply::restore_citations(summary, part.text);
        for items in [&mut summary.decisions, &mut summary.questions, &mut summary.threads] {
            *items = items.iter().filter_map(|item| forgotten.filter(FileKind::Scratch, item)).collect();
        }
    }
    let Some(path) = commit(ws, &input, &summaries, &usage)? else {
        job.restarts += 1;
        return if job.restarts < RESTARTS { Ok(job.progress(true)) } else { job.skip(ws, "busy", &usage) };
    };
    for (summary, part) in summaries.iter().zip(input.parts()) {
        promote::learn_from(ws, part.events, &summary.decisions);
    }
    job.result = Compressed {
        action: "compressed".to_owned(),
        path: Some(path),
        chunks: job.result.chunks + summaries.len() as u64,
        model_id: Some(usage.model_id),
        ..Compressed::default()
    };
    Ok(job.progress(input.more))
}

fn is_cooling_down(ws: &Workspace) -> Result<bool> {
    let since = Backlog::load(ws, &ws.scope)?.by_model_at.map(|at| ws.now().millis() - at.millis());
    Ok(since.is_some_and(|since| (0..ws.config.compress.cooldown_seconds as i64 * 1000).contains(&since)))
}

fn extracted(part: &Part, root: Option<&str>) -> Summary {
    let mut summary = extract::summarise(part.events, part.free_text, root);
    if summary.is_empty() {
        summary
            .threads
            .extend(part.text.lines().next_back().map(|line| format!("Last recorded: {}", line.trim())));
    }
    summary
}

fn prompt(ws: &Workspace, input: &Input) -> Prompt {
    let limits = &ws.config.compress;
    let values = [("chars", &*limits.item_chars.to_string()), ("bytes", &limits.summary_bytes.to_string())];
    Prompt {
        job: "compress",
        system: fill(include_str!("../../../prompts/compress.md"), &values),
        input: input.text.clone(),
        order: "Now write the summary, beginning with its first heading.",
        output_bytes: limits.summary_bytes,
        chunk: input.label.clone(),
    }
}

/// Stores a summary for each part, if there are any, and marks the input as covered. Answers the file's
/// path, or None if the input no longer stands.
fn commit(ws: &Workspace, input: &Input, summaries: &[Summary], usage: &Usage) -> Result<Option<String>> {
    let rendered = summaries.iter().map(|summary| summary.render(&ws.config.compress)).zip(input.parts());
    let rendered: Vec<(String, Part)> = rendered.filter(|(summary, _)| !summary.is_empty()).collect();
    let _lock = ws.lock()?;
    let now = ws.now();
    if !input.still_stands(ws)? {
        return Ok(None);
    }
    let path = ws.scope.summaries(&now.date());
    let mut change = ws.transaction();
    let mark = if usage.model_id == EXTRACTIVE { format!(" {EXTRACTIVE}") } else { String::new() };
    let mut blocks = Vec::new();
    for (summary, _) in &rendered {
        let id = ws.scope.id(summary);
        blocks.push(format!("<!-- summary {id} {}{mark} -->\n{summary}", now.to_seconds()));
    }
    if !blocks.is_empty() {
        let file = ws.read_text(&path)?;
        let gap = if file.text().is_empty() { "" } else { "\n" };
        change.append_text(&file, &format!("{gap}{}", blocks.join("\n")))?;
    }
    for (summary, part) in &rendered {
        let attempt = Attempt::Compressed { input_bytes: part.text.len(), output_bytes: summary.len() };
        attempt.log(ws, usage, &mut change)?;
    }
    input.cover(ws, !blocks.is_empty() && usage.model_id != EXTRACTIVE, &mut change)?;
    change.commit()?;
    return_late_text(ws)?;
    Ok(Some(path))
}
