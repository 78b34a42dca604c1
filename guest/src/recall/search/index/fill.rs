//! Indexes the bytes that no segment answers for, and saves what is worth it.

use super::Key;
use super::builder::Builder;
use super::cover::Gap;
use super::header::Stamp;
use super::pages::Pages;
use super::segment::Segment;
use super::source::Source;
use crate::base::error::Result;
use crate::base::host::Condition;
use crate::memory::derived;
use crate::recall::search::record::Record;
use crate::storage::jsonl;
use crate::storage::jsonl::Position;
use crate::storage::layout::{Folder, Scope};
use crate::storage::workspace::Workspace;

/// A large segment is worth a short wait for the write lock.
const LOCK_WAIT_BYTES_PER_MS: usize = 5 << 10;
/// A distant store is told of this much of a gap.
const EXPECTED_BYTES: u64 = 512 << 10;

pub struct Filling<'a> {
    pub ws: &'a Workspace<'a>,
    pub scope: &'a Scope,
    pub sources: &'a [Source],
    pub segments: &'a mut Vec<Segment>,
    /// A segment indexes about this many bytes at most.
    pub limit: u64,
    /// Whether a segment, once saved, is dropped from memory and read from its file.
    pub unloads: bool,
    pub all_saved: bool,
}

/// A segment under construction.
struct Draft {
    builder: Builder,
    sources: Vec<usize>,
    to_save: bool,
}

impl Draft {
    fn cover(&mut self, source: usize, stamp: Stamp, [start, end]: [Position; 2], digest: u64) {
        if self.sources.last() != Some(&source) {
            self.sources.push(source);
        }
        self.builder.cover(stamp, start, end, digest);
    }
}

impl Filling<'_> {
    fn draft(&self, to_save: bool) -> Draft {
        Draft {
            builder: Builder::new(self.limit),
            sources: Vec::new(),
            to_save,
        }
    }

    pub fn fill(&mut self, gaps: &[&Gap], saves: bool) {
        for gap in gaps {
            let length = (gap.until - gap.start.offset).min(EXPECTED_BYTES);
            self.ws.expect_range(
                &self.sources[gap.source].entry.path,
                gap.start.offset,
                length,
            );
        }
        let mut lasting = self.draft(true);
        let mut passing = self.draft(false);
        for gap in gaps {
            let source = &self.sources[gap.source];
            let lasts = saves && source.is_settled(self.ws);
            let read = if source.is_jsonl() {
                let stamp = source.stamp(self.ws);
                jsonl::scan_all(self.ws, &source.entry.path, gap.start, gap.until, |line| {
                    // A last line with no break may still be growing.
                    let draft = if lasts && line.ended {
                        &mut lasting
                    } else {
                        &mut passing
                    };
                    draft.cover(gap.source, stamp, [line.start, line.end], line.digest());
                    if let Some(record) = Record::of_line(source.kind, &line) {
                        let keys = Key::of(source, &record);
                        draft.builder.add(&record, &keys, Some(line.start.offset));
                    }
                    self.finish_if_full(draft);
                })
            } else {
                self.add_text(gap, if lasts { &mut lasting } else { &mut passing })
            };
            if let Err(error) = read {
                self.ws.warn(format!("a file was not searched: {error}"));
            }
        }
        self.finish(lasting);
        self.finish(passing);
    }

    fn add_text(&mut self, gap: &Gap, draft: &mut Draft) -> Result<()> {
        let source = &self.sources[gap.source];
        let file = self.ws.read_text(&source.entry.path)?;
        let end = Position {
            line: 0,
            offset: gap.until,
        };
        draft.cover(
            gap.source,
            source.stamp(self.ws),
            [gap.start, end],
            file.digest().unwrap_or_default(),
        );
        let parts = derived::parts(self.scope, source.kind, file.text()).into_iter();
        let mut origins: Vec<Key> = parts.map(|(_, path)| Key::MadeFrom(path)).collect();
        for record in source.records(&file) {
            let mut keys = Key::of(source, &record);
            keys.append(&mut origins);
            draft.builder.add(&record, &keys, None);
        }
        self.finish_if_full(draft);
        Ok(())
    }

    fn finish_if_full(&mut self, draft: &mut Draft) {
        if draft.builder.is_full() {
            let next = self.draft(draft.to_save);
            self.finish(std::mem::replace(draft, next));
        }
    }

    fn finish(&mut self, draft: Draft) {
        if draft.builder.is_empty() {
            return;
        }
        let mut pages =
            Pages::in_memory(&self.scope.folder(Folder::Search), draft.builder.finish());
        if draft.to_save {
            let saved = self.save(&pages, &draft.sources);
            self.all_saved &= saved;
            if saved && self.unloads {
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
        for &source in sources {
            ws.expect_range(&self.sources[source].entry.path, 0, 0);
        }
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
