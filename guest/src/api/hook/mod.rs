//! The `hook` export: one call from a client. It never calls the model.

mod capture;

use serde::{Deserialize, Serialize};

use crate::api::activity;
use crate::api::hook::session::Session;
use crate::base::error::Result;
use crate::clients::{Moment, Payload};
use crate::jobs::{flush, maintain};
use crate::memory::session;
use crate::recall::context;
use crate::storage::call::{Feed, Job, Progress, Span};
use crate::storage::workspace::Workspace;

/// Every client's cap is above this, wrapper included.
const OUTPUT_BYTES: usize = 9_900;
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hooked {
    /// The exact text to print.
    pub output: String,
    /// Whether the host should now run `maintain` in the background.
    pub maintain: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct HookJob {
    has_asked: bool,
    answer: Hooked,
}

impl Job for HookJob {
    type Outcome = Hooked;

    fn outcome(&self) -> Hooked {
        self.answer.clone()
    }
}

/// The first step asks for the end of the transcript, if there is one and it is of use.
pub fn step(ws: &Workspace, job: &mut HookJob, client: &str, payload: &str, feed: &Feed) -> Result<Progress> {
    let payload = Payload::parse(client, payload)?;
    job.answer.output = payload.client.profile().silence.to_owned();
    let Some(moment) = payload.moment() else { return Ok(Progress::FINISHED) };
    if !ws.exists()? {
        return Ok(Progress::FINISHED);
    }
    let transcript =
        feed.sources.iter().position(|source| source.name == "transcript_path" && source.size > 0);
    if let Some(source) = transcript.filter(|_| tail_bytes(moment) > 0 && !job.has_asked) {
        job.has_asked = true;
        let offset = feed.sources[source].size.saturating_sub(tail_bytes(moment));
        let wants = vec![Span { source: source as u32, offset, length: tail_bytes(moment) }];
        return Ok(Progress { wants, ..Progress::more(0, 0) });
    }
    let mut ws = ws.clone();
    ws.agent = payload.agent().or(ws.agent);
    activity::note(&ws, client, payload.event());
    let tail = feed.pieces.first().map(|piece| String::from_utf8_lossy(piece)).unwrap_or_default();
    Hook { ws: &ws, payload: &payload, tail: &tail, answer: &mut job.answer }.handle(moment)?;
    Ok(Progress::FINISHED)
}

/// Says how much of the transcript's end is read. After a tool call, a token count is all it takes.
fn tail_bytes(moment: Moment) -> u64 {
    match moment {
        Moment::Start | Moment::SubagentStart => 0,
        Moment::Tool | Moment::SubagentStop => 64 << 10,
        _ => 256 << 10,
    }
}

struct Hook<'a> {
    ws: &'a Workspace<'a>,
    payload: &'a Payload,
    /// The end of the transcript; empty if there is none.
    tail: &'a str,
    answer: &'a mut Hooked,
}

impl Hook<'_> {
    fn handle(&mut self, moment: Moment) -> Result<()> {
        let ws = self.ws;
        let name = &self.payload.session;
        let reports_compaction = self.payload.client.profile().reports_compaction;
        match moment {
            Moment::Start => {
                if self.payload.text("source") == "compact" {
                    self.capture(Moment::AfterCompaction)?;
                }
                self.inject(true)?;
                self.answer.maintain = maintain::is_due(ws, Some(name))?;
            }
            Moment::SubagentStart => self.inject(false)?,
            Moment::Prompt => {
                // With no event after a compaction, the next prompt has to do.
                if self.capture(moment)?.follows_compaction && !reports_compaction {
                    self.inject(true)?;
                }
                self.flush_if(|_| false)?;
            }
            Moment::Tool | Moment::Stop | Moment::SubagentStop => {
                self.capture(moment)?;
                self.flush_if(|_| false)?;
            }
            Moment::BeforeCompaction if !reports_compaction => self.before_possible_compaction()?,
            Moment::BeforeCompaction => {
                let lines = self.capture(moment)?.lines;
                self.flush_if(|_| lines > 0)?;
            }
            Moment::AfterCompaction => _ = self.capture(moment)?,
            Moment::End => {
                self.capture(moment)?;
                self.answer.maintain = maintain::is_due(ws, None)?;
            }
        }
        Ok(())
    }

    /// Handles a client that announces a compaction which may not follow.
    fn before_possible_compaction(&mut self) -> Result<()> {
        let usage = self.payload.client.last_usage(self.tail);
        let is_likely = self.payload.will_compact(self.tail);
        let session = Session::open(self.ws, &self.payload.session)?;
        let lines = session.end().line as i64;
        let is_repeat = session.state().compaction.is_some_and(|at| at.line + 1 == session.end().line);
        // Its threshold may be set lower, so a session that is under way has at least one snapshot.
        self.flush_if(|new| new > 0 && !is_repeat && (is_likely || (usage.is_some() && new == lines)))?;
        if is_likely && lines > 0 {
            self.capture(Moment::AfterCompaction)?;
        }
        Ok(())
    }

    /// Writes a snapshot if the policy wants one, or if `anyway` does, given the events since the last.
    fn flush_if(&mut self, anyway: impl FnOnce(i64) -> bool) -> Result<()> {
        let ws = self.ws;
        let name = &self.payload.session;
        let usage = self.payload.client.last_usage(self.tail).map(|mut usage| {
            usage.window = self.payload.window().or(usage.window);
            usage.within(ws)
        });
        // Held so that two hooks at once do not both find the snapshot due.
        let _lock = ws.lock()?;
        let verdict = flush::should_flush(ws, name.as_str(), usage)?;
        if verdict.wants_snapshot() || anyway(verdict.figures.events.value) {
            self.answer.maintain = flush::snapshot(ws, name, usage.map(|usage| usage.tokens))?.turn_due;
        }
        Ok(())
    }

    fn inject(&mut self, with_session: bool) -> Result<()> {
        let session = with_session.then(|| self.payload.session.to_string());
        let mut budget = self.ws.config.context.budget_bytes.min(OUTPUT_BYTES);
        loop {
            let request =
                context::Request { session: session.clone(), query: None, budget: Some(budget as u64) };
            let content = context::context(self.ws, &request)?.content;
            if content.is_empty() {
                return Ok(());
            }
            let output = self.payload.client.output(self.payload.event(), &content);
            if output.len() <= OUTPUT_BYTES {
                self.answer.output = output;
                return Ok(());
            }
            budget = content.len().min(budget) * OUTPUT_BYTES / output.len() * 97 / 100;
        }
    }
}
