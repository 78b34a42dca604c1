//! Reading a JSON-lines file in pieces.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::error::Result;
use crate::base::limits;
use crate::storage::workspace::Workspace;

/// Size of the first read, which holds most single lines.
const FIRST_PIECE: u64 = 2 << 10;
const GROWTH: u64 = 16;
const LARGEST_PIECE: u64 = 512 << 10;

/// The start of a line: how many lines and bytes come before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub line: u64,
    pub offset: u64,
}

pub struct Line<'a> {
    pub start: Position,
    /// The start of the next line.
    pub end: Position,
    /// The line without its line break. Of a line over the limit, only the beginning.
    pub bytes: &'a [u8],
    /// Whether a line break ends the line. A last line without one may be torn or still being
    /// written.
    pub ended: bool,
}

impl Line<'_> {
    pub fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_slice(
            self.bytes
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(self.bytes),
        )
    }

    /// Computes the line's part of its file's digest.
    pub fn digest(&self) -> u64 {
        let place = self.end.offset << 1 | u64::from(self.ended);
        xxh3_64(
            [xxh3_64(self.bytes), place]
                .map(u64::to_le_bytes)
                .as_flattened(),
        )
    }

    pub fn is_blank(&self) -> bool {
        self.bytes.trim_ascii().is_empty()
    }
}

/// Calls `each` on the lines between `from` and the byte `until`, for as long as it returns `true`.
pub fn scan(
    ws: &Workspace,
    path: &str,
    from: Position,
    until: u64,
    mut each: impl FnMut(Line) -> Result<bool>,
) -> Result<()> {
    scan_in_pieces(ws, path, from, until, FIRST_PIECE, &mut each)
}

/// Like [`scan`], but never stops early, which takes fewer reads.
pub fn scan_all(
    ws: &Workspace,
    path: &str,
    from: Position,
    until: u64,
    mut each: impl FnMut(Line),
) -> Result<()> {
    scan_in_pieces(ws, path, from, until, LARGEST_PIECE, &mut |line| {
        each(line);
        Ok(true)
    })
}

fn scan_in_pieces(
    ws: &Workspace,
    path: &str,
    from: Position,
    until: u64,
    mut piece_size: u64,
    each: &mut dyn FnMut(Line) -> Result<bool>,
) -> Result<()> {
    let mut start = from;
    let mut read = from.offset;
    // The part of the current line that earlier pieces held.
    let mut carried: Vec<u8> = Vec::new();
    while read < until {
        let Some((piece, _)) = ws.read_range(path, read, piece_size.min(until - read))? else {
            break;
        };
        if piece.is_empty() {
            break;
        }
        let mut line_start = 0;
        for line_end in memchr::memchr_iter(b'\n', &piece) {
            let mut bytes = &piece[line_start..line_end];
            if !carried.is_empty() {
                carry(&mut carried, bytes);
                bytes = &carried;
            }
            let end = Position {
                line: start.line + 1,
                offset: read + line_end as u64 + 1,
            };
            if !each(Line {
                start,
                end,
                bytes,
                ended: true,
            })? {
                return Ok(());
            }
            carried.clear();
            start = end;
            line_start = line_end + 1;
        }
        carry(&mut carried, &piece[line_start..]);
        read += piece.len() as u64;
        piece_size = (piece_size * GROWTH).min(LARGEST_PIECE);
    }
    if !carried.is_empty() {
        each(Line {
            start,
            end: Position {
                line: start.line + 1,
                offset: read,
            },
            bytes: &carried,
            ended: false,
        })?;
    }
    Ok(())
}

/// Returns how many bytes [`scan`] reads to get a line of this length.
pub fn bytes_read_for(length: u64) -> u64 {
    let (mut read, mut piece) = (FIRST_PIECE, FIRST_PIECE);
    while read < length.min(LARGEST_PIECE) {
        piece = (piece * GROWTH).min(LARGEST_PIECE);
        read += piece;
    }
    read
}

fn carry(carried: &mut Vec<u8>, more: &[u8]) {
    carried.extend(
        &more[..more
            .len()
            .min(limits::LINE_BYTES.saturating_sub(carried.len()))],
    );
}

/// Reads the record on the line that starts at `offset`, if it is sound.
pub fn record_at<T: DeserializeOwned>(
    ws: &Workspace,
    path: &str,
    offset: u64,
) -> Result<Option<T>> {
    let mut record = None;
    scan(ws, path, Position { line: 0, offset }, u64::MAX, |line| {
        record = line.parse().ok();
        Ok(false)
    })?;
    Ok(record)
}
