//! The file being replayed, as items.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::replay::quote;
use crate::api::replay::text::decode;
use crate::base::error::{ErrorKind, Result};
use crate::base::json::{Framer, PIECE, to_json};
use crate::base::name::{Name, session_name};
use crate::base::text::digest;
use crate::base::time::Timestamp;
use crate::clients;
use crate::clients::{Detected, Item, Reader};
use crate::memory::event::Event;
use crate::storage::input::Fields;
use crate::storage::workspace::Workspace;
use crate::storage::{call, input};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Source {
    pub framer: Framer,
    /// A file of events has none.
    reader: Option<Reader>,
    /// In a file of events, this is the last time that was given and how many events have come
    /// since.
    since: (Option<Timestamp>, u64),
}

impl Source {
    /// Starts on a file whose first piece is `head`, and returns the session that it names.
    pub fn open(&mut self, ws: &Workspace, head: &[u8], file: &call::Source) -> Name {
        let mut named = None;
        if let Some(Detected {
            reader,
            framer,
            session,
        }) = clients::detect(decode(head).text(), ws.local(file.modified))
        {
            self.reader = Some(reader);
            self.framer = framer;
            named = session;
        }
        let stem = file
            .name
            .rsplit_once('.')
            .map_or(&*file.name, |(stem, _)| stem);
        session_name(named.as_deref().unwrap_or(stem))
    }

    /// Makes paths relative to `root` instead of the folder in which the session began.
    pub fn set_root(&mut self, root: Option<&str>) {
        if let Some(reader) = &mut self.reader {
            reader.set_root(root);
        }
    }

    pub fn is_transcript(&self) -> bool {
        self.reader.is_some()
    }

    /// Whether the file's events can be matched against those that hooks have recorded.
    pub fn matches_hooks(&self) -> bool {
        self.reader.as_ref().is_none_or(Reader::transcribes_as_told)
    }

    pub fn format(&self) -> &'static str {
        self.reader.as_ref().map_or("events", Reader::client_name)
    }

    pub fn read(
        &mut self,
        ws: &Workspace,
        piece: &[u8],
        file: &call::Source,
        each: &mut dyn FnMut(Item),
    ) -> Result<()> {
        let is_last =
            (piece.len() as u64) < PIECE || self.framer.offset + piece.len() as u64 >= file.size;
        let fed = self.framer.feed(piece, is_last, |record| {
            let items = match (&mut self.reader, record) {
                (Some(reader), record) => reader.read(&record),
                (None, Value::Object(object)) => Some(Vec::from_iter(
                    event(ws, Fields::new(object), &mut self.since)?.map(Item::Event),
                )),
                (None, _) => None,
            };
            Ok(items
                .map(|items| items.into_iter().for_each(&mut *each))
                .is_some())
        });
        if let Some(line) = self.framer.first_invalid_line {
            ws.warn(input::invalid_bytes(&quote(&file.name), line));
        }
        fed.map_err(|mut error| {
            if self.since == (None, 0) && error.kind == ErrorKind::InvalidInput {
                error
                    .message
                    .push_str(", or give a coding agent's transcript");
            }
            error.at(quote(&file.name))
        })
    }
}

/// An event with no `id` gets one from what it says and where it stands, so that the same event is
/// known in a later replay, and a true repeat is not taken for it.
fn event(
    ws: &Workspace,
    fields: Fields,
    since: &mut (Option<Timestamp>, u64),
) -> Result<Option<Event>> {
    let is_timed = fields.is_filled("at");
    let mut event = Event::from_fields(ws, fields)?;
    let given = is_timed.then_some(event.at).or(since.0);
    *since = (given, if given == since.0 { since.1 + 1 } else { 0 });
    event.at = given.unwrap_or(event.at);
    let Some(mut event) = event.cleaned(ws)? else {
        return Ok(None);
    };
    if event.id.is_none() {
        let said = to_json(&(&event.kind, &event.text, &event.detail, &event.status));
        event.id = Some(digest(&[
            &said,
            &to_json(&(given.map(Timestamp::millis), since.1)),
        ]));
    }
    Ok(Some(event))
}
