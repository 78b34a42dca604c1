//! Scores every item for a query. `docs/recall.md` gives what each signal is worth.

use std::collections::BTreeSet;

use super::index::{Index, Key, Posting, Shape, Tried};
use super::intent::Intent;
use super::languages::Language;
use super::query::Query;
use super::record::{Role, is_lasting};
use super::terms;
use super::top_k::Scored;
use crate::storage::layout::FileKind;

/// This is BM25's saturation and length penalty. Items are short, and a longer one tends to say
/// more.
const K1: f32 = 1.0;
const B: f32 = 0.15;
/// This is the same for whole sessions, at their usual values.
const SESSION_K1: f32 = 1.2;
const SESSION_B: f32 = 0.75;
/// This is what a term is worth in a heading, or as the start of a longer word.
const WEAK: f32 = 0.5;
/// This is the share of a term's worth that an event lends to those around it, which may answer or
/// explain it.
const LENT: [(i32, f32); 4] = [(-2, 0.3), (-1, 0.5), (1, 0.7), (2, 0.5)];
/// This is the same for the event after a question, which is a hit even if it repeats none of its
/// words.
const LENT_TO_REPLY: f32 = 0.85;
/// This is the share of the best score that an event gains in the session that matches best.
const SESSION: f32 = 0.4;
const LASTING: f32 = 1.4;
const MINOR: f32 = 0.7;
pub const NAMED_AGENT: f32 = 1.6;
/// An item from a named date gains this share of the best score, and then doubles.
const NAMED_DATE: f32 = 0.2;

/// Gives the items that match, in no particular order.
pub fn scores(index: &Index, query: &Query, allowed: Option<&[bool]>) -> Tried<Vec<Scored>> {
    let mut tally = Tally::new(index);
    index.expect_keys(query.keys.iter().cloned().chain([Key::any_language()]));
    let languages = languages_in(index)?;
    let stems = languages.iter().flat_map(|&language| {
        let stem = move |(_, word): &(Key, String)| {
            Some(Key::Stem(language, terms::stem_in(language, word)?))
        };
        query.words.iter().filter_map(stem)
    });
    index.expect_keys(stems);
    let mut postings = Vec::new();
    for key in &query.keys {
        index.postings_into(key, &mut postings)?;
        if let Some((_, word)) = query.words.iter().find(|(own, _)| own == key) {
            add_inflections(index, &languages, word, &mut postings)?;
        }
        tally.add_term(&postings);
    }
    let dated = (!query.periods.is_empty())
        .then(|| index.during(&query.periods))
        .transpose()?;
    let is_dated = |item: u32| dated.as_ref().is_some_and(|dated| dated[item as usize]);
    for item in by_named_agents(index, query)? {
        tally.items[item as usize].by_named_agent = true;
    }

    if matches!(query.intent, Intent::Happened(_)) {
        for (place, source) in index.sources.iter().enumerate() {
            let dated = source.items.clone().filter(|&item| is_dated(item));
            dated.for_each(|item| tally.admit(item, place as u32));
        }
    }

    let best = tally.best();
    let best_session = tally
        .sessions
        .iter()
        .fold(f32::MIN_POSITIVE, |best, session| session.score.max(best));
    let mut scores = Vec::with_capacity(tally.admitted.len());
    let mut complete = Vec::new();
    let mut highest = 0.0;
    for &(item, source) in &tally.admitted {
        if allowed.is_some_and(|allowed| !allowed[item as usize]) {
            continue;
        }
        let found = &tally.items[item as usize];
        let own = found.total();
        let setting = tally.sessions[source as usize].score / best_session * best;
        // An item is its own setting if that is better, so no session lifts another above the best.
        let mut score = own + SESSION * if setting > own { setting } else { own };
        if is_dated(item) {
            score = 2.0 * (score + NAMED_DATE * best);
        }
        if found.by_named_agent {
            score *= NAMED_AGENT;
        }
        score *= worth(index.sources[source as usize].kind, found.is_minor);
        if usize::from(found.terms) == query.keys.len() {
            complete.push((score, item));
        } else {
            scores.push(Scored { score, item });
            highest = if score > highest { score } else { highest };
        }
    }
    // Whatever its surroundings, an item with every term comes before one without.
    scores.extend(complete.into_iter().map(|(score, item)| Scored {
        score: score + highest,
        item,
    }));
    Ok(scores)
}

