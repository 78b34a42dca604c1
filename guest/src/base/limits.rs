//! Sizes past which input is refused. `docs/commands.md` states them.

use crate::base::error::{Error, Result};

const MIB: usize = 1 << 20;

/// This is one event's or memory's text, and its detail.
pub const TEXT_BYTES: usize = MIB;
/// This is a label: an event's `kind`, `status`, `id` or `ref`, a memory's `source`, a section's
/// name.
pub const LABEL_BYTES: usize = 1024;
/// This is one line of a stored JSON-lines file. JSON escapes can double both text and detail.
pub const LINE_BYTES: usize = 5 * MIB;
/// This is what one call to `record` or `remember-many` takes.
pub const INPUT_BYTES: usize = 64 * MIB;
/// This is a file that is read whole: markdown, config, state.
pub const FILE_BYTES: usize = 16 * MIB;
/// This is a session or the log.
pub const JSONL_BYTES: usize = 1024 * MIB;
/// This is a session, agent or user name.
pub const NAME_CHARS: usize = 128;

pub fn check(what: &str, size: u64, limit: usize) -> Result<()> {
    if size <= limit as u64 {
        return Ok(());
    }
    Err(Error::limit(format!(
        "{what} is {size} bytes, over the limit of {limit}; split it or shorten it"
    )))
}
