//! From items to visible: what may be shown of an item, and which item a copy was made from.

use std::cell::RefCell;
use std::rc::Rc;

use super::index::{Index, IndexResult, Key, Source};
use super::record::Record;
use super::terms;
use super::terms::TermKind;
use crate::base::error::Result;
use crate::base::id::{Id, split_citations};
use crate::base::text::{ELLIPSIS, Excerpt, UNMARKED_CUT_CHARS, Words, clean, shorten};
use crate::base::time::Timestamp;
use crate::memory::event::EventKind;
use crate::memory::view::View;
use crate::storage::layout::FileKind;

/// How many of a copy's terms are looked up, and (below) how many items that have them all are
/// compared.
const PROBES: usize = 12;
const COMPARED: usize = 24;

/// An item as it may be shown.
pub struct VisibleItem<'i> {
    pub item: u32,
    pub id: Id,
    pub record: Record,
    pub source: &'i Source,
    /// A secret or a forgotten sentence was taken out.
    pub is_abridged: bool,
}

pub struct VisibleItems<'i> {
    pub index: &'i Index<'i>,
    /// The view of shared memory, then that of the user's own.
    views: Vec<View<'i>>,
    /// The items of each term looked up so far.
    having: RefCell<Vec<(String, Rc<[u32]>)>>,
    /// The highest [`originality`] of any item.
    most_original: usize,
}

impl<'i> VisibleItems<'i> {
    pub fn new(index: &'i Index<'i>) -> Result<Self> {
        let views = index
            .ws
            .scopes()
            .into_iter()
            .map(|scope| View::of(index.ws, scope));
        Ok(Self {
            index,
            views: views.collect::<Result<_>>()?,
            having: RefCell::default(),
            most_original: index
                .sources
                .iter()
                .filter(|source| !source.items.is_empty())
                .map(|source| originality(source.kind))
                .max()
                .unwrap_or(0),
        })
    }

    pub fn views(&self) -> &[View<'i>] {
        &self.views
    }

