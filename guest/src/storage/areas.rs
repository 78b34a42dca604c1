//! One set of paths over the two folders of a split workspace.
//!
//! The host's root is then the private folder, and `@shared/` leads to the project's `.memwit/`.
//! A path alone decides where its file lies, so a private file that a clone brought is never read.

use std::cell::OnceCell;

use crate::base::host::{
    Clock, Condition, FileInfo, FileResult, Files, Host, Llm, ModelFailure, ModelInfo, Reply,
    Request, Written,
};
use crate::storage::layout::{self, Folder, SHARED_AREA, Scope};

/// The host's imports. If the workspace is not split, every call goes straight through.
pub struct Areas<'h> {
    host: &'h dyn Host,
    is_split: bool,
    is_scratch_tracked: OnceCell<bool>,
}

impl<'h> Areas<'h> {
    pub fn new(host: &'h dyn Host, is_split: bool) -> Self {
        Self {
            host,
            is_split,
            is_scratch_tracked: OnceCell::new(),
        }
    }

    /// Gives the file's path in the project's folder, or None if it is not there.
    pub fn in_project(&self, path: &str) -> Option<String> {
        if !self.is_split || path.starts_with('@') {
            return None;
        }
        // Other programs append to it there, unless the one that is there is the repository's.
        if path == Scope::SHARED.scratch() {
            let is_tracked = || !matches!(self.host.stat(layout::TRACKED_SCRATCH), Ok(None));
            return (!self.is_scratch_tracked.get_or_init(is_tracked)).then(|| path.to_owned());
        }
        layout::of_shared_day(path).or_else(|| (!layout::is_private(path)).then(|| path.to_owned()))
    }

    fn for_host(&self, path: &str) -> String {
        self.in_project(path)
            .map_or_else(|| path.to_owned(), |path| format!("{SHARED_AREA}{path}"))
    }

    fn list_project(&self, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        let has_only_private = layout::is_private(&format!("{folder}/file"))
            && ![Folder::Log, Folder::Sessions]
                .iter()
                .any(|mixed| Scope::SHARED.folder(*mixed) == folder);
        if has_only_private {
            return Ok(Vec::new());
        }
        let folder = format!("{SHARED_AREA}{folder}");
        let named = |file: FileInfo| {
            let real = file.path.strip_prefix(SHARED_AREA)?;
            let path = if layout::is_of_a_day(real) {
                layout::as_shared_day(real)
            } else {
                real.to_owned()
            };
            self.in_project(&path)?;
            Some(FileInfo { path, ..file })
        };
        let files = self.host.list(folder.trim_end_matches('/'), recursive)?;
        Ok(files.into_iter().filter_map(named).collect())
    }

    /// A folder with files on both sides has changed if either half has.
    fn folder_version(&self, folder: &str) -> FileResult<Option<FileInfo>> {
        let Some(mut entry) = self.host.stat(&layout::folder_version(folder))? else {
            return Ok(None);
        };
        let in_project = layout::folder_version(&format!("{SHARED_AREA}{folder}"));
        if let Some(other) = self.host.stat(&in_project)? {
            entry.version += &other.version;
        }
        Ok(Some(entry))
    }
}

fn named(path: &str, entry: FileInfo) -> FileInfo {
    FileInfo {
        path: path.to_owned(),
        ..entry
    }
}

fn written(path: &str, Written { before, after }: Written) -> Written {
    Written {
        before,
        after: named(path, after),
    }
}

impl Files for Areas<'_> {
    fn stat(&self, path: &str) -> FileResult<Option<FileInfo>> {
        if let Some(folder) = layout::versioned_folder(path).filter(|_| self.is_split) {
            return self.folder_version(folder);
        }
        let entry = self.host.stat(&self.for_host(path))?;
        Ok(entry.map(|entry| named(path, entry)))
    }

    fn list(&self, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        let mut files = self.host.list(folder, recursive)?;
        if self.is_split && !folder.starts_with('@') {
            files.retain(|file| self.in_project(&file.path).is_none());
            files.append(&mut self.list_project(folder, recursive)?);
        }
        Ok(files)
    }

    fn read(&self, path: &str, offset: u64, length: u64) -> FileResult<(Vec<u8>, FileInfo)> {
        let (bytes, entry) = self.host.read(&self.for_host(path), offset, length)?;
        Ok((bytes, named(path, entry)))
    }

    fn put(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        let done = self.host.put(&self.for_host(path), data, only_if)?;
        Ok(written(path, done))
    }

    fn append(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        let done = self.host.append(&self.for_host(path), data, only_if)?;
        Ok(written(path, done))
    }

    fn rename(&self, path: &str, target: &str, only_if: &Condition) -> FileResult<()> {
        self.host
            .rename(&self.for_host(path), &self.for_host(target), only_if)
    }

    fn remove(&self, path: &str, only_if: &Condition) -> FileResult<()> {
        self.host.remove(&self.for_host(path), only_if)
    }

    fn lock(&self, name: &str, wait_ms: u32) -> FileResult<bool> {
        self.host.lock(name, wait_ms)
    }

    fn unlock(&self, name: &str) {
        self.host.unlock(name);
    }
}

impl Clock for Areas<'_> {
    fn now(&self) -> i64 {
        self.host.now()
    }

    fn utc_offset(&self, at: i64) -> i32 {
        self.host.utc_offset(at)
    }
}

impl Llm for Areas<'_> {
    fn model(&self) -> Option<ModelInfo> {
        self.host.model()
    }

    fn complete(&self, request: &Request) -> Result<Reply, ModelFailure> {
        self.host.complete(request)
    }
}
