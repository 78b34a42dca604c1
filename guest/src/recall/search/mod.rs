//! Recall: ranked search of everything in the workspace. `docs/recall.md` describes
//! it.

mod answer;
mod cards;
mod dates;
mod filter;
mod finder;
mod hit;
mod index;
mod intent;
mod meaning;
mod mended;
mod passage;
mod query;
mod quoted;
mod record;
pub mod relevance;
mod score;
mod show;
mod top_k;
mod visible;

use std::collections::BTreeSet;

use answer::Answerer;
pub use cards::{Cards, with_cards};
pub use english::is_common;
pub use filter::period;
use filter::{Kind, Request};
pub use finder::Finder;
pub use grammar::subject_terms;
pub use hit::{Hit, Place};
pub use index::{Budget, Index, adopt, catch_up, damaged};
use index::{IndexResult, Key, Source};
pub use meaning::{is_due as is_embedding_due, step as embed};
use memwit_text::terms::{self, english, grammar, languages};
use memwit_types::{Found, RecallRequest};
pub use mended::{Mended, mended};
use query::Query;
use record::{Speaker, is_lasting};
use score::Scorer;
pub use show::{Located, show, stored};
use top_k::TopK;
use visible::{VisibleItem, VisibleItems};

use crate::base::advice::MAINTAIN;
use crate::base::error::Result;
use crate::memory::event::EventKind;
use crate::memory::{fact, global};
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;

/// A fact is given whole up to this size, since a part of it may say something else.
const FACT_BYTES: usize = 2000;
/// How many of the top ranks go to different sessions, provided that one of the first [`RIVALS`]
/// hits has enough (the share below) of the score that it would overtake.
const VARIED_PLACES: usize = 3;
const RIVALS: usize = 10;
const CLOSE_SHARE: f64 = 0.7;

/// Searches memory. Also returns whether some files were left out, so that the same call again
/// would search more.
pub fn recall(ws: &Workspace, query: &str, request: RecallRequest) -> Result<(Found, bool)> {
    let request = Request::parse(ws, request)?;
    ws.require()?;
    let query = Query::new(ws, query);
    let budget = match &request.kind {
        Some(Kind::Other(kind)) if kind == "snapshot" => Budget::QUERY,
        _ => Budget::SEARCH,
    };
    searching(ws, budget, |index| {
        let hits = hits(index, &query, &request)?.into_iter().map(Into::into);
        Ok((
            Found {
                hits: hits.collect(),
            },
            index.is_behind,
        ))
    })
}

/// Runs a search that had better miss old sessions than pass the time limit.
fn searching<T>(
    ws: &Workspace,
    budget: Budget,
    mut search: impl FnMut(&Index) -> IndexResult<T>,
) -> Result<T> {
    index::with_global(ws, budget, &global::facts(ws), |index| {
        if index.is_partial {
            ws.warn(format!("the search index is still being built, so some older sessions were left out; search again, or run {MAINTAIN}"));
        }
        search(index)
    })
}

/// Saves as much of the index as one query would.
pub fn rebuild(ws: &Workspace) -> Result<()> {
    Index::open(ws, &ws.scopes(), Budget::QUERY).map(drop)
}

/// Finds the best hits for a prompt, with passages of about `bytes` at most.
pub fn best(ws: &Workspace, query: &str, bytes: usize) -> Result<Vec<Hit>> {
    let query = Query::new(ws, query);
    let mut request = Request::parse(ws, RecallRequest::default())?;
    request.passage_bytes = bytes;
    searching(ws, Budget::SEARCH, |index| hits(index, &query, &request))
}

/// What a session must have. Any one of its events will do for each.
#[derive(Default, PartialEq)]
pub struct SessionFilter<'a> {
    pub words: &'a str,
    pub file: Option<&'a str>,
    pub branch: Option<&'a str>,
    pub period: Option<(i64, i64)>,
}

/// Finds the files of the sessions that pass the filter.
pub fn sessions_with(ws: &Workspace, wanted: &SessionFilter) -> Result<BTreeSet<String>> {
    let mut keys = Query::new(ws, wanted.words).keys;
    keys.extend(wanted.branch.map(|branch| Key::Branch(branch.to_owned())));
    searching(ws, Budget::SEARCH, |index| {
        let mut lists = Vec::new();
        for key in &keys {
            lists.push(index.items(key)?);
        }
        if let Some(file) = wanted.file {
            lists.push(filter::about_file(index, file)?);
        }
        if let Some(period) = wanted.period {
            let during = index.during(&[period])?;
            // One item of each file will do.
            let first = |source: &Source| source.items.clone().find(|&it| during[it as usize]);
            lists.push(index.sources.iter().filter_map(first).collect());
        }
        let paths = lists.into_iter().map(|items| {
            let paths = items.into_iter().map(|item| &index.source(item).path);
            paths.collect::<BTreeSet<_>>()
        });
        let common = paths.reduce(|a, b| &a & &b);
        Ok(common.into_iter().flatten().cloned().collect())
    })
}

