//! How far a long job has come.

use std::ops::ControlFlow;

/// How far a long job has come, in a unit of its own choosing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    pub done: u64,
    /// The amount of work in all; `None` if unknown.
    pub total: Option<u64>,
}

pub(crate) type OnProgress = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;
