//! What git's own files say of the clone that holds a workspace.

use std::fs;
use std::path::{Path, PathBuf};

use super::link::follow;

/// A git repository. Its methods read the disk, since a clone can gain a remote at any time.
#[derive(Debug, Clone)]
pub struct Repository {
    /// The folder that all of its worktrees have in common.
    git_folder: PathBuf,
}

impl Repository {
    /// Finds the repository that has `folder` in a checkout.
    pub fn around(folder: &Path) -> Option<Self> {
        let folder = fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
        let mut entries = folder.ancestors().map(|top| top.join(".git"));
        let entry = entries.find(|entry| entry.exists())?;
        let own = if entry.is_dir() {
            entry
        } else {
            follow(&entry, "gitdir:")?
        };
        Some(Self {
            git_folder: follow(&own.join("commondir"), "").unwrap_or(own),
        })
    }

    /// Returns the option `clone_id`, as memwit 1.1 made the marks on its lines from it.
    #[cfg(unix)]
    pub fn clone_id(&self) -> Option<String> {
        use std::os::unix::fs::MetadataExt;
        Some(fs::metadata(&self.git_folder).ok()?.ino().to_string())
    }

    /// Returns the option `clone_id`, as memwit 1.1 made the marks on its lines from it.
    #[cfg(not(unix))]
    pub fn clone_id(&self) -> Option<String> {
        let created = fs::metadata(&self.git_folder).ok()?.created().ok()?;
        let age = created.duration_since(std::time::UNIX_EPOCH).ok()?;
        Some(age.as_nanos().to_string())
    }

    /// Says whether it may hold other people's commits.
    pub fn has_remote(&self) -> bool {
        let names_one = |config: String| {
            config
                .lines()
                .any(|line| line.trim().starts_with("[remote "))
        };
        self.git_folder.join("FETCH_HEAD").exists()
            || fs::read_to_string(self.git_folder.join("config")).is_ok_and(names_one)
    }
}
