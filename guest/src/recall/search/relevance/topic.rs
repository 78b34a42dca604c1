//! What a prompt is about: its terms, and how much each one says.

use std::cmp::Reverse;
use std::sync::LazyLock;

use crate::base::text::cut_bytes;
use crate::recall::search::english;
use crate::recall::search::grammar::Grammar;
use crate::recall::search::terms::{self, TermKind, WordMap};

/// The most that is read of a text, from its beginning.
const READ_BYTES: usize = 12 << 10;
/// An everyday word counts this much of what its rarity would give it.
const EVERYDAY_SHARE: f32 = 0.15;

/// People say these to an agent whatever the subject is. A young memory cannot tell so by counting.
const EVERYDAY: &str = "\
    yes no not ok okay yeah yep sure thanks please good great nice fine right look go ahead continue proceed try \
    now next one two three first last new let make use need want like think know see get give take put keep help \
    tell show say explain write read work way thing something anything everything nothing still only actually \
    maybe well much many few out up down over back off through between without same different another instead \
    even really long time day week add change update fix check run test commit push review implement plan \
    following create remove delete rename open start stop finish set find move call name suggest draft code file \
    function line error issue problem bug pr branch main fail pass hi hello hey sorry";

static EVERYDAY_STEMS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let stems = EVERYDAY.split(' ').map(english::stem);
    stems.map(String::from).collect()
});

pub struct Term {
    pub stem: String,
    /// About 1 for a word that only one session or fact has.
    pub weight: f32,
}

pub struct Topic {
    pub terms: Vec<Term>,
    /// For each run of letters seen, a bitmask of the terms in it. Cached, as stemming is most of
    /// the work.
    runs: WordMap<String, u64>,
}

impl Topic {
    /// Takes the terms that `text` has most often, `most` of them and never more than 64.
    pub fn of(text: &str, most: usize) -> Self {
        let mut runs = WordMap::<&str, (usize, usize)>::default();
        let text = without_sites(cut_bytes(text, READ_BYTES));
        for (start, run) in terms::runs(&text) {
            runs.entry(run).or_insert((0, start)).0 += 1;
        }
        let mut counts = WordMap::<String, (usize, usize)>::default();
        for (run, (count, start)) in runs {
            terms::of_run(run, &mut |term, kind| {
                if matches!(kind, TermKind::Word | TermKind::Compound) {
                    let seen = counts.entry(term.to_owned()).or_insert((0, start));
                    *seen = (seen.0 + count, seen.1.min(start));
                }
            });
        }
        let mut ranked: Vec<_> = counts
            .into_iter()
            .map(|(stem, (count, start))| (Reverse(count), start, stem))
            .collect();
        ranked.sort();
        let grammar = Grammar::of(&text);
        ranked.retain(|(_, _, stem)| !grammar.has(stem));
        let term = |(_, _, stem): (_, _, String)| {
            let says_little = stem.len() < 2
                || stem.bytes().all(|byte| byte.is_ascii_digit())
                || EVERYDAY_STEMS.contains(&stem);
            let weight = if says_little { EVERYDAY_SHARE } else { 1.0 };
            Term { stem, weight }
        };
        Self {
            terms: ranked.into_iter().take(most.min(64)).map(term).collect(),
            runs: WordMap::default(),
        }
    }

    /// Whether the topic has only everyday words, like those of "yes, go ahead" or "run the tests".
    pub fn is_small_talk(&self) -> bool {
        self.terms.iter().all(|term| term.weight <= EVERYDAY_SHARE)
    }

    /// Returns a bitmask of the topic's terms that `text` has.
    pub fn terms_in(&mut self, text: &str) -> u64 {
        let mut found = 0;
        for (_, run) in terms::runs(text) {
            if let Some(known) = self.runs.get(run) {
                found |= known;
                continue;
            }
            let mut bits = 0;
            terms::of_run(run, &mut |stem, _| {
                let place = self.terms.iter().position(|term| term.stem == stem);
                bits |= place.map_or(0, |place| 1 << place);
            });
            self.runs.insert(run.to_owned(), bits);
            found |= bits;
        }
        found
    }

    /// Takes the weight from the terms that `text` has.
    pub fn discount(&mut self, text: &str) {
        let bits = self.terms_in(cut_bytes(text, READ_BYTES));
        for (place, term) in self.terms.iter_mut().enumerate() {
            if bits >> place & 1 == 1 {
                term.weight = 0.0;
            }
        }
    }

    pub fn weight_of(&self, bits: u64) -> f32 {
        let has = |(place, _): &(usize, &Term)| bits >> place & 1 == 1;
        let terms = self.terms.iter().enumerate().filter(has);
        terms.map(|(_, term)| term.weight).sum()
    }
}

/// Keeps only the end of each web address. The rest is the same for all of a project's tickets.
fn without_sites(text: &str) -> String {
    fn end_of(word: &str) -> &str {
        let Some((_, address)) = word.split_once("://") else {
            return word;
        };
        let mut parts = address.match_indices('/').map(|(at, _)| at);
        let numbered = parts.clone().skip(1).find(|&at| {
            let part = address[at + 1..].split('/').next().unwrap_or_default();
            part.contains(|c: char| c.is_ascii_digit())
        });
        let start = numbered.or_else(|| parts.rfind(|&at| at + 1 < address.len()));
        &address[start.unwrap_or(0)..]
    }
    let words: Vec<&str> = text.split_whitespace().map(end_of).collect();
    words.join(" ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_counts_for_what_it_leads_to() {
        let text = "see https://example.com/shop2/till/pull/88/files and https://example.com/wiki/refunds/ or http://till.test";
        assert_eq!(
            super::without_sites(text),
            "see /88/files and /refunds/ or till.test"
        );
    }
}
