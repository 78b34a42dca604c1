//! The methods of `files` as SQL. In every statement `$1` is the workspace and `$2` the path.

use std::time::Duration;

use tokio_postgres::Row;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use uuid::Uuid;

use super::call::Call;
use super::plans::Statement;
use crate::store::{
    Condition, Entry, Excerpt, Failure, FailureKind, FilePath, Files, LockName, Written,
};

/// A ranged read unpacks at most this much too many at either end.
const CHUNK_BYTES: usize = 32 << 10;
/// The protocol's limit is 1 GiB for a whole message.
const MAX_WRITE_BYTES: usize = 512 << 20;

const ENTRY: &str = "path, size, floor(extract(epoch from modified) * 1000)::bigint, version::text";
const THE_FILE: &str = "workspace = $1 and path = $2";

/// Bytes `$3` to `$4` of file `f`: the chunk that holds the first, and those after it.
const RANGE: &str = "
    select string_agg(
        substr(data, greatest($3 - start, 0)::int + 1, (least($4, start + length(data)) - greatest($3, start))::int),
        '' order by start)
    from memwit.chunks
    where file = f.id and $3 < f.size and start < $4 and start >= (
        select start from memwit.chunks where file = f.id and start <= $3 order by start desc limit 1)";

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Put,
    Append,
}

impl Files for Call {
    fn stat(&mut self, path: &FilePath) -> Result<Option<Entry>, Failure> {
        let sql = format!("select {ENTRY} from memwit.files where {THE_FILE}");
        let rows = self.select((&sql, &[text(&self.workspace()), text(&path.as_str())]))?;
        Ok(rows.first().map(entry))
    }

    fn list(&mut self, folder: Option<&FilePath>, recursive: bool) -> Result<Vec<Entry>, Failure> {
        let prefix = folder
            .map(|folder| format!("{folder}/"))
            .unwrap_or_default();
        // `0` is the character after `/`, so this is a range of the index.
        let below = if folder.is_some() {
            "and path > $2 and path < rtrim($2, '/') || '0'"
        } else {
            ""
        };
        let direct = if recursive {
            ""
        } else {
            "and strpos(substr(path, length($2) + 1), '/') = 0"
        };
        let sql = format!("select {ENTRY} from memwit.files where workspace = $1 {below} {direct}");
        Ok(self
            .select((&sql, &[text(&self.workspace()), text(&prefix)]))?
            .iter()
            .map(entry)
            .collect())
    }

    fn read(&mut self, path: &FilePath, offset: u64, length: u64) -> Result<Excerpt, Failure> {
        let [from, to] =
            [offset, offset.saturating_add(length)].map(|at| at.try_into().unwrap_or(i64::MAX));
        let sql = format!("select {ENTRY}, ({RANGE}) from memwit.files f where {THE_FILE}");
        let workspace = self.workspace();
        let name = path.as_str();
        let rows = self.select((
            &sql,
            &[
                text(&workspace),
                text(&name),
                (&from, Type::INT8),
                (&to, Type::INT8),
            ],
        ))?;
        let row = rows.first().ok_or_else(|| Failure::not_found(path))?;
        Ok(Excerpt {
            content: row.get::<_, Option<_>>(4).unwrap_or_default(),
            entry: entry(row),
        })
    }

    fn put(
        &mut self,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure> {
        self.write(Mode::Put, path, data, only_if)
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
        let sql = format!(
            "update memwit.files set path = $4, version = $5::uuid where {THE_FILE} and path <> $4 and {} returning id",
            holds(only_if)
        );
        let workspace = self.workspace();
        let name = path.as_str();
        let to = target.as_str();
        let version = new_version();
        let wanted = wanted(only_if);
        let parameters = [
            text(&workspace),
            text(&name),
            text(&wanted),
            text(&to),
            text(&version),
        ];
        if self.alter(!(path.is_cache() && target.is_cache()), (&sql, &parameters))? {
            return Ok(());
        }
        self.expect(path, only_if)?;
        Err(Failure::new(
            FailureKind::Conflict,
            format!("{target} already exists"),
        ))
    }

    fn remove(&mut self, path: &FilePath, only_if: &Condition) -> Result<(), Failure> {
        let sql = format!(
            "delete from memwit.files where {THE_FILE} and {} returning id",
            holds(only_if)
        );
        let workspace = self.workspace();
        let name = path.as_str();
        let wanted = wanted(only_if);
        if self.alter(
            !path.is_cache(),
            (&sql, &[text(&workspace), text(&name), text(&wanted)]),
        )? {
            return Ok(());
        }
        self.expect(path, only_if)?;
        Err(changed(path))
    }

    fn lock(&mut self, name: &LockName, wait: Duration) -> Result<bool, Failure> {
        self.take_lock(name, wait)
    }

    fn unlock(&mut self, name: &LockName) {
        self.release_lock(name);
    }
}

impl Call {
    /// A database without the tables holds no file, and reading does not make them.
    fn select(&mut self, statement: Statement) -> Result<Vec<Row>, Failure> {
        self.repeatable(|connection| {
            if connection.has_tables()? {
                connection.query(statement)
            } else {
                Ok(Vec::new())
            }
        })
    }

