//! What git knows of the checkout that the caller works in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// Returns the branch that is checked out, or `None` outside a repository and on a detached head.
/// It reads git's own file, since every hook asks and starting git would double a hook's time.
pub fn branch(checkout: &Path) -> Option<String> {
    let own = own_folder(checkout)?;
    // During a rebase the head is detached, and the work is for the branch that is being rebased.
    let head = ["rebase-merge/head-name", "rebase-apply/head-name", "HEAD"]
        .iter()
        .find_map(|name| one_line(&own.join(name)))?;
    let name = head
        .trim_start_matches("ref: ")
        .strip_prefix("refs/heads/")?;
    if name != ".invalid" {
        return Some(name.to_owned());
    }
    // A repository that keeps its references in tables has that stand-in, and only git can tell.
    let asked = command(checkout)?
        .args(["branch", "--show-current"])
        .output()
        .ok()?;
    let name = String::from_utf8(asked.stdout).ok()?;
    Some(name.trim_end().to_owned()).filter(|name| !name.is_empty())
}

/// Whether the checkout has had files in it, and so may have commits. Does not start git.
pub fn has_history(checkout: &Path) -> bool {
    own_folder(checkout).is_some_and(|own| own.join("index").exists())
}

/// Finds the folder in which git keeps this checkout's head and index.
fn own_folder(checkout: &Path) -> Option<PathBuf> {
    let link = top(checkout)?.join(".git");
    if link.is_dir() {
        Some(link)
    } else {
        follow(&link, "gitdir:")
    }
}

/// Finds the folder that holds the repository, which all of its worktrees have in common.
pub fn common_folder(checkout: &Path) -> Option<PathBuf> {
    let own = own_folder(checkout)?;
    Some(follow(&own.join("commondir"), "").unwrap_or(own))
}

/// Prepares a git command to run in `checkout`, if git is installed.
pub fn command(checkout: &Path) -> Option<Command> {
    // A bare name would be looked for in the project's own folder first on Windows.
    let mut git = Command::new(which::which_global("git").ok()?);
    git.current_dir(checkout).stdin(Stdio::null());
    Some(git)
}

/// Finds the top of the checkout that holds `folder`.
pub fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|top| top.join(".git").exists())
}

/// Whether `folder` is the top of a checkout that is not a submodule of the one around it.
pub fn is_own_repository(folder: &Path) -> bool {
    let link = folder.join(".git");
    let is_submodule = follow(&link, "gitdir:").is_some_and(|own| {
        !own.join("commondir").exists() && own.iter().any(|part| part == "modules")
    });
    link.exists() && !is_submodule
}

/// One checkout of a repository.
pub struct Worktree {
    pub top: PathBuf,
    pub head: Option<String>,
}

/// Lists the repository's checkouts, including those whose folder is gone but not yet pruned.
pub fn worktrees(checkout: &Path) -> Vec<Worktree> {
    let list = |mut git: Command| git.args(["worktree", "list", "--porcelain"]).output().ok();
    let said = command(checkout).and_then(list).map(|said| said.stdout);
    let worktree = |entry: &str| {
        let field = |name| entry.lines().find_map(|line| line.strip_prefix(name));
        Some(Worktree {
            head: field("HEAD ")
                .filter(|head| head.contains(|c| c != '0'))
                .map(str::to_owned),
            top: field("worktree ")
                .filter(|_| field("bare").is_none())?
                .into(),
        })
    };
    let said = said.unwrap_or_default();
    String::from_utf8_lossy(&said)
        .split("\n\n")
        .filter_map(worktree)
        .collect()
}

/// The name that the caller's commits carry. Git looks it up while the caller does other work.
pub struct Person(Option<Child>);

impl Person {
    pub fn ask(checkout: &Path) -> Self {
        let start = |mut git: Command| {
            git.args(["config", "user.name"])
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .ok()
        };
        Self(command(checkout).and_then(start))
    }

    pub fn name(self) -> Option<String> {
        let said = self.0?.wait_with_output().ok()?;
        Some(String::from_utf8_lossy(&said.stdout).trim().to_owned())
            .filter(|name| !name.is_empty())
    }
}

/// A repository, as one of its linked worktrees knows it.
pub struct Linked {
    common: PathBuf,
}

impl Linked {
    /// Returns `None` unless `top` is the top of a linked worktree.
    pub fn at(top: &Path) -> Option<Self> {
        let link = top.join(".git");
        let own = follow(&link, "gitdir:")?;
        // A submodule has no `commondir`.
        let common = follow(&own.join("commondir"), "")?;
        // The repository must know this worktree, or an unpacked archive could claim another's memory.
        let is_known = own.parent()?.parent()? == common
            && follow(&own.join("gitdir"), "")? == fs::canonicalize(link).ok()?;
        is_known.then_some(Self { common })
    }

    /// Returns the folder that holds the repository as its `.git`.
    pub fn main_checkout(&self) -> Option<&Path> {
        self.common
            .parent()
            .filter(|_| self.common.ends_with(".git"))
    }

    /// Lists the tops of the linked worktrees, if the repository has no main checkout to lead them.
    /// The one on the default branch comes first, since it is the last to be removed.
    pub fn peers(&self) -> Vec<PathBuf> {
        if self.main_checkout().is_some() && !self.is_bare() {
            return Vec::new();
        }
        let default = one_line(&self.common.join("HEAD"));
        let peer = |entry: fs::DirEntry| {
            let own = entry.path();
            let top = follow(&own.join("gitdir"), "")?.parent()?.to_owned();
            let is_ours = Self::at(&top)?.common == self.common;
            is_ours.then(|| (one_line(&own.join("HEAD")) != default, top))
        };
        let entries = fs::read_dir(self.common.join("worktrees"))
            .into_iter()
            .flatten();
        let mut peers: Vec<_> = entries.flatten().filter_map(peer).collect();
        peers.sort();
        peers.into_iter().map(|(_, top)| top).collect()
    }

    fn is_bare(&self) -> bool {
        let says_bare = |line: &str| line.split_whitespace().collect::<String>() == "bare=true";
        ["config", "config.worktree"]
            .iter()
            .filter_map(|name| fs::read_to_string(self.common.join(name)).ok())
            .any(|config| config.lines().any(says_bare))
    }

    /// Whether `folder` is where the repository itself is kept, with its worktrees inside.
    pub fn is_kept_in(&self, folder: &Path) -> bool {
        let link = folder.join(".git");
        let kept = follow(&link, "gitdir:").or_else(|| fs::canonicalize(link).ok());
        kept.as_ref() == Some(&self.common)
    }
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

/// Finds the main checkout of the repository whose worktree begins at `top`, or else `top` itself.
pub fn main_top(top: &Path) -> PathBuf {
    let linked = Linked::at(top);
    let main = linked.as_ref().and_then(Linked::main_checkout);
    main.unwrap_or(top).to_owned()
}
