//! Finding the files that can hold a memory.

use std::collections::BTreeSet;

use super::Workspace;
use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::json::to_json;
use crate::storage::layout::{self, Folder, Scope};

/// Whether the files that are at rest may be taken from the [catalogue](super::catalogue).
#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    Fresh,
    Quick,
}

impl Workspace<'_> {
    /// Lists every file of `scope` that can hold a memory, in path order.
    pub fn memory_files(&self, scope: &Scope) -> Result<Vec<FileInfo>> {
        self.memory_files_in(scope, &Folder::OF_MEMORY, Look::Fresh)
    }

    /// Like [`Self::memory_files`], but may skip the folders that are not named.
    pub fn memory_files_in(
        &self,
        scope: &Scope,
        folders: &[Folder],
        look: Look,
    ) -> Result<Vec<FileInfo>> {
        let bookkeeping = Folder::OF_BOOKKEEPING.map(|folder| scope.folder(folder) + "/");
        let is_memory = |file: &FileInfo| {
            !bookkeeping.iter().any(|start| file.path.starts_with(start))
                && !file.path.ends_with(layout::AGENTS_README)
        };
        let mut files = Vec::new();
        if scope.user().is_some() {
            files = self.list(&scope.folder(Folder::Notes), true)?;
        } else {
            files.extend(self.stat(&scope.main_notes())?);
            for &folder in folders {
                let quickly = || {
                    (look == Look::Quick && folder == Folder::Snapshots)
                        .then(|| self.catalogued_snapshots(scope))?
                };
                files.append(&mut match folder {
                    Folder::Notes => self.shared_notes()?,
                    Folder::Sessions => self.shared_sessions(look)?,
                    _ => quickly().map_or_else(|| self.list(&scope.folder(folder), true), Ok)?,
                });
            }
        }
        files.retain(is_memory);
        Ok(files)
    }

    /// Expects a call of [`Self::memory_files_in`].
    pub fn expect_memory_files(&self, scope: &Scope, folders: &[Folder]) {
        if scope.user().is_some() {
            return self.expect_listing(&scope.folder(Folder::Notes), true);
        }
        for path in [&scope.main_notes(), &scope.roster(), layout::NOTE_FOLDERS] {
            self.expect(path);
        }
        for &folder in folders {
            let holds_other_users = folder == Folder::Notes && self.scope.user().is_some();
            self.expect_listing(&scope.folder(folder), !holds_other_users);
        }
    }

    /// Lists the shared `sessions/`. A roster knows which folders in it are worth a look.
    fn shared_sessions(&self, look: Look) -> Result<Vec<FileInfo>> {
        let top = Scope::SHARED.folder(Folder::Sessions);
        let Some(roster) = self.roster(&Scope::SHARED) else {
            return self.list(&top, true);
        };
        let catalogued =
            (look == Look::Quick).then(|| self.catalogued_sessions(&Scope::SHARED, &roster));
        let mut files = catalogued
            .transpose()?
            .flatten()
            .map_or_else(|| self.list(&top, false), Ok)?;
        for folder in &roster.subfolders {
            let start = format!("{folder}/");
            let place = files.partition_point(|file| file.path < start);
            files.splice(place..place, self.list(folder, true)?);
        }
        Ok(files)
    }

    /// Lists the shared `memory/`. All users' folders lie inside it, so a user's call looks only into
    /// the other folders that the last whole listing found there.
    fn shared_notes(&self) -> Result<Vec<FileInfo>> {
        let top = Scope::SHARED.folder(Folder::Notes);
        let known: Option<BTreeSet<String>> = self.read_cache(layout::NOTE_FOLDERS);
        if self.scope.user().is_some() {
            let mut files = self.list(&top, false)?;
            for folder in known.iter().flatten() {
                files.extend(self.list(&format!("{top}/{folder}"), true)?);
            }
            files.retain(|file| Scope::SHARED.owns(&file.path));
            files.sort_by(|a, b| a.path.cmp(&b.path));
            return Ok(files);
        }
        let mut files = self.list(&top, true)?;
        files.retain(|file| Scope::SHARED.owns(&file.path));
        let folder_of =
            |file: &FileInfo| Some(file.path[top.len() + 1..].split_once('/')?.0.to_owned());
        let mut folders: BTreeSet<String> = files.iter().filter_map(folder_of).collect();
        folders.retain(|folder| format!("{top}/{folder}") != layout::USERS);
        if known.unwrap_or_default() != folders {
            self.put_cache(layout::NOTE_FOLDERS, to_json(&folders).as_bytes());
        }
        Ok(files)
    }
}
