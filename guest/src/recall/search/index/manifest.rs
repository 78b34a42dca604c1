//! The manifest: a scope's segments and files, and which items are whose. Writing it commits a
//! change of the index.

use std::collections::BTreeSet;
use std::rc::Rc;

use memwit_index::codec::{Cursor, put_bytes, put_number};
use memwit_index::{Damaged, Part, Segment, Storage, merge};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::budget::Kinds;
use super::source::{Content, Size, Source};
use crate::base::host::{Condition, FileInfo};
use crate::base::limits;
use crate::base::path::file_name;
use crate::storage::jsonl::{Coverage, Position};
use crate::storage::layout::{FileKind, Folder, Scope};
use crate::storage::workspace::{Stamp, Workspace};

/// Raise it when the format changes, or the terms, items or card that a file gives.
const LAYOUT: u64 = 12;
/// No item takes fewer bytes of its segment.
const ITEM_BYTES: u64 = 24;
/// A large segment is worth a short wait for the write lock.
const LOCK_WAIT_BYTES_PER_MS: u64 = 5 << 10;

impl Storage for Workspace<'_> {
    fn read(&self, path: &str, offset: u64, length: u64) -> Option<Vec<u8>> {
        Some(self.read_range(path, offset, length).ok()??.0)
    }

    fn prefetch(&self, path: &str, offset: u64, length: u64) {
        self.prefetch_range(path, offset, length);
    }
}

pub struct Manifest<'w> {
    pub ws: &'w Workspace<'w>,
    pub scope: Rc<Scope>,
    pub segments: Vec<Segment<'w>>,
    /// In the order of their paths.
    pub sources: Vec<Source>,
    /// The kinds of file that were loaded.
    pub kinds: Kinds,
    /// The snapshots that were loaded, if a survey shows that no others are needed.
    pub snapshots: Option<BTreeSet<String>>,
    /// Whether no source was passed over. Only then can it be saved.
    pub is_whole: bool,
    /// The ID of the survey whose files at rest are all among the sources.
    pub survey: u64,
    /// The manifest's own file as it was read.
    file: Option<FileInfo>,
    /// What the folder of the segments held then.
    pub on_disk: Vec<FileInfo>,
}

impl<'w> Manifest<'w> {
    pub fn empty(ws: &'w Workspace<'w>, scope: &Scope) -> Self {
        Self {
            ws,
            scope: Rc::new(scope.clone()),
            segments: Vec::new(),
            sources: Vec::new(),
            kinds: Kinds::All,
            snapshots: None,
            is_whole: true,
            survey: 0,
            file: None,
            on_disk: Vec::new(),
        }
    }

    /// Loads the manifest, or gives an empty one if it is damaged. A file has no content if it is
    /// among the `damaged` paths, or if a segment with some of it is that or gone.
    pub fn load(ws: &'w Workspace<'w>, scope: &Scope, damaged: &BTreeSet<String>) -> Self {
        Self::load_only(ws, scope, damaged, Kinds::All)
    }

    /// Like [`Self::load`], but passes over the other kinds of file.
    pub fn load_only(
        ws: &'w Workspace<'w>,
        scope: &Scope,
        damaged: &BTreeSet<String>,
        kinds: Kinds,
    ) -> Self {
        let read = ws.read_whole(&scope.manifest(), limits::JSONL_BYTES);
        let (bytes, file) = read.ok().flatten().unzip();
        let on_disk = ws.list(&scope.folder(Folder::Search), false);
        let mut manifest = Self {
            kinds,
            file,
            on_disk: on_disk.unwrap_or_default(),
            ..Self::empty(ws, scope)
        };
        if bytes
            .and_then(|bytes| manifest.parse(&bytes, damaged))
            .is_none()
        {
            manifest.sources.clear();
            manifest.segments.clear();
            manifest.survey = 0;
            manifest.snapshots = None;
        }
        manifest
    }

    fn parse(&mut self, bytes: &[u8], damaged: &BTreeSet<String>) -> Option<()> {
        let mut from = Cursor(bytes);
        from.fixed()
            .filter(|sum| *sum == xxh3_64_with_seed(from.0, LAYOUT))?;
        self.survey = from.fixed()?;
        if self.kinds == Kinds::Searched {
            let survey = self.ws.survey(&self.scope);
            self.snapshots = survey.and_then(|it| it.snapshots.filter(|_| it.id == self.survey));
        }
        for _ in 0..from.small()? {
            let path = self.scope.file_in(Folder::Search, file_name(from.text()?));
            let is_it = |file: &&FileInfo| file.path == path && !damaged.contains(&path);
            let size = self.on_disk.iter().find(is_it).map_or(0, |file| file.size);
            self.segments.push(Segment::open(self.ws, path, size));
        }
        self.sources
            .reserve((from.small()? as usize).min(bytes.len()) + 64);
        let is_there = |part: &Part| {
            let segment = self.segments.get(part.segment as usize);
            segment.is_some_and(|it| u64::from(part.items.end) * ITEM_BYTES < it.bytes())
        };
        while !from.0.is_empty() {
            let (kind, entry) = (FileKind::from_repr(from.byte()?.into())?, from.bytes()?);
            if !self.loads(kind, || Cursor(entry).text().unwrap_or_default()) {
                self.is_whole = false;
                continue;
            }
            let mut source = read_source(&mut Cursor(entry), &self.scope)?;
            if !source.content.parts.iter().all(is_there) || damaged.contains(&source.path) {
                source.content = Content::default();
            }
            self.sources.push(source);
        }
        Some(())
    }

