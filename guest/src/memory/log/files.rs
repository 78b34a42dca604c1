//! The log's two files, read as one.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::line::{LogLine, Overview};
use crate::base::error::Result;
use crate::base::json::to_json;
use crate::storage::jsonl;
use crate::storage::jsonl::{IndexedJsonl, Position};
use crate::storage::layout::{Scope, cache_path};
use crate::storage::workspace::Workspace;

/// Which of the log's files a line is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// `log/memories.jsonl`, which git carries. A user's folder has no other.
    #[default]
    Shared,
    /// `log/private.jsonl`, which stays on this machine.
    Private,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Shared, Self::Private];
}

/// The log's two files, as they were when they were opened.
pub struct LogFiles<'w> {
    ws: &'w Workspace<'w>,
    files: [IndexedJsonl<'w, Overview>; 2],
    together: Overview,
}

impl<'w> LogFiles<'w> {
    pub(super) fn open(ws: &'w Workspace<'w>, scope: &Scope) -> Result<Self> {
        let [shared, private] = scope.log_files();
        let shared = IndexedJsonl::<Overview>::open(ws, shared)?;
        let private = IndexedJsonl::<Overview>::open(ws, private)?;
        Ok(Self {
            ws,
            together: shared.state().beside(private.state()),
            files: [shared, private],
        })
    }

    pub fn of(&self, side: Side) -> &IndexedJsonl<'w, Overview> {
        &self.files[side as usize]
    }

    /// Returns what the two files add up to.
    pub fn state(&self) -> &Overview {
        &self.together
    }

    /// Returns how many lines and bytes the two files have together.
    pub fn end(&self) -> Position {
        let [shared, private] = self.files.each_ref().map(IndexedJsonl::end);
        Position {
            line: shared.line + private.line,
            offset: shared.offset + private.offset,
        }
    }

    /// Returns a mark that stays the same for as long as only memwit appends to the files.
    pub fn base(&self) -> [u64; 2] {
        self.files.each_ref().map(|file| file.stamp().base)
    }

    /// Calls `each` on every line with its offset in its own file, the shared ones first, for as
    /// long as it returns `true`.
    pub fn each(&self, mut each: impl FnMut(LogLine, u64) -> Result<bool>) -> Result<()> {
        let mut goes_on = true;
        for side in Side::BOTH {
            if goes_on {
                self.of(side).each(0, |entry, line| {
                    goes_on = each(entry.on(side), line.start.offset)?;
                    Ok(goes_on)
                })?;
            }
        }
        Ok(())
    }

    /// Reads every line, in the order in which they were written.
    pub(super) fn all(&self) -> Result<Vec<LogLine>> {
        let mut lines = [Vec::new(), Vec::new()];
        self.each(|line, _| {
            lines[line.side as usize].push(line);
            Ok(true)
        })?;
        Ok(interleaved(lines))
    }

    /// Finds the lines that have `key`, in the order in which they were written.
    pub fn find(&self, key: &str) -> Result<Vec<LogLine>> {
        let mut lines = [Vec::new(), Vec::new()];
        for side in Side::BOTH {
            let found = self.of(side).find(key)?;
            lines[side as usize].extend(found.into_iter().map(|line| line.on(side)));
        }
        Ok(interleaved(lines))
    }

    pub fn line_at(&self, side: Side, offset: u64) -> Result<Option<LogLine>> {
        let line = jsonl::record_at::<LogLine>(self.ws, &self.of(side).path, offset)?;
        Ok(line.map(|line| line.on(side)))
    }

    /// Reads the lines that start at `offsets` in one file, in no particular order.
    pub(super) fn lines_at(&self, side: Side, offsets: &[u64]) -> Result<Vec<LogLine>> {
        const READ_WHOLE: u64 = 128 << 10;
        let file = self.of(side);
        let mut lines: BTreeMap<u64, Option<LogLine>> =
            offsets.iter().map(|offset| (*offset, None)).collect();
        if file.end().offset <= READ_WHOLE {
            let end = file.end().offset;
            jsonl::scan(self.ws, &file.path, Position::default(), end, |line| {
                lines
                    .entry(line.start.offset)
                    .and_modify(|wanted| *wanted = line.parse().ok());
                Ok(true)
            })?;
        } else {
            for (offset, line) in &mut lines {
                *line = self.line_at(side, *offset)?;
            }
        }
        let found = lines.into_values().flatten();
        Ok(found.map(|line| line.on(side)).collect())
    }

    /// Returns `compute`'s result, kept under `cache/` for as long as `key` and the base are the
    /// same.
    pub(super) fn cached<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        key: &str,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let path = cache_path(&self.of(Side::Shared).path, name);
        let key = format!("{:?} {key}", self.base());
        if let Some((_, value)) = self
            .ws
            .read_cache::<(String, T)>(&path)
            .filter(|(found, _)| *found == key)
        {
            return Ok(value);
        }
        let value = compute()?;
        let files = self.files.iter().map(|file| (&*file.path, file.stamp()));
        if let Some(_lock) = self.ws.lock_for_derived(&Scope::of_path(&path), 0, files) {
            self.ws.put_cache(&path, to_json(&(key, &value)).as_bytes());
        }
        Ok(value)
    }
}

/// Puts the two files' lines in the order of `seq`, but keeps each file's own order, which a merge
/// may have decided.
fn interleaved([shared, private]: [Vec<LogLine>; 2]) -> Vec<LogLine> {
    let mut lines = Vec::with_capacity(shared.len() + private.len());
    let mut private = private.into_iter().peekable();
    for line in shared {
        while let Some(earlier) = private.next_if(|other| other.seq < line.seq) {
            lines.push(earlier);
        }
        lines.push(line);
    }
    lines.extend(private);
    lines
}
