//! A tool's arguments: their schema, and the reading of what a model sends for them.

use serde_json::{Map, Value, json};

use crate::base::error::{Error, Result};
use crate::base::text::clean;

/// A name, a kind and a description.
pub struct Parameter(pub &'static str, pub Kind, pub &'static str);

#[derive(PartialEq, Eq)]
pub enum Kind {
    RequiredText,
    Text,
    Texts,
    Count,
    Flag,
}

/// Uses plain types only, since not every provider takes a union with null, or a format.
pub fn schema(parameters: &[Parameter]) -> Value {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for Parameter(name, kind, description) in parameters {
        let mut property = json!({ "type": kind.json_type(), "description": description });
        match kind {
            Kind::Texts => property["items"] = json!({ "type": "string" }),
            Kind::RequiredText => required.push(name),
            _ => {}
        }
        properties.insert((*name).to_owned(), property);
    }
    json!({ "type": "object", "properties": properties, "required": required })
}

/// Gives an object that has only these parameters, each of its kind.
pub fn checked(
    tool: &str,
    parameters: &[Parameter],
    mut given: Map<String, Value>,
) -> Result<Value> {
    let mut checked = Map::new();
    for Parameter(name, kind, _) in parameters {
        // Models often send null or "" for what they mean to leave out.
        let value = given.remove(*name);
        match value.filter(|value| !value.is_null() && value != "") {
            None if *kind == Kind::RequiredText => {
                return Err(Error::input(format!("`{name}` is missing")));
            }
            None => {}
            Some(value) => {
                let wrong = || Error::input(format!("`{name}` must be {}", kind.in_words()));
                checked.insert((*name).to_owned(), kind.accept(value).ok_or_else(wrong)?);
            }
        }
    }
    if let Some(unknown) = given.keys().next() {
        let known: Vec<&str> = parameters.iter().map(|parameter| parameter.0).collect();
        return Err(Error::input(format!(
            "{tool} has no argument `{}`; it takes {}",
            clean(unknown),
            known.join(", ")
        )));
    }
    Ok(checked.into())
}

impl Kind {
    fn json_type(&self) -> &'static str {
        match self {
            Self::RequiredText | Self::Text => "string",
            Self::Texts => "array",
            Self::Count => "integer",
            Self::Flag => "boolean",
        }
    }

    fn in_words(&self) -> &'static str {
        match self {
            Self::RequiredText | Self::Text => "a string",
            Self::Texts => "a list of strings",
            Self::Count => "a whole number, 0 or more",
            Self::Flag => "true or false",
        }
    }

    /// Gives the value as this kind. A number, a flag or a list may come in quotes.
    fn accept(&self, value: Value) -> Option<Value> {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        match self {
            Self::RequiredText | Self::Text => value.is_string().then_some(value),
            Self::Texts => serde_json::from_str::<Vec<String>>(&text)
                .ok()
                .map(Value::from),
            Self::Count => text
                .trim_end_matches(".0")
                .parse::<u64>()
                .ok()
                .map(Value::from),
            Self::Flag => text.parse::<bool>().ok().map(Value::from),
        }
    }
}
