//! One call's hold on a connection: its locks, and what may be tried again when it breaks.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::Pool;
use super::connection::{Connection, Trip};
use super::driver::Statement;
use super::trouble::Trouble;
use crate::store::{Failure, LockName};

pub(super) struct Call {
    pool: Arc<Pool>,
    connection: Option<Connection>,

    /// Set once a lock is lost. Every later request of the call then fails.
    lost: Option<Failure>,
}

impl Call {
    pub(super) fn new(pool: Arc<Pool>) -> Self {
        Self {
            pool,
            connection: None,

            lost: None,
        }
    }

    pub(super) fn workspace(&self) -> String {
        self.pool.address.workspace.clone()
    }

    /// Runs a request that is safe to repeat. A connection that has waited may have been closed
    /// meanwhile, so it gets one more try on a new one, unless a lock went with the old.
    pub(super) fn repeatable<T>(
        &mut self,
        request: impl Fn(&mut Connection) -> Result<T, Trouble>,
    ) -> Result<T, Failure> {
        if self.connection.is_none() && self.lost.is_none() {
            self.connection = self.pool.idle().pop();
        }
        let waited = self.connection.is_some();
        match self.once(&request) {
            Err(_) if waited && self.connection.is_none() && self.lost.is_none() => {
                self.once(&request)
            }
            outcome => outcome,
        }
    }

    /// Runs a change. It is never repeated, since it may have taken effect.
    pub(super) fn change<T>(
        &mut self,
        request: impl FnOnce(&mut Connection) -> Result<T, Trouble>,
    ) -> Result<T, Failure> {
        if self.connection.is_none() {
            self.repeatable(Connection::has_tables)?;
        }
        self.once(request).map_err(|mut failure| {
            if self.connection.is_none() {
                failure
                    .message
                    .push_str(" (the last change may have been saved)");
            }
            failure
        })
    }

    fn once<T>(
        &mut self,
        request: impl FnOnce(&mut Connection) -> Result<T, Trouble>,
    ) -> Result<T, Failure> {
        self.check()?;
        let address = &self.pool.address;
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(address)
                .map_err(|trouble| trouble.failure("cannot connect to", address))?,
        };
        let had_locks = !connection.locks.is_empty();
        match request(&mut connection) {
            Err(trouble) if trouble.ends_session() => {
                let failure = trouble.failure("lost the connection to", address);
                self.lost = had_locks.then(|| failure.clone());
                Err(failure)
            }
            outcome => {
                self.connection = Some(connection);
                outcome.map_err(|trouble| trouble.failure("cannot use", address))
            }
        }
    }

    /// Fails once a lock has been lost.
    pub(super) fn check(&self) -> Result<(), Failure> {
        self.lost.clone().map_or(Ok(()), Err)
    }

    pub(super) fn knows_tables(&self) -> bool {
        self.connection
            .as_ref()
            .is_some_and(Connection::knows_tables)
    }

    /// Returns the keys of the locks that this call holds.
    pub(super) fn locks(&self) -> Vec<i64> {
        let held = self.connection.as_ref().map(|it| it.locks.clone());
        held.unwrap_or_default()
    }

    /// Lets go of locks, after the last changes to caches that were made under them.
    pub(super) fn release(&mut self, unlock: &[i64], incidental: &[Statement]) {
        let trip = Trip {
            incidental,
            unlock,
            ..Trip::default()
        };
        if let Err(failure) = self.once(|connection| connection.run(&trip)) {
            // Ending the session is the other way to let go.
            self.connection = None;
            self.lost = Some(failure);
        }
    }

    /// Derives a lock's advisory key. The formula is part of the stored format: every memwit that
    /// shares a database must agree on it.
    pub(super) fn key(&self, name: &LockName) -> i64 {
        xxh3_64(format!("memwit/{name}/{}", self.pool.address.workspace).as_bytes()).cast_signed()
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take_if(|it| it.locks.is_empty()) {
            self.pool.keep(connection);
        }
    }
}
