//! The cards of all of a scope's sessions. They are kept under `cache/`, and only the events that
//! are new since then are read.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_64;

use super::Card;
use super::cache::{Cache, Known, Whole};
use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::name::Name;
use crate::memory::session;
use crate::memory::session::Session;
use crate::memory::view::View;
use crate::storage::jsonl::{self, Position};
use crate::storage::layout::{Folder, session_stem};
use crate::storage::workspace::{Awake, lineage};

/// Number of sessions whose cards are kept whole, for the briefing. Of older ones the cache keeps
/// only a few figures, such as the time.
const KEPT_WHOLE: usize = 120;
/// Most bytes of new sessions that one call reads. The next call goes on from there.
pub const CALL_BYTES: u64 = 24 << 20;
/// The same limit for a call that an agent waits for, which leaves the rest to `maintain`.
pub const HOOK_BYTES: u64 = 3 << 20;
/// How many times quicker it is to find a file unchanged than to read its events.
const CHECKING_SPEED: u64 = 12;
/// How many changed sessions a distant store is asked to prefetch, and how many bytes of each.
const EXPECTED: (usize, u64) = (16, 256 << 10);
const DAY_MS: i64 = 86_400_000;

/// What is known of any session without reading it.
pub struct Entry {
    pub name: Name,
    /// When the session ended, in milliseconds since 1970.
    pub ended: i64,
    pub has_card: bool,
    pub parent: Option<String>,
}

pub struct Deck {
    /// The newest cards, newest first, each with its subagents' work.
    pub cards: Vec<Card>,
    /// The sessions that have been read, newest first.
    pub entries: Vec<Entry>,
    /// Number of cards of the sessions that [`Deck::newest`] leaves out of `entries`.
    pub older_cards: usize,
    /// Whether some sessions are still unread, so that the next call would read more of them.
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

/// Returns the cards that the cache has, which may lack a session's last events.
pub fn cached(view: &View) -> Vec<Card> {
    let known = Cache::load_newest(view.ws, &view.scope)
        .sessions
        .into_values();
    known.filter_map(|known| Some(known.whole?.card)).collect()
}

/// Reads a session into a card, resuming from the line that `so_far` has reached.
fn read<'w>(
    view: &View<'w>,
    name: &Name,
    so_far: Option<(u64, Card)>,
) -> Result<(Session<'w>, Card)> {
    let session = Session::of(view.ws, &view.scope, name)?;
    let (from, mut card) = so_far.unwrap_or_else(|| (0, Card::new(name)));
    view.each_event(&session, from, |event, _| {
        card.add(event, view.ws.options.project_root.as_deref());
        true
    })?;
    Ok((session, card))
}

impl Deck {
    /// Opens the deck of a whole scope.
    pub fn of(view: &View) -> Result<Self> {
        Self::open(view, &view.ws.awake(&view.scope)?, true, CALL_BYTES)
    }

    /// Like [`Self::of`], but also checks the files of the sessions that are at rest.
    pub fn checked(view: &View) -> Result<Self> {
        Self::listed(view, CALL_BYTES)
    }

    /// Opens the deck for a briefing, which may leave the older sessions out, and reads about
    /// `bytes` at most.
    pub fn newest(view: &View, awake: &Awake, bytes: u64) -> Result<Self> {
        Self::open(view, awake, false, bytes)
    }

    /// Lists the sessions that have a card, the newest first.
    pub fn with_cards(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.has_card)
    }
    fn listed(view: &View, bytes: u64) -> Result<Self> {
        let awake = Awake {
            files: view.ws.list(&view.scope.folder(Folder::Sessions), false)?,
            roster: None,
        };
        Self::open(view, &awake, true, bytes)
    }

    fn open(view: &View, awake: &Awake, with_older: bool, bytes: u64) -> Result<Self> {
        let ws = view.ws;
        let mut cache = Cache::load_newest(ws, &view.scope);
        let mut paths = BTreeSet::new();
        let mut has_strangers = true;
        if let Some(roster) = &awake.roster {
            let stems = cache.sessions.keys();
            paths.extend(stems.map(|stem| view.scope.session_file_of(stem)));
            let known = paths.len();
            paths.extend(
                roster
                    .touched
                    .iter()
                    .filter(|path| session_stem(path).is_some())
                    .cloned(),
            );
            has_strangers = paths.len() > known;
        }
        // A session that the newest cards lack may be an older one that has gone on.
        if with_older || has_strangers {
            cache.load_older(ws, &view.scope);
        }
        let count = cache.sessions.len();
        let checked;
        let files = match &awake.roster {
            Some(_) if !cache.is_complete => return Self::listed(view, bytes),
            Some(_) => {
                checked = ws.stat_each(&paths)?;
                checked.iter().for_each(|file| _ = paths.remove(&file.path));
                for stem in paths.iter().filter_map(|path| session_stem(path)) {
                    cache.sessions.remove(stem);
                }
                &checked
            }
            None => {
                let found: BTreeSet<&str> = awake
                    .files
                    .iter()
                    .filter_map(|file| session_stem(&file.path))
                    .collect();
                cache
                    .sessions
                    .retain(|stem, _| found.contains(stem.as_str()));
                &awake.files
            }
        };
        let has_lost = cache.sessions.len() < count;
        let was_complete = cache.is_complete;
        let mut has_read = cache.catch_up(view, files, bytes)?;
        if cache.is_complete && cache.has_vacancies() {
            if awake.roster.is_some() {
                return Self::listed(view, bytes);
            }
            cache.call_up_older();
            has_read |= cache.catch_up(view, files, bytes)?;
        }
        let mut deck = cache.deal(ws.now().millis());
        let has_changed = has_lost || has_read || (was_complete != cache.is_complete && count > 0);
        // The lock and the check keep a card from bringing back text that a purge has just erased.
        if has_changed
            && let Some(_lock) = ws.try_write_lock(&view.scope)
            && ws.stat(&view.scope.journal())?.is_none()
            && view.is_current()?
            && !ws.is_erased()?
        {
            cache.save(ws);
            deck.is_behind = !cache.is_complete;
        }
        Ok(deck)
    }
}

