//! Where a workspace lives: the `files` import as Rust traits.
//!
//! `wit/imports.wit` is the specification of each method. The runtime checks paths and lock names
//! before a store sees them, and enforces the limits and read-only access, so a store only stores.

mod directory;
mod link;
mod path;
#[cfg(feature = "postgres")]
mod postgres;
mod repository;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use directory::Directory;
pub use link::Link;
pub use path::{FilePath, LockName};
#[cfg(feature = "postgres")]
pub use postgres::Postgres;
pub use repository::Repository;

/// The storage of one workspace, shared by any number of threads and processes.
pub trait Store: Send + Sync {
    /// Begins one call of an export. The call ends when the answer is dropped, also after a trap.
    /// It must not create the workspace.
    fn begin(&self) -> Result<Box<dyn Files>, Failure>;

    /// Whether each request is a round trip. The component then tells [`Files::expect`] what it is
    /// about to read.
    fn is_distant(&self) -> bool {
        false
    }

    /// Returns the two folders of a split workspace. [`Store::begin`] then leads to the private one.
    fn split(&self) -> Option<Split<'_>> {
        None
    }

    /// Returns the git repository around a workspace that is not split. The component then tells what
    /// was written here from what others have committed.
    fn repository(&self) -> Option<&Repository> {
        None
    }
}

/// The two folders of a split workspace.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Split<'s> {
    pub private_folder: &'s Path,
    pub shared_folder: &'s Path,
}

impl<S: Store + ?Sized> Store for Arc<S> {
    fn begin(&self) -> Result<Box<dyn Files>, Failure> {
        (**self).begin()
    }

    fn is_distant(&self) -> bool {
        (**self).is_distant()
    }

    fn split(&self) -> Option<Split<'_>> {
        (**self).split()
    }

    fn repository(&self) -> Option<&Repository> {
        (**self).repository()
    }
}

impl<S: Store + ?Sized> Store for Box<S> {
    fn begin(&self) -> Result<Box<dyn Files>, Failure> {
        (**self).begin()
    }

    fn is_distant(&self) -> bool {
        (**self).is_distant()
    }

    fn split(&self) -> Option<Split<'_>> {
        (**self).split()
    }

    fn repository(&self) -> Option<&Repository> {
        (**self).repository()
    }
}

/// One call's access to a [`Store`]. Dropping it must release every lock that it holds.
///
/// A change is durable when its method returns, unless [`FilePath::is_cache`].
pub trait Files: Send {
    /// Returns the file's entry, or `None` if there is no such file.
    fn stat(&mut self, path: &FilePath) -> Result<Option<Entry>, Failure>;

    /// Lists the files in `folder` (`None` is the root), in any order. A missing folder is empty.
    fn list(&mut self, folder: Option<&FilePath>, recursive: bool) -> Result<Vec<Entry>, Failure>;

    /// Reads `length` bytes from `offset`, or as many as the file has. `length` may far exceed its
    /// size.
    fn read(&mut self, path: &FilePath, offset: u64, length: u64) -> Result<Excerpt, Failure>;

    /// Creates or replaces a file, wholly or not at all.
    fn put(
        &mut self,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure>;

    /// Adds to the end of a file, creating it if need be.
    fn append(
        &mut self,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure>;

    /// Moves a file. `only_if` is about `path`; a `target` that exists is a conflict.
    fn rename(
        &mut self,
        path: &FilePath,
        target: &FilePath,
        only_if: &Condition,
    ) -> Result<(), Failure>;

    /// Deletes a file; [`FailureKind::NotFound`] if there is none.
    fn remove(&mut self, path: &FilePath, only_if: &Condition) -> Result<(), Failure>;

    /// Takes a lock that excludes every other `Files` of this workspace, in this process and in
    /// others. False if another still held it after `wait`. Never called for a lock already held.
    fn lock(&mut self, name: &LockName, wait: Duration) -> Result<bool, Failure>;

    /// Does nothing if the lock is not held.
    fn unlock(&mut self, name: &LockName);

    /// Returns a value that differs whenever a name directly in `folder` has been added, removed or
    /// replaced. With `None`, as by default, the component lists the folder instead.
    fn folder_version(&mut self, _folder: &FilePath) -> Result<Option<String>, Failure> {
        Ok(None)
    }

    /// Hears what is about to be read, so that it can come along with the next request. Until the
    /// call next takes a lock, such a read may miss what others have changed since this notice.
    fn expect(&mut self, _read: Expected) {}
}

/// A read that the component is likely to ask for.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expected {
    /// The file's entry, and `length` bytes from `offset`.
    Range {
        path: FilePath,
        offset: u64,
        length: u64,
    },
    /// The file's entry, and its last `length` bytes.
    End {
        path: FilePath,
        length: u64,
    },
    Listing {
        folder: FilePath,
        recursive: bool,
    },
}

/// A file's metadata.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// The path from the workspace's root, `/`-separated.
    pub path: String,
    /// The size in bytes.
    pub size: u64,
    /// Milliseconds since 1970-01-01T00:00:00Z.
    pub modified: i64,
    /// Differs after every change, and is never used again for this path.
    pub version: String,
}

/// What must be true of a file for a change to happen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Condition {
    Always,
    Absent,
    /// The file exists and still has this version.
    Version(String),
}

impl Condition {
    /// Fails with a conflict unless the condition holds for a file at version `current`, or missing
    /// if `None`.
    pub fn check(&self, path: &FilePath, current: Option<&str>) -> Result<(), Failure> {
        let why = match (self, current) {
            (Self::Absent, Some(_)) => "already exists",
            (Self::Version(_), None) => "was removed meanwhile",
            (Self::Version(wanted), Some(current)) if wanted != current => "was changed meanwhile",
            _ => return Ok(()),
        };
        Err(Failure::new(FailureKind::Conflict, format!("{path} {why}")))
    }
}

/// The outcome of a put or an append.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Written {
    /// The version that the write replaced or extended; `None` if it created the file.
    pub before: Option<String>,
    pub after: Entry,
}

/// The outcome of a read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Excerpt {
    pub content: Vec<u8>,
    /// The file as it was when the read began.
    pub entry: Entry,
}

/// Why a store could not do what it was asked.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    /// An explanation for a person. Must not hold a password or a key.
    pub message: String,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }

    /// Creates the failure for a file that does not exist.
    pub fn not_found(path: &FilePath) -> Self {
        Self::new(FailureKind::NotFound, format!("{path} does not exist"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    NotFound,
    /// The condition did not hold, or a rename's target exists. Nothing changed.
    Conflict,
    InvalidPath,
    /// No permission, read-only access, or not a regular file.
    Denied,
    /// The disk or a quota is full.
    NoSpace,
    /// Anything else, such as a lost connection or a lost lock.
    Other,
}
