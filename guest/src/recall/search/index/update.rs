//! Brings one scope's segments up to date with its files. Saving them is only for speed: a query
//! that cannot write keeps them in memory.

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
use crate::storage::layout::{Folder, Scope};
use crate::storage::workspace::Workspace;

/// Less than this is quicker to index at every query than to keep as one more segment.
const WORTH_SAVING: u64 = 8 << 10;
/// This is what opening a file costs, in bytes indexed.
const FILE_COST: u64 = 512;
/// A large segment is worth a short wait for the write lock.
const LOCK_WAIT_BYTES_PER_MS: usize = 5 << 10;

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

pub fn update(
    ws: &Workspace,
    scope: &Scope,
    trust: &Trust,
) -> Result<(Vec<Source>, Vec<Segment>, Cover)> {
    // Listed before the sources, so that none is newer than they are and mistaken for out of date.
    let saved = ws.list(&folder(scope), false).unwrap_or_default();
    let sources = source::list(ws, scope)?;
    let trusted = saved
        .iter()
        .filter(|entry| !trust.none && !trust.suspects.contains(&entry.path));
    let mut segments: Vec<Segment> = trusted.filter_map(|entry| open(ws, entry)).collect();

    let mut cover = Cover::new(ws, &sources, &segments);
    let settled = cover
        .gaps
        .iter()
        .filter(|gap| sources[gap.source].is_settled(ws));
    let fresh: u64 = settled
        .map(|gap| gap.until - gap.start.offset + FILE_COST)
        .sum();
    let saves = fresh >= WORTH_SAVING && ws.write_lock_within(0).is_ok();
    let spent = cover.spent(&segments, if saves { fresh } else { 0 });
    if spent.contains(&true) {
        let mut spent = spent.into_iter();
        segments.retain(|_| spent.next() == Some(false));
        cover = Cover::new(ws, &sources, &segments);
    }

    let mut all_saved = true;
    if !cover.gaps.is_empty() {
        let mut work = Work {
            ws,
            scope,
            sources: &sources,
            segments: &mut segments,
            trust,
            all_saved: &mut all_saved,
        };
        work.fill(&cover.gaps, saves);
        cover = Cover::new(ws, &sources, &segments);
    }
    if all_saved {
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
    Ok((sources, segments, cover))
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
    fn fill(&mut self, gaps: &[Gap], saves: bool) {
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
                        draft
                            .builder
                            .add(&record, &keys(source, &record), Some(line.start.offset));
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
                        draft.builder.add(&record, &keys(source, &record), None)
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
        let Ok(Some(_lock)) = ws.write_lock_within((file.len() / LOCK_WAIT_BYTES_PER_MS) as u32)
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

fn keys(source: &Source, record: &Record) -> Vec<Key> {
    let mut keys = vec![Key::Id(record.id(&source.scope))];
    keys.extend(record.agent.clone().map(Key::Agent));
    keys.extend(record.cited().into_iter().map(Key::Cites));
    keys
}
