//! What a change leaves of one text.

use std::collections::BTreeMap;
use std::ops::Range;

use super::origin::Source;
use super::selection::{Selection, Taken};
use crate::base::id::{Id, split_citations};
use crate::base::json::to_json;
use crate::base::text::{ELLIPSIS, one_line};
use crate::base::time::Timestamp;
use crate::clients::chat::is_tool_use;
use crate::memory::event::EventKind;
use crate::memory::retired::copies::{self, Bounds, Searched, Wordings};
use crate::memory::retired::{Forgotten, MOST_SENTENCES, Retired, UNMISTAKABLE_BYTES};
use crate::storage::layout::{FileKind, Scope};

pub use crate::memory::retired::ERASED;

/// No shorter call or result was abridged.
const LONG_BYTES: usize = 250;

/// Where and when a text was said, as far as that is known.
#[derive(Clone, Copy, Default)]
pub struct Said<'a> {
    /// The session's file.
    pub path: &'a str,
    pub kind: &'a str,
    pub at: Option<Timestamp>,
}

#[derive(Debug, PartialEq)]
pub enum Left {
    All,
    Part(String),
    Nothing,
}

pub struct Eraser<'s> {
    scope: Scope,
    selection: &'s Selection<'s>,
    /// What readers will leave out once the items are retired.
    forgotten: Forgotten,
    /// The items whose copies go, in the order of `wordings`.
    copied: Vec<&'s Taken>,
    wordings: Wordings,
    /// The items of which only the ID is known.
    textless: Vec<&'s Taken>,
    /// The items that may be a chat's call or result.
    long: Vec<&'s Taken>,
    sources: BTreeMap<(Timestamp, Option<&'s str>), Vec<&'s Source>>,
}

impl<'s> Eraser<'s> {
    pub fn new(scope: &Scope, selection: &'s Selection, successor: Option<&str>) -> Self {
        let mut retired = Vec::new();
        let mut wordings = Vec::new();
        for (id, item) in &selection.items {
            let lines = selection.lines_of(id);
            retired.push(Retired::new(
                id.clone(),
                item.extent,
                &item.text,
                lines,
                successor,
            ));
            let wording = copies::wording(&split_citations(&item.text).0);
            wordings.extend(
                item.extent
                    .takes_copies_of(&wording)
                    .then_some((item, wording)),
            );
        }
        let (copied, wordings) = wordings.into_iter().unzip();
        let mut sources = BTreeMap::<_, Vec<_>>::new();
        for source in &selection.sources {
            let place = (source.at, source.path.as_deref());
            sources.entry(place).or_default().push(source);
        }
        let items = selection.items.values();
        Self {
            copied,
            long: items
                .clone()
                .filter(|item| item.text.len() >= LONG_BYTES && is_tool_use(&item.text))
                .collect(),
            textless: items.filter(|item| item.text.is_empty()).collect(),
            sources,
            scope: scope.clone(),
            selection,
            forgotten: Forgotten::new(scope.clone(), retired),
            wordings: Wordings::new(wordings),
        }
    }

    /// Returns what is left of an item's text: in the file after a purge, and to readers otherwise.
    pub fn left_of(&self, kind: FileKind, text: &str, said: Said) -> Left {
        if text.is_empty() {
            return Left::All;
        }
        if !self.selection.purges {
            return match self.forgotten.filter(kind, text, None) {
                None => Left::Nothing,
                Some(kept) if kept == text => Left::All,
                Some(kept) => Left::Part(kept),
            };
        }
        let is_copy = kind.is_derived() || kind == FileKind::Agent;
        if self.selection.item_with(text, said.at).is_some()
            || self.is_other_length_of_an_item(text, said)
            || (is_copy && self.forgotten.filter(kind, text, None).is_none())
        {
            return Left::Nothing;
        }
        match self.erased(text, said) {
            None => Left::All,
            Some(kept) if copies::wording(&kept) == ERASED => Left::Nothing,
            Some(kept) => Left::Part(kept),
        }
    }

    /// A chat's long call or result is recorded by its start, and whole once a compaction has cut it.
    /// Each goes with the other.
    fn is_other_length_of_an_item(&self, text: &str, said: Said) -> bool {
        let begins = |whole: &str, start: &str| {
            let start = start.strip_suffix(ELLIPSIS);
            start.is_some_and(|start| one_line(whole).starts_with(&one_line(start)))
        };
        let mut items = self.long.iter().filter(|item| item.covers(said.at));
        match said.kind.into() {
            EventKind::Cleared => items.any(|item| begins(text, &item.text)),
            EventKind::Tool if text.len() >= LONG_BYTES => {
                items.any(|item| begins(&item.text, text))
            }
            _ => false,
        }
    }

