//! The exports that let a person look into a memory: its sessions, its files and its figures.

mod documents;
mod session;
mod statistics;

pub use documents::{documents, listing, read_document, visible_text};
pub use session::{read_session, recorded_event};
pub use statistics::statistics;
