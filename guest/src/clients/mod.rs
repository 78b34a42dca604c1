//! Reading what coding agents send to hooks and write down, as events and token counts. Nothing
//! here writes.
//!
//! All that is particular to one client is in that client's adapter, which implements [`Client`].
//! No client promises its format, so an adapter takes what it knows from a record and ignores the
//! rest.

mod adapter;
mod answers;
pub mod chat;
mod claude_code;
mod client;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod outcome;
mod payload;
mod reader;
mod talk;
mod tools;
mod transcript;
mod values;
mod vscode;

pub use client::{Compaction, HookEvent};
pub use payload::Payload;
pub use reader::{Detected, Reader, detect};
pub use talk::OWN_PROMPT;
pub use transcript::Item;
