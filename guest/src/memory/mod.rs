//! The stored things and their rules. Nothing here is a job.

pub mod agent_file;
pub mod backlog;
pub mod card;
pub mod commit;
pub mod derived;
pub mod event;
pub mod fact;
pub mod failure;
pub mod global;
pub mod gone;
pub mod inbox;
pub mod item;
pub mod log;
pub mod notes;
pub mod pause;
pub mod retired;
pub mod rollup;
pub mod session;
pub mod summary;
pub mod view;
pub mod withheld;
