//! The cards of a scope's sessions, as the index has them.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::index::{Budget, DAY_MS, Index, Source, session_hash};
use crate::base::error::Result;
use crate::base::name::Name;
use crate::memory::card::Card;
use crate::memory::view::View;
use crate::storage::layout::FileKind;

/// A briefing's cards are chosen among this many, and as many later ones can settle a failure.
const NEWEST: usize = 120;
/// A distant store is told of this many cards at once.
const PREFETCHED: usize = 40;

pub struct Cards<'a, 'w> {
    index: &'a Index<'a>,
    view: &'a View<'w>,
    /// The sessions that have been read, newest first.
    pub sessions: Vec<&'a Source>,
    /// Those that have a card. A subagent's work is on its parent's.
    pub listed: Vec<&'a Source>,
    loaded: RefCell<BTreeMap<&'a str, Rc<Card>>>,
}

/// Runs `read` on the cards of `view`, once the index has been brought up to date within `budget`.
pub fn with_cards<T>(
    view: &View,
    budget: Budget,
    read: impl FnOnce(&Cards) -> Result<T>,
) -> Result<T> {
    let index = Index::open(view.ws, std::slice::from_ref(&view.scope), budget)?;
    read(&Cards::new(&index, view))
}

impl<'a, 'w> Cards<'a, 'w> {
    pub fn new(index: &'a Index<'a>, view: &'a View<'w>) -> Self {
        let is_own = |source: &&Source| {
            source.kind == FileKind::Session && *source.scope == view.scope && source.is_read()
        };
        let mut sessions: Vec<&Source> = index.sources.iter().filter(is_own).collect();
        // A wrong clock must not make a session the newest for good.
        let tomorrow = view.ws.now().millis() + DAY_MS;
        sessions.sort_by_cached_key(|source| {
            let ended = source.content.ended;
            Reverse(if ended > tomorrow { i64::MIN } else { ended })
        });
        let listed = sessions.iter().filter(|source| source.content.has_card);
        Self {
            index,
            view,
            listed: listed.copied().collect(),
            sessions,
            loaded: RefCell::default(),
        }
    }

    /// Returns whether some sessions are still unread, so that the next call would read more of them.
    pub fn is_behind(&self) -> bool {
        self.index.is_behind
    }

    /// Lists the sessions that a person may look for, newest first. That is more than have a card:
    /// all in which anything was said, but for subagents'.
    pub fn findable(&self) -> impl Iterator<Item = &'a Source> {
        self.sessions.iter().copied().filter(|source| {
            let content = &source.content;
            content.has_card || (content.parent.is_none() && content.ended > 0)
        })
    }

    /// Lists those of [`Self::findable`] whose file, or a subagent's, is among `paths`.
    pub fn with_work_in(&self, paths: &BTreeSet<String>) -> Vec<&'a Source> {
        let found = self.sessions.iter().filter(|it| paths.contains(&*it.path));
        let parents: BTreeSet<u64> = found.filter_map(|it| it.content.parent).collect();
        let has_work = |source: &&Source| {
            paths.contains(&*source.path) || parents.contains(&session_hash(source.name().as_str()))
        };
        self.findable().filter(has_work).collect()
    }

    /// Returns the card of any session: as [`Self::get`] does if it is listed, and else its own.
    pub fn of(&self, source: &'a Source) -> Result<Card> {
        match self.listed.iter().position(|it| it.path == source.path) {
            Some(place) => self.get(place),
            None => Card::read(self.view, &source.name()),
        }
    }

    /// Lists the sessions of a session's subagents, the oldest first.
    pub fn subagents(&self, name: &Name) -> impl Iterator<Item = &'a Source> {
        let parent = Some(session_hash(name.as_str()));
        let all = self.sessions.iter().rev().copied();
        all.filter(move |source| source.content.parent == parent)
    }

    fn own(&self, source: &'a Source) -> Result<Rc<Card>> {
        if let Some(card) = self.loaded.borrow().get(&*source.path) {
            return Ok(card.clone());
        }
        let card = Rc::new(self.index.card(self.view, source)?);
        self.loaded.borrow_mut().insert(&source.path, card.clone());
        Ok(card)
    }

    /// Returns the card at this place in [`Self::listed`], with its subagents' work and without the
    /// failures that later sessions have got past.
    pub fn get(&self, place: usize) -> Result<Card> {
        let source = self.listed[place];
        if !self.loaded.borrow().contains_key(&*source.path) && place.is_multiple_of(PREFETCHED) {
            self.prefetch(place..place + PREFETCHED);
        }
        let mut card = Card::clone(&*self.own(source)?);
        for subagent in self.subagents(&source.name()) {
            card.adopt(&*self.own(subagent)?);
        }
        for later in self.listed[..place].iter().rev().take(NEWEST) {
            if !card.has_failures() {
                break;
            }
            card.settle(&*self.own(later)?);
            for subagent in self.subagents(&later.name()) {
                card.settle(&*self.own(subagent)?);
            }
        }
        Ok(card)
    }

    /// Yields the newest cards, newest first. Each is read when it is asked for.
    pub fn newest(&self) -> impl Iterator<Item = Result<Card>> {
        (0..self.listed.len().min(NEWEST)).map(|place| self.get(place))
    }

    fn prefetch(&self, places: std::ops::Range<usize>) {
        if self.view.ws.reads_ahead() {
            let sources = self.listed.iter().take(places.end).skip(places.start);
            sources.for_each(|source| self.index.prefetch_card(source));
        }
    }
}
