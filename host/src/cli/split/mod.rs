//! Giving a workspace in a git repository a private folder outside the project. Only the command
//! splits one. It makes the link and says what git tracks, and the component moves the files.

mod record;
mod report;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use memwit::store::{
    Condition, Directory, Entry, FilePath, Files, Link, LockName, Repository, Store,
};
use memwit::{ErrorKind, Memwit};
pub use record::Record;
pub use report::{folders, notice};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::git;
use super::locate::Place;

/// `docs/hosts.md` describes these two files of the private folder.
const MOVE: &str = "state/move.json";
const TRACKED_SCRATCH: &str = "state/tracked-scratch";
/// A hash of the names in the project's folder, as they were when git was last asked about them.
const SEEN: &str = "cache/project-files";
const SCRATCH: &str = "sessions/now.md";
const USERS: &str = "memory/users/";
const LOCK_WAIT: Duration = Duration::from_secs(5);

/// Why a workspace is being opened, which decides whether it may be split.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Occasion {
    /// Nothing may change, as in a dry run.
    Look,
    /// Splits only a clone that has no private memory yet.
    #[default]
    Use,
    /// Also splits the workspace that is about to be created.
    Create,
    /// The same, for a command that brings memory in and calls no `init` itself.
    Import,
    /// Also splits an older workspace, unless it has users.
    Hook,
    /// The same, but too frequent to look for files that have come since.
    ToolHook,
    Install,
}

/// Splits the workspace if that is due and `is_found`, as opposed to named. In a split one it has
/// whatever private files have turned up in the project moved. Returns whether it has just linked
/// a workspace that has no files yet.
pub fn prepare(place: &Place, occasion: Occasion, is_found: bool) -> Result<bool> {
    let Some(link) = Link::of(&place.dir).filter(|_| occasion != Occasion::Look) else {
        return Ok(false);
    };
    match link.private_folder() {
        Some(_) if occasion == Occasion::ToolHook => Ok(false),
        Some(private) => refresh(place, &private).map(|()| false),
        None if is_found => split(place, &link, occasion),
        None => Ok(false),
    }
}

fn split(place: &Place, link: &Link, occasion: Occasion) -> Result<bool> {
    if occasion == Occasion::ToolHook && place.dir.join(USERS).exists() {
        return Ok(false);
    }
    let mut project = Directory::alone(&place.dir).begin()?;
    let files = project.list(None, true)?;
    // The component is about to refuse it, and must find it as it is.
    if files
        .iter()
        .any(|file| file.path == super::copy::WASI_MARKER)
    {
        return Ok(false);
    }
    // Without git, nothing tells the person's files from those that a clone brought.
    let Some(untracked) = untracked(place, &files) else {
        return Ok(false);
    };
    let is_due = match occasion {
        Occasion::Install => true,
        Occasion::Create | Occasion::Import if files.is_empty() => true,
        _ if files.is_empty() => false,
        Occasion::Hook | Occasion::ToolHook => {
            !untracked.iter().any(|path| path.starts_with(USERS))
        }
        _ => untracked.is_empty(),
    };
    // Two first hooks must not each make a folder.
    if !is_due || !project.lock(&LockName::new("link")?, LOCK_WAIT)? || link.id().is_some() {
        return Ok(false);
    }
    let id = uuid::Uuid::new_v4().simple().to_string();
    let private = new_folder(link, &id, place)?;
    if !files.is_empty() {
        let repository =
            Repository::around(place.project()).context("git's folder cannot be read")?;
        // A clone that has written nothing has no marks, whichever its lines bear.
        let clone_id = repository.clone_id().filter(|_| !untracked.is_empty());
        let adopt = json!({"clone_id": clone_id, "has_remote": repository.has_remote()});
        ask_for_move(
            &mut *Directory::alone(&private).begin()?,
            &files,
            &untracked,
            &adopt,
        )?;
    }
    let mut git = git::command(place.project()).context("git cannot be found")?;
    git.args(["config", "--file"]).arg(link.config_file());
    let said = git.arg(link.key()).arg(id).output()?;
    ensure!(
        said.status.success(),
        "cannot link the project to its private folder: {}",
        String::from_utf8_lossy(&said.stderr).trim()
    );
    Record::note_project(&private, place)?;
    Ok(files.is_empty())
}

