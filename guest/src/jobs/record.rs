//! The one way in for events, whether from `record`, a replay or a hook.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::json::to_json;
use crate::base::limits;
use crate::base::name::Name;
use crate::base::time::Timestamp;
use crate::jobs::promote;
use crate::memory::event::{Event, EventKind, message_key, message_key_in, twin_key};
use crate::memory::failure::Failures;
use crate::memory::message::{self, Message};
use crate::memory::pause::Pauses;
use crate::memory::session::Session;
use crate::storage::input;
use crate::storage::input::Fields;
use crate::storage::workspace::{Lock, Workspace};

/// Messages are compared with this many more of the session's last lines than they could fill.
const LOOKED_BACK: u64 = 200;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub recorded: u64,
    /// This counts what is new in the log.
    pub remembered: u64,
    /// This counts what is new in agents' files.
    pub learned: u64,
}

/// This is one append's worth of events. It holds the write lock.
pub struct Recorder<'w> {
    ws: &'w Workspace<'w>,
    name: Name,
    pub session: Session<'w>,
    failures: Failures,
    pauses: Pauses,
    pub added: Vec<Event>,
    ids: BTreeSet<String>,
    _lock: Lock<'w>,
}

impl<'w> Recorder<'w> {
    pub fn open(ws: &'w Workspace<'w>, name: &Name) -> Result<Self> {
        let _lock = ws.lock()?;
        let session = Session::open(ws, name)?;
        let failures = session.state().failures.clone();
        Ok(Self {
            ws,
            name: name.clone(),
            session,
            failures,
            pauses: Pauses::load(ws)?,
            added: Vec::new(),
            ids: BTreeSet::new(),
            _lock,
        })
    }

    fn holds_id(&self, event: &Event) -> Result<bool> {
        let Some(id) = &event.id else {
            return Ok(false);
        };
        Ok(self.ids.contains(id) || self.session.holds(id)?)
    }

    /// Says whether a hook has recorded what this event of a transcript says.
    pub fn holds_twin(&self, event: &Event) -> Result<bool> {
        Ok(self.session.state().is_live && self.session.holds(&twin_key(event))?)
    }

    pub fn holds(&self, event: &Event) -> Result<bool> {
        Ok(self.holds_id(event)? || self.holds_twin(event)?)
    }

    /// Adds a caller's own event as it is, unless its ID is there.
    pub fn add(&mut self, event: Event) -> Result<()> {
        if !self.holds_id(&event)? {
            self.push(event)?;
        }
        Ok(())
    }

    /// Adds the events of chat messages, but for a start that the session has already. A caller may
    /// so pass its whole history each time, or only what is new.
    pub fn add_messages(&mut self, messages: &[Message]) -> Result<()> {
        let mut events = Vec::new();
        for event in messages
            .iter()
            .flat_map(|message| message.events(self.ws.now()))
        {
            events.extend(event.signed(self.ws).cleaned(self.ws)?);
        }
        let keys: Vec<String> = events.iter().map(message_key).collect();
        let ids = self.session.last_ids(2 * keys.len() as u64 + LOOKED_BACK)?;
        let stored: Vec<&str> = ids.iter().filter_map(|id| message_key_in(id)).collect();
        let mut known = known_start(&keys, &stored);
        // One short exchange by itself, such as "yes" and "ok", has happened again.
        let is_exchange = matches!(messages, [asked, _] if asked.opens_turn()) && keys.len() == 2;
        if is_exchange && known == 2 && stored.len() > 2 {
            known = 0;
        }
        for (event, key) in events.into_iter().zip(keys).skip(known) {
            let line = self.session.end().line + self.added.len() as u64;
            self.push(Event {
                id: Some(format!("{key}:{line}")),
                ..event
            })?;
        }
        Ok(())
    }

    /// Adds an event of a hook's payload, and the errors that it shows to be solved.
    pub fn add_live(&mut self, event: Event) -> Result<()> {
        if self.holds_id(&event)? {
            return Ok(());
        }
        let solved = self.failures.solved_by(&event);
        self.push(event)?;
        solved.into_iter().try_for_each(|solved| self.add(solved))
    }

