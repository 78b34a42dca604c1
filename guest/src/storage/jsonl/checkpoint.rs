//! What an indexed JSON-lines file keeps under `cache/`: its state up to some line, and a table
//! from keys to lines.
//!
//! The file is a checksum, the header's length, the header as JSON, and the table. A table row is a
//! key's hash and then a byte offset. Rows are sorted, and fall into 256 buckets by their first byte,
//! so a look-up reads one bucket. Every number and row is 8 bytes, the highest first.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::coverage::Coverage;
use crate::base::json::to_json;
use crate::storage::workspace::Workspace;

const ROW: usize = 8;
/// Raise it when the format changes, or a `Fold` changes what it keeps.
const LAYOUT: u64 = 8;

/// A key's hash in the high half, and the offset of its line in the low half.
pub(super) type Row = u64;

pub(super) fn hash(key: &str) -> u32 {
    xxh3_64(key.as_bytes()) as u32
}

pub(super) fn row(hash: u32, offset: u64) -> Row {
    u64::from(hash) << 32 | offset
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Header<F> {
    pub coverage: Coverage,
    pub first_bad_line: Option<u64>,
    /// The offset of every `MARK_EVERY`th line.
    pub marks: Vec<u64>,
    pub state: F,
}

/// The table's place in the file.
pub(super) struct Table {
    path: String,
    start: u64,
    /// For each bucket, the number of rows up to its end, and its checksum.
    buckets: Vec<(u32, u32)>,
}

pub(super) fn load<F: DeserializeOwned>(ws: &Workspace, path: &str) -> Option<(Header<F>, Table)> {
    let (mut bytes, _) = ws.read_range(path, 0, 16 << 10).ok()??;
    let length = usize::try_from(number(bytes.get(ROW..2 * ROW)?)?).ok()?;
    let start = length
        .checked_add(2 * ROW)
        .filter(|&start| start <= crate::base::limits::FILE_BYTES)?;
    if bytes.len() < start {
        bytes.extend(
            ws.read_range(path, bytes.len() as u64, (start - bytes.len()) as u64)
                .ok()??
                .0,
        );
    }
    let json = bytes
        .get(2 * ROW..start)
        .filter(|json| Some(xxh3_64(json) ^ LAYOUT) == number(&bytes[..ROW]))?;
    let (header, buckets): (_, Vec<_>) = serde_json::from_slice(json).ok()?;
    (buckets.len() == 256 && buckets.is_sorted_by_key(|bucket: &(u32, u32)| bucket.0)).then(|| {
        (
            header,
            Table {
                path: path.to_owned(),
                start: start as u64,
                buckets,
            },
        )
    })
}

pub(super) fn save<F: Serialize>(ws: &Workspace, path: &str, header: &Header<F>, sorted: &[Row]) {
    let table: Vec<u8> = sorted.iter().flat_map(|row| row.to_be_bytes()).collect();
    let mut buckets = Vec::new();
    let mut first = 0;
    for bucket in 0..256 {
        let last = sorted.partition_point(|row| row >> 56 <= bucket);
        let rows = &table[first * ROW..last * ROW];
        buckets.push((last as u32, xxh3_64(rows) as u32));
        first = last;
    }
    let json = to_json(&(header, buckets));
    let checksum = xxh3_64(json.as_bytes()) ^ LAYOUT;
    let head = [checksum, json.len() as u64].map(u64::to_be_bytes).concat();
    ws.put_cache(path, &[head, json.into_bytes(), table].concat());
}

impl Table {
    /// Reads the rows of some buckets. Returns `None` if the file is damaged or has been replaced.
    pub fn rows(
        &self,
        ws: &Workspace,
        wanted: std::ops::RangeInclusive<usize>,
    ) -> Option<Vec<Row>> {
        let first_row = |bucket: usize| {
            bucket
                .checked_sub(1)
                .map_or(0, |before| self.buckets[before].0 as usize)
        };
        let first = first_row(*wanted.start());
        let last = first_row(wanted.end() + 1);
        let offset = first as u64 * ROW as u64;
        let length = (last - first) as u64 * ROW as u64;
        let (bytes, _) = ws
            .read_range(&self.path, self.start + offset, length)
            .ok()??;
        for bucket in wanted {
            let part = bytes.get(
                (first_row(bucket) - first).checked_mul(ROW)?
                    ..(first_row(bucket + 1) - first).checked_mul(ROW)?,
            )?;
            if xxh3_64(part) as u32 != self.buckets[bucket].1 {
                return None;
            }
        }
        bytes.chunks(ROW).map(number).collect()
    }
}

fn number(bytes: &[u8]) -> Option<u64> {
    bytes.try_into().ok().map(u64::from_be_bytes)
}