fn languages_in(index: &Index) -> Tried<Vec<Language>> {
    let mut languages = Vec::new();
    if index.may_have(&Key::any_language())? {
        for language in Language::all() {
            let is_used = index.may_have(&Key::Language(language))?;
            languages.extend(is_used.then_some(language));
        }
    }
    Ok(languages)
}

/// Adds the items that have `word` with another ending of their own language.
fn add_inflections(
    index: &Index,
    languages: &[Language],
    word: &str,
    postings: &mut Vec<Posting>,
) -> Tried<()> {
    for &language in languages {
        let Some(stem) = terms::stem_in(language, word) else {
            continue;
        };
        let mut more = index.postings(&Key::Stem(language, stem))?;
        if !more.is_empty() {
            let exact = postings.iter().filter(|posting| posting.exact);
            let known: BTreeSet<u32> = exact.map(|posting| posting.item).collect();
            more.retain(|posting| !known.contains(&posting.item));
            postings.extend(more);
        }
    }
    Ok(())
}

/// Gives the items of the agents that the query names.
pub fn by_named_agents(index: &Index, query: &Query) -> Tried<Vec<u32>> {
    let mut items = Vec::new();
    for agent in index.agents() {
        let name = terms::wording(&agent);
        if name != " " && query.wording.contains(&name) {
            let postings = index.postings(&Key::Agent(agent))?;
            items.extend(postings.iter().map(|posting| posting.item));
        }
    }
    Ok(items)
}

/// Gives the score of an item in this kind of file for one word that no other item has.
pub fn of_one_word(index: &Index, kind: FileKind) -> f32 {
    (1.0 + SESSION) * idf(index.len() as usize, 1) * worth(kind, false)
}

/// What somebody chose to keep comes before talk, and talk before what tools did.
fn worth(kind: FileKind, is_minor: bool) -> f32 {
    if is_minor {
        MINOR
    } else if is_lasting(kind) {
        LASTING
    } else {
        1.0
    }
}

#[derive(Clone, Copy, Default)]
struct ItemTally {
    score: f32,
    /// This is what the latest term gave it, which is not in `score` yet.
    gained: f32,
    /// This is the numbers of the latest terms that gave it anything, and that it has itself.
    gained_from: u8,
    counted_for: u8,
    /// This says how many of the terms it has exactly.
    terms: u8,
    is_admitted: bool,
    by_named_agent: bool,
    is_minor: bool,
}

impl ItemTally {
    #[inline(always)]
    fn total(&self) -> f32 {
        self.score + self.gained
    }
}

#[derive(Clone, Copy, Default)]
struct SessionTally {
    score: f32,
    /// This says how many of its events have the current term.
    count: u32,
}

struct Tally<'i> {
    index: &'i Index<'i>,
    items: Box<[ItemTally]>,
    /// This is the items that may be hits, each with its source.
    admitted: Vec<(u32, u32)>,
    /// This is indexed by source. One that is no session stays at 0.
    sessions: Box<[SessionTally]>,
    session_count: usize,
    mean_session: f32,
    /// This is BM25's length penalty, by [`Shape`].
    penalties: Box<[f32]>,
    term: u8,
}

