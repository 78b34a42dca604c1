//! Estimating what a message costs, with no tokenizer.

use serde_json::Value;

use super::part::{is_attachment, type_of};
use crate::base::json::to_json;

pub const CHARS_PER_TOKEN: usize = 3;
/// What a provider takes for a full-sized image, whatever its encoding.
const IMAGE_TOKENS: usize = 1_600;
/// A page of a PDF is some 50 KB encoded, and costs its text and its picture.
const FILE_BYTES_PER_TOKEN: usize = 25;
/// Sound and film cost by the second.
const STREAM_BYTES_PER_TOKEN: usize = 600;
const ENCRYPTED_BYTES_PER_TOKEN: usize = 5;

/// Estimates the tokens in `text`: high for English, and about right for code and other scripts.
pub fn tokens_in(text: &str) -> usize {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    ascii.div_ceil(CHARS_PER_TOKEN) + text.chars().count() - ascii
}

/// Counts every field, so that a part of an unknown kind is never free.
pub fn tokens_of(value: &Value) -> usize {
    let field = |(key, value): (&String, &Value)| match value {
        Value::Null => 0,
        Value::String(text) if key.starts_with("encrypted") => {
            text.len() / ENCRYPTED_BYTES_PER_TOKEN
        }
        Value::String(_) if is_label(key) => 2,
        _ => 1 + tokens_of(value),
    };
    match value {
        Value::String(text) => tokens_in(text),
        Value::Array(values) => values.iter().map(tokens_of).sum(),
        Value::Object(_) if is_attachment(value) => attachment_tokens(value),
        Value::Object(fields) => fields.iter().map(field).sum(),
        _ => 2,
    }
}

/// Returns whether a field is for the provider, so that the model does not read it.
pub fn is_label(key: &str) -> bool {
    matches!(key, "type" | "role" | "id")
        || ["_id", "Id", "ignature"]
            .iter()
            .any(|end| key.ends_with(end))
}

fn attachment_tokens(part: &Value) -> usize {
    let json = to_json(part);
    let is = |medium: &str| type_of(part).contains(medium) || json.contains(&format!("{medium}/"));
    let bytes_per_token = if json.contains("application/") || json.contains("text/") {
        FILE_BYTES_PER_TOKEN
    } else if is("image") || is("screenshot") {
        usize::MAX
    } else if is("audio") || is("video") {
        STREAM_BYTES_PER_TOKEN
    } else {
        FILE_BYTES_PER_TOKEN
    };
    IMAGE_TOKENS.max(json.len() / bytes_per_token)
}
