//! One set of paths over the host's areas.
//!
//! A split workspace has two: its private folder and the project's `.memwit/`. A path alone decides
//! where its file lies, so a private file that a clone brought is never read.

use std::cell::{OnceCell, RefCell};

use crate::base::host::{
    Area, Clock, Condition, Expected, FileFailureKind, FileInfo, FileResult, Host, ModelFailure,
    ModelInfo, Reply, Request, StoreInfo, Written,
};
use crate::storage::layout::{self, Folder, Scope};

/// The host's imports, as one workspace uses them.
pub struct Areas<'h> {
    host: &'h dyn Host,
    /// Where a file lies unless it is the project's.
    home: Area,
    pub store: StoreInfo,
    is_scratch_tracked: OnceCell<bool>,
    /// Reads that the host hears of, all at once, before the next request.
    expected: RefCell<Vec<Expected>>,
}

impl<'h> Areas<'h> {
    pub fn new(host: &'h dyn Host) -> Self {
        Self::at(host, Area::Own, host.describe())
    }

    /// Takes one area by itself, in which every path is as it stands.
    pub fn alone(&self, area: Area) -> Self {
        Self::at(self.host, area, StoreInfo::default())
    }

    fn at(host: &'h dyn Host, home: Area, store: StoreInfo) -> Self {
        Self {
            host,
            home,
            store,
            is_scratch_tracked: OnceCell::new(),
            expected: RefCell::default(),
        }
    }

    pub fn prefetch(&self, read: Expected) {
        self.expected.borrow_mut().push(read);
    }

    /// Returns the host, once it has heard of every read that is expected.
    fn files(&self) -> &dyn Host {
        let reads = self.expected.take();
        if !reads.is_empty() {
            self.host.prefetch(reads);
        }
        self.host
    }

    /// Returns the file's path in the project's folder, or `None` if it is not there.
    pub fn in_project(&self, path: &str) -> Option<String> {
        self.store.split.as_ref()?;
        // Other programs append to it there, unless the one that is there is the repository's.
        if path == Scope::SHARED.scratch() {
            let is_tracked = || !matches!(self.stat(layout::TRACKED_SCRATCH), Ok(None));
            return (!self.is_scratch_tracked.get_or_init(is_tracked)).then(|| path.to_owned());
        }
        layout::of_shared_day(path).or_else(|| (!layout::is_private(path)).then(|| path.to_owned()))
    }

    fn place(&self, path: &str) -> (Area, String) {
        match self.in_project(path) {
            Some(path) => (Area::Shared, path),
            None => (self.home, path.to_owned()),
        }
    }

    pub fn stat(&self, path: &str) -> FileResult<Option<FileInfo>> {
        let (area, there) = self.place(path);
        let entry = self.files().stat(area, &there)?;
        Ok(entry.map(|entry| named(path, entry)))
    }

    pub fn list(&self, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        let mut files = self.files().list(self.home, folder, recursive)?;
        if self.store.split.is_some() {
            files.retain(|file| self.in_project(&file.path).is_none());
            files.append(&mut self.list_project(folder, recursive)?);
        }
        Ok(files)
    }

    fn list_project(&self, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        let has_only_private = layout::is_private(&format!("{folder}/file"))
            && ![Folder::Log, Folder::Sessions]
                .iter()
                .any(|mixed| Scope::SHARED.folder(*mixed) == folder);
        if has_only_private {
            return Ok(Vec::new());
        }
        let named = |mut file: FileInfo| {
            if layout::is_of_a_day(&file.path) {
                file.path = layout::as_shared_day(&file.path);
            }
            self.in_project(&file.path).map(|_| file)
        };
        let files = self.files().list(Area::Shared, folder, recursive)?;
        Ok(files.into_iter().filter_map(named).collect())
    }

    /// A folder with files on both sides has changed if either half has.
    pub fn folder_version(&self, folder: &str) -> FileResult<Option<String>> {
        let Some(mut version) = self.files().folder_version(self.home, folder)? else {
            return Ok(None);
        };
        if self.store.split.is_some() {
            version.extend(self.files().folder_version(Area::Shared, folder)?);
        }
        Ok(Some(version))
    }

    pub fn read(&self, path: &str, offset: u64, length: u64) -> FileResult<(Vec<u8>, FileInfo)> {
        let (area, there) = self.place(path);
        let (bytes, entry) = self.files().read(area, &there, offset, length)?;
        Ok((bytes, named(path, entry)))
    }

    pub fn put(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        let (area, there) = self.place(path);
        Ok(written(
            path,
            self.files().put(area, &there, data, only_if)?,
        ))
    }

    pub fn append(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        let (area, there) = self.place(path);
        Ok(written(
            path,
            self.files().append(area, &there, data, only_if)?,
        ))
    }

    pub fn rename(&self, path: &str, target: &str, only_if: &Condition) -> FileResult<()> {
        let (area, path) = self.place(path);
        self.move_from(area, &path, target, only_if)
    }

    /// Moves the file that `area` has at `path`. The two folders of a split workspace can come to lie
    /// on different file systems, and it is then copied.
    pub fn move_from(
        &self,
        area: Area,
        path: &str,
        target: &str,
        only_if: &Condition,
    ) -> FileResult<()> {
        let (target_area, target) = self.place(target);
        let files = self.files();
        match files.rename(area, path, target_area, &target, only_if) {
            Err(failure) if failure.kind == FileFailureKind::Other && area != target_area => loop {
                let (bytes, entry) = files.read(area, path, 0, u64::MAX)?;
                files.put(target_area, &target, &bytes, &Condition::Always)?;
                match files.remove(area, path, &Condition::Version(entry.version)) {
                    Err(failure) if failure.kind == FileFailureKind::Conflict => {}
                    removed => return removed,
                }
            },
            renamed => renamed,
        }
    }

    pub fn remove(&self, path: &str, only_if: &Condition) -> FileResult<()> {
        let (area, there) = self.place(path);
        self.files().remove(area, &there, only_if)
    }

    pub fn lock(&self, name: &str, wait_ms: u32) -> FileResult<bool> {
        self.files().lock(self.home, name, wait_ms)
    }

    pub fn unlock(&self, name: &str) {
        self.host.unlock(self.home, name);
    }

    pub fn now(&self) -> i64 {
        self.host.now()
    }

    pub fn model(&self) -> Option<ModelInfo> {
        self.host.model()
    }

    pub fn complete(&self, request: &Request) -> Result<Reply, ModelFailure> {
        self.host.complete(request)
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
