//! The `files` import in a folder, with what WASI preview 1 has: no locks and no permissions.

mod lease;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use lease::Lease;
use memwit_guest::host::{
    Condition, FileFailure, FileFailureKind, FileInfo, FileResult, WASI_MARKER, Written,
};
use walkdir::WalkDir;

const LOCKS: &str = "state/locks";
const TEMPORARIES: &str = "state/locks/wasi-put";
const USERS: &str = "memory/users/";

/// One call's access. Dropping it releases that call's locks.
pub struct Folder {
    root: PathBuf,
    /// Whether the first change must put the marker there.
    is_unmarked: Cell<bool>,
    leases: RefCell<BTreeMap<String, Lease>>,
}

impl Folder {
    pub fn plain(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            is_unmarked: Cell::new(false),
            leases: RefCell::default(),
        }
    }

    /// Opens a folder that is empty or has the marker. Other hosts' locks cannot be seen from here.
    pub fn workspace(root: &Path) -> FileResult<Self> {
        let folder = Self::plain(root);
        let is_marked = || root.join(WASI_MARKER).is_file();
        if is_marked() {
            return Ok(folder);
        }
        // Another run may have marked it just now.
        if !folder.list("", true)?.is_empty() && !is_marked() {
            return Err(failure(
                FileFailureKind::Denied,
                "it has files and was not made by the WASI command; name an empty folder, or convert a workspace with `memwit copy --wasi FROM TO`",
            ));
        }
        folder.is_unmarked.set(true);
        Ok(folder)
    }

    pub fn stat(&self, path: &str) -> FileResult<Option<FileInfo>> {
        self.keep_leases()?;
        // To the guest, the marker means that the folder is another host's.
        if path == WASI_MARKER {
            return Ok(None);
        }
        match self.metadata(path)? {
            Some(found) if found.is_file() => Ok(Some(entry(path, &found))),
            Some(_) => Err(failure(FileFailureKind::Denied, "it is not a regular file")),
            None => Ok(None),
        }
    }

    pub fn list(&self, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        self.keep_leases()?;
        if !folder.is_empty() && !self.metadata(folder)?.is_some_and(|it| it.is_dir()) {
            return Ok(Vec::new());
        }
        let hidden = [self.root.join(LOCKS), self.root.join(WASI_MARKER)];
        let walk = WalkDir::new(self.root.join(folder))
            .max_depth(if recursive { usize::MAX } else { 1 })
            .into_iter()
            .filter_entry(|it| it.file_name() != ".git" && !hidden.iter().any(|h| h == it.path()));
        let mut files = Vec::new();
        for found in walk {
            match found.and_then(|found| Ok((found.metadata()?, found.into_path()))) {
                Ok((metadata, path)) if metadata.is_file() => {
                    let path = path.strip_prefix(&self.root).ok().and_then(Path::to_str);
                    files.extend(path.map(|path| entry(path, &metadata)));
                }
                Ok(_) => {}
                Err(error) if error.io_error().is_some_and(is_missing) => {}
                Err(error) => return Err(failure_of(error.into())),
            }
        }
        Ok(files)
    }

    pub fn read(&self, path: &str, offset: u64, length: u64) -> FileResult<(Vec<u8>, FileInfo)> {
        self.existing(path, &Condition::Always)?;
        let read = || {
            let mut file = File::open(self.root.join(path))?;
            let found = entry(path, &file.metadata()?);
            let length = length.min(found.size.saturating_sub(offset));
            let mut bytes = Vec::with_capacity(length as usize);
            file.seek(SeekFrom::Start(offset.min(found.size)))?;
            file.take(length).read_to_end(&mut bytes)?;
            Ok((bytes, found))
        };
        read().map_err(failure_of)
    }

    pub fn put(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        self.make_folder(TEMPORARIES)?;
        let temporary = self.root.join(TEMPORARIES).join(lease::new_name());
        let replace = || {
            let mut file = File::create_new(&temporary).map_err(failure_of)?;
            write(&mut file, path, data).map_err(failure_of)?;
            self.make_folder(parent(path))?;
            let before = self.checked(path, only_if)?;
            fs::rename(&temporary, self.root.join(path)).map_err(failure_of)?;
            self.sync_folder(path);
            self.written(path, before)
        };
        replace().inspect_err(|_| drop(fs::remove_file(&temporary)))
    }

    pub fn append(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        self.make_folder(parent(path))?;
        let before = self.checked(path, only_if)?;
        OpenOptions::new()
            .create(true)
            .append(true)
            .open(self.root.join(path))
            .and_then(|mut file| write(&mut file, path, data))
            .map_err(failure_of)?;
        if before.is_none() {
            self.sync_folder(path);
        }
        self.written(path, before)
    }

    pub fn rename(&self, path: &str, target: &str, only_if: &Condition) -> FileResult<()> {
        self.existing(path, only_if)?;
        self.make_folder(parent(target))?;
        self.checked(target, &Condition::Absent)?;
        fs::rename(self.root.join(path), self.root.join(target)).map_err(failure_of)?;
        self.sync_folder(target);
        self.sync_folder(path);
        Ok(())
    }

    pub fn remove(&self, path: &str, only_if: &Condition) -> FileResult<()> {
        self.existing(path, only_if)?;
        fs::remove_file(self.root.join(path)).map_err(failure_of)?;
        self.sync_folder(path);
        // An erased user's ID must not stay as a folder's name.
        let mut folder = parent(path);
        while folder.starts_with(USERS) && fs::remove_dir(self.root.join(folder)).is_ok() {
            folder = parent(folder);
        }
        Ok(())
    }

    pub fn lock(&self, name: &str, wait_ms: u32) -> FileResult<bool> {
        self.make_folder(LOCKS)?;
        let home = self.root.join(LOCKS).join(format!("{name}.lease"));
        let wait = Duration::from_millis(wait_ms.into());
        let Some(lease) = Lease::take(&home, wait, || self.keep_leases())? else {
            return Ok(false);
        };
        self.leases.borrow_mut().insert(name.to_owned(), lease);
        // What a killed writer left half written may be text that is to be erased.
        lease::remove_stale(&self.root.join(TEMPORARIES));
        Ok(true)
    }

    pub fn unlock(&self, name: &str) {
        self.leases.borrow_mut().remove(name);
    }

    /// Every change looks at its file just before, so none is made on a lease that was lost.
    fn keep_leases(&self) -> FileResult<()> {
        let mut leases = self.leases.borrow_mut();
        leases.values_mut().try_for_each(Lease::keep)
    }

    /// Looks at each part of the path, since WASI follows a link in any but the last.
    fn metadata(&self, path: &str) -> FileResult<Option<Metadata>> {
        let mut place = self.root.clone();
        let mut found = None;
        for part in path.split('/') {
            place.push(part);
            match fs::symlink_metadata(&place) {
                Ok(link) if link.is_symlink() => {
                    return Err(failure(
                        FileFailureKind::Denied,
                        "it is a symbolic link, or lies behind one",
                    ));
                }
                Ok(metadata) => found = Some(metadata),
                Err(error) if is_missing(&error) => return Ok(None),
                Err(error) => return Err(failure_of(error)),
            }
        }
        Ok(found)
    }

    /// Returns the file's version, if the condition holds.
    fn checked(&self, path: &str, only_if: &Condition) -> FileResult<Option<String>> {
        let found = self.stat(path)?;
        if *only_if != Condition::Always && *only_if != Condition::unchanged(found.as_ref()) {
            return Err(failure(
                FileFailureKind::Conflict,
                "it was changed meanwhile",
            ));
        }
        Ok(found.map(|found| found.version))
    }

    fn existing(&self, path: &str, only_if: &Condition) -> FileResult<FileInfo> {
        let found = self.stat(path)?;
        let found = found.ok_or_else(|| failure(FileFailureKind::NotFound, "it does not exist"))?;
        if *only_if != Condition::Always {
            self.checked(path, only_if)?;
        }
        Ok(found)
    }

    fn written(&self, path: &str, before: Option<String>) -> FileResult<Written> {
        let after = self.existing(path, &Condition::Always)?;
        Ok(Written { before, after })
    }

    fn make_folder(&self, folder: &str) -> FileResult<()> {
        if self.is_unmarked.get() {
            fs::create_dir_all(self.root.join(parent(WASI_MARKER)))
                .and_then(|()| File::create(self.root.join(WASI_MARKER)))
                .map_err(|error| {
                    let message = format!("{error}; has the runtime given access to the folder?");
                    failure(FileFailureKind::Denied, &message)
                })?;
            self.sync_folder(WASI_MARKER);
            self.is_unmarked.set(false);
        }
        if folder.is_empty() || self.metadata(folder)?.is_none() {
            fs::create_dir_all(self.root.join(folder)).map_err(failure_of)?;
        }
        Ok(())
    }

    /// Not every runtime can sync a folder.
    fn sync_folder(&self, path: &str) {
        if !is_cache(path) {
            let _ = File::open(self.root.join(parent(path))).and_then(|folder| folder.sync_all());
        }
    }
}

