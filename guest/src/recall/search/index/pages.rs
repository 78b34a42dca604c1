//! A file that never changes and is read in ranges, each checked.
//!
//! The file is named by the hash of its content. Every page ends with a checksum that depends on
//! that name and on the page's number, so a page that is torn, zeroed, moved or from another file
//! is noticed.

use std::borrow::Cow;
use std::ops::Range;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::codec::{fixed, put_fixed};
use crate::base::host::FileInfo;
use crate::storage::workspace::Workspace;

/// Raise it when the format changes, or the terms or items that a file gives.
const LAYOUT: u64 = 10;
const CONTENT: usize = 2040;
const CHECKSUM: usize = 8;
const PAGE: usize = CONTENT + CHECKSUM;
/// The bytes read on opening: a large file's header, or all of a small file.
const HEAD: usize = 8 * CONTENT;
const LARGEST: u64 = 256 << 20;

pub struct Pages {
    pub path: String,
    pub length: usize,
    /// The start of the content, or all of it while there is no file.
    head: Vec<u8>,
}

impl Pages {
    pub fn in_memory(folder: &str, content: Vec<u8>) -> Self {
        Self {
            path: format!("{folder}/{:016x}.seg", xxh3_64(&content)),
            length: content.len(),
            head: content,
        }
    }

    /// Expects the opening of this file, and the reading of a usual header.
    pub fn expect_opening(ws: &Workspace, entry: &FileInfo) {
        ws.expect_range(&entry.path, 0, (entry.size / 32).max(32 * PAGE as u64));
    }

    pub fn expect(&self, ws: &Workspace, range: Range<usize>) {
        if range.end > self.head.len() && range.start < range.end {
            let (first, last) = (range.start / CONTENT, range.end.div_ceil(CONTENT));
            ws.expect_range(
                &self.path,
                (first * PAGE) as u64,
                ((last - first) * PAGE) as u64,
            );
        }
    }

    pub fn open(ws: &Workspace, entry: &FileInfo) -> Option<Self> {
        let size = Some(entry.size).filter(|&size| size <= LARGEST)? as usize;
        let length = size.checked_sub(size.div_ceil(PAGE) * CHECKSUM)?;
        let mut pages = Self {
            path: entry.path.clone(),
            length,
            head: Vec::new(),
        };
        pages.head = pages.read(ws, 0..length.min(HEAD))?.into_owned();
        Some(pages)
    }

    fn checksum(&self, number: usize, content: &[u8]) -> u64 {
        let seed = xxh3_64(self.path.as_bytes()) ^ LAYOUT << 32 ^ number as u64;
        xxh3_64(content) ^ xxh3_64_with_seed(&[], seed)
    }

    /// Encodes content that is still in memory as a file of checksummed pages.
    pub fn to_file(&self) -> Vec<u8> {
        let mut file = Vec::with_capacity(self.length.div_ceil(CONTENT) * PAGE);
        for (number, content) in self.head.chunks(CONTENT).enumerate() {
            file.extend_from_slice(content);
            put_fixed(&mut file, self.checksum(number, content), CHECKSUM);
        }
        file
    }

    /// Frees the memory of content that has been written to its file.
    pub fn unload(&mut self) {
        self.head = self.head[..self.length.min(HEAD)].to_vec();
    }

    /// Returns `None` if the file is damaged or gone.
    pub fn read(&self, ws: &Workspace, range: Range<usize>) -> Option<Cow<'_, [u8]>> {
        if let Some(bytes) = self.head.get(range.clone()) {
            return Some(bytes.into());
        }
        if range.start > range.end || range.end > self.length {
            return None;
        }
        let first = range.start / CONTENT;
        let last = range.end.div_ceil(CONTENT);
        let offset = (first * PAGE) as u64;
        let length = ((last - first) * PAGE) as u64;
        let (mut bytes, _) = ws.read_range(&self.path, offset, length).ok()??;
        let mut kept = 0;
        for number in first..last {
            let start = (number - first) * PAGE;
            let size = CONTENT.min(self.length - number * CONTENT);
            let (content, checksum) = bytes.get(start..start + size + CHECKSUM)?.split_at(size);
            if self.checksum(number, content) != fixed(checksum) {
                return None;
            }
            let wanted = range.start.saturating_sub(number * CONTENT)
                ..size.min(range.end - number * CONTENT);
            bytes.copy_within(start + wanted.start..start + wanted.end, kept);
            kept += wanted.len();
        }
        bytes.truncate(kept);
        Some(bytes.into())
    }

    pub fn is_sound(&self, ws: &Workspace) -> bool {
        const STEP: usize = 512 * CONTENT;
        (0..self.length).step_by(STEP).all(|start| {
            self.read(ws, start..self.length.min(start + STEP))
                .is_some()
        })
    }
}
