//! A lock made of `rename` alone.
//!
//! A lock is a folder with one empty file in it. That is named `free`, or after the time at which
//! its holder last showed that it lives. Taking, keeping and releasing the lock are each one rename
//! of that file, so of two rivals only one succeeds, and a holder learns that it was replaced.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use memwit_guest::host::{FileFailureKind, FileResult};

use super::{failure, failure_of, is_missing, millis};

const FREE: &str = "free";
/// A holder that has been silent for this long is taken for dead. The guest waits three times that.
const STALE_MS: u64 = 10_000;
/// So every use of a lease begins with nine of its ten seconds left.
const RENEW_MS: u64 = 1_000;
const POLL: Duration = Duration::from_millis(5);

pub struct Lease {
    file: PathBuf,
}

impl Lease {
    /// Takes the lease, calling `meanwhile` as it waits. Returns `None` if another still holds it
    /// after `wait`.
    pub fn take(
        home: &Path,
        wait: Duration,
        meanwhile: impl Fn() -> FileResult<()>,
    ) -> FileResult<Option<Self>> {
        let began = Instant::now();
        loop {
            if let Some(lease) = Self::try_take(home).map_err(failure_of)? {
                return Ok(Some(lease));
            }
            if began.elapsed() >= wait {
                return Ok(None);
            }
            meanwhile()?;
            thread::sleep(POLL);
        }
    }

    fn try_take(home: &Path) -> io::Result<Option<Self>> {
        let file = home.join(new_name());
        let is_taken = |other: &Path| match fs::rename(other, &file) {
            Err(error) if is_missing(&error) => Ok(false),
            renamed => renamed.map(|()| true),
        };
        if is_taken(&home.join(FREE))? {
            return Ok(Some(Self { file }));
        }
        let is_ours = match files_in(home).first() {
            Some(held) => age_ms(held) > STALE_MS && is_taken(held)?,
            None => create(&file)?,
        };
        Ok(is_ours.then(|| Self { file }))
    }

    /// Fails from the moment that another has taken it over.
    pub fn keep(&mut self) -> FileResult<()> {
        if age_ms(&self.file) < RENEW_MS {
            return Ok(());
        }
        let renewed = self.file.with_file_name(new_name());
        fs::rename(&self.file, &renewed).map_err(|_| {
            let message = "this call stood still for so long that another took its lock; try again";
            failure(FileFailureKind::Other, message)
        })?;
        self.file = renewed;
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let _ = fs::rename(&self.file, self.file.with_file_name(FREE));
    }
}

/// Makes the lock, held. A folder cannot be renamed onto one that has a file, so only one run does.
fn create(file: &Path) -> io::Result<bool> {
    let (Some(home), Some(name)) = (file.parent(), file.file_name()) else {
        return Ok(false);
    };
    let draft = home.with_file_name(name);
    fs::create_dir(&draft)?;
    File::create(draft.join(name))?;
    let is_made = fs::rename(&draft, home).is_ok();
    if !is_made {
        fs::remove_file(draft.join(name))?;
        fs::remove_dir(&draft)?;
    }
    Ok(is_made)
}

/// Makes a name from the time and a random part.
pub fn new_name() -> String {
    let now = SystemTime::now();
    format!("{}-{:016x}", millis(now), RandomState::new().hash_one(now))
}

/// Removes the files of this folder whose writers are taken for dead.
pub fn remove_stale(folder: &Path) {
    for file in files_in(folder) {
        if age_ms(&file) > STALE_MS {
            let _ = fs::remove_file(file);
        }
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries.map(|entry| entry.path());
    // A file manager may leave a file of its own, which is no second lease.
    files
        .filter(|file| file.ends_with(FREE) || time_of(file).is_some())
        .collect()
}

fn time_of(file: &Path) -> Option<i64> {
    file.file_name()?.to_str()?.split_once('-')?.0.parse().ok()
}

/// Counts either way, since the clock may have been set back.
fn age_ms(file: &Path) -> u64 {
    time_of(file).map_or(0, |time| time.abs_diff(millis(SystemTime::now())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take(home: &Path) -> Option<Lease> {
        Lease::take(home, Duration::ZERO, || Ok(())).unwrap()
    }

    fn age(lease: &mut Lease, by_ms: i64) {
        let then = millis(SystemTime::now()) - by_ms;
        let older = lease.file.with_file_name(format!("{then}-0"));
        fs::rename(&lease.file, &older).unwrap();
        lease.file = older;
    }

    #[test]
    fn a_holder_that_keeps_its_lease_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().join("write.lease");
        let mut first = take(&home).unwrap();
        age(&mut first, 60_000);
        first.keep().unwrap();
        assert!(take(&home).is_none());
        drop(first);
        assert!(take(&home).is_some());
    }

    #[test]
    fn a_replaced_holder_learns_of_it_and_releases_nothing() {
        // The second is a holder from before the clock was set back.
        for silence_ms in [60_000, -60_000] {
            let folder = tempfile::tempdir().unwrap();
            let home = folder.path().join("write.lease");
            let mut first = take(&home).unwrap();
            age(&mut first, silence_ms);
            let _second = take(&home).unwrap();
            assert!(first.keep().is_err());
            drop(first);
            assert!(take(&home).is_none());
        }
    }
}
