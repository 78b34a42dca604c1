//! The methods of `files`, each in one round trip at most. A trip also takes along what the call
//! expects to read, and its changes to caches, which need not be waited for.

use std::mem;
use std::time::{Duration, SystemTime};

use tokio_postgres::Row;
use tokio_postgres::error::SqlState;

use super::call::Call;
use super::connection::{Connection, Trip};
use super::driver::Statement;
use super::lookahead::{Found, Lookahead};
use super::statements::{self, Mode, Span, entry, new_version};
use super::trouble::Trouble;
use crate::store::{
    Condition, Entry, Excerpt, Expected, Failure, FailureKind, FilePath, Files, LockName, Written,
};

/// The protocol's limit is 1 GiB for a whole message.
const MAX_WRITE_BYTES: usize = 512 << 20;
/// A larger change to a cache, or one after so many statements, is sent at once.
const DEFERRED_BYTES: usize = 64 << 10;
const DEFERRED_STATEMENTS: usize = 24;

pub(super) struct Access {
    call: Call,
    workspace: String,
    ahead: Lookahead,
    deferred: Vec<Statement>,
}

impl Files for Access {
    fn stat(&mut self, path: &FilePath) -> Result<Option<Entry>, Failure> {
        Ok(self.excerpt(path, 0, 0)?.map(|excerpt| excerpt.entry))
    }

    fn list(&mut self, folder: Option<&FilePath>, recursive: bool) -> Result<Vec<Entry>, Failure> {
        if let Some(folder) = folder.filter(|it| self.ahead.awaits_listing(it, recursive)) {
            if self.ahead.listing(folder, recursive).is_none() {
                self.select(None)?;
            }
            return Ok(self.ahead.listing(folder, recursive).unwrap_or_default());
        }
        let rows = self.select(Some(statements::list(&self.workspace, folder, recursive)))?;
        Ok(rows.iter().map(entry).collect())
    }

    fn read(&mut self, path: &FilePath, offset: u64, length: u64) -> Result<Excerpt, Failure> {
        self.excerpt(path, offset, length)?
            .ok_or_else(|| Failure::not_found(path))
    }

