//! A call's arguments, by their names in the WIT.

use memwit_guest::api::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Those that have not been read yet.
pub struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn new(fields: Map<String, Value>) -> Self {
        let fields = fields.into_iter();
        Self(
            fields
                .map(|(name, value)| (name.replace('-', "_"), value))
                .collect(),
        )
    }

    pub fn optional<T: DeserializeOwned + Default>(&mut self, name: &str) -> Result<T> {
        match self.0.remove(name) {
            None | Some(Value::Null) => Ok(T::default()),
            Some(value) => serde_json::from_value(value)
                .map_err(|error| Error::input(format!("`{name}`: {error}"))),
        }
    }

    pub fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        let given: Option<T> = self.optional(name)?;
        given.ok_or_else(|| Error::input(format!("`{name}` is missing")))
    }

    pub fn text(&mut self, name: &str) -> Result<String> {
        self.required(name)
    }

    pub fn maybe_text(&mut self, name: &str) -> Result<Option<String>> {
        self.optional(name)
    }

    /// Takes text, or JSON that stands for its text.
    pub fn json(&mut self, name: &str) -> Result<String> {
        self.required(name).map(json_text)
    }

    pub fn object(&mut self, name: &str) -> Result<String> {
        let given: Option<Value> = self.optional(name)?;
        Ok(given.map_or_else(|| "{}".to_owned(), json_text))
    }

    /// Refuses an argument that nothing has read, before the call changes anything.
    pub fn finish(&self, export: &str) -> Result<()> {
        match self.0.keys().next() {
            Some(name) => Err(Error::input(format!("{export} has no argument `{name}`"))),
            None => Ok(()),
        }
    }
}

fn json_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        json => json.to_string(),
    }
}
