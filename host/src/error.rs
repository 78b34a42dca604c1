//! The library's one error type.

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. As JSON it is `{"kind", "message"}`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    pub kind: ErrorKind,
    /// Names the cause and the fix.
    pub message: String,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }
}

impl From<crate::store::Failure> for Error {
    fn from(failure: crate::store::Failure) -> Self {
        Self::new(ErrorKind::Storage, failure.message)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument or a line of input is wrong. Nothing changed.
    InvalidInput,
    /// A config file is wrong. Nothing changed.
    InvalidConfig,
    /// The store holds no file; call `init`.
    NoWorkspace,
    /// A later memwit wrote this workspace. Nothing changed.
    NewerFormat,
    /// There is no such item or snapshot.
    NotFound,
    /// The write lock stayed taken; try again.
    Busy,
    /// A stated limit was passed, the component's own or one of [`Limits`](crate::Limits).
    Limit,
    /// The store failed. What was acknowledged before is intact.
    Storage,
    /// The model failed or its reply was unusable. The input is untouched.
    Model,
    /// The component does not fit the `memwit` world, trapped, or gave a malformed answer.
    Component,
    #[serde(other)]
    Other,
}

/// Writes the name that JSON uses, such as `no-workspace`.
impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
