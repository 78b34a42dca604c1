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
    /// These are the payload's own events.
    pub events: Vec<Event>,
}

impl Hook<'_> {
    pub(super) fn capture(&self, moment: Moment) -> Result<Captured> {
        let events = self.payload.events(self.ws, moment);
        let mut recorder = Recorder::open(self.ws, &self.payload.session)?;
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
        for mut event in events.iter().cloned() {
            let lines = recorder.session.end().line.to_string();
            let occasion = self
                .payload
                .occasion(moment)
                .filter(|_| !event.text.is_empty());
            if occasion.is_none() && moment != Moment::Tool && repeats_the_last(&recorder, &event)?
            {
                continue;
            }
            let when = digest(&[
                occasion.unwrap_or(&lines),
                &event.status.clone().map(String::from).unwrap_or_default(),
            ]);
            event.id = Some(format!("{}:{when}", twin_key(&event)));
            recorder.add_live(event)?;
        }
        let lines = recorder.session.end().line + recorder.added.len() as u64;
        recorder.commit(&mut Tally::default())?;
        Ok(Captured {
            lines,
            follows_compaction,
            events,
        })
    }

    /// Records what a part of the transcript before its end has, and the session lacks.
    pub(super) fn capture_earlier(&self, moment: Moment) -> Result<()> {
        let mut recorder = Recorder::open(self.ws, &self.payload.session)?;
        self.catch_up(&mut recorder, moment, &self.payload.events(self.ws, moment))?;
        recorder.commit(&mut Tally::default())
    }

    /// Adds what the transcript has and the session lacks, but for what this call is about to add.
    fn catch_up(&self, recorder: &mut Recorder, moment: Moment, coming: &[Event]) -> Result<()> {
        let ws = self.ws;

        // A client may repeat the prompt at the end of its turn.
        let prompt = Event::new(EventKind::User, self.payload.prompt(), ws.now());
        if moment == Moment::Stop && !prompt.text.is_empty() && !recorder.holds_twin(&prompt)? {
            recorder.add_live(Event {
                id: Some(format!("{}:0", twin_key(&prompt))),
                ..prompt.clone().signed(ws)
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
                recorder.add_transcribed(event.signed(ws))?;
            }
        }
        Ok(())
    }
}

/// Says whether the session ends with this event: a hook that is installed twice is called twice,
/// and two hooks tell of one compaction.
fn repeats_the_last(recorder: &Recorder, event: &Event) -> Result<bool> {
    let repeats = |last: &Event| {
        last.kind == event.kind && (last.text == event.text || event.text.is_empty())
    };
    recorder.added.last().map_or_else(
        || recorder.session.ends_with(repeats),
        |last| Ok(repeats(last)),
    )
}
