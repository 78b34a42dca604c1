//! Turning events into text, by extraction or with a model. Nothing here writes memory.

pub mod chunk;
pub mod extract;
pub mod ledger;
pub mod model;
