//! The paths that the model sees, and the files that stand for them.
//!
//! A whole path is encoded as one file name. So no path leads out of the folder, every store tells two
//! paths apart as the model does, and a deleted folder leaves no name behind.

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::base::text::{clean, quote};
use crate::storage::layout::Folder;
use crate::storage::workspace::Workspace;

pub const ROOT: &str = "/memories";

/// What follows `/memories`: nothing, or each segment after a slash.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Path(String);

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(given: String) -> std::result::Result<Self, String> {
        let rest = given.strip_prefix(ROOT);
        let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let fault = match rest {
            Some(_) if given.contains(|c: char| c == '\\' || c.is_control()) => {
                "has a backslash or a control character"
            }
            Some(_) if clean(&given) != given.trim() => "holds a secret or hidden text",
            Some(rest) if rest.split('/').all(|part| part != "..") => {
                let parts = rest.split('/').filter(|part| !matches!(*part, "" | "."));
                let path: String = parts.flat_map(|part| ["/", part]).collect();
                return Ok(Self(path.nfc().collect()));
            }
            _ => "is not a plain path under /memories",
        };
        Err(format!("the path {} {fault}", quote(&clean(&given))))
    }
}

impl std::fmt::Display for Path {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{ROOT}{}", self.0)
    }
}

impl Path {
    /// Undoes [`Self::file`], given the file's name.
    pub fn of_file(name: &str) -> Self {
        Self(format!("/{}", Name::from_stem(name)))
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether this path is `other` or lies below it.
    pub fn is_within(&self, other: &Self) -> bool {
        let rest = self.0.strip_prefix(&other.0);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Returns this path after `old`, which must contain it, is renamed to `new`.
    pub fn moved(&self, old: &Self, new: &Self) -> Self {
        Self(format!("{}{}", new.0, &self.0[old.0.len()..]))
    }

    /// Maps this path to the workspace's path for a new file.
    pub fn file(&self, ws: &Workspace) -> Result<String> {
        let name = Name::of_path(self.0.trim_start_matches('/')).ok_or_else(|| {
            Error::limit(format!(
                "the path {} is too long; choose a shorter one",
                quote(&self.to_string())
            ))
        })?;
        Ok(ws.scope.file_in(Folder::ToolNotes, name.stem()))
    }
}
