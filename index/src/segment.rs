//! Reading one segment. Its file may hold anything, so whatever makes no sense is `None`.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::codec::Cursor;
use crate::format::{BLOCK_BYTES, HEAD_BYTES, ROW_BYTES, Row, TIME_BYTES};
use crate::pages::{Pages, Storage};

/// Some items and their terms, in a file that never changes. Nothing is read until it is needed.
pub struct Segment<'s> {
    pub(crate) pages: Pages<'s>,
    sections: OnceCell<Option<Sections>>,
    directory: OnceCell<Option<Directory>>,
}

pub(crate) struct Sections {
    blocks_count: usize,
    directory: Range<usize>,
    times: Column,
    rows: Column,
    stored: Range<usize>,
    pub blocks: Range<usize>,
}

impl<'s> Segment<'s> {
    /// Takes the content that a [`Builder`](crate::Builder) or [`merge`](crate::merge) has made, and
    /// names it by its hash in `folder`.
    pub fn in_memory(storage: &'s dyn Storage, folder: &str, content: Vec<u8>) -> Self {
        let path = format!("{folder}/{:016x}.seg", xxh3_64(&content));
        Self::new(Pages::in_memory(storage, path, content))
    }

    /// Opens the file at `path`, which has `size` bytes.
    pub fn open(storage: &'s dyn Storage, path: String, size: u64) -> Self {
        Self::new(Pages::of_file(storage, path, size))
    }

    fn new(pages: Pages<'s>) -> Self {
        Self {
            pages,
            sections: OnceCell::new(),
            directory: OnceCell::new(),
        }
    }

    /// Returns where the segment's file is, or belongs.
    pub fn path(&self) -> &str {
        &self.pages.path
    }

    /// Returns the size of the content.
    pub fn bytes(&self) -> u64 {
        self.pages.length as u64
    }

    /// Encodes the file, unless the segment has been saved.
    pub fn to_file(&self) -> Option<Vec<u8>> {
        self.pages.to_file()
    }

    /// Frees the content, which is read from the file from now on.
    pub fn mark_saved(&mut self) {
        self.pages.unsaved = None;
    }

    /// Reads the whole file, and returns whether all of it is as it was written.
    pub fn is_sound(&self) -> bool {
        self.sections().is_some() && self.pages.read_long(0..self.pages.length).is_some()
    }

    /// Returns the number of items, and of stored bytes.
    pub fn holds(&self) -> Option<(u32, u32)> {
        let Sections { times, stored, .. } = self.sections()?;
        Some(((times.place.len() / TIME_BYTES) as u32, stored.len() as u32))
    }

    /// Says that the segment is about to be searched.
    pub fn prefetch(&self) {
        self.pages
            .prefetch(0..(self.pages.length / 64).max(32 << 10));
    }

    pub(crate) fn sections(&self) -> Option<&Sections> {
        let read = || {
            let head = self.pages.read(0..HEAD_BYTES)?;
            let number = |place: usize| u64::from(u32::from_le_bytes(head.as_chunks().0[place]));
            let mut end = HEAD_BYTES;
            let mut next = |length: u64| {
                let start = end;
                end = start.checked_add(usize::try_from(length).ok()?)?;
                (end <= self.pages.length).then_some(start..end)
            };
            Some(Sections {
                blocks_count: number(2) as usize,
                directory: next(8 * number(2) + number(3))?,
                times: Column::new(next(number(0) * TIME_BYTES as u64)?, TIME_BYTES),
                rows: Column::new(next(number(0) * ROW_BYTES as u64)?, ROW_BYTES),
                stored: next(number(1))?,
                blocks: end..self.pages.length,
            })
        };
        self.sections.get_or_init(read).as_ref()
    }

    fn directory(&self) -> Option<&Directory> {
        let read = || {
            let sections = self.sections()?;
            Some(Directory {
                bytes: self.pages.read(sections.directory.clone())?.into_owned(),
                count: sections.blocks_count,
                blocks_start: sections.blocks.start,
            })
        };
        self.directory.get_or_init(read).as_ref()
    }

    /// Returns the place of the blocks that have `term`, or with `is_prefix` all that start with it.
    pub(crate) fn place_of(&self, term: &str, is_prefix: bool) -> Option<Range<usize>> {
        let directory = self.directory()?;
        Some(directory.place(directory.find(term.as_bytes(), is_prefix)))
    }

    /// Calls `each` on the terms that start with `prefix`, without reading any long list.
    pub(crate) fn terms(&self, prefix: &str, each: &mut dyn FnMut(&[u8])) -> Option<()> {
        let directory = self.directory()?;
        for block in directory.find(prefix.as_bytes(), true) {
            let place = directory.place(block..block + 1);
            if place.len() <= BLOCK_BYTES {
                each_term(&self.pages.read(place)?, prefix, true, |term, _| {
                    each(term);
                    Some(())
                })?;
            } else if directory.key(block).starts_with(prefix.as_bytes()) {
                each(directory.key(block));
            }
        }
        Some(())
    }

    pub(crate) fn time(&self, item: u32) -> Option<i64> {
        let cell = self.sections()?.times.cell(&self.pages, item)?;
        Some(Cursor(cell).fixed()? as i64)
    }

