//! What an event passes before it is stored: it leaves out what was paused or forgotten, whatever
//! brings that again.

use std::cell::OnceCell;

use crate::base::advice::REMEMBER;
use crate::base::error::Result;
use crate::base::id::Id;
use crate::memory::event::{Event, EventKind};
use crate::memory::pause::Pauses;
use crate::memory::retired::copies::{self, Bounds};
use crate::memory::retired::{ERASED, Extent, Forgotten, MOST_SENTENCES};
use crate::memory::view::View;
use crate::memory::withheld::{Additions, ErasedValues, Withheld};
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;

/// What is known of when an event's words were said.
#[derive(Clone, Copy, PartialEq)]
pub enum Said {
    /// A hook tells of it as it happens, or it is in a chat's newest turn.
    Now,
    /// At its own time, as in a transcript.
    Then,
    /// At some time before, as in the older turns of a chat.
    Before,
}

pub struct Gate<'w> {
    ws: &'w Workspace<'w>,
    /// The session's file.
    path: String,
    pauses: Pauses,
    values: ErasedValues,
    /// What was withheld and forgotten; read only for an event from the past.
    past: OnceCell<(Withheld, Forgotten)>,
    additions: Additions,
    /// Whether this call has found that the session's context holds something withheld.
    is_in_context: bool,
}

impl<'w> Gate<'w> {
    pub fn open(ws: &'w Workspace<'w>, path: &str, holds_lock: bool) -> Result<Self> {
        Ok(Self {
            ws,
            path: path.to_owned(),
            pauses: Pauses::checked(ws, holds_lock)?,
            values: ErasedValues::load(ws)?,
            past: OnceCell::new(),
            additions: Additions::default(),
            is_in_context: false,
        })
    }

    fn past(&self) -> Result<&(Withheld, Forgotten)> {
        if let Some(past) = self.past.get() {
            return Ok(past);
        }
        let forgotten = View::of_record(self.ws, self.ws.scope.clone())?
            .forgotten()
            .clone();
        let withheld = Withheld::load(self.ws, &self.path)?;
        Ok(self.past.get_or_init(|| (withheld, forgotten)))
    }

    /// Returns what may be stored of a cleaned event.
    pub fn admit(&mut self, mut event: Event, said: Said) -> Result<Option<Event>> {
        if self.pauses.cover(self.ws, event.at) {
            self.ws.warn(
                "what happened while recording was paused is left out; `resume` ends a pause",
            );
            if said == Said::Now || !self.is_withheld(&event, said)? {
                self.additions.event(&self.ws.scope, &self.path, &event);
            }
            self.is_in_context = true;
            return Ok(None);
        }
        // A client writes these from its whole context, in words of its own.
        if matches!(event.kind, EventKind::Compaction | EventKind::Title) {
            if !event.text.is_empty() && self.may_restate(&event.text)? {
                event.text.clear();
            }
            if let Some(plan) = &event.detail
                && self.may_restate(plan)?
            {
                event.detail = None;
            }
            let is_left = event.kind == EventKind::Compaction || !event.text.is_empty();
            return Ok(is_left.then_some(event));
        }
        if said != Said::Now {
            let Some(left) = self.left_of(&event, said)? else {
                self.ws.warn(format!("what was paused or forgotten before is left out; {REMEMBER} with its text brings it back"));
                self.note_in_context()?;
                return Ok(None);
            };
            if left != event {
                self.note_in_context()?;
            }
            event = left;
        }
        Ok(Some(self.without_values(event, said)))
    }

    /// Hears of an event that the session's context holds, though it belongs to another session.
    pub fn notice(&mut self, event: &Event) -> Result<()> {
        if self.pauses.cover(self.ws, event.at)
            || self.left_of(event, Said::Then)?.as_ref() != Some(event)
        {
            self.note_in_context()?;
        }
        Ok(())
    }

    fn note_in_context(&mut self) -> Result<()> {
        if !self.past()?.0.is_in_context {
            self.additions.session(&self.path);
        }
        self.is_in_context = true;
        Ok(())
    }

    fn is_withheld(&self, event: &Event, said: Said) -> Result<bool> {
        let (withheld, _) = self.past()?;
        if withheld.is_empty() {
            return Ok(false);
        }
        let id = self.ws.scope.id(&event.text);
        Ok(match said {
            Said::Before => withheld.has_text(&id) && is_no_chance(&event.text),
            _ => withheld.has_event(&id, event.at),
        })
    }

    /// What was only forgotten stays hidden by its time, so an event that has none loses that too.
    fn left_of(&self, event: &Event, said: Said) -> Result<Option<Event>> {
        if self.is_withheld(event, said)? {
            return Ok(None);
        }
        let (_, forgotten) = self.past()?;
        let at = Some(event.at).filter(|_| said == Said::Then);
        let left = |text: &str| match forgotten.without_purged(text, at)? {
            text if at.is_none() => forgotten.filter(FileKind::Session, &text, None),
            text => Some(text),
        };
        Ok(left(&event.text).map(|text| Event {
            text,
            detail: event.detail.as_deref().and_then(left),
            ..event.clone()
        }))
    }

    /// Whether a summary may hold something that was withheld or forgotten.
    fn may_restate(&self, summary: &str) -> Result<bool> {
        let (withheld, forgotten) = self.past()?;
        if self.is_in_context
            || withheld.is_in_context
            || !self.values.places(summary, None).is_empty()
        {
            return Ok(true);
        }
        if withheld.is_empty() && forgotten.is_empty() {
            return Ok(false);
        }
        let is_gone = |id: &Id, words: &str| {
            (withheld.has_text(id) || forgotten.ids().contains(id)) && is_no_chance(words)
        };
        let scope = &self.ws.scope;
        Ok(forgotten
            .filter(FileKind::Session, summary, None)
            .as_deref()
            != Some(summary)
            || !copies::copies_by_id(scope, summary, Bounds::Quotation, MOST_SENTENCES, is_gone)
                .is_empty())
    }

    /// Only a person or a caller can say an erased value anew. An agent merely still knows it.
    fn without_values(&self, mut event: Event, said: Said) -> Event {
        let is_anew = super::promote::may_claim(&event) && said != Said::Before;
        let said_at = Some(event.at).filter(|_| is_anew);
        let Event {
            text,
            detail,
            id,
            reference,
            ..
        } = &mut event;
        for text in [detail, id, reference].into_iter().flatten().chain([text]) {
            let places = self.values.places(text, said_at);
            if !places.is_empty() {
                *text = copies::replaced(text, places, ERASED);
            }
        }
        event
    }

    /// Saves what it has left out, so that nothing else brings it.
    pub fn close(&self) -> Result<()> {
        self.additions.save(self.ws)
    }
}

/// A short text, such as "yes", is said again by chance.
fn is_no_chance(text: &str) -> bool {
    Extent::Statement.takes_copies_of(&copies::wording(text)) && text.len() >= 16
}
