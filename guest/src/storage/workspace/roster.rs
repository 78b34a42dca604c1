//! The roster spares everyday calls the listing of a large `sessions/`. It names the few files there
//! that may still need work; all others are at rest.
//!
//! `maintain` draws it up, and every change of memwit's own adds its files first. It holds only while
//! the folder has the version that it notes, so it is void once anybody else adds, removes or
//! replaces a file. A host that cannot give a folder's version never gets one.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Workspace;
use crate::base::error::Result;
use crate::base::host::{Condition, FileInfo};
use crate::base::json::to_json;
use crate::base::path::file_name;
use crate::storage::layout::{self, FileKind, Folder, Scope};

/// Fewest files for which a roster is kept. A smaller folder is quick to list, and a longer roster
/// would save little.
pub const ROSTER_FROM: usize = 200;

#[derive(Serialize, Deserialize)]
pub struct Roster {
    folder_version: String,
    /// The key of the catalogue that was saved with the roster.
    pub catalogue: String,
    /// When the roster was drawn up, in milliseconds since 1970.
    pub at: i64,
    /// Files that have changed since then, or had work waiting at the time.
    pub touched: BTreeSet<String>,
    /// Files that are checked although they have not changed, such as the newest sessions.
    pub watched: BTreeSet<String>,
    /// Number of sessions in neither set.
    pub resting: usize,
    /// The folders in `sessions/` that hold memory, or that memwit may yet make for it.
    pub subfolders: BTreeSet<String>,
}

/// The files of `sessions/` that are not at rest, which without a roster is all of them.
pub struct Awake {
    pub files: Vec<FileInfo>,
    pub roster: Option<Roster>,
}

impl Workspace<'_> {
    /// Returns a folder's version, or `None` if the host cannot tell.
    pub fn folder_version(&self, scope: &Scope, folder: Folder) -> Option<String> {
        self.host.folder_version(&scope.folder(folder)).ok()?
    }

    pub fn roster(&self, scope: &Scope) -> Option<Roster> {
        let roster: Roster = self.read_cache(&scope.roster())?;
        (self.folder_version(scope, Folder::Sessions)? == roster.folder_version).then_some(roster)
    }

    pub fn awake(&self, scope: &Scope) -> Result<Awake> {
        let roster = self.roster(scope);
        let files = match &roster {
            Some(roster) => self.stat_each(roster.touched.union(&roster.watched))?,
            None => self.list(&scope.folder(Folder::Sessions), false)?,
        };
        Ok(Awake { files, roster })
    }

    /// Looks up each of `paths`, leaving out the files that are missing.
    pub fn stat_each<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p String>,
    ) -> Result<Vec<FileInfo>> {
        let found = paths.into_iter().map(|path| self.stat(path).transpose());
        found.flatten().collect()
    }
}

impl Roster {
    /// Begins a roster for the folder as it is now. Call it under the write lock, before listing
    /// the folder.
    pub fn begin(ws: &Workspace) -> Option<Self> {
        Some(Self {
            folder_version: ws.folder_version(&ws.scope, Folder::Sessions)?,
            catalogue: String::new(),
            at: ws.now().millis(),
            touched: BTreeSet::new(),
            watched: BTreeSet::new(),
            resting: 0,
            subfolders: [
                Folder::Raw,
                Folder::Commits,
                Folder::PrivateAgents,
                Folder::ToolNotes,
            ]
            .map(|folder| ws.scope.folder(folder))
            .into(),
        })
    }

    /// Saves the roster, or removes it if it cannot be kept up to date.
    pub fn save(&self, ws: &Workspace) {
        let path = ws.scope.roster();
        let put = || {
            ws.host
                .put(&path, to_json(self).as_bytes(), &Condition::Always)
        };
        if self.touched.len() > ROSTER_FROM || put().is_err() {
            let _ = ws.remove_now(&path);
        }
    }
}

/// Makes a change to the files at `paths`, and keeps the roster true.
pub(super) fn noting<'p>(
    ws: &Workspace,
    paths: impl Iterator<Item = &'p String>,
    change: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let files: BTreeSet<String> = paths
        .filter_map(|path| subject_of(&ws.scope, path))
        .collect();
    let roster = (!files.is_empty()).then(|| ws.read_cache::<Roster>(&ws.scope.roster()));
    let Some(mut roster) = roster.flatten() else {
        return change();
    };
    let is_true =
        ws.folder_version(&ws.scope, Folder::Sessions).as_ref() == Some(&roster.folder_version);
    if !files.is_subset(&roster.touched) {
        for path in files {
            let was_at_rest = !roster.touched.contains(&path) && !roster.watched.contains(&path);
            if was_at_rest
                && FileKind::of(&path) == Some(FileKind::Session)
                && ws.stat(&path)?.is_some()
            {
                roster.resting = roster.resting.saturating_sub(1);
            }
            roster.touched.insert(path);
        }
        roster.save(ws);
    }
    change()?;
    if let Some(version) = ws
        .folder_version(&ws.scope, Folder::Sessions)
        .filter(|now| is_true && *now != roster.folder_version)
    {
        roster.folder_version = version;

        roster.save(ws);
    }
    Ok(())
}

/// Returns the file in `sessions/` that a change to `path` is about.
fn subject_of(scope: &Scope, path: &str) -> Option<String> {
    let name = file_name(path);
    if path == scope.file_in(Folder::FlushState, name) {
        return Some(scope.session_file(&layout::session_of_flush_state(name)?));
    }
    (path == scope.file_in(Folder::Sessions, name)).then(|| path.to_owned())
}
