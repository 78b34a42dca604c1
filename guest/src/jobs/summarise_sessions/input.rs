//! What is waiting to be compressed, a chunk at a time.

use crate::base::error::Result;
use crate::base::name::Name;
use crate::memory::backlog::{Backlog, Scratch};
use crate::memory::event::Event;
use crate::memory::log;
use crate::memory::session::Session;
use crate::memory::view::View;
use crate::storage::workspace::{Transaction, Workspace};
use crate::summarise::chunk::Chunk;

/// A step lists the sessions and saves their watermarks once, so it takes many that are summarised apart.
const PARTS: usize = 250;

/// What one summary is made from.
pub struct Part<'i> {
    pub free_text: &'i str,
    pub events: &'i [Event],
    pub text: &'i str,
}

pub struct Input<'w> {
    pub view: View<'w>,
    state: Backlog,
    revision: u64,
    notes: Option<Scratch>,
    /// Each session with the line that this input ends at.
    sessions: Vec<(Name, Session<'w>, u64)>,
    /// The free text, cleaned.
    free_text: String,
    events: Vec<Event>,
    /// Where each part starts, in `events` and in `text`.
    starts: Vec<(usize, usize)>,
    /// Both, as a model reads them.
    pub text: String,
    /// Where it starts.
    pub label: String,
    /// Whether anything is waiting after it.
    pub more: bool,
}

impl<'w> Input<'w> {
    /// Up to `bytes` of free text and events: in one part, or in one for each session if `apart`.
    pub fn read(ws: &'w Workspace<'w>, bytes: usize, apart: bool) -> Result<Self> {
        let state = Backlog::load(ws, &ws.scope)?;
        let revision = log::revision(ws)?;
        let view = View::open(ws)?;
        let notes = Scratch::read(ws, &state, &ws.scope, bytes)?;
        let free_text = notes.as_ref().map(|notes| view.free_text(&notes.text)).unwrap_or_default();
        let mut input = Self {
            label: notes.as_ref().map(|notes| notes.label(&state)).unwrap_or_default(),
            more: notes.as_ref().is_some_and(|notes| !notes.is_last),
            text: if free_text.is_empty() { String::new() } else { format!("{free_text}\n") },
            free_text,
            view,
            state,
            revision,
            notes,
            sessions: Vec::new(),
            events: Vec::new(),
            starts: vec![(0, 0)],
        };
        for name in input.state.candidates(ws, &ws.scope)? {
            if input.more {
                break;
            }
            let session = Session::open(ws, &name)?;
            let from = input.state.first_uncovered(&name, &session);
            let chunk = Chunk::read(&input.view, &session, from, bytes)?;
            let is_full = input.starts.len() == PARTS || input.text.len() + chunk.text.len() > bytes;
            if is_full && !input.text.is_empty() && !chunk.events.is_empty() {
                input.more = true;
                break;
            }
            if input.text.is_empty() {
                input.label = format!("{} {from}", name.stem());
            } else if apart && !input.events.is_empty() && !chunk.events.is_empty() {
                input.starts.push((input.events.len(), input.text.len()));
            } else if !chunk.events.is_empty() {
                input.text.push_str("\n(next session)\n");
            }
            input.text.push_str(&chunk.text);
            input.events.extend(chunk.events);
            input.more = chunk.end < session.end().line;
            input.sessions.push((name, session, chunk.end));
        }
        Ok(input)
    }

    /// The free text goes with the first.
    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let ends = self.starts[1..].iter().copied().chain([(self.events.len(), self.text.len())]);
        self.starts.iter().zip(ends).map(|(&start, end)| Part {
            free_text: if start == (0, 0) { &self.free_text } else { "" },
            events: &self.events[start.0..end.0],
            text: &self.text[start.1..end.1],
        })
    }

    /// Whether nobody has summarised, edited or forgotten any of it since it was read.
    pub fn still_stands(&self, ws: &Workspace) -> Result<bool> {
        let notes =
            self.notes.as_ref().map(|notes| notes.covered.holds_in(ws, &ws.scope.scratch())).transpose()?;
        Ok(notes != Some(false)
            && Backlog::load(ws, &ws.scope)? == self.state
            && log::revision(ws)? == self.revision)
    }

    /// Marks it as summarised.
    pub fn cover(&self, ws: &Workspace, by_model: bool, change: &mut Transaction) -> Result<()> {
        let mut state = self.state.clone();
        if let Some(notes) = &self.notes {
            notes.cover(ws, &mut state, change)?;
        }
        for (name, session, end) in &self.sessions {
            state.cover(name, session, *end);
        }
        if by_model {
            state.by_model_at = Some(ws.now());
        }
        if state != self.state {
            state.save(ws, change);
        }
        Ok(())
    }
}