/// The system's own stamps are coarse, and WASI has no change time, so a version could repeat.
fn write(file: &mut File, path: &str, data: &[u8]) -> io::Result<()> {
    file.write_all(data)?;
    file.set_modified(SystemTime::now())?;
    if is_cache(path) {
        Ok(())
    } else {
        file.sync_all()
    }
}

fn entry(path: &str, metadata: &Metadata) -> FileInfo {
    let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
    let nanos = modified.duration_since(UNIX_EPOCH).unwrap_or_default();
    FileInfo {
        path: path.to_owned(),
        size: metadata.len(),
        modified: millis(modified),
        version: format!("{}-{}", metadata.len(), nanos.as_nanos()),
    }
}

pub fn millis(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_millis() as i64
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn is_cache(path: &str) -> bool {
    let of_user = path.strip_prefix(USERS).and_then(|it| it.split_once('/'));
    of_user
        .map_or(path, |(_, inside)| inside)
        .starts_with("cache/")
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

pub fn failure(kind: FileFailureKind, message: &str) -> FileFailure {
    FileFailure {
        kind,
        message: message.to_owned(),
    }
}

fn failure_of(error: io::Error) -> FileFailure {
    let kind = match error.kind() {
        ErrorKind::NotFound => FileFailureKind::NotFound,
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => FileFailureKind::Denied,
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => FileFailureKind::NoSpace,
        _ => FileFailureKind::Other,
    };
    failure(kind, &error.to_string())
}
