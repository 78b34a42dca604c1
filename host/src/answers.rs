//! Each export's answer: the fields of its record in the WIT, and its [`Report`]. `build.rs` generates
//! one for each.

use std::fmt;
use std::ops::Deref;

use memwit_types as types;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::Report;

/// The record that an export answers with.
pub(crate) trait Record: Serialize {
    type Answer;

    fn with_report(self, report: Report) -> Self::Answer;
}

macro_rules! answer {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
            /// All of it as JSON, with the changes and the warnings.
            pub report: Report,
        }

        impl Record for types::$name {
            type Answer = $name;

            fn with_report(self, report: Report) -> $name {
                $name { $($field: self.$field,)* report }
            }
        }

        impl $name {
            pub fn into_json(self) -> Value {
                self.report.into_json()
            }
        }

        impl From<$name> for types::$name {
            fn from(answer: $name) -> Self {
                Self { $($field: answer.$field,)* }
            }
        }

        impl From<$name> for Report {
            fn from(answer: $name) -> Self {
                answer.report
            }
        }

        impl Deref for $name {
            type Target = Report;

            fn deref(&self) -> &Report {
                &self.report
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.report.fmt(f)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.report.serialize(serializer)
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/answers.rs"));
