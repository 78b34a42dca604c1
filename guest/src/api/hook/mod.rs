//! The `hook` export: one call from a client. It never calls the model.

mod capture;
mod fork;
mod inject;
mod late;
mod notice;
mod order;
mod twice;
mod unread;

pub use inject::preview;
use memwit_types::Hooked;
use serde::{Deserialize, Serialize};

use crate::api::activity;
use crate::base::error::Result;
use crate::clients::{Compaction, HookEvent, OWN_PROMPT, Payload};
use crate::jobs::{flush, maintain};
use crate::legacy::move_private;
use crate::memory::session::{Session, with_window};
use crate::recall::moment::Moment;
use crate::storage::call::{Feed, Job, Progress, Span};
use crate::storage::layout::progress_copy;
use crate::storage::workspace::{Lock, Workspace};

/// The agent waits for a hook, so a hook waits no longer than this for the write lock. Then its
/// events go to the inbox, and a snapshot is left to a later call.
const PATIENCE_MS: u32 = 400;
/// The name under which the host offers the transcript.
const TRANSCRIPT: &str = "transcript_path";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct HookJob {
    /// The piece of the transcript that the last step asked for.
    asked: Option<unread::Piece>,
    has_waited: bool,
    watch: late::Watch,
    answer: Hooked,
}

impl Job for HookJob {
    type Outcome = Hooked;
    const IS_HOOK: bool = true;

    fn outcome(&self) -> Hooked {
        self.answer.clone()
    }
}

/// The first steps ask for the parts of the transcript that are of use, and the last one answers.
pub fn step(
    ws: &Workspace,
    job: &mut HookJob,
    client: &str,
    mark: Option<&str>,
    payload: &str,
    feed: &Feed,
) -> Result<Progress> {
    let mut payload = Payload::parse(client, payload)?;
    let sender = payload.client.profile().name;
    job.answer.sender = (sender != client).then(|| sender.to_owned());
    job.answer.output = payload.client.profile().silence.to_owned();
    let Some(moment) = payload.moment() else {
        return Ok(Progress::FINISHED);
    };
    if !ws.exists()? {
        return Ok(Progress::FINISHED);
    }
    if let Some(waiting) = job.watch.step(&payload, feed) {
        return Ok(waiting);
    }
    ws.hurry(if job.has_waited { 0 } else { PATIENCE_MS });
    let mut ws = ws.clone();
    ws.agent = payload.agent().or(ws.agent);
    if moment == HookEvent::BeforeTool {
        activity::note(&ws, sender, payload.event());
        if let Some(denial) = inject::denial(&ws, &payload)? {
            job.answer.output = denial;
        }
        return Ok(Progress::FINISHED);
    }
    order::follow(&ws, &mut payload, moment);
    let piece = feed.pieces.first().map_or(&[][..], Vec::as_slice);
    let tail = String::from_utf8_lossy(piece);
    let mut hook = Hook {
        ws: &ws,
        payload: &payload,
        tail: &tail,
        content: String::new(),
        notice: String::new(),
        answer: &mut job.answer,
    };
    let transcript = feed
        .sources
        .iter()
        .position(|source| source.name == TRANSCRIPT && source.size > 0);
    if let Some(source) = transcript {
        let size = feed.sources[source].size;
        if job.asked.is_some_and(|asked| !asked.is_tail) {
            let lock = ws.lock_unless_busy()?;
            job.has_waited = lock.is_none();
            hook.capture_earlier(moment)?;
        }
        job.asked = unread::next(
            &ws,
            &payload.session,
            moment,
            size,
            job.asked.map(|asked| (asked, piece)),
        );
        if let Some(unread::Piece { offset, length, .. }) = job.asked {
            let wants = vec![Span {
                source: source as u32,
                offset,
                length,
            }];
            return Ok(Progress {
                wants,
                ..Progress::more(0, 0)
            });
        }
    }
    hook.prefetch(sender);
    let tells = matches!(
        moment,
        HookEvent::Start | HookEvent::SubagentStart | HookEvent::Prompt
    );
    if tells && mark.is_some_and(|mark| twice::is_taken(&ws, &payload, mark)) {
        return Ok(Progress::FINISHED);
    }
    // One hold serves all that is recorded, and keeps two hooks from both finding a snapshot due.
    let records = !matches!(moment, HookEvent::Start | HookEvent::SubagentStart);
    let lock = records.then(|| ws.lock_unless_busy()).transpose();
    activity::note(&ws, sender, payload.event());
    hook.handle(moment, lock?.flatten())?;
    hook.conclude(moment);
    job.answer.maintain =
        ws.flaw().is_none() && (job.answer.maintain || move_private::is_under_way(&ws)?);
    if let Some(source) = transcript {
        unread::note(&ws, &payload.session, moment, feed.sources[source].size);
    }
    Ok(Progress::FINISHED)
}

