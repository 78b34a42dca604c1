//! The one rule of freshness. What was derived from the start of a file still holds if the file's
//! stamp continues the one that it was read with, or else if those bytes have the same digest. Only
//! the rest of the file is then read. Otherwise all of it is.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::lines::{Line, Position, scan_all};
use crate::base::error::Result;
use crate::base::limits;
use crate::storage::workspace::{Stamp, Workspace};

/// The bytes of a file that something was derived from.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    pub stamp: Stamp,
    pub end: Position,
    /// Of a JSONL file, the sum of its lines' hashes, which can be kept up while it grows.
    pub digest: u64,
    /// Whether more bytes would change the meaning of these, as in markdown or after a torn line.
    pub is_closed: bool,
}

impl Coverage {
    pub fn add(&mut self, line: &Line) {
        self.end = line.end;
        self.digest = self.digest.wrapping_add(line.digest());
        self.is_closed = !line.ended;
    }

    fn fits(&self, size: u64) -> bool {
        self.end.offset == size || (self.end.offset < size && !self.is_closed)
    }

    /// Returns whether it holds for a file of this size and stamp, with no need to read that.
    pub fn is_explained(&self, size: u64, now: Stamp) -> bool {
        self.fits(size) && now.continues(self.stamp)
    }

    /// Reads the file to see whether it holds, as it may after a copy or a checkout.
    pub fn is_unchanged(&self, ws: &Workspace, path: &str, size: u64) -> Result<bool> {
        if !self.fits(size) {
            return Ok(false);
        }
        if !path.ends_with(".jsonl") {
            let file = ws.read_whole(path, limits::FILE_BYTES)?;
            return Ok(file.is_some_and(|(bytes, _)| xxh3_64(&bytes) == self.digest));
        }
        let mut now = Self::default();
        scan_all(ws, path, now.end, self.end.offset, |line| now.add(&line))?;
        Ok(now.digest == self.digest)
    }
}
