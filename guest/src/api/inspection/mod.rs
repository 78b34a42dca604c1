//! The exports that let a person look into a memory: its sessions, its files and its figures.

mod documents;
mod session;
mod statistics;

pub use documents::{documents, listing, visible_text};
pub use session::{ShownEvent, read_session};
pub use statistics::statistics;