    /// Whether a file is among those that were asked for. `path` may be relative to the scope.
    pub fn loads<'p>(&self, kind: FileKind, path: impl FnOnce() -> &'p str) -> bool {
        match &self.snapshots {
            Some(names) if kind == FileKind::Snapshot => {
                names.contains(self.scope.relative(path()))
            }
            _ => self.kinds.has(kind),
        }
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut out = [0, self.survey].map(u64::to_le_bytes).concat();
        put_number(&mut out, self.segments.len() as u64);
        for segment in &self.segments {
            put_bytes(&mut out, file_name(segment.path()).as_bytes());
        }
        put_number(&mut out, self.sources.len() as u64);
        let mut entry = Vec::new();
        for source in &self.sources {
            entry.clear();
            write_source(&mut entry, source);
            out.push(source.kind as u8);
            put_bytes(&mut out, &entry);
        }
        let sum = xxh3_64_with_seed(&out[8..], LAYOUT);
        out[..8].copy_from_slice(&sum.to_le_bytes());
        out
    }

    /// Adds a segment that is not saved yet, and returns its number.
    pub fn add_segment(&mut self, content: Vec<u8>) -> u32 {
        let folder = self.scope.folder(Folder::Search);
        self.segments
            .push(Segment::in_memory(self.ws, &folder, content));
        self.segments.len() as u32 - 1
    }

    /// Counts, for each segment, the items and the stored bytes that are still some file's. `None`
    /// if no file has a part there.
    pub fn in_use(&self) -> Vec<Option<(u32, u32)>> {
        let mut used = vec![None; self.segments.len()];
        for part in self.sources.iter().flat_map(|it| &it.content.parts) {
            let (items, stored) = used[part.segment as usize].get_or_insert((0u32, 0u32));
            *items = items.saturating_add(part.items.len() as u32);
            *stored = stored.saturating_add(part.stored.len() as u32);
        }
        used
    }

    /// Rewrites the `chosen` segments as one, in which each file has as few parts as can be.
    pub fn merge(&mut self, chosen: &[u32]) -> Result<(), Damaged> {
        let is_chosen = |part: &Part| chosen.contains(&part.segment);
        let mut parts = Vec::new();
        for own in self.sources.iter().map(|source| &source.content.parts) {
            for (place, part) in own.iter().enumerate().filter(|(_, part)| is_chosen(part)) {
                let is_last = place + 1 == own.len();
                let stored = if is_last { part.stored.clone() } else { 0..0 };
                parts.push(Part {
                    stored,
                    ..part.clone()
                });
            }
        }
        let content = merge(&self.segments, &mut parts)?;
        let segment = self.add_segment(content);
        let mut merged = parts.into_iter().map(|part| Part { segment, ..part });
        for own in self.sources.iter_mut().map(|it| &mut it.content.parts) {
            for (part, new) in own.iter_mut().filter(|it| is_chosen(it)).zip(&mut merged) {
                *part = new;
            }
            own.dedup_by(|later, earlier| {
                let joins = later.segment == segment && earlier.segment == segment;
                if joins {
                    (earlier.items.end, earlier.stored) = (later.items.end, later.stored.clone());
                }
                joins
            });
        }
        Ok(())
    }

    fn drop_unused(&mut self) {
        let used = self.in_use();
        for part in self.sources.iter_mut().flat_map(|it| &mut it.content.parts) {
            part.segment = used[..part.segment as usize].iter().flatten().count() as u32;
        }
        let mut used = used.into_iter();
        self.segments.retain(|_| used.next().flatten().is_some());
    }

    /// Saves the new segments and the manifest, and removes the segments that it no longer names.
    /// It does not if another call has committed meanwhile, as a purge does, or if a file that
    /// this one has read is rewritten. Returns whether it did.
    pub fn commit(&mut self) -> bool {
        assert!(self.is_whole, "files would drop out");
        let ws = self.ws;
        self.drop_unused();
        let files: Vec<_> = self.segments.iter().map(Segment::to_file).collect();
        let bytes: usize = files.iter().flatten().map(Vec::len).sum();
        let sources = self.sources.iter().filter(|source| source.is_unsaved);
        let sources = sources.map(|source| (&*source.path, source.stamp));
        let wait_ms = (bytes as u64 / LOCK_WAIT_BYTES_PER_MS) as u32;
        let Some(_lock) = ws.lock_for_derived(&self.scope, wait_ms, sources) else {
            return false;
        };
        let path = self.scope.manifest();
        if !ws.stat(&path).is_ok_and(|now| now == self.file) {
            return false;
        }
        let put = |path: &str, bytes: &[u8]| ws.host().put(path, bytes, &Condition::Always).ok();
        for (segment, file) in self.segments.iter().zip(&files) {
            if let Some(file) = file {
                let Some(written) = put(segment.path(), file) else {
                    return false;
                };
                self.on_disk.push(written.after);
            }
        }
        let Some(written) = put(&path, &self.to_bytes()) else {
            return false;
        };
        self.file = Some(written.after);
        self.segments.iter_mut().for_each(Segment::mark_saved);
        self.sources.iter_mut().for_each(|it| it.is_unsaved = false);
        let is_unused = |file: &mut FileInfo| self.segments.iter().all(|it| it.path() != file.path);
        for file in self.on_disk.extract_if(.., is_unused) {
            let _ = ws.remove_now(&file.path);
        }
        true
    }
}

