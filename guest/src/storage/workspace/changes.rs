//! The change list: what memwit itself has done to a scope's files, so that derived data can be
//! trusted without reading them. Every transaction keeps it up to date.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Lock, Workspace};
use crate::base::error::Result;
use crate::base::host::{Condition, FileInfo, Written};
use crate::base::json::to_json;
use crate::base::path::file_name;
use crate::storage::layout::{self, FileKind, Folder, Scope};

/// Fewest files in `sessions/` for which a survey is kept, and the most active ones that it names.
pub const SURVEY_FROM: usize = 200;
/// A smaller file is cheaper to read again than to track.
const TRACKED_FROM: u64 = 16 << 10;
const MOST_TRACKED: usize = 64;

/// Which state of a file something was made from. Both fields are hashes of versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub version: u64,
    /// The version before memwit's own appends, which stays the same for as long as nothing else
    /// changes the file.
    pub base: u64,
}

impl Stamp {
    pub fn hash(version: &str) -> u64 {
        xxh3_64(version.as_bytes())
    }

    /// Returns whether the file that now has this stamp still begins as it did at `earlier`.
    pub fn continues(self, earlier: Self) -> bool {
        self.version == earlier.version || self.base == earlier.base
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Changes {
    /// The files that memwit has appended to, the latest last.
    appended: Vec<(String, Stamp)>,
    survey: Option<Survey>,
}

/// What `maintain` found in a large `sessions/`, and which files there have changed since. All
/// others are at rest, so everyday calls need not list them.
///
/// It holds only while that folder and `flushes/` have the version that it notes, so it is void once
/// anybody else adds, removes or replaces a file. A host that cannot give a folder's version never gets one.
#[derive(Serialize, Deserialize)]
pub struct Survey {
    folder_version: String,
    /// The index's manifest has this number too, if it names every file at rest.
    pub id: u64,
    /// When it was taken, in milliseconds since 1970.
    pub at: i64,
    /// Files that have changed since then, or had work waiting at the time.
    pub touched: BTreeSet<String>,
    /// Files that are checked although they have not changed, such as the newest sessions.
    pub watched: BTreeSet<String>,
    /// Number of sessions in neither set.
    pub resting: usize,
    /// The folders in `sessions/` that hold memory, or that memwit may yet make for it.
    pub subfolders: BTreeSet<String>,
    /// The snapshots that are not known to be of a session that is there, by their paths within the
    /// scope. `None` if they are many, or their folder has no version.
    pub snapshots: Option<BTreeSet<String>>,
}

/// The files of `sessions/` that are not at rest, which without a survey is all of them.
pub struct ActiveFiles {
    pub files: Vec<FileInfo>,
    pub survey: Option<Survey>,
}

impl Changes {
    /// Returns the stamp of the file at `path`, whose version has this hash.
    pub fn stamp(&self, path: &str, version: u64) -> Stamp {
        let is_it = |(file, stamp): &&(String, Stamp)| stamp.version == version && file == path;
        let base = self.appended.iter().find(is_it);
        Stamp {
            version,
            base: base.map_or(version, |(_, stamp)| stamp.base),
        }
    }

    /// Takes out the survey, if it still holds.
    pub fn take_survey(&mut self, ws: &Workspace, scope: &Scope) -> Option<Survey> {
        let is_hidden = ws.hides_overheard() && *scope != ws.scope;
        let survey = self.survey.take().filter(|_| !is_hidden)?;
        (ws.sessions_version(scope)? == survey.folder_version).then_some(survey)
    }

    /// A list that cannot be kept up to date is removed.
    fn save(&self, ws: &Workspace) {
        let path = ws.scope.changes();
        let saved = ws
            .host
            .put(&path, to_json(self).as_bytes(), &Condition::Always);
        if saved.is_err() {
            let _ = ws.remove_now(&path);
        }
    }
}

impl Survey {
    /// Begins a survey of the folder as it is now. Call it under the write lock, before listing
    /// the folder.
    pub fn begin(ws: &Workspace) -> Option<Self> {
        let folder_version = ws.sessions_version(&ws.scope)?;
        let at = ws.now().millis();
        let subfolders = [
            Folder::Raw,
            Folder::Commits,
            Folder::PrivateAgents,
            Folder::ToolNotes,
        ];
        Some(Self {
            id: Stamp::hash(&format!("{folder_version} {at}")),
            folder_version,
            at,
            touched: BTreeSet::new(),
            watched: BTreeSet::new(),
            resting: 0,
            subfolders: subfolders.map(|folder| ws.scope.folder(folder)).into(),
            snapshots: (ws.folder_version(&ws.scope, Folder::Snapshots)).map(|_| BTreeSet::new()),
        })
    }

    pub fn watch_snapshot(&mut self, scope: &Scope, path: &str) {
        if let Some(paths) = &mut self.snapshots {
            paths.insert(scope.relative(path).to_owned());
        }
        self.snapshots.take_if(|paths| paths.len() > SURVEY_FROM);
    }

    pub fn active(&self) -> impl Iterator<Item = &String> {
        self.touched.union(&self.watched)
    }

    pub fn is_active(&self, path: &str) -> bool {
        self.touched.contains(path) || self.watched.contains(path)
    }

    pub fn save(self, ws: &Workspace) {
        let mut changes = ws.changes(&ws.scope);
        changes.survey = Some(self).filter(|survey| survey.touched.len() <= SURVEY_FROM);
        changes.save(ws);
    }
}

impl Workspace<'_> {
    pub fn changes(&self, scope: &Scope) -> Changes {
        self.read_cache(&scope.changes()).unwrap_or_default()
    }

    pub fn stamp(&self, file: &FileInfo) -> Stamp {
        let changes = is_tracked(file).then(|| self.changes(&Scope::of_path(&file.path)));
        let version = Stamp::hash(&file.version);
        changes.unwrap_or_default().stamp(&file.path, version)
    }

    /// Takes a scope's write lock for saving what was derived from `files`, provided that each has
    /// at most grown since it had its stamp. A purge rewrites files under that lock, so what is
    /// saved under it cannot bring erased text back.
    pub fn lock_for_derived<'f>(
        &self,
        scope: &Scope,
        wait_ms: u32,
        files: impl Iterator<Item = (&'f str, Stamp)> + Clone,
    ) -> Option<Lock<'_>> {
        files
            .clone()
            .for_each(|(path, _)| self.prefetch_range(path, 0, 0));
        let lock = self.write_lock_within(scope, wait_ms).ok()??;
        let changes = self.changes(scope);
        for (path, earlier) in files {
            let file = self.stat(path).ok()?;
            let now = file.map(|file| changes.stamp(path, Stamp::hash(&file.version)));
            if !now.unwrap_or_default().continues(earlier) {
                return None;
            }
        }
        // A purge that is half done has yet to rewrite some of them.
        self.stat(&scope.journal()).ok()?.is_none().then_some(lock)
    }

