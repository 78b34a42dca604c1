//! A chat's tool calls, each with its result and with what it did.

use serde_json::Value;
use strum::IntoEnumIterator;

use super::part::{Kind, text_of};
use super::{Message, PROFILE};
use crate::base::json;
use crate::base::text::Elided;
use crate::base::time::Timestamp;
use crate::clients::adapter::Adapter;
use crate::clients::outcome::{Outcome, exit_code};
use crate::clients::tools::{Call, Place, Tool};
use crate::memory::event::{Event, EventKind};

pub struct ToolUse {
    /// The indexes of the call's message and of the result's.
    pub called_at: usize,
    pub answered_at: usize,
    pub id: String,
    pub name: String,
    pub arguments: String,
    pub result: String,
    pub has_failed: bool,
    /// What a coding agent's hook would record. `None` for a tool that memwit does not know.
    pub events: Option<Vec<Event>>,
}

impl ToolUse {
    pub fn tells_of(&self, kind: &EventKind) -> bool {
        let mut events = self.events.iter().flatten();
        events.any(|event| event.kind == *kind)
    }
}

/// Lists the calls that have a result, in the order of their results.
pub fn tool_uses(messages: &[Message], root: Option<&str>) -> Vec<ToolUse> {
    let place = Place::at(root);
    let mut waiting = Vec::new();
    let mut uses = Vec::new();
    for (at, message) in messages.iter().enumerate() {
        for part in &message.parts {
            let payload = message.payload(part);
            match &part.kind {
                Kind::Call { id, name } => waiting.push((at, id, name, payload)),
                Kind::Result { id, has_failed } => {
                    // Gemini's calls may have no IDs, and are answered in order.
                    let Some(found) = waiting.iter().position(|(_, other, ..)| *other == id) else {
                        continue;
                    };
                    let (called_at, _, name, input) = waiting.remove(found);
                    let result = text_of(payload.get("output").unwrap_or(payload));
                    let events = events(name, input, &result, *has_failed, &place);
                    uses.push(ToolUse {
                        called_at,
                        answered_at: at,
                        id: id.clone(),
                        name: name.clone(),
                        arguments: text_of(input),
                        has_failed: *has_failed == Some(true)
                            || events.iter().flatten().any(Event::has_failed),
                        result,
                        events,
                    });
                }
                _ => {}
            }
        }
    }
    uses
}

fn events(
    name: &str,
    input: &Value,
    result: &str,
    has_failed: Option<bool>,
    place: &Place,
) -> Option<Vec<Event>> {
    let parsed = input.as_str().and_then(|text| json::parse(text).ok());
    let input = parsed.as_ref().unwrap_or(input);
    let tool = tool(name, input)?;
    // The ends of a cut result prove nothing, so its mark decides.
    let (output, failed) = match Elided::parse(result) {
        Some(cut) if cut.original.has_failed => (format!("{}\n{}", cut.start, cut.end), true),
        Some(_) => (String::new(), false),
        None => {
            let told = has_failed.or_else(|| exit_code(result).map(|code| code != 0));
            let seems_to = || tool == Tool::Shell && Outcome::new(None, result).shows_failure();
            (result.to_owned(), told.unwrap_or_else(seems_to))
        }
    };
    let outcome = Outcome::new(Some(failed), &output);
    let call = Call::new(tool, name, input, place);
    let at = Timestamp::default();
    let mut events = call.events(&outcome, &PROFILE.dialect, at);
    // In a chat the answers come only as prose, which is the person's word all the same.
    if tool == Tool::Question && events.is_empty() && !failed {
        events.push(Event::new(EventKind::User, result, at));
    }
    Some(events).filter(|events| !events.is_empty() || failed)
}

/// Knows a tool by the name that some client has for it, or else by its arguments.
fn tool(name: &str, input: &Value) -> Option<Tool> {
    let has = |keys: &[&str]| keys.iter().any(|key| !input[key].is_null());
    // Anthropic's memory tool has a `command` and a `path`, and touches no file of the project.
    if name == "memory" {
        return None;
    }
    let mut named = Adapter::iter().map(|client| client.tool(name));
    let is_known = |tool: &Tool| !matches!(tool, Tool::Other | Tool::Plumbing | Tool::SaveMemory);
    let has_path = has(&["path", "file_path"]);
    named.find(is_known).or(if input["todos"].is_array() {
        Some(Tool::Plan)
    } else if has_path && has(&["content", "file_text", "new_str", "new_string", "edits"]) {
        Some(Tool::Edit)
    } else {
        (!has_path && has(&["command", "cmd"])).then_some(Tool::Shell)
    })
}
