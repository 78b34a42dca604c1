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
    let in_word = |c: char| c.is_ascii_alphanumeric();
    let is_whole =
        |(at, _)| !text[..at].ends_with(in_word) && !text[at + part.len()..].starts_with(in_word);
    part.len() >= DISTINCTIVE_BYTES && text.match_indices(part).any(is_whole)
}

/// How closely a line follows a text, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    None,
    /// The line is a few of the text's words in their order, or has all of them among others.
    Loose,
    /// It is many of them in their order, or was cut a good way into the text.
    Reworded,
    Part,
    Beginning,
    Same,
}

/// A text's words in lower case, each after a space.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
        let text = normalise(text);
        let words = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let spaced: String = words.flat_map(|word| [" ", word]).collect();
        Self(spaced.to_lowercase())
    }

    /// Rates how closely this line follows `text`.
    pub fn likeness(&self, text: &Self) -> Likeness {
        let (line, text) = (&self.0, &text.0);
        let count = |words: &str| words.matches(' ').count();
        let mut rest = text.split(' ');
        if line.is_empty() {
            Likeness::None
        } else if line == text {
            Likeness::Same
        } else if text.starts_with(line) {
            Likeness::Beginning
        } else if text.contains(line) {
            Likeness::Part
        } else if line.split(' ').all(|word| rest.any(|other| other == word)) {
            match count(line) {
                5.. => Likeness::Reworded,
                3.. => Likeness::Loose,
                _ => Likeness::None,
            }
        } else if line.contains(text) && count(text) >= 2 {
            Likeness::Loose
        } else if ends_in_opening(line, text) {
            Likeness::Reworded
        } else {
            Likeness::None
        }
    }

    fn follows(&self, text: &Self, at_least: Likeness) -> bool {
        self.0.len() > DISTINCTIVE_BYTES && self.likeness(text) >= at_least
    }
}

fn ends_in_opening(line: &str, text: &str) -> bool {
    let opening = &text[..text.floor_char_boundary(2 * DISTINCTIVE_BYTES)];
    let start = line.find(opening).filter(|_| opening != text);
    start.is_some_and(|at| text.starts_with(&line[at..]))
}

/// A line that may have been made from some other text.
pub struct Excerpt {
    /// The line in [`comparable`] form, without a label such as "asked:", which a summary may put
    /// in front of what it quotes.
    quoted: String,
    quoted_words: Words,
    /// The words of the whole line. What looks like a label may be the start of the text.
    words: Words,
    is_cut: bool,
    is_derived: bool,
}

impl Excerpt {
    /// Takes a line without its citations. `is_derived` says that a snapshot or a summary holds it,
    /// and those do more to a text than cut off its end.
    pub fn of(line: &str, is_derived: bool) -> Self {
        let is_long = line.chars().count() >= UNMARKED_CUT_CHARS;
        let wording = comparable(line);
        let labelled = wording.split_once(": ");
        let labelled = labelled.filter(|(label, _)| !label.contains([' ', '`']));
        let quoted = labelled.map_or(&*wording, |(_, rest)| rest);
        Self {
            quoted: quoted.trim_start_matches(ELLIPSIS).to_owned(),
            quoted_words: Words::of(quoted),
            words: Words::of(line),
            is_cut: line.ends_with(ELLIPSIS) || (is_derived && is_long),
            is_derived,
        }
    }

    /// Returns the part of the line whose words must all be in the original.
    pub fn certain_words(&self) -> &str {
        let last_space = self.quoted.rfind(' ').filter(|_| self.is_cut);
        &self.quoted[..last_space.unwrap_or(self.quoted.len())]
    }

    /// Returns whether the line is `text` with its end cut off.
    pub fn is_cut_from(&self, text: &Words) -> bool {
        self.is_cut && self.words.follows(text, Likeness::Beginning)
    }

    /// Returns whether the line was made from `text`.
    pub fn is_from(&self, text: &Words) -> bool {
        let restates = || {
            self.quoted_words.follows(text, Likeness::Reworded)
                || (!text.0.is_empty() && [&self.quoted_words, &self.words].contains(&text))
        };
        self.is_cut_from(text) || (self.is_derived && restates())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str =
        "Move the old invoices to object storage, because the disk keeps filling up.";

    #[test]
    fn a_line_is_rated_by_how_much_of_the_text_it_keeps() {
        for (line, likeness) in [
            (&*TEXT.to_uppercase(), Likeness::Same),
            ("Move the old invo...", Likeness::Beginning),
            ("Move the old invoices", Likeness::Beginning),
            ("the disk keeps filling", Likeness::Part),
            ("Move invoices to object storage", Likeness::Reworded),
            ("We said: move the old invoices to obj", Likeness::Reworded),
            ("Move the invoices", Likeness::Loose),
            (&format!("{TEXT} Do it today."), Likeness::Loose),
            ("storage object to invoices old", Likeness::None),
            ("Move up", Likeness::None),
            ("...", Likeness::None),
        ] {
            let found = Words::of(line).likeness(&Words::of(TEXT));
            assert_eq!(found, likeness, "{line}");
        }
    }

    #[test]
    fn a_label_hides_no_copy_and_may_be_the_start_of_one() {
        let labelled = Excerpt::of("Decision: the disk keeps filling", true);
        assert!(labelled.is_from(&Words::of(TEXT)));
        for start in ["Fixed", "Error:"] {
            let line = Excerpt::of(&format!("{start} {}", &TEXT[..65]), true);
            assert!(line.is_cut_from(&Words::of(&format!("{start} {TEXT}"))));
        }
    }

    #[test]
    fn what_somebody_wrote_is_a_copy_only_if_it_says_that_it_was_cut() {
        let is_from = |line, is_derived| Excerpt::of(line, is_derived).is_from(&Words::of(TEXT));
        assert!(is_from("Move the old invoices", true) && !is_from("Move the old invoices", false));
        assert!(is_from("Move the old invoices...", false));
        assert!(!Excerpt::of("Move the old invoices", true).is_cut_from(&Words::of(TEXT)));
        assert!(!is_from("Move the...", true));
        assert!(Excerpt::of("Ship it.", true).is_from(&Words::of("ship it")));
    }
}
