//! Reading a JSON-lines file in pieces.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::limits;
use crate::storage::workspace::Workspace;

const LARGEST_PIECE: u64 = 512 << 10;

/// This is the start of a line: how many lines and bytes come before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub line: u64,
    pub offset: u64,
}

pub struct Line<'a> {
    pub start: Position,
    /// This is the start of the next line.
    pub end: Position,
    /// This is without the line break. Of a line over the limit, only its beginning.
    pub bytes: &'a [u8],
    /// This is false for a last line with no line break, which may be torn or still being written.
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

    pub fn is_blank(&self) -> bool {
        self.bytes.trim_ascii().is_empty()
    }
}

/// Calls `each` on the lines between `from` and the byte `until`, for as long as it answers true.
pub fn scan(
    ws: &Workspace,
    path: &str,
    from: Position,
    until: u64,
    mut each: impl FnMut(Line) -> Result<bool>,
) -> Result<()> {
    let mut start = from;
    let mut read = from.offset;
    let mut piece_size = 2 << 10;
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
        piece_size = (piece_size * 16).min(LARGEST_PIECE);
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

fn carry(carried: &mut Vec<u8>, more: &[u8]) {
    carried.extend(
        &more[..more
            .len()
            .min(limits::LINE_BYTES.saturating_sub(carried.len()))],
    );
}

/// Gives the record on the line that starts at `offset`, if it is sound.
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
