//! Finding the project's one workspace from anywhere inside the project, without running git.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use memwit::store::{Directory, Link};

use super::git::{self, Linked};

pub const FOLDER: &str = ".memwit";
/// A workspace has this folder once anything has been written, and git never brings it.
const LOCAL_STATE: &str = "state";

/// A workspace's folder, and the tree that the caller works in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub dir: PathBuf,
    /// What recorded paths are relative to: the project, or the same folder of a linked worktree.
    pub checkout: PathBuf,
}

impl Place {
    pub fn at(dir: &Path) -> Self {
        let dir = Directory::alone(dir).path().to_owned();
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

/// Finds the nearest workspace at or above `start`.
pub fn nearest(start: &Path) -> Option<Place> {
    let place = nearest_linked_or_present(start)?;
    if place.dir.exists() {
        return Some(place);
    }
    // A folder that holds a bare repository and its worktrees has the same link as each of them.
    let id = |dir: &Path| Link::of(dir)?.id();
    let above = place.checkout.ancestors().map(Place::new_in);
    let mut present = above.filter(|other| other.dir.exists());
    let same = present.find(|other| id(&other.dir).is_some() && id(&other.dir) == id(&place.dir));
    Some(same.unwrap_or(place))
}

fn nearest_linked_or_present(start: &Path) -> Option<Place> {
    // A worktree checks out its own copy of a committed workspace; the repository's one comes first.
    let worktree = start
        .ancestors()
        .find_map(|top| Some((top, Linked::at(top)?)));
    let peers = worktree.as_ref().map(|(_, linked)| linked.peers());
    for folder in start.ancestors() {
        if let Some((top, linked)) = &worktree
            && let Ok(inner) = folder.strip_prefix(top)
        {
            let in_main = linked
                .main_checkout()
                .map(|main| main.join(inner).join(FOLDER));
            let dir = in_main.filter(|dir| is_workspace(dir));
            let peers = peers.as_deref().unwrap_or_default();
            if let Some(dir) = dir.or_else(|| among_peers(folder, inner, peers)) {
                let checkout = folder.to_owned();
                return Some(Place { dir, checkout });
            }
        }
        if is_workspace(&folder.join(FOLDER)) && (folder == start || !is_public(folder)) {
            return Some(Place::new_in(folder));
        }
    }
    None
}

/// Picks the one workspace of a bare repository's worktrees: the one in use, rather than a mere
/// copy that git checked out. A worktree that already uses its own keeps it.
fn among_peers(folder: &Path, inner: &Path, peers: &[PathBuf]) -> Option<PathBuf> {
    let is_in_use = |dir: &&PathBuf| dir.join(LOCAL_STATE).is_dir();
    let own = folder.join(FOLDER);
    let dirs = peers.iter().map(|top| top.join(inner).join(FOLDER));
    let dirs: Vec<PathBuf> = dirs.filter(|dir| is_workspace(dir)).collect();
    let first = dirs.iter().find(|dir| dir.exists()).or(dirs.first())?;
    let in_use = [&own].into_iter().chain(&dirs).find(is_in_use);
    Some(in_use.unwrap_or(first).clone())
}

/// Works like [`nearest`], for setting a project up: a workspace above the repository that holds
/// `start`, or in the home folder, belongs to something else.
pub fn own(start: &Path) -> Option<Place> {
    nearest(start).filter(|place| {
        let is_home = Some(&place.checkout) == std::env::home_dir().as_ref();
        place.checkout == start || (!is_home && borrower(start, place).is_none())
    })
}

/// Finds the top of the repository that holds `start`, if the workspace lies above it and so is not
/// its own.
fn borrower<'a>(start: &'a Path, place: &Place) -> Option<&'a Path> {
    let is_unrelated = |top: &&Path| {
        git::is_own_repository(top)
            && !Linked::at(top).is_some_and(|linked| linked.is_kept_in(&place.checkout))
    };
    let mut below = start
        .ancestors()
        .take_while(|folder| *folder != place.checkout);
    below.find(is_unrelated)
}

/// Returns a warning for the person if the nearest workspace is not their repository's own.
pub fn sharing_notice(start: &Path) -> Option<String> {
    let place = nearest(start)?;
    let top = borrower(start, &place)?;
    Some(format!(
        "the repository {} has no workspace, so it uses {}, as do all others below that folder; \
         run `memwit init` in it for a memory of its own, or set MEMWIT_DIR to share on purpose",
        top.display(),
        place.dir.display()
    ))
}

/// A symbolic link counts, so that the store refuses it instead of memory going somewhere unexpected. A split
/// one counts even while a branch, a sparse checkout or `git clean` has taken its folder away.
pub fn is_workspace(dir: &Path) -> bool {
    fs::symlink_metadata(dir).is_ok_and(|metadata| !metadata.is_file())
        || Link::of(dir).is_some_and(|link| link.id().is_some())
}

/// Whether `folder` is like `/tmp`, where anybody could plant a workspace for others to find.
#[cfg(unix)]
fn is_public(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(folder).is_ok_and(|metadata| metadata.mode() & 0o1002 == 0o1002)
}

#[cfg(not(unix))]
fn is_public(_: &Path) -> bool {
    false
}
