//! Recording what a hook call brings, once.
//!
//! The payload is enough to lose nothing that it tells of. The end of the transcript adds what no
//! hook is called for: why a person refused a tool call, what the agent said between calls, an exit
//! code.

use super::{Hook, unread};
use crate::base::error::Result;
use crate::base::text::digest;
use crate::base::time::Timestamp;
use crate::clients::HookEvent;
use crate::jobs::record::{Recorder, Tally};
use crate::memory::event::{Event, EventKind, twin_key};

pub struct Captured {
    /// The number of lines in the session now.
    pub lines: u64,
    /// Whether the context was compacted after the last prompt that was recorded before this call.
    pub follows_compaction: bool,
    /// The payload's own events, except those of a tool call that another hook has recorded.
    pub events: Vec<Event>,
}

impl Hook<'_> {
    pub(super) fn capture(&mut self, moment: HookEvent) -> Result<Captured> {
        let events = self.payload.events(self.ws, moment);
        let mut recorder = Recorder::open_or_defer(self.ws, &self.payload.session)?;
        if !self.payload.client.profile().transcribes_as_told {
            self.fill_gaps(&mut recorder, moment, &events)?;
        } else if !matches!(moment, HookEvent::Tool | HookEvent::SubagentStop) {
            self.catch_up(&mut recorder, moment, &events)?;
        }
        let state = recorder.session.state();
        let follows_compaction = recorder
            .added
            .iter()
            .any(|event| event.kind == EventKind::Compaction)
            || state.compaction.is_some_and(|at| {
                state
                    .prompts
                    .last()
                    .is_none_or(|prompt| prompt.offset < at.offset)
            });
        let mut fresh = Vec::new();
        for mut event in events {
            let lines = recorder.lines().to_string();
            let occasion = self
                .payload
                .occasion(moment)
                .filter(|_| !event.text.is_empty());
            if occasion.is_none()
                && moment != HookEvent::Tool
                && repeats_the_last(&recorder, &event)?
            {
                fresh.push(event);
                continue;
            }
            let when = digest(&[
                occasion.unwrap_or(&lines),
                &event.status.clone().map(String::from).unwrap_or_default(),
            ]);
            let id = format!("{}:{when}", twin_key(&event));
            event.id = Some(id);
            if moment != HookEvent::Tool || !recorder.holds_id(&event)? {
                fresh.push(event.clone());
            }
            recorder.add_live(event)?;
        }
        let lines = recorder.lines() + recorder.added.len() as u64;
        let mut tally = Tally::default();
        recorder.commit(&mut tally)?;
        self.notice_kept(tally.remembered)?;
        Ok(Captured {
            lines,
            follows_compaction,
            events: fresh,
        })
    }

    /// Records what a part of the transcript before its end has, and the session lacks.
    pub(super) fn capture_earlier(&self, moment: HookEvent) -> Result<()> {
        if !self.payload.client.profile().transcribes_as_told {
            return Ok(());
        }
        let mut recorder = Recorder::open_or_defer(self.ws, &self.payload.session)?;
        self.catch_up(&mut recorder, moment, &self.payload.events(self.ws, moment))?;
        recorder.commit(&mut Tally::default())
    }

    /// Adds what the transcript has and the session lacks, but for what this call is about to add.
    fn catch_up(&self, recorder: &mut Recorder, moment: HookEvent, coming: &[Event]) -> Result<()> {
        let ws = self.ws;
        // A client may repeat the prompt at the end of its turn.
        let prompt = Event::new(EventKind::User, self.payload.prompt(), ws.now());
        if moment == HookEvent::Stop && !prompt.text.is_empty() && !recorder.holds_twin(&prompt)? {
            recorder.add_replayed(Event {
                id: Some(format!("{}:0", twin_key(&prompt))),
                ..self.payload.signed(ws, prompt.clone())
            })?;
        }
        let began = recorder.session.state().began;
        // A forked session's transcript starts with its parent's past, which is recorded already.
        let mut is_own = began.is_none() && unread::closes_turn(moment);
        for mut event in self.payload.transcribed(ws, self.tail)? {
            let is_coming = coming
                .iter()
                .chain([&prompt])
                .any(|other| other.kind == event.kind && other.text == event.text);
            is_own =
                is_own || began.is_some_and(|began| event.at >= began) || recorder.holds(&event)?;

            let is_told = event.kind == EventKind::Compaction
                && self.payload.client.profile().hands_over_summary;
            if is_own && !is_coming && !is_told {
                event.at = if event.at == Timestamp::default() {
                    ws.now()
                } else {
                    ws.local(event.at.millis())
                };
                recorder.add_transcribed(self.payload.signed(ws, event))?;
            } else if !is_own {
                recorder.pass_over(event)?;
            }
        }
        Ok(())
    }

    /// From a transcript that words things in its own way, adds the turn's prompt and reply if no
    /// hook is called for them, as in Cursor's print mode.
    fn fill_gaps(
        &self,
        recorder: &mut Recorder,
        moment: HookEvent,
        coming: &[Event],
    ) -> Result<()> {
        let is_reply = |event: &Event| event.kind == EventKind::Assistant;
        let has_prompts = !recorder.session.state().prompts.is_empty();
        let is_over = moment == HookEvent::End || (moment == HookEvent::Stop && coming.is_empty());
        let opens_turn =
            moment == HookEvent::Tool && (!has_prompts || recorder.ends_with(is_reply)?);
        if !is_over && !opens_turn {
            return Ok(());
        }
        let ws = self.ws;
        let found = |event: &Event, occasion: &str| Event {
            id: Some(format!("{}:{occasion}", twin_key(event))),
            at: ws.now(),
            ..self.payload.signed(ws, event.clone())
        };
        let events = self.payload.transcribed(ws, self.tail)?;
        let prompts = events.iter().filter(|event| event.kind == EventKind::User);
        let mut prompts: Vec<Event> = prompts.map(|prompt| found(prompt, "read")).collect();
        // Where hooks bring the prompts, the transcript would bring each again in other words.
        let mut is_only_witness = !has_prompts;
        for prompt in &prompts {
            is_only_witness = is_only_witness || recorder.holds_id(prompt)?;
        }
        if let Some(prompt) = prompts.pop().filter(|_| is_only_witness)
            && !recorder.holds(&prompt)?
        {
            // Its time is unknown, and it may have been said during a pause.
            recorder.add_earlier(prompt)?;
        }
        if let Some(reply) = events.last().filter(|last| is_over && is_reply(last))
            && !recorder.ends_with(is_reply)?
        {
            let reply = found(reply, &recorder.lines().to_string());
            match moment {
                HookEvent::Stop => recorder.add_live(reply)?,
                _ if recorder.holds(&reply)? => {}
                _ => recorder.add_earlier(reply)?,
            }
        }
        Ok(())
    }
}

/// Whether the session already ends with this event. A hook that is installed twice is called
/// twice, and two hooks report one compaction.
fn repeats_the_last(recorder: &Recorder, event: &Event) -> Result<bool> {
    let repeats = |last: &Event| {
        last.kind == event.kind && (last.text == event.text || event.text.is_empty())
    };
    recorder.ends_with(repeats)
}
