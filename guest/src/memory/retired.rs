//! Keeps what was forgotten or replaced out of whatever memwit hands back or summarises.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use crate::base::error::Result;
use crate::base::id::{Id, split_citations};
use crate::base::text::{ELLIPSIS, normalise};
use crate::memory::event::{Event, PURGED};
use crate::memory::log::{Log, Standing};
use crate::storage::layout::{FileKind, Scope};
use crate::storage::workspace::Workspace;

/// A shorter text inside another one may be chance.
const DISTINCTIVE_BYTES: usize = 12;
/// A snapshot cuts an item to at least about this, without marking the cut.
const UNMARKED_CUT_CHARS: usize = 60;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retired {
    id: Id,
    /// In comparable form; empty if purged.
    text: String,
    successor: Option<String>,
}

impl Retired {
    pub fn new(id: Id, text: &str, successor: Option<&str>) -> Self {
        Self { id, text: comparable(text), successor: successor.map(comparable) }
    }
}

/// What is retired, as seen from the items of one scope.
#[derive(Clone, Debug)]
pub struct Forgotten {
    scope: Scope,
    ids: BTreeSet<Id>,
    retired: Vec<Retired>,
}

fn comparable(text: &str) -> String {
    normalise(text)
        .to_lowercase()
        .trim_start_matches(ELLIPSIS)
        .trim_end_matches(['.', '!', '。', ' '])
        .to_owned()
}

/// Whether a line of a snapshot or a summary was made from `whole`: by taking a part of it, by leaving
/// words out, or by a cut in the middle of it.
fn restates(line: &str, is_cut: bool, whole: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
    }
    // A summary may put a word such as "asked:" in front.
    let line = line.split_once(": ").filter(|(label, _)| !label.contains(' ')).map_or(line, |(_, rest)| rest);
    let line = line.trim_start_matches(ELLIPSIS);
    let mut rest = words(whole);
    let opening = &whole[..whole.floor_char_boundary(2 * DISTINCTIVE_BYTES)];
    (line.len() >= DISTINCTIVE_BYTES && holds_words(whole, line, is_cut))
        || (words(line).all(|word| rest.any(|other| other == word)) && words(line).nth(4).is_some())
        || (is_cut
            && !opening.is_empty()
            && line.find(opening).is_some_and(|at| whole.starts_with(&line[at..])))
}

/// Whether `part` is in `text`, and not as a piece of a longer word, unless it was cut in one.
fn holds_words(text: &str, part: &str, is_cut: bool) -> bool {
    let in_word = |c: char| c.is_ascii_alphanumeric();
    text.match_indices(part).any(|(at, _)| {
        !text[..at].ends_with(in_word) && (is_cut || !text[at + part.len()..].starts_with(in_word))
    })
}

impl Forgotten {
    /// For the items in `scope`. A user can also forget a shared item, for themselves alone.
    pub fn load(ws: &Workspace, scope: &Scope) -> Result<Self> {
        let mut retired = retired_in(&Log::of(ws, scope.clone())?)?;
        if *scope != ws.scope {
            retired.extend(retired_in(&Log::open(ws)?)?);
        }
        Ok(Self::new(scope.clone(), retired))
    }

    pub fn new(scope: Scope, retired: Vec<Retired>) -> Self {
        Self { scope, ids: retired.iter().map(|item| item.id.clone()).collect(), retired }
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub fn ids(&self) -> &BTreeSet<Id> {
        &self.ids
    }

    /// What may be shown of an item: all of it, nothing, or the sentences that do not repeat a
    /// forgotten item. What a person or an agent chose to write down goes only if it is that very item.
    pub fn filter(&self, kind: FileKind, text: &str) -> Option<String> {
        if self.is_empty() {
            return Some(text.to_owned());
        }
        let (plain, cited) = split_citations(text);
        if self.ids.contains(&self.scope.id(text)) || self.ids.contains(&self.scope.id(&plain)) {
            return None;
        }
        if kind == FileKind::Log {
            return Some(text.to_owned());
        }
        let wording = comparable(&plain);
        let is_cut =
            plain.ends_with(ELLIPSIS) || (kind.is_derived() && plain.chars().count() >= UNMARKED_CUT_CHARS);
        let comes_from = |whole: &str| {
            (is_cut && whole.starts_with(&wording))
                || (kind.is_derived() && restates(&wording, is_cut, whole))
        };
        let is_part = |item: &Retired| {
            wording.len() >= DISTINCTIVE_BYTES
                && comes_from(&item.text)
                && !item.successor.as_deref().is_some_and(comes_from)
        };
        if self.retired.iter().any(is_part)
            || (kind.is_derived() && cited.iter().any(|id| self.ids.contains(id)))
        {
            return None;
        }
        if matches!(kind, FileKind::Notes | FileKind::Agent) || self.repeated_in(&wording).next().is_none() {
            return Some(text.to_owned());
        }
        let repeated: Vec<&Retired> = self.repeated_in(&wording).collect();
        let is_free = |sentence: &&str| {
            let sentence = comparable(sentence);
            sentence.is_empty()
                || !repeated.iter().any(|item| sentence.contains(&item.text) || item.text.contains(&sentence))
        };
        let kept: String = text.split_sentence_bounds().filter(is_free).collect();
        let is_clear = self.repeated_in(&comparable(&kept)).next().is_none();
        Some(kept.trim().to_owned()).filter(|kept| is_clear && !kept.is_empty())
    }

    /// The retired items that `wording` holds, other than as a part of what replaced them.
    fn repeated_in(&self, wording: &str) -> impl Iterator<Item = &Retired> {
        self.retired.iter().filter(move |item| {
            let as_successor = item.successor.as_ref().is_some_and(|successor| wording.contains(successor));
            let held = wording == item.text
                || (item.text.len() >= DISTINCTIVE_BYTES && holds_words(wording, &item.text, false));
            held && !as_successor && !item.text.is_empty()
        })
    }

    /// [`Self::filter`] on an event's text and detail.
    pub fn event(&self, mut event: Event) -> Option<Event> {
        if event.kind == PURGED {
            return None;
        }
        if !self.is_empty() && !event.text.is_empty() {
            event.text = self.filter(FileKind::Session, &event.text)?;
            event.detail = event.detail.and_then(|detail| self.filter(FileKind::Session, &detail));
        }
        Some(event)
    }
}

fn retired_in(log: &Log) -> Result<Vec<Retired>> {
    let ids = &log.file.state().retired;
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    log.cached("retired", "", || {
        let mut retired = Vec::new();
        for id in ids {
            if let Standing::Retired { text, successor } = log.standing(id)? {
                retired.push(Retired::new(id.clone(), &text, successor.as_deref()));
            }
        }
        Ok(retired)
    })
}
