//! Memory for AI agents: the memwit component, and a sandbox that runs it.
//!
//! ```
//! use memwit::{ContextRequest, Memwit};
//!
//! # let project = tempfile::tempdir()?;
//! # let dir = project.path().join(".memwit");
//! let memory = Memwit::open(dir)?;
//! memory.init()?;
//! memory.record("monday", r#"{"kind": "decision", "text": "Use pnpm, not npm"}"#)?;
//! memory.remember("Tests run with `just test`", None, None)?;
//! memory.compress(false)?;
//! let briefing = memory.context(&ContextRequest::new())?;
//! assert!(briefing.content.contains("just test"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Memwit::builder`] takes your own [`store::Store`], [`clock::Clock`] or [`model::Model`].

mod answers;
pub mod clock;
#[cfg(any(feature = "http", feature = "postgres"))]
mod crypto;
mod environment;
mod error;
mod exports;
mod handle;
mod limits;
mod meaning;
pub mod model;
mod progress;
mod report;
mod requests;
mod runtime;
mod source;
pub mod store;
pub mod user_config;

pub use answers::*;
pub use error::{Error, ErrorKind, Result};
pub use handle::{Builder, Memwit};
pub use limits::Limits;
pub use memwit_types::{self as types, Change, Hit, Snapshot, TokenUsage};
pub use progress::Progress;
pub use report::Report;
pub use requests::*;
pub use source::Source;

/// The component itself: the `.wasm` file that every host runs.
pub static COMPONENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/memwit.wasm"));

/// Makes `cargo test` compile the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct Manual;
