//! English words: which are too common to search for, and the stem of the rest.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};

/// Common words, sorted.
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "a", "about", "after", "again", "all", "also", "am", "an", "and", "any", "are", "aren", "as", "at", "be",
    "because", "been", "before", "being", "both", "but", "by", "can", "could", "d", "did", "didn", "do",
    "does", "doesn", "doing", "don", "done", "during", "each", "for", "from", "had", "has", "have", "having",
    "he", "her", "here", "hers", "herself", "him", "himself", "his", "how", "i", "if", "in", "into", "is",
    "isn", "it", "its", "itself", "just", "ll", "m", "me", "might", "more", "most", "my", "myself", "of",
    "on", "or", "other", "our", "ours", "re", "s", "shall", "she", "should", "so", "some", "such", "t",
    "than", "that", "the", "their", "theirs", "them", "themselves", "then", "there", "these", "they", "this",
    "those", "to", "too", "us", "ve", "very", "was", "wasn", "we", "were", "what", "when", "where", "which",
    "while", "who", "whom", "whose", "why", "will", "with", "would", "you", "your", "yours",
];

/// Forms that no suffix rule reaches, sorted. Those with a second common meaning (left, bit) are
/// left out.
#[rustfmt::skip]
const IRREGULAR: &[(&str, &str)] = &[
    ("ate", "eat"), ("became", "become"), ("began", "begin"), ("begun", "begin"), ("bought", "buy"),
    ("broke", "break"), ("broken", "break"), ("brought", "bring"), ("built", "build"), ("came", "come"),
    ("caught", "catch"), ("children", "child"), ("chose", "choose"), ("chosen", "choose"), ("drawn", "draw"),
    ("drew", "draw"), ("driven", "drive"), ("drove", "drive"), ("eaten", "eat"), ("fell", "fall"),
    ("felt", "feel"), ("flew", "fly"), ("forgot", "forget"), ("forgotten", "forget"), ("found", "find"),
    ("froze", "freeze"), ("frozen", "freeze"), ("gave", "give"), ("given", "give"), ("goes", "go"),
    ("gone", "go"), ("got", "get"), ("gotten", "get"), ("grew", "grow"), ("grown", "grow"),
    ("heard", "hear"), ("held", "hold"), ("hid", "hide"), ("hidden", "hide"), ("hung", "hang"),
    ("indices", "index"), ("kept", "keep"), ("knew", "know"), ("known", "know"), ("learnt", "learn"),
    ("led", "lead"), ("lost", "lose"), ("made", "make"), ("meant", "mean"), ("men", "man"), ("met", "meet"),
    ("paid", "pay"), ("people", "person"), ("ran", "run"), ("rebuilt", "rebuild"), ("rewritten", "rewrite"),
    ("rewrote", "rewrite"), ("said", "say"), ("sang", "sing"), ("saw", "see"), ("seen", "see"),
    ("sent", "send"), ("shot", "shoot"), ("shown", "show"), ("slept", "sleep"), ("sold", "sell"),
    ("spent", "spend"), ("spoke", "speak"), ("spoken", "speak"), ("taken", "take"), ("taught", "teach"),
    ("thought", "think"), ("threw", "throw"), ("thrown", "throw"), ("told", "tell"), ("took", "take"),
    ("understood", "understand"), ("went", "go"), ("women", "woman"), ("won", "win"), ("wore", "wear"),
    ("written", "write"), ("wrote", "write"),
];

/// `word` is in lower case, here and below.
pub fn is_common(word: &str) -> bool {
    COMMON.binary_search(&word).is_ok()
}

pub fn stem(word: &str) -> Cow<'_, str> {
    if !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word.into();
    }
    let irregular = IRREGULAR.binary_search_by_key(&word, |(form, _)| form);
    Stemmer::create(Algorithm::English).stem(irregular.map_or(word, |place| IRREGULAR[place].1))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_lists_are_sorted() {
        assert!(super::COMMON.is_sorted() && super::IRREGULAR.is_sorted());
    }
}
