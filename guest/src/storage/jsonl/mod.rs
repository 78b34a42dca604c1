//! An append-only JSON-lines file whose cost to open does not grow with it. Sessions and the log
//! are both such files.
//!
//! Opening one loads a checkpoint from `cache/` and reads only the lines after it. The checkpoint
//! is moved forward when those grow past a few pages, and rebuilt when anyone else has changed the
//! lines before it.

mod checkpoint;
mod coverage;
mod lines;

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;

use checkpoint::{Header, Row, Table};
pub use coverage::Coverage;
pub use lines::{Line, Position, bytes_read_for, record_at, scan, scan_all};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::advice::DOCTOR;
use crate::base::error::Result;
use crate::base::limits;
use crate::storage::layout::{Scope, cache_path};
use crate::storage::workspace::{Stamp, Workspace};

const MARK_EVERY: u64 = 512;
/// Number of look-ups after which reading the whole table once is cheaper.
const SINGLE_LOOKUPS: u32 = 64;

/// What is worth knowing about all of a file's records without reading them.
pub trait Fold: Default + Serialize + DeserializeOwned {
    type Record: DeserializeOwned;

    /// The most bytes that are read anew whenever the file is opened.
    const CHECKPOINT_AFTER: u64 = 24 << 10;

    /// Yields the keys by which [`IndexedJsonl::find`] finds the record.
    fn keys(record: &Self::Record) -> impl Iterator<Item = &str>;

    fn add(&mut self, record: Self::Record, at: Position);
}

/// A JSON-lines file and its index, as the file was when it was opened.
pub struct IndexedJsonl<'w, F> {
    ws: &'w Workspace<'w>,
    pub path: String,
    header: Header<F>,
    /// The rows up to the checkpoint: in the cache, or once they are loaded, in memory.
    table: Option<Table>,
    loaded: OnceCell<Vec<Row>>,
    lookups: Cell<u32>,
    /// The rows after the checkpoint.
    recent: BTreeSet<Row>,
}

impl<'w, F: Fold> IndexedJsonl<'w, F> {
    pub fn open(ws: &'w Workspace<'w>, path: String) -> Result<Self> {
        let header = Header::default();
        let mut file = Self {
            ws,
            path,
            header,
            table: None,
            loaded: OnceCell::new(),
            lookups: Cell::new(0),
            recent: BTreeSet::new(),
        };
        let Some(entry) = ws.stat(&file.path)? else {
            return Ok(file);
        };
        limits::check(&file.path, entry.size, limits::JSONL_BYTES)?;
        let stamp = ws.stamp(&entry);
        let cache = cache_path(&file.path, "keys");
        let found = (entry.size > F::CHECKPOINT_AFTER)
            .then(|| checkpoint::load::<F>(ws, &cache))
            .flatten();
        let mut is_adopted = false;
        if let Some((header, table)) = found {
            let is_explained = header.coverage.is_explained(entry.size, stamp);
            is_adopted =
                !is_explained && header.coverage.is_unchanged(ws, &entry.path, entry.size)?;
            if is_explained || is_adopted {
                (file.header, file.table) = (header, Some(table));
            }
        }
        file.header.coverage.stamp = stamp;
        let from = file.end();
        scan_all(ws, &entry.path, from, entry.size, |line| {
            // A torn last line is left for the next append to end.
            let record = line.parse().ok();
            if line.ended || record.is_some() {
                file.add(&line, record);
            }
        })?;
        let source = std::iter::once((&*entry.path, stamp));
        if !file.header.coverage.is_closed
            && (is_adopted || file.end().offset - from.offset > F::CHECKPOINT_AFTER)
            && let Some(_lock) = ws.lock_for_derived(&Scope::of_path(&entry.path), 0, source)
        {
            let mut rows = [
                file.all_rows()?,
                &Vec::from_iter(file.recent.iter().copied()),
            ]
            .concat();
            rows.sort_unstable();
            rows.dedup();
            checkpoint::save(ws, &cache, &file.header, &rows);
        }
        if let Some(line) = file.header.first_bad_line {
            ws.warn(format!(
                "{} line {} cannot be read and was skipped; run {DOCTOR}",
                file.path,
                line + 1
            ));
        }
        Ok(file)
    }

