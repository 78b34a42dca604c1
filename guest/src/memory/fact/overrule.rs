//! Telling that what a person says now takes back an earlier fact. In doubt, both stand.

use std::collections::BTreeSet;

use crate::base::prose::{Cues, Wording};
use crate::base::text::significant_words;

/// What is turned down follows these in a rule.
const REPLACING: Cues = &[
    "instead of",
    "rather than",
    ", not",
    "and not",
    "moved from",
    "switched from",
    "anstatt",
    "statt",
    "au lieu de",
    "en vez de",
];
/// What is taken back follows these in any statement.
const WITHDRAWING: Cues = &[
    "stop using",
    "no longer",
    "forget what i said about",
    "ignore what i said about",
    "disregard what i said about",
];
/// It follows these too, if the statement also has a word of [`BY_NAME`].
const DROPPING: Cues = &[
    ", forget",
    ", ignore",
    ", drop",
    ", disregard",
    ", scrap",
    "please forget",
    "can forget",
    "don't use",
    "do not use",
    "don't need",
];
const BY_NAME: Cues = &["rule", "preference", "anymore", "any more"];
const CORRECTING: Cues = &["actually", "sorry", "correction", "no", "i meant", "oops"];
const NEGATING: Cues = &[
    "never",
    "not",
    "don't",
    "no",
    "avoid",
    "stop",
    "instead of",
    "rather than",
];
/// These carry no subject of their own in such a statement.
const FRAME: &str = "rule preference anymore more need needed never always don't longer going forward future please remember actually sorry correction";

/// This is one typed statement, as a test for the facts that it overrules.
pub struct Overruling {
    words: Vec<String>,
    subject: BTreeSet<String>,
    rejected: Vec<BTreeSet<String>>,
    is_rule: bool,
    is_negative: bool,
    corrects: bool,
}

fn subject(text: &str) -> BTreeSet<String> {
    &significant_words(text) - &significant_words(FRAME)
}

/// Gives a statement's words from its first one of substance on.
fn words(text: &str) -> Vec<String> {
    let words = text.split_whitespace().map(|word| {
        word.trim_matches(|c: char| !c.is_alphanumeric())
            .to_lowercase()
    });
    words
        .skip_while(|word| word != "use" && subject(word).is_empty())
        .collect()
}

impl Overruling {
    /// Gives None for a statement that can take nothing back.
    pub fn of(statement: &str, is_rule: bool) -> Option<Self> {
        let wording = Wording::of(&statement.replace('`', ""));
        let mut rejected: Vec<&str> = wording.after(WITHDRAWING).collect();
        rejected.extend(wording.after(REPLACING).filter(|_| is_rule));
        rejected.extend(wording.after(DROPPING).filter(|_| wording.has(BY_NAME)));
        let object = |rest: &str| {
            subject(
                rest.split(',')
                    .next()
                    .and_then(|clause| clause.split(" to ").find(|part| !subject(part).is_empty()))
                    .unwrap_or_default(),
            )
        };
        let rejected: Vec<_> = rejected
            .into_iter()
            .map(object)
            .filter(|words| !words.is_empty())
            .collect();
        let corrects = wording.starts_with(CORRECTING);
        (is_rule || corrects || !rejected.is_empty()).then(|| Self {
            words: words(statement),
            subject: subject(statement),
            rejected,
            is_rule,
            is_negative: wording.has(NEGATING) && !corrects,
            corrects,
        })
    }

    /// Says whether it gives an earlier fact another value, and so has to be kept in its place.
    pub fn corrects(&self, earlier: &str) -> bool {
        let earlier = words(earlier);
        let differing: Vec<usize> = (0..earlier.len())
            .filter(|&place| self.words.get(place) != Some(&earlier[place]))
            .collect();
        let chooses = self.is_rule
            && !self.is_negative
            && self.words.first().is_some_and(|verb| verb == "use")
            && differing == [1];
        earlier.len() == self.words.len()
            && earlier.len() >= 4
            && differing.len() == 1
            && (self.corrects || chooses)
    }

    pub fn overrules(&self, earlier: &str) -> bool {
        let wording = Wording::of(earlier);
        let is_negative = wording.has(NEGATING);
        let said = subject(earlier);
        // What the earlier fact itself turns down is not what it stands for.
        let turned_down: BTreeSet<String> = wording.after(REPLACING).flat_map(subject).collect();
        let stands_for = &said - &turned_down;
        let agrees =
            is_negative && turned_down.is_empty() && !self.rejected.is_empty() && self.is_rule;
        let is_rejected = !agrees
            && self
                .rejected
                .iter()
                .any(|words| words.is_subset(&stands_for) && stands_for.len() <= words.len() + 4);
        let is_opposite = self.is_rule
            && is_negative != self.is_negative
            && !said.is_empty()
            && said == self.subject;
        is_rejected || is_opposite || self.corrects(earlier)
    }
}
