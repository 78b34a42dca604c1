//! A rough measure of whether one text says what another does, for checking a model's reply.

use std::collections::BTreeSet;

const FILLER: &[&str] = &[
    "about", "after", "all", "also", "always", "and", "any", "are", "been", "before", "but", "can",
    "does", "for", "from", "has", "have", "into", "its", "must", "not", "now", "only", "our",
    "should", "than", "that", "the", "their", "them", "then", "there", "they", "this", "use",
    "used", "user", "uses", "using", "was", "were", "when", "which", "will", "with", "would",
    "you",
];

/// Collects the words that carry meaning, cut to five letters so that endings do not count. Scripts
/// written without spaces yield pairs of characters.
pub fn significant_words(text: &str) -> BTreeSet<String> {
    let mut words = BTreeSet::new();

    for run in text.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
        for word in run.split(is_unspaced) {
            if (word.len() > 2 || word.contains(|c: char| c.is_ascii_digit()))
                && !FILLER.contains(&word)
            {
                let length = if word.contains(|c: char| c.is_ascii_digit()) {
                    usize::MAX
                } else {
                    5
                };
                words.insert(
                    word.strip_suffix('s')
                        .unwrap_or(word)
                        .chars()
                        .take(length)
                        .collect(),
                );
            }
        }
        let characters: Vec<char> = run.chars().filter(|&c| is_unspaced(c)).collect();
        words.extend(characters.windows(2).map(String::from_iter));
    }
    words
}

/// Computes the share of `words` that `other` has too; 1 if there are none.
pub fn overlap(words: &BTreeSet<String>, other: &BTreeSet<String>) -> f64 {
    if words.is_empty() {
        1.0
    } else {
        words.iter().filter(|word| other.contains(*word)).count() as f64 / words.len() as f64
    }
}

/// Returns whether `c` is of a script that spaces do not divide into words: Chinese, Japanese,
/// Korean (whose particles join the word), Thai, Lao, Burmese or Khmer.
pub fn is_unspaced(c: char) -> bool {
    is_ideograph(c)
        || matches!(c, '\u{3041}'..='\u{30ff}' | '\u{ac00}'..='\u{d7af}')
        || matches!(c, '\u{e01}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}

pub fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3005}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}
