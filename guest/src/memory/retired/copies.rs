//! Finds where a text repeats a statement whole, as opposed to using the same words in another.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use crate::base::id::Id;
use crate::base::markdown::strip_marker;
use crate::base::text;
use crate::storage::layout::Scope;

/// Phrases with which a person asks for the statement that follows to be kept.
const LEAD_INS: [&str; 6] = [
    "please remember that ",
    "remember that ",
    "remember: ",
    "remember, ",
    "note that ",
    "note: ",
];
/// Labels that a summary puts before a statement that it repeats.
const LABELS: [&str; 10] = [
    "User: ",
    "Asked: ",
    "Goal: ",
    "Open: ",
    "To do: ",
    "Unsolved: ",
    "Fixed: ",
    "Fixed ",
    "Committed: ",
    "path: ",
];
const STOPS: [char; 4] = ['.', '!', '。', '！'];
const SENTENCE_ENDS: [char; 6] = ['.', '!', '?', '。', '！', '？'];
const QUOTES: [char; 11] = ['"', '\'', '“', '”', '„', '‘', '’', '«', '»', '「', '」'];
const MARKUP: [char; 3] = ['*', '`', '\\'];

/// What must stand on both sides of some words for them to be a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounds {
    /// The words are a sentence of their own.
    Sentence,
    /// The words may also stand between quotation marks, or after a colon.
    Quotation,
    /// Word boundaries, which are enough only in the very event that a fact was made from.
    Words,
}

/// Reduces a statement to the form that is searched for: without its case, spacing, markup, lead-in
/// and full stop.
pub fn wording(statement: &str) -> String {
    let folded = fold(statement, |_| {});
    let bare = folded.trim().trim_end_matches(STOPS).trim_end();
    let led = LEAD_INS.iter().find_map(|lead| bare.strip_prefix(lead));
    led.unwrap_or(bare).to_owned()
}

/// Strips the label that a summary put before its line.
pub fn unlabelled(line: &str) -> &str {
    let labelled = LABELS.iter().find_map(|label| line.strip_prefix(label));
    labelled.unwrap_or(line)
}

/// Folds the case, spacing and markup of `text`. Calls `note` with the offset in `text` of the
/// character behind each byte of the result.
fn fold(text: &str, mut note: impl FnMut(usize)) -> String {
    let mut folded = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let before = folded.len();
        if c.is_whitespace() {
            folded.extend((!folded.ends_with(' ')).then_some(' '));
        } else if !c.is_ascii() {
            folded.extend(c.to_lowercase());
        } else if !MARKUP.contains(&c) {
            folded.push(c.to_ascii_lowercase());
        }
        (before..folded.len()).for_each(|_| note(at));
    }
    folded
}

/// A text prepared to be searched for many wordings.
pub struct Searched<'t> {
    text: &'t str,
    folded: String,
}

impl<'t> Searched<'t> {
    pub fn new(text: &'t str) -> Self {
        Self {
            text,
            folded: fold(text, |_| {}),
        }
    }

    /// Returns whether the text has the [`wording`] anywhere.
    pub fn holds(&self, wording: &str) -> bool {
        text::contains(&self.folded, wording)
    }

    /// Finds the copies of a [`wording`]. A sentence comes with its lead-in and its full stop.
    pub fn copies(&self, wording: &str, bounds: Bounds) -> Vec<Range<usize>> {
        if wording.is_empty() || !self.holds(wording) {
            return Vec::new();
        }
        let mut offsets = Vec::with_capacity(self.folded.len());
        fold(self.text, |at| offsets.push(at));
        let copy = |(at, _)| {
            let last = offsets[at + wording.len() - 1];
            let end = self.text.ceil_char_boundary(last + 1);
            bounded(self.text, offsets[at]..end, bounds)
        };
        self.folded
            .match_indices(wording)
            .filter_map(copy)
            .collect()
    }
}

