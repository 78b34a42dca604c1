//! One call's hold on a connection: its locks, and what may be tried again when it breaks.

use std::sync::Arc;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use super::Pool;
use super::connection::Connection;
use super::trouble::Trouble;
use crate::store::{Failure, LockName};

pub(super) struct Call {
    pool: Arc<Pool>,
    connection: Option<Connection>,
    locks: Vec<i64>,
    /// This is set once a lock is lost. Every later request of the call then fails.
    lost: Option<Failure>,
}

impl Call {
    pub(super) fn new(pool: Arc<Pool>) -> Self {
        Self {
            pool,
            connection: None,
            locks: Vec::new(),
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
            self.repeatable(|connection| connection.execute(""))?;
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
        if let Some(lost) = &self.lost {
            return Err(lost.clone());
        }
        let address = &self.pool.address;
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(address)
                .map_err(|trouble| trouble.failure("cannot connect to", address))?,
        };
        match request(&mut connection) {
            Err(trouble) if trouble.ends_session() => {
                let failure = trouble.failure("lost the connection to", address);
                self.lost = (!self.locks.is_empty()).then(|| failure.clone());
                Err(failure)
            }
            outcome => {
                self.connection = Some(connection);
                outcome.map_err(|trouble| trouble.failure("cannot use", address))
            }
        }
    }

    pub(super) fn take_lock(&mut self, name: &LockName, wait: Duration) -> Result<bool, Failure> {
        let key = self.key(name);
        let taken = self.repeatable(|connection| connection.lock(key, wait));
        match taken {
            Ok(true) => self.locks.push(key),
            // A cancelled wait may have been granted all the same.
            Err(_) if self.connection.is_some() => self.release(key),
            _ => {}
        }
        taken
    }

    pub(super) fn release_lock(&mut self, name: &LockName) {
        let key = self.key(name);
        if self.locks.contains(&key) {
            self.release(key);
        }
    }

    fn release(&mut self, key: i64) {
        if let Err(failure) = self.once(|connection| connection.unlock(key)) {
            // Ending the session is the other way to let go.
            self.connection = None;
            self.lost = Some(failure);
        }
        self.locks.retain(|&held| held != key);
    }

    /// This is part of the stored format: every memwit that shares a database must agree on it.
    fn key(&self, name: &LockName) -> i64 {
        xxh3_64(format!("memwit/{name}/{}", self.pool.address.workspace).as_bytes()).cast_signed()
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        while let Some(&key) = self.locks.last() {
            self.release(key);
        }
        if let Some(connection) = self.connection.take() {
            self.pool.keep(connection);
        }
    }
}
