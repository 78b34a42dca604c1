//! Scores every item for a query. `docs/recall.md` gives what each signal is worth.

use std::collections::BTreeSet;

use super::index::{Index, Key, Posting, Tried};
use super::intent::Intent;
use super::languages::Language;
use super::query::Query;
use super::record::is_lasting;
use super::tally::{Tally, idf};
use super::terms;
use super::top_k::Scored;
use crate::storage::layout::FileKind;

/// The share of the best score that an event gains in the session that matches best.
const SESSION: f32 = 0.4;
const LASTING: f32 = 1.4;
const MINOR: f32 = 0.7;
pub const NAMED_AGENT: f32 = 1.6;
/// An item from a named date gains this share of the best score, and then doubles.
const NAMED_DATE: f32 = 0.2;

/// What an item's score by words is made of: the sum of the first three, times the weight.
#[derive(Clone, Copy, Debug)]
pub struct Explanation {
    /// BM25, with what its neighbours lend it.
    pub words: f32,
    pub session: f32,
    pub date: f32,
    pub weight: f32,
    /// If so, it gains the best score of those that have not.
    pub has_every_word: bool,
}

/// One query's scores.
pub struct Scorer<'i> {
    index: &'i Index<'i>,
    tally: Tally<'i>,
    dated: Option<Vec<bool>>,
    /// In order.
    by_named_agents: Vec<u32>,
    terms: usize,
    best: f32,
    best_session: f32,
}

impl<'i> Scorer<'i> {
    pub fn new(index: &'i Index<'i>, query: &Query) -> Tried<Self> {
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

        if let (Intent::Happened(_), Some(dated)) = (&query.intent, &dated) {
            for (place, source) in (0..).zip(&index.sources) {
                let during = source.items.clone().filter(|&item| dated[item as usize]);
                during.for_each(|item| tally.admit(item, place));
            }
        }
        let mut by_named_agents = by_named_agents(index, query)?;
        by_named_agents.sort();
        Ok(Self {
            index,
            dated,
            by_named_agents,
            terms: query.keys.len(),
            best: tally.best(),
            best_session: tally.best_session(),
            tally,
        })
    }

    /// Scores the items that match, in no particular order.
    pub fn scores(&self, allowed: Option<&[bool]>) -> Vec<Scored> {
        let mut scores = Vec::with_capacity(self.tally.admitted.len());
        let mut complete = Vec::new();
        let mut highest = 0.0;
        for &(item, source) in &self.tally.admitted {
            if allowed.is_none_or(|allowed| allowed[item as usize]) {
                let parts = self.explain_in(item, source);
                let score = (parts.words + parts.session + parts.date) * parts.weight;
                if parts.has_every_word {
                    complete.push(scores.len());
                } else if score > highest {
                    highest = score;
                }
                scores.push(Scored { score, item });
            }
        }
        // Whatever its surroundings, an item with every term comes before one without.
        for place in complete {
            scores[place].score += highest;
        }
        scores
    }

    /// Returns `None` for an item that the query's words did not find.
    pub fn explain(&self, item: u32) -> Option<Explanation> {
        let &(_, source) = self.tally.admitted.iter().find(|it| it.0 == item)?;
        Some(self.explain_in(item, source))
    }

    #[inline(always)]
    fn explain_in(&self, item: u32, source: u32) -> Explanation {
        let words = self.tally.of_item(item);
        let setting = self.tally.of_session(source) / self.best_session * self.best;
        let mut parts = Explanation {
            words,
            // An item is its own setting if that is better, so no session lifts another above the best.
            session: SESSION * if setting > words { setting } else { words },
            date: 0.0,
            has_every_word: self.tally.terms(item) == self.terms,
            weight: worth(
                self.index.sources[source as usize].kind,
                self.tally.is_minor(item),
            ),
        };
        if self
            .dated
            .as_ref()
            .is_some_and(|dated| dated[item as usize])
        {
            parts.date = NAMED_DATE * self.best;
            parts.weight *= 2.0;
        }
        if self.by_named_agents.binary_search(&item).is_ok() {
            parts.weight *= NAMED_AGENT;
        }
        parts
    }

    /// Picks from `scores` the items of tools that have at least half of the query's terms themselves.
    pub fn actions(&self, scores: &[Scored]) -> Vec<Scored> {
        let is_action = |it: &&Scored| {
            self.tally.is_minor(it.item) && 2 * self.tally.terms(it.item) >= self.terms
        };
        scores.iter().filter(is_action).copied().collect()
    }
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

/// Finds the items of the agents that the query names.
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

/// Computes the score of an item in this kind of file for one word that no other item has.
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