/// Many [`wording`]s, which are looked for in one pass over a text.
pub struct Wordings {
    wordings: Vec<String>,
    automaton: Option<AhoCorasick>,
}

impl Wordings {
    pub fn new(wordings: Vec<String>) -> Self {
        Self {
            automaton: AhoCorasick::new(&wordings).ok(),
            wordings,
        }
    }

    /// Finds the copies in `text`, each with the index of its wording.
    pub fn copies(&self, text: &Searched, bounds: Bounds) -> Vec<(usize, Range<usize>)> {
        let held: BTreeSet<usize> = match &self.automaton {
            Some(automaton) => automaton
                .find_overlapping_iter(&text.folded)
                .map(|found| found.pattern().as_usize())
                .collect(),
            None => (0..self.wordings.len()).collect(),
        };
        let copies = |place: usize| {
            let found = text.copies(&self.wordings[place], bounds).into_iter();
            found.map(move |copy| (place, copy))
        };
        held.into_iter().flat_map(copies).collect()
    }
}

fn bounded(text: &str, words: Range<usize>, bounds: Bounds) -> Option<Range<usize>> {
    let before = &text[..words.start];
    let after = &text[words.end..];
    let start = sentence_start(text, words.start);
    let end = sentence_end(text, words.end);
    if let (Some(start), Some(end)) = (start, end) {
        return Some(start..end);
    }
    let is_copy = match bounds {
        Bounds::Sentence => false,
        Bounds::Quotation => {
            let before = before.trim_end_matches(MARKUP);
            let after = after.trim_start_matches(MARKUP).trim_start_matches(STOPS);
            let opens = before
                .strip_suffix(QUOTES)
                .is_some_and(|outside| !outside.ends_with(is_in_word));
            let closes = after
                .trim_start_matches(MARKUP)
                .strip_prefix(QUOTES)
                .is_some_and(|outside| !outside.starts_with(is_in_word));
            let is_introduced = before.ends_with(": ") || before.ends_with('：');
            (start.is_some() || opens || is_introduced) && (end.is_some() || closes)
        }
        Bounds::Words => !before.ends_with(is_in_word) && !after.starts_with(is_in_word),
    };
    is_copy.then_some(words)
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric()
}

/// Returns whether a line break between these two is only the wrapping of a sentence.
fn wraps(above: &str, below: &str) -> bool {
    let above = above.strip_suffix('\r').unwrap_or(above);
    above.ends_with(|c: char| c.is_alphanumeric() || c == ',')
        && below
            .trim_start_matches(' ')
            .starts_with(char::is_lowercase)
}

/// Finds the start of the sentence whose own words start at `at`, if there is one.
fn sentence_start(text: &str, at: usize) -> Option<usize> {
    let bare = text[..at].trim_end_matches(MARKUP).len();
    let led = LEAD_INS.iter().find_map(|lead| {
        let start = bare.checked_sub(lead.len())?;
        let is_led = text.get(start..bare)?.eq_ignore_ascii_case(lead);
        is_led.then_some(start)
    });
    let start = led.unwrap_or(bare);
    let before = text[..start].trim_end_matches([' ', '\t']);
    let is_spaced = before.len() < start || !before.ends_with(|c: char| c.is_ascii());
    if is_spaced && before.trim_end_matches(MARKUP).ends_with(SENTENCE_ENDS) {
        return Some(start);
    }
    // Only a list marker may stand before it on its line, and none is longer than this.
    let near = before.floor_char_boundary(before.len().saturating_sub(40));
    let line = match before[near..].rfind('\n') {
        Some(line_break) => near + line_break + 1,
        None if near == 0 => 0,
        None => return None,
    };
    let opens_line = match before[line..].trim() {
        "" => line == 0 || !wraps(&text[..line - 1], &text[start..]),
        marker => is_spaced && strip_marker(marker) == Some(""),
    };
    opens_line.then_some(start)
}

