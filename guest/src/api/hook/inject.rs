//! What a hook hands to the agent.

use memwit_types::{Briefing, ContextRequest};
use serde_json::json;

use super::Hook;
use crate::base::error::Result;
use crate::base::tool_text::FailedCommand;
use crate::clients::{HookEvent, Payload};
use crate::memory::event::{Event, EventKind};
use crate::memory::session::Session;
use crate::recall::moment::{self, Moment, Occasion};
use crate::storage::workspace::Workspace;

/// Every client's cap is above this, with the wrapper and a notice.
const OUTPUT_BYTES: usize = 9_550;

/// Builds the output that blocks a tool call, if the call meets a trigger for the first time.
pub(super) fn denial(ws: &Workspace, payload: &Payload) -> Result<Option<String>> {
    let occasion = Occasion {
        moment: Moment::Call,
        session: &payload.session,
        subagent: payload.subagent(),
        text: &payload.announced_call(ws),
    };
    let request = ContextRequest {
        budget: Some(moment::most_bytes(ws, Moment::Call).min(OUTPUT_BYTES / 4) as u64),
        ..ContextRequest::default()
    };
    let reminder = moment::compose(ws, &occasion, &request)?;
    // Unless it is noted, the same call would be held back every time.
    let is_due = reminder.bytes > 0 && moment::note(ws, &occasion, &reminder)?;
    Ok(is_due.then(|| payload.client.denial(&reminder.content).to_string()))
}

/// Composes what a start hook would give, without noting that anybody was told.
pub fn preview(ws: &Workspace, mut request: ContextRequest) -> Result<Briefing> {
    let settings = &ws.config.context;
    let budget = settings.budget_bytes.min(OUTPUT_BYTES);
    request.budget.get_or_insert(budget as u64);
    if settings.at_start {
        return moment::context(ws, &request);
    }
    ws.warn("`at_start` is off in config.toml, so a session is told nothing at its start");
    Ok(Briefing::default())
}

impl Hook<'_> {
    fn occasion<'t>(&'t self, moment: Moment, text: &'t str) -> Occasion<'t> {
        Occasion {
            moment,
            session: &self.payload.session,
            subagent: self.payload.subagent(),
            text,
        }
    }

    fn output(&self, content: &str) -> String {
        let output = self.payload.client.output(self.payload.event(), content);
        output.to_string()
    }

    /// Puts what the agent and the person are told into the answer.
    pub(super) fn conclude(self, moment: HookEvent) {
        let mut output = match &*self.content {
            "" => serde_json::from_str(&self.answer.output).unwrap_or(json!({})),
            content => self.payload.client.output(self.payload.event(), content),
        };
        // At other moments a client throws output away, or hands it to its summariser.
        let is_heard = matches!(
            moment,
            HookEvent::Start | HookEvent::Prompt | HookEvent::Tool | HookEvent::Stop
        );
        // An alert that lasts would come with every tool call.
        let mut lines = self.ws.take_alerts();
        lines.retain(|_| matches!(moment, HookEvent::Start | HookEvent::Prompt));
        lines
            .iter_mut()
            .for_each(|line| line.insert_str(0, "memwit: "));
        if self.ws.config.context.notices && !self.notice.is_empty() {
            lines.push(self.notice);
        }
        if is_heard && !lines.is_empty() {
            let notice = lines.join("\n");
            if let Some(key) = self.payload.client.profile().notice_key {
                output[key] = notice.clone().into();
            }
            let progress = self.payload.client.progress(&notice);
            self.answer.progress = progress.map(|line| line.to_string());
            self.answer.notice = Some(notice);
        }
        if output != json!({}) {
            self.answer.output = output.to_string();
        }
    }

    /// Injects as much of the briefing as the client accepts.
    pub(super) fn brief(&mut self, moment: Moment) -> Result<()> {
        let occasion = self.occasion(moment, "");
        let mut budget = self.ws.config.context.budget_bytes.min(OUTPUT_BYTES);
        let handover = occasion.subagent.is_none()
            && moment == Moment::Start
            && Session::open(self.ws, occasion.session)?
                .state()
                .compaction
                .is_some();
        let briefing = loop {
            let request = ContextRequest {
                session: occasion
                    .subagent
                    .is_none()
                    .then(|| occasion.session.to_string()),
                budget: Some(budget as u64),
                for_client: true,
                handover,
                ..ContextRequest::default()
            };
            let briefing = moment::compose(self.ws, &occasion, &request)?;
            let length = self.output(&briefing.content).len();
            if length <= OUTPUT_BYTES {
                break briefing;
            }
            budget = briefing.content.len().min(budget) * OUTPUT_BYTES / length * 97 / 100;
        };
        moment::note(self.ws, &occasion, &briefing)?;
        self.notice_loaded(briefing.ids.len());
        self.hand_over(briefing);
        Ok(())
    }

    /// Adds what `text` calls for, in the room that is left. Escaping can double its size.
    pub(super) fn tell(&mut self, moment: Moment, text: &str) -> Result<()> {
        let room = OUTPUT_BYTES.saturating_sub(self.output(&self.content).len()) / 2;
        let request = ContextRequest {
            budget: Some(room.min(moment::most_bytes(self.ws, moment)) as u64),
            ..ContextRequest::default()
        };
        let occasion = self.occasion(moment, text);
        let briefing = moment::compose(self.ws, &occasion, &request)?;
        moment::note(self.ws, &occasion, &briefing)?;
        if moment == Moment::Prompt {
            self.notice_loaded(briefing.ids.len());
        }
        self.hand_over(briefing);
        Ok(())
    }

    /// Adds what the failure and the files of a tool call's `events` call for.
    pub(super) fn tell_of_tool(&mut self, events: &[Event]) -> Result<()> {
        if let Some(error) = events.iter().find(|event| event.kind == EventKind::Error) {
            self.tell(Moment::Failure, &error.text)?;
        } else if let Some(call) = events.iter().find(|event| event.has_failed()) {
            let failure = FailedCommand {
                command: call.text.clone(),
                cause: call.detail.clone().unwrap_or_default(),
            };
            self.tell(Moment::Failure, &failure.to_string())?;
        }
        let touches = |event: &&Event| matches!(event.kind, EventKind::Tool | EventKind::File);
        let texts: Vec<&str> = events
            .iter()
            .filter(touches)
            .map(|event| &*event.text)
            .collect();
        self.tell(Moment::File, &texts.join("\n"))
    }

    fn hand_over(&mut self, briefing: Briefing) {
        self.answer.maintain |= briefing.maintain;
        self.content.push_str(&briefing.content);
    }
}
