//! Brings one scope's segments up to date with its files. Saving them is only for speed: a query
//! that cannot write keeps them in memory.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::cover::{Cover, Gap, SMALL_SEGMENT};
use super::fill::Filling;
use super::pages::Pages;
use super::restamp::Restamps;
use super::segment::Segment;
use super::source::{self, Source};
use crate::base::error::Result;
use crate::base::host::{Condition, FileInfo};
use crate::storage::layout::{FileKind, Folder, Scope};
use crate::storage::workspace::{Look, Workspace};

/// Less than this is quicker to index at every query than to keep as one more segment.
const WORTH_SAVING: u64 = 8 << 10;
/// The cost of opening a file, in bytes indexed.
const FILE_COST: u64 = 512;
/// A large memory is kept in about this many segments, of up to so many bytes each.
const SEGMENTS: u64 = 4;
const LARGE_SEGMENT: u64 = 32 << 20;

/// A glance indexes this much in memory at most, and asks for help once it has half as much to do.
const GLANCE_BYTES: u64 = 192 << 10;
/// A glance checks this much of the files that have new versions.
const GLANCE_CHECKS: u64 = 8 << 20;
/// Checking less than this is quicker than noting that it was done.
const WORTH_NOTING: u64 = 64 << 10;
const STEP_BYTES: u64 = 16 << 20;
const QUERY_BYTES: u64 = 64 << 20;

/// How much of what is new gets indexed.
#[derive(Clone, Copy)]
pub enum Effort<'a> {
    Whole,
    /// As much as fits well within a call's time limit.
    Query,
    /// Nothing. The caller reads for itself the files that are not indexed.
    None,
    /// One step of a background job.
    Step,
    /// As little as a hook can wait for. Writes nothing, and leaves out the file at `except` and
    /// all files that restate others.
    Glance {
        except: &'a str,
    },
}

pub struct Updated {
    pub sources: Vec<Source>,
    pub segments: Vec<Segment>,
    pub cover: Cover,
    pub is_behind: bool,
    /// Whether some of the files are left out.
    pub is_partial: bool,
}

/// Which saved segments a query may use.
#[derive(Default)]
pub struct Trust {
    pub suspects: BTreeSet<String>,
    /// Use none, and keep the new ones in memory.
    pub none: bool,
}

pub fn folder(scope: &Scope) -> String {
    scope.folder(Folder::Search)
}

pub fn open(ws: &Workspace, entry: &FileInfo) -> Option<Segment> {
    Segment::new(ws, Pages::open(ws, entry)?)
}

pub fn update(ws: &Workspace, scope: &Scope, trust: &Trust, effort: Effort) -> Result<Updated> {
    let is_glance = matches!(effort, Effort::Glance { .. });
    let writes = !is_glance && !matches!(effort, Effort::None);
    ws.expect_listing(&folder(scope), false);
    ws.expect_range(&scope.restamps(), 0, 1 << 20);
    ws.expect_facts(scope, 0);
    ws.expect_listing(&scope.folder(Folder::Log), false);
    ws.expect_memory_files(scope, source::folders(is_glance));
    // Listed before the sources, so that none is newer than they are and mistaken for out of date.
    let saved = ws.list(&folder(scope), false).unwrap_or_default();
    let is_trusted = |entry: &&FileInfo| !trust.none && !trust.suspects.contains(&entry.path);
    let trusted = || saved.iter().filter(is_trusted);
    trusted().for_each(|entry| Pages::expect_opening(ws, entry));
    let is_quick = !writes && trust.suspects.is_empty();
    let look = if is_quick { Look::Quick } else { Look::Fresh };
    let sources = match effort {
        Effort::Glance { except } => source::originals(ws, scope, except, look)?,
        _ => source::list(ws, scope, look)?,
    };

    let mut segments: Vec<Segment> = trusted().filter_map(|entry| open(ws, entry)).collect();
    let (mut cover, checked) = cover(ws, scope, &sources, &mut segments, is_glance);
    let fresh = settled_cost(ws, &sources, &cover);
    let total: u64 = sources.iter().map(|source| source.entry.size).sum();
    let limit = (total / SEGMENTS).clamp(SMALL_SEGMENT, LARGE_SEGMENT);
    let mut spent = cover.to_merge(&segments, limit);
    let merges = matches!(effort, Effort::Step) && fresh < WORTH_SAVING && spent.contains(&true);
    let saves =
        writes && (merges || fresh >= WORTH_SAVING) && ws.write_lock_within(scope, 0).is_ok();
    if !merges {
        spent = cover.spent(&segments, fresh);
    }
    if saves && spent.contains(&true) {
        let mut spent = spent.into_iter();
        segments.retain(|_| spent.next() == Some(false));
        cover = Cover::new(ws, &sources, &segments);
    }

    let budget = match effort {
        Effort::Query if saves => QUERY_BYTES,
        Effort::Step if saves && !merges => STEP_BYTES.max(limit),
        Effort::Step if !saves => 0,
        Effort::Whole | Effort::Query | Effort::Step => u64::MAX,
        Effort::Glance { .. } => GLANCE_BYTES,
        Effort::None => 0,
    };
    let gaps = within(budget, saves, &sources, &cover.gaps);
    let is_partial = gaps.len() < cover.gaps.len();

    let mut filling = Filling {
        ws,
        scope,
        sources: &sources,
        segments: &mut segments,
        limit,
        unloads: !trust.none,
        all_saved: true,
    };
    filling.fill(&gaps, saves);
    let all_saved = filling.all_saved;
    if !gaps.is_empty() {
        cover = Cover::new(ws, &sources, &segments);
    }
    if all_saved && writes {
        remove_unused(ws, &saved, cover.in_use(&segments));
    }
    let has_saved = saves && all_saved;
    let is_behind = match effort {
        Effort::Glance { .. } => fresh > GLANCE_BYTES / 2 || checked > GLANCE_CHECKS / 4,
        Effort::Step if has_saved && !is_partial => {
            cover.to_merge(&segments, limit).contains(&true)
        }
        _ => is_partial && has_saved && settled_cost(ws, &sources, &cover) < fresh,
    };
    Ok(Updated {
        sources,
        segments,
        cover,
        is_behind,
        is_partial,
    })
}

