//! One item in full, with what is around it.

use std::collections::BTreeSet;

use memwit_types::Item;

use super::hit::Place;
use super::index;
use super::index::{Budget, IndexResult, Key};
use super::visible::{VisibleItem, VisibleItems};
use crate::base::advice::REMEMBER;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::base::text::shorten;
use crate::memory::log::Log;
use crate::storage::workspace::Workspace;

const AROUND: usize = 2;
const AROUND_CHARS: usize = 500;
/// How far to look for neighbours that are not forgotten.
const REACH: usize = 50;
const MOST_PATHS: usize = 100;

/// An item as it is stored, whether or not it may still be shown.
#[derive(Clone, Debug)]
pub struct Located {
    pub id: Id,
    /// Empty if only the tombstone of a purge is left.
    pub text: String,
    /// The most original of the files that hold the item.
    pub path: String,
    /// The line number, from 1; 0 if the item has none.
    pub line: u64,
}

/// Finds the item with this ID, or else with `or_citing` one that cites it.
pub fn stored(ws: &Workspace, id: &Id, or_citing: bool) -> Result<Option<Located>> {
    index::with(ws, Budget::WHOLE, |index| {
        let visible = VisibleItems::new(index)?;
        let keys = [Key::Id(id.clone()), Key::Cites(id.clone())];
        for key in &keys[..1 + usize::from(or_citing)] {
            let items = index.items(key)?;
            let shown = visible.foremost(&items, &|_| true)?.map(|hit| hit.item);
            let hidden = || {
                items
                    .iter()
                    .copied()
                    .min_by_key(|&item| index.source(item).kind.is_derived())
            };
            if let Some(item) = shown.or_else(hidden) {
                let source = index.source(item);
                let record = index.record(item)?;
                return Ok(Some(Located {
                    id: record.id(&source.scope),
                    text: record.text,
                    path: source.path.clone(),
                    line: record.line,
                }));
            }
        }
        Ok(None)
    })
}

/// Loads an item that [`stored`] or the log has.
pub fn show(ws: &Workspace, id: &Id) -> Result<Item> {
    index::with(ws, Budget::WHOLE, |index| {
        let visible = VisibleItems::new(index)?;
        let found = visible.foremost(&index.items(&Key::Id(id.clone()))?, &|_| true)?;
        let Some(hit) = found else {
            let fact = Log::open(ws)?.latest(id)?;
            let lapse = fact.and_then(|fact| fact.provenance.lapse(ws.now()));
            let cause = lapse.as_deref().unwrap_or("was forgotten");
            let message = format!("{id} {cause}; {REMEMBER} with its text brings it back");
            return Err(Error::new(ErrorKind::NotFound, message).into());
        };
        let mut before = texts(&visible, &mut (hit.source.items.start..hit.item).rev())?;
        before.reverse();
        Ok(Item {
            before,
            after: texts(&visible, &mut (hit.item + 1..hit.source.items.end))?,
            also_in: other_paths(&visible, &hit)?,
            ..Place::of(&visible, &hit)?.item(hit.id.to_string(), hit.record.whole())
        })
    })
}

fn texts(visible: &VisibleItems, items: &mut dyn Iterator<Item = u32>) -> IndexResult<Vec<String>> {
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

fn other_paths(visible: &VisibleItems, hit: &VisibleItem) -> IndexResult<Vec<String>> {
    let same = visible
        .index
        .items(&Key::Id(hit.id.clone()))?
        .into_iter()
        .map(|item| visible.index.source(item));
    let sources = same.chain(visible.copies(hit)?.into_iter().map(|copy| copy.source));
    let paths: BTreeSet<String> = sources.map(|source| source.path.clone()).collect();
    Ok(paths
        .into_iter()
        .filter(|path| *path != hit.source.path)
        .take(MOST_PATHS)
        .collect())
}
