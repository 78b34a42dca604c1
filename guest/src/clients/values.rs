//! Picking values out of JSON whose shape nobody promises.

use serde_json::Value;

use crate::base::json;
use crate::base::text::{admit, one_line, shorten_at_word};

const LINE_CHARS: usize = 200;

/// Reduces `text` to one short line. Cleaning comes before the cut, so that no half of a secret is
/// left.
pub fn line(text: &str) -> String {
    shorten_at_word(
        &one_line(&admit(&text[..text.floor_char_boundary(8 << 10)])),
        LINE_CHARS,
    )
}

/// Returns a string field; empty if it is anything else.
pub fn string<'v>(value: &'v Value, key: &str) -> &'v str {
    value[key].as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Yields the texts of a message's content, which is a string, a block or a list of either.
pub fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = content
        .as_array()
        .map_or(std::slice::from_ref(content), Vec::as_slice);
    let spoken = blocks.iter().filter(|block| block["thought"] != true);
    spoken.filter_map(|block| block.as_str().or(block["text"].as_str()))
}

pub fn joined(content: &Value) -> String {
    texts(content).collect::<Vec<_>>().join("\n")
}

/// Moves a field of an object to another name, unless that has a value.
pub fn rename(object: &mut Value, from: &str, to: &str) {
    if object[to].is_null() && !object[from].is_null() {
        object[to] = object[from].take();
    }
}

/// Replaces a string that holds a JSON object with that object.
pub fn unpack(value: &mut Value) {
    let parsed = value.as_str().and_then(|text| json::parse(text).ok());
    if let Some(object) = parsed.filter(Value::is_object) {
        *value = object;
    }
}

/// For a document that starts with `head` and has a list of `messages`, returns the fields before
/// that list and where its first message starts.
pub fn document_head(head: &str) -> Option<(Value, usize)> {
    let (before, after) = head.split_once("\"messages\"")?;
    let messages = after
        .trim_start()
        .strip_prefix(':')?
        .trim_start()
        .strip_prefix('[')?;
    // This parses only if the key is one of the outermost object's.
    let fields = json::parse(&format!("{before}\"messages\":[]}}")).ok()?;
    Some((fields, head.len() - messages.len()))
}
