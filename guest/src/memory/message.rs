//! Chat messages in the shapes of OpenAI, of Anthropic and of the libraries that follow them.

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::json::to_json;
use crate::base::text::{one_line, quote, shorten, without_injected};
use crate::base::time::Timestamp;
use crate::memory::event::{Event, EventKind, Status};

const CALL_CHARS: usize = 300;
const RESULT_CHARS: usize = 2_000;
/// An image or a file counts as this many, whatever the size of its encoding.
const ATTACHMENT_TOKENS: usize = 1_000;
const FRAME_TOKENS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    System,
    User,
    Assistant,
    Tool,
    /// It is a model's reasoning or another item that belongs with the one after it.
    Lead,
}

#[derive(Debug)]
struct Call {
    id: String,
    name: String,
    arguments: String,
}

#[derive(Debug)]
struct Outcome {
    id: String,
    text: String,
    has_failed: bool,
}

#[derive(Debug)]
pub struct Message {
    pub role: Role,
    pub text: String,
    person: Option<String>,
    calls: Vec<Call>,
    results: Vec<Outcome>,
    /// This counts what is neither text nor a tool's.
    other_tokens: usize,
}

/// Estimates high for English, and about right for code and for other scripts.
pub fn tokens_in(text: &str) -> usize {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    (ascii * 2).div_ceil(7) + text.chars().count() - ascii
}

/// Says whether an object is a message, as opposed to an event.
pub fn is_message(object: &serde_json::Map<String, Value>) -> bool {
    let is_item = object.get("type").is_some_and(Value::is_string) && !object.contains_key("text");
    !object.contains_key("kind") && (object.contains_key("role") || is_item)
}

/// Gives the first of these fields that is there, as text.
fn field(object: &Value, names: &[&str]) -> String {
    let value = names
        .iter()
        .map(|name| &object[name])
        .find(|value| !value.is_null());
    value.map(text_of).unwrap_or_default()
}

/// Gives the words of a string, of a list of parts or of a wrapped value, and any other value as JSON.
fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(parts) if parts.iter().all(|part| part["type"].is_string()) => {
            let texts: Vec<&str> = parts
                .iter()
                .filter_map(|part| part["text"].as_str())
                .collect();
            texts.join("\n")
        }
        Value::Object(_) if value["type"].is_string() && !value["value"].is_null() => {
            text_of(&value["value"])
        }
        _ => to_json(value),
    }
}

const IDS: [&str; 6] = [
    "call_id",
    "callId",
    "toolCallId",
    "tool_use_id",
    "tool_call_id",
    "id",
];

impl Call {
    fn of(part: &Value) -> Self {
        let inner = if part["function"].is_object() {
            &part["function"]
        } else {
            part
        };
        Self {
            id: field(part, &IDS),
            name: field(inner, &["name", "toolName", "type"]),
            arguments: field(inner, &["arguments", "input", "args", "action"]),
        }
    }
}

impl Outcome {
    fn of(part: &Value) -> Self {
        let sort = part["output"]["type"].as_str().unwrap_or_default();
        Self {
            id: field(part, &IDS),
            text: field(part, &["content", "output", "result"]),
            has_failed: part["is_error"] == true || sort.starts_with("error"),
        }
    }
}

