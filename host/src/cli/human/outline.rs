//! Any JSON object as an indented outline.

use serde_json::Value;

use super::text;

/// One line for each field of `object` that has something to say.
pub fn outline(object: &Value) -> String {
    let mut lines = Vec::new();
    for (key, value) in object.as_object().into_iter().flatten() {
        if !matches!(key.as_str(), "changes" | "warnings" | "error") {
            field(&mut lines, 0, &key.replace('_', " "), value);
        }
    }
    lines.join("\n")
}

fn field(lines: &mut Vec<String>, depth: usize, label: &str, value: &Value) {
    let indent = "  ".repeat(depth);
    match value {
        Value::Null => {}
        Value::Object(fields) => {
            lines.push(format!("{indent}{label}:"));
            fields.iter().for_each(|(key, value)| field(lines, depth + 1, &key.replace('_', " "), value));
        }
        Value::Array(values) if values.is_empty() => {}
        Value::Array(values) => {
            lines.push(format!("{indent}{label}:"));
            lines.extend(values.iter().map(|value| format!("{indent}  - {}", one_line(value))));
        }
        scalar => lines.push(format!("{indent}{label}: {}", text(scalar))),
    }
}

fn one_line(value: &Value) -> String {
    let Some(fields) = value.as_object() else { return text(value) };
    let said = fields.iter().filter(|(_, value)| !value.is_null());
    said.map(|(key, value)| format!("{} {}", key.replace('_', " "), text(value)))
        .collect::<Vec<_>>()
        .join(", ")
}