    fn add(&mut self, line: &Line, record: Option<F::Record>) {
        if line.start.line.is_multiple_of(MARK_EVERY) {
            self.header.marks.push(line.start.offset);
        }
        self.header.coverage.add(line);
        match record {
            Some(record) => {
                self.recent.extend(rows_of::<F>(&record, line));
                self.header.state.add(record, line.start);
            }
            None if line.is_blank() => {}
            None => drop(self.header.first_bad_line.get_or_insert(line.start.line)),
        }
    }

    pub fn state(&self) -> &F {
        &self.header.state
    }

    /// Returns the file's stamp as it was opened.
    pub fn stamp(&self) -> Stamp {
        self.header.coverage.stamp
    }

    /// Returns how many lines and bytes the file has. Blank and damaged lines count, a torn last
    /// one does not.
    pub fn end(&self) -> Position {
        self.header.coverage.end
    }

    /// Calls `each` on the records from line `from` on, for as long as it returns `true`.
    pub fn each(
        &self,
        from: u64,
        mut each: impl FnMut(F::Record, &Line) -> Result<bool>,
    ) -> Result<()> {
        let mark = from / MARK_EVERY;
        let Some(&offset) = self
            .header
            .marks
            .get(mark as usize)
            .filter(|_| from < self.end().line)
        else {
            return Ok(());
        };
        scan(
            self.ws,
            &self.path,
            Position {
                line: mark * MARK_EVERY,
                offset,
            },
            self.end().offset,
            |line| match (line.start.line >= from).then(|| line.parse()) {
                Some(Ok(record)) => each(record, &line),
                _ => Ok(true),
            },
        )
    }

    /// Finds the records that have `key`, in file order.
    pub fn find(&self, key: &str) -> Result<Vec<F::Record>> {
        let hash = checkpoint::hash(key);
        let range = checkpoint::row(hash, 0)..=checkpoint::row(hash, u32::MAX.into());
        let bucket = (hash >> 24) as usize;
        self.lookups.set(self.lookups.get().saturating_add(1));
        let table = self
            .table
            .as_ref()
            .filter(|_| self.loaded.get().is_none() && self.lookups.get() <= SINGLE_LOOKUPS);
        let bucket = table.and_then(|table| table.rows(self.ws, bucket..=bucket));
        let sorted = match &bucket {
            Some(rows) => rows,
            None => self.all_rows()?,
        };
        let older = sorted[sorted.partition_point(|row| row < range.start())..]
            .iter()
            .take_while(|row| range.contains(row));
        let rows: BTreeSet<Row> = older
            .chain(self.recent.range(range.clone()))
            .copied()
            .collect();
        let mut records = Vec::new();
        for row in rows {
            let record = record_at(self.ws, &self.path, row & u64::from(u32::MAX))?;
            records.extend(record.filter(|record| F::keys(record).any(|found| found == key)));
        }
        Ok(records)
    }

    fn all_rows(&self) -> Result<&[Row]> {
        let Some(table) = &self.table else {
            return Ok(&[]);
        };
        if let Some(rows) = self.loaded.get() {
            return Ok(rows);
        }
        let rows = match table.rows(self.ws, 0..=255) {
            Some(rows) => rows,
            None => {
                let mut rows = Vec::new();
                self.each(0, |record, line| {
                    rows.extend(rows_of::<F>(&record, line));
                    Ok(true)
                })?;
                rows.sort_unstable();
                rows
            }
        };
        Ok(self.loaded.get_or_init(|| rows))
    }
}

fn rows_of<F: Fold>(record: &F::Record, line: &Line) -> impl Iterator<Item = Row> {
    let offset = line.start.offset;
    F::keys(record).map(move |key| checkpoint::row(checkpoint::hash(key), offset))
}
