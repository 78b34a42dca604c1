//! Memory as tools that a model calls.

use serde_json::Value;

use crate::{Memwit, Report, Result};

impl Memwit {
    /// Describes the tools for a model: `instructions`, and `tools` with their JSON Schemas.
    pub fn list_tools(&self) -> Result<Report> {
        self.report(("tools", "list-tools"), (self.caller(),))
    }

    /// Runs the tool that a model asked for. The report's `text` is the answer to give it, and
    /// `is_error` says whether the model made a mistake.
    pub fn call_tool(&self, name: &str, arguments: &Value) -> Result<Report> {
        let arguments = match arguments {
            Value::Null => String::new(),
            // OpenAI gives them as JSON text.
            Value::String(json) => json.clone(),
            object => object.to_string(),
        };
        self.report(("tools", "call-tool"), (self.caller(), name, arguments))
    }
}
