//! Brings one scope's index up to date with its files. Saving it is only for speed: a call that
//! cannot write keeps the new segments in memory.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use memwit_index::Damaged;

use super::batch::Batch;
use super::budget::{Budget, Kinds};
use super::manifest::Manifest;
use super::source::{Content, Source};
use crate::base::error::Result;
use crate::base::limits;
use crate::memory::card::StoredCard;
use crate::memory::log::Log;
use crate::memory::rollup;
use crate::storage::layout::{FileKind, Folder, Scope};
use crate::storage::workspace::{Stamp, Workspace};

/// Costs are in bytes indexed. Less than this is quicker to do in every call than to save.
const WORTH_SAVING: u64 = 8 << 10;
const FILE_COST: u64 = 512;
/// How many times quicker it is to check a digest than to index.
const CHECKING_SPEED: u64 = 40;
/// The largest segment that a query makes by merging, and that `maintain` does.
const MERGED_BYTES: (u64, u64) = (4 << 20, 16 << 20);
/// A segment is merged with smaller ones unless it is this many times their size. A query reads from
/// every segment for each of its words.
const MERGE_FACTOR: u64 = 8;
/// A distant store is told of this much of each file to index.
const PREFETCHED_BYTES: u64 = 512 << 10;

pub struct Update<'w> {
    pub manifest: Manifest<'w>,
    /// Which of the manifest's sources the caller wants.
    pub is_wanted: Vec<bool>,
    /// Whether more is worth doing: by the next such call, or by `maintain` if this one saves nothing.
    pub is_behind: bool,
}

impl<'w> Update<'w> {
    pub fn prefetch(ws: &Workspace, scope: &Scope, budget: Budget) {
        ws.prefetch_range(&scope.manifest(), 0, 4 << 20);
        ws.prefetch_listing(&scope.folder(Folder::Search), false);
        ws.prefetch_facts(scope, 0);
        ws.prefetch_memory_files(scope, budget.kinds.folders());
    }

    /// Begins with what `load` gives of these kinds of file.
    pub fn run(load: &dyn Fn(Kinds) -> Manifest<'w>, budget: Budget) -> Result<Self> {
        let mut kinds = budget.kinds;
        loop {
            let mut manifest = load(kinds);
            let gone = manifest.list_files(budget)?;
            match Self::run_on_listed(manifest, budget, gone)? {
                Some(update) => return Ok(update),
                None => kinds = Kinds::All,
            }
        }
    }

    /// The files are listed once: what was checked or read holds for them as they were then. Returns
    /// `None` if there is something to save, and that takes more of the manifest than was loaded.
    fn run_on_listed(manifest: Manifest<'w>, budget: Budget, gone: u64) -> Result<Option<Self>> {
        let mut update = Self {
            is_wanted: wanted(&manifest, budget)?,
            manifest,
            is_behind: false,
        };
        let (ws, scope) = (update.manifest.ws, update.manifest.scope.clone());
        let stale = update.stale();
        let work = gone + update.cost(&stale);
        let limit = [MERGED_BYTES.0, MERGED_BYTES.1][usize::from(budget.is_thorough)];
        let is_worth_saving = work >= WORTH_SAVING
            || (budget.is_thorough && (work > 0 || !update.to_merge(limit).is_empty()));
        let saves =
            budget.saved_bytes > 0 && is_worth_saving && ws.write_lock_within(&scope, 0).is_ok();
        if saves && !update.manifest.is_whole {
            return Ok(None);
        }
        let bytes = if saves {
            budget.saved_bytes
        } else {
            budget.unsaved_bytes
        };
        let (read, cost) = update.check(&stale, bytes, saves);
        update.index(&read, saves);
        if saves {
            let chosen = update.to_merge(limit);
            if !chosen.is_empty() && !update.merge(&chosen) {
                return Self::run_on_listed(update.manifest, budget, gone);
            }
            let is_saved = update.manifest.commit();
            let stale = update.stale();
            let left = update.cost(&stale);
            let may_merge = budget.is_thorough && !update.to_merge(limit).is_empty();
            update.is_behind = is_saved && (may_merge || (update.is_partial() && left < work));
        } else if budget.saved_bytes == 0 {
            update.is_behind = cost > bytes / 2 || update.is_partial();
        }
        Ok(Some(update))
    }

    /// Whether some of the wanted files are left out.
    pub fn is_partial(&self) -> bool {
        let mut sources = self.manifest.sources.iter().zip(&self.is_wanted);
        sources.any(|(source, is_wanted)| *is_wanted && !source.is_indexed())
    }

