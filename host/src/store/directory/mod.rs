//! A workspace in a directory.

mod folder;
mod listing;
mod locks;
mod platform;
mod split;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cap_std::fs::{Dir, Metadata, OpenOptions};

use self::folder::{Readers, Root, open_file, regular_file};
use self::locks::{Held, Temporary};
use super::{
    Condition, Entry, Excerpt, Failure, FailureKind, FilePath, Files, Link, LockName, Repository,
    Split, Store, Written,
};

/// A workspace in a directory, which the first write creates.
///
/// The store follows no symbolic link, the directory's own name included, and opens only regular
/// files.
#[derive(Debug, Clone)]
pub struct Directory {
    path: PathBuf,
    private_folder: Option<PathBuf>,
    repository: Option<Repository>,
}

impl Directory {
    /// Opens the workspace, and its private folder if it has a [`Link`] to one by now.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let alone = Self::alone(path);
        let private_folder = Link::of(&alone.path).and_then(|link| link.private_folder());
        let project = alone.path.parent().filter(|_| private_folder.is_none());
        Self {
            repository: project.and_then(Repository::around),
            private_folder,
            ..alone
        }
    }

    /// Opens this one folder, whatever it is linked to and whichever repository holds it.
    pub fn alone(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        // Without a trailing `/` or `/.`, which would make the system follow a link.
        let absolute = std::path::absolute(path).map(|path| path.components().collect());
        Self {
            path: absolute.unwrap_or_else(|_| path.to_owned()),
            private_folder: None,
            repository: None,
        }
    }

    /// Computes the version that a file with this metadata has.
    pub(crate) fn version_of(metadata: &std::fs::Metadata) -> String {
        platform::version(&Metadata::from_just_metadata(metadata.clone()))
    }

    /// Returns the directory's absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Store for Directory {
    fn begin(&self) -> Result<Box<dyn Files>, Failure> {
        let own = self.private_folder.as_ref().unwrap_or(&self.path);
        Ok(Box::new(Access::new(own, Readers::Owner).opened()?))
    }

    fn repository(&self) -> Option<&Repository> {
        self.repository.as_ref()
    }

    fn split(&self) -> Option<Split<'_>> {
        Some(Split {
            private_folder: self.private_folder.as_deref()?,
            shared_folder: &self.path,
        })
    }
}

struct Access {
    root: Root,
    held: HashMap<LockName, Held>,
    /// Cache files that stay open after a read. A search reads hundreds of ranges of a few.
    last_read: HashMap<FilePath, File>,
}

impl Access {
    fn new(path: &Path, readers: Readers) -> Self {
        Self {
            root: Root::new(path, readers),
            held: HashMap::new(),
            last_read: HashMap::new(),
        }
    }

    /// Fails now if the folder cannot be used at all.
    fn opened(mut self) -> Result<Self, Failure> {
        let opened = self.root.existing("");
        opened.map_err(|error| failure("open", self.root.path(), &error))?;
        Ok(self)
    }

    /// Renames a file, into the root of `other` if that is given.
    fn move_to(
        &mut self,
        path: &FilePath,
        mut other: Option<&mut Root>,
        target: &FilePath,
        only_if: &Condition,
    ) -> Result<(), Failure> {
        self.last_read.remove(path);
        self.attempt("move", path.as_str(), |root| {
            let (from, _) = find(root, path)?.ok_or_else(|| missing(path))?;
            let root = other.take().unwrap_or(root);
            check(
                &Condition::Absent,
                target,
                find(root, target)?.map(|(_, metadata)| metadata).as_ref(),
            )?;
            let to = root.created(split(target).0, !target.is_cache())?;
            check(only_if, path, regular_file(&from, split(path).1)?.as_ref())?;
            platform::rename_new(&from, split(path).1, &to, split(target).1)?;
            if !(path.is_cache() && target.is_cache()) {
                platform::sync_folder(&to)?;
                platform::sync_folder(&from)?;
            }
            Ok(())
        })
    }

    /// Runs `action`, and says in its failure what was being done to which file.
    fn attempt<T>(
        &mut self,
        verb: &str,
        path: &str,
        action: impl FnOnce(&mut Root) -> io::Result<T>,
    ) -> Result<T, Failure> {
        action(&mut self.root).map_err(|error| match error.downcast::<Failure>() {
            Ok(failure) => failure,
            Err(error) => failure(verb, &self.root.path().join(path), &error),
        })
    }
}