    /// Does the same for an event of a transcript. One that a hook has recorded may still tell
    /// more, since not every payload has the exit code.
    pub fn add_transcribed(&mut self, event: Event) -> Result<()> {
        if !self.holds_twin(&event)? {
            return self.add_live(event);
        }
        if event.kind == EventKind::File {
            self.failures.add(&event);
        }
        self.failures
            .solved_by(&event)
            .into_iter()
            .try_for_each(|solved| self.add(solved))
    }

    fn push(&mut self, event: Event) -> Result<()> {
        if self.pauses.cover(event.at) {
            self.ws.warn(
                "what happened while recording was paused is left out; `resume` ends a pause",
            );
        } else if let Some(event) = event.cleaned(self.ws)? {
            self.failures.add(&event);
            self.ids.extend(event.id.clone());
            self.added.push(event);
        }
        Ok(())
    }

    /// It takes one append and one sync, unless there is something to remember too.
    pub fn commit(self, tally: &mut Tally) -> Result<()> {
        let mut change = self.ws.transaction();
        let promoted = promote::promote(self.ws, &self.name, &self.added, &mut change)?;
        tally.remembered += promoted.remembered;
        tally.learned += promoted.learned;
        tally.recorded += self.added.len() as u64;

        let lines: String = self
            .added
            .iter()
            .map(|event| to_json(event) + "\n")
            .collect();
        let size = self.session.end().offset + lines.len() as u64;
        limits::check(
            "the session with these events",
            size + 1,
            limits::JSONL_BYTES,
        )?;
        change.append(self.session.path(), lines)?;
        change.commit()
    }
}

/// Counts the `given` keys that are stored already: those that the session ends with, or a longer run
/// from before its end, as when the caller has had a reply written anew.
fn known_start(given: &[String], stored: &[&str]) -> usize {
    const NO_CHANCE: usize = 3;
    let run_from = |start: usize| {
        let same = stored[start..]
            .iter()
            .zip(given)
            .take_while(|(a, b)| *a == b)
            .count();
        (start + same == stored.len() || same >= NO_CHANCE).then_some(same)
    };
    let first = (0..stored.len())
        .filter_map(|start| Some((run_from(start)?, start)))
        .max();
    let Some((same, start)) = first else {
        return 0;
    };
    // What was said after a reply was written anew lies at the session's end, past the old reply.
    let rest = &stored[start + same..];
    same + if same > 0 {
        known_start(&given[same..], rest)
    } else {
        0
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Receipt {
    pub recorded: u32,
    pub skipped: u32,
}

/// Records a caller's events: all of them, or if one is malformed, none.
pub fn record(ws: &Workspace, session: &str, events: &[u8]) -> Result<Receipt> {
    let name = Name::new("session", session)?;
    ws.require()?;
    let mut recorder = Recorder::open(ws, &name)?;
    let mut skipped = 0;
    let mut messages = Vec::new();
    input::each_value(ws, events, |object| {
        if message::is_message(&object) {
            messages.push(Message::read(&object.into())?);
            return Ok(());
        }
        skipped += add_messages(&mut recorder, std::mem::take(&mut messages))?;
        let before = recorder.added.len();
        recorder.add(Event::from_fields(ws, Fields::new(object))?.signed(ws))?;
        skipped += u32::from(recorder.added.len() == before);
        Ok(())
    })?;
    skipped += add_messages(&mut recorder, messages)?;
    let recorded = recorder.added.len() as u32;
    recorder.commit(&mut Tally::default())?;
    Ok(Receipt { recorded, skipped })
}

/// Gives how many of their events were not stored.
fn add_messages(recorder: &mut Recorder, messages: Vec<Message>) -> Result<u32> {
    if messages.is_empty() {
        return Ok(0);
    }
    let events = messages
        .iter()
        .flat_map(|message| message.events(Timestamp::default()));
    let expected =
        recorder.added.len() + events.filter(|event| !event.text.trim().is_empty()).count();
    recorder.add_messages(&messages)?;
    Ok(expected.saturating_sub(recorder.added.len()) as u32)
}