/// Most files have one version for all three, and so the others are written as their differences.
fn write_source(out: &mut Vec<u8>, source: &Source) {
    let Content {
        coverage,
        parts,
        sizes,
        times,
        ended,
        has_card,
        parent,
        made_from,
    } = &source.content;
    let version = source.stamp.version;
    put_bytes(out, source.scope.relative(&source.path).as_bytes());
    out.extend([version, coverage.digest].map(u64::to_le_bytes).concat());
    let (first, last) = times.unwrap_or_default();
    let flags = [coverage.is_closed, *has_card, times.is_some()];
    let numbers = [
        flags.iter().rfold(0, |all, &set| all << 1 | u64::from(set)),
        source.size,
        source.modified as u64,
        coverage.stamp.version ^ version,
        coverage.stamp.base ^ version,
        coverage.end.line,
        coverage.end.offset,
        first as u64,
        last.wrapping_sub(first) as u64,
        (ended ^ last) as u64,
        parent.unwrap_or(0),
        made_from.unwrap_or(0),
    ];
    let sizes = sizes.iter().flat_map(|size| [size.items, size.words]);
    let places = parts.iter().flat_map(
        |Part {
             segment,
             items,
             stored,
         }| {
            let lengths = [items.len() as u32, stored.len() as u32];
            [*segment, items.start, lengths[0], stored.start, lengths[1]]
        },
    );
    let small = sizes.chain([parts.len() as u32]).chain(places);
    for number in numbers.into_iter().chain(small.map(u64::from)) {
        put_number(out, number);
    }
}

fn read_source(from: &mut Cursor, scope: &Rc<Scope>) -> Option<Source> {
    let path = scope.path(from.text()?);
    let kind = FileKind::of(&path)?;
    let mut source = Source::new(scope, path, kind);
    let (version, digest, flags) = (from.fixed()?, from.fixed()?, from.number()?);
    source.stamp.version = version;
    source.size = from.number()?;
    source.modified = from.number()? as i64;
    let content = &mut source.content;
    content.coverage = Coverage {
        stamp: Stamp {
            version: from.number()? ^ version,
            base: from.number()? ^ version,
        },
        end: Position {
            line: from.number()?,
            offset: from.number()?,
        },
        digest,
        is_closed: flags & 1 != 0,
    };
    let first = from.number()? as i64;
    let last = first.wrapping_add(from.number()? as i64);
    content.has_card = flags & 2 != 0;
    content.times = (flags & 4 != 0).then_some((first, last));
    content.ended = from.number()? as i64 ^ last;
    content.parent = Some(from.number()?).filter(|&hash| hash != 0);
    content.made_from = Some(from.number()?).filter(|&hash| hash != 0);
    for size in &mut content.sizes {
        *size = Size {
            items: from.small()?,
            words: from.small()?,
        };
    }
    let range = |from: &mut Cursor| {
        let start = from.small()?;
        Some(start..start.checked_add(from.small()?)?)
    };
    let count = from.small()? as usize;
    content.parts.reserve_exact(count.min(from.0.len()));
    for _ in 0..count {
        content.parts.push(Part {
            segment: from.small()?,
            items: range(from)?,
            stored: range(from)?,
        });
    }
    Some(source)
}
