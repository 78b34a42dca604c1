//! memwit's guest holds every policy, prompt and format. It knows nothing but the three imports in
//! [`host`], and `bindings` turns [`api`] into the component.
//!
//! [`api::Guest`] has every export, on any [`host::Host`]. The WASI command and the tests use it so.
//!
//! ```
//! use memwit_guest::{api, host::Host};
//! use memwit_types::{ContextRequest, Exports, Options};
//!
//! fn briefing(host: &dyn Host) -> api::Result<String> {
//!     let guest = api::Guest(host);
//!     let (briefing, _notices) = guest.context(Options::default(), ContextRequest::default())?;
//!     Ok(briefing.content)
//! }
//! ```
//!
//! The modules below are layers. Each may import only those above it, which a test enforces.
//! `docs/architecture.md` has a map.

mod base;

mod storage;

mod memory;

mod legacy;

mod summarise;

mod recall;

mod clients;

mod jobs;

pub mod api;

#[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
mod bindings;

// The tests lie outside `src/`, so that editing one does not rebuild the component.
#[cfg(test)]
#[path = "../tests/native/mod.rs"]
mod tests;

pub use base::host;