    /// Reads a row, but for its time.
    pub(crate) fn row(&self, item: u32) -> Option<Row> {
        let mut cell = Cursor(self.sections()?.rows.cell(&self.pages, item)?);
        let place = cell.fixed()?;
        Some(Row {
            time: 0,
            offset: place as u32,
            line: (place >> 32) as u32,
            hash: cell.fixed()?,
        })
    }

    pub(crate) fn prefetch_row(&self, item: u32) {
        for Sections { times, rows, .. } in self.sections().iter() {
            self.pages.prefetch(times.chunk_of(item));
            self.pages.prefetch(rows.chunk_of(item));
        }
    }

    fn stored_place(&self, place: Range<u32>) -> Option<Range<usize>> {
        let all = &self.sections()?.stored;
        let (start, end) = (place.start as usize, place.end as usize);
        (start <= end && end <= all.len()).then(|| all.start + start..all.start + end)
    }

    /// Reads bytes that [`Builder::store`](crate::Builder::store) kept.
    pub fn stored(&self, place: Range<u32>) -> Option<Cow<'_, [u8]>> {
        self.pages.read(self.stored_place(place)?)
    }

    /// Says that these stored bytes are about to be read.
    pub fn prefetch_stored(&self, place: Range<u32>) {
        self.pages
            .prefetch(self.stored_place(place).unwrap_or_default());
    }
}

/// Calls `each` on `term` in `blocks`, or on all that start with it, each with its postings.
pub(crate) fn each_term<'b>(
    blocks: &'b [u8],
    term: &str,
    is_prefix: bool,
    mut each: impl FnMut(&'b [u8], &'b [u8]) -> Option<()>,
) -> Option<()> {
    let term = term.as_bytes();
    let mut entries = Cursor(blocks);
    while !entries.0.is_empty() {
        let (found, list) = (entries.bytes()?, entries.bytes()?);
        if found == term || (is_prefix && found.starts_with(term)) {
            each(found, list)?;
        } else if found > term {
            break;
        }
    }
    Some(())
}

/// Each block's first term and place. It is searched as it lies in the file.
struct Directory {
    bytes: Vec<u8>,
    count: usize,
    blocks_start: usize,
}

impl Directory {
    /// Returns where the keys and the blocks before this one end.
    fn ends_before(&self, block: usize) -> [usize; 2] {
        let numbers = self.bytes.as_chunks::<4>().0;
        block.checked_sub(1).map_or([0, 0], |last| {
            [2 * last, 2 * last + 1].map(|place| u32::from_le_bytes(numbers[place]) as usize)
        })
    }

    fn key(&self, block: usize) -> &[u8] {
        let place = self.ends_before(block)[0]..self.ends_before(block + 1)[0];
        self.bytes[8 * self.count..].get(place).unwrap_or_default()
    }

    fn place(&self, blocks: Range<usize>) -> Range<usize> {
        let start_of = |block| self.blocks_start.saturating_add(self.ends_before(block)[1]);
        start_of(blocks.start)..start_of(blocks.end)
    }

    fn find(&self, term: &[u8], is_prefix: bool) -> Range<usize> {
        let (mut after, mut end) = (0, self.count);
        while after < end {
            let middle = after.midpoint(end);
            if self.key(middle) <= term {
                after = middle + 1;
            } else {
                end = middle;
            }
        }
        while is_prefix && end < self.count && self.key(end).starts_with(term) {
            end += 1;
        }
        let first = after.saturating_sub(1);
        let is_another_term =
            after > 0 && self.place(first..after).len() > BLOCK_BYTES && self.key(first) != term;
        first + usize::from(is_another_term)..end
    }
}

/// One value of a fixed width for each item, loaded a chunk at a time.
struct Column {
    place: Range<usize>,
    width: usize,
    chunks: Vec<OnceCell<Option<Box<[u8]>>>>,
}

impl Column {
    const CHUNK_BYTES: usize = 2048;

    fn new(place: Range<usize>, width: usize) -> Self {
        Self {
            chunks: vec![OnceCell::new(); place.len().div_ceil(Self::CHUNK_BYTES)],
            place,
            width,
        }
    }

    /// Returns the number of an item's chunk, and the item's offset in it.
    fn locate(&self, item: u32) -> (usize, usize) {
        let (item, per_chunk) = (item as usize, Self::CHUNK_BYTES / self.width);
        (item / per_chunk, item % per_chunk * self.width)
    }

    fn chunk_of(&self, item: u32) -> Range<usize> {
        let start =
            self.place.start + self.locate(item).0.min(self.chunks.len()) * Self::CHUNK_BYTES;
        start..self.place.end.min(start + Self::CHUNK_BYTES)
    }

    fn cell(&self, pages: &Pages, item: u32) -> Option<&[u8]> {
        let (number, at) = self.locate(item);
        let read = || Some(pages.read(self.chunk_of(item))?.into());
        let chunk = self.chunks.get(number)?.get_or_init(read);
        chunk.as_ref()?.get(at..at + self.width)
    }
}
