//! The one way in for events, whether from `record`, a replay or a hook.

use std::collections::BTreeSet;

use memwit_types::Receipt;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::host::FileInfo;
use crate::base::json::to_json;
use crate::base::limits;
use crate::base::name::{Name, session_name};
use crate::base::time::Timestamp;
use crate::clients::chat::{self, Message};
use crate::jobs::gate::{Gate, Said};
use crate::jobs::promote;
use crate::memory::event::{Event, EventKind, message_key, message_key_in, twin_key, twin_key_in};
use crate::memory::failure::Failures;
use crate::memory::inbox::{self, PendingEvents};
use crate::memory::session::Session;
use crate::storage::input;
use crate::storage::input::Fields;
use crate::storage::workspace::{Lock, Transaction, Workspace};

/// Messages are compared with this many more of the session's last lines than they could fill.
const LOOKED_BACK: u64 = 200;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub recorded: u64,
    /// The number of new facts in the log.
    pub remembered: u64,
    /// The number of new items in agents' files.
    pub learned: u64,
}

/// One append's worth of events.
pub struct Recorder<'w> {
    ws: &'w Workspace<'w>,
    name: Name,
    pub session: Session<'w>,
    failures: Failures,
    gate: Gate<'w>,
    pub added: Vec<Event>,
    rewound: Vec<Event>,
    ids: BTreeSet<String>,
    opened: Timestamp,
    /// The session's events that are still in the inbox.
    waiting: Vec<Event>,
    /// The write lock. Without it, the new events go to the inbox too.
    lock: Option<Lock<'w>>,
}

impl<'w> Recorder<'w> {
    pub fn open(ws: &'w Workspace<'w>, name: &Name) -> Result<Self> {
        let lock = ws.lock()?;
        Self::after_inbox(ws, name, lock)
    }

    /// Opens a recorder for a caller that cannot wait long for the write lock.
    pub fn open_or_defer(ws: &'w Workspace<'w>, name: &Name) -> Result<Self> {
        if let Some(lock) = ws.lock_unless_busy()? {
            return Self::after_inbox(ws, name, lock);
        }
        // The inbox is read first, so that events which are delivered meanwhile are not missed.
        let mut waiting = Vec::new();
        for file in inbox::files(ws)? {
            let pending =
                inbox::read(ws, &file)?.filter(|pending| pending.session == name.as_str());
            waiting.extend(pending.unwrap_or_default().events);
        }
        let mut recorder = Self::with(ws, name, None)?;
        for event in waiting {
            if !recorder.holds_id(&event)? {
                recorder.failures.add(&event);
                recorder.ids.extend(event.id.clone());
                recorder.waiting.push(event);
            }
        }
        Ok(recorder)
    }

    fn after_inbox(ws: &'w Workspace<'w>, name: &Name, lock: Lock<'w>) -> Result<Self> {
        if !deliver(ws) {
            // The last writer may have left a change unfinished.
            drop(ws.lock()?);
        }
        Self::with(ws, name, Some(lock))
    }

    fn with(ws: &'w Workspace<'w>, name: &Name, lock: Option<Lock<'w>>) -> Result<Self> {
        let session = Session::open(ws, name)?;
        let failures = session.state().failures.clone();
        Ok(Self {
            ws,
            name: name.clone(),
            gate: Gate::open(ws, session.path(), lock.is_some())?,
            session,
            failures,
            added: Vec::new(),
            rewound: Vec::new(),
            ids: BTreeSet::new(),
            opened: ws.now(),
            waiting: Vec::new(),
            lock,
        })
    }

    /// Counts the lines that the session has before the added events.
    pub fn lines(&self) -> u64 {
        self.session.end().line + self.waiting.len() as u64
    }

    /// Whether the last event passes `test`.
    pub fn ends_with(&self, test: impl Fn(&Event) -> bool) -> Result<bool> {
        match self.added.last().or(self.waiting.last()) {
            Some(last) => Ok(test(last)),
            None => self.session.ends_with(test),
        }
    }

    pub fn holds_id(&self, event: &Event) -> Result<bool> {
        let Some(id) = &event.id else {
            return Ok(false);
        };
        Ok(self.ids.contains(id) || self.session.holds(id)?)
    }

    /// Whether a hook has recorded what this event of a transcript says.
    pub fn holds_twin(&self, event: &Event) -> Result<bool> {
        let key = twin_key(event);
        let is_twin = |other: &Event| other.id.as_deref().and_then(twin_key_in) == Some(&key);
        Ok(self.waiting.iter().any(is_twin)
            || (self.session.state().is_live && self.session.holds(&key)?))
    }

    pub fn holds(&self, event: &Event) -> Result<bool> {
        Ok(self.holds_id(event)? || self.holds_twin(event)?)
    }