    /// Lists the wanted sources that are not known to be indexed. Facts and the newest sessions come
    /// first.
    fn stale(&mut self) -> Vec<usize> {
        let sources = &mut self.manifest.sources;
        let mut stale = Vec::new();
        for (place, source) in sources.iter_mut().enumerate() {
            let coverage = &source.content.coverage;
            source.is_checked |=
                source.content.parts.is_empty() || coverage.is_explained(source.size, source.stamp);
            if self.is_wanted[place] && !source.is_indexed() {
                stale.push(place);
            }
        }
        stale.sort_by_key(|&place| {
            let source = &sources[place];
            (source.kind == FileKind::Session, Reverse(source.modified))
        });
        stale
    }

    fn cost(&self, places: &[usize]) -> u64 {
        let sources = places.iter().map(|&place| &self.manifest.sources[place]);
        sources.map(cost).sum()
    }

    /// Checks the digests of the `stale` sources, and picks those to index, until that costs `bytes`.
    /// With `any_size`, no file is too large to be the only one. Also returns the cost.
    fn check(&mut self, stale: &[usize], bytes: u64, any_size: bool) -> (Vec<usize>, u64) {
        let ws = self.manifest.ws;
        let mut picked = Vec::new();
        let mut spent = 0u64;
        let mut spend = |cost: u64, is_first: bool| {
            let fits = spent.saturating_add(cost) <= bytes || (any_size && is_first);
            spent += if fits { cost } else { 0 };
            fits
        };
        for &place in stale {
            let source = &mut self.manifest.sources[place];
            if !source.is_checked && spend(cost(source), picked.is_empty()) {
                let coverage = &source.content.coverage;
                let is_unchanged = coverage.is_unchanged(ws, &source.path, source.size);
                if !is_unchanged.unwrap_or(false) {
                    source.content = Content::default();
                }
                source.content.coverage.stamp = settled_stamp(ws, source);
                source.is_checked = true;
            }
            if source.is_checked && !source.is_indexed() && spend(cost(source), picked.is_empty()) {
                picked.push(place);
            }
        }
        picked.sort_unstable();
        (picked, spent)
    }

    /// Indexes the rest of each of these sources. A segment that is full is saved at once, to free
    /// its memory.
    fn index(&mut self, places: &[usize], saves: bool) {
        let manifest = &mut self.manifest;
        let ws = manifest.ws;
        for source in places.iter().map(|&place| &manifest.sources[place]) {
            let start = source.content.coverage.end.offset;
            ws.prefetch_range(
                &source.path,
                start,
                PREFETCHED_BYTES.min(source.size - start),
            );
        }
        let mut open: Option<Batch> = None;
        for &place in places {
            let mut goes_on = true;
            while goes_on {
                let card = card_so_far(manifest, place);
                let batch = open.get_or_insert_with(|| Batch::new(manifest.segments.len()));
                let source = &mut manifest.sources[place];
                source.content.coverage.stamp = settled_stamp(ws, source);
                source.is_unsaved = true;
                let read = if source.is_jsonl() {
                    batch.add_lines(ws, source, card)
                } else {
                    batch.add_text(ws, source)
                };
                goes_on = batch.is_full() && read.is_ok() && !source.is_indexed();
                if let Err(error) = read {
                    ws.warn(format!("a file was not searched: {error}"));
                    self.is_wanted[place] = false;
                }
                if let Some(full) = open.take_if(|batch| batch.is_full()) {
                    manifest.add_segment(full.finish());
                    if saves {
                        manifest.commit();
                    }
                }
            }
        }
        if let Some(batch) = open {
            manifest.add_segment(batch.finish());
        }
    }

    /// Picks the smallest segments that are worth making one of, or else one that is mostly out of
    /// date.
    fn to_merge(&self, limit: u64) -> Vec<u32> {
        let mut sizes = Vec::new();
        let segments = self.manifest.segments.iter().zip(self.manifest.in_use());
        for (number, (segment, used)) in (0..).zip(segments) {
            if let Some((used, _)) = used {
                let all = segment.holds().map_or(used, |(items, _)| items);
                let bytes = segment.bytes() * (u64::from(used) + 1) / (u64::from(all) + 1);
                sizes.push((bytes, number, used < all / 2));
            }
        }
        sizes.sort_unstable();
        sizes.retain(|(bytes, ..)| *bytes <= limit);
        let mut chosen = Vec::new();
        let mut total = 0;
        for &(bytes, number, _) in &sizes {
            if bytes > MERGE_FACTOR * total || total + bytes > limit {
                if chosen.len() > 1 {
                    break;
                }
                (chosen, total) = (Vec::new(), 0);
            }
            chosen.push(number);
            total += bytes;
        }
        if chosen.len() > 1 {
            return chosen;
        }
        let stale = sizes.iter().find(|(.., is_stale)| *is_stale);
        Vec::from_iter(stale.map(|(_, number, _)| *number))
    }

