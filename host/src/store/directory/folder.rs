//! Reaching folders and files one name at a time, so that no symbolic link is followed.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::platform;

/// Who may read the files and folders that are made in a root.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    Owner,
    /// As far as the umask allows, since they are a project's files like any other.
    Anybody,
}

/// The workspace's own folder, which may not exist yet.
pub struct Root {
    path: PathBuf,
    dir: Option<Dir>,
    /// The folder of the last [`Self::look`], until anything else is done here.
    looked_in: Option<(String, Dir)>,
    readers: Readers,
}

impl Root {
    pub fn new(path: &Path, readers: Readers) -> Self {
        Self {
            path: path.to_owned(),
            dir: None,
            looked_in: None,
            readers,
        }
    }

    /// Returns the options with which a file is made here.
    pub fn new_file(&self) -> OpenOptions {
        platform::new_file(self.readers == Readers::Owner)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens the folder (`""` is the root), if it exists.
    pub fn existing(&mut self, folder: &str) -> io::Result<Option<Dir>> {
        self.looked_in = None;
        if self.dir.is_none() {
            self.dir = open_root(&self.path)?;
        }
        let Some(root) = &self.dir else {
            return Ok(None);
        };
        let mut dir = None;
        for name in folder.split_terminator('/') {
            dir = subfolder(dir.as_ref().unwrap_or(root), name.as_ref())?;
            if dir.is_none() {
                return Ok(None);
            }
        }
        dir.map_or_else(|| root.try_clone(), Ok).map(Some)
    }

    /// Finds a file that is only to be read. A run of such files in one folder opens that once.
    pub fn look(&mut self, folder: &str, name: &str) -> io::Result<Option<(&Dir, Metadata)>> {
        let mut metadata = match &self.looked_in {
            Some((last, dir)) if last == folder => regular_file(dir, name)?,
            _ => None,
        };
        // A file that seems to be missing may be in a folder that was made anew.
        if metadata.is_none()
            && let Some(dir) = self.existing(folder)?
        {
            metadata = regular_file(&dir, name)?;
            self.looked_in = Some((folder.to_owned(), dir));
        }
        Ok(self.looked_in.as_ref().map(|(_, dir)| dir).zip(metadata))
    }

    /// Removes `folder` and then its parents, for as long as they are empty and begin with `within`.
    pub fn remove_empty(&mut self, mut folder: &str, within: &str) {
        while folder.starts_with(within)
            && let Some((parent, name)) = folder.rsplit_once('/')
            && let Ok(Some(dir)) = self.existing(parent)
            && dir.remove_dir(name).is_ok()
        {
            folder = parent;
        }
    }

    /// Opens the folder, creating it and its parents if need be.
    pub fn created(&mut self, folder: &str, durable: bool) -> io::Result<Dir> {
        if let Some(dir) = self.existing(folder)? {
            return Ok(dir);
        }
        if folder.is_empty() {
            create_root(&self.path, self.readers)?;
        } else {
            let (parent, name) = folder.rsplit_once('/').unwrap_or(("", folder));
            let parent = self.created(parent, durable)?;
            match parent
                .create_dir_with(name, &platform::new_folder(self.readers == Readers::Owner))
            {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                _ if durable => platform::sync_folder(&parent)?,
                _ => {}
            }
        }
        self.existing(folder)?
            .ok_or_else(|| refusal(format!("{folder} is not a folder; move it away")))
    }
}

fn open_root(path: &Path) -> io::Result<Option<Dir>> {
    let ambient = |path| match Dir::open_ambient_dir(path, ambient_authority()) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    };
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        return ambient(path);
    };
    let Some(parent) = ambient(parent)? else {
        return Ok(None);
    };
    match subfolder(&parent, name.as_ref())? {
        None if parent.is_file(name) => {
            Err(refusal("it is a file, and a workspace is a folder".into()))
        }
        found => Ok(found),
    }
}

fn create_root(path: &Path, readers: Readers) -> io::Result<()> {
    let new = path
        .ancestors()
        .take_while(|folder| !folder.exists())
        .count();
    let (parent, name) = path
        .parent()
        .zip(path.file_name())
        .ok_or(ErrorKind::NotFound)?;
    std::fs::create_dir_all(parent)?;
    let parent = Dir::open_ambient_dir(parent, ambient_authority())?;
    match parent.create_dir_with(name, &platform::new_folder(readers == Readers::Owner)) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
        _ => {}
    }
    for parent in path.ancestors().skip(1).take(new) {
        // A parent that may be entered but not read cannot be synced, and is no reason to fail.
        let _ = Dir::open_ambient_dir(parent, ambient_authority())
            .and_then(|dir| platform::sync_folder(&dir));
    }
    Ok(())
}

/// Returns `None` if `name` is missing or is a regular file: either way no file lies below it.
fn subfolder(dir: &Dir, name: &Path) -> io::Result<Option<Dir>> {
    match dir.open_dir_nofollow(name) {
        Ok(found) => Ok(Some(found)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => match dir.symlink_metadata(name) {
            Ok(metadata) if metadata.is_file() => Ok(None),
            Ok(metadata) if !metadata.is_dir() => Err(irregular(name, &metadata)),
            _ => Err(error),
        },
    }
}

/// Returns the file's metadata, `None` if it is missing, and an error if it is not a regular file.
pub fn regular_file(dir: &Dir, name: &str) -> io::Result<Option<Metadata>> {
    match dir.symlink_metadata(name) {
        Ok(metadata) if metadata.is_file() => Ok(Some(metadata)),
        Ok(metadata) => Err(irregular(name.as_ref(), &metadata)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// Opens a regular file. It does not block, in case the name has just become a FIFO.
pub fn open_file(dir: &Dir, name: &str, options: &mut OpenOptions) -> io::Result<(File, Metadata)> {
    let file = dir.open_with(name, options.follow(FollowSymlinks::No).nonblock(true))?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(irregular(name.as_ref(), &metadata));
    }
    Ok((file.into_std(), metadata))
}

fn irregular(name: &Path, metadata: &Metadata) -> io::Error {
    let why = if metadata.is_symlink() {
        "is a symbolic link, which memwit never follows; put the real thing in its place"
    } else {
        "is not a regular file; move it away"
    };
    refusal(format!("{} {why}", name.display()))
}

fn refusal(message: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, message)
}
