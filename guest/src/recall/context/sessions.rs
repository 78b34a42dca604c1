//! The sources that are made from events: the cards of recent work, and the caller's own session.

use std::collections::{BTreeMap, BTreeSet};

use memwit_types::ContextRequest;

use super::Gatherer;
use super::explain::Sort;
use super::layout::{Candidate, Claim, Source};
use crate::base::error::{Error, Result};
use crate::base::name::{Name, session_name};
use crate::base::prose::statements;
use crate::base::text::clean;
use crate::memory::card::Card;
use crate::memory::event::{Event, EventKind};
use crate::memory::session::{Mark, Session};
use crate::memory::summary::{Heading, Summary};
use crate::recall::search::Cards;
use crate::storage::workspace::Workspace;
use crate::summarise::extract;

/// Up to this many of the cards shown are chosen for being of the caller's branch.
const OF_THIS_BRANCH: usize = 3;
/// Beyond the branch's newest card, one is chosen so only if it is this close to the newest of all.
const CURRENT_MS: i64 = 14 * 86_400_000;
/// Long-lived branches, which are not a task that somebody comes back to. Only their newest card is
/// chosen for its branch, and even that grows stale.
const TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];
/// Cards are chosen from this many of the newest.
const CONSIDERED: usize = 30;
/// How many of the newest events are read besides the highlights.
const TAIL_LINES: u64 = 200;
pub const ITEM_CHARS: usize = 400;
const COMPACTION_ITEMS: usize = 40;

/// Lists a summary's items, the first of each section before the second of any.
pub fn summary_items(summary: Summary) -> Vec<Candidate> {
    let files = summary
        .files
        .iter()
        .map(|file| format!("{} — {}", file.path, file.action))
        .collect();
    let lists = [
        (Heading::Decisions, summary.decisions),
        (Heading::Questions, summary.questions),
        (Heading::Threads, summary.threads),
        (Heading::Files, files),
    ];
    interleaved(lists.map(|(heading, items)| (heading.to_string(), items)))
}

fn interleaved(lists: impl IntoIterator<Item = (String, Vec<String>)>) -> Vec<Candidate> {
    let mut ranked = Vec::new();
    for (heading, items) in lists {
        ranked.extend(
            items
                .iter()
                .map(|text| Candidate::item(Some(&heading), &clean(text)))
                .enumerate(),
        );
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, candidate)| candidate).collect()
}

/// Chooses the cards to show: this branch's first, and work before mere talk. A request that is
/// made again and again, as by a schedule, is shown once.
fn chosen(ws: &Workspace, all: &Cards) -> Result<Vec<Card>> {
    let mut asked = BTreeSet::new();
    let mut is_news =
        |card: &Card| card.is_work() || asked.insert((card.title.clone(), card.asked.clone()));
    let news = all
        .newest()
        .filter(|it| it.as_ref().map_or(true, &mut is_news));
    let cards: Vec<Card> = news.take(CONSIDERED).collect::<Result<_>>()?;
    let mut cards: Vec<(usize, Card)> = cards.into_iter().enumerate().collect();
    let most = ws.config.context.cards;
    let is_here = |card: &Card| card.branch.is_some() && card.branch == ws.options.branch;
    let newest = cards.first().map_or(0, |(_, card)| card.ended.millis());
    let is_trunk = ws
        .options
        .branch
        .as_deref()
        .is_some_and(|branch| TRUNKS.contains(&branch));
    let is_current = |place: usize, card: &Card| {
        (place == 0 && !is_trunk) || newest - card.ended.millis() <= CURRENT_MS
    };
    let here = cards
        .iter()
        .filter(|(_, card)| is_here(card))
        .take(if is_trunk { 1 } else { OF_THIS_BRANCH })
        .enumerate();
    let newest_here: Vec<usize> = here
        .filter(|(place, (_, card))| is_current(*place, card))
        .map(|(_, (age, _))| *age)
        .collect();
    // Talk counts as older than it is, but the very latest session is always of interest.
    cards.sort_by_key(|(age, card)| {
        (
            !newest_here.contains(age),
            if card.is_work() || *age == 0 {
                *age
            } else {
                age + CONSIDERED
            },
        )
    });
    cards.truncate(most);
    cards.sort_by_key(|(age, _)| (!newest_here.contains(age), *age));
    Ok(cards.into_iter().map(|(_, card)| card).collect())
}

