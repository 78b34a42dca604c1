//! Reading what coding agents write down, as events and token counts.
//!
//! No client promises its format, so every reader takes what it knows from a record and ignores the
//! rest. The hooks map their payloads with the same [`talk`] and [`tools`].

mod abridge;
mod claude_code;
mod codex;
mod detect;
mod gemini;
mod outcome;
pub mod stream;
pub mod tail;
pub mod talk;
pub mod tools;

pub use detect::detect;
pub use outcome::Outcome;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tools::{Call, Place};

use crate::base::id::digest;
use crate::base::name::Name;
use crate::base::time::Timestamp;
use crate::memory::event::Event;
use crate::memory::session::TokenUsage;

/// More calls than any client runs at once. Those that never got a result make room.
const PENDING: usize = 128;
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Events,
    ClaudeCode,
    Codex,
    Gemini,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Item {
    /// It has an `id`, which is the same wherever in the file the reading began.
    Event(Event),
    Usage(TokenUsage),
}

/// Turns a transcript's records into items. It travels in a job's cursor.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reader {
    format: Format,
    place: Place,
    /// The time of the last record that had one.
    at: Timestamp,
    /// Calls that wait for their result, oldest first.
    pending: Vec<(String, Call)>,
    claude: claude_code::State,
    codex: codex::State,
    gemini: gemini::State,
    #[serde(skip)]
    items: Vec<Item>,
}

impl Reader {
    /// `at` stands in until a record tells the time.
    pub fn new(format: Format, at: Timestamp) -> Self {
        Self { format, at, ..Self::default() }
    }

    /// Takes in one record. False if it is of no known sort.
    pub fn read(&mut self, record: &Value) -> bool {
        if let Some(at) = record["timestamp"].as_str().and_then(Timestamp::from_rfc3339) {
            self.at = at;
        }
        match self.format {
            Format::ClaudeCode => claude_code::read(self, record),
            Format::Codex => codex::read(self, record),
            Format::Gemini => gemini::read(self, record),
            Format::Events => false,
        }
    }

    pub fn take_items(&mut self) -> Vec<Item> {
        std::mem::take(&mut self.items)
    }

    /// `origin` tells this record from any other that says the same; without one, its time does.
    fn say(&mut self, kind: &str, text: String, origin: &str) {
        if !text.is_empty() || kind == "compaction" {
            let origin = if origin.is_empty() { &self.at.millis().to_string() } else { origin };
            let id = digest(&[origin, kind, &text]);
            self.items.push(Item::Event(Event { id: Some(id), ..Event::new(kind, text, self.at) }));
        }
    }

    fn usage(&mut self, tokens: i64, window: Option<u64>) {
        if tokens > 0 {
            self.items.push(Item::Usage(TokenUsage { tokens, window }));
        }
    }

    fn begin(&mut self, id: &str, name: &str, input: &Value) {
        if self.pending.len() == PENDING {
            self.pending.remove(0);
        }
        self.pending.push((id.to_owned(), Call::new(name, input, &self.place)));
    }

    fn take_call(&mut self, id: &str) -> Option<Call> {
        let place = self.pending.iter().position(|(pending, _)| pending == id)?;
        Some(self.pending.remove(place).1)
    }

    fn finish(&mut self, id: &str, call: Call, outcome: &Outcome) {
        for (place, event) in call.events(outcome, self.at).into_iter().enumerate() {
            self.items.push(Item::Event(Event { id: Some(digest(&[id, &place.to_string()])), ..event }));
        }
    }
}

/// A client's name for a session, or if that cannot be one, a name made from it.
pub fn session_name(given: &str) -> Name {
    Name::new("session", given).unwrap_or_else(|_| Name::from_stem(&digest(&[given])))
}

/// A string field; empty if it is anything else.
pub fn string<'v>(value: &'v Value, key: &str) -> &'v str {
    value[key].as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The texts of a message's content, which is a string, a block or a list of either.
fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    let spoken = blocks.iter().filter(|block| block["thought"] != true);
    spoken.filter_map(|block| block.as_str().or(block["text"].as_str()))
}

fn joined(content: &Value) -> String {
    texts(content).collect::<Vec<_>>().join("\n")
}
