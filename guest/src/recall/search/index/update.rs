//! Brings one scope's segments up to date with its files. Saving them is only for speed: a query
//! that cannot write keeps them in memory.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::builder::Builder;
use super::cover::{Cover, Gap};
use super::header::Stamp;
use super::pages::Pages;
use super::segment::Segment;
use super::source::Source;
use super::{Key, source};
use crate::base::error::Result;
use crate::base::host::{Condition, FileInfo};
use crate::recall::search::record::Record;
use crate::storage::jsonl;
use crate::storage::jsonl::Position;
use crate::storage::layout::{FileKind, Folder, Scope};
use crate::storage::workspace::Workspace;

/// Less than this is quicker to index at every query than to keep as one more segment.
const WORTH_SAVING: u64 = 8 << 10;
/// This is what opening a file costs, in bytes indexed.
const FILE_COST: u64 = 512;
/// A large segment is worth a short wait for the write lock.
const LOCK_WAIT_BYTES_PER_MS: usize = 5 << 10;

/// A glance indexes this much in memory at most, and asks for help once it has half as much to do.
const GLANCE_BYTES: u64 = 192 << 10;
const STEP_BYTES: u64 = 16 << 20;

/// This says how much of what is new gets indexed.
#[derive(Clone, Copy)]
pub enum Effort<'a> {
    Whole,
    /// This is one step of a background job.
    Step,
    /// This is as little as a hook can wait for. It writes nothing, and leaves out the file at this
    /// path and all that restate others.
    Glance {
        except: &'a str,
    },
}

pub struct Updated {
    pub sources: Vec<Source>,
    pub segments: Vec<Segment>,
    pub cover: Cover,
    pub is_behind: bool,
}

/// This says which saved segments a query may use.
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
    // Listed before the sources, so that none is newer than they are and mistaken for out of date.
    let saved = ws.list(&folder(scope), false).unwrap_or_default();
    let sources = match effort {
        Effort::Glance { except } => source::originals(ws, scope, except)?,
        Effort::Whole | Effort::Step => source::list(ws, scope)?,
    };
    let trusted = saved
        .iter()
        .filter(|entry| !trust.none && !trust.suspects.contains(&entry.path));
    let mut segments: Vec<Segment> = trusted.filter_map(|entry| open(ws, entry)).collect();

    let mut cover = Cover::new(ws, &sources, &segments);
    let settled = cover
        .gaps
        .iter()
        .filter(|gap| sources[gap.source].is_settled(ws));
    let fresh: u64 = settled.map(cost).sum();
    let is_glance = matches!(effort, Effort::Glance { .. });
    let saves = !is_glance && fresh >= WORTH_SAVING && ws.write_lock_within(scope, 0).is_ok();
    let spent = cover.spent(&segments, if saves { fresh } else { 0 });
    if spent.contains(&true) {
        let mut spent = spent.into_iter();
        segments.retain(|_| spent.next() == Some(false));
        cover = Cover::new(ws, &sources, &segments);
    }

    let gaps = within(effort, &sources, &cover.gaps);
    let is_partial = gaps.len() < cover.gaps.len();
    let mut all_saved = true;
    if !gaps.is_empty() && (saves || !matches!(effort, Effort::Step)) {
        let mut work = Work {
            ws,
            scope,
            sources: &sources,
            segments: &mut segments,
            trust,
            all_saved: &mut all_saved,
        };
        work.fill(&gaps, saves);
        cover = Cover::new(ws, &sources, &segments);
    }
    if all_saved && !is_glance {
        for entry in saved.iter().filter(|entry| {
            segments
                .iter()
                .all(|segment| segment.pages.path != entry.path)
        }) {
            let _ = ws
                .host()
                .remove(&entry.path, &Condition::Version(entry.version.clone()));
        }
    }
    let is_behind = if is_glance {
        fresh > GLANCE_BYTES / 2
    } else {
        is_partial && saves && all_saved && cover.gaps.iter().map(cost).sum::<u64>() < fresh
    };
    Ok(Updated {
        sources,
        segments,
        cover,
        is_behind,
    })
}

fn cost(gap: &Gap) -> u64 {
    gap.until - gap.start.offset + FILE_COST
}

