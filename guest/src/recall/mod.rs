//! Reading memory back, as search hits or as a briefing.

pub mod context;
pub mod list;
pub mod locate;
pub mod moment;
pub mod search;
pub mod show;
