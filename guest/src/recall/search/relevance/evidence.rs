//! How plainly each session, fact and commit bears on a topic. Unlike a search's scores, these can
//! be held against a threshold: 1 is about two rare words of a short prompt, found together.

use std::cell::RefCell;

use memwit_index::{Bm25, Class, Frequency, Scorer, Weights};

use super::topic::Topic;
use crate::recall::search::index::{Index, IndexResult, ItemClass, Key, Source};
use crate::recall::search::record::Voice;
use crate::recall::search::score;
use crate::storage::layout::FileKind;

/// Rarity is worked out as if there were this many more sessions, none of which has the word.
const UNSEEN_UNITS: f32 = 20.0;
/// A session has to return to a word to be about it.
const OF_SESSIONS: Bm25 = Bm25 { k1: 4.0, b: 0.85 };
/// A word in a tool's call counts this much of one in a message.
const MINOR_SHARE: f32 = 0.5;
/// A session's score is these shares of its words as a whole, and of its best message.
const WHOLE_SHARE: f32 = 0.9;
const MESSAGE_SHARE: f32 = 0.3;
/// A longer message has more words by chance.
const SHORT_WORDS: f32 = 40.0;
const LENGTH_PENALTY: f32 = 0.3;
/// The score is divided by this power of the topic's weight, since a long prompt matches more.
const TOPIC_PENALTY: f32 = 0.35;
/// A memory is young at the first number of words, and mature at the second.
const WORDS: (f32, f32) = (300.0, 300_000.0);
/// The weight of a word that no session has, in a young memory and in a mature one. Such a word
/// shows a new subject, but only once the memory has most words.
const UNKNOWN: (f32, f32) = (0.5, 3.0);

/// A word that more than this many items have, and more than one for each session, tells no session
/// from another. Reading its postings would be most of the work.
const WIDESPREAD: usize = 4096;

/// A fact or commit that matches.
#[derive(Clone, Copy)]
pub struct Match {
    pub item: u32,
    pub source: u32,
    pub score: f32,
    pub terms: u8,
}

pub struct Evidence<'i> {
    /// Scores by source; 0 for a source that is not a session.
    pub sessions: Vec<f32>,
    /// The facts and commits that match.
    pub matches: Vec<Match>,
    /// A message that meaning has found, and that is its session's best whatever its words.
    pub nearest: Option<u32>,
    scorer: RefCell<Scorer<'i>>,
    /// From 0 for a young memory to 1 for a mature one.
    maturity: f32,
}

impl Evidence<'_> {
    /// Lists the messages of a session that match, each with a score that ranks it among them.
    pub fn messages(&self, index: &Index, source: usize) -> Vec<(f32, u32)> {
        let mut matches = Vec::new();
        self.scorer.borrow_mut().score(source, &mut matches);
        matches.retain(|found| found.score > 0.0 && Some(found.item) != self.nearest);
        matches.sort_by_key(|found| found.item);
        let nearest = self
            .nearest
            .filter(|it| index.sources[source].items.contains(it));
        let matches = matches.iter().map(|found| (found.score, found.item));
        matches
            .chain(nearest.map(|item| (f32::MAX, item)))
            .collect()
    }

    /// Interpolates between the values for a young memory and for a mature one.
    pub fn by_maturity(&self, ends: (f32, f32)) -> f32 {
        between(ends, self.maturity)
    }
}

fn between((young, mature): (f32, f32), maturity: f32) -> f32 {
    young + maturity * (mature - young)
}

fn is_session(source: &Source) -> bool {
    source.kind == FileKind::Session
}

/// Weighs the topic's terms by their rarity, and gathers the evidence for it.
pub fn gather<'i>(index: &'i Index<'i>, topic: &mut Topic) -> IndexResult<Evidence<'i>> {
    let sources = &index.sources;
    let units = |source: &Source| {
        if is_session(source) {
            1
        } else {
            source.items.len()
        }
    };
    let units = sources.iter().map(units).sum::<usize>() as f32 + UNSEEN_UNITS;
    let words: u64 = sources.iter().map(Source::words).sum();
    let maturity = ((words as f32 / WORDS.0).ln() / (WORDS.1 / WORDS.0).ln()).clamp(0.0, 1.0);

    let mut scorer = score::scorer(index, OF_SESSIONS, class, None);
    index.prefetch_keys(topic.terms.iter().map(|term| Key::Term(term.stem.clone())));
    let most = WIDESPREAD.max(units as usize);
    let mut total = 0.0;
    for term in &mut topic.terms {
        let forms = [(term.stem.clone(), false)];
        let is_telling = scorer.add_term(&forms, most, |found: Frequency| {
            let having = found.documents + found.other_items;
            term.weight *= (units / (having.max(1) as f32 + 0.5)).ln() / (units / 1.5).ln();
            total += match having {
                0 => term.weight * between(UNKNOWN, maturity),
                _ => term.weight,
            };
            Weights {
                exact: [term.weight; 2],
                partial: [term.weight; 2],
                document: term.weight,
            }
        })?;
        if !is_telling {
            term.weight = 0.0;
        }
    }

    let divisor = total.max(1.0).powf(TOPIC_PENALTY);
    let mut sessions = vec![0.0; sources.len()];
    let mut matches = Vec::new();
    let mut own = Vec::new();
    for (place, source) in sources.iter().enumerate() {
        own.clear();
        let whole = scorer.score(place, &mut own);
        if whole > 0.0 {
            let best = memwit_index::best(&own);
            sessions[place] = (WHOLE_SHARE * whole + MESSAGE_SHARE * best) / divisor;
        } else if !is_session(source) {
            matches.extend(own.iter().filter(|it| it.score > 0.0).map(|it| Match {
                item: it.item,
                source: place as u32,
                score: it.score / divisor,
                terms: it.terms,
            }));
        }
    }
    Ok(Evidence {
        sessions,
        matches,
        nearest: None,
        scorer: RefCell::new(scorer),
        maturity,
    })
}

/// An item has a word or not, however often. A tool's call counts only towards its session.
fn class(class: ItemClass) -> Class {
    let (boost, in_document) = match class.voice() {
        Voice::Minor => (0.0, MINOR_SHARE),
        _ => (1.0 / length_penalty(class.words()), 1.0),
    };
    Class {
        boost,
        in_document,
        ..Class::default()
    }
}

fn length_penalty(words: u32) -> f32 {
    let times = words as f32 / SHORT_WORDS;
    if times > 1.0 {
        1.0 + LENGTH_PENALTY * times.ln()
    } else {
        1.0
    }
}
