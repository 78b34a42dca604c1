//! What git knows of the checkout that the caller works in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Gives the branch that is checked out, or None outside a repository and on a detached head.
/// It reads git's own file, since every hook asks and starting git would double a hook's time.
pub fn branch(checkout: &Path) -> Option<String> {
    let link = checkout
        .ancestors()
        .map(|folder| folder.join(".git"))
        .find(|link| link.exists())?;
    let own = if link.is_dir() {
        link
    } else {
        follow(&link, "gitdir:")?
    };
    let head = one_line(&own.join("HEAD"))?;
    // A repository that keeps its references in tables has this stand-in.
    head.strip_prefix("ref: refs/heads/")
        .filter(|name| *name != ".invalid")
        .map(str::to_owned)
}

/// Gives the name that the caller's commits carry.
pub fn person(checkout: &Path) -> Option<String> {
    // A bare name would be looked for in the project's own folder first on Windows.
    let mut git = Command::new(which::which_global("git").ok()?);
    let said = git
        .args(["config", "user.name"])
        .current_dir(checkout)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    Some(String::from_utf8_lossy(&said.stdout).trim().to_owned()).filter(|name| !name.is_empty())
}

/// Gives the main checkout, if `top` is the top of a linked worktree.
pub fn main_checkout(top: &Path) -> Option<PathBuf> {
    let link = top.join(".git");
    let own = follow(&link, "gitdir:")?;
    // A submodule has no `commondir`.
    let common = follow(&own.join("commondir"), "")?;
    // The repository must know this worktree, or an unpacked archive could claim another's memory.
    let known = own.parent()?.parent()? == common
        && follow(&own.join("gitdir"), "")? == fs::canonicalize(link).ok()?;
    (known && common.ends_with(".git")).then(|| common.parent().map(Path::to_owned))?
}

/// Resolves the path that one of git's one-line files holds.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    fs::canonicalize(
        file.parent()?
            .join(one_line(file)?.strip_prefix(prefix)?.trim()),
    )
    .ok()
}

fn one_line(file: &Path) -> Option<String> {
    fs::metadata(file)
        .ok()
        .filter(|metadata| metadata.is_file() && metadata.len() < 8192)?;
    Some(fs::read_to_string(file).ok()?.trim().to_owned())
}