impl Gatherer<'_> {
    /// Gathers the cards of the sessions other than the caller's `own`, which `all` leaves out.
    pub fn work(&self, all: &Cards, own: Option<&Name>) -> Result<Source> {
        let ws = self.view.ws;
        let cards: Vec<Candidate> = chosen(ws, all)?
            .iter()
            .map(|card| (card, card.line(&self.view)))
            .filter(|(_, line)| !line.ends_with(':'))
            .map(|(card, line)| {
                let why = if card.branch.is_some() && card.branch == ws.options.branch {
                    "It is one of the latest sessions on this branch."
                } else {
                    Sort::Cards.why()
                };
                let path = self.view.scope.session_file(&session_name(&card.session));
                Candidate::item(None, &line)
                    .named(&card.session)
                    .because(why)
                    .found_in(path)
            })
            .collect();
        let beyond = all.listed.len() - cards.len();
        let has_own = |name: &Name| {
            let path = self.view.scope.session_file(name);
            ws.stat(&path).is_ok_and(|file| file.is_some())
        };
        let title = if own.is_some_and(has_own) {
            "Recent work in other sessions"
        } else {
            "Recent work"
        };
        Ok(Source {
            beyond,
            ..self.source(Sort::Cards, title, Claim::Automatic(7), "sessions", cards)
        })
    }

    /// Reads a session's highlights and newest events, in order.
    fn notable(&self, session: &Session) -> Result<Vec<Event>> {
        let mut events = BTreeMap::new();
        self.view.each_event(
            session,
            session.end().line.saturating_sub(TAIL_LINES),
            |event, start| {
                events.insert(start.offset, event);
                true
            },
        )?;
        for offset in session.state().offsets() {
            if !events.contains_key(&offset) {
                events.extend(
                    self.view
                        .event_at(session, offset)?
                        .map(|event| (offset, event)),
                );
            }
        }
        Ok(events.into_values().collect())
    }

    /// Gathers the caller's own session: what it recorded on purpose, what it was asked and has
    /// done, and the summary with which its context was last compacted.
    pub fn own_session(&self, name: &Name, request: &ContextRequest) -> Result<Source> {
        let ws = self.view.ws;
        let session = Session::of(ws, &self.view.scope, name)?;
        let state = session.state();
        let texts = |offsets: Vec<u64>| {
            Ok::<_, Error>(
                self.view
                    .events_at(&session, offsets, usize::MAX)?
                    .into_iter()
                    .map(|event| event.text)
                    .collect::<Vec<_>>(),
            )
        };
        let newest_first = |marks: &[Mark]| marks.iter().rev().map(|mark| mark.offset).collect();
        // A ledger has what was asked and done.
        let (mut events, asked) = if request.handover {
            (Vec::new(), None)
        } else {
            let opening = Card::of_opening(&self.view, name)?;
            (self.notable(&session)?, opening.asked)
        };
        let compacted = texts(Vec::from_iter(
            state
                .compaction
                .filter(|_| !request.for_client)
                .map(|at| at.offset),
        ))?;
        let compacted = compacted
            .iter()
            .flat_map(|summary| statements(summary))
            .take(COMPACTION_ITEMS)
            .map(|statement| statement.text);
        let mut candidates = interleaved([
            ("Goal".to_owned(), texts(Vec::from_iter(state.goal))?),
            ("First request".to_owned(), Vec::from_iter(asked)),
            (
                Heading::Questions.to_string(),
                texts(newest_first(&state.questions))?,
            ),
            (
                Heading::Decisions.to_string(),
                texts(state.decisions.iter().map(|mark| mark.offset).collect())?,
            ),
            ("Facts".to_owned(), texts(newest_first(&state.facts))?),
            (
                "Summary at the last compaction".to_owned(),
                compacted.collect(),
            ),
        ]);
        events.retain(|event| {
            !matches!(
                event.kind,
                EventKind::Goal | EventKind::Question | EventKind::Decision | EventKind::Fact
            )
        });
        candidates.extend(summary_items(extract::summarise(
            &events,
            "",
            ws.options.project_root.as_deref(),
            ITEM_CHARS,
        )));
        Ok(self.source(
            Sort::Session,
            "This session so far",
            Claim::Whole(12),
            "items of this session",
            candidates,
        ))
    }
}
