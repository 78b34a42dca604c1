//! One connection with its locks. It leaves nothing in the server's session between transactions, so
//! a pooler may lend that session to anybody.
//!
//! Locks belong to a transaction, which stays open for as long as any is held. To commit a change
//! meanwhile, one message lends the locks to the session, commits, begins again and takes them back.
//! The server is never idle in between, which is the only moment at which a pooler would reassign it.

use std::time::Duration;

use tokio_postgres::Row;
use tokio_postgres::error::SqlState;

use super::address::Address;
use super::driver::{Driver, Statement};
use super::trouble::Trouble;

const FORMAT: i32 = 1;
/// The advisory lock under which the tables are made: "memwit" in ASCII.
const SCHEMA_LOCK: i64 = 0x6d65_6d77_6974;
/// With a reconnection, still under the component's default time limit, which would hide the cause.
const ANSWER_LIMIT: Duration = Duration::from_secs(15);

/// Plans keep to the indexes whatever the statistics say. The rest undoes server defaults that would
/// break the promises of `files`.
const BEGIN: &str = "begin isolation level read committed;
    set local enable_seqscan = off; set local enable_bitmapscan = off; set local jit = off;
    select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'";

/// The keep-alives free the locks of a machine that has vanished within about a minute. A job keeps
/// its lock while a model thinks. An error goes back to the savepoint, and so keeps the locks.
const HOLD: &str = "
    set local tcp_keepalives_idle = 30; set local tcp_keepalives_interval = 10; set local tcp_keepalives_count = 3;
    set local idle_in_transaction_session_timeout = 0;
    select set_config('transaction_timeout', '0', true) where current_setting('transaction_timeout', true) <> '0';
    savepoint held";

/// What one round trip does, in the order of its fields.
#[derive(Default)]
pub(super) struct Trip<'t> {
    /// If the tables are missing, nothing else of the trip happens.
    pub checks_format: bool,
    /// Statements that change only caches, so the trip goes on without them if they fail.
    pub incidental: &'t [Statement],
    /// Statements that take effect together or not at all.
    pub changes: &'t [Statement],
    pub is_durable: bool,
    pub unlock: &'t [i64],
    /// A lock to take, and how long to wait. The wait is in the server's queue, so that writers
    /// take their turns in order.
    pub lock: Option<(i64, Duration)>,
    pub reads: &'t [Statement],
}

#[derive(Default)]
pub(super) struct Answers {
    /// The rows of the first change.
    pub changed: Vec<Row>,
    /// The rows of each read.
    pub read: Vec<Vec<Row>>,
}

/// What a statement of a trip is for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Frame,
    Format,
    Incidental,
    Change,
    Unlock,
    Lock(i64),
    Read,
}

pub(super) struct Connection {
    driver: Driver,
    pub locks: Vec<i64>,
    has_tables: bool,
}

impl Connection {
    pub(super) fn open(address: &Address) -> Result<Self, Trouble> {
        Ok(Self {
            driver: Driver::connect(address)?,
            locks: Vec::new(),
            has_tables: false,
        })
    }

    pub(super) fn knows_tables(&self) -> bool {
        self.has_tables
    }

    pub(super) fn run(&mut self, trip: &Trip) -> Result<Answers, Trouble> {
        let frame = Frame::around(trip, &self.locks);
        let steps = frame.steps(trip);
        let statements: Vec<&Statement> = steps.iter().map(|(_, statement)| *statement).collect();
        let wait = trip.lock.map_or(Duration::ZERO, |(_, wait)| capped(wait));
        let outcomes = self.driver.send(&statements, wait + ANSWER_LIMIT)?;

        let mut answers = Answers::default();
        let mut changed = None;
        let mut format = None;
        let mut failure = None;
        for ((role, _), outcome) in steps.iter().zip(outcomes) {
            match (*role, outcome) {
                (_, Err(error)) => failure = failure.or(Some((*role, Trouble::from(error)))),
                (Role::Format, Ok(rows)) => format = Some(check_format(rows[0].try_get(0)?)),
                (Role::Change, Ok(rows)) => changed = changed.or(Some(rows)),
                (Role::Unlock, _) => self.locks.retain(|key| !trip.unlock.contains(key)),
                (Role::Lock(key), _) => self.locks.push(key),
                (Role::Read, Ok(rows)) => answers.read.push(rows),
                _ => {}
            }
        }
        answers.changed = changed.unwrap_or_default();
        if frame.end.is_some() {
            self.locks.clear();
        }
        if let Some((_, trouble)) = failure.take_if(|(_, trouble)| trouble.ends_session()) {
            return Err(trouble);
        }
        if failure.is_some() && frame.end.is_none() {
            self.roll_back()?;
        }
        self.has_tables |= format.transpose()?.is_some();
        match failure {
            None => Ok(answers),
            Some((Role::Format, trouble)) if trouble.is(&SqlState::UNDEFINED_TABLE) => Ok(answers),
            Some((Role::Incidental, _)) => self.run(&Trip {
                incidental: &[],
                ..*trip
            }),
            Some((_, trouble)) => Err(trouble),
        }
    }

    fn roll_back(&self) -> Result<(), Trouble> {
        let script = Statement::script(if self.locks.is_empty() {
            "rollback"
        } else {
            "rollback to savepoint held"
        });
        let answer = self.driver.send(&[&script], ANSWER_LIMIT)?.remove(0);
        answer.map(drop).map_err(|_| Trouble::Unlocked)
    }

