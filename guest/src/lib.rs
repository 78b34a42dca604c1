//! memwit's guest: every policy, prompt and format. It knows nothing but the three imports in
//! [`host`], and `bindings` turns it into the component.

#[cfg(target_arch = "wasm32")]
mod bindings;

pub mod agent;
pub mod call;
pub mod compaction;
pub mod compress;
pub mod config;
pub mod context;
pub mod doctor;
mod error;
pub mod extract;
pub mod flush;
pub mod forget;
pub mod hook;
pub mod host;
pub mod id;
pub mod import;
pub mod input;
pub mod items;
pub mod ledger;
pub mod limits;
pub mod log;
pub mod maintain;
pub mod markdown;
pub mod model;
pub mod names;
pub mod replay;
pub mod search;
pub mod session;
pub mod status;
pub mod text;
pub mod time;
pub mod transcript;
pub mod workspace;

pub use error::{Error, ErrorKind, Result};
pub use workspace::Workspace;
