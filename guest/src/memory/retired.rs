//! Keeps what was forgotten or replaced out of whatever memwit hands back or summarises.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use crate::base::error::Result;
use crate::base::id::{Id, split_citations};
use crate::base::text::{Excerpt, comparable, holds_words};
use crate::memory::log::{Log, Standing};
use crate::storage::layout::{FileKind, Scope};
use crate::storage::workspace::Workspace;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Retired {
    id: Id,
    /// This is in comparable form; empty if purged.
    text: String,
    successor: Option<String>,
}

impl Retired {
    fn new(id: Id, text: &str, successor: Option<&str>) -> Self {
        Self {
            id,
            text: comparable(text),
            successor: successor.map(comparable),
        }
    }
}

/// This is what is retired, as seen from the items of one scope.
#[derive(Clone, Debug)]
pub struct Forgotten {
    scope: Scope,
    ids: BTreeSet<Id>,
    retired: Vec<Retired>,
}

impl Forgotten {
    /// Loads it for the items in `scope`. A user can also forget a shared item, for themselves
    /// alone.
    pub(super) fn load(ws: &Workspace, log: &Log) -> Result<Self> {
        let scope = &log.scope;
        let mut retired = retired_in(log)?;
        if *scope != ws.scope {
            retired.extend(retired_in(&Log::open(ws)?)?);
        }
        Ok(Self::new(scope.clone(), retired))
    }

    /// Gives the filter for one item that is about to be retired.
    pub fn only(scope: Scope, id: Id, text: &str, successor: Option<&str>) -> Self {
        Self::new(scope, vec![Retired::new(id, text, successor)])
    }

    fn new(scope: Scope, retired: Vec<Retired>) -> Self {
        Self {
            scope,
            ids: retired.iter().map(|item| item.id.clone()).collect(),
            retired,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub fn ids(&self) -> &BTreeSet<Id> {
        &self.ids
    }

    /// Gives what may be shown of an item: all of it, nothing, or the sentences that do not repeat
    /// a forgotten item. What a person or an agent chose to write down goes only if it is that very
    /// item.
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
        let excerpt = Excerpt::of(&plain, kind.is_derived());
        let wording = &excerpt.wording;
        let is_part = |item: &Retired| {
            excerpt.is_from(&item.text)
                && !item
                    .successor
                    .as_ref()
                    .is_some_and(|successor| excerpt.is_from(successor))
        };
        if self.retired.iter().any(is_part)
            || (kind.is_derived() && cited.iter().any(|id| self.ids.contains(id)))
        {
            return None;
        }
        if matches!(kind, FileKind::Notes | FileKind::Agent)
            || self.repeated_in(wording).next().is_none()
        {
            return Some(text.to_owned());
        }
        let repeated: Vec<&Retired> = self.repeated_in(wording).collect();
        let is_free = |sentence: &&str| {
            let sentence = comparable(sentence);
            sentence.is_empty()
                || !repeated
                    .iter()
                    .any(|item| sentence.contains(&item.text) || item.text.contains(&sentence))
        };
        let kept: String = text.split_sentence_bounds().filter(is_free).collect();
        let is_clear = self.repeated_in(&comparable(&kept)).next().is_none();
        Some(kept.trim().to_owned()).filter(|kept| is_clear && !kept.is_empty())
    }

    /// Gives the retired items that `wording` holds, other than as a part of what replaced them.
    fn repeated_in(&self, wording: &str) -> impl Iterator<Item = &Retired> {
        self.retired.iter().filter(move |item| {
            let as_successor = item
                .successor
                .as_ref()
                .is_some_and(|successor| wording.contains(successor));
            let held = wording == item.text || holds_words(wording, &item.text);
            held && !as_successor && !item.text.is_empty()
        })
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