    /// Runs a trip that takes a lock. Returns `None` if another still held it after the wait.
    pub(super) fn lock(&mut self, trip: &Trip) -> Result<Option<Answers>, Trouble> {
        match self.run(trip) {
            Err(trouble)
                if trouble.is(&SqlState::LOCK_NOT_AVAILABLE)
                    || trouble.is(&SqlState::T_R_DEADLOCK_DETECTED) =>
            {
                Ok(None)
            }
            answers => answers.map(Some),
        }
    }

    /// Runs a trip that only reads, and returns `None` if the tables are not there. It is an error
    /// if they have another format.
    pub(super) fn read(&mut self, trip: &Trip) -> Result<Option<Answers>, Trouble> {
        if self.has_tables {
            return self.run(trip).map(Some);
        }
        let checking = Trip {
            checks_format: true,
            reads: trip.reads,
            ..Trip::default()
        };
        let answers = self.run(&checking)?;
        Ok(self.has_tables.then_some(answers))
    }

    /// Always asks the server, and so also shows that the connection is alive.
    pub(super) fn has_tables(&mut self) -> Result<bool, Trouble> {
        Ok(self.read(&Trip::default())?.is_some())
    }

    pub(super) fn make_tables(&mut self) -> Result<(), Trouble> {
        if self.has_tables || self.has_tables()? {
            return Ok(());
        }
        let taking = Trip {
            lock: Some((SCHEMA_LOCK, ANSWER_LIMIT)),
            ..Trip::default()
        };
        if self.lock(&taking)?.is_none() {
            return Err(Trouble::Local(
                "another process is still making the tables; try again".into(),
            ));
        }
        let made = match self.has_tables() {
            Ok(false) => self
                .run(&Trip {
                    changes: &[Statement::script(include_str!("schema.sql"))],
                    is_durable: true,
                    ..Trip::default()
                })
                .map(drop),
            other => other.map(drop),
        };
        let unlocked = self.run(&Trip {
            unlock: &[SCHEMA_LOCK],
            ..Trip::default()
        });
        made.and(unlocked)?;
        self.has_tables = true;
        Ok(())
    }
}

fn check_format(found: Option<i32>) -> Result<(), Trouble> {
    match found {
        Some(FORMAT) => Ok(()),
        Some(newer) if newer > FORMAT => Err(Trouble::Local(format!(
            "its tables have format {newer}, and this memwit knows {FORMAT}; upgrade memwit"
        ))),
        _ => Err(Trouble::Local(
            "memwit.format holds no known version; restore it".into(),
        )),
    }
}

fn capped(wait: Duration) -> Duration {
    wait.min(Duration::from_millis(i32::MAX as u64))
}

/// The statements that a trip needs around its own.
struct Frame {
    begin: Option<Statement>,
    hurry: Option<Statement>,
    format: Option<Statement>,
    carry: Option<Statement>,
    lock: Option<(i64, Statement)>,
    end: Option<Statement>,
}

impl Frame {
    fn around(trip: &Trip, held: &[i64]) -> Self {
        let kept: Vec<i64> = held
            .iter()
            .copied()
            .filter(|key| !trip.unlock.contains(key))
            .collect();
        let writes = !trip.incidental.is_empty() || !trip.changes.is_empty();
        let stays_open = !kept.is_empty() || trip.lock.is_some();
        let each = |function: &str| {
            let calls: Vec<String> = kept
                .iter()
                .map(|key| format!("{function}({key})"))
                .collect();
            format!("select {}", calls.join(", "))
        };
        // After an error its first statement fails, so nothing is committed and no lock is lent.
        let carry = || {
            let [lend, take, release] = [
                "pg_advisory_lock",
                "pg_advisory_xact_lock",
                "pg_advisory_unlock",
            ]
            .map(each);
            Statement::script(format!(
                "{lend}; commit; {BEGIN}; {take}; {release}; {HOLD}"
            ))
        };
        let lock = |(key, wait): (i64, Duration)| {
            // A limit of 0 would mean none.
            let limit = capped(wait).as_millis().max(1);
            let script = format!(
                "set local statement_timeout = 0; set local lock_timeout = {limit}; select pg_advisory_xact_lock({key});
                set local statement_timeout to default; set local lock_timeout to default; {HOLD}"
            );
            (key, Statement::script(script))
        };
        Self {
            begin: held.is_empty().then(|| Statement::script(BEGIN)),
            hurry: (writes && !trip.is_durable)
                .then(|| Statement::script("set local synchronous_commit = off")),
            format: trip
                .checks_format
                .then(|| Statement::new("select max(version) from memwit.format", Vec::new())),
            carry: (stays_open && (writes || kept.len() < held.len())).then(carry),
            lock: trip.lock.map(lock),
            end: (!stays_open).then(|| Statement::script("commit")),
        }
    }

    fn steps<'s>(&'s self, trip: &'s Trip) -> Vec<(Role, &'s Statement)> {
        let mut steps = Vec::new();
        steps.extend(
            self.begin
                .iter()
                .chain(&self.hurry)
                .map(|it| (Role::Frame, it)),
        );
        steps.extend(self.format.iter().map(|it| (Role::Format, it)));
        steps.extend(trip.incidental.iter().map(|it| (Role::Incidental, it)));
        steps.extend(trip.changes.iter().map(|it| (Role::Change, it)));
        steps.extend(self.carry.iter().map(|it| (Role::Unlock, it)));
        steps.extend(self.lock.iter().map(|(key, it)| (Role::Lock(*key), it)));
        steps.extend(trip.reads.iter().map(|it| (Role::Read, it)));
        steps.extend(self.end.iter().map(|it| (Role::Frame, it)));
        steps
    }
}
