//! How plainly each session, fact and commit bears on a topic. Unlike a search's scores, these can
//! be held against a threshold: 1 is about two rare words of a short prompt, found together.

use super::topic::Topic;
use crate::recall::search::index::{Index, Key, Posting, Shape, Source, Tried};
use crate::recall::search::record::Voice;
use crate::recall::search::terms::WordMap;
use crate::storage::layout::FileKind;

/// Rarity is worked out as if there were this many more sessions, none of which has the word.
const UNSEEN_UNITS: f32 = 20.0;
/// BM25's saturation and length penalty. A session has to return to a word to be about it.
const K1: f32 = 4.0;
const B: f32 = 0.85;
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

/// A word that this many items have, and this many for each session, tells no session from another.
/// Reading its postings would be most of the work.
const WIDESPREAD: (usize, usize) = (20_000, 4);

/// A fact or commit that matches.
#[derive(Clone, Copy)]
pub struct Match {
    pub item: u32,
    pub source: u32,
    pub score: f32,
    pub terms: u8,
}

pub struct Evidence {
    /// Scores by source; 0 for a source that is not a session.
    pub sessions: Vec<f32>,
    /// The facts and commits that match.
    pub matches: Vec<Match>,
    /// Scores by item, which rank the messages within one session.
    pub messages: Vec<f32>,
    /// From 0 for a young memory to 1 for a mature one.
    maturity: f32,
}

impl Evidence {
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
pub fn gather(index: &Index, topic: &mut Topic) -> Tried<Evidence> {
    let sources = &index.sources;
    let sessions = sources.iter().filter(|source| is_session(source));
    let session_words: u64 = sessions.clone().map(|source| source.words).sum();
    let mean_words = (session_words as f32 / sessions.count().max(1) as f32).max(1.0);
    let units = |source: &Source| {
        if is_session(source) {
            1
        } else {
            source.items.len()
        }
    };
    let units = sources.iter().map(units).sum::<usize>() as f32 + UNSEEN_UNITS;
    let words: u64 = sources.iter().map(|source| source.words).sum();
    let maturity = ((words as f32 / WORDS.0).ln() / (WORDS.1 / WORDS.0).ln()).clamp(0.0, 1.0);

    let mut tally = Tally::new(index, mean_words);
    let is_widespread =
        |key: &Key| index.estimate(key) > WIDESPREAD.0.max(WIDESPREAD.1 * units as usize);
    let keys = || topic.terms.iter().map(|term| Key::Term(term.stem.clone()));
    let keys: Vec<Option<Key>> = keys()
        .map(|key| Some(key).filter(|key| !is_widespread(key)))
        .collect();
    index.expect_keys(keys.iter().flatten().cloned());
    let mut postings = Vec::new();
    let mut total = 0.0;
    for (term, key) in topic.terms.iter_mut().zip(keys) {
        let Some(key) = key else {
            term.weight = 0.0;
            continue;
        };
        index.postings_into(&key, &mut postings)?;
        let having = tally.count(&postings);
        term.weight *= (units / (having.max(1) as f32 + 0.5)).ln() / (units / 1.5).ln();
        total += term.weight
            * if having == 0 {
                between(UNKNOWN, maturity)
            } else {
                1.0
            };
        tally.add(&postings, term.weight);
    }

    let divisor = total.max(1.0).powf(TOPIC_PENALTY);
    let Tally {
        wholes,
        mut scores,
        terms,
        ..
    } = tally;
    let mut matches = Vec::new();
    let mut best = vec![0.0f32; sources.len()];
    for (place, source) in sources.iter().enumerate() {
        let own = &mut scores[source.items.start as usize..source.items.end as usize];
        if wholes[place] > 0.0 {
            best[place] = own
                .iter()
                .fold(0.0, |best, &score| if score > best { score } else { best })
                / divisor;
        } else if !is_session(source) {
            let matching = source
                .items
                .clone()
                .zip(own)
                .filter(|(_, score)| **score > 0.0);
            matches.extend(matching.map(|(item, score)| Match {
                item,
                source: place as u32,
                score: std::mem::take(score) / divisor,
                terms: terms[&item],
            }));
        }
    }
    let session = |(whole, best): (f32, f32)| {
        if whole > 0.0 {
            WHOLE_SHARE * whole / divisor + MESSAGE_SHARE * best
        } else {
            0.0
        }
    };
    Ok(Evidence {
        sessions: wholes.into_iter().zip(best).map(session).collect(),
        matches,
        messages: scores,
        maturity,
    })
}

struct Tally {
    /// Indexed by source, as are the next two fields. `None` for a source that is not a session.
    norms: Vec<Option<f32>>,
    wholes: Vec<f32>,
    /// How often the current term occurs.
    counts: Vec<f32>,
    /// Indexed by item.
    scores: Vec<f32>,
    /// How many of the terms each fact and commit has.
    terms: WordMap<u32, u8>,
    /// Indexed by [`Shape`].
    penalties: Vec<f32>,
}

impl Tally {
    fn new(index: &Index, mean_words: f32) -> Self {
        let norm = |source: &Source| {
            is_session(source).then(|| K1 * (1.0 - B + B * (source.words as f32 / mean_words)))
        };
        Self {
            norms: index.sources.iter().map(norm).collect(),
            wholes: vec![0.0; index.sources.len()],
            counts: vec![0.0; index.sources.len()],
            scores: vec![0.0; index.len() as usize],
            terms: WordMap::default(),
            penalties: (0..=u8::MAX)
                .map(|shape| length_penalty(Shape(shape).words()))
                .collect(),
        }
    }

    /// Tallies a term's postings, and returns how many sessions, facts and commits have the term.
    fn count(&mut self, postings: &[Posting]) -> usize {
        let mut having = 0;
        for posting in postings {
            let count = &mut self.counts[posting.source as usize];
            having += usize::from(*count == 0.0 || self.norms[posting.source as usize].is_none());
            *count += if posting.shape.voice() == Voice::Minor {
                MINOR_SHARE
            } else {
                1.0
            };
        }
        having
    }

    /// Adds the term that was counted last.
    fn add(&mut self, postings: &[Posting], weight: f32) {
        for posting in postings {
            let source = posting.source as usize;
            let count = std::mem::replace(&mut self.counts[source], 0.0);
            let norm = self.norms[source];
            if let Some(norm) = norm
                && count > 0.0
            {
                self.wholes[source] += weight * count / (count + norm);
            }
            if posting.shape.voice() != Voice::Minor {
                self.scores[posting.item as usize] +=
                    weight / self.penalties[usize::from(posting.shape.0)];
                if norm.is_none() {
                    *self.terms.entry(posting.item).or_default() += 1;
                }
            }
        }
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
