//! Reading memory back, as search hits or as a briefing.

pub mod context;
pub mod search;
