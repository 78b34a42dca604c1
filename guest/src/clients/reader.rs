//! Telling whose a transcript is, and reading it with that client's adapter.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::IntoEnumIterator;

use super::adapter::Adapter;
use super::tools::Place;
use super::transcript::{Item, Transcript};
use crate::base::json::{self, Framer, Framing};
use crate::base::time::Timestamp;

/// Turns a transcript's records into items. Travels in a job's cursor.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reader {
    client: Adapter,
    transcript: Transcript,
}

impl Reader {
    /// Starts a reader. `at` stands in until a record tells the time.
    pub fn new(client: Adapter, at: Timestamp, place: Place) -> Self {
        Self {
            client,
            transcript: Transcript::new(at, place),
        }
    }

    /// Sets the project's root. Call before the first record is read.
    pub fn set_root(&mut self, root: Option<&str>) {
        self.transcript.place = Place::at(root);
    }

    pub fn client_name(&self) -> &'static str {
        self.client.profile().name
    }

    pub fn transcribes_as_told(&self) -> bool {
        self.client.profile().transcribes_as_told
    }

    /// Converts one record to items, or returns `None` if it is of no known kind.
    pub fn read(&mut self, record: &Value) -> Option<Vec<Item>> {
        self.transcript.note_time(record);
        self.client
            .read(&mut self.transcript, record)
            .then(|| self.transcript.take_items())
    }
}

#[derive(Debug)]
pub struct Detected {
    pub reader: Reader,
    pub framer: Framer,
    pub session: Option<String>,
}

/// Finds the client whose transcript starts with `head`. A file of events is nobody's.
pub fn detect(head: &str, at: Timestamp) -> Option<Detected> {
    for client in Adapter::iter() {
        if let Some((fields, start)) = client.document(head) {
            let session = client.session(std::slice::from_ref(&fields));
            let mut reader = Reader::new(client, at, Place::default());
            reader.read(&fields);
            return Some(Detected {
                reader,
                framer: Framer::new(Framing::Elements, start),
                session,
            });
        }
    }
    let records: Vec<Value> = head
        .lines()
        .filter_map(|line| json::parse(line).ok())
        .collect();
    let client = client_of(head, &records)?;
    let session = client.session(&records);
    let reader = Reader::new(client, at, Place::default());
    Some(Detected {
        reader,
        framer: Framer::new(Framing::Lines, 0),
        session,
    })
}

fn client_of(head: &str, records: &[Value]) -> Option<Adapter> {
    for record in records {
        if record.get("kind").is_some() && record.get("text").is_some() {
            return None;
        }
        if let Some(client) = Adapter::iter().find(|client| client.recognises(record)) {
            return Some(client);
        }
    }
    // The first line may be torn, or longer than the head.
    let opening = &head[..head.floor_char_boundary(4 << 10)];
    let has_key = |client: &Adapter| {
        client
            .profile()
            .telling_keys
            .iter()
            .any(|key| opening.contains(key))
    };
    Adapter::iter()
        .find(has_key)
        .filter(|_| !opening.contains("\"kind\""))
}
