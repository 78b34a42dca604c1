//! memwit's guest holds every policy, prompt and format. It knows nothing but the three imports in
//! [`host`], and `bindings` turns [`api`] into the component.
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
