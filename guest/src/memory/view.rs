//! One scope's memory as a caller may see it. This is the one place that leaves out what was
//! forgotten or replaced: a [`Session`] hands its events to nothing else.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::gone::GonePaths;
use super::item::{self, Item};
use super::retired::copies::Searched;
use super::retired::{Forgotten, Retired};
use super::session::Session;
use crate::base::advice::REMEMBER;
use crate::base::error::Result;
use crate::base::id::{Id, citations};
use crate::base::markdown::strip_marker;
use crate::base::text::clean;
use crate::base::time::Timestamp;
use crate::memory::event::{Event, EventKind};
use crate::memory::log::{BEST, Log, LogLine};
use crate::storage::jsonl;
use crate::storage::jsonl::Position;
use crate::storage::layout::{FileKind, Scope};
use crate::storage::workspace::{TextFile, Workspace};

pub struct View<'w> {
    pub ws: &'w Workspace<'w>,
    pub scope: Scope,
    pub log: Log<'w>,
    forgotten: Forgotten,
    gone_paths: OnceCell<GonePaths>,
    instructions: OnceCell<Searched<'w>>,
}

impl<'w> View<'w> {
    /// Opens the caller's own scope.
    pub fn open(ws: &'w Workspace<'w>) -> Result<Self> {
        Self::of(ws, ws.scope.clone())
    }

    pub fn of(ws: &'w Workspace<'w>, scope: Scope) -> Result<Self> {
        let log = Log::of(ws, scope.clone())?;
        Ok(Self {
            ws,
            forgotten: Forgotten::load(ws, &log)?,
            gone_paths: OnceCell::new(),
            instructions: OnceCell::new(),
            log,
            scope,
        })
    }

    /// Opens a view for reading a record of what was said. It hides what somebody asked to forget,
    /// and shows what was overruled since.
    pub fn of_record(ws: &'w Workspace<'w>, scope: Scope) -> Result<Self> {
        let mut view = Self::of(ws, scope)?;
        view.forgotten = view.forgotten.on_request();
        Ok(view)
    }

    /// Returns whether a cache may be made from this view: its scope is the caller's own, and
    /// nothing has been retired since.
    pub fn is_current(&self) -> Result<bool> {
        Ok(self.scope == self.ws.scope
            && super::log::revision(self.ws)? == self.log.file.state().revision)
    }

    /// Keeps the lines that are facts and may be shown.
    pub fn facts(&self, lines: Vec<LogLine>) -> Vec<LogLine> {
        let visible = |mut line: LogLine| {
            // A line is cleaned again, since a person or a merge may have written it.
            line.priority().filter(|_| self.is_in_force(&line))?;
            line.text = self
                .text_at(FileKind::Log, &clean(&line.text), Some(line.at))
                .filter(|text| !text.is_empty())?;
            // A fact that rewords a guess has the guess's own words as its quote.
            let shown = |quote: String| {
                if line.replaces.is_some() {
                    Some(quote)
                } else {
                    self.text_at(FileKind::Session, &quote, Some(line.at))
                }
            };
            line.provenance.quote = line.provenance.quote.as_deref().map(clean).and_then(shown);
            line.at = line.date();
            Some(line)
        };
        lines.into_iter().filter_map(visible).collect()
    }

    /// Counts the facts in force without reading a long log, for which it is an estimate.
    pub fn fact_count(&self) -> Result<usize> {
        let added = self.log.file.state().facts as usize;
        if added > BEST {
            return Ok(added.saturating_sub(self.retired_ids().len()));
        }
        Ok(self.facts(self.log.best()?).len())
    }

    /// Returns whether the item with this ID is a fact whose time is up, or that is not for this
    /// caller.
    pub fn is_out_of_force(&self, id: &Id) -> Result<bool> {
        if !self.log.file.state().has_expiries && !self.hides_overheard() {
            return Ok(false);
        }
        let latest = self.log.latest(id)?;
        Ok(latest.is_some_and(|fact| !self.is_in_force(&fact)))
    }

    fn is_in_force(&self, fact: &LogLine) -> bool {
        let is_anothers = self.hides_overheard() && fact.is_overheard();
        !is_anothers && !fact.provenance.has_expired(self.ws.now())
    }

    fn hides_overheard(&self) -> bool {
        self.ws.hides_overheard() && self.scope != self.ws.scope
    }

    pub fn gone_paths(&self) -> &GonePaths {
        let read = || self.ws.read_cache(&self.scope.gone_paths());
        self.gone_paths.get_or_init(|| read().unwrap_or_default())
    }

