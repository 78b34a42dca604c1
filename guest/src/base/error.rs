//! The one error type: a kind from a closed set, and a message that names the fix.

pub use memwit_types::ErrorKind;
use memwit_types::Failure;
use serde::{Deserialize, Serialize};

use crate::base::host::{FileFailure, FileFailureKind};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// Whether a person edited a file under us, in which case
    /// [`crate::storage::workspace::Workspace::write`] tries again.
    #[serde(skip)]
    pub(crate) conflict: bool,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            conflict: false,
        }
    }

    pub fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Puts `place`, such as a line number, before the message.
    pub fn at(mut self, place: impl std::fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    pub fn storage(doing: &str, path: &str, failure: FileFailure) -> Self {
        let fix = match failure.kind {
            FileFailureKind::Conflict => "another program keeps changing it; try again",
            FileFailureKind::NoSpace => "free some space and try again",
            FileFailureKind::Denied => {
                "check that it is a regular file and that its permissions allow this"
            }
            FileFailureKind::InvalidPath => "rename it",
            FileFailureKind::NotFound | FileFailureKind::Other => "check the store and try again",
        };
        let conflict = failure.kind == FileFailureKind::Conflict;
        Self {
            kind: if conflict {
                ErrorKind::Busy
            } else {
                ErrorKind::Storage
            },
            message: format!("cannot {doing} {path}: {}; {fix}", failure.message),
            conflict,
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::new(failure.kind, failure.message)
    }
}

impl From<Error> for Failure {
    fn from(Error { kind, message, .. }: Error) -> Self {
        Self { kind, message }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
