//! As many of a session's events as one summary can take.

use crate::base::error::Result;
use crate::base::text::clean;
use crate::memory::event::Event;
use crate::memory::retired::Forgotten;
use crate::memory::session::Session;
use crate::storage::workspace::Workspace;
use crate::summarise::model::render_event;

pub struct Chunk {
    /// Without what was forgotten.
    pub events: Vec<Event>,
    /// The same as a model reads them.
    pub text: String,
    /// The line after the last one read.
    pub end: u64,
}

impl Chunk {
    /// The events from line `from` on that fit in `bytes`. The first is taken whatever its size.
    pub fn read(
        ws: &Workspace,
        session: &Session,
        from: u64,
        bytes: usize,
        forgotten: &Forgotten,
    ) -> Result<Self> {
        let mut chunk = Self { events: Vec::new(), text: String::new(), end: session.end().line };
        session.each(from, |event, line| {
            let Some(event) = forgotten.event(event) else { return Ok(true) };
            // Cleaned again, since a person may have edited the file.
            let text = clean(&render_event(&event, ws.options.project_root.as_deref(), bytes)) + "\n";
            if !chunk.events.is_empty() && chunk.text.len() + text.len() > bytes {
                chunk.end = line.start.line;
                return Ok(false);
            }
            chunk.text.push_str(&text);
            chunk.events.push(event);
            Ok(true)
        })?;
        Ok(chunk)
    }
}
