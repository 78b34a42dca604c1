//! JSON as it is typed or pasted.

use jsonc_parser::{JsonValue, ParseOptions};
use serde_json::Value;

/// Parses JSON that may have `//` comments, trailing commas, pandas' `NaN` or half an emoji.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text).or_else(|error| {
        let options = ParseOptions {
            allow_missing_commas: false,
            allow_loose_object_property_names: false,
            ..ParseOptions::default()
        };
        let text = mended(text);
        let parsed = jsonc_parser::parse_to_value(&text, &options).ok().flatten();
        parsed.map(strict).ok_or(error)
    })
}

fn strict(value: JsonValue) -> Value {
    match value {
        JsonValue::String(text) => text.into(),
        JsonValue::Number(number) => serde_json::from_str(number).unwrap_or_default(),
        JsonValue::Boolean(truth) => truth.into(),
        JsonValue::Array(values) => values.into_iter().map(strict).collect(),
        JsonValue::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (key, strict(value)))
            .collect(),
        JsonValue::Null => Value::Null,
    }
}

/// Replaces each escaped lone surrogate in `json` with U+FFFD.
fn mended(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut whole = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        whole.push_str(&rest[..at]);
        rest = &rest[at..];
        let (kept, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (&rest[..12], 12),
            (Some(0xd800..0xe000), _) => ("\u{fffd}", 6),
            _ if rest.starts_with("\\\\") => (&rest[..2], 2),
            _ => (&rest[..1], 1),
        };
        whole.push_str(kept);
        rest = &rest[length..];
    }
    whole + rest
}
