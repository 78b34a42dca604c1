//! One session with the server, used synchronously and never waited on for ever.

use std::time::Duration;

use futures_util::future::{join_all, join3};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::JoinHandle;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Row};

use super::address::Address;
use super::plans::{Plans, Statement};
use super::trouble::Trouble;

const FORMAT: i32 = 1;
/// This is the advisory lock under which the tables are made: "memwit" in ASCII.
const SCHEMA_LOCK: i64 = 0x6d65_6d77_6974;
/// With a reconnection, still under the component's default time limit, which would hide the cause.
const ANSWER_LIMIT: Duration = Duration::from_secs(15);
const GOODBYE_LIMIT: Duration = Duration::from_millis(100);

/// The keep-alives free the locks of a machine that has vanished within about a minute. Plans keep
/// to the indexes, since one made for small tables is still in use when they have grown. The rest
/// undoes server defaults that would break the promises of `files`.
const SETTINGS: &str = "
    set tcp_keepalives_idle = 30; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 3;
    set enable_seqscan = off; set enable_bitmapscan = off; set jit = off;
    set default_transaction_isolation = 'read committed';
    select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'";

pub(super) struct Connection {
    client: Client,
    driver: Driver,
    plans: Plans,
    has_tables: bool,
}

impl Connection {
    pub(super) fn open(address: &Address) -> Result<Self, Trouble> {
        let tls = address.trust.connector().map_err(Trouble::Local)?;
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Trouble::Local(error.to_string()))?;
        let mut driver = Driver {
            runtime: Some(runtime),
            socket: None,
        };
        let (client, socket) = driver.wait(address.connect_limit(), async {
            let (client, socket) = address.config.connect(tls).await?;
            let socket = tokio::spawn(async { drop(socket.await) });
            client.batch_execute(SETTINGS).await?;
            Ok((client, socket))
        })?;
        driver.socket = Some(socket);
        Ok(Self {
            client,
            driver,
            plans: Plans::default(),
            has_tables: false,
        })
    }

    pub(super) fn execute(&self, sql: &str) -> Result<(), Trouble> {
        self.driver
            .wait(ANSWER_LIMIT, self.client.batch_execute(sql))
    }

    pub(super) fn query(&mut self, statement: Statement) -> Result<Vec<Row>, Trouble> {
        self.driver.wait(ANSWER_LIMIT, async {
            self.plans.note(&self.client, statement).await?;
            self.plans.run(&self.client, statement).await
        })
    }

    /// Gives the first statement's rows. All are sent at once, so the whole costs one round trip;
    /// if one fails, the server turns the commit into a rollback.
    pub(super) fn transaction(
        &mut self,
        durable: bool,
        statements: &[Statement],
    ) -> Result<Vec<Row>, Trouble> {
        let begin = if durable {
            "begin"
        } else {
            "begin; set local synchronous_commit = off"
        };
        self.driver.wait(ANSWER_LIMIT, async {
            for &statement in statements {
                self.plans.note(&self.client, statement).await?;
            }
            let body = statements
                .iter()
                .map(|&statement| self.plans.run(&self.client, statement));
            let (begun, answers, committed) = join3(
                self.client.batch_execute(begin),
                join_all(body),
                self.client.batch_execute("commit"),
            )
            .await;
            begun?;
            let answers = answers.into_iter().collect::<Result<Vec<_>, _>>()?;
            committed?;
            Ok(answers.into_iter().next().unwrap_or_default())
        })
    }

    /// Waits in the server's queue, so that writers take their turns in order.
    pub(super) fn lock(&self, key: i64, wait: Duration) -> Result<bool, Trouble> {
        let wait = wait.min(Duration::from_millis(i32::MAX as u64));
        // A limit of 0 would mean none.
        let limit = wait.as_millis().max(1);
        let sql = format!(
            "set local statement_timeout = 0; set local lock_timeout = {limit}; select pg_advisory_lock({key})"
        );
        match self
            .driver
            .wait(wait + ANSWER_LIMIT, self.client.batch_execute(&sql))
        {
            // The lock can be granted just as the time runs out.
            Err(trouble)
                if trouble.is(&SqlState::LOCK_NOT_AVAILABLE)
                    || trouble.is(&SqlState::T_R_DEADLOCK_DETECTED) =>
            {
                self.unlock(key).map(|()| false)
            }
            taken => taken.map(|()| true),
        }
    }

    pub(super) fn unlock(&self, key: i64) -> Result<(), Trouble> {
        self.execute(&format!("select pg_advisory_unlock({key})"))
    }

    /// Says whether the tables are there. It is an error if they have another format.
    pub(super) fn has_tables(&mut self) -> Result<bool, Trouble> {
        if self.has_tables {
            return Ok(true);
        }
        if self
            .query(("select where to_regclass('memwit.format') is not null", &[]))?
            .is_empty()
        {
            return Ok(false);
        }
        let formats = self.query(("select max(version) from memwit.format", &[]))?;
        match formats[0].try_get(0)? {
            Some(FORMAT) => self.has_tables = true,
            Some(newer) if newer > FORMAT => {
                let why = format!(
                    "its tables have format {newer}, and this memwit knows {FORMAT}; upgrade memwit"
                );
                return Err(Trouble::Local(why));
            }
            _ => {
                return Err(Trouble::Local(
                    "memwit.format holds no known version; restore it".into(),
                ));
            }
        }
        Ok(true)
    }

    pub(super) fn make_tables(&mut self) -> Result<(), Trouble> {
        if self.has_tables()? {
            return Ok(());
        }
        if !self.lock(SCHEMA_LOCK, ANSWER_LIMIT)? {
            return Err(Trouble::Local(
                "another process is still making the tables; try again".into(),
            ));
        }
        let made = match self.has_tables() {
            Ok(false) => self.execute(include_str!("schema.sql")),
            other => other.map(drop),
        };
        let unlocked = self.unlock(SCHEMA_LOCK);
        made.and(unlocked)
    }
}

/// Runs the asynchronous client while a caller waits, and at no other time.
struct Driver {
    runtime: Option<Runtime>,
    socket: Option<JoinHandle<()>>,
}

impl Driver {
    fn wait<T: Send>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, tokio_postgres::Error>> + Send,
    ) -> Result<T, Trouble> {
        let runtime = self
            .runtime
            .as_ref()
            .expect("only `drop` takes the runtime");
        let block = || runtime.block_on(async { tokio::time::timeout(limit, work).await });
        // Tokio will not block a thread of another runtime, which is where an application may call
        // from.
        let answer = match Handle::try_current() {
            Ok(_) => std::thread::scope(|scope| scope.spawn(block).join())
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => block(),
        };
        Ok(answer.map_err(|_| Trouble::Silent)??)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // With the client gone this says goodbye, without which the server logs an error.
        if let Some(socket) = self.socket.take() {
            let _ = self.wait(GOODBYE_LIMIT, async { Ok(socket.await) });
        }
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
