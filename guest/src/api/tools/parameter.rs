//! A tool's arguments: their schema, and the reading of what a model sends for them.

use memwit_types::json::{Shape, Signature};
use serde_json::{Map, Value, json};

use super::Tool;
use crate::base::error::{Error, Result};
use crate::base::text::clean;

/// A name and a description. Its type is that of the export's argument of this name, if there is one,
/// and otherwise text.
pub struct Parameter(pub &'static str, pub &'static str);

fn shape(tool: &Tool, name: &str) -> Shape {
    let signature = Signature::of(tool.name).ok();
    signature
        .and_then(|it| it.shape(name))
        .unwrap_or(Shape::Text)
}

/// Uses plain types only, since not every provider takes a union with null, or a format.
pub fn schema(tool: &Tool) -> Value {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for Parameter(name, description) in tool.parameters {
        let shape = shape(tool, name);
        let mut property = json!({ "type": spelt(shape).0, "description": description });
        match shape {
            Shape::Texts => property["items"] = json!({ "type": "string" }),
            Shape::RequiredText => required.push(name),
            _ => {}
        }
        properties.insert((*name).to_owned(), property);
    }
    json!({ "type": "object", "properties": properties, "required": required })
}

/// Empty text stands for `{}`.
pub fn object(arguments: &str) -> Result<Map<String, Value>> {
    if arguments.trim().is_empty() {
        return Ok(Map::new());
    }
    serde_json::from_str(arguments)
        .map_err(|error| Error::input(format!("the arguments JSON is wrong: {error}")))
}

/// Validates the arguments into an object that has only the tool's parameters, each of its type.
pub fn checked(tool: &Tool, mut given: Map<String, Value>) -> Result<Value> {
    let mut checked = Map::new();
    for Parameter(name, _) in tool.parameters {
        let shape = shape(tool, name);
        // Models often send null or "" for what they mean to leave out.
        let value = given.remove(*name);
        match value.filter(|value| !value.is_null() && value != "") {
            None if shape == Shape::RequiredText => {
                return Err(Error::input(format!("`{name}` is missing")));
            }
            None => {}
            Some(value) => {
                let wrong = || Error::input(format!("`{name}` must be {}", spelt(shape).1));
                checked.insert((*name).to_owned(), accept(shape, value).ok_or_else(wrong)?);
            }
        }
    }
    if let Some(unknown) = given.keys().next() {
        let known: Vec<&str> = tool
            .parameters
            .iter()
            .map(|parameter| parameter.0)
            .collect();
        return Err(Error::input(format!(
            "{} has no argument `{}`; it takes {}",
            tool.name,
            clean(unknown),
            known.join(", ")
        )));
    }
    Ok(checked.into())
}

/// Names a shape as JSON Schema does, and in words.
fn spelt(shape: Shape) -> (&'static str, &'static str) {
    match shape {
        Shape::RequiredText | Shape::Text => ("string", "a string"),
        Shape::Texts => ("array", "a list of strings"),
        Shape::Count => ("integer", "a whole number, 0 or more"),
        Shape::Flag => ("boolean", "true or false"),
        Shape::Other => ("object", "an object"),
    }
}

/// A number, a flag or a list may come in quotes.
fn accept(shape: Shape, value: Value) -> Option<Value> {
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    match shape {
        Shape::RequiredText | Shape::Text => value.is_string().then_some(value),
        Shape::Texts => serde_json::from_str::<Vec<String>>(&text)
            .ok()
            .map(Value::from),
        Shape::Count => text
            .trim_end_matches(".0")
            .parse::<u64>()
            .ok()
            .map(Value::from),
        Shape::Flag => text.parse::<bool>().ok().map(Value::from),
        Shape::Other => value.is_object().then_some(value),
    }
}
