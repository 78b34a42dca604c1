//! Scores every item for a query. `docs/recall.md` gives what each signal is worth.

use memwit_index::{Bm25, Class, Context, Frequency, Match, Weights, idf, larger};

use super::index::{Index, IndexResult, ItemClass, Key, Size, Source};
use super::intent::Intent;
use super::languages::Language;
use super::query::Query;
use super::record::{Voice, is_lasting};
use super::terms;
use super::top_k::Scored;
use crate::storage::layout::FileKind;

/// Items are short, and a longer one tends to say more.
const OF_ITEMS: Bm25 = Bm25 { k1: 1.2, b: 0.4 };
const OF_SESSIONS: Bm25 = Bm25 { k1: 1.2, b: 0.75 };
/// An event lends its words to those around it, which may answer or explain it.
const CONTEXT: Context = Context {
    before: [0.3, 0.5],
    after: [0.7, 0.5],
    answer: 0.85,
    echo: 0.5,
};
/// What a term is worth in an assistant's reply, which mostly repeats what was asked.
const IN_REPLY: f32 = 0.7;
/// What a term is worth in a heading, or as the start of a longer word.
const PARTIAL: f32 = 0.5;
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

/// Begins a query in which each session is a document.
pub fn scorer<'i>(
    index: &'i Index<'i>,
    of_sessions: Bm25,
    class: impl Fn(ItemClass) -> Class,
    context: Option<Context>,
) -> memwit_index::Scorer<'i> {
    let sessions = index.sources.iter().filter(is_session);
    let mean = mean(sessions.clone().map(Source::words).sum(), sessions.count());
    let documents = index.sources.iter().map(|source| {
        let half_at = of_sessions.half_at(source.words() as f32 / mean);
        (source.items.clone(), is_session(&source).then_some(half_at))
    });
    let class = |number| class(ItemClass(number));
    memwit_index::Scorer::new(&index.reader, documents, class, context)
}

fn is_session(source: &&Source) -> bool {
    source.kind == FileKind::Session
}

fn mean(words: u64, count: usize) -> f32 {
    (words as f32 / count.max(1) as f32).max(1.0)
}

/// Looks up the query's terms, each in every language that some item has.
fn gather<'i>(index: &'i Index<'i>, query: &Query) -> IndexResult<memwit_index::Scorer<'i>> {
    let class = |class: ItemClass| {
        let Size { items, words } = index.sizes[class.voice() as usize];
        Class {
            // Replies use many words, so one that is common in them may be rare in all the rest.
            is_apart: class.voice() == Voice::Reply,
            half_at: OF_ITEMS.half_at(class.words() as f32 / mean(words.into(), items as usize)),
            boost: OF_ITEMS.k1 + 1.0,
            in_document: 1.0,
            asks: class.asks(),
        }
    };
    let mut scorer = scorer(index, OF_SESSIONS, class, Some(CONTEXT));
    let sessions = index.sources.iter().filter(is_session).count();
    let replies = index.sizes[Voice::Reply as usize].items as usize;
    let others = (index.len() as usize).saturating_sub(replies);
    let rarity = |having: [usize; 2]| [idf(others, having[0]), IN_REPLY * idf(replies, having[1])];
    let weigh = |frequency: Frequency| Weights {
        exact: rarity(frequency.exactly),
        partial: rarity(frequency.at_all).map(|rarity| PARTIAL * rarity),
        document: idf(sessions, frequency.documents),
    };

    let lists = [Key::AGENTS, Key::LANGUAGES].map(|start| Key::Prefix(start.to_owned()));
    index.prefetch_keys(query.keys.iter().cloned().chain(lists));
    let used = index.reader.terms(Key::LANGUAGES)?;
    let is_used = |language: &Language| used.contains(&Key::Language(*language).term());
    let languages: Vec<Language> = Language::all().filter(is_used).collect();
    let forms = |key: &Key| {
        let word = query.words.iter().find(|(own, _)| own == key);
        let stem = |&language| Some(Key::Stem(language, terms::stem_in(language, &word?.1)?));
        Vec::from_iter(
            [key.clone()]
                .into_iter()
                .chain(languages.iter().filter_map(stem)),
        )
    };
    let all_forms: Vec<Vec<Key>> = query.keys.iter().map(forms).collect();
    index.prefetch_keys(all_forms.iter().flat_map(|forms| &forms[1..]).cloned());
    for forms in all_forms {
        let forms = forms.iter().map(|key| (key.term(), key.is_prefix()));
        scorer.add_term(&Vec::from_iter(forms), usize::MAX, weigh)?;
    }
    Ok(scorer)
}

/// A source in which the query has found something.
struct Matched {
    /// The [`worth`] of its items, and of its minor ones.
    worth: [f32; 2],
    /// Its score as a session.
    score: f32,
    /// Its part of [`Scorer::matches`].
    matches: std::ops::Range<usize>,
}

