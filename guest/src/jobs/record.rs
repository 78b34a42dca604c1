//! Adding events that may have been seen before to a session, and to the log what deserves it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::json::to_json;
use crate::base::limits;
use crate::base::name::Name;
use crate::base::text::one_line;
use crate::jobs::learn;
use crate::memory::agent_file::Placement;
use crate::memory::event::{Event, twin_key};
use crate::memory::failure::Failures;
use crate::memory::log::{Log, NewMemory};
use crate::memory::retired::Forgotten;
use crate::memory::session;
use crate::memory::session::Session;
use crate::storage::input;
use crate::storage::workspace::{Lock, Workspace};
use crate::summarise::extract;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub recorded: u64,
    /// New in the log.
    pub remembered: u64,
    /// New in agents' files.
    pub learned: u64,
}

/// One append's worth of events. It holds the write lock.
pub struct Recorder<'w> {
    ws: &'w Workspace<'w>,
    pub session: Session<'w>,
    failures: Failures,
    pub added: Vec<Event>,
    ids: BTreeSet<String>,
    _lock: Lock<'w>,
}

impl<'w> Recorder<'w> {
    pub fn open(ws: &'w Workspace<'w>, name: &Name) -> Result<Self> {
        let _lock = ws.lock()?;
        let session = session::open(ws, name)?;
        let failures = session.state().failures.clone();
        Ok(Self { ws, session, failures, added: Vec::new(), ids: BTreeSet::new(), _lock })
    }

    fn holds_id(&self, event: &Event) -> Result<bool> {
        let Some(id) = &event.id else { return Ok(false) };
        Ok(self.ids.contains(id) || !self.session.find(id)?.is_empty())
    }

    /// Whether a hook has recorded what this event of a transcript says.
    pub fn holds_twin(&self, event: &Event) -> Result<bool> {
        Ok(self.session.state().is_live && !self.session.find(&twin_key(event))?.is_empty())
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

    /// The same for an event of a transcript. One that a hook has recorded may still tell more, since
    /// not every payload has the exit code.
    pub fn add_transcribed(&mut self, event: Event) -> Result<()> {
        if !self.holds_twin(&event)? {
            return self.add_live(event);
        }
        if event.kind == "file" {
            self.failures.add(&event);
        }
        self.failures.solved_by(&event).into_iter().try_for_each(|solved| self.add(solved))
    }

    fn push(&mut self, event: Event) -> Result<()> {
        if let Some(event) = event.cleaned(self.ws)? {
            self.failures.add(&event);
            self.ids.extend(event.id.clone());
            self.added.push(event);
        }
        Ok(())
    }

    /// One append and one sync, unless there is something to remember too.
    pub fn commit(self, tally: &mut Tally) -> Result<()> {
        let ws = self.ws;
        let mut change = self.ws.transaction();
        let lines: String = self.added.iter().map(|event| to_json(event) + "\n").collect();
        let size = self.session.end().offset + lines.len() as u64;
        limits::check("the session with these events", size + 1, limits::JSONL_BYTES)?;
        let lasting: Vec<(&Event, String)> = self
            .added
            .iter()
            .flat_map(|event| lasting(ws, event).into_iter().map(move |text| (event, text)))
            .collect();
        if !lasting.is_empty() {
            let forgotten = Forgotten::load(ws, &ws.scope)?;
            let kept = lasting.into_iter().filter_map(|(event, text)| {
                forgotten.event(event.clone())?;
                Some((event, forgotten.event(Event::new(&event.kind, text, event.at))?.text))
            });
            let (learnings, memories): (Vec<_>, Vec<_>) =
                kept.partition(|(event, _)| event.kind == "learning" && event.agent.is_some());
            // Before the events, so that a crash in between leaves it to be done again.
            for (event, text) in learnings {
                let placement = event.detail.clone().map(Placement::Type);
                let learned = learn::learn(ws, event.agent.as_deref().unwrap_or_default(), &text, placement)?;
                tally.learned += u64::from(learned.action == "added");
            }
            let mut log = Log::open(ws)?;
            for (event, text) in memories {
                let source = Some(event.kind.clone());
                let reference = event.reference.clone();
                let memory =
                    NewMemory { text, at: Some(event.at), source, reference, ..NewMemory::default() };
                tally.remembered += u64::from(log.add(memory)?.added);
            }
            log.stage(&mut change)?;
        }
        change.append(&self.session.path, lines)?;
        tally.recorded += self.added.len() as u64;
        change.commit()
    }
}

/// What of an event should outlive its session.
fn lasting(ws: &Workspace, event: &Event) -> Vec<String> {
    match &*event.kind {
        "fact" => vec![event.text.clone()],
        "learning" => vec![one_line(&event.text)],
        "decision" if usize::from(event.importance()) >= ws.config.snapshot.min_importance => {
            vec![event.text.clone()]
        }
        "user" => extract::lasting(&event.text),
        _ => Vec::new(),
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
    let mut batch = Batch::default();
    input::each_object(ws, events, |fields| batch.add(ws, Event::from_fields(ws, fields)?))?;
    batch.append(ws, &name)
}

/// Events ready to be stored, each as its `id` and its line.
#[derive(Default)]
struct Batch {
    lines: Vec<(Option<String>, String)>,
    given: u32,
}

impl Batch {
    fn add(&mut self, ws: &Workspace, event: Event) -> Result<()> {
        self.given += 1;
        self.lines.extend(event.cleaned(ws)?.map(|event| (event.id.clone(), to_json(&event))));
        Ok(())
    }

    fn append(self, ws: &Workspace, name: &Name) -> Result<Receipt> {
        let _lock = ws.lock()?;
        let session =
            self.lines.iter().any(|(id, _)| id.is_some()).then(|| session::open(ws, name)).transpose()?;
        let mut seen = BTreeSet::new();
        let mut bytes = Vec::new();
        let mut recorded = 0;
        for (id, line) in self.lines {
            if let (Some(id), Some(session)) = (id, &session)
                && !(session.find(&id)?.is_empty() && seen.insert(id))
            {
                continue;
            }
            bytes.extend(line.as_bytes());
            bytes.push(b'\n');
            recorded += 1;
        }
        let path = ws.scope.session_file(name);
        let size = ws.stat(&path)?.map_or(0, |entry| entry.size) + bytes.len() as u64;
        limits::check("the session with these events", size + 1, limits::JSONL_BYTES)?;
        let mut change = ws.transaction();
        change.append(&path, bytes)?;
        change.commit()?;
        Ok(Receipt { recorded, skipped: self.given - recorded })
    }
}