    /// Says whether a statement about an existing file changed it.
    fn alter(&mut self, durable: bool, statement: Statement) -> Result<bool, Failure> {
        self.change(|connection| {
            if !connection.has_tables()? {
                return Ok(false);
            }
            match connection.transaction(durable, &[statement]) {
                Err(trouble) if trouble.is(&SqlState::UNIQUE_VIOLATION) => Ok(false),
                rows => Ok(!rows?.is_empty()),
            }
        })
    }

    /// Fails unless the file exists and meets the condition.
    fn expect(&mut self, path: &FilePath, only_if: &Condition) -> Result<(), Failure> {
        let entry = self.stat(path)?.ok_or_else(|| Failure::not_found(path))?;
        only_if.check(path, Some(&entry.version))
    }

    /// The first statement locks the file's row and stamps it with a new version, `$4`, if the
    /// condition holds. The others touch only a file with that stamp. They are separate because a
    /// statement that has waited for a row does not see the chunks written meanwhile.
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
        let size = if mode == Mode::Put {
            "$5"
        } else {
            "f.size + $5"
        };
        let update = format!(
            "set size = {size}, modified = clock_timestamp(), previous = f.version, version = $4::uuid"
        );
        let insert = "insert into memwit.files as f (workspace, path, size, modified, version)
            values ($1, $2, $5, clock_timestamp(), $4::uuid) on conflict (workspace, path)";
        let stamp = match only_if {
            Condition::Always => format!("{insert} do update {update}"),
            Condition::Absent => format!("{insert} do nothing"),
            Condition::Version(_) => {
                format!(
                    "update memwit.files f {update} where {THE_FILE} and {}",
                    holds(only_if)
                )
            }
        };
        let stamp = format!("{stamp} returning {ENTRY}, previous::text");
        let stamped = format!("{THE_FILE} and version = $4::uuid");
        let clear = format!(
            "delete from memwit.chunks where file = (select id from memwit.files where {stamped})"
        );
        let fill = format!(
            "insert into memwit.chunks select id, size - $5 + at, substr($6, at + 1, {CHUNK_BYTES})
            from memwit.files, generate_series(0, length($6) - 1, {CHUNK_BYTES}) at where {stamped}"
        );

        let workspace = self.workspace();
        let name = path.as_str();
        let wanted = wanted(only_if);
        let version = new_version();
        let length = data.len() as i64;
        let all = [
            text(&workspace),
            text(&name),
            text(&wanted),
            text(&version),
            (&length, Type::INT8),
            (&data, Type::BYTEA),
        ];
        let mut statements: Vec<Statement> = vec![(&stamp, &all[..5]), (&fill, &all)];
        if mode == Mode::Put {
            statements.insert(1, (&clear, &all[..4]));
        }
        let rows = self.change(|connection| {
            connection.make_tables()?;
            connection.transaction(!path.is_cache(), &statements)
        })?;
        let Some(row) = rows.first() else {
            only_if.check(path, self.stat(path)?.map(|entry| entry.version).as_deref())?;
            return Err(changed(path));
        };
        Ok(Written {
            before: row.get(4),
            after: entry(row),
        })
    }
}

/// Gives the condition as SQL about a file that exists, where `$3` is [`wanted`].
fn holds(only_if: &Condition) -> &'static str {
    match only_if {
        Condition::Always => "true",
        Condition::Absent => "false",
        Condition::Version(_) => "version::text = $3",
    }
}

/// What is not a UUID matches no file, and may not even be valid as SQL text.
fn wanted(only_if: &Condition) -> &str {
    match only_if {
        Condition::Version(version) if Uuid::try_parse(version).is_ok() => version,
        _ => "",
    }
}

fn new_version() -> String {
    Uuid::new_v4().to_string()
}

fn changed(path: &FilePath) -> Failure {
    Failure::new(
        FailureKind::Conflict,
        format!("{path} was changed meanwhile"),
    )
}

fn text(value: &(dyn ToSql + Sync)) -> (&(dyn ToSql + Sync), Type) {
    (value, Type::TEXT)
}

fn entry(row: &Row) -> Entry {
    Entry {
        path: row.get(0),
        size: row.get::<_, i64>(1).cast_unsigned(),
        modified: row.get(2),
        version: row.get(3),
    }
}
