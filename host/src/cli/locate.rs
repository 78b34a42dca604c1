//! Finding the project's one workspace from anywhere inside the project, without running git.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use memwit::store::Directory;

pub const FOLDER: &str = ".memwit";

/// This is a workspace's folder, and the tree that the caller works in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub dir: PathBuf,
    /// This is what recorded paths are relative to: the project, or the same folder of a linked
    /// worktree.
    pub checkout: PathBuf,
}

impl Place {
    pub fn at(dir: &Path) -> Self {
        let dir = Directory::new(dir).path().to_owned();
        let parent = dir.parent().unwrap_or(&dir);
        // `--dir ../.memwit` must still give the project's name.
        let climbs = parent
            .components()
            .any(|part| part == std::path::Component::ParentDir);
        match (climbs.then(|| fs::canonicalize(parent)), dir.file_name()) {
            (Some(Ok(parent)), Some(name)) => Self {
                dir: parent.join(name),
                checkout: parent,
            },
            _ => Self {
                checkout: parent.to_owned(),
                dir,
            },
        }
    }

    pub fn new_in(project: &Path) -> Self {
        Self {
            dir: project.join(FOLDER),
            checkout: project.to_owned(),
        }
    }

    pub fn project(&self) -> &Path {
        self.dir.parent().unwrap_or(&self.dir)
    }
}

pub fn here() -> Result<PathBuf> {
    anyhow::Context::context(
        std::env::current_dir(),
        super::output::invalid("cannot tell the current folder, so change to one that exists"),
    )
}

/// Gives the nearest workspace at or above `start`.
pub fn nearest(start: &Path) -> Option<Place> {
    search(start, false)
}

/// Works like [`nearest`], for setting a project up: a workspace above the repository that holds
/// `start`, or in the home folder, belongs to something else.
pub fn own(start: &Path) -> Option<Place> {
    search(start, true).filter(|place| {
        place.checkout == start || Some(&place.checkout) != std::env::home_dir().as_ref()
    })
}

fn search(start: &Path, stay_in_repository: bool) -> Option<Place> {
    // A worktree checks out its own copy of a committed workspace; the main one comes first.
    let worktree = start
        .ancestors()
        .find_map(|top| Some((top, super::git::main_checkout(top)?)));
    for folder in start.ancestors() {
        if let Some((top, main)) = &worktree
            && let Ok(inner) = folder.strip_prefix(top)
            && let dir = main.join(inner).join(FOLDER)
            && is_workspace(&dir)
        {
            return Some(Place {
                dir,
                checkout: folder.to_owned(),
            });
        }
        if is_workspace(&folder.join(FOLDER)) && (folder == start || !is_public(folder)) {
            return Some(Place::new_in(folder));
        }
        if stay_in_repository && folder.join(".git").is_dir() {
            break;
        }
    }
    None
}

/// A link counts, so that the store refuses it instead of memory going somewhere unexpected.
fn is_workspace(dir: &Path) -> bool {
    fs::symlink_metadata(dir).is_ok_and(|metadata| !metadata.is_file())
}

/// Says whether it is like `/tmp`, where anybody could plant a workspace for others to find.
#[cfg(unix)]
fn is_public(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(folder).is_ok_and(|metadata| metadata.mode() & 0o1002 == 0o1002)
}

#[cfg(not(unix))]
fn is_public(_: &Path) -> bool {
    false
}
