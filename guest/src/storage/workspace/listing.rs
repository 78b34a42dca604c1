//! Finding the files that can hold a memory.

use std::collections::BTreeSet;

use super::{Survey, Workspace};
use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::json::to_json;
use crate::storage::layout::{self, Folder, Scope};

impl Workspace<'_> {
    /// Lists every file of `scope` that can hold a memory, in path order.
    pub fn memory_files(&self, scope: &Scope) -> Result<Vec<FileInfo>> {
        self.memory_files_in(scope, &Folder::OF_MEMORY, None)
    }

    /// Like [`Self::memory_files`], but may skip the folders that are not named, and the files that
    /// `survey` has at rest.
    pub fn memory_files_in(
        &self,
        scope: &Scope,
        folders: &[Folder],
        survey: Option<&Survey>,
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
                files.append(&mut match folder {
                    Folder::Notes => self.shared_notes()?,
                    Folder::Sessions => self.shared_sessions(survey)?,
                    _ => self.list(&scope.folder(folder), true)?,
                });
            }
        }
        files.retain(is_memory);
        Ok(files)
    }

    /// Prefetches what [`Self::memory_files_in`] reads.
    pub fn prefetch_memory_files(&self, scope: &Scope, folders: &[Folder]) {
        if scope.user().is_some() {
            return self.prefetch_listing(&scope.folder(Folder::Notes), true);
        }
        for path in [&scope.main_notes(), &scope.changes(), layout::NOTE_FOLDERS] {
            self.prefetch(path);
        }
        for &folder in folders {
            let holds_other_users = folder == Folder::Notes && self.scope.user().is_some();
            self.prefetch_listing(&scope.folder(folder), !holds_other_users);
        }
    }

    /// Lists the files directly in `sessions/`, but for those that `survey` has at rest.
    pub fn sessions_folder(&self, scope: &Scope, survey: Option<&Survey>) -> Result<Vec<FileInfo>> {
        match survey {
            Some(survey) => self.stat_each(survey.active()),
            None => self.list(&scope.folder(Folder::Sessions), false),
        }
    }

    /// Looks up each of `paths`, leaving out the files that are missing.
    pub fn stat_each<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p String>,
    ) -> Result<Vec<FileInfo>> {
        let found = paths.into_iter().map(|path| self.stat(path).transpose());
        found.flatten().collect()
    }

    /// Lists the shared `sessions/`. A survey knows which folders in it are worth a look.
    fn shared_sessions(&self, survey: Option<&Survey>) -> Result<Vec<FileInfo>> {
        let Some(survey) = survey else {
            return self.list(&Scope::SHARED.folder(Folder::Sessions), true);
        };
        let mut files = self.stat_each(survey.active())?;
        for folder in &survey.subfolders {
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
