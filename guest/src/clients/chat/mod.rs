//! Chat messages in the shapes of OpenAI, Anthropic and Gemini, and of the libraries that follow them.

mod edit;
mod own;
mod part;
mod tokens;
mod tool_use;

use std::collections::BTreeSet;

use serde_json::Value;

pub use edit::{Cuttable, Keep};
pub use own::events_to_store;
use part::{Kind, Part, SHAPES, text_of, type_of};
pub use tokens::{CHARS_PER_TOKEN, tokens_in};
pub use tool_use::{ToolUse, tool_uses};

use super::claude_code::PROFILE;
use super::talk;
use crate::base::error::{Error, Result};
use crate::base::limits::TEXT_BYTES;
use crate::base::text::{
    Elided, LEDGER_OPEN, Original, elide, one_line, quote, shorten, without_injected,
};
use crate::base::time::Timestamp;
use crate::memory::event::{Event, EventKind, Status};

/// The prefixes of a call's event and of a result's.
pub const CALLED: &str = "Called ";
pub const RESULT: &str = "Result: ";
const CALL_CHARS: usize = 300;
const RESULT_CHARS: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    System,
    User,
    /// The model's reply, its reasoning, and any other item that goes with a reply.
    Assistant,
    Tool,
    /// A provider's encrypted compaction, which nothing can stand in for.
    Sealed,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub value: Value,
    pub role: Role,
    pub tokens: usize,
    /// Index in the caller's list of the message that this one was made from, if any.
    pub origin: Option<usize>,
    parts: Vec<Part>,
}

/// Returns whether an object is a message, as opposed to an event.
pub fn is_message(object: &serde_json::Map<String, Value>) -> bool {
    let is_item = object.get("type").is_some_and(Value::is_string) && !object.contains_key("text");
    !object.contains_key("kind")
        && (object.contains_key("role") || object.contains_key("parts") || is_item)
}

fn role_of(value: &Value) -> Result<Option<Role>> {
    let role = value["role"].as_str().map(str::to_lowercase);
    Ok(Some(match role.as_deref() {
        Some("system" | "developer") => Role::System,
        Some("user" | "human") => Role::User,
        Some("assistant" | "ai" | "model") => Role::Assistant,
        Some("tool" | "function") => Role::Tool,
        Some(other) => {
            return Err(Error::input(format!(
                "the role {} is unknown; use system, user, assistant or tool",
                quote(other)
            )));
        }
        None if value["parts"].is_array() && value["kind"].is_null() => Role::User,
        None if value["type"].is_string() => return Ok(None),
        None => {
            return Err(Error::input(format!(
                "a message needs a \"role\", such as user or assistant; {SHAPES}"
            )));
        }
    }))
}

/// Reads an item of the Responses API, which has a type and no role.
fn item(value: &Value) -> Result<(Role, Vec<Part>)> {
    let parts = Part::read("", value)?;
    let has_words = ["content", "data", "kwargs", "text"].map(|key| !value[key].is_null());
    let role = match &parts[0].kind {
        Kind::Other | Kind::Text if has_words.contains(&true) => {
            let sort = quote(&type_of(value));
            return Err(Error::input(format!(
                "an item of the type {sort}, with no \"role\", is unknown; {SHAPES}"
            )));
        }
        Kind::Compaction => Role::Sealed,
        Kind::Result { .. } => Role::Tool,
        _ => Role::Assistant,
    };
    Ok((role, parts))
}

fn parts_of(value: &Value, role: Role) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    let key = content_key(value);
    let is_result =
        role == Role::Tool && (value["tool_call_id"].is_string() || !value[key].is_array());
    match &value[key] {
        _ if is_result => parts.push(Part::result("", value)),
        Value::Array(content) => {
            for (place, part) in content.iter().enumerate() {
                if key == "parts" && part["type"].is_string() {
                    let what = "a message with typed \"parts\" is a user interface's";
                    return Err(Error::input(format!("{what}; {SHAPES}")));
                }
                parts.extend(Part::read(&format!("/{key}/{place}"), part)?);
            }
        }
        Value::Null => {}
        _ => parts.push(Part::new("/content", "", Kind::Text)),
    }
    let calls = value["tool_calls"].as_array().into_iter().flatten();
    for (place, call) in calls.enumerate() {
        parts.push(Part::call(&format!("/tool_calls/{place}"), call));
    }
    if value["function_call"].is_object() {
        parts.push(Part::call("/function_call", &value["function_call"]));
    }
    for key in ["reasoning_content", "reasoning"] {
        if value[key].is_string() {
            parts.push(Part::new(&format!("/{key}"), "", Kind::Reasoning));
        }
    }
    for key in ["thinking_blocks", "reasoning_details"] {
        if part::is_signed(&value[key]) {
            parts.push(Part::new(&format!("/{key}"), "", Kind::Signed));
        }
    }
    Ok(parts)
}

fn content_key(value: &Value) -> &'static str {
    if value["parts"].is_array() {
        "parts"
    } else {
        "content"
    }
}

/// Returns whether an event's text records a chat's call or result.
pub fn is_tool_use(text: &str) -> bool {
    text.starts_with(CALLED) || text.starts_with(RESULT)
}

/// Returns whether an event is made of a part that a compaction has changed.
pub fn is_compacted(event: &Event) -> bool {
    Elided::parse(&event.text).is_some() || event.text.contains(part::NO_ATTACHMENT)
}

/// Cuts a text that is more than an event may hold.
pub fn storable(text: String) -> String {
    const BYTES_PER_CHAR: usize = 4;
    let chars = TEXT_BYTES / (BYTES_PER_CHAR + 1);
    let cut = (text.len() > TEXT_BYTES).then(|| elide(&text, chars, Original::default));
    cut.flatten().unwrap_or(text)
}

