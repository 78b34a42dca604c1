//! The `gc` export: removing old sessions, with what was made from them alone. Facts, notes, agents'
//! files and whatever git has are never touched.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::host::FileInfo;
use crate::base::json::json_argument;
use crate::memory::card::deck::Deck;
use crate::memory::view::View;
use crate::storage::call::{Job, Progress};
use crate::storage::layout::{self, FileKind, Folder};
use crate::storage::workspace::Workspace;

const DAY_MS: i64 = 86_400_000;
/// A step holds the write lock for this many removals.
const STEP_FILES: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Request {
    dry_run: bool,
    days: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Collected {
    dry_run: bool,
    /// This is None if everything is kept.
    days: Option<u32>,
    sessions: u64,
    files: u64,
    bytes: u64,
}

impl Job for Collected {
    type Outcome = Self;

    fn outcome(&self) -> Self {
        self.clone()
    }
}

pub fn step(ws: &Workspace, job: &mut Collected, request: &str) -> Result<Progress> {
    let request: Request = json_argument("request", request)?;
    if request.days == Some(0) {
        return Err(Error::input(
            "0 days would take the sessions that are running; give 1 or more",
        ));
    }
    ws.require()?;
    let configured = Some(ws.config.retention.days as u32).filter(|days| *days > 0);
    job.dry_run = request.dry_run;
    job.days = request.days.or(configured);
    let Some(days) = job.days else {
        return Ok(Progress::FINISHED);
    };
    let view = View::open(ws)?;
    if Deck::checked(&view)?.is_behind {
        return Ok(Progress::more(0, 0));
    }
    // A session that goes on meanwhile must be seen to.
    let _lock = (!request.dry_run).then(|| ws.lock()).transpose()?;
    let mut old = old_files(&view, ws.now().millis() - i64::from(days) * DAY_MS)?;
    let total = job.files + old.len() as u64;
    if !request.dry_run {
        old.truncate(STEP_FILES);
        let mut change = ws.transaction();
        old.iter().for_each(|file| change.remove(&file.path));
        change.commit()?;
    }
    for file in old {
        job.sessions += u64::from(FileKind::of(&file.path) == Some(FileKind::Session));
        job.files += 1;
        job.bytes += file.size;
    }
    if job.files < total {
        return Ok(Progress::more(job.files, total));
    }
    Ok(Progress::FINISHED)
}

/// Gives the files that are about nothing since `start`. The sessions come last, so that a run which
/// is cut short still knows what was theirs.
fn old_files(view: &View, start: i64) -> Result<Vec<FileInfo>> {
    let ws = view.ws;
    let scope = &view.scope;
    let entries = Deck::checked(view)?.entries;
    let mut sessions = BTreeSet::new();
    let mut theirs = BTreeSet::new();
    for entry in entries.iter().filter(|entry| entry.ended < start) {
        sessions.insert(scope.session_file(&entry.name));
        let state = scope.flush_state(&entry.name);
        theirs.extend([
            layout::progress_copy(&state),
            state,
            scope.injections(&entry.name),
        ]);
    }
    let first_day = ws.local(start).date();
    let mut files = Vec::new();
    let folders = [
        Folder::Sessions,
        Folder::Snapshots,
        Folder::State,
        Folder::Cache,
    ];
    for folder in folders {
        for file in ws.list(&scope.folder(folder), true)? {
            let is_dated_before =
                layout::day_of(file.file_name()).is_some_and(|day| day.to_string() < first_day);
            let is_old = match FileKind::of(&file.path) {
                Some(FileKind::Session) => sessions.contains(&file.path),
                Some(_) => is_dated_before && !ws.is_in_git(&file.path)?,
                None if folder == Folder::Cache => {
                    layout::cached_file(&file.path).is_some_and(|path| sessions.contains(&path))
                }
                None => {
                    theirs.contains(&file.path)
                        || (is_dated_before && layout::is_attempts(&file.path))
                }
            };
            files.extend(is_old.then_some(file));
        }
    }
    files.sort_by_key(|file| sessions.contains(&file.path));
    Ok(files)
}
