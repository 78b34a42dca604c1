//! Moving private files from the project's folder to the private side of a split workspace.
//!
//! The host asks for it with `state/move.json`: when it splits a workspace, and whenever the project's
//! folder has other files than before, since a hook that began earlier may still have written there.
//! Each file moves in one step, and the request goes last, so a kill only leaves less to do.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::advice::STATUS;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::host::{Area, Condition, FileFailureKind, FileInfo};
use crate::base::limits;
use crate::base::path::file_name;
use crate::memory::log::Log;
use crate::storage::config::{self, Config};
use crate::storage::layout::{self, FileKind, Folder, MOVE, Scope};
use crate::storage::workspace::{WRITE_WAIT_MS, Workspace};

/// Each file costs two syncs, and a call has a time limit.
const CALL_FILES: usize = 2_000;
const HOOK_FILES: usize = 100;
const HOOK_WAIT_MS: u32 = 400;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Request {
    /// The files of the project's folder that git does not track. No other is the person's.
    untracked: BTreeSet<String>,
    /// Given until the shared lines and the settings that are the person's have been taken over.
    adopt: Option<Adoption>,
}

#[derive(Serialize, Deserialize)]
struct Adoption {
    clone_id: Option<String>,
    has_remote: bool,
}

pub fn is_under_way(ws: &Workspace) -> Result<bool> {
    Ok(ws.is_split() && ws.stat(MOVE)?.is_some())
}

/// Fails unless nothing is left to move, so that no call works on half of the memory.
pub fn finish(ws: &Workspace) -> Result<()> {
    match advance(ws, CALL_FILES, WRITE_WAIT_MS) {
        Ok(0) => Ok(()),
        // A call that may only read cannot even strike out a request that has nothing to move.
        Err(error) if error.kind == ErrorKind::Storage && is_all_moved(ws)? => Ok(()),
        Err(error) => Err(error),
        Ok(left) => Err(Error::new(
            ErrorKind::Busy,
            format!(
                "private memory is moving out of the project, and {left} files are left; try again"
            ),
        )),
    }
}

fn is_all_moved(ws: &Workspace) -> Result<bool> {
    let ws = &ws.shared();
    let request = ws.read_state(MOVE)?;
    Ok(files_to_move(ws, &request, ws.config.git.share_summaries)?.is_empty())
}

/// Moves the files that a hook needs, and leaves the older ones to `maintain`. If it cannot, the
/// hook's events wait in the inbox.
pub fn for_hook(ws: &Workspace) {
    if let Err(error) = advance(ws, HOOK_FILES, HOOK_WAIT_MS) {
        ws.warn(format!("private memory has not been moved yet: {error}"));
        ws.defer_writes();
    }
}

/// Moves up to `most` files, and returns how many are left.
fn advance(ws: &Workspace, most: usize, wait_ms: u32) -> Result<usize> {
    if !is_under_way(ws)? {
        return Ok(0);
    }
    let ws = &ws.shared();
    let _lock = ws.lock_within(wait_ms)?;
    let project = &ws.in_area(Area::Shared);
    let _in_project = project
        .write_lock_within(&project.scope, wait_ms)?
        .ok_or_else(|| {
            let message =
                "another memwit is writing in the project's folder; let it finish, and try again";
            Error::new(ErrorKind::Busy, message)
        })?;
    let mut request: Request = ws.read_state(MOVE)?;
    let shares_days = adopt(ws, &mut request)?;
    let mut files = files_to_move(ws, &request, shares_days)?;
    files.sort_by_cached_key(|file| (urgency(&file.path), Reverse(file.modified)));
    for file in files.iter().take(most) {
        move_one(ws, project, &file.path)?;
    }
    if files.len() <= most {
        ws.remove_now(MOVE)?;
    }
    Ok(files.len().saturating_sub(most))
}

fn files_to_move(ws: &Workspace, request: &Request, shares_days: bool) -> Result<Vec<FileInfo>> {
    let mut files = ws.in_area(Area::Shared).list("", true)?;
    files.retain(|FileInfo { path, .. }| {
        let stays = *path == Scope::SHARED.scratch()
            || path == layout::PERSONAL
            || (shares_days && layout::is_of_a_day(path));
        layout::is_private(path) && request.untracked.contains(path) && !stays
    });
    Ok(files)
}

