//! Sizes past which input is refused. `docs/limits.md` states them.

use crate::base::error::{Error, Result};

const MIB: usize = 1 << 20;

/// One event's or memory's text, and its detail.
pub const TEXT_BYTES: usize = MIB;
/// A label: an event's `kind`, `status`, `id` or `ref`, a memory's `source`, a section's name.
pub const LABEL_BYTES: usize = 1024;
/// One line of a stored JSON-lines file. JSON escapes can double both text and detail.
pub const LINE_BYTES: usize = 5 * MIB;
/// What one call to `record` or `remember-many` takes.
pub const INPUT_BYTES: usize = 64 * MIB;
/// A file that is read whole: markdown, config, state.
pub const FILE_BYTES: usize = 16 * MIB;
/// A session or the log.
pub const JSONL_BYTES: usize = 1024 * MIB;
/// A session, agent or user name.
pub const NAME_CHARS: usize = 128;

pub fn check(what: &str, size: u64, limit: usize) -> Result<()> {
    if size <= limit as u64 {
        return Ok(());
    }
    Err(Error::limit(format!("{what} is {size} bytes, over the limit of {limit}; split it or shorten it")))
}
