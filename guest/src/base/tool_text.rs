//! The sentences in which events tell what a tool did. They are stored, so each type here both
//! writes its sentence and reads it back, and no other code takes one apart.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What was done to a file, as a `file` event's detail states it.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum FileAction {
    #[default]
    #[strum(to_string = "changed", serialize = "")]
    Changed,
    Created,
    Written,
    Edited,
    Modified,
    Deleted,
    #[strum(serialize = "appended to")]
    AppendedTo,
    #[strum(serialize = "moved here")]
    MovedHere,
    #[strum(serialize = "moved away")]
    MovedAway,
    #[strum(serialize = "copied here")]
    CopiedHere,
    /// A free-form description.
    #[strum(default)]
    Described(String),
}

impl FileAction {
    pub fn moved_from(path: &str) -> Self {
        Self::Described(format!("moved from {path}"))
    }

    /// Returns whether the action says no more than that the file was written.
    pub fn is_bare(&self) -> bool {
        matches!(
            self,
            Self::Changed
                | Self::Created
                | Self::Written
                | Self::Edited
                | Self::Modified
                | Self::AppendedTo
        )
    }

    /// Returns whether the action leaves no file at that path.
    pub fn removes(&self) -> bool {
        matches!(self, Self::Deleted | Self::MovedAway)
    }
}

/// The text of the `error` event for a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedCommand {
    pub command: String,
    /// The line of the command's output that says why it failed. May be empty.
    pub cause: String,
}

impl fmt::Display for FailedCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` failed", self.command.replace('`', "'"))?;
        if self.cause.is_empty() {
            Ok(())
        } else {
            write!(f, ": {}", self.cause)
        }
    }
}

impl FromStr for FailedCommand {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (command, cause) = text
            .strip_prefix('`')
            .and_then(|rest| rest.split_once("` failed"))
            .ok_or(())?;
        Ok(Self {
            command: command.to_owned(),
            cause: cause.trim_start_matches(": ").to_owned(),
        })
    }
}

/// What happened before a [`FailedCommand`] passed, as the solved event's detail states it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fix {
    Edited(Vec<String>),
    Ran(String),
    NoChange,
}

const NO_CHANGE: &str = "passed when run again";

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Edited(files) => write!(f, "edited {}", files.join(", ")),
            Self::Ran(command) => write!(f, "ran `{command}`"),
            Self::NoChange => f.write_str(NO_CHANGE),
        }
    }
}

impl FromStr for Fix {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        if let Some(files) = text.strip_prefix("edited ") {
            Ok(Self::Edited(files.split(", ").map(str::to_owned).collect()))
        } else if let Some(command) = text.strip_prefix("ran ") {
            Ok(Self::Ran(command.trim_matches('`').to_owned()))
        } else {
            (text == NO_CHANGE).then_some(Self::NoChange).ok_or(())
        }
    }
}

/// The text of the `tool` event for a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub subject: String,
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "git commit -m \"{}\"", self.subject)
    }
}

impl FromStr for Commit {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let subject = text.strip_prefix("git commit -m \"").ok_or(())?;
        Ok(Self {
            subject: subject.strip_suffix('"').unwrap_or(subject).to_owned(),
        })
    }
}
