//! Files, locks and transactions, and the frame around every export.

pub mod areas;
pub mod call;
pub mod config;
pub mod input;
pub mod jsonl;
pub mod layout;
pub mod workspace;