    /// Adds a caller's own event as it is, unless its ID is there.
    pub fn add(&mut self, event: Event) -> Result<()> {
        let said = if event.at < self.opened {
            Said::Then
        } else {
            Said::Now
        };
        self.add_said(event, said)
    }

    /// Adds an event from a file, which may be older than a purge or a pause.
    pub fn add_replayed(&mut self, event: Event) -> Result<()> {
        self.add_said(event, Said::Then)
    }

    /// Adds words from a chat's older turns.
    pub fn add_earlier(&mut self, event: Event) -> Result<()> {
        self.add_said(event, Said::Before)
    }

    fn add_said(&mut self, event: Event, said: Said) -> Result<()> {
        if !self.holds_id(&event)? {
            self.push(event, said)?;
        }
        Ok(())
    }

    /// Counts the added events, without those that only hold a message's place.
    pub fn count(&self) -> usize {
        self.added
            .iter()
            .filter(|event| event.kind != EventKind::Purged)
            .count()
    }

    /// Adds the events of chat messages, but for a start that the session has already. A caller may
    /// so pass its whole history each time, or only what is new.
    pub fn add_messages(&mut self, messages: &[Message]) -> Result<()> {
        let mut events = Vec::new();
        // What a compaction has joined to its ledger is far back in the session.
        let first = messages.iter().position(|message| !message.is_lasting());
        let head = first.filter(|&at| self.lines() > 0 && messages[at].holds_ledger());
        let messages = &messages[head.map_or(0, |place| place + 1)..];
        let mut keys = Vec::new();
        for (event, instead) in chat::events_to_store(self.ws, messages) {
            if let Some(event) = event.signed(self.ws).cleaned(self.ws)? {
                keys.push((message_key(&event), chat::is_compacted(&event)));
                let text = instead.unwrap_or(event.text);
                events.push(Event { text, ..event });
            }
        }
        let ids = self.session.last_ids(3 * keys.len() as u64 + LOOKED_BACK)?;
        let stored: Vec<&str> = ids.iter().filter_map(|id| message_key_in(id)).collect();
        let given: Vec<Option<&str>> = keys
            .iter()
            .map(|(key, is_compacted)| (!is_compacted).then_some(&**key))
            .collect();
        let mut known = known_start(&given, &stored);
        // One short exchange by itself, such as "yes" and "ok", has happened again.
        let is_exchange = matches!(messages, [asked, _] if asked.opens_turn()) && keys.len() == 2;
        if is_exchange && known == 2 && stored.len() > 2 {
            known = 0;
        }
        let newest_turn = events
            .iter()
            .rposition(|event| event.kind == EventKind::User)
            .unwrap_or(0);
        for (place, (event, (key, _))) in events.into_iter().zip(keys).enumerate().skip(known) {
            let line = self.session.end().line + self.added.len() as u64;
            let (id, at) = (Some(format!("{key}:{line}")), event.at);
            let said = if place < newest_turn {
                Said::Before
            } else {
                Said::Now
            };
            // A message that is left out keeps its place, so that it is known when it comes again.
            if !self.push(
                Event {
                    id: id.clone(),
                    ..event
                },
                said,
            )? {
                self.added.push(Event {
                    id,
                    ..Event::new(EventKind::Purged, "", at)
                });
            }
        }
        Ok(())
    }

    /// Adds an event of a hook's payload, and the errors that it shows to be solved.
    pub fn add_live(&mut self, event: Event) -> Result<()> {
        self.add_solving(event, Said::Now)
    }

    fn add_solving(&mut self, event: Event, said: Said) -> Result<()> {
        if self.holds_id(&event)? {
            return Ok(());
        }
        let solved = self.failures.solved_by(&event);
        self.push(event, said)?;
        solved
            .into_iter()
            .try_for_each(|solved| self.add_said(solved, said))
    }

    /// Hears of a transcript's event from before the session began, as in a fork.
    pub fn pass_over(&mut self, event: Event) -> Result<()> {
        match event.cleaned(self.ws)? {
            Some(event) if event.is_typed() => self.gate.notice(&event),
            _ => Ok(()),
        }
    }

    /// Adds an event from a transcript. One that a hook has recorded may still tell more, since not
    /// every payload has the exit code.
    pub fn add_transcribed(&mut self, event: Event) -> Result<()> {
        if !self.holds_twin(&event)? {
            return self.add_solving(event, Said::Then);
        }
        if event.kind == EventKind::File {
            self.failures.add(&event);
        }
        self.failures
            .solved_by(&event)
            .into_iter()
            .try_for_each(|solved| self.add_replayed(solved))
    }