impl Files for Access {
    fn stat(&mut self, path: &FilePath) -> Result<Option<Entry>, Failure> {
        self.attempt("read", path.as_str(), |root| {
            let (folder, name) = split(path);
            let found = root.look(folder, name)?;
            Ok(found.map(|(_, metadata)| entry(path.to_string(), &metadata)))
        })
    }

    fn list(&mut self, folder: Option<&FilePath>, recursive: bool) -> Result<Vec<Entry>, Failure> {
        let folder = folder.map_or("", FilePath::as_str);
        self.attempt("list", folder, |root| {
            let mut entries = Vec::new();
            let mut waiting = vec![folder.to_owned()];
            while let Some(folder) = waiting.pop() {
                let Some(dir) = root.existing(&folder)? else {
                    continue;
                };
                let mut found = listing::list(&dir, &folder)?;
                entries.append(&mut found.files);
                waiting.extend(found.folders.into_iter().filter(|_| recursive));
            }
            // A stable sort merges the runs that are already in order.
            entries.sort_by(|a: &Entry, b| a.path.cmp(&b.path));
            Ok(entries)
        })
    }

    fn read(&mut self, path: &FilePath, offset: u64, length: u64) -> Result<Excerpt, Failure> {
        let open = self
            .last_read
            .remove(path)
            .and_then(platform::still_in_place);
        let (excerpt, file) = self.attempt("read", path.as_str(), |root| {
            let (file, metadata) = match open {
                Some(open) => open,
                None => {
                    let (folder, name) = split(path);
                    let (dir, _) = root.look(folder, name)?.ok_or_else(|| missing(path))?;
                    open_file(dir, name, OpenOptions::new().read(true))?
                }
            };
            let length = length.min(metadata.len().saturating_sub(offset));
            let content = platform::read_at(&file, offset, length)?;
            let entry = entry(path.to_string(), &metadata);
            Ok((Excerpt { content, entry }, file))
        })?;
        if cfg!(unix) && path.is_cache() && offset > 0 && self.last_read.len() < MOST_KEPT_OPEN {
            self.last_read.insert(path.clone(), file);
        }
        Ok(excerpt)
    }

    fn put(
        &mut self,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure> {
        self.attempt("write", path.as_str(), |root| {
            let (folder, name) = split(path);
            let durable = !path.is_cache();
            let old = find(root, path)?.map(|(_, metadata)| metadata);
            check(only_if, path, old.as_ref())?;
            // A rename would replace it all the same, against its owner's wish.
            if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
                return Err(io::Error::new(
                    ErrorKind::PermissionDenied,
                    "the file is read-only",
                ));
            }

            let dir = root.created(folder, durable)?;
            let mut temporary = Temporary::create(root)?;
            if let Some(old) = old {
                platform::copy_permissions(&old, &temporary.file);
            }
            temporary.file.write_all(data)?;
            // Inodes are reused and the system's own stamps are coarse, so a version could repeat.
            let _ = temporary.file.set_modified(SystemTime::now());
            if durable {
                temporary.file.sync_all()?;
            }

            let before = check(only_if, path, regular_file(&dir, name)?.as_ref())?;
            temporary.move_to(&dir, name, *only_if != Condition::Absent)?;
            let written = written(path, before, &temporary.file)?;
            if durable {
                platform::sync_folder(&dir)?;
            }
            Ok(written)
        })
    }

