//! Answers as plain text, the same for a model's tool and for a person at the command.

mod facts;
mod forget;
mod items;

pub use items::hits_within;
use serde::Serialize;

use crate::storage::workspace::Workspace;

pub trait Render {
    /// Leaves out the warnings, which each reader gets in a place of its own.
    fn render(&self) -> String;
}

/// An answer with its text, if the option `rendered` asks for that.
#[derive(Debug, Serialize)]
pub struct Rendered<T> {
    #[serde(flatten)]
    pub value: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    rendered: Option<String>,
}

impl<T: Render> Rendered<T> {
    pub fn new(ws: &Workspace, value: T) -> Self {
        Self {
            rendered: ws.options.rendered.then(|| value.render()),
            value,
        }
    }
}

/// Gives `1 file` or `2 files`.
fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}
