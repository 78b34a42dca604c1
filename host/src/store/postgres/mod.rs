//! Workspaces in a PostgreSQL database, for agents on many machines. See `docs/postgres.md`.
//!
//! A call's locks and its writes share one connection, so a call that has lost a lock cannot write.

mod address;
mod call;
mod connection;
mod driver;
mod files;
mod lookahead;
mod settings;
mod statements;
mod tls;
mod trouble;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::address::Address;
use self::call::Call;
use self::connection::Connection;
use self::files::Access;
use super::{Failure, Files, Store};

/// One workspace in a database. Clones share their connections.
#[derive(Clone)]
pub struct Postgres(Arc<Pool>);

impl Postgres {
    /// Takes `postgres://USER:PASSWORD@HOST:PORT/DATABASE?workspace=NAME`. It connects when it is
    /// first used, and makes its tables with the first write.
    pub fn new(url: &str) -> Result<Self, Failure> {
        Ok(Self(Arc::new(Pool {
            address: Address::parse(url)?,
            idle: Mutex::default(),
        })))
    }

    /// Whether `text` is meant as a PostgreSQL URL, valid or not.
    pub fn is_url(text: &str) -> bool {
        settings::after_scheme(text).is_some()
    }
}

impl Store for Postgres {
    fn begin(&self) -> Result<Box<dyn Files>, Failure> {
        Ok(Box::new(Access::new(Call::new(Arc::clone(&self.0)))))
    }

    fn is_distant(&self) -> bool {
        true
    }
}

/// Writes the URL without its password.
impl fmt::Display for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.address.fmt(f)
    }
}

impl fmt::Debug for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Postgres({self})")
    }
}

/// Connections between calls. They hold no lock.
struct Pool {
    address: Address,
    idle: Mutex<Vec<Connection>>,
}

impl Pool {
    const MAX_IDLE: usize = 16;

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keep(&self, connection: Connection) {
        let mut idle = self.idle();
        if idle.len() < Self::MAX_IDLE {
            idle.push(connection);
        }
    }
}
