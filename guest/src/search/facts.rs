//! From items to facts: what may be shown of an item, and which item a copy was made from.

use std::cell::RefCell;
use std::rc::Rc;

use super::copy::{Copy, without_last_word};
use super::index::{Index, Key, Source, Tried};
use super::record::Record;
use super::terms::{self, Sort};
use crate::Result;
use crate::forget::Forgotten;
use crate::id::Id;
use crate::items::Role;
use crate::text::{ELLIPSIS, clean};
use crate::time::Instant;

/// How many of a copy's terms are looked up, and how many items that have them all are compared.
const PROBES: usize = 12;
const COMPARED: usize = 24;

/// An item as it may be shown.
pub struct Fact<'i> {
    pub item: u32,
    pub id: Id,
    pub record: Record,
    pub source: &'i Source,
    /// A secret or a forgotten sentence was taken out.
    pub is_abridged: bool,
}

pub struct Facts<'i> {
    pub index: &'i Index<'i>,
    /// For shared memory, then for the user's own.
    forgotten: Vec<Forgotten>,
    /// The items of terms that were looked up.
    having: RefCell<Vec<(String, Rc<[u32]>)>>,
}

impl<'i> Facts<'i> {
    pub fn new(index: &'i Index<'i>) -> Result<Self> {
        let forgotten = index.ws.scopes().into_iter().map(|scope| Forgotten::load(index.ws, &scope));
        Ok(Self { index, forgotten: forgotten.collect::<Result<_>>()?, having: RefCell::default() })
    }

