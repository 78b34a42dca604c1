//! One item in full, with what is around it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::hit::Place;
use super::index;
use super::index::{Key, Tried};
use super::visible::{VisibleItem, VisibleItems};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::base::text::shorten;
use crate::storage::workspace::Workspace;

const AROUND: usize = 2;
const AROUND_CHARS: usize = 500;
/// This says how far to look for neighbours that are not forgotten.
const REACH: usize = 50;
const MOST_PATHS: usize = 100;

#[derive(Debug, Serialize)]
pub struct Shown {
    pub id: String,
    pub text: String,
    #[serde(flatten)]
    pub place: Place,
    pub before: Vec<String>,
    pub after: Vec<String>,
    pub also_in: Vec<String>,
}

impl Shown {
    /// Gives an item that has nothing around it.
    pub fn alone(id: String, text: String, place: Place) -> Self {
        Self {
            id,
            text,
            place,
            before: Vec::new(),
            after: Vec::new(),
            also_in: Vec::new(),
        }
    }
}

/// Gives the item with this ID, or else one that cites it, as items from other tools do.
pub fn show(ws: &Workspace, id: &Id) -> Result<Shown> {
    index::with(ws, |index| {
        let visible = VisibleItems::new(index)?;
        let mut found = visible.foremost(&index.items(&Key::Id(id.clone()))?, &|_| true)?;
        if found.is_none() && visible.is_forgotten(id) {
            let message =
                format!("{id} was forgotten; `memwit remember` with its text brings it back");
            return Err(Error::new(ErrorKind::NotFound, message).into());
        }
        if found.is_none() {
            found = visible.foremost(&index.items(&Key::Cites(id.clone()))?, &|_| true)?;
        }
        let missing = || {
            Error::new(
                ErrorKind::NotFound,
                format!("no item has the ID {id}; `memwit recall` shows IDs"),
            )
        };
        let hit = found.ok_or_else(missing)?;

        let mut before = texts(&visible, &mut (hit.source.items.start..hit.item).rev())?;
        before.reverse();
        Ok(Shown {
            text: hit.record.whole(),
            place: Place::of(&visible, &hit)?,
            before,
            after: texts(&visible, &mut (hit.item + 1..hit.source.items.end))?,
            also_in: other_paths(&visible, &hit)?,
            id: hit.id.to_string(),
        })
    })
}

fn texts(visible: &VisibleItems, items: &mut dyn Iterator<Item = u32>) -> Tried<Vec<String>> {
    let mut texts = Vec::new();
    for item in items.take(REACH) {
        texts.extend(
            visible
                .get(item)?
                .map(|hit| shorten(&hit.record.whole(), AROUND_CHARS)),
        );
        if texts.len() == AROUND {
            break;
        }
    }
    Ok(texts)
}

fn other_paths(visible: &VisibleItems, hit: &VisibleItem) -> Tried<Vec<String>> {
    let same = visible
        .index
        .items(&Key::Id(hit.id.clone()))?
        .into_iter()
        .map(|item| visible.index.source(item));
    let sources = same.chain(visible.copies(hit)?.into_iter().map(|copy| copy.source));
    let paths: BTreeSet<String> = sources.map(|source| source.entry.path.clone()).collect();
    Ok(paths
        .into_iter()
        .filter(|path| *path != hit.source.entry.path)
        .take(MOST_PATHS)
        .collect())
}