pub(super) fn version_of(file: &FileInfo) -> u64 {
    xxh3_64(file.version.as_bytes())
}

impl Cache {
    /// Reads the sessions among `files` that have changed, the newest first, and returns whether
    /// any had.
    fn catch_up(&mut self, view: &View, files: &[FileInfo], mut bytes: u64) -> Result<bool> {
        let ws = view.ws;
        let mut changed = session::among(files);
        changed.retain(|(stem, file)| {
            self.sessions
                .get(*stem)
                .is_none_or(|known| known.version != version_of(file))
        });
        for (_, file) in changed.iter().rev().take(EXPECTED.0) {
            ws.expect_ledger(&file.path, EXPECTED.1);
        }

        self.is_complete = true;
        for &(stem, file) in changed.iter().rev() {
            if bytes == 0 {
                self.is_complete = false;
                break;
            }
            let known = self.sessions.entry(stem.to_owned()).or_default();
            let lineage = lineage(ws, file);
            // A copy or a checkout gives a file a new version, and may leave it as it was.
            if known.version != 0
                && known.bytes == file.size
                && jsonl::digest(ws, &file.path, Position::default(), file.size)? == known.digest
            {
                bytes = bytes.saturating_sub(file.size / CHECKING_SPEED);
                known.version = version_of(file);
                known
                    .whole
                    .iter_mut()
                    .for_each(|whole| whole.lineage.clone_from(&lineage));
                continue;
            }
            let so_far = known.whole.take().filter(|whole| whole.lineage == lineage);
            bytes = bytes.saturating_sub(if so_far.is_some() { 0 } else { file.size });
            let (session, card) = read(
                view,
                &Name::from_stem(stem),
                so_far.map(|whole| (whole.lines, whole.card)),
            )?;
            *known = Known {
                version: version_of(file),
                bytes: session.end().offset,
                digest: session.file.digest(),
                ended: card.ended.millis(),
                has_card: card.has_content() && card.parent.is_none(),
                parent: card.parent.clone(),
                whole: Some(Box::new(Whole {
                    lineage,
                    lines: session.end().line,
                    card,
                })),
            };
        }
        Ok(!changed.is_empty())
    }

    /// Returns whether newer sessions have gone, so that older ones are among the newest again.
    fn has_vacancies(&self) -> bool {
        let with_cards = self.sessions.values().filter(|known| known.has_card);
        let whole = with_cards.clone().filter(|it| it.whole.is_some()).count();
        whole < KEPT_WHOLE.min(with_cards.count() + self.unloaded.unwrap_or(0))
    }

    /// Marks the newest sessions as unread, if their cards were let go.
    fn call_up_older(&mut self) {
        let mut sessions: Vec<&mut Known> = self.sessions.values_mut().collect();
        sessions.sort_by_key(|known| Reverse(known.ended));
        let mut cards = 0;
        for known in sessions {
            if known.whole.is_none() && cards < KEPT_WHOLE {
                known.version = 0;
            }
            cards += usize::from(known.has_card);
        }
    }

    /// Sorts the cards, and lets go of the old ones.
    fn deal(&mut self, now: i64) -> Deck {
        let mut sessions: Vec<(&String, &mut Known)> = self.sessions.iter_mut().collect();
        // A wrong clock must not make a session the newest for good.
        sessions.sort_by_key(|(_, known)| (known.ended > now + DAY_MS, Reverse(known.ended)));
        let mut deck = Deck {
            cards: Vec::new(),
            entries: Vec::new(),
            older_cards: self.unloaded.unwrap_or(0),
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
            deck.entries.push(Entry {
                name: Name::from_stem(stem),
                ended: known.ended,
                has_card: known.has_card,
                parent: known.parent.clone(),
            });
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
        for age in 1..deck.cards.len() {
            let (later, rest) = deck.cards.split_at_mut(age);
            later.iter().for_each(|later| rest[0].settle(later));
        }
        deck
    }
}
