//! The `show` export: one item in full, with what is around it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Place;
use super::facts::{Fact, Facts};
use super::index::{self, Key, Tried};
use crate::id::Id;
use crate::text::shorten;
use crate::{Error, ErrorKind, Result, Workspace};

const AROUND: usize = 2;
const AROUND_CHARS: usize = 500;
/// How far to look for neighbours that are not forgotten.
const REACH: usize = 50;
const MOST_PATHS: usize = 100;

#[derive(Debug, Serialize)]
pub struct Shown {
    pub id: Id,
    pub text: String,
    #[serde(flatten)]
    pub place: Place,
    pub before: Vec<String>,
    pub after: Vec<String>,
    pub also_in: Vec<String>,
}

/// The item with this ID, or else one that cites it, as items from other tools do.
pub fn show(ws: &Workspace, id: &str) -> Result<Shown> {
    let id = Id::parse(id)?;
    ws.require()?;
    index::with(ws, |index| {
        let facts = Facts::new(index)?;
        let mut found = facts.foremost(&index.items(&Key::Id(id.clone()))?, &|_| true)?;
        if found.is_none() && facts.is_forgotten(&id) {
            let message =
                format!("{id} was forgotten or replaced; `memwit remember` with its text brings it back");
            return Err(Error::new(ErrorKind::NotFound, message).into());
        }
        if found.is_none() {
            found = facts.foremost(&index.items(&Key::Cites(id.clone()))?, &|_| true)?;
        }
        let missing =
            || Error::new(ErrorKind::NotFound, format!("no item has the ID {id}; `memwit recall` shows IDs"));
        let fact = found.ok_or_else(missing)?;

        let mut before = texts(&facts, &mut (fact.source.items.start..fact.item).rev())?;
        before.reverse();
        Ok(Shown {
            text: fact.record.whole(),
            place: Place::of(&facts, &fact)?,
            before,
            after: texts(&facts, &mut (fact.item + 1..fact.source.items.end))?,
            also_in: other_paths(&facts, &fact)?,
            id: fact.id,
        })
    })
}

fn texts(facts: &Facts, items: &mut dyn Iterator<Item = u32>) -> Tried<Vec<String>> {
    let mut texts = Vec::new();
    for item in items.take(REACH) {
        texts.extend(facts.get(item)?.map(|fact| shorten(&fact.record.whole(), AROUND_CHARS)));
        if texts.len() == AROUND {
            break;
        }
    }
    Ok(texts)
}

fn other_paths(facts: &Facts, fact: &Fact) -> Tried<Vec<String>> {
    let same = facts.index.items(&Key::Id(fact.id.clone()))?.into_iter().map(|item| facts.index.source(item));
    let sources = same.chain(facts.copies(fact)?.into_iter().map(|copy| copy.source));
    let paths: BTreeSet<String> = sources.map(|source| source.entry.path.clone()).collect();
    Ok(paths.into_iter().filter(|path| *path != fact.source.entry.path).take(MOST_PATHS).collect())
}