impl Message {
    pub fn read(value: &Value) -> Result<Self> {
        if !value.as_object().is_some_and(is_message) && !value["type"].is_string() {
            return Err(Error::input(
                "a message needs a \"role\", such as user or assistant",
            ));
        }
        let mut message = Self {
            role: Role::Lead,
            text: String::new(),
            person: value["name"].as_str().map(str::to_owned),
            calls: Vec::new(),
            results: Vec::new(),
            other_tokens: 0,
        };
        match value["role"].as_str().map(str::to_lowercase).as_deref() {
            Some("system" | "developer") => message.role = Role::System,
            Some("user" | "human") => message.role = Role::User,
            Some("assistant" | "ai" | "model") => message.role = Role::Assistant,
            Some("tool" | "function") => message.role = Role::Tool,
            Some(other) => {
                let role = quote(other);
                return Err(Error::input(format!(
                    "the role {role} is unknown; use system, user, assistant or tool"
                )));
            }
            None => {
                message.add_part(value);
                message.role = match (&message.calls[..], &message.results[..]) {
                    ([], []) => Role::Lead,
                    (_, []) => Role::Assistant,
                    _ => Role::Tool,
                };
                return Ok(message);
            }
        }
        let is_result = message.role == Role::Tool
            && (value["tool_call_id"].is_string() || !value["content"].is_array());
        match &value["content"] {
            _ if is_result => message.results.push(Outcome::of(value)),
            Value::Array(parts) => parts.iter().for_each(|part| message.add_part(part)),
            Value::Null => {}
            content => message.text = text_of(content),
        }
        let calls = value["tool_calls"].as_array().into_iter().flatten();
        message.calls.extend(
            calls
                .chain(value.get("function_call").filter(|call| call.is_object()))
                .map(Call::of),
        );
        Ok(message)
    }

    fn add_part(&mut self, part: &Value) {
        let sort = part["type"].as_str().unwrap_or_default().replace('-', "_");
        let ends = |endings: &[&str]| endings.iter().any(|ending| sort.ends_with(ending));
        if ends(&["thinking", "reasoning"]) {
            self.other_tokens += tokens_in(&field(part, &["thinking", "text", "summary"]));
        } else if ends(&["tool_use", "_call"]) {
            self.calls.push(Call::of(part));
        } else if ends(&["_result", "_call_output"]) {
            self.results.push(Outcome::of(part));
        } else if let Some(text) = part.as_str().or(part["text"].as_str()) {
            self.text
                .extend([if self.text.is_empty() { "" } else { "\n" }, text]);
        } else {
            self.other_tokens += ATTACHMENT_TOKENS;
        }
    }

    pub fn tokens(&self) -> usize {
        let calls = self
            .calls
            .iter()
            .flat_map(|call| [&call.name, &call.arguments]);
        let texts = calls
            .chain(self.results.iter().map(|result| &result.text))
            .chain([&self.text]);
        self.other_tokens
            + texts
                .map(|text| FRAME_TOKENS + tokens_in(text))
                .sum::<usize>()
    }

    /// Says whether a person speaks, as opposed to a tool's result that only has their role.
    pub fn opens_turn(&self) -> bool {
        self.role == Role::User && self.results.is_empty()
    }

    pub fn call_ids(&self) -> impl Iterator<Item = &str> {
        self.calls.iter().map(|call| call.id.as_str())
    }

    pub fn result_ids(&self) -> impl Iterator<Item = &str> {
        self.results.iter().map(|result| result.id.as_str())
    }

    /// Gives what it says and does. A system message is the host's own, and is no memory.
    pub fn events(&self, at: Timestamp) -> Vec<Event> {
        let mut events = Vec::new();
        // Leaving out a summary or a briefing of memwit's own is no news to the caller.
        let text = without_injected(&self.text);
        for result in &self.results {
            events.push(Event {
                status: result.has_failed.then_some(Status::Failed),
                ..Event::new(
                    EventKind::Tool,
                    format!("Result: {}", shorten(&result.text, RESULT_CHARS)),
                    at,
                )
            });
        }
        match self.role {
            Role::User => events.push(Event {
                person: self.person.clone(),
                ..Event::new(EventKind::User, &*text, at)
            }),
            Role::Assistant => events.push(Event::new(EventKind::Assistant, &*text, at)),
            Role::System | Role::Tool | Role::Lead => {}
        }
        for Call {
            name, arguments, ..
        } in &self.calls
        {
            let text = format!(
                "Called {name} {}",
                shorten(&one_line(arguments), CALL_CHARS)
            );
            events.push(Event::new(EventKind::Tool, text, at));
        }
        events
    }
}
