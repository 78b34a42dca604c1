//! The one way in for events, whether from `record`, a replay or a hook.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::json::to_json;
use crate::base::limits;
use crate::base::name::Name;
use crate::jobs::promote;
use crate::memory::event::{Event, EventKind, twin_key};
use crate::memory::failure::Failures;
use crate::memory::session::Session;
use crate::storage::input;
use crate::storage::workspace::{Lock, Workspace};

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
        if let Some(event) = event.cleaned(self.ws)? {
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
    let mut given = 0;
    input::each_object(ws, events, |fields| {
        given += 1;
        recorder.add(Event::from_fields(ws, fields)?.signed(ws))
    })?;
    let recorded = recorder.added.len() as u32;
    recorder.commit(&mut Tally::default())?;
    Ok(Receipt {
        recorded,
        skipped: given - recorded,
    })
}