    pub fn view(&self, source: &Source) -> &View<'i> {
        &self.views[usize::from(source.scope.user().is_some())]
    }

    /// Loads an item, or returns `None` if it is forgotten.
    pub fn get(&self, item: u32) -> IndexResult<Option<VisibleItem<'i>>> {
        let source = self.index.source(item);
        let mut record = self.index.record(item)?;
        let view = self.view(source);
        let id = record.id(&source.scope);
        // What a project forgets has no hold on the facts for all projects.
        if source.is_global() {
            return Ok(Some(VisibleItem {
                item,
                id,
                record,
                source,
                is_abridged: false,
            }));
        }
        let before = record.whole();
        // A log can arrive with a cloned repository, and never have been cleaned.
        let shown = |text: &str| {
            view.text_at(source.kind, text, record.at)
                .map(|text| clean(&text))
                .filter(|text| !text.is_empty())
        };
        // The log says itself whether one of its facts has come back.
        let said_at = record.at.filter(|_| source.kind != FileKind::Log);
        let is_retired = view.retired(&id, said_at).is_some() || view.is_out_of_force(&id)?;
        let Some(text) = shown(&record.text).filter(|_| !is_retired) else {
            return Ok(None);
        };
        record.text = text;
        record.detail = record.detail.as_deref().and_then(shown);
        if let Some(EventKind::Other(kind)) = &mut record.kind {
            *kind = clean(kind);
        }
        for label in [
            &mut record.agent,
            &mut record.reference,
            &mut record.session,
        ] {
            *label = label.as_deref().map(clean);
        }
        Ok(Some(VisibleItem {
            item,
            id,
            is_abridged: record.whole() != before,
            record,
            source,
        }))
    }

    /// Whether the event before `hit` was forgotten, in whole or in part.
    pub fn follows_forgotten(&self, hit: &VisibleItem) -> IndexResult<bool> {
        Ok(hit.source.kind == FileKind::Session
            && hit.item > hit.source.items.start
            && self.views.iter().any(|view| !view.retired_ids().is_empty())
            && self
                .get(hit.item - 1)?
                .is_none_or(|before| before.is_abridged))
    }

    pub fn at(&self, hit: &VisibleItem) -> IndexResult<Timestamp> {
        hit.record
            .at
            .map_or_else(|| Ok(self.index.ws.local(self.index.time(hit.item)?)), Ok)
    }

    /// Picks the one of `items` that best represents them all: an original, with a `ref`, and the
    /// newest.
    pub fn foremost(
        &self,
        items: &[u32],
        suits: &dyn Fn(&VisibleItem) -> bool,
    ) -> IndexResult<Option<VisibleItem<'i>>> {
        self.index
            .prefetch_items(&items[..items.len().min(2 * COMPARED)])?;
        let mut ordered = Vec::new();
        for &item in items {
            ordered.push((self.index.time(item)?, item));
        }
        ordered.sort();
        // A few of each sort of file, so that a flood of one does not hide the others.
        let mut read = [0; 5];
        let mut best: Option<((bool, bool, usize), VisibleItem)> = None;
        for (_, item) in ordered.into_iter().rev() {
            let sort = originality(self.index.source(item).kind);
            read[sort] += 1;
            if read[sort] <= COMPARED
                && let Some(hit) = self.get(item)?.filter(suits)
            {
                let has_detail = hit.source.is_jsonl() && hit.record.detail.is_some();
                let rank = (hit.record.reference.is_some(), has_detail, sort);
                if best.as_ref().is_none_or(|(other, _)| rank > *other) {
                    best = Some((rank, hit));
                }
            }
        }
        Ok(best.map(|(_, hit)| hit))
    }

    /// Finds the item that `hit` repeats, in whole or in part, among those that are `allowed`.
    pub fn original(
        &self,
        hit: &VisibleItem,
        allowed: &dyn Fn(u32) -> bool,
    ) -> IndexResult<Option<VisibleItem<'i>>> {
        let (candidates, copy) = self.sources_of(hit, allowed)?;
        self.foremost(&candidates, &|original| {
            copy.as_ref()
                .is_none_or(|copy| copy.is_from(&wording(original)))
        })
    }

    /// Finds the items that `hit` may repeat, and the excerpt to compare them with unless they have
    /// its ID.
    fn sources_of(
        &self,
        hit: &VisibleItem,
        allowed: &dyn Fn(u32) -> bool,
    ) -> IndexResult<(Vec<u32>, Option<Excerpt>)> {
        let is_earlier = |item: &u32| {
            allowed(*item)
                && originality(self.index.source(*item).kind) > originality(hit.source.kind)
        };
        if !self.may_be_copy(hit) {
            return Ok((Vec::new(), None));
        }
        let mut same = self.index.items(&Key::Id(hit.id.clone()))?;
        same.retain(is_earlier);
        if !same.is_empty() || !may_be_cut(hit) {
            return Ok((same, None));
        }
        let copy = excerpt(hit);
        Ok((
            self.having_terms(copy.certain_words(), &is_earlier)?,
            Some(copy),
        ))
    }

    fn may_be_copy(&self, hit: &VisibleItem) -> bool {
        hit.record.reference.is_none() && originality(hit.source.kind) < self.most_original
    }

    /// Prefetches what showing these items reads, each in its most original form.
    pub fn prefetch(&self, items: &[u32], allowed: &dyn Fn(u32) -> bool) -> IndexResult<()> {
        let before = items.iter().filter_map(|item| item.checked_sub(1));
        let has_forgotten = self.views.iter().any(|view| !view.retired_ids().is_empty());
        let all = items
            .iter()
            .copied()
            .chain(before.filter(|_| has_forgotten));
        self.index.prefetch_items(&all.collect::<Vec<_>>())?;
        let mut copies = Vec::new();
        for &item in items {
            copies.extend(self.get(item)?.filter(|hit| self.may_be_copy(hit)));
        }
        for hit in &copies {
            let terms = may_be_cut(hit).then(|| probes(excerpt(hit).certain_words()));
            let terms = terms.into_iter().flatten().map(Key::Term);
            self.index
                .prefetch_keys(terms.chain([Key::Id(hit.id.clone())]));
        }
        let mut originals = Vec::new();
        for hit in &copies {
            originals.extend(
                self.sources_of(hit, allowed)?
                    .0
                    .into_iter()
                    .take(2 * COMPARED),
            );
        }
        self.index.prefetch_items(&originals)
    }

    /// Finds some items that are cut or partial copies of `hit`.
    pub fn copies(&self, hit: &VisibleItem) -> IndexResult<Vec<VisibleItem<'i>>> {
        let opening = Excerpt::of(&shorten(&hit.record.text, UNMARKED_CUT_CHARS), false);
        let start = opening.certain_words();
        let is_later = |item: &u32| {
            let source = self.index.source(*item);
            !source.is_jsonl() && originality(source.kind) < originality(hit.source.kind)
        };
        let mut copies = Vec::new();
        for item in self
            .having_terms(start, &is_later)?
            .into_iter()
            .rev()
            .take(4 * COMPARED)
        {
            copies.extend(
                self.get(item)?
                    .filter(|copy| may_be_cut(copy) && excerpt(copy).is_from(&wording(hit))),
            );
        }
        Ok(copies)
    }

    /// Narrows the `wanted` items to those that may hold `text`, until they are few or have all of
    /// its longest terms.
    fn having_terms(&self, text: &str, wanted: &dyn Fn(&u32) -> bool) -> IndexResult<Vec<u32>> {
        let mut candidates: Option<Vec<u32>> = None;
        for probe in probes(text) {
            let items = self.items_with(probe)?;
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

    fn items_with(&self, term: String) -> IndexResult<Rc<[u32]>> {
        if let Some((_, items)) = self
            .having
            .borrow()
            .iter()
            .find(|(other, _)| *other == term)
        {
            return Ok(items.clone());
        }
        let items: Rc<[u32]> = self.index.items(&Key::Term(term.clone()))?.into();
        self.having.borrow_mut().push((term, items.clone()));
        Ok(items)
    }
}

/// Picks the terms of `text` that say most about which item it is from, the most telling first.
fn probes(text: &str) -> Vec<String> {
    let mut terms: Vec<String> = Vec::new();
    terms::of_text(text, &mut |term, sort| {
        if matches!(sort, TermKind::Word | TermKind::Compound)
            && !terms.iter().any(|other| other == term)
            && terms.len() < 256
        {
            terms.push(term.to_owned());
        }
    });
    // Figures are what tells otherwise equal items apart.
    let telling = |term: &String| (term.contains(char::is_numeric), term.len());
    let take_best = || {
        let place = (0..terms.len()).max_by_key(|place| telling(&terms[*place]))?;
        Some(terms.swap_remove(place))
    };
    std::iter::from_fn(take_best).take(PROBES).collect()
}

/// Text flows from events to the log, and from there to notes and summaries.
fn originality(kind: FileKind) -> usize {
    match kind {
        FileKind::Session | FileKind::Commits => 4,
        FileKind::Log => 3,
        FileKind::Notes | FileKind::Scratch => 2,
        FileKind::Agent => 1,
        FileKind::Snapshot | FileKind::Summary | FileKind::Rollup => 0,
    }
}

fn may_be_cut(hit: &VisibleItem) -> bool {
    hit.source.kind.is_derived()
        || hit.source.kind == FileKind::Agent && hit.record.text.ends_with(ELLIPSIS)
}

fn excerpt(copy: &VisibleItem) -> Excerpt {
    Excerpt::of(
        &split_citations(&copy.record.text).0,
        copy.source.kind.is_derived(),
    )
}

fn wording(original: &VisibleItem) -> Words {
    Words::of(&split_citations(&original.record.whole()).0)
}