    /// Returns the version of `sessions/` and `flushes/`, or `None` if the host cannot tell.
    pub fn sessions_version(&self, scope: &Scope) -> Option<String> {
        let sessions = self.folder_version(scope, Folder::Sessions)?;
        let snapshots = self.folder_version(scope, Folder::Snapshots);
        Some(format!("{sessions} {}", snapshots.unwrap_or_default()))
    }

    fn folder_version(&self, scope: &Scope, folder: Folder) -> Option<String> {
        self.host.folder_version(&scope.folder(folder)).ok()?
    }

    pub fn survey(&self, scope: &Scope) -> Option<Survey> {
        self.changes(scope).take_survey(self, scope)
    }

    pub fn active_files(&self, scope: &Scope) -> Result<ActiveFiles> {
        let survey = self.survey(scope);
        Ok(ActiveFiles {
            files: self.sessions_folder(scope, survey.as_ref())?,
            survey,
        })
    }
}

fn is_tracked(file: &FileInfo) -> bool {
    file.size >= TRACKED_FROM && file.path.ends_with(".jsonl")
}

pub(super) fn note_append(ws: &Workspace, Written { before, after }: &Written) {
    let Some(before) = before.as_ref().filter(|_| is_tracked(after)) else {
        return;
    };
    let mut changes = ws.changes(&ws.scope);
    let stamp = Stamp {
        version: Stamp::hash(&after.version),
        ..changes.stamp(&after.path, Stamp::hash(before))
    };
    let appended = &mut changes.appended;
    appended.retain(|(path, _)| *path != after.path);
    appended.push((after.path.clone(), stamp));
    appended.drain(..appended.len().saturating_sub(MOST_TRACKED));
    changes.save(ws);
}

/// Makes a change to the files at `paths`, and keeps the survey true.
pub(super) fn noting<'p>(
    ws: &Workspace,
    paths: impl Iterator<Item = &'p String>,
    change: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let files: BTreeSet<String> = paths
        .filter_map(|path| subject_of(&ws.scope, path))
        .collect();
    let survey = (!files.is_empty()).then(|| ws.changes(&ws.scope).survey);
    let Some(mut survey) = survey.flatten() else {
        return change();
    };
    let noted = survey.folder_version.clone();
    let is_true = ws.sessions_version(&ws.scope).as_ref() == Some(&noted);
    if !files.is_subset(&survey.touched) {
        for path in files {
            if FileKind::of(&path) == Some(FileKind::Snapshot) {
                survey.watch_snapshot(&ws.scope, &path);
                continue;
            }
            let is_session = FileKind::of(&path) == Some(FileKind::Session);
            if is_session && !survey.is_active(&path) && ws.stat(&path)?.is_some() {
                survey.resting = survey.resting.saturating_sub(1);
            }
            survey.touched.insert(path);
        }
        survey.save(ws);
    }
    change()?;
    let version = ws.sessions_version(&ws.scope);
    if let Some(version) = version.filter(|now| is_true && *now != noted)
        && let Some(mut survey) = ws.changes(&ws.scope).survey
    {
        survey.folder_version = version;
        survey.save(ws);
    }
    Ok(())
}

/// Returns the file in `sessions/`, or the snapshot, that a change to `path` is about.
fn subject_of(scope: &Scope, path: &str) -> Option<String> {
    let name = file_name(path);
    if path == scope.file_in(Folder::FlushState, name) {
        return Some(scope.session_file(&layout::session_of_flush_state(name)?));
    }
    let is_snapshot = FileKind::of(path) == Some(FileKind::Snapshot);
    (is_snapshot || path == scope.file_in(Folder::Sessions, name)).then(|| path.to_owned())
}
