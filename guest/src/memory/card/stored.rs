//! A card as the index keeps it. It is made from all of a session's events, the forgotten ones too,
//! so that it depends on the session's file alone. It names the events that it quotes.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Card;
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::name::Name;
use crate::memory::event::{Event, EventKind};
use crate::memory::session::Session;
use crate::memory::view::View;

#[derive(Serialize, Deserialize)]
pub struct StoredCard {
    pub card: Card,
    /// The hash of each statement on the card, with the ID of its event.
    sources: Vec<(u32, Id)>,
}

impl Card {
    /// Makes a session's card from those of its events that may be shown.
    pub fn read(view: &View, name: &Name) -> Result<Self> {
        let session = Session::of(view.ws, &view.scope, name)?;
        let mut card = Self::new(name);
        view.each_event(&session, 0, |event, _| {
            card.add(event, view.ws.options.project_root.as_deref());
            true
        })?;
        Ok(card)
    }

    /// Makes a card of a session's first events, which say what it is about and whose it is.
    pub fn of_opening(view: &View, name: &Name) -> Result<Self> {
        const EVENTS: u64 = 24;
        let session = Session::of(view.ws, &view.scope, name)?;
        let mut card = Self::new(name);
        view.each_event(&session, 0, |event, start| {
            card.add(event, view.ws.options.project_root.as_deref());
            start.line + 1 < EVENTS
        })?;
        Ok(card)
    }

    fn statements(&self) -> impl Iterator<Item = &String> {
        let single = [
            &self.title,
            &self.asked,
            &self.unanswered,
            &self.outcome,
            &self.recap,
        ];
        let lists = [&self.decisions, &self.commits].into_iter().flatten();
        single.into_iter().flatten().chain(lists).chain(self.open())
    }
}

impl StoredCard {
    pub fn new(session: &Name) -> Self {
        Self {
            card: Card::new(session),
            sources: Vec::new(),
        }
    }

    /// Takes in the next event, whose ID is `id`. `root` is the project's folder.
    pub fn add(&mut self, event: Event, id: Option<&Id>, root: Option<&str>) {
        if event.kind == EventKind::Purged {
            return;
        }
        self.card.add(event, root);
        let hash = |statement: &String| xxh3_64(statement.as_bytes()) as u32;
        let hashes: Vec<u32> = self.card.statements().map(hash).collect();
        self.sources.retain(|(hash, _)| hashes.contains(hash));
        for hash in hashes {
            if let Some(id) = id.filter(|_| self.sources.iter().all(|(known, _)| *known != hash)) {
                self.sources.push((hash, id.clone()));
            }
        }
    }

    /// Returns the card, unless it may quote something that `view` hides.
    pub fn shown(self, view: &View) -> Option<Card> {
        let since = Some(self.card.began);
        let mut sources = self.sources.iter();
        let is_affected = sources.any(|(_, id)| view.retired(id, since).is_some())
            || view.forgotten().overlaps(self.card.statements(), since);
        (!is_affected).then_some(self.card)
    }
}
