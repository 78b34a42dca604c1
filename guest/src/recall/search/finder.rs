//! Which files may hold a text, as far as the saved index knows. It indexes nothing.

use std::collections::BTreeSet;

use super::index::{Budget, Index, Key};
use super::terms::{self, TermKind};
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::text::is_unspaced;
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;

/// So many of a text's terms leave few items that only happen to have them.
const TERMS: usize = 4;

pub struct Finder<'w>(Index<'w>);

/// Each method returns the paths of indexed files, or `None` if the index cannot narrow them down.
impl<'w> Finder<'w> {
    pub fn open(ws: &'w Workspace<'w>) -> Result<Self> {
        Index::open(ws, &ws.scopes(), Budget::NOTHING).map(Self)
    }

    /// Lists the files of the caller's own scope, each with its kind and whether it is indexed.
    pub fn files(&self) -> impl Iterator<Item = (&String, FileKind, bool)> {
        let own = self
            .0
            .sources
            .iter()
            .filter(|source| *source.scope == self.0.ws.scope);
        own.map(|source| (&source.path, source.kind, source.is_indexed()))
    }

    /// Looks for an item that has all of these words, in any case.
    pub fn with_words(&self, words: &str) -> Option<BTreeSet<String>> {
        let mut found: Vec<String> = Vec::new();
        for (_, run) in terms::runs(words) {
            // Case decides a name's parts, but not the term for all of it, which comes last.
            let mut last = None;
            terms::of_run(run, &mut |term, sort| {
                if !term.contains(is_unspaced) {
                    last = Some(term.to_owned());
                } else if sort == TermKind::Word && term.chars().count() > 1 {
                    found.push(term.to_owned());
                }
            });
            found.extend(last);
        }
        let take_longest = || {
            let place = (0..found.len()).max_by_key(|place| found[*place].len())?;
            Some(Key::Term(found.swap_remove(place)))
        };
        self.with_all(std::iter::from_fn(take_longest).take(TERMS))
    }

    pub fn citing(&self, id: &Id) -> Option<BTreeSet<String>> {
        self.with_all([Key::Cites(id.clone())])
    }

    /// Looks for the snapshots and summaries of the file at `path`.
    pub fn made_from(&self, path: &str) -> Option<BTreeSet<String>> {
        self.with_all([Key::MadeFrom(path.to_owned())])
    }

    fn with_all(&self, keys: impl IntoIterator<Item = Key>) -> Option<BTreeSet<String>> {
        let mut keys = keys.into_iter();
        let mut items = self.0.items(&keys.next()?).ok()?;
        while !items.is_empty()
            && let Some(key) = keys.next()
        {
            let others = self.0.items(&key).ok()?;
            items.retain(|item| others.binary_search(item).is_ok());
        }
        Some(
            items
                .into_iter()
                .map(|item| self.0.source(item).path.clone())
                .collect(),
        )
    }
}
