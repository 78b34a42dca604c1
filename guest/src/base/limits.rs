//! Sizes past which input is refused. `docs/commands.md` states them.

use crate::base::error::{Error, Result};

const MIB: usize = 1 << 20;

/// Limit on one event's or memory's text, and on its detail.
pub const TEXT_BYTES: usize = MIB;
/// Limit on a label: an event's `kind`, `status`, `id` or `ref`, a memory's `source`, a section's
/// name.
pub const LABEL_BYTES: usize = 1024;
/// Limit on one line of a stored JSON-lines file. JSON escapes can double both text and detail.
pub const LINE_BYTES: usize = 5 * MIB;
/// Limit on the input of one call to `record` or `remember-many`.
pub const INPUT_BYTES: usize = 64 * MIB;
/// Limit on a file that is read whole: markdown, config, state.
pub const FILE_BYTES: usize = 16 * MIB;
/// Limit on a session's file or the log.
pub const JSONL_BYTES: usize = 1024 * MIB;
/// Limit on a session, agent or user name.
pub const NAME_CHARS: usize = 128;

pub fn check(what: &str, size: u64, limit: usize) -> Result<()> {
    if size <= limit as u64 {
        return Ok(());
    }
    Err(Error::limit(format!(
        "{what} is {size} bytes, over the limit of {limit}; split it or shorten it"
    )))
}