/// Gives the gaps that `effort` reaches, in their order. Facts and the newest sessions go first.
fn within<'g>(effort: Effort, sources: &[Source], gaps: &'g [Gap]) -> Vec<&'g Gap> {
    let mut chosen: Vec<&Gap> = gaps.iter().collect();
    let mut left = match effort {
        Effort::Whole => return chosen,
        Effort::Step => STEP_BYTES.max(gaps.iter().map(cost).max().unwrap_or_default()),
        Effort::Glance { .. } => GLANCE_BYTES,
    };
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

struct Work<'a> {
    ws: &'a Workspace<'a>,
    scope: &'a Scope,
    sources: &'a [Source],
    segments: &'a mut Vec<Segment>,
    trust: &'a Trust,
    all_saved: &'a mut bool,
}

/// This is a segment being made.
#[derive(Default)]
struct Draft {
    builder: Builder,
    sources: Vec<usize>,
    to_save: bool,
}

impl Draft {
    fn cover(&mut self, source: usize, stamp: Stamp, start: Position, end: Position) {
        if self.sources.last() != Some(&source) {
            self.sources.push(source);
        }
        self.builder.cover(stamp, start, end);
    }
}

impl Work<'_> {
    fn fill(&mut self, gaps: &[&Gap], saves: bool) {
        let mut lasting = Draft {
            to_save: true,
            ..Draft::default()
        };
        let mut passing = Draft::default();
        for gap in gaps {
            let source = &self.sources[gap.source];
            let stamp = source.stamp(self.ws);
            let lasts = saves && source.is_settled(self.ws);
            let read = if source.is_jsonl() {
                jsonl::scan(self.ws, &source.entry.path, gap.start, gap.until, |line| {
                    // A last line with no break may still be growing.
                    let draft = if lasts && line.ended {
                        &mut lasting
                    } else {
                        &mut passing
                    };
                    draft.cover(gap.source, stamp, line.start, line.end);
                    if let Some(record) = Record::of_line(source.kind, &line) {
                        draft.builder.add(
                            &record,
                            &Key::of(source, &record),
                            Some(line.start.offset),
                        );
                    }
                    self.finish_if_full(draft);
                    Ok(true)
                })
            } else {
                source.records(self.ws).map(|records| {
                    let draft = if lasts { &mut lasting } else { &mut passing };
                    draft.cover(
                        gap.source,
                        stamp,
                        gap.start,
                        Position {
                            line: 0,
                            offset: gap.until,
                        },
                    );
                    records.for_each(|record| {
                        draft.builder.add(&record, &Key::of(source, &record), None)
                    });
                    self.finish_if_full(draft);
                })
            };
            if let Err(error) = read {
                self.ws.warn(format!("a file was not searched: {error}"));
            }
        }
        self.finish(lasting);
        self.finish(passing);
    }

    fn finish_if_full(&mut self, draft: &mut Draft) {
        if draft.builder.is_full() {
            self.finish(std::mem::replace(
                draft,
                Draft {
                    to_save: draft.to_save,
                    ..Draft::default()
                },
            ));
        }
    }

    fn finish(&mut self, draft: Draft) {
        if draft.builder.is_empty() {
            return;
        }
        let mut pages = Pages::in_memory(&folder(self.scope), draft.builder.finish());
        if draft.to_save {
            let saved = self.save(&pages, &draft.sources);
            *self.all_saved &= saved;
            if saved && !self.trust.none {
                pages.unload();
            }
        }
        self.segments.extend(Segment::new(self.ws, pages));
    }

    /// A purge rewrites files and deletes the cache under the write lock. Checking under it that
    /// the sources stand, and that no purge is half done, keeps erased words from coming back.
    fn save(&self, pages: &Pages, sources: &[usize]) -> bool {
        let ws = self.ws;
        let file = pages.to_file();
        let Ok(Some(_lock)) =
            ws.write_lock_within(self.scope, (file.len() / LOCK_WAIT_BYTES_PER_MS) as u32)
        else {
            return false;
        };
        matches!(ws.stat(&self.scope.journal()), Ok(None))
            && sources
                .iter()
                .all(|&source| self.sources[source].still_stands(ws))
            && ws
                .host()
                .put(&pages.path, &file, &Condition::Always)
                .is_ok()
    }
}
