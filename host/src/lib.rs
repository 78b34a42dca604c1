//! Memory for AI agents: the memwit component and a host for it.

pub mod clock;
mod crypto;
pub mod model;
pub mod store;
pub mod user_config;
