//! How plainly each session, fact and commit bears on a topic. Unlike a search's scores, these can
//! be held against a threshold: 1 is about two rare words of a short prompt, found together.

use super::topic::Topic;
use crate::recall::search::index::{Index, Key, Source, Tried};
use crate::recall::search::record::Role;
use crate::storage::layout::FileKind;

/// Rarity is worked out as if there were this many more sessions, none of which has the word.
const UNSEEN_UNITS: f32 = 20.0;
/// This is BM25's saturation and length penalty. A session has to return to a word to be about it.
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
/// A word that no session has shows a new subject, but only if the memory has most words. This is
/// its weight in a young one and in a mature one.
const UNKNOWN: (f32, f32) = (0.5, 3.0);

/// This is one message, fact or commit.
#[derive(Clone, Copy)]
pub struct Match {
    pub item: u32,
    pub source: u32,
    pub score: f32,
    pub terms: u8,
}

pub struct Evidence {
    /// This is indexed by source. One that is no session has 0.
    pub sessions: Vec<f32>,
    pub matches: Vec<Match>,
    /// This goes from 0 for a young memory to 1 for a mature one.
    maturity: f32,
}

impl Evidence {
    /// Gives a value between those for a young memory and for a mature one.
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

    let mut wholes = vec![0.0; sources.len()];
    let mut counts = vec![0.0f32; sources.len()];
    let mut matches: Vec<Match> = Vec::new();
    // This has each item's place in `matches`, counted from 1.
    let mut places = vec![0u32; index.len() as usize];
    let mut total = 0.0;
    index.expect_keys(topic.terms.iter().map(|term| Key::Term(term.stem.clone())));
    for term in &mut topic.terms {
        let postings = index.postings(&Key::Term(term.stem.clone()))?;
        let mut having = 0.0f32;
        for posting in &postings {
            let count = &mut counts[posting.source as usize];
            let is_new = *count == 0.0 || !is_session(&sources[posting.source as usize]);
            having += f32::from(is_new);
            *count += if posting.shape.is(Role::Minor) {
                MINOR_SHARE
            } else {
                1.0
            };
        }
        term.weight *= (units / (having.max(1.0) + 0.5)).ln() / (units / 1.5).ln();
        if postings.is_empty() {
            total += term.weight * between(UNKNOWN, maturity);
            continue;
        }
        total += term.weight;
        for posting in postings {
            let source = posting.source as usize;
            let count = std::mem::take(&mut counts[source]);
            if count > 0.0 && is_session(&sources[source]) {
                let length = sources[source].words as f32 / mean_words;
                wholes[source] += term.weight * count / (count + K1 * (1.0 - B + B * length));
            }
            if posting.shape.is(Role::Minor) {
                continue;
            }
            let place = &mut places[posting.item as usize];
            if *place == 0 {
                matches.push(Match {
                    item: posting.item,
                    source: posting.source,
                    score: 0.0,
                    terms: 0,
                });
                *place = matches.len() as u32;
            }
            let found = &mut matches[*place as usize - 1];
            found.score += term.weight / length_penalty(posting.shape.words());
            found.terms += 1;
        }
    }

    let divisor = total.max(1.0).powf(TOPIC_PENALTY);
    let mut best = vec![0.0f32; sources.len()];
    for found in &mut matches {
        found.score /= divisor;
        best[found.source as usize] = found.score.max(best[found.source as usize]);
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
        maturity,
    })
}

fn length_penalty(words: u32) -> f32 {
    let times = words as f32 / SHORT_WORDS;
    if times > 1.0 {
        1.0 + LENGTH_PENALTY * times.ln()
    } else {
        1.0
    }
}
