//! The parts of an answer that both HTTP APIs write alike.

use serde_json::Value;

/// Extracts a string, or the `text` blocks of a list, joined. Reasoning and tool calls are left
/// out.
pub(super) fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks
            .iter()
            .filter(|block| block["type"] == "text")
            .filter_map(|block| block["text"].as_str())
            .collect(),
        _ => String::new(),
    }
}

/// Reads input tokens, summed over `input` fields, and output tokens.
pub(super) fn tokens(usage: &Value, input: &[&str], output: &str) -> (Option<u32>, Option<u32>) {
    let count = |field: &str| {
        usage[field]
            .as_u64()
            .and_then(|count| u32::try_from(count).ok())
    };
    let input = input
        .iter()
        .filter_map(|field| count(field))
        .reduce(u32::saturating_add);
    // No prompt is empty: this is a server that fills in zeros when it does not count.
    if input == Some(0) {
        (None, None)
    } else {
        (input, count(output))
    }
}
