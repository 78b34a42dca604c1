//! Memory for AI agents: the memwit component and a host for it.

pub mod clock;
pub mod model;
pub mod store;
