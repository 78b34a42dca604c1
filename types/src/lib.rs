//! The types of memwit's WIT, generated from it, for the component and for its Rust hosts.
//!
//! [`Exports`] has a method for each export. [`json`] calls any of them by name, in the JSON form that
//! `wit/world.wit` describes, which is also what serde reads and writes.
//!
//! ```
//! use memwit_types::{Origin, RecallRequest, json};
//!
//! let request: RecallRequest = json::read("request", serde_json::json!({"origin": "counted"}))?;
//! assert_eq!(request.origin, Some(Origin::Counted));
//! assert!(json::read::<RecallRequest>("request", serde_json::json!({"limt": 3})).is_err());
//! # Ok::<(), memwit_types::Failure>(())
//! ```

#[macro_use]
mod macros;
pub mod json;

use serde::{Deserialize, Serialize};
#[cfg(feature = "wasmtime")]
use wasmtime::component::{ComponentType, Lift, Lower};

include!(concat!(env!("OUT_DIR"), "/types.rs"));

/// The only step of an export that is no job.
impl From<Notices> for Step {
    fn from(notices: Notices) -> Self {
        Self {
            notices,
            ..Self::default()
        }
    }
}

impl TokenUsage {
    /// In a window of the usual size.
    pub fn of(tokens: i64) -> Self {
        Self {
            tokens,
            window: None,
        }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