    fn put(
        &mut self,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure> {
        match self.defer(path, data, only_if) {
            Some(written) => Ok(written),
            None => self.write(Mode::Put, path, data, only_if),
        }
    }

    fn append(
        &mut self,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure> {
        self.write(Mode::Append, path, data, only_if)
    }

    fn rename(
        &mut self,
        path: &FilePath,
        target: &FilePath,
        only_if: &Condition,
    ) -> Result<(), Failure> {
        let statement = statements::rename(&self.workspace, path, target, only_if);
        if self.change(&[path, target], &[statement], false)?.is_some() {
            return Ok(());
        }
        self.require(path, only_if)?;
        Err(Failure::new(
            FailureKind::Conflict,
            format!("{target} already exists"),
        ))
    }

    fn remove(&mut self, path: &FilePath, only_if: &Condition) -> Result<(), Failure> {
        let statement = statements::remove(&self.workspace, path, only_if);
        if self.change(&[path], &[statement], false)?.is_some() {
            return Ok(());
        }
        self.require(path, only_if)?;
        Err(changed(path))
    }

    fn lock(&mut self, name: &LockName, wait: Duration) -> Result<bool, Failure> {
        let lock = Some((self.call.key(name), wait));
        self.ahead.doubt_all();
        let reads = self.ahead.requests(&self.workspace);
        let incidental = mem::take(&mut self.deferred);
        let taken = self.call.repeatable(|connection| {
            let can_read = connection.knows_tables();
            let trip = Trip {
                incidental: &incidental,
                lock,
                reads: if can_read { &reads } else { &[] },
                ..Trip::default()
            };
            Ok(connection
                .lock(&trip)?
                .map(|answers| can_read.then_some(answers.read)))
        })?;
        let is_taken = taken.is_some();
        if let Some(answers) = taken.flatten() {
            self.ahead.receive(answers);
        }
        Ok(is_taken)
    }

    fn unlock(&mut self, name: &LockName) {
        let key = self.call.key(name);
        if self.call.locks().contains(&key) {
            self.call.release(&[key], &mem::take(&mut self.deferred));
        }
    }

    fn expect(&mut self, read: Expected) {
        self.ahead.expect(read);
    }
}

impl Access {
    pub(super) fn new(call: Call) -> Self {
        Self {
            workspace: call.workspace(),
            call,
            ahead: Lookahead::default(),
            deferred: Vec::new(),
        }
    }

    fn excerpt(
        &mut self,
        path: &FilePath,
        offset: u64,
        length: u64,
    ) -> Result<Option<Excerpt>, Failure> {
        self.call.check()?;
        if self.ahead.read(path, offset, length).is_none() && self.ahead.awaits(path) {
            self.select(None)?;
        }
        if let Some(known) = self.ahead.read(path, offset, length) {
            return Ok(known);
        }
        let span = Span {
            offset: Some(offset),
            length,
        };
        let rows = self.select(Some(statements::read(&self.workspace, &[(path, span, "")])))?;
        let found = rows.first().map(Found::of);
        self.ahead
            .compare(path, found.as_ref().map(|found| &found.entry));
        Ok(found.map(|Found { entry, content, .. }| Excerpt { content, entry }))
    }

    /// Fetches what is expected, and returns the rows of one more read. A database without the
    /// tables holds no file, and reading does not make them.
    fn select(&mut self, own: Option<Statement>) -> Result<Vec<Row>, Failure> {
        let mut reads = self.ahead.requests(&self.workspace);
        let expected = reads.len();
        reads.extend(own);
        let trip = Trip {
            incidental: &mem::take(&mut self.deferred),
            reads: &reads,
            ..Trip::default()
        };
        let answers = self.call.repeatable(|connection| connection.read(&trip))?;
        let mut answers = answers.map(|answers| answers.read).unwrap_or_default();
        let own = answers.split_off(expected.min(answers.len())).pop();
        self.ahead.receive(answers);
        Ok(own.unwrap_or_default())
    }

    /// Changes the files at `paths`, and returns the first statement's row if it has one. A rename
    /// onto a file has none.
    fn change(
        &mut self,
        paths: &[&FilePath],
        changes: &[Statement],
        makes_tables: bool,
    ) -> Result<Option<Row>, Failure> {
        paths.iter().for_each(|path| self.ahead.doubt(path));
        let trip = Trip {
            incidental: &mem::take(&mut self.deferred),
            changes,
            is_durable: !paths.iter().all(|path| path.is_cache()),
            reads: &self.ahead.requests(&self.workspace),
            ..Trip::default()
        };
        let run = |connection: &mut Connection| -> Result<_, Trouble> {
            if makes_tables {
                connection.make_tables()?;
            } else if !connection.knows_tables() && !connection.has_tables()? {
                return Ok(None);
            }
            match connection.run(&trip) {
                Err(trouble) if !makes_tables && trouble.is(&SqlState::UNIQUE_VIOLATION) => {
                    Ok(None)
                }
                answers => answers.map(Some),
            }
        };
        let Some(mut answers) = self.call.change(run)? else {
            return Ok(None);
        };
        self.ahead.receive(answers.read);
        Ok(answers.changed.pop())
    }

    /// Fails unless the file exists and meets the condition.
    fn require(&mut self, path: &FilePath, only_if: &Condition) -> Result<(), Failure> {
        let entry = self.stat(path)?.ok_or_else(|| Failure::not_found(path))?;
        only_if.check(path, Some(&entry.version))
    }

    /// Leaves the replacing of a small cache to the next trip, if the file is known.
    fn defer(&mut self, path: &FilePath, data: &[u8], only_if: &Condition) -> Option<Written> {
        let may_wait = path.is_cache()
            && *only_if == Condition::Always
            && data.len() <= DEFERRED_BYTES
            && self.deferred.len() < DEFERRED_STATEMENTS
            && self.call.knows_tables();
        let before = self.ahead.read(path, 0, 0).filter(|_| may_wait)?;
        let after = Entry {
            path: path.to_string(),
            size: data.len() as u64,
            modified: crate::clock::millis(SystemTime::now()),
            version: new_version(),
        };
        self.deferred.extend(statements::write(
            &self.workspace,
            Mode::Put,
            path,
            data,
            only_if,
            &after.version,
        ));
        self.ahead.replace(path, &after, data);
        Some(Written {
            before: before.map(|excerpt| excerpt.entry.version),
            after,
        })
    }

    fn write(
        &mut self,
        mode: Mode,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure> {
        if data.len() > MAX_WRITE_BYTES {
            return Err(Failure::new(
                FailureKind::NoSpace,
                format!("{path}: one write may hold 512 MiB at most"),
            ));
        }
        let changes = statements::write(&self.workspace, mode, path, data, only_if, &new_version());
        let Some(row) = self.change(&[path], &changes, true)? else {
            only_if.check(path, self.stat(path)?.map(|entry| entry.version).as_deref())?;
            return Err(changed(path));
        };
        Ok(Written {
            before: row.get(4),
            after: entry(&row),
        })
    }
}

impl Drop for Access {
    fn drop(&mut self) {
        let locks = self.call.locks();
        if !locks.is_empty() || !self.deferred.is_empty() {
            self.call.release(&locks, &self.deferred);
        }
    }
}

fn changed(path: &FilePath) -> Failure {
    Failure::new(
        FailureKind::Conflict,
        format!("{path} was changed meanwhile"),
    )
}