/// Finds the saved segments that a purge of the files at `changed` can keep: those that hold only
/// other files, as they are now. Any other may have words that are in no file any more.
pub fn untouched(ws: &Workspace, changed: &[String]) -> Result<BTreeSet<String>> {
    let saved = ws.list(&folder(&ws.scope), false)?;
    let mut segments: Vec<Segment> = saved.iter().filter_map(|entry| open(ws, entry)).collect();
    let mut sources = source::list(ws, &ws.scope, Look::Fresh)?;
    sources.retain(|source| !changed.contains(&source.entry.path));
    Restamps::load(ws, &ws.scope, &mut segments);
    let mut standing = vec![0; segments.len()];
    for part in Cover::new(ws, &sources, &segments).standing {
        standing[part.segment] += 1;
    }
    let whole = segments.into_iter().zip(standing);
    let whole = whole.filter(|(segment, standing)| segment.header.parts.len() == *standing);
    Ok(whole.map(|(segment, _)| segment.pages.path).collect())
}

/// Matches the segments against the files. Also returns the cost of the parts that it had to check.
fn cover(
    ws: &Workspace,
    scope: &Scope,
    sources: &[Source],
    segments: &mut [Segment],
    is_glance: bool,
) -> (Cover, u64) {
    let mut restamps = Restamps::load(ws, scope, segments);
    let mut cover = Cover::new(ws, sources, segments);
    let budget = if is_glance { GLANCE_CHECKS } else { u64::MAX };
    let checked = restamps.check(
        ws,
        sources,
        segments,
        std::mem::take(&mut cover.doubtful),
        budget,
    );
    if checked > 0 {
        cover = Cover::new(ws, sources, segments);
    }
    if checked >= WORTH_NOTING && !is_glance {
        restamps.save(ws, scope);
    }
    (cover, checked)
}

fn remove_unused(ws: &Workspace, saved: &[FileInfo], in_use: BTreeSet<&str>) {
    let is_unused = |entry: &&FileInfo| !in_use.contains(&*entry.path) && ws.may_write(&entry.path);
    for entry in saved.iter().filter(is_unused) {
        let unchanged = Condition::Version(entry.version.clone());
        let _ = ws.host().remove(&entry.path, &unchanged);
    }
}

/// Sums the cost of the gaps whose index can be saved.
fn settled_cost(ws: &Workspace, sources: &[Source], cover: &Cover) -> u64 {
    let gaps = cover.gaps.iter();
    gaps.filter(|gap| sources[gap.source].is_settled(ws))
        .map(cost)
        .sum()
}

fn cost(gap: &Gap) -> u64 {
    gap.until - gap.start.offset + FILE_COST
}

/// Picks the gaps that fit in `budget`, in their order. Facts and the newest sessions go first.
/// With `any_size`, no gap is too large to be the only one.
fn within<'g>(budget: u64, any_size: bool, sources: &[Source], gaps: &'g [Gap]) -> Vec<&'g Gap> {
    let mut chosen: Vec<&Gap> = gaps.iter().collect();
    let largest = gaps.iter().map(cost).max().filter(|_| any_size);
    let mut left = budget.max(largest.unwrap_or_default());
    chosen.sort_by_key(|gap| {
        let source = &sources[gap.source];
        (
            source.kind == FileKind::Session,
            Reverse(source.entry.modified),
        )
    });
    chosen.retain(|gap| {
        left.checked_sub(cost(gap))
            .map(|rest| left = rest)
            .is_some()
    });
    chosen.sort_by_key(|gap| (gap.source, gap.start.offset));
    chosen
}
