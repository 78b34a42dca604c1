//! An export's whole answer.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::{Change, Error, ErrorKind};

/// The JSON object that `memwit --json` prints. Index it like any [`Value`]: `report["path"]`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    json: Value,
    cancelled: bool,
}

impl Report {
    pub(crate) fn new(json: Value, cancelled: bool) -> Self {
        Self { json, cancelled }
    }

    pub(crate) fn warn(&mut self, warning: String) {
        match &mut self.json["warnings"] {
            Value::Array(warnings) => warnings.push(warning.into()),
            other => *other = vec![warning].into(),
        }
    }

    pub fn changes(&self) -> Vec<Change> {
        self.items("changes")
            .filter_map(|change| Change::deserialize(change).ok())
            .collect()
    }

    /// Sentences for a person.
    pub fn warnings(&self) -> Vec<&str> {
        self.items("warnings").filter_map(Value::as_str).collect()
    }

    /// Returns the error of a job that ended in failure but still has results to report.
    pub fn error(&self) -> Option<Error> {
        let error = self.json.get("error").filter(|error| !error.is_null())?;
        Some(
            Error::deserialize(error)
                .unwrap_or_else(|_| Error::new(ErrorKind::Other, error.to_string())),
        )
    }

    /// Whether the progress callback stopped the job. The report covers the steps that were done.
    pub fn cancelled(&self) -> bool {
        self.cancelled
    }

    pub fn into_json(self) -> Value {
        self.json
    }

    fn items(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.json[key].as_array().into_iter().flatten()
    }
}

impl Deref for Report {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.json
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.json.fmt(f)
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}