struct Hook<'a> {
    ws: &'a Workspace<'a>,
    payload: &'a Payload,
    /// The end of the transcript; empty if there is none.
    tail: &'a str,
    /// Everything that the agent is told.
    content: String,
    /// The message shown to the person.
    notice: String,
    answer: &'a mut Hooked,
}

impl Hook<'_> {
    /// Names what nearly every hook reads.
    fn prefetch(&self, sender: &str) {
        let ws = self.ws;
        let name = &self.payload.session;
        if !ws.reads_ahead() {
            return;
        }
        let state = ws.scope.flush_state(name);
        let run = activity::path_of(ws, sender, self.payload.event());
        for path in [
            progress_copy(&state),
            state,
            run,
            ws.scope.pauses(),
            progress_copy(&ws.scope.pauses()),
            ws.scope.erased_values(),
            ws.scope.withheld(),
            ws.scope.unannounced(),
            ws.scope.injections(name),
        ] {
            ws.prefetch(&path);
        }
        ws.prefetch_tail(&ws.scope.session_file(name), 0);
        ws.scopes()
            .iter()
            .for_each(|scope| ws.prefetch_facts(scope, 0));
    }

    /// Handles one hook call, releasing `lock` before it looks for something to tell.
    fn handle(&mut self, moment: HookEvent, lock: Option<Lock>) -> Result<()> {
        let ws = self.ws;
        let name = &self.payload.session;
        let profile = self.payload.client.profile();
        match moment {
            HookEvent::Start => {
                if self.payload.text("source") == "compact" {
                    self.capture(HookEvent::AfterCompaction)?;
                }
                let keeps_context =
                    self.payload.keeps_context() || fork::inherit(ws, self.payload)?;
                self.brief(if keeps_context {
                    Moment::Resume
                } else {
                    Moment::Start
                })?;
                self.alert_at_start()?;
                self.answer.maintain |= maintain::is_due(ws, Some(name))?;
            }
            HookEvent::SubagentStart => self.brief(Moment::Start)?,
            HookEvent::BeforeTool => {}
            HookEvent::Prompt => {
                let captured = self.capture(moment)?;
                self.flush_if(|_| false)?;
                drop(lock);
                // With no event after a compaction, the next prompt has to do.
                if captured.follows_compaction && profile.compaction != Compaction::Reported {
                    self.brief(Moment::Start)?;
                }
                if let Some(prompt) = captured.events.iter().find(|event| !event.relayed) {
                    self.tell(Moment::Prompt, &prompt.text)?;
                }
            }
            HookEvent::Tool => {
                let captured = self.capture(moment)?;
                self.flush_if(|_| false)?;
                drop(lock);
                self.notice_saved()?;
                self.tell_of_tool(&captured.events)?;
            }
            HookEvent::Stop
                if ws.options.agent_turn
                    && lock.is_some()
                    && ws.host().model().is_none()
                    && profile.go_on.is_some() =>
            {
                self.stop_with_agent_turn()?
            }
            HookEvent::Stop | HookEvent::CutShort | HookEvent::SubagentStop => {
                self.capture(moment)?;
                self.flush_if(|_| false)?;
            }
            HookEvent::BeforeCompaction if self.payload.subagent().is_some() => {}
            HookEvent::BeforeCompaction if profile.compaction == Compaction::Announced => {
                self.before_possible_compaction()?
            }
            HookEvent::BeforeCompaction => {
                let lines = self.capture(moment)?.lines;
                self.flush_if(|_| lines > 0)?;
            }
            HookEvent::AfterCompaction => _ = self.capture(moment)?,
            HookEvent::End => {
                self.capture(moment)?;
                if lock.is_some() && ws.host().model().is_some() {
                    flush::mark_ended(ws, name)?;
                }
                drop(lock);
                self.answer.maintain = maintain::is_due(ws, None)?;
            }
        }
        Ok(())
    }

    /// Ends a turn, and has the agent go on with the silent turn if one is due. It never does so
    /// twice in a row.
    fn stop_with_agent_turn(&mut self) -> Result<()> {
        let ws = self.ws;
        let name = &self.payload.session;
        if self.payload.is_extra_turn() && flush::awaits_agent(ws, name)? {
            // A reply that is no list of notes ends the turn all the same.
            let reply = self.payload.reply();
            let done = |reply| flush::turn_done(ws, name.as_str(), None, reply);
            return done(Some(&reply)).or_else(|_| done(None)).map(drop);
        }
        self.capture(HookEvent::Stop)?;
        self.flush_if(|_| false)?;
        if !self.payload.is_extra_turn()
            && let Some(prompt) = flush::ask_agent(ws, name)?
        {
            let decision = self.payload.client.profile().go_on;
            self.answer.output =
                serde_json::json!({"decision": decision, "reason": format!("{OWN_PROMPT} {prompt}")})
                    .to_string();
        }
        Ok(())
    }

    /// Handles a client that announces a compaction which may not follow.
    fn before_possible_compaction(&mut self) -> Result<()> {
        let usage = self.payload.client.last_usage(self.tail);
        let is_likely = self.payload.will_compact(self.tail);
        let session = Session::open(self.ws, &self.payload.session)?;
        let lines = session.end().line as i64;
        let is_repeat = session
            .state()
            .compaction
            .is_some_and(|at| at.line + 1 == session.end().line);
        // Its threshold may be set lower, so a session that is under way has at least one snapshot.
        self.flush_if(|new| {
            new > 0 && !is_repeat && (is_likely || (usage.is_some() && new == lines))
        })?;
        if is_likely && lines > 0 {
            self.capture(HookEvent::AfterCompaction)?;
        }
        Ok(())
    }

    /// Writes a snapshot if the policy wants one, or if `anyway` does, given the events since the
    /// last.
    fn flush_if(&mut self, anyway: impl FnOnce(i64) -> bool) -> Result<()> {
        let ws = self.ws;
        let name = &self.payload.session;
        let Some(_lock) = ws.lock_unless_busy()? else {
            return Ok(());
        };
        // A subagent's call may come with its own transcript, whose count is not its parent's.
        let own = Some(self.payload).filter(|payload| payload.subagent().is_none());
        let usage = own
            .and_then(|payload| payload.client.last_usage(self.tail).or(payload.usage()))
            .map(|mut usage| {
                usage.window = self.payload.window().or(usage.window);
                with_window(ws, usage)
            });

        let verdict = flush::should_flush(ws, name.as_str(), usage)?;
        if flush::wants_snapshot(&verdict) || anyway(verdict.figures.events.value) {
            let tokens = usage.map(|usage| usage.tokens);
            self.answer.maintain =
                flush::snapshot(ws, name, tokens, flush::Cause::Policy)?.turn_due;
        }
        Ok(())
    }
}
