//! The `gc` export: removing old sessions, with what was made from them alone. Facts, notes, agents'
//! files and whatever git has are never touched.

use std::collections::BTreeSet;

use memwit_types::{Collected, GcRequest};

use crate::base::error::{Error, Result};
use crate::base::host::FileInfo;
use crate::memory::derived;
use crate::memory::event::Event;
use crate::memory::view::View;
use crate::recall::search::{self, Budget};
use crate::storage::call::{Job, Progress};
use crate::storage::jsonl::{self, Position};
use crate::storage::layout::{self, FileKind, Folder};
use crate::storage::workspace::{Transaction, Workspace};

const DAY_MS: i64 = 86_400_000;
/// A step holds the write lock for this many removals.
const STEP_FILES: usize = 500;
const ALL_SESSIONS: Budget = Budget::CARDS.thorough();

impl Job for Collected {
    type Outcome = Self;

    fn outcome(&self) -> Self {
        *self
    }
}

pub fn step(ws: &Workspace, job: &mut Collected, request: GcRequest) -> Result<Progress> {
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
    if search::with_cards(&view, ALL_SESSIONS, |cards| Ok(cards.is_behind()))? {
        return Ok(Progress::more(0, 0));
    }
    // A session that goes on meanwhile must be seen to.
    let _lock = (!request.dry_run).then(|| ws.lock()).transpose()?;
    let start = ws.now().millis() - i64::from(days) * DAY_MS;
    let mut old = old_files(&view, start)?;
    let total = job.files + old.len() as u64;
    if !request.dry_run {
        old.truncate(STEP_FILES);
        let mut change = ws.transaction();
        remove_what_was_made(ws, &old, &mut change)?;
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

/// Lists the files that cover nothing since `start`. The sessions come last, so that a run which is
/// cut short still knows what was theirs.
fn old_files(view: &View, start: i64) -> Result<Vec<FileInfo>> {
    let ws = view.ws;
    let scope = &view.scope;
    let names: Vec<_> = search::with_cards(view, ALL_SESSIONS, |cards| {
        let all = cards.sessions.iter();
        let old = all.filter(|source| source.is_indexed() && source.content.ended < start);
        Ok(old.map(|source| source.name()).collect())
    })?;
    let mut sessions = BTreeSet::new();
    let mut theirs = BTreeSet::new();
    for name in names {
        sessions.insert(scope.session_file(&name));
        let state = scope.flush_state(&name);
        theirs.extend([
            layout::progress_copy(&state),
            state,
            scope.injections(&name),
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
                Some(FileKind::Notes) => false,
                Some(_) => is_dated_before && !ws.is_in_git(&file.path)?,
                None if folder == Folder::Cache => {
                    layout::cached_file(&file.path).is_some_and(|path| sessions.contains(&path))
                }
                None => {
                    theirs.contains(&file.path)
                        || is_old_copy(ws, &file, start)?
                        || (is_dated_before && layout::is_attempts(&file.path))
                }
            };
            files.extend(is_old.then_some(file));
        }
    }
    files.sort_by_key(|file| sessions.contains(&file.path));
    Ok(files)
}

/// Whether `file` is a copy, such as of a forgotten session, that `gc` would remove if it were the
/// original.
fn is_old_copy(ws: &Workspace, file: &FileInfo, start: i64) -> Result<bool> {
    let Some(original) = ws.scope.original_of(&file.path) else {
        return Ok(false);
    };
    let mut ended = None;
    match FileKind::of(&original) {
        Some(FileKind::Session) => {
            jsonl::scan_all(ws, &file.path, Position::default(), file.size, |line| {
                ended = ended.max(line.parse().ok().map(|event: Event| event.at.millis()));
            })?
        }
        Some(kind) if kind.is_derived() || kind == FileKind::Scratch => {}
        _ => return Ok(false),
    }
    Ok(ended.unwrap_or(file.modified) < start)
}

/// Adds to `change` the removal of everything else that holds words of the `old` files: what was
/// written about their sessions on a later day, and the index.
fn remove_what_was_made(ws: &Workspace, old: &[FileInfo], change: &mut Transaction) -> Result<()> {
    if old.is_empty() {
        return Ok(());
    }
    let scope = &ws.scope;
    let gone: BTreeSet<&str> = old.iter().map(|file| &*file.path).collect();
    let mut changed: Vec<String> = old.iter().map(|file| file.path.clone()).collect();
    for file in ws.memory_files(scope)? {
        let kind = FileKind::of(&file.path)
            .filter(|kind| matches!(kind, FileKind::Snapshot | FileKind::Summary));
        let Some(kind) = kind.filter(|_| !gone.contains(&*file.path)) else {
            continue;
        };
        let mut text = ws.read_text(&file.path)?;
        let mut parts = derived::parts(scope, kind, text.text());
        parts.retain(|(_, session)| gone.contains(&**session));
        if parts.is_empty() || ws.is_in_git(&file.path)? {
            continue;
        }
        parts
            .into_iter()
            .rev()
            .for_each(|(range, _)| text.splice(range, ""));
        changed.push(file.path.clone());
        if text.text().trim().is_empty() {
            change.remove(&file.path);
        } else {
            change.replace(&text, text.to_bytes());
        }
    }
    let kept = search::without(ws, &changed)?;
    let mut caches = ws.list(&scope.folder(Folder::Search), false)?;
    // An earlier release kept its cards beside the manifest.
    caches.extend(ws.list(&scope.folder(Folder::Cache), false)?);
    for cache in caches {
        let is_of_sessions =
            scope.is_in(Folder::Search, &cache.path) || cache.file_name().ends_with("cards");
        if is_of_sessions && !kept.contains(&cache.path) {
            change.remove(&cache.path);
        }
    }
    Ok(())
}
