//! Changing a message so that it stays valid in its own shape.

use serde_json::{Value, json};

use super::part::{
    Kind, NO_ATTACHMENT, NO_WORDS, Part, SHORT_ATTACHMENT, is_attachment, text_of, type_of,
};
use super::tokens::{is_label, tokens_of};
use super::{CHARS_PER_TOKEN, Message, Role, content_key};
use crate::base::json::{self, to_json};
use crate::base::text::{Original, elide};

/// Arguments that are all short, such as a list of steps, stay whole up to this many times the
/// size of one.
const MANY_ARGUMENTS: usize = 20;

/// Which parts of a message may be cut.
#[derive(Clone, Copy, PartialEq)]
pub enum Cuttable {
    /// Calls, results and reasoning.
    Tools,
    /// Attachments too.
    Attachments,
    /// Words too.
    Everything,
}

/// Decides what becomes of the parts that are cut.
pub trait Keep {
    /// Returns whether the call or the result with this ID must stay whole.
    fn spares(&self, call_id: &str) -> bool;
    /// Stores a whole text in memory. `call_id` is given for a result.
    fn keep(&mut self, whole: String, call_id: Option<&str>) -> Original;
}

impl Message {
    fn edited(&self, value: Value) -> Self {
        let edited = Self::read(value).expect("an edit leaves a message in its shape");
        Self {
            origin: self.origin,
            ..edited
        }
    }

    /// Builds a part that holds `text`, in this message's shape.
    fn text_part(&self, text: &str) -> Value {
        let mut parts = self.value["content"].as_array().into_iter().flatten();
        if content_key(&self.value) == "parts" {
            json!({"text": text})
        } else if parts.any(|part| type_of(part).starts_with("input_")) {
            json!({"type": "input_text", "text": text})
        } else {
            json!({"type": "text", "text": text})
        }
    }

    /// Builds a user's message that holds only `text`, in the shape of this one.
    pub fn like_it(&self, text: &str) -> Self {
        let key = content_key(&self.value);
        let content = match self.value[key] {
            Value::Array(_) if self.role == Role::User || key == "parts" => {
                json!([self.text_part(text)])
            }
            _ => json!(text),
        };
        Self {
            origin: None,
            ..self.edited(json!({"role": "user", key: content}))
        }
    }

    /// Adds `text` to a user's message, before its own parts or after them.
    pub fn with_text(&self, text: &str, is_first: bool) -> Self {
        let mut value = self.value.clone();
        match &mut value[content_key(&self.value)] {
            Value::Array(parts) => {
                parts.insert(if is_first { 0 } else { parts.len() }, self.text_part(text));
            }
            own if is_first => *own = json!(format!("{text}\n\n{}", text_of(own))),
            own => *own = json!(format!("{}\n\n{text}", text_of(own))),
        }
        self.edited(value)
    }

    /// Takes `text` out again. Returns `None` if nothing else is left.
    pub fn without_text(&self, text: &str) -> Option<Self> {
        let holds = |part: &&Part| part.kind == Kind::Text;
        let mut value = self.value.clone();
        for part in self.parts.iter().filter(holds) {
            if let Some(Value::String(own)) = value.pointer_mut(&part.payload)
                && own.contains(text)
            {
                own.replacen(text, "", 1).trim().clone_into(own);
            }
        }
        let rest = self.edited(value);
        rest.without(|part| part.kind == Kind::Text && rest.payload(part) == "")
            .filter(|rest| !rest.parts.is_empty())
    }

    pub fn without_results(&self) -> Option<Self> {
        self.without(|part| matches!(part.kind, Kind::Result { .. }))
    }

    /// Removes signed thinking. Returns `None` for an item that is nothing else.
    pub fn without_signed_thinking(&self) -> Option<Self> {
        let rest = self.without(|part| part.kind == Kind::Signed)?;
        let is_emptied = rest.parts.is_empty() && !self.parts.is_empty();
        if !is_emptied {
            return Some(rest);
        }
        let mut value = rest.value;
        value["content"] = json!([self.text_part(NO_WORDS)]);
        Some(self.edited(value))
    }

    fn without(&self, goes: impl Fn(&Part) -> bool) -> Option<Self> {
        if !self.parts.iter().any(&goes) {
            return Some(self.clone());
        }
        let mut value = self.value.clone();
        for part in self.parts.iter().rev().filter(|part| goes(part)) {
            let (parent, key) = part.at.rsplit_once('/')?;
            match value.pointer_mut(parent)? {
                Value::Array(parts) => drop(parts.remove(key.parse().ok()?)),
                parent => drop(parent.as_object_mut()?.remove(key)),
            }
        }
        Some(self.edited(value))
    }

    /// Cuts each `cuttable` part to about `chars`.
    pub fn shortened(&self, chars: usize, cuttable: Cuttable, keeper: &mut dyn Keep) -> Self {
        let mut value = self.value.clone();
        for part in &self.parts {
            let (at, shorter) = match &part.kind {
                Kind::Call { id, .. } | Kind::Result { id, .. } if keeper.spares(id) => continue,
                Kind::Attachment if cuttable != Cuttable::Tools && !part.at.is_empty() => {
                    (&part.at, self.attachment(part, chars, keeper))
                }
                Kind::Text if cuttable != Cuttable::Everything => continue,
                _ => (&part.payload, self.shorter_payload(part, chars, keeper)),
            };
            if let Some((place, shorter)) = value.pointer_mut(at).zip(shorter) {
                *place = shorter;
            }
        }
        self.edited(value)
    }