/// One query's scores.
pub struct Scorer {
    matches: Vec<Match>,
    sources: Vec<Matched>,
    dated: Option<Vec<bool>>,
    /// In order.
    by_named_agents: Vec<u32>,
    terms: usize,
    best: f32,
    best_session: f32,
}

impl Scorer {
    pub fn new(index: &Index, query: &Query) -> IndexResult<Self> {
        let mut scorer = gather(index, query)?;
        let dated = (!query.periods.is_empty())
            .then(|| index.during(&query.periods))
            .transpose()?;
        let mut matches = Vec::with_capacity(scorer.hits());
        let mut sources = Vec::new();
        for (number, source) in index.sources.iter().enumerate() {
            let start = matches.len();
            let score = scorer.score(number, &mut matches);
            if let (Intent::Happened(_), Some(dated)) = (&query.intent, &dated) {
                let during = source.items.clone().filter(|&item| dated[item as usize]);
                matches.extend(during.map(|item| Match {
                    item,
                    ..Match::default()
                }));
            }
            if matches.len() > start {
                sources.push(Matched {
                    worth: [false, true].map(|is_minor| worth(source.kind, is_minor)),
                    score,
                    matches: start..matches.len(),
                });
            }
        }
        let best = memwit_index::best(&matches);
        let scores = sources.iter().map(|source| source.score);
        Ok(Self {
            best: if best > 0.0 { best } else { 1.0 },
            best_session: scores.fold(f32::MIN_POSITIVE, f32::max),
            matches,
            sources,
            dated,
            by_named_agents: by_named_agents(index, query)?,
            terms: query.keys.len(),
        })
    }

    /// Scores the items that match and are `wanted`, in no particular order.
    #[inline(always)]
    fn scores_of(&self, wanted: impl Fn(&Match) -> bool) -> Vec<Scored> {
        let mut scores = Vec::with_capacity(self.matches.len());
        let mut complete = Vec::new();
        let mut highest = 0.0;
        for source in &self.sources {
            for found in &self.matches[source.matches.clone()] {
                if !wanted(found) {
                    continue;
                }
                let parts = self.explain_in(found, source);
                let score = (parts.words + parts.session + parts.date) * parts.weight;
                if parts.has_every_word {
                    complete.push(scores.len());
                } else if score > highest {
                    highest = score;
                }
                let item = found.item;
                scores.push(Scored { score, item });
            }
        }
        // Whatever its surroundings, an item with every term comes before one without.
        for place in complete {
            scores[place].score += highest;
        }
        scores
    }

    pub fn scores(&self, allowed: Option<&[bool]>) -> Vec<Scored> {
        self.scores_of(|found| allowed.is_none_or(|allowed| allowed[found.item as usize]))
    }

    /// Scores the items of tools that have at least half of the query's terms themselves.
    pub fn actions(&self, is_allowed: &dyn Fn(u32) -> bool) -> Vec<Scored> {
        self.scores_of(|found| {
            is_minor(found) && 2 * usize::from(found.terms) >= self.terms && is_allowed(found.item)
        })
    }

    /// Returns `None` for an item that the query's words did not find.
    pub fn explain(&self, item: u32) -> Option<Explanation> {
        let place = self.matches.iter().position(|found| found.item == item)?;
        let source = self.sources.iter().find(|it| it.matches.contains(&place))?;
        Some(self.explain_in(&self.matches[place], source))
    }

    #[inline(always)]
    fn explain_in(&self, found: &Match, source: &Matched) -> Explanation {
        let words = found.score;
        let setting = source.score / self.best_session * self.best;
        let mut parts = Explanation {
            words,
            // An item is its own setting if that is better, so no session lifts another above the best.
            session: SESSION * larger(setting, words),
            date: 0.0,
            has_every_word: usize::from(found.terms) == self.terms,
            weight: source.worth[usize::from(is_minor(found))],
        };
        if let Some(dated) = &self.dated
            && dated[found.item as usize]
        {
            parts.date = NAMED_DATE * self.best;
            parts.weight *= 2.0;
        }
        let agents = &self.by_named_agents;
        if !agents.is_empty() && agents.binary_search(&found.item).is_ok() {
            parts.weight *= NAMED_AGENT;
        }
        parts
    }
}

#[inline(always)]
fn is_minor(found: &Match) -> bool {
    matches!(found.class, Some(class) if ItemClass(class).voice() == Voice::Minor)
}

/// Finds, in order, the items of the agents that the query names.
pub fn by_named_agents(index: &Index, query: &Query) -> IndexResult<Vec<u32>> {
    let mut items = Vec::new();
    for term in index.reader.terms(Key::AGENTS)? {
        let name = terms::wording(&term);
        if name != " " && query.wording.contains(&name) {
            items.extend(index.items(&Key::Term(term))?);
        }
    }
    items.sort();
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