/// Makes the private folder. One on another file system may not outlast the clone, as in a dev
/// container, and one inside the project would be no safer than before.
fn new_folder(link: &Link, id: &str, place: &Place) -> Result<PathBuf> {
    let is_fit = |projects: &PathBuf| {
        let nearest = projects
            .ancestors()
            .find_map(|above| fs::canonicalize(above).ok());
        let top = git::top(place.project()).and_then(|top| fs::canonicalize(top).ok());
        nearest
            .zip(top)
            .is_some_and(|(data, top)| !data.starts_with(&top) && device(&data) == device(&top))
    };
    let usual = Link::projects_folder()
        .filter(is_fit)
        .map(|projects| projects.join(id));
    if let Some(usual) = usual.filter(|usual| create(usual).is_ok()) {
        return Ok(usual);
    }
    let in_git = link.folder_in_git();
    create(&in_git)?;
    Record::update(&in_git, |record| record.is_by_choice = true)?;
    Ok(in_git)
}

/// The store makes a folder for its owner alone, and syncs it.
fn create(folder: &Path) -> Result<()> {
    let mut files = Directory::alone(folder).begin()?;
    files.lock(&LockName::new("link")?, LOCK_WAIT)?;
    Ok(())
}

#[cfg(unix)]
fn device(folder: &Path) -> Option<u64> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(folder).ok().map(|metadata| metadata.dev())
}

#[cfg(not(unix))]
fn device(folder: &Path) -> Option<std::path::Component<'_>> {
    folder.components().next()
}

/// Asks git only when the project's folder has other files than last time.
fn refresh(place: &Place, private: &Path) -> Result<()> {
    let files = Directory::alone(&place.dir).begin()?.list(None, true)?;
    let mut names = place.dir.to_string_lossy().into_owned();
    for file in &files {
        // A pull can put the repository's own `now.md` in the place of the person's.
        names.extend([
            &*file.path,
            if file.path == SCRATCH {
                &*file.version
            } else {
                "\n"
            },
        ]);
    }
    let hash = xxh3_64(names.as_bytes()).to_string();
    let mut store = Directory::alone(private).begin()?;
    let seen = FilePath::new(SEEN)?;
    let is_known = store
        .read(&seen, 0, 32)
        .is_ok_and(|last| last.content == hash.as_bytes());
    if is_known || store.stat(&FilePath::new(MOVE)?)?.is_some() {
        return Ok(());
    }
    if let Some(untracked) = untracked(place, &files) {
        ask_for_move(&mut *store, &files, &untracked, &Value::Null)?;
        Record::note_project(private, place)?;
        store.put(&seen, hash.as_bytes(), &Condition::Always)?;
    }
    Ok(())
}

fn ask_for_move(
    private: &mut dyn Files,
    files: &[Entry],
    untracked: &BTreeSet<String>,
    adopt: &Value,
) -> Result<()> {
    let flag = FilePath::new(TRACKED_SCRATCH)?;
    let is_tracked = files.iter().any(|file| file.path == SCRATCH) && !untracked.contains(SCRATCH);
    match (is_tracked, private.stat(&flag)?) {
        (true, None) => drop(private.put(&flag, b"", &Condition::Always)?),
        (false, Some(_)) => private.remove(&flag, &Condition::Always)?,
        _ => {}
    }
    if !untracked.is_empty() || !adopt.is_null() {
        let request = json!({"untracked": untracked, "adopt": adopt}).to_string();
        private.put(
            &FilePath::new(MOVE)?,
            request.as_bytes(),
            &Condition::Always,
        )?;
    }
    Ok(())
}

/// Finds those of the workspace's `files` that git does not track. `None` if git cannot say.
fn untracked(place: &Place, files: &[Entry]) -> Option<BTreeSet<String>> {
    if files.is_empty() {
        return git::command(place.project()).map(|_| BTreeSet::new());
    }
    let mut git = git::command(&place.dir)?;
    let said = git
        .args(["-c", "core.fsmonitor=false", "ls-files", "-z"])
        .output()
        .ok()?;
    // The file system may ignore case, where git does not.
    let listed = said
        .status
        .success()
        .then(|| String::from_utf8_lossy(&said.stdout).to_lowercase())?;
    let tracked: BTreeSet<&str> = listed.split('\0').collect();
    let paths = files.iter().map(|file| file.path.clone());
    Some(
        paths
            .filter(|path| !tracked.contains(&*path.to_lowercase()))
            .collect(),
    )
}

/// Sees a long move through, of which each call does a part.
pub fn finish(memwit: &Memwit, place: &Place) {
    const LONG_REQUEST_BYTES: u64 = 16 << 10;
    let Some(private) = private_folder(place) else {
        return;
    };
    let mut before = String::new();
    while fs::metadata(private.join(MOVE)).is_ok_and(|request| request.len() > LONG_REQUEST_BYTES) {
        match memwit.status() {
            Err(error) if error.kind == ErrorKind::Busy && error.message != before => {
                before = error.message
            }
            _ => return,
        }
    }
}

pub fn private_folder(place: &Place) -> Option<PathBuf> {
    Link::of(&place.dir)?.private_folder()
}
