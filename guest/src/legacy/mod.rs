//! Opening what memwit 1.0 and 1.1 stored, and bringing it to today's form.
//!
//! Two readers must lie in lower layers, which use them at every read: `memory/log/legacy.rs` for the
//! log's old lines, and `Sharing::Inherited` in `storage/workspace/sharing.rs` for old ignore rules.

pub mod backlog;
pub mod move_private;
pub mod privacy;
