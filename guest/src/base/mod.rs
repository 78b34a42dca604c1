//! Values and text handling that know nothing of a workspace.

pub mod advice;
pub mod deed;
pub mod error;
pub mod host;
pub mod id;
pub mod json;
pub mod limits;
pub mod markdown;
pub mod name;
pub mod path;
pub mod prose;
pub mod shell;
pub mod text;
pub mod time;
