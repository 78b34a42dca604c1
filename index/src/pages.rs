//! A file that never changes and is read in ranges, each checked.
//!
//! Every page ends with a checksum that depends on the file's name and the page's number, so a
//! page that is torn, zeroed, moved or from another file is noticed.

use std::borrow::Cow;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

const CONTENT: usize = 2040;
const CHECKSUM: usize = 8;
const PAGE: usize = CONTENT + CHECKSUM;

/// Where the files of segments are.
pub trait Storage {
    /// Reads a range of a file, or returns `None` if that cannot be done.
    fn read(&self, path: &str, offset: u64, length: u64) -> Option<Vec<u8>>;

    /// Hears of a range that is about to be read.
    fn prefetch(&self, _path: &str, _offset: u64, _length: u64) {}
}

/// The storage of an index that stays in memory.
pub struct NoFiles;

impl Storage for NoFiles {
    fn read(&self, _: &str, _: u64, _: u64) -> Option<Vec<u8>> {
        None
    }
}

pub struct Pages<'s> {
    storage: &'s dyn Storage,
    pub path: String,
    /// The number of bytes without the checksums.
    pub length: usize,
    /// The content, while there is no file.
    pub unsaved: Option<Vec<u8>>,
}

impl<'s> Pages<'s> {
    pub fn in_memory(storage: &'s dyn Storage, path: String, content: Vec<u8>) -> Self {
        Self {
            storage,
            path,
            length: content.len(),
            unsaved: Some(content),
        }
    }

    pub fn of_file(storage: &'s dyn Storage, path: String, size: u64) -> Self {
        let size = usize::try_from(size).unwrap_or(0);
        Self {
            storage,
            path,
            length: size.saturating_sub(size.div_ceil(PAGE) * CHECKSUM),
            unsaved: None,
        }
    }

    fn checksum(&self, number: usize, content: &[u8]) -> [u8; CHECKSUM] {
        let place = xxh3_64(self.path.as_bytes()).wrapping_add(number as u64);
        (xxh3_64(content) ^ xxh3_64(&place.to_le_bytes())).to_le_bytes()
    }

    pub fn to_file(&self) -> Option<Vec<u8>> {
        let mut file = Vec::with_capacity(self.length.div_ceil(CONTENT) * PAGE);
        for (number, content) in self.unsaved.as_ref()?.chunks(CONTENT).enumerate() {
            file.extend_from_slice(content);
            file.extend(self.checksum(number, content));
        }
        Some(file)
    }

    pub fn prefetch(&self, range: Range<usize>) {
        if self.unsaved.is_none() && !range.is_empty() {
            let (offset, length) = in_file(&numbers_of(&range));
            self.storage.prefetch(&self.path, offset, length);
        }
    }

    /// Returns `None` if the file is damaged or gone.
    pub fn read(&self, range: Range<usize>) -> Option<Cow<'_, [u8]>> {
        if range.start > range.end || range.end > self.length {
            return None;
        }
        if let Some(content) = &self.unsaved {
            return Some(content[range].into());
        }
        if range.is_empty() {
            return Some(Cow::default());
        }
        let numbers = numbers_of(&range);
        let (offset, length) = in_file(&numbers);
        let mut bytes = self.storage.read(&self.path, offset, length)?;
        let mut kept = 0;
        for (start, number) in (0..).step_by(PAGE).zip(numbers) {
            let before = number * CONTENT;
            let size = CONTENT.min(self.length - before);
            let (content, checksum) = bytes.get(start..start + size + CHECKSUM)?.split_at(size);
            if self.checksum(number, content) != checksum {
                return None;
            }
            let wanted = range.start.saturating_sub(before)..size.min(range.end - before);
            bytes.copy_within(start + wanted.start..start + wanted.end, kept);
            kept += wanted.len();
        }
        bytes.truncate(kept);
        Some(bytes.into())
    }

    /// Reads a range of any size, in pieces that are small enough for any storage.
    pub fn read_long(&self, range: Range<usize>) -> Option<Vec<u8>> {
        const PIECE: usize = 1024 * CONTENT;
        let mut bytes = Vec::with_capacity(range.len().min(self.length));
        for start in range.clone().step_by(PIECE) {
            bytes.extend_from_slice(&self.read(start..range.end.min(start + PIECE))?);
        }
        Some(bytes)
    }
}

fn numbers_of(range: &Range<usize>) -> Range<usize> {
    range.start / CONTENT..range.end.div_ceil(CONTENT)
}

/// Returns the offset and the length of these pages.
fn in_file(numbers: &Range<usize>) -> (u64, u64) {
    let page = PAGE as u64;
    (numbers.start as u64 * page, numbers.len() as u64 * page)
}