    /// Returns `false` if one of them is damaged. Its files then have to be indexed again.
    fn merge(&mut self, chosen: &[u32]) -> bool {
        let Err(Damaged(path)) = self.manifest.merge(chosen) else {
            return true;
        };
        let Manifest {
            segments, sources, ..
        } = &mut self.manifest;
        for content in sources.iter_mut().map(|source| &mut source.content) {
            let mut own = content.parts.iter();
            if own.any(|part| segments[part.segment as usize].path() == path) {
                *content = Content::default();
            }
        }
        false
    }
}

/// Takes the files at `paths` out of the caller's index, with every word that is in no other file as
/// it is now. Call it under the write lock. Returns the files of the index that may stay.
pub fn without(ws: &Workspace, paths: &[String]) -> Result<BTreeSet<String>> {
    let mut manifest = Manifest::load(ws, &ws.scope, &BTreeSet::new());
    if manifest.segments.is_empty() {
        return Ok(BTreeSet::new());
    }
    manifest.list_files(Budget::STEP)?;
    let mut update = Update {
        is_wanted: vec![true; manifest.sources.len()],
        manifest,
        is_behind: false,
    };
    let stale = update.stale();
    update.check(&stale, u64::MAX, true);
    let paths = BTreeSet::from_iter(paths);
    for source in &mut update.manifest.sources {
        if paths.contains(&source.path) {
            source.content = Content::default();
        }
    }
    loop {
        let segments = update.manifest.segments.iter();
        let mut all = segments.zip(update.manifest.in_use());
        let unclean = all.position(|(segment, used)| used.is_some() && used != segment.holds());
        if let Some(number) = unclean {
            update.merge(&[number as u32]);
        }
        if !update.manifest.commit() {
            return Ok(BTreeSet::new());
        }
        if unclean.is_none() {
            let segments = update.manifest.segments.iter();
            let kept = segments.map(|segment| segment.path().to_owned());
            return Ok(kept.chain([ws.scope.manifest()]).collect());
        }
    }
}

/// Says of each source whether it is searched.
fn wanted(manifest: &Manifest, budget: Budget) -> Result<Vec<bool>> {
    let Manifest { ws, scope, .. } = manifest;
    let has_rollups = |source: &Source| source.kind == FileKind::Rollup;
    let mut in_force = None;
    if budget.kinds.has(FileKind::Rollup) && manifest.sources.iter().any(has_rollups) {
        let (number, _) = rollup::reach(ws, &Log::of(ws, Scope::clone(scope))?)?;
        in_force = number.map(|number| scope.rollup(number));
    }
    let is_wanted = |source: &Source| {
        let limit = [limits::FILE_BYTES, limits::JSONL_BYTES][usize::from(source.is_jsonl())];
        let warn = |error| ws.warn(format!("a file was not searched: {error}"));
        budget.kinds.has(source.kind)
            && source.size > 0
            && source.path != budget.except
            && (source.kind != FileKind::Rollup || in_force.as_ref() == Some(&source.path))
            && limits::check(&source.path, source.size, limit)
                .map_err(warn)
                .is_ok()
    };
    Ok(manifest.sources.iter().map(is_wanted).collect())
}

/// Estimates the next step for a stale source: checking its digest, or else indexing its rest.
fn cost(source: &Source) -> u64 {
    let covered = source.content.coverage.end.offset;
    if source.is_checked {
        source.size - covered + FILE_COST
    } else {
        covered / CHECKING_SPEED + FILE_COST / 2
    }
}

/// A version can miss an edit that follows another within one tick of the file system's clock. Until
/// that has passed, a small file gets no stamp, and so is known by its digest.
fn settled_stamp(ws: &Workspace, source: &Source) -> Stamp {
    const SMALL: u64 = 16 << 10;
    const COARSEST_TICK_MS: u64 = 2000;
    let is_settled =
        source.size >= SMALL || ws.host().now().abs_diff(source.modified) >= COARSEST_TICK_MS;
    if is_settled {
        source.stamp
    } else {
        Stamp::default()
    }
}

/// Loads a session's card for more events to be added. If it is lost, the session is begun again.
fn card_so_far(manifest: &mut Manifest, place: usize) -> Option<StoredCard> {
    let source = &mut manifest.sources[place];
    let name = source.session()?;
    let stored = source.content.parts.last().and_then(|part| {
        let bytes = manifest.segments[part.segment as usize].stored(part.stored.clone())?;
        serde_json::from_slice(&bytes).ok()
    });
    stored.or_else(|| {
        source.content = Content::default();
        Some(StoredCard::new(&name))
    })
}
