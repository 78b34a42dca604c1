//! The exports. [`Guest`] has them all, and the modules here hold those that combine several jobs.

mod activity;
pub(crate) mod compact_messages;
pub(crate) mod doctor;
pub(crate) mod export;
pub(crate) mod frame;
mod guest;
pub(crate) mod hook;
pub(crate) mod import;
pub(crate) mod inspection;
pub(crate) mod memory_tool;
pub(crate) mod render;
pub(crate) mod replay;
pub(crate) mod share;
pub(crate) mod status;
pub(crate) mod tools;
pub(crate) mod users;

pub use guest::Guest;

pub use crate::base::error::{Error, ErrorKind, Result};
