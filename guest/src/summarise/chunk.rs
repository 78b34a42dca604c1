//! As many of a session's events as one summary can take.

use crate::base::error::Result;
use crate::base::path::relative_path;
use crate::base::text::{ELLIPSIS, clean, cut_bytes};
use crate::memory::event::{Event, EventKind};
use crate::memory::session::Session;
use crate::memory::view::View;

pub struct Chunk {
    /// The events, without what was forgotten.
    pub events: Vec<Event>,
    /// The same events as a model reads them.
    pub text: String,
    /// The line after the last one read.
    pub end: u64,
}

impl Chunk {
    /// Reads the events from line `from` on that fit in `bytes`. The first is taken whatever its
    /// size.
    pub fn read(view: &View, session: &Session, from: u64, bytes: usize) -> Result<Self> {
        let ws = view.ws;
        let mut chunk = Self {
            events: Vec::new(),
            text: String::new(),
            end: session.end().line,
        };
        view.each_event(session, from, |event, start| {
            if matches!(event.kind, EventKind::Recap | EventKind::Cleared) {
                return true;
            }
            // Cleaned again, since a person may have edited the file.
            let text = clean(&render_event(
                &event,
                ws.options.project_root.as_deref(),
                bytes,
            )) + "\n";
            if !chunk.events.is_empty() && chunk.text.len() + text.len() > bytes {
                chunk.end = start.line;
                return false;
            }
            chunk.text.push_str(&text);
            chunk.events.push(event);
            true
        })?;
        Ok(chunk)
    }
}

/// Renders an event for a model, in at most about `bytes`. A longer one keeps both its ends.
pub fn render_event(event: &Event, root: Option<&str>, bytes: usize) -> String {
    const TOOL_BYTES: usize = 400;
    let text = if event.kind == EventKind::File {
        relative_path(&event.text, root)
    } else {
        event.text.clone()
    };
    let status = event
        .status
        .as_ref()
        .map(|status| format!(" [{status}]"))
        .unwrap_or_default();
    let detail = event
        .detail
        .as_ref()
        .map(|detail| format!(" => {detail}"))
        .unwrap_or_default();
    let mut line = format!("{}{status}: {text}{detail}", event.kind).replace('\n', "\n  ");
    let bytes = if event.kind == EventKind::Tool {
        bytes.min(TOOL_BYTES)
    } else {
        bytes
    };
    if line.len() > bytes {
        let end = &line[line.ceil_char_boundary(line.len() - bytes / 3)..];
        line = format!(
            "{} {ELLIPSIS} {end}",
            cut_bytes(&line, (bytes * 2 / 3).saturating_sub(8))
        );
    }
    line + "\n"
}