fn idf(among: usize, having: usize) -> f32 {
    (1.0 + (among.saturating_sub(having) as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

impl<'i> Tally<'i> {
    fn new(index: &'i Index<'i>) -> Self {
        let mean = |words: u64, count: usize| (words as f32 / count.max(1) as f32).max(1.0);
        let mean_item = mean(
            index.sources.iter().map(|source| source.words).sum(),
            index.len() as usize,
        );
        let sessions = index
            .sources
            .iter()
            .filter(|source| source.kind == FileKind::Session);
        let session_count = sessions.clone().count();
        let penalty = |shape| K1 * (1.0 - B + B * Shape(shape).words() as f32 / mean_item);
        Self {
            index,
            items: vec![ItemTally::default(); index.len() as usize].into(),
            sessions: vec![SessionTally::default(); index.sources.len()].into(),
            admitted: Vec::new(),
            session_count,
            mean_session: mean(sessions.map(|source| source.words).sum(), session_count),
            penalties: (0..=u8::MAX).map(penalty).collect(),
            term: 0,
        }
    }

    fn add_term(&mut self, postings: &[Posting]) {
        self.term += 1;
        let is_exact = |posting: &Posting| posting.exact && posting.count > 0;
        let mut exactly = 0;
        let mut at_all = 0;
        for posting in postings {
            let item = &mut self.items[posting.item as usize];
            if is_exact(posting) {
                item.terms = item.terms.saturating_add(1);
                exactly += 1;
            }
            if item.counted_for != self.term {
                item.counted_for = self.term;
                item.is_minor = posting.shape.is(Role::Minor);
                at_all += 1;
                self.admit(posting.item, posting.source);
                self.sessions[posting.source as usize].count += 1;
            }
        }
        let exact = idf(self.items.len(), exactly);
        let weak = WEAK * idf(self.items.len(), at_all);
        // These are the last posting's source, and its items if it is a session.
        let (mut source, mut events) = (u32::MAX, 0..0);
        for posting in postings {
            let count = f32::from(posting.count.max(1));
            let saturated =
                count * (K1 + 1.0) / (count + self.penalties[usize::from(posting.shape.0)]);
            let worth = saturated * if is_exact(posting) { exact } else { weak };
            self.offer(posting.item, worth);
            if posting.source != source {
                source = posting.source;
                let found = &self.index.sources[source as usize];
                events = if found.kind == FileKind::Session {
                    found.items.clone()
                } else {
                    0..0
                };
            }
            if posting.shape.is(Role::Asks) && posting.item + 1 < events.end {
                self.offer(posting.item + 1, LENT_TO_REPLY * worth);
                self.admit(posting.item + 1, posting.source);
            }
            for &(distance, share) in &LENT {
                let neighbour = posting.item.wrapping_add_signed(distance);
                if events.start <= neighbour && neighbour < events.end {
                    self.offer(neighbour, share * worth);
                }
            }
        }
        self.add_term_to_sessions();
    }

    #[inline(always)]
    fn admit(&mut self, item: u32, source: u32) {
        if !std::mem::replace(&mut self.items[item as usize].is_admitted, true) {
            self.admitted.push((item, source));
        }
    }

    /// A term counts once, at its best, so a run of near matches adds up to no more than one match.
    #[inline(always)]
    fn offer(&mut self, item: u32, worth: f32) {
        let item = &mut self.items[item as usize];
        if item.gained_from != self.term {
            item.score = item.total();
            item.gained = worth;
            item.gained_from = self.term;
        } else if worth > item.gained {
            item.gained = worth;
        }
    }

    fn add_term_to_sessions(&mut self) {
        let sources = &self.index.sources;
        let has_it = |place: &usize| {
            sources[*place].kind == FileKind::Session && self.sessions[*place].count > 0
        };
        let having: Vec<usize> = (0..sources.len()).filter(has_it).collect();
        let idf = idf(self.session_count, having.len());
        for place in having {
            let session = &mut self.sessions[place];
            let count = std::mem::take(&mut session.count) as f32;
            let length = sources[place].words as f32 / self.mean_session;
            session.score +=
                idf * count / (count + SESSION_K1 * (1.0 - SESSION_B + SESSION_B * length));
        }
    }

    /// Gives the best score from terms, or 1 if there is none.
    fn best(&self) -> f32 {
        let totals = self
            .admitted
            .iter()
            .map(|&(item, _)| self.items[item as usize].total());
        let best = totals.fold(0.0, |best, total| if total > best { total } else { best });
        if best > 0.0 { best } else { 1.0 }
    }
}
