//! Finding the parts of a message, whichever provider's shape it has.

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::json::to_json;
use crate::base::text::quote;

pub const SHAPES: &str =
    "use the messages of OpenAI, Anthropic, Gemini or the AI SDK's `convertToModelMessages`";

/// What memwit puts in place of a part. None of them is anybody's words when the list comes back.
pub const NO_ATTACHMENT: &str = "[memwit removed an attachment, and has no copy]";
pub const SHORT_ATTACHMENT: &str = "[memwit shortened an attachment] ";
pub const NO_WORDS: &str = "[memwit removed the thinking, which was all of this reply]";

const IDS: [&str; 8] = [
    "call_id",
    "callId",
    "toolCallId",
    "tool_use_id",
    "tool_call_id",
    "approval_request_id",
    "approvalId",
    "id",
];
const GEMINI_CALLS: [&str; 2] = ["functionCall", "function_call"];
const GEMINI_RESULTS: [&str; 2] = ["functionResponse", "function_response"];
const GEMINI_FILES: [&str; 4] = ["inlineData", "inline_data", "fileData", "file_data"];
const GEMINI_OTHERS: [&str; 6] = [
    "executableCode",
    "executable_code",
    "codeExecutionResult",
    "code_execution_result",
    "thoughtSignature",
    "thought_signature",
];

#[derive(Clone, Debug)]
pub struct Part {
    /// A JSON pointer to the part in the message. Empty for an item that is its own only part.
    pub at: String,
    /// A JSON pointer to what the part carries: a text, a call's arguments or a result.
    pub payload: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Text,
    Call {
        id: String,
        name: String,
    },
    Result {
        id: String,
        /// `None` where the provider's format has no way to say.
        has_failed: Option<bool>,
    },
    /// Thinking that is signed over all that came before it.
    Signed,
    /// Thinking that a provider takes back after any history.
    Reasoning,
    Attachment,
    /// A provider's own compaction of all that came before.
    Compaction,
    Other,
}

/// Returns a part's `type`, with underscores for hyphens.
pub fn type_of(part: &Value) -> String {
    part["type"].as_str().unwrap_or_default().replace('-', "_")
}

fn first_of<'k>(object: &Value, keys: &[&'k str]) -> Option<&'k str> {
    keys.iter().copied().find(|key| !object[key].is_null())
}

fn string(object: &Value, keys: &[&str]) -> String {
    first_of(object, keys).map_or(String::new(), |key| text_of(&object[key]))
}

/// Returns whether a part is an image, a sound or a file, as opposed to text that is called a
/// document.
pub fn is_attachment(part: &Value) -> bool {
    if !part.is_object() {
        return false;
    }
    let sort = type_of(part);
    let noun = sort.trim_end_matches("_url").trim_end_matches("_data");
    let noun = noun.trim_end_matches("_id").rsplit('_').next();
    let is_text = matches!(part["source"]["type"].as_str(), Some("text" | "content"));
    match noun {
        Some("image" | "screenshot" | "audio" | "video" | "file" | "media" | "document") => {
            !is_text && !part["text"].is_string()
        }
        _ => {
            let is_inline = |key: &&str| part[key].is_object();
            sort == "image_generation_call" || GEMINI_FILES.iter().any(is_inline)
        }
    }
}

/// Extracts the text of a string, of a list of parts or of a wrapped value, and any other value as
/// JSON.
pub fn text_of(value: &Value) -> String {
    let is_typed = |part: &Value| part["type"].is_string();
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        Value::Array(parts) if parts.iter().all(is_typed) => {
            let texts: Vec<String> = parts.iter().map(text_of).collect();
            texts.join("\n").trim().to_owned()
        }
        _ if is_attachment(value) => String::new(),
        _ => match first_of(value, &["text", "value"]).filter(|_| is_typed(value)) {
            Some(key) => text_of(&value[key]),
            None => to_json(value),
        },
    }
}

impl Part {
    pub fn new(at: &str, payload: &str, kind: Kind) -> Self {
        Self {
            at: at.to_owned(),
            payload: format!("{at}{payload}"),
            kind,
        }
    }

