//! The PostgreSQL store, against the server that `.ci/postgres` starts.

mod address;
mod connection;
mod libpq;
mod pooler;
mod round_trips;
mod schema;
mod store;
mod writers;

use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use memwit::store::{Files, Postgres, Store};

use crate::store_contract::{path, read};
use crate::support::{Execute, repository};

fn variable(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set; run this test through .ci/postgres"))
}

/// A new, empty database.
pub struct Database {
    pub url: String,
}

impl Database {
    pub fn new() -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let server = Self {
            url: variable("MEMWIT_TEST_POSTGRES"),
        };
        let name = format!(
            "test_{}_{}",
            std::process::id(),
            MADE.fetch_add(1, Ordering::Relaxed)
        );
        server.sql(&format!("create database {name}"));
        Self {
            url: format!("{}/{name}", server.url.rsplit_once('/').unwrap().0),
        }
    }

    /// The same database behind PgBouncer, which has four sessions to lend for a transaction each.
    pub fn pooled(&self) -> Self {
        let pooler = variable("MEMWIT_TEST_POOLER");
        let [(server, _), (_, name)] =
            [&pooler, &self.url].map(|url| url.rsplit_once('/').unwrap());
        Self {
            url: format!("{server}/{name}"),
        }
    }

    /// The pooler lends its sessions in turn, so these are all of them.
    pub fn assert_sessions_are_clean(&self) {
        let left = "select (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid())
            + (select count(*) from pg_prepared_statements)
            + (select count(*) from pg_settings where source = 'session' and context = 'user'
                and name not in ('application_name', 'client_encoding') and name not like 'transaction%')";
        for _ in 0..8 {
            assert_eq!(self.sql(left), "0");
        }
    }

    pub fn workspace_url(&self, name: &str) -> String {
        format!("{}?workspace={name}", self.url)
    }

    pub fn store(&self) -> Postgres {
        Postgres::new(&self.url).unwrap()
    }

    fn files(&self) -> Box<dyn Files> {
        self.store().begin().unwrap()
    }

    pub fn password(&self) -> &str {
        self.url.split([':', '@']).nth(2).unwrap()
    }

    #[track_caller]
    fn sql(&self, sql: &str) -> String {
        Command::new("psql")
            .args(["-XAtq", "-c", sql, &self.url])
            .execute()
            .ok()
            .stdout
            .trim()
            .to_owned()
    }

    /// Ends memwit's sessions, as a restart or a firewall would.
    fn disconnect(&self) {
        let ours = "datname = current_database() and application_name = 'memwit'";
        self.sql(&format!(
            "select pg_terminate_backend(pid, 30000) from pg_stat_activity where {ours}"
        ));
    }
}

/// Kills the server with no warning, and returns once it is back.
fn crash() {
    assert!(
        Command::new(repository(".ci/postgres"))
            .arg("--crash")
            .status()
            .unwrap()
            .success()
    );
}