    /// Erases the purged parts of a text. Returns `None` if there are none.
    pub fn erased(&self, text: &str, said: Said) -> Option<String> {
        let places = self.places(text, said);
        (!places.is_empty()).then(|| copies::replaced(text, places, ERASED))
    }

    /// Like `erased`, for a line that may be torn JSON, where a text has its escapes.
    pub fn erased_as_json(&self, line: &str) -> Option<String> {
        let mut places = self.places(line, Said::default());
        let texts = self.selection.items.values().map(|item| &item.text);
        for text in texts
            .chain(&self.selection.value)
            .filter(|text| text.len() >= UNMISTAKABLE_BYTES)
        {
            // The tear may have cut it anywhere.
            let escaped = to_json(text);
            let escaped = &escaped[1..escaped.len() - 1];
            let opening = &escaped[..escaped.ceil_char_boundary(UNMISTAKABLE_BYTES)];
            for (start, _) in line.match_indices(opening) {
                let is_field = line[..start].ends_with("\":\"");
                if is_field && escaped.starts_with(&line[start..]) {
                    places.push(start..line.len());
                }
            }
        }
        (!places.is_empty()).then(|| copies::replaced(line, places, ERASED))
    }

    /// Finds the parts of a text that a purge erases, in order.
    pub fn places(&self, text: &str, said: Said) -> Vec<Range<usize>> {
        let items = &self.selection.items;
        let mut places = self.value_in(text);
        if !items.is_empty() {
            let searched = Searched::new(text);
            for (item, copy) in self.wordings.copies(&searched, Bounds::Quotation) {
                places.extend(self.copied[item].covers(said.at).then_some(copy));
            }
            if let Some(at) = said.at {
                let sources = [Some(said.path), None].map(|path| self.sources.get(&(at, path)));
                for source in sources.into_iter().flatten().flatten() {
                    if source.is_at(said.path, said.kind, at) {
                        places.extend(source.places_in(&searched));
                    }
                }
            }
        }
        if self.textless.iter().any(|item| item.covers(said.at)) {
            let is_wanted = |id: &Id, words: &str| {
                items.get(id).is_some_and(|item| {
                    item.covers(said.at) && item.extent.takes_copies_of(&copies::wording(words))
                })
            };
            let bounds = Bounds::Quotation;
            places.extend(copies::copies_by_id(
                &self.scope,
                text,
                bounds,
                MOST_SENTENCES,
                is_wanted,
            ));
        }
        copies::merged(places)
    }

    /// Finds where a text has the literal value, or its beginning where a line was cut.
    pub fn value_in(&self, text: &str) -> Vec<Range<usize>> {
        let Some(value) = &self.selection.value else {
            return Vec::new();
        };
        let in_word = |c: char| c.is_ascii_alphanumeric();
        // A snapshot or a summary has a value of several lines on one.
        let words: Vec<&str> = value.split_whitespace().collect();
        let opening = &words[0][..words[0].ceil_char_boundary(UNMISTAKABLE_BYTES)];
        let mut places = Vec::new();
        for (start, _) in text.match_indices(opening) {
            let mut end = start;
            let mut is_whole = true;
            for (place, word) in words.iter().enumerate() {
                let rest = text[end..].trim_start();
                let is_apart = place == 0 || rest.len() < text.len() - end;
                let same = rest
                    .chars()
                    .zip(word.chars())
                    .take_while(|(a, b)| is_apart && a == b);
                let length: usize = same.map(|(c, _)| c.len_utf8()).sum();
                if length > 0 {
                    end = text.len() - rest.len() + length;
                }
                if length < word.len() {
                    is_whole = false;
                    break;
                }
            }
            let after = &text[end..];
            let is_it = if end - start >= UNMISTAKABLE_BYTES {
                let is_cut = after.is_empty() || after.starts_with(['\r', '\n', '…']);
                is_whole || is_cut || after.starts_with(ELLIPSIS)
            } else {
                is_whole && !text[..start].ends_with(in_word) && !after.starts_with(in_word)
            };
            places.extend(is_it.then_some(start..end));
        }
        places
    }
}
