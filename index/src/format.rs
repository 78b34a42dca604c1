//! The layout of a segment, and its writer.
//!
//! | section | holds |
//! |---|---|
//! | head | four numbers: of items, of stored bytes, of blocks, and of the directory's key bytes |
//! | directory | for each block where its first term ends and where it ends itself; then those terms |
//! | times | each item's time |
//! | rows | the rest of each item's [`Row`] |
//! | stored | bytes that only the caller understands |
//! | blocks | the terms in order, each with its postings |
//!
//! A posting is the step from the item before, the term's count unless it is 1, and the item's
//! class. Numbers of a fixed width have their lowest byte first.

use crate::codec::{Cursor, put_bytes, put_number};

pub const HEAD_BYTES: usize = 16;
pub const TIME_BYTES: usize = 8;
pub const ROW_BYTES: usize = 16;
/// A longer block has only one term.
pub const BLOCK_BYTES: usize = 4096;

/// What a segment keeps of an item besides its terms. The fields mean nothing to the index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Row {
    /// When the item was written. Reading only this is quicker than reading the row.
    pub time: i64,
    /// Where its text is.
    pub offset: u32,
    /// Its line number there.
    pub line: u32,
    /// A hash of its text.
    pub hash: u64,
}

/// One item's entry in the list of a term.
#[derive(Clone, Copy)]
pub struct Posting {
    pub item: u32,
    /// How often the item has the term; 0 if only its heading has.
    pub count: u8,
    pub class: u8,
}

/// The encoded postings of one term.
#[derive(Default)]
pub struct List {
    pub bytes: Vec<u8>,
    last_item: u32,
}

impl List {
    /// Adds a posting, whose item has to come after all the others.
    pub fn push(&mut self, Posting { item, count, class }: Posting) {
        let step = u64::from(item - self.last_item);
        put_number(&mut self.bytes, step << 1 | u64::from(count != 1));
        if count != 1 {
            self.bytes.push(count);
        }
        self.bytes.push(class);
        self.last_item = item;
    }
}

/// Calls `each` on the postings of a [`List`]. Returns `None` if the bytes make no sense.
#[inline(always)]
pub fn decode(list: &[u8], mut each: impl FnMut(Posting)) -> Option<()> {
    let mut from = Cursor(list);
    let mut item = 0u32;
    while !from.0.is_empty() {
        let step = from.small()?;
        // Whether there is a count is hard to predict, so no jump depends on it.
        let has_count = step & 1;
        let (first, class) = (*from.0.first()?, *from.0.get(has_count as usize)?);
        let count = std::hint::select_unpredictable(has_count == 0, 1, first);
        from.0 = &from.0[1 + has_count as usize..];
        item = item.checked_add(step >> 1)?;
        each(Posting { item, count, class });
    }
    Some(())
}

#[derive(Default)]
pub struct Writer {
    times: Vec<u8>,
    rows: Vec<u8>,
    pub stored: Vec<u8>,
    ends: Vec<u8>,
    keys: Vec<u8>,
    blocks: Vec<u8>,
    block_start: usize,
}

impl Writer {
    pub fn items(&self) -> u32 {
        (self.times.len() / TIME_BYTES) as u32
    }

    pub fn add_row(&mut self, row: Row) {
        self.times.extend(row.time.to_le_bytes());
        self.rows.extend(row.offset.to_le_bytes());
        self.rows.extend(row.line.to_le_bytes());
        self.rows.extend(row.hash.to_le_bytes());
    }

    /// Adds a term, which has to sort after all the others.
    pub fn add_term(&mut self, term: &[u8], list: &List) {
        const MOST_FOR_LENGTHS: usize = 10;
        let added = term.len() + list.bytes.len() + MOST_FOR_LENGTHS;
        if self.blocks.len() - self.block_start + added > BLOCK_BYTES {
            self.end_block();
        }
        if self.blocks.len() == self.block_start {
            self.keys.extend_from_slice(term);
        }
        put_bytes(&mut self.blocks, term);
        put_bytes(&mut self.blocks, &list.bytes);
    }

    fn end_block(&mut self) {
        if self.blocks.len() > self.block_start {
            self.block_start = self.blocks.len();
            self.ends.extend((self.keys.len() as u32).to_le_bytes());
            self.ends.extend((self.blocks.len() as u32).to_le_bytes());
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.end_block();
        let head = [
            self.items() as usize,
            self.stored.len(),
            self.ends.len() / 8,
            self.keys.len(),
        ];
        let head = head.map(|number| (number as u32).to_le_bytes()).concat();
        let sections = [
            head,
            self.ends,
            self.keys,
            self.times,
            self.rows,
            self.stored,
            self.blocks,
        ];
        sections.concat()
    }
}
