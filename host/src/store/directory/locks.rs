//! The host's own folder in a workspace: lock files, and the temporary files of `put`.

use std::fs::{File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::thread;
use std::time::{Duration, Instant};

use cap_std::fs::{Dir, OpenOptions};

use super::folder::{Root, open_file, regular_file};
use super::platform;
use crate::store::LockName;

pub const FOLDER: &str = "state/locks";

/// The file on which whoever has a temporary file holds a shared lock. The dot keeps it apart from
/// the named locks.
const GUARD: &str = "put.guard";
const SWEEPING_LOCK: &str = "write";
const TEMPORARY_PREFIX: &str = "put.tmp-";
const LONGEST_PAUSE: Duration = Duration::from_millis(4);

/// A lock on an open file. Each lock opens the file anew, so it also excludes other threads of this
/// process.
pub struct Held(File);

impl Held {
    pub fn take(root: &mut Root, name: &LockName, wait: Duration) -> io::Result<Option<Self>> {
        let dir = root.created(FOLDER, true)?;
        let held = Self::poll(lock_file(&dir, name.as_str())?, File::try_lock, wait)?;
        // The folder has a file for each lock, so listing it for a user's would grow with the users.
        if held.is_some() && name.as_str() == SWEEPING_LOCK {
            // Tidying up is never worth failing a write for.
            let _ = sweep(&dir);
        }
        Ok(held)
    }

    /// The system has no lock with a timeout.
    fn poll(
        file: File,
        try_lock: fn(&File) -> Result<(), TryLockError>,
        wait: Duration,
    ) -> io::Result<Option<Self>> {
        let began = Instant::now();
        let mut pause = Duration::from_micros(250);
        loop {
            match try_lock(&file) {
                Ok(()) => return Ok(Some(Self(file))),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if began.elapsed() >= wait => return Ok(None),
                Err(TryLockError::WouldBlock) => thread::sleep(pause),
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread has just forked holds a copy.
        let _ = self.0.unlock();
    }
}

fn lock_file(dir: &Dir, name: &str) -> io::Result<File> {
    regular_file(dir, name)?;
    Ok(open_file(
        dir,
        name,
        OpenOptions::new().read(true).write(true).create(true),
    )?
    .0)
}

/// Removes the temporary files of writers that were killed.
fn sweep(dir: &Dir) -> io::Result<()> {
    let names = dir
        .entries()?
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let left: Vec<_> = names
        .filter(|name| name.starts_with(TEMPORARY_PREFIX))
        .collect();
    if !left.is_empty()
        && let Some(_alone) = Held::poll(lock_file(dir, GUARD)?, File::try_lock, Duration::ZERO)?
    {
        for name in left {
            let _ = dir.remove_file(name);
        }
    }
    Ok(())
}

/// A new file that is removed unless it is moved into place.
pub struct Temporary {
    pub file: File,
    dir: Dir,
    name: Option<String>,
    _guard: Held,
}

impl Temporary {
    pub fn create(root: &mut Root) -> io::Result<Self> {
        let dir = root.created(FOLDER, true)?;
        let guard = Held::poll(
            lock_file(&dir, GUARD)?,
            File::try_lock_shared,
            Duration::from_secs(10),
        )?
        .ok_or_else(|| {
            io::Error::new(
                ErrorKind::TimedOut,
                format!("{FOLDER}/{GUARD} stays locked"),
            )
        })?;
        let name = format!(
            "{TEMPORARY_PREFIX}{:016x}",
            RandomState::new().hash_one(std::process::id())
        );
        let (file, _) = open_file(&dir, &name, root.new_file().write(true).create_new(true))?;
        Ok(Self {
            file,
            dir,
            name: Some(name),
            _guard: guard,
        })
    }

    pub fn move_to(&mut self, dir: &Dir, target: &str, replace: bool) -> io::Result<()> {
        match &self.name {
            Some(name) if replace => self.dir.rename(name, dir, target)?,
            Some(name) => platform::rename_new(&self.dir, name, dir, target)?,
            None => return Err(ErrorKind::NotFound.into()),
        }
        self.name = None;
        Ok(())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            let _ = self.dir.remove_file(name);
        }
    }
}
