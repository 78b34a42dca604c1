//! Telling that a line is a copy of a longer text, although it was cut or has lost words.

use super::{ELLIPSIS, normalise};

/// Shortest text that counts as a copy; a shorter one inside another text may be chance.
const DISTINCTIVE_BYTES: usize = 12;
/// Roughly the shortest length to which a snapshot cuts an item without marking the cut.
pub const UNMARKED_CUT_CHARS: usize = 60;

/// Reduces `text` to the form in which texts are compared.
pub fn comparable(text: &str) -> String {
    normalise(text)
        .to_lowercase()
        .trim_start_matches(ELLIPSIS)
        .trim_end_matches(['.', '!', '。', ' '])
        .to_owned()
}

/// Returns whether `part` is in `text` as whole words, and is long enough for that to mean
/// something.
pub fn holds_words(text: &str, part: &str) -> bool {
    finds(text, part, false)
}

fn finds(text: &str, part: &str, may_end_in_word: bool) -> bool {
    let in_word = |c: char| c.is_ascii_alphanumeric();
    let is_whole = |(at, _)| {
        !text[..at].ends_with(in_word)
            && (may_end_in_word || !text[at + part.len()..].starts_with(in_word))
    };
    part.len() >= DISTINCTIVE_BYTES && text.match_indices(part).any(is_whole)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// A line that may have been made from some other text.
pub struct Excerpt {
    /// The line in [`comparable`] form.
    pub wording: String,
    pub is_cut: bool,
    is_derived: bool,
}

impl Excerpt {
    /// Takes a line without its citations. `is_derived` says that a snapshot or a summary holds it,
    /// and those do more to a text than cut off its end.
    pub fn of(line: &str, is_derived: bool) -> Self {
        let is_cut =
            line.ends_with(ELLIPSIS) || (is_derived && line.chars().count() >= UNMARKED_CUT_CHARS);
        Self {
            wording: comparable(line),
            is_cut,
            is_derived,
        }
    }

    /// Strips a label such as "asked:", which a summary may put in front of what it quotes.
    fn unlabelled(&self) -> &str {
        let labelled = self
            .wording
            .split_once(": ")
            .filter(|(label, _)| !label.contains([' ', '`']));
        labelled
            .map_or(&*self.wording, |(_, rest)| rest)
            .trim_start_matches(ELLIPSIS)
    }

    /// Returns the part of the line whose words must all be in the original.
    pub fn certain_words(&self) -> &str {
        let line = self.unlabelled();
        if self.is_cut {
            line.rsplit_once(' ').map_or(line, |(whole, _)| whole)
        } else {
            line
        }
    }

    /// Returns whether the line was made from `whole`, which is in [`comparable`] form.
    pub fn is_from(&self, whole: &str) -> bool {
        self.wording.len() >= DISTINCTIVE_BYTES
            && ((self.is_cut && whole.starts_with(&self.wording))
                || (self.is_derived && self.restates(whole)))
    }

    fn restates(&self, whole: &str) -> bool {
        let line = self.unlabelled();
        let mut rest = words(whole);
        let leaves_words_out =
            words(line).all(|word| rest.any(|other| other == word)) && words(line).nth(4).is_some();
        let opening = &whole[..whole.floor_char_boundary(2 * DISTINCTIVE_BYTES)];
        let ends_in_its_opening = || {
            !opening.is_empty()
                && line
                    .find(opening)
                    .is_some_and(|at| whole.starts_with(&line[at..]))
        };
        finds(whole, line, self.is_cut)
            || leaves_words_out
            || words(line).eq(words(whole))
            || (self.is_cut && ends_in_its_opening())
    }
}