/// Finds the end of the sentence whose own words end at `at`, if there is one.
fn sentence_end(text: &str, at: usize) -> Option<usize> {
    let rest = text[at..].trim_start_matches(|c| STOPS.contains(&c) || MARKUP.contains(&c));
    let end = text.len() - rest.len();
    let last = text[..end].trim_end_matches(MARKUP);
    let ends = match rest.trim_start_matches([' ', '\t', '\r']) {
        "" => true,
        _ if last.ends_with(SENTENCE_ENDS) => {
            rest.starts_with(char::is_whitespace) || !last.ends_with(|c: char| c.is_ascii())
        }
        rest => rest
            .strip_prefix('\n')
            .is_some_and(|below| !wraps(last, below)),
    };
    ends.then_some(end)
}

/// Finds the copies of statements of which only the IDs are known, as after a purge elsewhere. It
/// tries every run of up to `most_parts` sentences, lines or quoted parts, and hands its ID and
/// text to `is_wanted`.
pub fn copies_by_id(
    scope: &Scope,
    text: &str,
    bounds: Bounds,
    most_parts: usize,
    is_wanted: impl Fn(&Id, &str) -> bool,
) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, c) in text.char_indices().chain([(text.len(), '\n')]) {
        let next = (at + c.len_utf8()).min(text.len());
        let end = match c {
            '\n' => at,
            '\'' | '’'
                if text[..at].ends_with(is_in_word) && text[next..].starts_with(is_in_word) =>
            {
                continue;
            }
            _ if bounds != Bounds::Sentence && QUOTES.contains(&c) => at,
            ':' if bounds != Bounds::Sentence && text[next..].starts_with(' ') => next,
            _ if SENTENCE_ENDS.contains(&c) && sentence_end(text, next).is_some() => next,
            _ => continue,
        };
        let part = text[start..end].trim();
        let part = strip_marker(part).unwrap_or(part);
        let end = start + text[start..end].trim_end().len();
        parts.extend((!part.is_empty()).then(|| end - part.len()..end));
        start = next;
    }
    let mut found = Vec::new();
    for (place, first) in parts.iter().enumerate() {
        let lead = LEAD_INS.iter().find(|lead| {
            let opening = text[first.clone()].get(..lead.len());
            opening.is_some_and(|opening| opening.eq_ignore_ascii_case(lead))
        });
        let starts = [Some(first.start), lead.map(|lead| first.start + lead.len())];
        for last in parts[place..].iter().take(most_parts) {
            for start in starts.into_iter().flatten() {
                let said = &text[start..last.end];
                let is_it = |spelling: &String| is_wanted(&scope.id(spelling), spelling);
                if spellings(said).iter().any(is_it) {
                    let end = start + said.trim_end_matches(STOPS).len();
                    found.extend(bounded(text, start..end, bounds));
                }
            }
        }
    }
    found
}

/// Lists a statement's spellings: with and without its full stop, and with a capital if it has
/// none.
fn spellings(said: &str) -> Vec<String> {
    let bare = said.trim_end_matches(STOPS);
    let stopped = if bare == said {
        format!("{said}.")
    } else {
        said.to_owned()
    };
    let mut spellings = vec![bare.to_owned(), stopped];
    if let Some(first) = bare.chars().next().filter(|first| first.is_lowercase()) {
        for place in 0..2 {
            let rest = &spellings[place][first.len_utf8()..];
            spellings.push(format!("{}{rest}", first.to_uppercase()));
        }
    }
    spellings
}

/// Sorts ranges, and makes one of those that overlap.
pub fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    ranges
}

/// Replaces each of `ranges` in `text` with `instead`.
pub fn replaced(text: &str, ranges: Vec<Range<usize>>, instead: &str) -> String {
    let mut result = String::new();
    let mut from = 0;
    for range in merged(ranges) {
        result.extend([&text[from..range.start], instead]);
        from = range.end;
        if instead.is_empty() {
            from = text.len() - text[from..].trim_start_matches(' ').len();
        }
    }
    result + &text[from..]
}
