//! Picking values out of JSON whose shape nobody promises.

use serde_json::Value;

/// Gives a string field; empty if it is anything else.
pub fn string<'v>(value: &'v Value, key: &str) -> &'v str {
    value[key].as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Gives the texts of a message's content, which is a string, a block or a list of either.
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