fn hits(index: &Index, query: &Query, request: &Request) -> IndexResult<Vec<Hit>> {
    let visible = VisibleItems::new(index)?;
    let allowed = request.allowed(&visible)?;
    let is_allowed = |item: u32| {
        allowed
            .as_ref()
            .is_none_or(|allowed| allowed[item as usize])
    };
    let answerer = Answerer {
        visible: &visible,
        query,
        request,
        is_allowed: &is_allowed,
    };
    let mut answers = answerer.answers()?;
    let scorer = Scorer::new(index, query)?;
    let by_words = scorer.scores(allowed.as_deref());
    if answers.is_empty() && request.kind.is_none() && query.asks_how() {
        answers = answerer.commands(scorer.actions(&is_allowed))?;
    }
    if index.ws.reads_ahead() {
        // Some of the best are copies of others, and make room for more.
        visible.prefetch(
            &top_k::best_items(index, &by_words, 4 * request.limit.max(RIVALS))?,
            &is_allowed,
        )?;
    }
    let quoted = quoted::find(index, query, &by_words)?;
    let mut scores = meaning::fuse(index, query, allowed.as_deref(), by_words)?;
    if let Some(item) = quoted {
        quoted::lift(&mut scores, item);
    }
    let ranking = TopK::new(index, scores);
    let found = match request.kind {
        Some(Kind::Habit) => Vec::new(),
        Some(Kind::Card) => cards(&answerer, ranking, &answers)?,
        _ => later_word_first(varied(items(&answerer, &scorer, ranking)?)),
    };
    Ok(merged(found, answers, request.limit))
}

/// Puts the direct answers after the facts that lead the other hits, and keeps the scores falling.
fn merged(mut hits: Vec<Hit>, mut answers: Vec<Hit>, limit: usize) -> Vec<Hit> {
    const LEADING_FACTS: usize = 2;
    // A counted check is an answer, and a fact too.
    hits.retain(|hit| answers.iter().all(|answer| answer.id != hit.id));
    let is_fact = |hit: &&Hit| FileKind::of(&hit.place.path).is_some_and(is_lasting);
    let place = hits.iter().take(LEADING_FACTS).take_while(is_fact).count();
    let beside = hits.get(place).or(hits.last());
    let score = beside.map_or(1.0, |hit| hit.score);
    answers.iter_mut().for_each(|answer| answer.score = score);
    hits.splice(place..place, answers);
    hits.truncate(limit);
    hits
}

/// Lets other sessions into the first places, for variety, so that one long session does not fill
/// them. The scores stay where they were.
fn varied(mut hits: Vec<Hit>) -> Vec<Hit> {
    let scores: Vec<f64> = hits.iter().map(|hit| hit.score).collect();
    for place in 1..VARIED_PLACES.min(hits.len()) {
        let is_new = |hit: &Hit| {
            let is_event = FileKind::of(&hit.place.path) == Some(FileKind::Session);
            !is_event
                || hits[..place]
                    .iter()
                    .all(|above| above.place.path != hit.place.path)
        };
        let least = CLOSE_SHARE * hits[place].score;
        let mut rivals =
            (place..RIVALS.min(hits.len())).filter(|&other| hits[other].score >= least);
        if let Some(other) = rivals.find(|&other| is_new(&hits[other])) {
            hits[place..=other].rotate_right(1);
        }
    }
    hits.iter_mut()
        .zip(scores)
        .for_each(|(hit, score)| hit.score = score);
    hits
}

/// Puts a fact or a message above an earlier one that says much the same and matches little better, since nothing
/// but its date shows which of the two holds. The scores stay where they were.
fn later_word_first(mut hits: Vec<Hit>) -> Vec<Hit> {
    let scores: Vec<f64> = hits.iter().map(|hit| hit.score).collect();
    // A rule may be found as the message that it is the whole of.
    let is_fact = |hit: &Hit| {
        FileKind::of(&hit.place.path) == Some(FileKind::Log)
            || (hit.place.kind == "user" && fact::is_rule(&hit.text))
    };
    let are_peers = |one: &Hit, other: &Hit| match one.place.speaker {
        _ if is_fact(one) && is_fact(other) => true,
        Some(Speaker::User | Speaker::Assistant) => one.place.speaker == other.place.speaker,
        _ => false,
    };
    for place in 1..RIVALS.min(hits.len()) {
        let later = &hits[place];
        let is_outdated = |earlier: &Hit| {
            are_peers(later, earlier)
                && earlier.place.at < later.place.at
                && later.score >= CLOSE_SHARE * earlier.score
                && fact::comes_back_to(&later.text, &earlier.text)
        };
        if let Some(above) = hits[..place].iter().position(is_outdated) {
            hits[above..=place].rotate_right(1);
        }
    }
    for (hit, score) in hits.iter_mut().zip(scores) {
        hit.score = score;
    }
    hits
}

fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1e4).round() / 1e4
}

/// Returns the cards of the sessions that have the best items, except those among `answers`.
fn cards(answerer: &Answerer, mut ranking: TopK, answers: &[Hit]) -> IndexResult<Vec<Hit>> {
    let mut seen: BTreeSet<&str> = answers.iter().map(|hit| &*hit.place.path).collect();
    let mut hits = Vec::new();
    while hits.len() < answerer.request.limit
        && let Some(top_k::Scored { score, item }) = ranking.next()?
    {
        let source = answerer.visible.index.source(item);
        if !seen.contains(&*source.path)
            && answerer
                .visible
                .get(item)?
                .is_some_and(|hit| !hit.is_abridged)
        {
            seen.insert(&source.path);
            let hit = answerer
                .card(source)?
                .map(|card| answerer.hit(source, &card));
            hits.extend(hit.map(|hit| Hit {
                score: rounded(score),
                ..hit
            }));
        }
    }
    Ok(hits)
}

fn items(answerer: &Answerer, scorer: &Scorer, mut ranking: TopK) -> IndexResult<Vec<Hit>> {
    let &Answerer {
        visible,
        query,
        request,
        is_allowed,
    } = answerer;
    let index = visible.index;
    let mut hits = Vec::new();
    let mut told = BTreeSet::new();
    let mut hidden = BTreeSet::new();
    while hits.len() < request.limit.max(RIVALS)
        && let Some(top_k::Scored { score, item }) = ranking.next()?
    {
        let fingerprint = index.fingerprint(item)?;
        let source = index.source(item);
        // Whether a text is hidden depends on the sort of file that it is in, and on whose that is.
        let sort = (fingerprint, source.kind, source.scope.user().is_some());
        if told.contains(&fingerprint) || hidden.contains(&sort) {
            continue;
        }
        let Some(hit) = visible.get(item)? else {
            hidden.insert(sort);
            continue;
        };
        // What matched may be the very words that were taken out, of it or of its question.
        if (hit.is_abridged || visible.follows_forgotten(&hit)?)
            && !query.is_in(&hit.record.whole())
        {
            continue;
        }
        let hit = visible.original(&hit, is_allowed)?.unwrap_or(hit);
        let hit = latest_word(visible, &hit, query, is_allowed)?.unwrap_or(hit);
        let bytes = if is_lasting(source.kind) {
            FACT_BYTES
        } else {
            request.passage_bytes
        };
        if told.insert(index.fingerprint(hit.item)?) {
            hits.push(Hit {
                text: passage::passage(hit.record.whole(), query, bytes),
                score: rounded(score),
                place: Place::of(visible, &hit)?,
                id: hit.id.to_string(),
                explanation: request.explain.then(|| scorer.explain(item)).flatten(),
            });
        }
        told.insert(fingerprint);
    }
    Ok(hits)
}

/// Finds a question's answer, or an entity's latest value, unless the query asked for this very
/// one.
fn latest_word<'i>(
    visible: &VisibleItems<'i>,
    hit: &VisibleItem,
    query: &Query,
    allowed: &dyn Fn(u32) -> bool,
) -> IndexResult<Option<VisibleItem<'i>>> {
    if !matches!(
        hit.record.kind,
        Some(EventKind::Question | EventKind::Entity)
    ) || hit
        .record
        .detail
        .as_ref()
        .is_some_and(|detail| query.is_in(detail))
    {
        return Ok(None);
    }
    let mut same = visible.index.items(&Key::Id(hit.id.clone()))?;
    same.retain(|&item| allowed(item));
    visible.foremost(&same, &|other| {
        other.source.kind == FileKind::Session && other.record.detail.is_some()
    })
}

/// Takes the files at `paths` out of the index, with their vectors. Call it under the write lock.
/// Returns the files under `cache/` that hold nothing of theirs, and so may stay.
pub fn without(ws: &Workspace, paths: &[String]) -> Result<BTreeSet<String>> {
    let mut kept = index::without(ws, paths)?;
    if !kept.is_empty() {
        kept.extend(meaning::prune(ws)?);
    }
    Ok(kept)
}
