//! Everything that writes memory.

pub mod auto_learning;
pub mod collect_garbage;
pub mod count;
pub mod curate;
pub mod flush;
pub mod forget;
mod gate;
pub mod init;
pub mod install_meaning;
pub mod learn;
pub mod maintain;
pub mod model_job;
pub mod promote;
pub mod record;
pub mod record_commits;
pub mod remember;
pub mod roll_up_log;
pub mod summarise_sessions;
pub mod tidy;
