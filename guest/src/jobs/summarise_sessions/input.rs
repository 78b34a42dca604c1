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

/// The input of one summary: free text, or the events of one session.
#[derive(Default)]
pub struct Part {
    /// Free text has none.
    pub session: Option<Name>,
    pub events: Vec<Event>,
    /// The whole part, as a model reads it.
    pub text: String,
}

pub struct Input<'w> {
    pub view: View<'w>,
    state: Backlog,
    revision: u64,
    notes: Option<Scratch>,
    /// Each session, with the line at which this input ends.
    sessions: Vec<(Name, Session<'w>, u64)>,
    pub parts: Vec<Part>,
    /// Where the input starts.
    pub label: String,
    /// Whether anything is waiting after this input.
    pub more: bool,
}

impl<'w> Input<'w> {
    /// Reads up to `bytes` of what is waiting, in at most `most_parts` parts.
    pub fn read(ws: &'w Workspace<'w>, mut bytes: usize, most_parts: usize) -> Result<Self> {
        let state = Backlog::load(ws, &ws.scope)?;
        let revision = log::revision(ws)?;
        let view = View::open(ws)?;
        let notes = Scratch::read(ws, &state, &ws.scope, bytes)?;
        let free_text = notes
            .as_ref()
            .map(|notes| view.free_text(&notes.text))
            .filter(|text| !text.is_empty());
        let mut input = Self {
            label: notes
                .as_ref()
                .map(|notes| notes.label(&state))
                .unwrap_or_default(),
            more: notes.as_ref().is_some_and(|notes| !notes.is_last),
            parts: Vec::from_iter(free_text.map(|text| Part {
                text: text + "\n",
                ..Part::default()
            })),
            view,
            state,
            revision,
            notes,
            sessions: Vec::new(),
        };
        let chunk_bytes = bytes;
        for name in input.state.candidates(ws, &ws.scope)? {
            if input.more {
                break;
            }
            let session = Session::open(ws, &name)?;
            let from = input.state.first_uncovered(&name, &session);
            let Chunk { events, text, end } =
                Chunk::read(&input.view, &session, from, chunk_bytes)?;
            if !events.is_empty() {
                if input.parts.len() == most_parts
                    || (!input.parts.is_empty() && text.len() > bytes)
                {
                    input.more = true;
                    break;
                }
                bytes = bytes.saturating_sub(text.len());
                input.label = format!("{} {from}", name.stem());
                input.parts.push(Part {
                    session: Some(name.clone()),
                    events,
                    text,
                });
            }
            input.more = end < session.end().line;
            input.sessions.push((name, session, end));
        }
        Ok(input)
    }

    /// Whether nobody has summarised, edited or forgotten any of the input since it was read.
    pub fn still_stands(&self, ws: &Workspace) -> Result<bool> {
        let notes = self
            .notes
            .as_ref()
            .map(|notes| notes.covered.holds_in(ws, &ws.scope.scratch()))
            .transpose()?;
        Ok(notes != Some(false)
            && Backlog::load(ws, &ws.scope)? == self.state
            && log::revision(ws)? == self.revision)
    }

    /// Marks the input as summarised.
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
