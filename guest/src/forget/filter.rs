//! Keeps what was forgotten or replaced out of whatever memwit hands back or summarises.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use crate::id::{Id, split_citations};
use crate::items::Role;
use crate::log::{Log, Standing};
use crate::session::{Event, PURGED};
use crate::text::{ELLIPSIS, normalise};
use crate::workspace::Scope;
use crate::{Result, Workspace};

/// A shorter text inside another one may be chance.
const DISTINCTIVE_BYTES: usize = 12;
/// A snapshot cuts an item to at least about this, without marking the cut.
const UNMARKED_CUT_CHARS: usize = 60;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Retired {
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
    normalise(text).to_lowercase().trim_end_matches(['.', '!', '。', ' ']).to_owned()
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

    pub(super) fn new(scope: Scope, retired: Vec<Retired>) -> Self {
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
    pub fn filter(&self, role: Role, text: &str) -> Option<String> {
        if self.is_empty() {
            return Some(text.to_owned());
        }
        let (plain, cited) = split_citations(text);
        if self.ids.contains(&self.scope.id(text)) || self.ids.contains(&self.scope.id(&plain)) {
            return None;
        }
        if role == Role::Log {
            return Some(text.to_owned());
        }
        let (wording, is_cut) = (comparable(&plain), plain.ends_with(ELLIPSIS));
        let is_cut = is_cut || (role.is_derived() && wording.chars().count() >= UNMARKED_CUT_CHARS);
        let is_part = |item: &Retired| {
            wording.len() >= DISTINCTIVE_BYTES
                && (item.text.starts_with(&wording) && is_cut
                    || role.is_derived() && item.text.contains(&wording))
                && !item.successor.as_ref().is_some_and(|successor| successor.contains(&wording))
        };
        if self.retired.iter().any(is_part)
            || (role.is_derived() && cited.iter().any(|id| self.ids.contains(id)))
        {
            return None;
        }
        if matches!(role, Role::Notes | Role::Agent) || self.repeated_in(&wording).next().is_none() {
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
            let whole_words = |(at, _): (usize, &str)| {
                !wording[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
                    && !wording[at + item.text.len()..].starts_with(|c: char| c.is_ascii_alphanumeric())
            };
            let as_successor = item.successor.as_ref().is_some_and(|successor| wording.contains(successor));
            let held = wording == item.text
                || (item.text.len() >= DISTINCTIVE_BYTES
                    && wording.match_indices(&item.text).any(whole_words));
            held && !as_successor && !item.text.is_empty()
        })
    }

    /// [`Self::filter`] on an event's text and detail.
    pub fn event(&self, mut event: Event) -> Option<Event> {
        if event.kind == PURGED {
            return None;
        }
        if !self.is_empty() && !event.text.is_empty() {
            event.text = self.filter(Role::Session, &event.text)?;
            event.detail = event.detail.and_then(|detail| self.filter(Role::Session, &detail));
        }
        Some(event)
    }
}

fn retired_in(log: &Log) -> Result<Vec<Retired>> {
    let ids = &log.ledger.state().retired;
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
