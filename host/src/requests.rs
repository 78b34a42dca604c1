//! The WIT's `options` and requests as builders. `build.rs` generates one for each.

use std::path::Path;

use memwit_types as types;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Result;

/// A builder holds the JSON form, so that a setter cannot fail and a wrong value is the call's error.
macro_rules! request {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident = $json:literal: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct $name(pub(crate) Map<String, Value>);

        impl $name {
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $(#[$field_doc])*
                #[must_use]
                pub fn $field(mut self, value: $type) -> Self {
                    self.0.insert($json.into(), serde_json::to_value(value).unwrap_or_default());
                    self
                }
            )*

            pub(crate) fn typed(&self, parameter: &str) -> Result<types::$name> {
                Ok(types::json::read(parameter, self.0.clone().into())?)
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/requests.rs"));

impl Options {
    /// Sets the project's root, and its name from the root's.
    #[must_use]
    pub fn project(self, root: &Path) -> Self {
        let options = self.project_root(&root.to_string_lossy());
        match root.file_name() {
            Some(name) => options.project_name(&name.to_string_lossy()),
            None => options,
        }
    }
}

impl SessionRequest {
    /// Also requests the page as chat messages.
    #[must_use]
    pub fn with_messages(self) -> Self {
        self.form(types::SessionForm::Messages)
    }
}

/// Where a learning goes in an agent's file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement<'a> {
    /// `architecture`, `pattern`, `guideline`, `domain`, `strategy`, `mistake`, `integration`,
    /// `performance` or `context`. Any other goes to Recent Learnings.
    LearningType(&'a str),
    /// A section by name, added if need be.
    Section(&'a str),
}

impl From<Placement<'_>> for types::Placement {
    fn from(placement: Placement) -> Self {
        match placement {
            Placement::LearningType(name) => Self::LearningType(name.to_owned()),
            Placement::Section(name) => Self::Section(name.to_owned()),
        }
    }
}
