//! The words and characters that are only grammar, in languages other than English. A young memory
//! cannot tell them by counting.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::terms::{self, TermKind, WordMap};

/// One of this many words is grammar in any running text.
const WORDS_PER_SIGN: usize = 4;

/// For each stop word, a bitmask of the languages in which it is one.
static STOP_WORDS: LazyLock<WordMap<&str, u64>> = LazyLock::new(|| {
    let mut words = WordMap::default();
    // Growing the map would take most of the time.
    words.reserve(7_000);
    let others = stop_words::available_languages()
        .iter()
        .filter(|it| **it != "en");
    for (place, language) in others.enumerate().take(64) {
        for word in stop_words::get(language) {
            *words.entry(*word).or_default() |= 1 << place;
        }
    }
    words
});

/// The terms of one text that are only grammar.
pub struct Grammar(BTreeSet<String>);

impl Grammar {
    pub fn of(text: &str) -> Self {
        let words = Vec::from_iter(terms::runs(text).map(|(_, run)| run.to_lowercase()));
        let in_english = words
            .iter()
            .filter(|it| super::english::is_common(it))
            .count();
        let mut grammar = BTreeSet::new();
        if in_english * WORDS_PER_SIGN >= words.len() {
            return Self(grammar);
        }
        let languages_of = |word: &String| STOP_WORDS.get(word.as_str()).copied().unwrap_or(0);
        let looked_up = Vec::from_iter(words.iter().map(|word| (word, languages_of(word))));
        let stop_words_in = |language: u32| {
            looked_up
                .iter()
                .filter(move |(_, bits)| bits >> language & 1 == 1)
        };
        let signs = |language| stop_words_in(language).count();
        let (count, language) = (0..64).map(|it| (signs(it), it)).max().unwrap_or_default();
        if count > in_english.max(1) && count * WORDS_PER_SIGN >= words.len() {
            for (word, _) in stop_words_in(language) {
                terms::of_run(word, &mut |term, _| _ = grammar.insert(term.to_owned()));
            }
        }
        Self(grammar)
    }

    /// Japanese writes its endings and particles in hiragana.
    pub fn has(&self, term: &str) -> bool {
        self.0.contains(term) || term.contains(|c| matches!(c, '\u{3041}'..='\u{309f}'))
    }
}

/// Extracts the terms that say what a text is about, in their order.
pub fn subject_terms(text: &str) -> Vec<String> {
    let grammar = Grammar::of(text);
    let mut found = Vec::new();
    terms::of_text(text, &mut |term, kind| {
        let is_subject = kind == TermKind::Word && !grammar.has(term);
        found.extend(is_subject.then(|| term.to_owned()));
    });
    found
}