impl Message {
    pub fn read(value: Value) -> Result<Self> {
        let (role, parts) = match role_of(&value)? {
            Some(role) => (role, parts_of(&value, role)?),
            None => item(&value)?,
        };
        Ok(Self {
            tokens: tokens::tokens_of(&value),
            value,
            role,
            origin: None,
            parts,
        })
    }

    fn payload(&self, part: &Part) -> &Value {
        self.value.pointer(&part.payload).unwrap_or(&Value::Null)
    }

    fn texts_of(&self, kind: Kind) -> impl Iterator<Item = String> {
        let parts = self.parts.iter().filter(move |part| part.kind == kind);
        parts.map(|part| text_of(self.payload(part)))
    }

    /// Returns all the message's text, memwit's own included.
    pub fn text(&self) -> String {
        self.texts_of(Kind::Text).collect::<Vec<_>>().join("\n")
    }

    /// Returns the text without what memwit or the agent's host put there, such as a notification.
    pub fn words(&self) -> String {
        let mut blocks = Vec::new();
        for block in self.texts_of(Kind::Text) {
            blocks.push(talk::spoken(&PROFILE.dialect, &without_injected(&block)));
        }
        blocks.retain(|block| !block.is_empty());
        storable(blocks.join("\n"))
    }

    /// Returns whether the message stays in a list, however old it is.
    pub fn is_lasting(&self) -> bool {
        matches!(self.role, Role::System | Role::Sealed)
    }

    pub fn holds_ledger(&self) -> bool {
        self.role == Role::User && self.text().contains(LEDGER_OPEN)
    }

    /// Yields the summaries that a provider wrote of all that came before.
    pub fn compactions(&self) -> impl Iterator<Item = String> {
        self.texts_of(Kind::Compaction)
    }

    pub fn attachments(&self) -> usize {
        let is_attachment = |part: &&Part| part.kind == Kind::Attachment;
        self.parts.iter().filter(is_attachment).count()
    }

    /// Returns whether a person says or shows something in the message.
    pub fn is_request(&self) -> bool {
        self.role == Role::User && (self.attachments() > 0 || !self.words().is_empty())
    }

    /// Returns whether the message is a user's, and not a tool's result that only has the user
    /// role.
    pub fn opens_turn(&self) -> bool {
        self.role == Role::User && self.result_ids().next().is_none()
    }

    pub fn call_ids(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match &part.kind {
            Kind::Call { id, .. } => Some(&**id),
            _ => None,
        })
    }

    pub fn result_ids(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match &part.kind {
            Kind::Result { id, .. } => Some(&**id),
            _ => None,
        })
    }

    /// Yields what the model reads of each part. Hosts move a provider's own fields, such as the
    /// mark of a cache.
    pub fn content(&self) -> impl Iterator<Item = String> {
        self.parts.iter().map(|part| text_of(self.payload(part)))
    }

    /// Returns a call or a result in full, as memory would store it.
    fn whole(&self, part: &Part) -> String {
        let text = text_of(self.payload(part));
        match &part.kind {
            Kind::Call { name, .. } => format!("{CALLED}{name} {text}"),
            Kind::Result { .. } => format!("{RESULT}{text}"),
            _ => text,
        }
    }

    /// Converts what the message says and does to events. A system message is the host's own, and
    /// is no memory.
    pub fn events(&self, at: Timestamp) -> Vec<Event> {
        let events = self.events_by_part(at).into_iter();
        events.map(|(event, _)| event).collect()
    }

    fn events_by_part(&self, at: Timestamp) -> Vec<(Event, &Kind)> {
        let mut results = Vec::new();
        let mut calls = Vec::new();
        let mut called = BTreeSet::new();
        for part in &self.parts {
            let text = || text_of(self.payload(part));
            match &part.kind {
                Kind::Result { has_failed, .. } => {
                    let text = format!("{RESULT}{}", abridged(&text(), RESULT_CHARS));
                    let event = Event {
                        status: (*has_failed == Some(true)).then_some(Status::Failed),
                        ..Event::new(EventKind::Tool, text, at)
                    };
                    results.push((event, &part.kind));
                }
                // LangChain has a call both in `content` and in `tool_calls`.
                Kind::Call { id, name } if id.is_empty() || called.insert(id) => {
                    let arguments = abridged(&one_line(&text()), CALL_CHARS);
                    let text = format!("{CALLED}{name} {arguments}");
                    calls.push((Event::new(EventKind::Tool, text, at), &part.kind));
                }
                _ => {}
            }
        }
        let text = || storable(without_injected(&self.text()).into_owned());
        let said = match self.role {
            Role::User => {
                let words = self.words();
                Some(Event {
                    person: self.value["name"].as_str().map(str::to_owned),
                    relayed: words.is_empty(),
                    ..Event::new(
                        EventKind::User,
                        if words.is_empty() { text() } else { words },
                        at,
                    )
                })
            }
            Role::Assistant => Some(Event::new(EventKind::Assistant, text(), at)),
            Role::System | Role::Tool | Role::Sealed => None,
        };
        let said = said.map(|event| (event, &Kind::Text));
        results.into_iter().chain(said).chain(calls).collect()
    }
}

/// Shortens `text` to about `chars`. A text that memwit has cut keeps its mark, by which it is
/// known when it comes back.
fn abridged(text: &str, chars: usize) -> String {
    if Elided::parse(text).is_some() {
        return elide(text, chars, Original::default).unwrap_or_else(|| text.to_owned());
    }
    shorten(text, chars)
}