    /// Adds an event, and returns whether any of it is stored.
    fn push(&mut self, event: Event, said: Said) -> Result<bool> {
        let Some(event) = event.cleaned(self.ws)? else {
            return Ok(false);
        };
        if event.kind == EventKind::Rewound {
            self.rewound.push(event);
            return Ok(false);
        }
        let given_id = event.id.clone();
        let Some(event) = self.gate.admit(event, said)? else {
            return Ok(false);
        };
        // The event gets another ID if its own held an erased value.
        if event.id != given_id && self.holds_id(&event)? {
            return Ok(false);
        }
        self.failures.add(&event);
        self.ids.extend(event.id.clone());
        self.added.push(event);
        Ok(true)
    }

    /// Stores the events with one append and one sync, unless there is something to remember too.
    pub fn commit(self, tally: &mut Tally) -> Result<()> {
        if self.lock.is_some() {
            let mut change = self.ws.transaction();
            self.stage(&mut change, tally)?;
            return change.commit();
        }
        self.gate.close()?;
        if self.added.is_empty() {
            return Ok(());
        }
        let pending = PendingEvents {
            session: self.name.to_string(),
            events: [self.added, self.rewound].concat(),
        };
        inbox::leave(self.ws, &pending)
    }

    fn stage(&self, change: &mut Transaction, tally: &mut Tally) -> Result<()> {
        self.gate.close()?;
        let is_first_turn = self.session.state().prompts.is_empty();
        let promoted = promote::promote(
            self.ws,
            &self.name,
            &self.added,
            &self.rewound,
            is_first_turn,
            change,
        )?;
        tally.remembered += promoted.remembered;
        tally.learned += promoted.learned;
        tally.recorded += self.count() as u64;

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
        change.append(self.session.path(), lines)
    }
}

/// Records what hooks have left in the inbox, if the write lock is free. Returns whether all went
/// well: a failure here must not fail the unrelated call that triggered it.
pub fn deliver(ws: &Workspace) -> bool {
    let deliver_all = || {
        if inbox::files(ws)?.is_empty() {
            return Ok(());
        }
        let Some(_lock) = ws.try_write_lock(&ws.scope) else {
            return Ok(());
        };
        let delivered: Vec<Result<()>> = inbox::files(ws)?
            .iter()
            .map(|file| deliver_one(ws, file))
            .collect();
        delivered.into_iter().collect()
    };
    let warn = |error: &Error| {
        ws.warn(format!(
            "some events are still waiting to be recorded: {error}"
        ))
    };
    deliver_all().inspect_err(warn).is_ok()
}

fn deliver_one(ws: &Workspace, file: &FileInfo) -> Result<()> {
    let lock = ws.lock()?;
    let Some(pending) = inbox::read(ws, file)? else {
        return Ok(());
    };
    // The caller's agent is not that of the events.
    let mut ws = ws.clone();
    ws.agent = None;
    let mut recorder = Recorder::with(&ws, &session_name(&pending.session), Some(lock))?;
    for event in pending.events {
        recorder.add(event)?;
    }
    let mut change = ws.transaction();
    recorder.stage(&mut change, &mut Tally::default())?;
    change.remove(&file.path);
    change.commit()
}

/// Counts the `given` keys that are stored already: those that the session ends with, or a longer run
/// from before its end, as when the caller has had a reply written anew. None stands for a text that
/// a compaction has cut, and matches any.
fn known_start(given: &[Option<&str>], stored: &[&str]) -> usize {
    const NO_CHANCE: usize = 3;
    let run_from = |start: usize| {
        let same = stored[start..]
            .iter()
            .zip(given)
            .take_while(|(stored, given)| given.is_none_or(|key| key == **stored))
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

/// Records a caller's events: all of them, or if one is malformed, none.
pub fn record(ws: &Workspace, session: &str, events: &[u8]) -> Result<Receipt> {
    let name = Name::new("session", session)?;
    ws.require()?;
    let mut recorder = Recorder::open(ws, &name)?;
    let mut skipped = 0;
    let mut messages = Vec::new();
    input::each_value(ws, events, |object| {
        if chat::is_message(&object) {
            messages.push(Message::read(object.into())?);
            return Ok(());
        }
        skipped += add_messages(&mut recorder, std::mem::take(&mut messages))?;
        let before = recorder.added.len();
        recorder.add(Event::from_fields(ws, Fields::new(object))?.signed(ws))?;
        skipped += u32::from(recorder.added.len() == before);
        Ok(())
    })?;
    skipped += add_messages(&mut recorder, messages)?;
    let recorded = recorder.count() as u32;
    recorder.commit(&mut Tally::default())?;
    Ok(Receipt { recorded, skipped })
}

/// Adds the messages' events, and returns how many were not stored.
fn add_messages(recorder: &mut Recorder, messages: Vec<Message>) -> Result<u32> {
    if messages.is_empty() {
        return Ok(0);
    }
    let events = messages
        .iter()
        .flat_map(|message| message.events(Timestamp::default()));
    let expected = recorder.count() + events.filter(|event| !event.text.trim().is_empty()).count();
    recorder.add_messages(&messages)?;
    Ok(expected.saturating_sub(recorder.count()) as u32)
}
