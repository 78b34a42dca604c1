//! The two folders of a split workspace as one store. The component decides what lies where.

use std::time::Duration;

use super::Access;
use crate::store::{
    Condition, Entry, Excerpt, Failure, FailureKind, FilePath, Files, LockName, Written,
};

/// Paths below this one lead to the project's folder.
const SHARED: &str = "@shared";
/// So does a lock whose name starts with this.
const SHARED_LOCK: &str = "shared-";

pub struct Both {
    pub private: Access,
    pub shared: Access,
}

/// Gives the path within the project's folder, if it leads there.
fn in_project(path: &FilePath) -> Result<Option<FilePath>, Failure> {
    let rest = path.as_str().strip_prefix(SHARED);
    rest.and_then(|rest| rest.strip_prefix('/'))
        .map(FilePath::new)
        .transpose()
}

impl Both {
    fn side(&mut self, path: &FilePath) -> Result<(&mut Access, FilePath), Failure> {
        Ok(match in_project(path)? {
            Some(path) => (&mut self.shared, path),
            None => (&mut self.private, path.clone()),
        })
    }

    fn side_of_lock(&mut self, name: &LockName) -> (&mut Access, LockName) {
        let rest = name.as_str().strip_prefix(SHARED_LOCK);
        match rest.and_then(|rest| LockName::new(rest).ok()) {
            Some(name) => (&mut self.shared, name),
            None => (&mut self.private, name.clone()),
        }
    }
}

/// An entry of one file has the path within its own folder. Those of a listing have their prefix.
impl Files for Both {
    fn stat(&mut self, path: &FilePath) -> Result<Option<Entry>, Failure> {
        let (side, path) = self.side(path)?;
        side.stat(&path)
    }

    fn list(&mut self, folder: Option<&FilePath>, recursive: bool) -> Result<Vec<Entry>, Failure> {
        let inner = folder.map(in_project).transpose()?.flatten();
        if inner.is_none() && folder.is_none_or(|folder| folder.as_str() != SHARED) {
            return self.private.list(folder, recursive);
        }
        let mut entries = self.shared.list(inner.as_ref(), recursive)?;
        for entry in &mut entries {
            entry.path = format!("{SHARED}/{}", entry.path);
        }
        Ok(entries)
    }

    fn read(&mut self, path: &FilePath, offset: u64, length: u64) -> Result<Excerpt, Failure> {
        let (side, path) = self.side(path)?;
        side.read(&path, offset, length)
    }

    fn put(
        &mut self,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure> {
        let (side, path) = self.side(path)?;
        side.put(&path, data, only_if)
    }

    fn append(
        &mut self,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure> {
        let (side, path) = self.side(path)?;
        side.append(&path, data, only_if)
    }

    fn rename(
        &mut self,
        path: &FilePath,
        target: &FilePath,
        only_if: &Condition,
    ) -> Result<(), Failure> {
        match (in_project(path)?, in_project(target)?) {
            (None, None) => self.private.rename(path, target, only_if),
            (Some(path), Some(target)) => self.shared.rename(&path, &target, only_if),
            (Some(path), None) => {
                self.shared
                    .move_to(&path, Some(&mut self.private.root), target, only_if)?;
                // A user's ID must not stay in the project as a folder's name.
                self.shared
                    .root
                    .remove_empty(super::split(&path).0, super::USERS);
                Ok(())
            }
            (None, Some(_)) => Err(Failure::new(
                FailureKind::Denied,
                format!("{path} is private, and cannot be moved into the project"),
            )),
        }
    }

    fn remove(&mut self, path: &FilePath, only_if: &Condition) -> Result<(), Failure> {
        let (side, path) = self.side(path)?;
        side.remove(&path, only_if)
    }

    fn lock(&mut self, name: &LockName, wait: Duration) -> Result<bool, Failure> {
        let (side, name) = self.side_of_lock(name);
        side.lock(&name, wait)
    }

    fn unlock(&mut self, name: &LockName) {
        let (side, name) = self.side_of_lock(name);
        side.unlock(&name);
    }

    fn folder_version(&mut self, folder: &FilePath) -> Result<Option<String>, Failure> {
        let (side, folder) = self.side(folder)?;
        side.folder_version(&folder)
    }
}
