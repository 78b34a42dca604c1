//! The file being replayed, as items.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::error::Result;
use crate::base::id::digest;
use crate::base::json::to_json;
use crate::base::name::Name;
use crate::base::time::Timestamp;
use crate::clients;
use crate::clients::stream::Splitter;
use crate::clients::{Format, Item, Reader};
use crate::memory::event::Event;
use crate::storage::call;
use crate::storage::input::Fields;
use crate::storage::workspace::Workspace;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Source {
    pub format: Format,
    splitter: Splitter,
    reader: Reader,
    /// In an events file: the last time that was given, and how many events have come since.
    since: (Option<Timestamp>, u64),
}

impl Source {
    /// Starts on a file whose first piece is `head`, and answers the session that it names.
    pub fn open(&mut self, ws: &Workspace, head: &[u8], file: &call::Source) -> Name {
        let found = clients::detect(head);
        self.format = found.format;
        self.splitter = found.splitter;
        self.reader = Reader::new(found.format, ws.local(file.modified));
        found.header.map(|header| self.reader.read(&header));
        let stem = file.name.rsplit_once('.').map_or(&*file.name, |(stem, _)| stem);
        clients::session_name(found.session.as_deref().unwrap_or(stem))
    }

    pub fn rewind(&mut self) {
        self.splitter = self.splitter.rewound();
        self.since = (None, 0);
    }

    /// The offset and length of the next piece.
    pub fn wanted(&self) -> (u64, u64) {
        (self.splitter.offset, self.splitter.wanted())
    }

    pub fn has_ended(&self) -> bool {
        self.splitter.ended
    }

    pub fn skipped(&self) -> u64 {
        self.splitter.skipped
    }

    pub fn read(
        &mut self,
        ws: &Workspace,
        piece: &[u8],
        size: u64,
        each: &mut dyn FnMut(Item),
    ) -> Result<()> {
        self.splitter.feed(piece, size, |record| {
            match record {
                Value::Object(object) if self.format == Format::Events => {
                    event(ws, Fields::new(object), &mut self.since)?
                        .into_iter()
                        .for_each(|event| each(Item::Event(event)));
                }
                record if self.reader.read(&record) => {
                    self.reader.take_items().into_iter().for_each(&mut *each)
                }
                _ => return Ok(false),
            }
            Ok(true)
        })
    }
}

/// An event with no `id` gets one from what it says and where it stands, so that the same event is known
/// in a later replay, and a true repeat is not taken for it.
fn event(ws: &Workspace, fields: Fields, since: &mut (Option<Timestamp>, u64)) -> Result<Option<Event>> {
    let is_timed = fields.is_filled("at");
    let mut event = Event::from_fields(ws, fields)?;
    let given = is_timed.then_some(event.at).or(since.0);
    *since = (given, if given == since.0 { since.1 + 1 } else { 0 });
    event.at = given.unwrap_or(event.at);
    let Some(mut event) = event.cleaned(ws)? else { return Ok(None) };
    if event.id.is_none() {
        let said = to_json(&(&event.kind, &event.text, &event.detail, &event.status));
        event.id = Some(digest(&[&said, &to_json(&(given.map(Timestamp::millis), since.1))]));
    }
    Ok(Some(event))
}