    pub fn call(at: &str, part: &Value) -> Self {
        let inner = ["function", "custom", GEMINI_CALLS[0], GEMINI_CALLS[1]]
            .into_iter()
            .find(|key| part[key].is_object());
        let (prefix, body) =
            inner.map_or((String::new(), part), |key| (format!("/{key}"), &part[key]));
        let keys = ["arguments", "input", "args", "action", "operation", "code"];
        let arguments = first_of(body, &keys).unwrap_or(keys[0]);
        let kind = Kind::Call {
            id: string(if part["id"].is_null() { body } else { part }, &IDS),
            name: string(body, &["name", "toolName", "type"]),
        };
        Self::new(at, &format!("{prefix}/{arguments}"), kind)
    }

    pub fn result(at: &str, part: &Value) -> Self {
        let inner = first_of(part, &GEMINI_RESULTS);
        let (prefix, body) =
            inner.map_or((String::new(), part), |key| (format!("/{key}"), &part[key]));
        let keys = ["content", "output", "result", "response"];
        let output = first_of(body, &keys).unwrap_or(keys[0]);
        let says_so = type_of(&body["output"]).starts_with("error")
            || body["status"] == "error"
            || !body["response"]["error"].is_null();
        let kind = Kind::Result {
            id: string(body, &IDS),
            has_failed: body["is_error"].as_bool().or(says_so.then_some(true)),
        };
        Self::new(at, &format!("{prefix}/{output}"), kind)
    }

    /// Reads one element of a message's content, or an item of the Responses API. A tool that the
    /// provider ran yields two parts.
    pub fn read(at: &str, part: &Value) -> Result<Vec<Self>> {
        let sort = type_of(part);
        let ends = |endings: &[&str]| endings.iter().any(|ending| sort.ends_with(ending));
        let has = |keys: &[&str]| sort.is_empty() && first_of(part, keys).is_some();
        let one = |payload: &str, kind: Kind| Ok(vec![Self::new(at, payload, kind)]);
        if part.is_string() {
            one("", Kind::Text)
        } else if ends(&["thinking"]) || (ends(&["reasoning"]) && is_signed(part)) {
            one("", Kind::Signed)
        } else if ends(&["reasoning"]) || part["thought"] == true {
            one("/text", Kind::Reasoning)
        } else if sort == "compaction" {
            one("/content", Kind::Compaction)
        } else if is_attachment(part) {
            one("", Kind::Attachment)
        } else if sort == "document" {
            one("/source", Kind::Attachment)
        } else if ends(&["tool_use", "_call", "_request", "program"]) || has(&GEMINI_CALLS) {
            let result = first_of(part, &["output"]).map(|_| Self::result(at, part));
            Ok([Self::call(at, part)].into_iter().chain(result).collect())
        } else if sort == "search_result" || sort == "text_plain" {
            one("", Kind::Attachment)
        } else if ends(&["_result", "_output", "_response"]) || has(&GEMINI_RESULTS) {
            Ok(vec![Self::result(at, part)])
        } else if let Some(text) = part["text"].as_str() {
            let kind = match text {
                NO_WORDS => Kind::Other,
                _ if text == NO_ATTACHMENT || text.starts_with(SHORT_ATTACHMENT) => {
                    Kind::Attachment
                }
                _ => Kind::Text,
            };
            one("/text", kind)
        } else if !sort.is_empty() || has(&GEMINI_OTHERS) {
            one("", Kind::Other)
        } else {
            let key = part.as_object().and_then(|fields| fields.keys().next());
            let name = quote(&key.cloned().unwrap_or_else(|| to_json(part)));
            Err(Error::input(format!(
                "the part {name} is unknown; {SHAPES}"
            )))
        }
    }
}

/// Returns whether `value` holds signed thinking. Libraries carry Claude's signature in a field of
/// their own, at any depth.
pub fn is_signed(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.iter().any(|(key, value)| {
            let is_claude = key == "model" && text_of(value).contains("claude");
            is_claude
                || (matches!(&**key, "signature" | "redactedData") && !value.is_null())
                || is_signed(value)
        }),
        Value::Array(values) => values.iter().any(is_signed),
        _ => false,
    }
}