    pub fn instructions(&self) -> &Searched<'w> {
        let text = self.ws.options.instructions.as_deref().unwrap_or_default();
        self.instructions.get_or_init(|| Searched::new(text))
    }

    pub fn forgotten(&self) -> &Forgotten {
        &self.forgotten
    }

    pub fn retired_ids(&self) -> &BTreeSet<Id> {
        self.forgotten.ids()
    }

    /// Finds the retired item with this ID, unless `said_at` is after it was retired.
    pub fn retired(&self, id: &Id, said_at: Option<Timestamp>) -> Option<&Retired> {
        self.forgotten.find(id, said_at)
    }

    pub fn cites_retired(&self, text: &str) -> bool {
        citations(text)
            .iter()
            .any(|id| self.retired(id, None).is_some())
    }

    /// Returns what may be shown of a text in this kind of file.
    pub fn text(&self, kind: FileKind, text: &str) -> Option<String> {
        self.text_at(kind, text, None)
    }

    /// Like [`Self::text`], for a text that may have a time. What is said after a `forget` is said
    /// anew.
    pub fn text_at(
        &self,
        kind: FileKind,
        text: &str,
        said_at: Option<Timestamp>,
    ) -> Option<String> {
        self.forgotten.filter(kind, text, said_at)
    }

    /// Returns what may be shown of an event.
    pub fn event(&self, mut event: Event) -> Option<Event> {
        if event.kind == EventKind::Purged {
            return None;
        }
        if !self.forgotten.is_empty() && !event.text.is_empty() {
            let shown = |text: &str| self.text_at(FileKind::Session, text, Some(event.at));
            event.text = shown(&event.text)?;
            event.detail = event.detail.as_deref().and_then(shown);
        }
        Some(event)
    }

    /// Calls `each` on a session's events from line `from` on, for as long as it returns `true`.
    pub fn each_event(
        &self,
        session: &Session,
        from: u64,
        mut each: impl FnMut(Event, Position) -> bool,
    ) -> Result<()> {
        session.file.each(from, |event, line| {
            Ok(self
                .event(event)
                .is_none_or(|event| each(event, line.start)))
        })
    }

    pub fn event_at(&self, session: &Session, offset: u64) -> Result<Option<Event>> {
        Ok(jsonl::record_at(self.ws, session.path(), offset)?.and_then(|event| self.event(event)))
    }

    /// Reads the first `count` events that may be shown of those at these byte offsets.
    pub fn events_at(
        &self,
        session: &Session,
        offsets: impl IntoIterator<Item = u64>,
        count: usize,
    ) -> Result<Vec<Event>> {
        let events = offsets
            .into_iter()
            .filter_map(|offset| self.event_at(session, offset).transpose());
        events.take(count).collect()
    }

    pub fn items(&self, kind: FileKind, markdown: &str) -> Vec<Item> {
        let visible = |item: Item| {
            let id = (!self.forgotten.is_empty()).then(|| item.id(&self.scope));
            if let Some(retired) = id.and_then(|id| self.retired(&id, None)) {
                // A note has no time, so nothing tells one that was written again from one that a
                // merge brought back.
                if retired.is_forgotten && kind == FileKind::Notes && self.scope == self.ws.scope {
                    self.warn_hidden(
                        retired,
                        "a note has it again, but no time to show that it is new",
                    );
                }
                return None;
            }
            Some(Item {
                text: self.text(kind, &item.text)?,
                ..item
            })
        };
        item::of_markdown(kind, markdown)
            .into_iter()
            .filter_map(visible)
            .collect()
    }

    /// Takes the forgotten items out of a loaded file. A merge can bring back the line of one.
    pub fn drop_forgotten(&self, file: &mut TextFile) {
        let kind = FileKind::of(&file.path).unwrap_or(FileKind::Notes);
        for item in item::of_markdown(kind, file.text()).into_iter().rev() {
            if self.text(kind, &item.text).as_ref() != Some(&item.text) {
                file.splice(item.range, "");
            }
        }
    }

    /// Tells the user why something that was said again does not come back.
    pub fn warn_hidden(&self, retired: &Retired, reason: &str) {
        self.ws.warn(format!(
            "{} was forgotten on {} and stays hidden: {reason}; {REMEMBER} with its text brings it back",
            retired.id,
            retired.at.date()
        ));
    }

    /// Cleans text from `now.md`, and returns the lines that may be shown.
    pub fn free_text(&self, text: &str) -> String {
        let text = clean(text);
        if self.forgotten.is_empty() {
            return text;
        }
        let keep = |line: &str| match strip_marker(line.trim()) {
            Some(item) => self
                .text(FileKind::Scratch, item)
                .map(|kept| format!("- {kept}")),
            None => self.text(FileKind::Scratch, line),
        };
        text.lines()
            .filter_map(keep)
            .collect::<Vec<_>>()
            .join("\n")
            .trim()
            .to_owned()
    }
}
