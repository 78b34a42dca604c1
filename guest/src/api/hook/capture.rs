//! Recording what a hook call brings, once.
//!
//! The payload is enough to lose nothing that it tells of. The end of the transcript adds what no
//! hook is called for: why a person refused a tool call, what the agent said between calls, an exit
//! code.

use super::Hook;
use crate::base::error::Result;
use crate::base::text::digest;
use crate::base::time::Timestamp;
use crate::clients::Moment;
use crate::jobs::record::{Recorder, Tally};
use crate::memory::event::{Event, EventKind, twin_key};

pub struct Captured {
    /// This counts what is in the session now.
    pub lines: u64,
    /// This says whether the context was compacted after the last prompt that was recorded before
    /// this call.
    pub follows_compaction: bool,
    /// These are the payload's own events, but for a tool call's that another hook has recorded.
    pub events: Vec<Event>,
}

impl Hook<'_> {
    pub(super) fn capture(&mut self, moment: Moment) -> Result<Captured> {
        let events = self.payload.events(self.ws, moment);
        let mut recorder = Recorder::open_or_defer(self.ws, &self.payload.session)?;
        if !matches!(moment, Moment::Tool | Moment::SubagentStop) {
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
            if occasion.is_none() && moment != Moment::Tool && repeats_the_last(&recorder, &event)?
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
            if moment != Moment::Tool || !recorder.holds_id(&event)? {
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
    pub(super) fn capture_earlier(&self, moment: Moment) -> Result<()> {
        let mut recorder = Recorder::open_or_defer(self.ws, &self.payload.session)?;
        self.catch_up(&mut recorder, moment, &self.payload.events(self.ws, moment))?;
        recorder.commit(&mut Tally::default())
    }

    /// Adds what the transcript has and the session lacks, but for what this call is about to add.
    fn catch_up(&self, recorder: &mut Recorder, moment: Moment, coming: &[Event]) -> Result<()> {
        let ws = self.ws;
        if !self.payload.client.profile().transcribes_as_told {
            let lacks_reply = moment == Moment::Stop && coming.is_empty();
            return if lacks_reply {
                self.add_last_reply(recorder)
            } else {
                Ok(())
            };
        }
        // A client may repeat the prompt at the end of its turn.
        let prompt = Event::new(EventKind::User, self.payload.prompt(), ws.now());
        if moment == Moment::Stop && !prompt.text.is_empty() && !recorder.holds_twin(&prompt)? {
            recorder.add_replayed(Event {
                id: Some(format!("{}:0", twin_key(&prompt))),
                ..self.payload.signed(ws, prompt.clone())
            })?;
        }
        let began = recorder.session.state().began;
        // A forked session's transcript starts with its parent's past, which is recorded already.
        let mut is_own =
            began.is_none() && matches!(moment, Moment::Stop | Moment::BeforeCompaction);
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

    /// Adds the reply that ends the transcript, unless the session ends with one already.
    fn add_last_reply(&self, recorder: &mut Recorder) -> Result<()> {
        let is_reply = |event: &Event| event.kind == EventKind::Assistant;
        let last = self.payload.transcribed(self.ws, self.tail)?.pop();
        match last.filter(is_reply) {
            Some(reply) if !recorder.ends_with(is_reply)? => {
                let reply = Event {
                    id: Some(format!("{}:{}", twin_key(&reply), recorder.lines())),
                    at: self.ws.now(),
                    ..reply
                };
                recorder.add_live(reply.signed(self.ws))
            }
            _ => Ok(()),
        }
    }
}

/// Says whether the session ends with this event: a hook that is installed twice is called twice,
/// and two hooks tell of one compaction.
fn repeats_the_last(recorder: &Recorder, event: &Event) -> Result<bool> {
    let repeats = |last: &Event| {
        last.kind == event.kind && (last.text == event.text || event.text.is_empty())
    };
    recorder.ends_with(repeats)
}