    /// None if it is forgotten.
    pub fn get(&self, item: u32) -> Tried<Option<Fact<'i>>> {
        let source = self.index.source(item);
        let mut record = self.index.record(item)?;
        let forgotten = &self.forgotten[usize::from(source.scope.user().is_some())];
        let id = record.id(&source.scope);
        let before = record.whole();
        // A ledger can arrive with a cloned repository, and never have been cleaned.
        let shown = |text: &str| {
            forgotten.filter(source.role, text).map(|text| clean(&text)).filter(|text| !text.is_empty())
        };
        let Some(text) = shown(&record.text).filter(|_| !forgotten.ids().contains(&id)) else {
            return Ok(None);
        };
        record.text = text;
        record.detail = record.detail.as_deref().and_then(shown);
        for label in [&mut record.kind, &mut record.agent, &mut record.reference] {
            *label = label.as_deref().map(clean);
        }
        Ok(Some(Fact { item, id, is_abridged: record.whole() != before, record, source }))
    }

    /// Whether the event before it was forgotten, in whole or in part.
    pub fn follows_forgotten(&self, fact: &Fact) -> Tried<bool> {
        Ok(fact.source.role == Role::Session
            && fact.item > fact.source.items.start
            && !self.forgotten.iter().all(Forgotten::is_empty)
            && self.get(fact.item - 1)?.is_none_or(|before| before.is_abridged))
    }

    pub fn is_forgotten(&self, id: &Id) -> bool {
        self.forgotten.iter().any(|forgotten| forgotten.ids().contains(id))
    }

    pub fn at(&self, fact: &Fact) -> Tried<Instant> {
        fact.record.at.map_or_else(|| Ok(self.index.ws.local(self.index.time(fact.item)?)), Ok)
    }

    /// Of `items`, the one that stands best for them all: an original, with a `ref`, and the newest.
    pub fn foremost(&self, items: &[u32], suits: &dyn Fn(&Fact) -> bool) -> Tried<Option<Fact<'i>>> {
        let mut ordered = Vec::new();
        for &item in items {
            ordered.push((self.index.time(item)?, item));
        }
        ordered.sort();
        // A few of each sort of file, so that a flood of one does not hide the others.
        let mut read = [0; 5];
        let mut best: Option<((bool, bool, usize), Fact)> = None;
        for (_, item) in ordered.into_iter().rev() {
            let sort = originality(self.index.source(item).role);
            read[sort] += 1;
            if read[sort] <= COMPARED
                && let Some(fact) = self.get(item)?.filter(suits)
                && let rank = (
                    fact.record.reference.is_some(),
                    fact.source.is_ledger() && fact.record.detail.is_some(),
                    sort,
                )
                && best.as_ref().is_none_or(|(other, _)| rank > *other)
            {
                best = Some((rank, fact));
            }
        }
        Ok(best.map(|(_, fact)| fact))
    }

    /// The item that `fact` repeats, in whole or in part, among those that are `allowed`.
    pub fn original(&self, fact: &Fact, allowed: &dyn Fn(u32) -> bool) -> Tried<Option<Fact<'i>>> {
        let is_earlier = |item: &u32| {
            allowed(*item) && originality(self.index.source(*item).role) > originality(fact.source.role)
        };
        let has_earlier = |source: &Source| {
            !source.items.is_empty() && originality(source.role) > originality(fact.source.role)
        };
        if fact.record.reference.is_some() || !self.index.sources.iter().any(has_earlier) {
            return Ok(None);
        }
        let same: Vec<u32> =
            self.index.items(&Key::Id(fact.id.clone()))?.into_iter().filter(is_earlier).collect();
        if !same.is_empty() || !may_be_cut(fact) {
            return self.foremost(&same, &|_| true);
        }
        let copy = Copy::of(&fact.record.text);
        let candidates = self.having_terms(&copy.whole_words, &is_earlier)?;
        self.foremost(&candidates, &|original| copy.is_from(&original.record))
    }

    /// Some items that are cut or partial copies of `fact`.
    pub fn copies(&self, fact: &Fact) -> Tried<Vec<Fact<'i>>> {
        const SHORTEST_CUT: usize = 50;
        let start = fact.record.text[..fact.record.text.floor_char_boundary(SHORTEST_CUT)].to_owned();
        let start = if start.len() < fact.record.text.len() { without_last_word(&start) } else { &start };
        let is_later = |item: &u32| {
            let source = self.index.source(*item);
            !source.is_ledger() && originality(source.role) < originality(fact.source.role)
        };
        let mut copies = Vec::new();
        for item in self.having_terms(start, &is_later)?.into_iter().rev().take(4 * COMPARED) {
            copies.extend(
                self.get(item)?
                    .filter(|copy| may_be_cut(copy) && Copy::of(&copy.record.text).is_from(&fact.record)),
            );
        }
        Ok(copies)
    }

    /// The `wanted` items that may hold `text`: few, or else with all of its longest terms.
    fn having_terms(&self, text: &str, wanted: &dyn Fn(&u32) -> bool) -> Tried<Vec<u32>> {
        let mut probes = Vec::new();
        terms::of_text(text, &mut |term, sort| {
            if matches!(sort, Sort::Word | Sort::Compound)
                && !probes.iter().any(|other| other == term)
                && probes.len() < 256
            {
                probes.push(term.to_owned());
            }
        });
        let mut candidates: Option<Vec<u32>> = None;
        for _ in 0..PROBES {
            // Figures are what tells otherwise equal items apart.
            let telling = |place: &usize| (probes[*place].contains(char::is_numeric), probes[*place].len());
            let Some(place) = (0..probes.len()).max_by_key(telling) else { break };
            let items = self.items_with(probes.swap_remove(place))?;
            let left = match &mut candidates {
                None => candidates.insert(items.iter().copied().filter(wanted).collect()),
                Some(left) => {
                    left.retain(|item| items.binary_search(item).is_ok());
                    left
                }
            };
            if left.len() <= 2 {
                break;
            }
        }
        Ok(candidates.unwrap_or_default())
    }

    fn items_with(&self, term: String) -> Tried<Rc<[u32]>> {
        if let Some((_, items)) = self.having.borrow().iter().find(|(other, _)| *other == term) {
            return Ok(items.clone());
        }
        let items: Rc<[u32]> = self.index.items(&Key::Term(term.clone()))?.into();
        self.having.borrow_mut().push((term, items.clone()));
        Ok(items)
    }
}

/// Text flows from events to the log, and from there to notes and summaries.
fn originality(role: Role) -> usize {
    match role {
        Role::Session => 4,
        Role::Log => 3,
        Role::Notes | Role::Raw => 2,
        Role::Agent => 1,
        Role::Snapshot | Role::Summary | Role::Compaction => 0,
    }
}

fn may_be_cut(fact: &Fact) -> bool {
    fact.source.role.is_derived() || fact.source.role == Role::Agent && fact.record.text.ends_with(ELLIPSIS)
}
