//! Which folders are this project's: its own in every worktree, and no other project's inside them.

use std::fs;
use std::path::{Path, PathBuf};

use super::git;
use super::locate::FOLDER;

pub struct ProjectRoots {
    /// The project's folder in each worktree, with links resolved.
    roots: Vec<PathBuf>,
}

impl ProjectRoots {
    pub fn of(project: &Path) -> Self {
        let project = resolved(project);
        let mut roots = vec![project.clone()];
        if let Some(inner) = git::top(&project).and_then(|top| project.strip_prefix(top).ok()) {
            let worktrees = git::worktrees(&project).into_iter();
            roots.extend(worktrees.map(|tree| resolved(&tree.top.join(inner))));
        }
        Self { roots }
    }

    pub fn all(&self) -> &[PathBuf] {
        &self.roots
    }

    /// Finds the project's folder above `folder`, spelt as `folder` spells it, or `None` if
    /// `folder` is not this project's.
    pub fn root_of(&self, folder: &Path) -> Option<PathBuf> {
        if folder.is_relative() {
            return None;
        }
        let real = resolved(folder);
        let is_root = |above: &&Path| self.roots.iter().any(|root| root == above);
        let root = real.ancestors().find(is_root)?;
        let mut between = real.ancestors().take_while(|above| *above != root);
        if between.any(is_another_project) {
            return None;
        }
        if real.exists() {
            let spelt = folder.ancestors().find(|above| resolved(above) == root);
            // All that a person has lies in the home folder, so only the folder itself counts.
            return (real == root || !is_home(root)).then(|| spelt.unwrap_or(root).to_owned());
        }
        // Inside a repository, a folder that is gone was most likely a client's own worktree.
        // Elsewhere it may have been any project.
        let is_ours = real == root || git::top(root).is_some_and(|top| !is_home(top));
        is_ours.then(|| folder.to_owned())
    }
}

fn is_home(folder: &Path) -> bool {
    std::env::home_dir().is_some_and(|home| resolved(&home) == folder)
}

fn is_another_project(folder: &Path) -> bool {
    folder.join(FOLDER).is_dir() || git::is_own_repository(folder)
}

/// Resolves the links in as much of `path` as exists.
fn resolved(path: &Path) -> PathBuf {
    let resolve = |above: &Path| {
        let mut real = fs::canonicalize(above).ok()?;
        real.extend(path.strip_prefix(above).ok()?);
        Some(real)
    };
    path.ancestors()
        .find_map(resolve)
        .unwrap_or_else(|| path.to_owned())
}
