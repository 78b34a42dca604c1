//! Values and text handling that know nothing of a workspace.

pub mod advice;
pub mod error;
pub mod host;
pub mod id;
pub mod json;
pub mod limits;
pub mod name;
pub mod path;
pub mod shell;
pub mod time;
pub mod tool_text;

pub use memwit_text::{self as text, markdown, prose};
