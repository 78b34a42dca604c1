//! The cards of all of a scope's sessions. They are kept under `cache/`, and only the events that
//! are new since then are read.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Card;
use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::json::to_json;
use crate::base::name::Name;
use crate::memory::session;
use crate::memory::session::Session;
use crate::memory::view::View;
use crate::storage::layout::Folder;
use crate::storage::workspace::lineage;

/// Raise it when a card changes what it keeps.
const LAYOUT: u32 = 3;
/// The briefing and the habits go by this many sessions. Of older ones the cache keeps only the
/// time.
const KEPT_WHOLE: usize = 120;
/// A briefing reads no more than this of the sessions that are new to it. The next one goes on.
pub const BRIEFING_BYTES: u64 = 24 << 20;
const DAY_MS: i64 = 86_400_000;

#[derive(Default, Serialize, Deserialize)]
struct Cache {
    /// This is the layout and the project's root, on which the cards depend.
    key: String,
    sessions: BTreeMap<String, Known>,
}

/// This is what is known of one session's file.
#[derive(Default, Serialize, Deserialize)]
struct Known {
    version: String,
    ended: i64,
    has_card: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    branch: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    parent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    whole: Option<Whole>,
}

#[derive(Serialize, Deserialize)]
struct Whole {
    lineage: String,
    lines: u64,
    card: Card,
}

/// This is what is known of any session without reading it.
pub struct Entry {
    pub name: Name,
    /// This is in milliseconds.
    pub ended: i64,
    pub has_card: bool,
    pub branch: Option<String>,
    pub parent: Option<String>,
}

pub struct Deck {
    /// These are the newest cards, newest first, each with its subagents' work.
    pub cards: Vec<Card>,
    /// These are all the sessions that have been read, newest first.
    pub entries: Vec<Entry>,
    /// This says whether some are still unread, and the next call would read more of them.
    pub is_behind: bool,
}

/// Makes one session's card from its events alone.
pub fn card_of(view: &View, name: &Name) -> Result<Card> {
    Ok(read(view, name, None)?.1)
}

/// Makes a card of a session's first events, which say what it is about and whose it is.
pub fn opening_of(view: &View, name: &Name) -> Result<Card> {
    const EVENTS: u64 = 24;
    let session = Session::of(view.ws, &view.scope, name)?;
    let mut card = Card::new(name);
    view.each_event(&session, 0, |event, start| {
        card.add(event, view.ws.options.project_root.as_deref());
        start.line + 1 < EVENTS
    })?;
    Ok(card)
}

/// Goes on with a card from the line that it has reached.
fn read(view: &View, name: &Name, so_far: Option<(u64, Card)>) -> Result<(u64, Card)> {
    let session = Session::of(view.ws, &view.scope, name)?;
    let (from, mut card) = so_far.unwrap_or_else(|| (0, Card::new(name)));
    view.each_event(&session, from, |event, _| {
        card.add(event, view.ws.options.project_root.as_deref());
        true
    })?;
    Ok((session.end().line, card))
}

impl Deck {
    /// Opens the deck of a whole scope, and reads as much as a briefing would.
    pub fn of(view: &View) -> Result<Self> {
        let files = view.ws.list(&view.scope.folder(Folder::Sessions), false)?;
        Self::open(view, &files, BRIEFING_BYTES)
    }

    /// Gives the sessions that have a card, the newest first.
    pub fn with_cards(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.has_card)
    }
    /// Opens the deck, given a listing of the sessions' folder. It reads about `bytes` of events at
    /// most.
    pub fn open(view: &View, files: &[FileInfo], mut bytes: u64) -> Result<Self> {
        let ws = view.ws;
        let path = view.scope.cards();
        let key = format!("{LAYOUT} {:?}", ws.options.project_root);
        let mut before = ws
            .read_cache::<Cache>(&path)
            .filter(|cache| cache.key == key)
            .unwrap_or_default();
        let mut cache = Cache {
            key,
            sessions: BTreeMap::new(),
        };
        let mut has_changed = false;
        let mut is_behind = false;
        for (stem, file) in session::among(files).into_iter().rev() {
            let mut known = before.sessions.remove(stem).unwrap_or_default();
            is_behind |= known.version != file.version && bytes == 0;
            if known.version != file.version && bytes > 0 {
                let lineage = lineage(ws, file);
                let so_far = known
                    .whole
                    .take()
                    .filter(|whole| whole.lineage == lineage)
                    .map(|whole| (whole.lines, whole.card));
                bytes = bytes.saturating_sub(if so_far.is_some() { 0 } else { file.size });
                let (lines, card) = read(view, &Name::from_stem(stem), so_far)?;
                known = Known {
                    version: file.version.clone(),
                    ended: card.ended.millis(),
                    has_card: card.has_content() && card.parent.is_none(),
                    branch: card.branch.clone(),
                    parent: card.parent.clone(),
                    whole: Some(Whole {
                        lineage,
                        lines,
                        card,
                    }),
                };
                has_changed = true;
            }
            cache.sessions.insert(stem.to_owned(), known);
        }
        let mut deck = cache.deal(ws.now().millis());
        // The lock and the check keep a card from bringing back text that a purge has just erased.
        if has_changed
            && let Some(_lock) = ws.try_write_lock(&view.scope)
            && ws.stat(&view.scope.journal())?.is_none()
            && view.is_current()?
            && !ws.is_erased()?
        {
            ws.put_cache(&path, to_json(&cache).as_bytes());
            deck.is_behind = is_behind;
        }
        Ok(deck)
    }
}

impl Cache {
    /// Sorts the cards, and lets go of the old ones.
    fn deal(&mut self, now: i64) -> Deck {
        let mut sessions: Vec<(&String, &mut Known)> = self.sessions.iter_mut().collect();
        // A wrong clock must not make a session the newest for good.
        sessions.sort_by_key(|(_, known)| (known.ended > now + DAY_MS, Reverse(known.ended)));
        let mut deck = Deck {
            cards: Vec::new(),
            entries: Vec::new(),
            is_behind: false,
        };
        let mut subagents = Vec::new();
        for (stem, known) in sessions {
            known.whole.take_if(|_| deck.cards.len() >= KEPT_WHOLE);
            match &known.whole {
                Some(whole) if known.has_card => deck.cards.push(whole.card.clone()),
                Some(whole) => {
                    subagents.extend(whole.card.parent.is_some().then(|| whole.card.clone()))
                }
                None => {}
            }
            if !known.version.is_empty() {
                deck.entries.push(Entry {
                    name: Name::from_stem(stem),
                    ended: known.ended,
                    has_card: known.has_card,
                    branch: known.branch.clone(),
                    parent: known.parent.clone(),
                });
            }
        }
        for subagent in subagents.iter().rev() {
            if let Some(parent) = deck
                .cards
                .iter_mut()
                .find(|card| subagent.parent.as_ref() == Some(&card.session))
            {
                parent.adopt(subagent);
            }
        }
        deck
    }
}