/// The log and the pauses come first. A journal comes last, as it is about the others.
fn urgency(path: &str) -> u8 {
    let scope = Scope::of_path(path);
    let is_directly_in = |folder| path == scope.file_in(folder, file_name(path));
    match path {
        _ if path == scope.journal() => 3,
        _ if scope.is_in(Folder::Cache, path) => 2,
        _ if [Folder::Log, Folder::State, Folder::Progress]
            .into_iter()
            .any(is_directly_in) =>
        {
            0
        }
        _ => 1,
    }
}

/// Takes over what is the person's in the shared files, and returns whether they share summaries.
fn adopt(ws: &Workspace, request: &mut Request) -> Result<bool> {
    let Some(Adoption {
        clone_id,
        has_remote,
    }) = request.adopt.take()
    else {
        let mut ws = ws.clone();
        ws.load_settings()?;
        return Ok(ws.config.git.share_summaries);
    };
    // Where lines were recorded as they were written, a mark can only have been copied.
    if !has_remote || !request.untracked.contains(&Scope::SHARED.own_lines()) {
        let mut log = Log::open(ws)?;
        log.adopt(clone_id.as_deref(), has_remote)?;
        log.commit()?;
    }
    let committed = config::parse(ws.read_text(layout::CONFIG)?.text());
    let mut settings = committed.map_or_else(|_| Config::default(), |(config, _)| config);
    if has_remote && !request.untracked.contains(layout::CONFIG) && settings.has_personal() {
        ws.alert(format!("config.toml sets retention or the sharing of summaries, which is each person's own choice; to have it, set it in personal.toml, in the folder that {STATUS} names"));
        settings.reset_personal();
    }
    let mut change = ws.transaction();
    if ws.stat(layout::PERSONAL)?.is_none() {
        change.put(layout::PERSONAL, settings.personal_file());
    }
    change.put_json(MOVE, request);
    change.commit().map(|()| settings.git.share_summaries)
}

fn move_one(ws: &Workspace, project: &Workspace, path: &str) -> Result<()> {
    match ws
        .host()
        .move_from(Area::Shared, path, path, &Condition::Always)
    {
        Err(failure) if failure.kind == FileFailureKind::Conflict => merge(ws, project, path),
        Err(failure) if failure.kind != FileFailureKind::NotFound => {
            Err(Error::storage("move", path, failure))
        }
        _ => Ok(()),
    }
}

/// Joins a file to one of its name that the private side has already. Lines are added, and of
/// anything else the private side's counts.
fn merge(ws: &Workspace, project: &Workspace, path: &str) -> Result<()> {
    let scope = Scope::of_path(path);
    let Some((added, entry)) = project.read_whole(path, limits::JSONL_BYTES)? else {
        return Ok(());
    };
    let held = ws
        .read_whole(path, limits::JSONL_BYTES)?
        .unzip()
        .0
        .unwrap_or_default();
    let kind = FileKind::of(path);
    let missing =
        if scope.is_in(Folder::Cache, path) || memchr::memmem::find(&held, &added).is_some() {
            Vec::new()
        } else if kind.is_some_and(FileKind::is_markdown) {
            added
        } else if path.ends_with(".json") || path == scope.journal() {
            let aside = ws.timestamped_path(scope.new_copy_of(path))?;
            let moved = ws
                .host()
                .move_from(Area::Shared, path, &aside, &Condition::Always);
            return moved.map_err(|failure| Error::storage("move", path, failure));
        } else {
            let lines = |bytes| <[u8]>::split_inclusive(bytes, |byte| *byte == b'\n');
            let known: BTreeSet<&[u8]> = lines(&held).collect();
            let new = lines(&added).filter(|line| !known.contains(line));
            new.flatten().copied().collect()
        };
    let mut change = ws.transaction();
    change.append(path, missing)?;
    change.commit()?;
    project
        .host()
        .remove(path, &Condition::Version(entry.version))
        .map_err(|failure| Error::storage("move", path, failure))
}
