//! The methods of `files` as SQL. In every statement `$1` is the workspace and `$2` the path.

use tokio_postgres::Row;
use tokio_postgres::types::Type;
use uuid::Uuid;

use super::driver::{Statement, Value};
use crate::store::{Condition, Entry, FilePath};

/// A ranged read unpacks at most this much too many at either end.
const CHUNK_BYTES: usize = 32 << 10;

const ENTRY: &str = "path, size, floor(extract(epoch from modified) * 1000)::bigint, version::text";
const THE_FILE: &str = "workspace = $1 and path = $2";

/// SQL for the bytes from `first` to `last` of file `f`: the chunk that holds the first, and those
/// after it.
const RANGE: &str = "
    select string_agg(
        substr(data, greatest(first - start, 0)::int + 1, (least(last, start + length(data)) - greatest(first, start))::int),
        '' order by start)
    from memwit.chunks
    where file = f.id and first < last and start < last and start >= (
        select start from memwit.chunks where file = f.id and start <= first order by start desc limit 1)";

/// A byte range of a file.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Span {
    /// `None` stands for the file's last bytes.
    pub offset: Option<u64>,
    pub length: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Put,
    Append,
}

/// Selects a row for each of `wanted` whose file exists: its entry, its number from 1, its first
/// byte's offset, and its content unless the file still has the version beside it.
pub(super) fn read(workspace: &str, wanted: &[(&FilePath, Span, &str)]) -> Statement {
    let number = |number: u64| i64::try_from(number).unwrap_or(i64::MAX);
    let paths: Vec<String> = wanted.iter().map(|(path, ..)| path.to_string()).collect();
    let offsets: Vec<Option<i64>> = wanted
        .iter()
        .map(|(_, span, _)| span.offset.map(number))
        .collect();
    let lengths: Vec<i64> = wanted
        .iter()
        .map(|(_, span, _)| number(span.length))
        .collect();
    let versions: Vec<String> = wanted
        .iter()
        .map(|(.., known)| (*known).to_owned())
        .collect();
    let sql = format!(
        "select {ENTRY}, number, first, case when version::text <> known then ({RANGE}) end
        from unnest($2, $3, $4, $5) with ordinality wanted (name, place, amount, known, number),
        lateral (select * from memwit.files where workspace = $1 and path = name limit 1) f,
        lateral (select least(coalesce(place, greatest(size - amount, 0)), size) as first) beginning,
        lateral (select first + least(amount, size - first) as last) ending"
    );
    let values: Vec<Value> = vec![
        text(workspace),
        (Box::new(paths), Type::TEXT_ARRAY),
        (Box::new(offsets), Type::INT8_ARRAY),
        (Box::new(lengths), Type::INT8_ARRAY),
        (Box::new(versions), Type::TEXT_ARRAY),
    ];
    Statement::new(sql, values)
}

pub(super) fn list(workspace: &str, folder: Option<&FilePath>, recursive: bool) -> Statement {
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
    Statement::new(sql, vec![text(workspace), text(&prefix)])
}

/// Returns a row if the file was moved.
pub(super) fn rename(
    workspace: &str,
    path: &FilePath,
    target: &FilePath,
    only_if: &Condition,
) -> Statement {
    let sql = format!(
        "update memwit.files set path = $4, version = $5::uuid where {THE_FILE} and path <> $4 and {} returning id",
        holds(only_if)
    );
    let values = [
        workspace,
        path.as_str(),
        wanted(only_if),
        target.as_str(),
        &new_version(),
    ];
    Statement::new(sql, values.map(text).into())
}

/// Returns a row if the file was removed.
pub(super) fn remove(workspace: &str, path: &FilePath, only_if: &Condition) -> Statement {
    let sql = format!(
        "delete from memwit.files where {THE_FILE} and {} returning id",
        holds(only_if)
    );
    Statement::new(
        sql,
        [workspace, path.as_str(), wanted(only_if)].map(text).into(),
    )
}

/// The first statement locks the file's row and stamps it with `version`, if the condition holds.
/// It returns the entry and the version before. The others touch only a file with that stamp. They
/// are separate because a statement that has waited for a row does not see the chunks written
/// meanwhile.
pub(super) fn write(
    workspace: &str,
    mode: Mode,
    path: &FilePath,
    data: &[u8],
    only_if: &Condition,
    version: &str,
) -> Vec<Statement> {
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
    let stamped = format!("{THE_FILE} and version = $4::uuid");
    let clear = format!(
        "delete from memwit.chunks where file = (select id from memwit.files where {stamped})"
    );
    let fill = format!(
        "insert into memwit.chunks select id, size - $5 + at, substr($6, at + 1, {CHUNK_BYTES})
        from memwit.files, generate_series(0, length($6) - 1, {CHUNK_BYTES}) at where {stamped}"
    );
    let values = || {
        let mut values: Vec<Value> = [workspace, path.as_str(), wanted(only_if), version]
            .map(text)
            .into();
        values.push((Box::new(data.len() as i64), Type::INT8));
        values
    };
    let mut with_data = values();
    with_data.push((Box::new(data.to_vec()), Type::BYTEA));
    let mut statements = vec![Statement::new(
        format!("{stamp} returning {ENTRY}, previous::text"),
        values(),
    )];
    statements.extend((mode == Mode::Put).then(|| Statement::new(clear, values())));
    statements.push(Statement::new(fill, with_data));
    statements
}

/// Renders the condition as SQL about a file that exists, where `$3` is [`wanted`].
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

pub(super) fn new_version() -> String {
    Uuid::new_v4().to_string()
}

fn text(value: &str) -> Value {
    (Box::new(value.to_owned()), Type::TEXT)
}

/// Reads an entry from a row's first four columns.
pub(super) fn entry(row: &Row) -> Entry {
    Entry {
        path: row.get(0),
        size: row.get::<_, i64>(1).cast_unsigned(),
        modified: row.get(2),
        version: row.get(3),
    }
}
