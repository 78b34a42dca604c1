//! Reads a segment in ranges. It may hold anything, so whatever makes no sense is None.

use std::cell::OnceCell;
use std::ops::Range;

use super::codec::{Reader, fixed};
use super::header::{Header, LENGTH_BYTES, ROW_BYTES, Row, TIME_BYTES};
use super::pages::Pages;
use crate::storage::workspace::Workspace;

pub struct Segment {
    pub pages: Pages,
    pub header: Header,
    times: Column,
    rows: Column,
    texts: usize,
    /// Each block's first term, as a range of `header.blocks`, and the block's byte range.
    blocks: Vec<(Range<usize>, Range<usize>)>,
}

impl Segment {
    pub fn new(ws: &Workspace, pages: Pages) -> Option<Self> {
        let times = LENGTH_BYTES.checked_add(fixed(&pages.read(ws, 0..LENGTH_BYTES)?) as usize)?;
        let header = Header::parse(&pages.read(ws, LENGTH_BYTES..times)?)?;
        let after = |start: usize, length: u64| {
            Some(start as u64 + length)
                .filter(|&end| end <= pages.length as u64)
                .map(|end| end as usize)
        };
        let items: u64 = header
            .parts
            .iter()
            .map(|part| u64::from(part.size().items))
            .sum();
        let rows = after(
            times,
            items
                .checked_mul(TIME_BYTES as u64)
                .filter(|&bytes| bytes < 1 << 32)?,
        )?;
        let texts = after(rows, items * ROW_BYTES as u64)?;
        let mut end = after(texts, header.texts_length.into())?;

        let mut directory = Reader(&header.blocks);
        let mut blocks = Vec::new();
        while !directory.0.is_empty() {
            let length = directory.bytes()?.len();
            let term_end = header.blocks.len() - directory.0.len();
            let start = end;
            end = after(start, directory.small()?.into())?;
            blocks.push((term_end - length..term_end, start..end));
        }
        let times = Column::new(times..rows, TIME_BYTES, 1024);
        let rows = Column::new(rows..texts, ROW_BYTES, 128);
        (end == pages.length).then_some(Self {
            pages,
            header,
            times,
            rows,
            texts,
            blocks,
        })
    }

    /// Calls `each` with the postings of `term`, and with `longer` also with those of every term that
    /// starts with it. Its first argument says whether the term is the very one.
    pub fn find(
        &self,
        ws: &Workspace,
        term: &str,
        longer: bool,
        each: &mut dyn FnMut(bool, &[u8]) -> Option<()>,
    ) -> Option<()> {
        let bytes = self.pages.read(ws, self.place_of(term, longer))?;
        let term = term.as_bytes();
        let mut entries = Reader(&bytes);
        while !entries.0.is_empty() {
            let found = entries.bytes()?;
            let postings = entries.bytes()?;
            if found == term || longer && found.starts_with(term) {
                each(found == term, postings)?;
            } else if found > term {
                break;
            }
        }
        Some(())
    }

    /// Gives the blocks that [`Self::find`] reads.
    pub fn place_of(&self, term: &str, longer: bool) -> Range<usize> {
        let term = term.as_bytes();
        let first_term = |(range, _): &(Range<usize>, _)| &self.header.blocks[range.clone()];
        let after = self
            .blocks
            .partition_point(|block| first_term(block) <= term);
        let later = self.blocks[after..].iter();
        let more = later
            .take_while(|block| longer && first_term(block).starts_with(term))
            .count();
        let blocks = &self.blocks[after.saturating_sub(1)..after + more];
        let ends = blocks.first().zip(blocks.last());
        ends.map_or(0..0, |((_, first), (_, last))| first.start..last.end)
    }

    pub fn expect_time(&self, ws: &Workspace, item: u32) {
        self.pages.expect(ws, self.times.chunk_of(item));
    }

    pub fn expect_row(&self, ws: &Workspace, item: u32) {
        self.pages.expect(ws, self.rows.chunk_of(item));
    }

    /// Expects the reading of a markdown item of a usual length.
    pub fn expect_texts(&self, ws: &Workspace, row: Row) {
        let start = self.texts.saturating_add(row.offset as usize);
        self.pages.expect(
            ws,
            start..start.saturating_add(1 << 10).min(self.pages.length),
        );
    }

    pub fn time(&self, ws: &Workspace, item: u32) -> Option<u64> {
        self.times.cell(ws, &self.pages, item).map(fixed)
    }

    pub fn row(&self, ws: &Workspace, item: u32) -> Option<Row> {
        self.rows.cell(ws, &self.pages, item).map(Row::parse)
    }

    /// Reads the text and detail of a markdown item.
    pub fn texts(&self, ws: &Workspace, row: Row) -> Option<(String, String)> {
        let offset = Some(row.offset).filter(|&offset| offset < self.header.texts_length.into())?;
        let start = self.texts + offset as usize + LENGTH_BYTES;
        let length = fixed(&self.pages.read(ws, start - LENGTH_BYTES..start)?) as usize;
        let bytes = self.pages.read(ws, start..start.checked_add(length)?)?;
        let mut both = Reader(&bytes);
        Some((both.text()?, both.text()?))
    }
}

/// One fixed-width value for each item, loaded a chunk at a time.
struct Column {
    place: Range<usize>,
    width: usize,
    per_chunk: usize,
    chunks: Vec<OnceCell<Option<Vec<u8>>>>,
}

impl Column {
    fn new(place: Range<usize>, width: usize, per_chunk: usize) -> Self {
        Self {
            chunks: vec![OnceCell::new(); place.len().div_ceil(width * per_chunk)],
            place,
            width,
            per_chunk,
        }
    }

    fn chunk_of(&self, item: u32) -> Range<usize> {
        let size = self.width * self.per_chunk;
        let start = self.place.start + item as usize / self.per_chunk * size;
        start..self.place.end.min(start + size)
    }

    fn cell(&self, ws: &Workspace, pages: &Pages, item: u32) -> Option<&[u8]> {
        let number = item as usize / self.per_chunk;
        let at = item as usize % self.per_chunk * self.width;
        let chunk = self
            .chunks
            .get(number)?
            .get_or_init(|| Some(pages.read(ws, self.chunk_of(item))?.into_owned()));
        chunk.as_ref()?.get(at..at + self.width)
    }
}
