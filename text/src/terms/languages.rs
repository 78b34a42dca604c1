//! Stems in the languages other than English.
//!
//! A script that one language stands for is stemmed word by word, in items and queries alike. In
//! the Latin script an item's language is told by its small words, and a query, which is too short
//! for that, is stemmed in every language that some item has.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMapExt;
use rust_stemmers::{Algorithm, Stemmer};

use super::english;

/// One of this many words has to be a sign of the language.
const WORDS_PER_SIGN: usize = 8;
/// How many of a text's first words are enough to tell its language.
const SAMPLE_WORDS: usize = 48;

/// Each has its commonest words, and the letters that English lacks.
#[rustfmt::skip]
const LATIN: [(Algorithm, &str, &str); 13] = [
    (Algorithm::Danish, "og er ikke til af med det på en et skal vi altid aldrig", "æøå"),
    (Algorithm::Dutch, "de het een en van niet voor met op zijn wordt worden altijd nooit", ""),
    (Algorithm::Finnish, "ja ei ovat että kun aina koskaan kanssa tai myös", "äö"),
    (Algorithm::French, "le la les de des du un une est sont et pas pour dans avec sur nous toujours jamais", "àâçéèêîôùû"),
    (Algorithm::German, "der die das den dem ein eine und nicht ist sind wird werden mit für im auf von zu wir immer nie", "äöüß"),
    (Algorithm::Hungarian, "az és nem egy hogy van kell mindig soha", "áéíóöőúüű"),
    (Algorithm::Italian, "il lo la le gli di del della nel un una che non per con sono sempre mai", "àèìòù"),
    (Algorithm::Norwegian, "og er ikke til av med det på en et skal vi alltid aldri", "æøå"),
    (Algorithm::Portuguese, "os de da das dos em um uma que não para com são sempre nunca", "ãõçáéêíóôú"),
    (Algorithm::Romanian, "și în este sunt nu de la cu pentru un pe mereu niciodată", "ăâîșțşţ"),
    (Algorithm::Spanish, "el la los las de del en un una que es se para con por siempre nunca", "ñáéíóú"),
    (Algorithm::Swedish, "och är inte till av med det på en ett ska att vi alltid aldrig", "åäö"),
    (Algorithm::Turkish, "ve bir bu için ile değil her asla", "çğıöşü"),
];

/// For each small word, a bitmask of the languages that it belongs to.
static SMALL_WORDS: LazyLock<foldhash::HashMap<&str, u16>> = LazyLock::new(|| {
    let mut words = foldhash::HashMap::new();
    for (place, (_, own, _)) in LATIN.iter().enumerate() {
        for word in own.split(' ') {
            *words.entry(word).or_default() |= 1 << place;
        }
    }
    words
});

/// A language in the Latin script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language(pub usize);

impl Language {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..LATIN.len()).map(Self)
    }

    /// Detects the languages with the most signs in `words`; none if English has as many.
    pub fn of<'t>(words: impl Iterator<Item = &'t str>) -> Vec<Self> {
        let words: Vec<String> = words.take(SAMPLE_WORDS).map(str::to_lowercase).collect();
        let mut signs = [0; LATIN.len()];
        for word in &words {
            let bits = SMALL_WORDS.get(word.as_str()).copied().unwrap_or(0);
            if bits == 0 && word.is_ascii() {
                continue;
            }
            for (place, (_, _, letters)) in LATIN.iter().enumerate() {
                let has_letter = word.contains(|letter| letters.contains(letter));
                signs[place] += usize::from(bits >> place & 1 == 1 || has_letter);
            }
        }
        let most = signs.into_iter().max().unwrap_or(0);
        let in_english = || words.iter().filter(|word| english::is_common(word)).count();
        if most == 0 || most * WORDS_PER_SIGN < words.len() || most <= in_english() {
            return Vec::new();
        }
        Self::all()
            .filter(|language| signs[language.0] == most)
            .collect()
    }

    /// Returns `None` for a name in code, a number or a word too short to have an ending.
    pub fn stem(self, word: &str) -> Option<String> {
        let is_word = word.chars().all(char::is_alphabetic) && word.chars().count() > 3;
        let stemmer = Stemmer::create(LATIN[self.0].0);
        is_word.then(|| stemmer.stem(&word.to_lowercase()).into_owned())
    }
}

/// Stems a word in lower case by its script, and as English in the Latin one.
pub fn stem(word: &str) -> Cow<'_, str> {
    let algorithm = match word.chars().next() {
        Some('\u{370}'..='\u{3ff}') => Algorithm::Greek,
        Some(letter) if is_cyrillic(letter) => Algorithm::Russian,
        Some('\u{600}'..='\u{6ff}') => Algorithm::Arabic,
        Some('\u{b80}'..='\u{bff}') => Algorithm::Tamil,
        _ => return english::stem(word),
    };
    let stem = Stemmer::create(algorithm).stem(word);
    if stem.is_empty() { word.into() } else { stem }
}

pub fn is_cyrillic(letter: char) -> bool {
    matches!(letter, '\u{400}'..='\u{4ff}')
}
