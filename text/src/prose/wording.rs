//! Searching a sentence for the words that show what it is for.

use crate::is_unspaced;

/// Phrases in lower case, which match whole words. One that starts with `, ` matches only at the
/// start of a clause.
pub type Cues = &'static [&'static str];

/// A sentence without what it quotes, ready to be searched for cues.
pub struct Wording {
    /// The sentence in lower case, with `, ` before each clause and a space after each word.
    text: String,
}

impl Wording {
    pub fn of(sentence: &str) -> Self {
        let mut text = String::from(", ");
        let mut closing = None;
        for (at, c) in sentence.char_indices().chain([(sentence.len(), ' ')]) {
            let opens = [('"', '"'), ('`', '`'), ('“', '”'), ('「', '」')]
                .into_iter()
                .find(|(open, _)| *open == c);
            match (closing, opens) {
                (Some(close), _) => closing = Some(close).filter(|&close| close != c),
                (None, Some((_, close))) if sentence[at + c.len_utf8()..].contains(close) => {
                    closing = Some(close);
                    text.push_str(if text.ends_with(' ') { "_ " } else { " _ " });
                }
                _ if matches!(c, '\'' | '’') => text.push('\''),
                _ if c.is_alphanumeric() || c == '_' => text.extend(c.to_lowercase()),
                _ => {
                    text.push_str(if text.ends_with(' ') { "" } else { " " });
                    let ends_clause =
                        matches!(c, ',' | ';' | ':' | '—' | '(' | '，' | '、' | '：' | '；');
                    text.push_str(if ends_clause && !text.ends_with(", ") {
                        ", "
                    } else {
                        ""
                    });
                }
            }
        }
        Self { text }
    }

    /// Yields the text after each occurrence of one of `cues`.
    pub fn after(&self, cues: Cues) -> impl Iterator<Item = &str> {
        cues.iter().flat_map(move |cue| {
            // A sentence is too short to repay the setting up of a substring search.
            let starts = memchr::memchr_iter(cue.as_bytes()[0], self.text.as_bytes());
            let whole = starts
                .filter(move |&at| self.text[at..].starts_with(cue) && self.is_whole(at, cue));
            whole.map(move |at| self.text[at + cue.len()..].trim_start())
        })
    }

    pub fn has(&self, cues: Cues) -> bool {
        self.after(cues).next().is_some()
    }

    pub fn starts_with(&self, cues: Cues) -> bool {
        cues.iter()
            .any(|cue| self.text[2..].starts_with(cue) && self.is_whole(2, cue))
    }

    fn is_whole(&self, at: usize, cue: &str) -> bool {
        cue.starts_with(is_unspaced)
            || ((at == 0 || self.text[..at].ends_with(' '))
                && self.text[at + cue.len()..].starts_with(' '))
    }
}

/// Counts a sentence's words, with two characters to a word in scripts that have no spaces.
pub fn word_count(sentence: &str) -> usize {
    let words = sentence
        .split_whitespace()
        .filter(|word| word.contains(|c: char| c.is_alphanumeric() && !is_unspaced(c)));
    words.count() + sentence.chars().filter(|&c| is_unspaced(c)).count() / 2
}
