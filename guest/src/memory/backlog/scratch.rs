//! `sessions/now.md`. Other programs append to it with no lock, so it is never rewritten: once its
//! end is summarised it is renamed, and whatever the renamed file holds beyond that goes back.

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Backlog;
use crate::base::error::Result;
use crate::base::limits;
use crate::base::text::{decode, decode_piece, private_spans};
use crate::storage::workspace::{Transaction, Workspace};

/// Bytes by which a chunk may grow to take in the end of a private span or a key.
const LOOKAHEAD: usize = 256 << 10;

/// A file is covered up to `end`, as long as its last chunk is still there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Covered {
    start: u64,
    end: u64,
    digest: String,
}

impl Covered {
    fn new(start: u64, bytes: &[u8]) -> Self {
        Self {
            start,
            end: start + bytes.len() as u64,
            digest: format!("{:016x}", xxh3_64(bytes)),
        }
    }

    pub fn holds_in(&self, ws: &Workspace, path: &str) -> Result<bool> {
        let length = self
            .end
            .saturating_sub(self.start)
            .min(limits::FILE_BYTES as u64);
        Ok(ws
            .read_range(path, self.start, length)?
            .is_some_and(|(bytes, _)| Self::new(self.start, &bytes) == *self))
    }

    fn end_in(covered: Option<&Self>, ws: &Workspace, path: &str) -> Result<u64> {
        Ok(match covered {
            Some(covered) if covered.holds_in(ws, path)? => covered.end,
            _ => 0,
        })
    }
}

/// The next chunk of `now.md`.
pub struct Scratch {
    /// The chunk's text, not yet cleaned.
    pub text: String,
    pub covered: Covered,
    pub is_last: bool,
}

impl Scratch {
    /// Reads the next chunk, or returns `None` if all that is left is white space.
    pub fn read(
        ws: &Workspace,
        state: &Backlog,
        scope: &crate::storage::layout::Scope,
        bytes: usize,
    ) -> Result<Option<Self>> {
        let path = scope.scratch();
        let start = Covered::end_in(state.notes.as_ref(), ws, &path)?;
        let Some((window, entry)) = ws.read_range(&path, start, (bytes + LOOKAHEAD) as u64)? else {
            return Ok(None);
        };
        let opening = ws
            .read_range(&path, 0, 3)?
            .map(|(bytes, _)| bytes)
            .unwrap_or_default();
        let encoding = Encoding::for_bom(&opening).map_or(UTF_8, |(encoding, _)| encoding);
        let cut = if encoding == UTF_8 {
            cut_point(&window, bytes)
        } else {
            window.len().min(bytes)
        };
        let (decoded, length) =
            decode_piece(encoding, &window[..cut], start + cut as u64 >= entry.size);
        if decoded.first_invalid_line().is_some() {
            ws.warn(format!(
                "{path} has bytes that are not UTF-8; have the program that writes it use UTF-8"
            ));
        }
        let text = decoded.text().trim_start_matches('\u{feff}').to_owned();
        let covered = Covered::new(start, &window[..length]);
        let is_last = covered.end >= entry.size;
        Ok((!(is_last && text.trim().is_empty())).then_some(Self {
            text,
            covered,
            is_last,
        }))
    }

    /// Identifies the chunk by its offset, and by which generation of `now.md` it is in.
    pub fn label(&self, state: &Backlog) -> String {
        format!(
            "{} {}",
            state.raw.as_ref().map_or("", |(path, _)| path),
            self.covered.start
        )
    }

    pub fn cover(
        &self,
        ws: &Workspace,
        state: &mut Backlog,
        change: &mut Transaction,
    ) -> Result<()> {
        state.notes = Some(self.covered.clone());
        if self.is_last {
            let raw = ws.timestamped_path(ws.scope.new_raw())?;
            change.rename(&ws.scope.scratch(), &raw);
            state.notes = None;
            state.raw = Some((raw, self.covered.clone()));
        }
        Ok(())
    }
}

/// Finds the end of a line at or before `bytes`, but never one inside what `clean` must see whole.
fn cut_point(window: &[u8], bytes: usize) -> usize {
    use memchr::memmem::{find, rfind};
    if window.len() <= bytes {
        return window.len();
    }
    let is_break = |&at: &usize| window[at].is_ascii_whitespace();
    let line_end =
        memchr::memrchr(b'\n', &window[..bytes]).or_else(|| (0..bytes).rev().find(is_break));
    let cut = line_end.map_or(bytes, |at| at + 1);
    let key = rfind(&window[..cut], b"-----BEGIN")
        .and_then(|start| Some(start..start + find(&window[start..], b"-----END")?));
    let spans = private_spans(window).into_iter().chain(key);
    let line_after =
        |at: usize| memchr::memchr(b'\n', &window[at..]).map_or(window.len(), |end| at + end + 1);
    spans
        .filter(|span| span.start < cut)
        .map(|span| line_after(span.end))
        .fold(cut, usize::max)
}

/// Moves what was appended during a compression, or through a handle that stayed open, to the new
/// `now.md`. Call it under the write lock.
pub fn return_late_text(ws: &Workspace) -> Result<()> {
    loop {
        let mut state = Backlog::load(ws, &ws.scope)?;
        let Some((path, covered)) = state.raw.take() else {
            return Ok(());
        };
        // A person's edit just before the rename sends all of it back; a purge only shortens it.
        let from = match ws.stat(&path)? {
            Some(entry) if entry.size > covered.end => Covered::end_in(Some(&covered), ws, &path)?,
            _ => return Ok(()),
        };
        let Some((late, _)) = ws
            .read_range(&path, from, 4 << 20)?
            .filter(|(late, _)| !late.is_empty())
        else {
            return Ok(());
        };
        let mut change = ws.transaction();
        state.raw = Some((path, Covered::new(from, &late)));
        change.append(&ws.scope.scratch(), late)?;
        state.save(ws, &mut change);
        change.commit()?;
    }
}

/// Returns whether `now.md` holds more than white space.
pub fn has_text(ws: &Workspace) -> Result<bool> {
    const ENOUGH: u64 = 4 << 10;
    let start = ws.read_range(&ws.scope.scratch(), 0, ENOUGH)?;
    Ok(start.is_some_and(|(bytes, entry)| {
        entry.size > ENOUGH || !decode(&bytes).text().trim().is_empty()
    }))
}