    fn attachment(&self, part: &Part, chars: usize, keeper: &mut dyn Keep) -> Option<Value> {
        let attachment = self.value.pointer(&part.at)?;
        if tokens_of(attachment) * CHARS_PER_TOKEN <= chars {
            return None;
        }
        if is_attachment(attachment) {
            return Some(self.text_part(NO_ATTACHMENT));
        }
        let earlier = attachment["text"]
            .as_str()
            .map(|it| it.trim_start_matches(SHORT_ATTACHMENT));
        let text = earlier
            .or(attachment["source"]["data"].as_str())
            .map_or_else(|| text_of(attachment), str::to_owned);
        let cut = elide(&text, chars, || keeper.keep(text.clone(), None))?;
        Some(self.text_part(&format!("{SHORT_ATTACHMENT}{cut}")))
    }

    fn shorter_payload(&self, part: &Part, chars: usize, keeper: &mut dyn Keep) -> Option<Value> {
        let payload = self.payload(part);
        if tokens_of(payload) * CHARS_PER_TOKEN <= chars {
            return None;
        }
        let call_id = match &part.kind {
            Kind::Result { id, .. } => Some(&**id),
            _ => None,
        };
        let mut kept = None;
        let mut cut = |text: &str| {
            let keep = || keeper.keep(self.whole(part), call_id);
            elide(text, chars, || kept.get_or_insert_with(keep).clone())
        };
        match (&part.kind, payload) {
            (Kind::Call { .. }, _) => arguments(payload, chars, &mut cut),
            (Kind::Result { .. }, _) => result(self.value.pointer(&part.at)?, payload, &mut cut),
            (Kind::Text | Kind::Reasoning, Value::String(text)) => cut(text).map(Value::from),
            _ => None,
        }
    }
}

type Cut<'c> = &'c mut dyn FnMut(&str) -> Option<String>;

/// Shortens a call's arguments. They stay JSON, and keep their names if they can.
fn arguments(given: &Value, chars: usize, cut: Cut) -> Option<Value> {
    let parsed = given.as_str().and_then(|text| json::parse(text).ok());
    let is_encoded = parsed.as_ref().is_some_and(Value::is_object);
    let original = parsed.as_ref().filter(|_| is_encoded).unwrap_or(given);
    let mut shorter = original.clone();
    cut_strings(&mut shorter, cut);
    if shorter.is_object() && to_json(&shorter).len() > MANY_ARGUMENTS * chars {
        shorter = json!({"arguments": cut(&to_json(original))?});
    }
    let encoded = || Value::from(to_json(&shorter));
    (shorter != *original).then(|| {
        if is_encoded {
            encoded()
        } else {
            shorter.clone()
        }
    })
}

/// Shortens a tool's result. A result of the host's own tool becomes text. One of a provider's tool
/// has to keep its fields.
fn result(part: &Value, output: &Value, cut: Cut) -> Option<Value> {
    let is_error = type_of(output).starts_with("error") || !output["error"].is_null();
    let wrap: fn(String) -> Value = match part["type"].as_str() {
        _ if output.is_string() || part["role"].is_string() => Value::from,
        Some("tool_result" | "mcp_tool_result") => Value::from,
        Some("function_call_output" | "custom_tool_call_output") => Value::from,
        Some("function_call_result") => |text| json!({"type": "text", "text": text}),
        Some("tool-result") if is_error => |text| json!({"type": "error-text", "value": text}),
        Some("tool-result") => |text| json!({"type": "text", "value": text}),
        None if is_error => |text| json!({"error": text}),
        None => |text| json!({"output": text}),
        Some(_) => {
            let mut shorter = output.clone();
            cut_strings(&mut shorter, cut);
            return Some(shorter);
        }
    };
    let text = text_of(output);
    let shorter = cut(&text);
    if !has_attachment(output) {
        return shorter.map(wrap);
    }
    let text = format!("{NO_ATTACHMENT}\n{}", shorter.unwrap_or(text));
    Some(wrap(text.trim_end().to_owned()))
}

fn has_attachment(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().any(has_attachment),
        Value::Object(fields) => is_attachment(value) || fields.values().any(has_attachment),
        _ => false,
    }
}

fn cut_strings(value: &mut Value, cut: Cut) {
    if is_attachment(value) {
        return;
    }
    match value {
        Value::String(text) => {
            if let Some(shorter) = cut(text) {
                *text = shorter;
            }
        }
        Value::Array(values) => values.iter_mut().for_each(|it| cut_strings(it, cut)),
        Value::Object(fields) => {
            for (key, field) in fields {
                if !is_label(key) && !key.starts_with("encrypted") {
                    cut_strings(field, cut);
                }
            }
        }
        _ => {}
    }
}
