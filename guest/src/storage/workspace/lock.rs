//! Each scope's write lock, and the locks of its model jobs.

use xxhash_rust::xxh3::xxh3_64;

use super::{Workspace, journal};
use crate::base::error::{Error, ErrorKind, Result};
use crate::storage::layout::{Folder, Scope};

const WRITE: &str = "write";
/// The lock of the job that runs the model of search by meaning.
pub const EMBED_LOCK: &str = "embed";
pub const WRITE_WAIT_MS: u32 = 30_000;
const EDIT_TRIES: usize = 10;
/// Number of names for each lock that all users share. That bounds the lock files, and none reveals
/// a user.
const USER_LOCKS: u64 = 4096;

fn lock_name(purpose: &str, scope: &Scope) -> String {
    match scope.user() {
        None => purpose.to_owned(),
        Some(user) => format!(
            "{purpose}-{:03x}",
            xxh3_64(user.as_str().as_bytes()) % USER_LOCKS
        ),
    }
}

/// Releases its lock when dropped, unless an outer guard holds it too.
pub struct Lock<'w> {
    ws: &'w Workspace<'w>,
    taken: Option<String>,
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        if let Some(name) = &self.taken {
            self.ws.call.locks.borrow_mut().retain(|held| held != name);
            self.ws.host.unlock(name);
        }
    }
}

impl Workspace<'_> {
    /// Takes the lock `name`, or returns `None` if another call still holds it after `wait_ms`.
    /// Taking a lock twice is fine.
    pub fn try_lock(&self, name: &str, wait_ms: u32) -> Result<Option<Lock<'_>>> {
        if self.holds(name) {
            return Ok(Some(Lock {
                ws: self,
                taken: None,
            }));
        }
        if !self
            .host
            .lock(name, wait_ms)
            .map_err(|failure| Error::storage("lock", "the workspace", failure))?
        {
            return Ok(None);
        }
        self.call.locks.borrow_mut().push(name.to_owned());
        Ok(Some(Lock {
            ws: self,
            taken: Some(name.to_owned()),
        }))
    }

    fn holds(&self, name: &str) -> bool {
        self.call.locks.borrow().iter().any(|held| held == name)
    }

    /// Takes the lock of one job in this scope, such as `compress`. Returns `None` if the job is
    /// running elsewhere.
    pub fn try_job_lock(&self, job: &str) -> Result<Option<Lock<'_>>> {
        self.job_lock_within(job, 0)
    }

    pub fn job_lock_within(&self, job: &str, wait_ms: u32) -> Result<Option<Lock<'_>>> {
        self.try_lock(&lock_name(job, &self.scope), wait_ms)
    }

    /// Takes a scope's write lock if it is free now, for writing a cache that must not outlive a
    /// purge.
    pub fn try_write_lock(&self, scope: &Scope) -> Option<Lock<'_>> {
        self.write_lock_within(scope, 0).ok().flatten()
    }

    /// Like [`Self::try_write_lock`], but waits up to `wait_ms`. Fails if the host does not let
    /// this caller write at all.
    pub fn write_lock_within(&self, scope: &Scope, wait_ms: u32) -> Result<Option<Lock<'_>>> {
        if *scope != self.scope && self.scope.user().is_some() || self.call.is_unmoved.get() {
            return Ok(None);
        }
        self.try_lock(&lock_name(WRITE, scope), wait_ms)
    }

    /// Limits how long this call waits for the write lock. After one wait in vain it waits no more.
    pub fn hurry(&self, patience_ms: u32) {
        self.call.patience_ms.set(Some(patience_ms));
    }

    /// Makes the write lock seem taken for the rest of this call, since a move could not begin.
    pub fn defer_writes(&self) {
        self.call.is_unmoved.set(true);
    }

    /// Takes the write lock alone, leaving an unfinished change as it is.
    pub fn lock_without_recovery(&self) -> Result<Lock<'_>> {
        self.patiently(self.patience_ms())
    }

    /// Takes the write lock and finishes any change that a crash interrupted. Never hold it across
    /// a model call.
    pub fn lock(&self) -> Result<Lock<'_>> {
        self.lock_within(self.patience_ms())
    }

    /// Like [`Self::lock`], but returns `None` if another holds the lock for longer than this call
    /// waits.
    pub fn lock_unless_busy(&self) -> Result<Option<Lock<'_>>> {
        match self.lock() {
            Err(error) if error.kind == ErrorKind::Busy && !error.conflict => {
                self.hurry(0);
                Ok(None)
            }
            taken => taken.map(Some),
        }
    }

    pub fn lock_within(&self, wait_ms: u32) -> Result<Lock<'_>> {
        if !self.holds_write_lock() {
            self.prefetch_listing(&self.scope.folder(Folder::Inbox), false);
        }
        let lock = self.patiently(wait_ms)?;
        journal::recover(self)?;
        Ok(lock)
    }

    fn patience_ms(&self) -> u32 {
        self.call.patience_ms.get().unwrap_or(WRITE_WAIT_MS)
    }

    fn patiently(&self, wait_ms: u32) -> Result<Lock<'_>> {
        self.write_lock_within(&self.scope, wait_ms)?.ok_or_else(|| {
            let message = format!(
                "another memwit has held the write lock for {} s; let it finish or end it, and try again",
                f64::from(wait_ms) / 1000.0
            );
            Error::new(ErrorKind::Busy, message)
        })
    }

    pub(super) fn holds_write_lock(&self) -> bool {
        self.holds(&lock_name(WRITE, &self.scope))
    }

    /// Runs `change` under the write lock, and again if a person saved one of its files meanwhile.
    /// It must read what it depends on inside, and be safe to repeat.
    pub fn write<T>(&self, mut change: impl FnMut() -> Result<T>) -> Result<T> {
        let _lock = self.lock()?;
        for _ in 1..EDIT_TRIES {
            match change() {
                Err(error) if error.conflict => {}
                done => return done,
            }
        }
        change()
    }
}
