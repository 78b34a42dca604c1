//! The exports as plain functions. Those that combine several jobs live here, and the rest are
//! re-exported under their names in the WIT.
//!
//! A function that takes a [`Workspace`] is called through [`run`]. One that also takes a job is a
//! step of a long job, and is called through [`run_step`].

mod activity;
mod compact_messages;
pub(crate) mod doctor;
mod export;
mod frame;
pub(crate) mod hook;
pub(crate) mod import;
mod inspection;
mod memory_tool;
mod render;
pub(crate) mod replay;
mod share;
pub(crate) mod status;
mod tools;
mod users;

pub use compact_messages::step as compact_messages;
pub use doctor::doctor;
pub use export::export_memory;
pub use frame::{run, run_for_anybody, run_recording, run_step};
pub use hook::step as hook;
pub use import::step as import_memory;
pub use inspection::{documents, read_session, statistics};
pub use memory_tool::memory_tool;
pub use render::{Render, Rendered};
pub use replay::backfill::step as backfill;
pub use replay::step as replay;
pub use share::share;
pub use status::status;
pub use tools::{call_tool, list_tools};
pub use users::{erase_user, list_users, maintain_all};

pub use crate::base::error::{Error, ErrorKind, Result};
pub use crate::base::json::json_argument;
pub use crate::jobs::collect_garbage::step as gc;
pub use crate::jobs::curate::step as curate;
pub use crate::jobs::flush::{
    list as list_flushes, read as read_flush, should_flush, step as flush, turn_done, turn_prompts,
};
pub use crate::jobs::forget::{forget, forget_many, restore};
pub use crate::jobs::init::init;
pub use crate::jobs::install_meaning::step as install_meaning;
pub use crate::jobs::learn::{learn, read as read_agent};
pub use crate::jobs::maintain::step as maintain;
pub use crate::jobs::record::record;
pub use crate::jobs::record_commits::record_commits;
pub use crate::jobs::remember::{add_fact, pin, remember, remember_many};
pub use crate::jobs::roll_up_log::step as compact;
pub use crate::jobs::summarise_sessions::step as compress;
pub use crate::memory::agent_file::Placement;
pub use crate::memory::pause::pause;
pub use crate::recall::list::list;
pub use crate::recall::moment::context;
pub use crate::recall::search::recall;
pub use crate::recall::show::show;
pub use crate::storage::call::{Answer, Feed, Source, Span, Step};
pub use crate::storage::workspace::Workspace;