    fn append(
        &mut self,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure> {
        self.attempt("write", path.as_str(), |root| {
            let durable = !path.is_cache();
            let (dir, mut file, old) = open_to_append(root, path, only_if)?;
            let before = check(only_if, path, old.as_ref())?;
            file.write_all(data)?;
            let written = written(path, before, &file)?;
            if durable {
                file.sync_data()?;
                // An empty file may be what a writer left that died before it synced the folder.
                if old.is_none_or(|old| old.len() == 0) {
                    platform::sync_folder(&dir)?;
                }
            }
            Ok(written)
        })
    }

    fn rename(
        &mut self,
        path: &FilePath,
        target: &FilePath,
        only_if: &Condition,
    ) -> Result<(), Failure> {
        self.move_to(path, None, target, only_if)
    }

    fn remove(&mut self, path: &FilePath, only_if: &Condition) -> Result<(), Failure> {
        self.attempt("remove", path.as_str(), |root| {
            let (dir, metadata) = find(root, path)?.ok_or_else(|| missing(path))?;
            check(only_if, path, Some(&metadata))?;
            dir.remove_file(split(path).1)?;
            if !path.is_cache() {
                platform::sync_folder(&dir)?;
            }
            root.remove_empty(split(path).0, USERS);
            Ok(())
        })
    }

    fn lock(&mut self, name: &LockName, wait: Duration) -> Result<bool, Failure> {
        let path = format!("{}/{name}", locks::FOLDER);
        let Some(held) = self.attempt("write", &path, |root| Held::take(root, name, wait))? else {
            return Ok(false);
        };
        self.held.insert(name.clone(), held);
        Ok(true)
    }

    fn unlock(&mut self, name: &LockName) {
        self.held.remove(name);
    }

    fn folder_version(&mut self, folder: &FilePath) -> Result<Option<String>, Failure> {
        self.attempt("list", folder.as_str(), |root| {
            // Windows is late in updating a folder's time.
            let dir = root.existing(folder.as_str())?.filter(|_| cfg!(unix));
            let metadata = dir.map(|dir| dir.dir_metadata()).transpose()?;
            Ok(metadata.as_ref().map(platform::version))
        })
    }
}

/// Splits a path into its folder and file name.
fn split(path: &FilePath) -> (&str, &str) {
    path.as_str()
        .rsplit_once('/')
        .unwrap_or(("", path.as_str()))
}

/// Finds a file's folder and metadata, if it exists.
fn find(root: &mut Root, path: &FilePath) -> io::Result<Option<(Dir, Metadata)>> {
    let (folder, name) = split(path);
    let Some(dir) = root.existing(folder)? else {
        return Ok(None);
    };
    Ok(regular_file(&dir, name)?.map(|metadata| (dir, metadata)))
}

/// Returns the folder, the open file, and its metadata unless this call created it.
fn open_to_append(
    root: &mut Root,
    path: &FilePath,
    only_if: &Condition,
) -> io::Result<(Dir, File, Option<Metadata>)> {
    let (folder, name) = split(path);
    // Another program may create or move the file between the look and the open.
    let mut tries_left = 8;
    loop {
        let (dir, new) = match find(root, path)? {
            Some((dir, _)) => (dir, false),
            None => {
                check(only_if, path, None)?;
                (root.created(folder, !path.is_cache())?, true)
            }
        };
        match open_file(&dir, name, root.new_file().append(true).create_new(new)) {
            Ok((file, metadata)) => return Ok((dir, file, (!new).then_some(metadata))),
            Err(e)
                if tries_left > 0
                    && matches!(e.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) =>
            {
                tries_left -= 1;
            }
            Err(error) => return Err(error),
        }
    }
}

/// Returns the current version, if the condition holds.
fn check(
    only_if: &Condition,
    path: &FilePath,
    current: Option<&Metadata>,
) -> io::Result<Option<String>> {
    let version = current.map(platform::version);
    only_if
        .check(path, version.as_deref())
        .map_err(io::Error::other)?;
    Ok(version)
}

fn missing(path: &FilePath) -> io::Error {
    io::Error::other(Failure::not_found(path))
}

fn written(path: &FilePath, before: Option<String>, file: &File) -> io::Result<Written> {
    Ok(Written {
        before,
        after: entry(path.to_string(), &Metadata::from_file(file)?),
    })
}

fn entry(path: String, metadata: &Metadata) -> Entry {
    Entry {
        path,
        size: metadata.len(),
        modified: metadata
            .modified()
            .map_or(0, |at| crate::clock::millis(at.into_std())),
        version: platform::version(metadata),
    }
}

fn failure(verb: &str, path: &Path, error: &io::Error) -> Failure {
    let (kind, fix) = match error.kind() {
        ErrorKind::NotFound => (FailureKind::NotFound, ""),
        ErrorKind::AlreadyExists => (FailureKind::Conflict, ""),
        ErrorKind::InvalidFilename => (FailureKind::InvalidPath, ""),
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => (
            FailureKind::Denied,
            "; check its permissions and its folder's",
        ),
        // How `folder` refuses links and special files.
        ErrorKind::InvalidInput => (FailureKind::Denied, ""),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            (FailureKind::NoSpace, "; free some space and try again")
        }
        _ => (FailureKind::Other, ""),
    };
    Failure::new(
        kind,
        format!("cannot {verb} {}: {error}{fix}", path.display()),
    )
}

const MOST_KEPT_OPEN: usize = 24;

/// A folder below this one has a user's ID as its name.
const USERS: &str = "memory/users/";
