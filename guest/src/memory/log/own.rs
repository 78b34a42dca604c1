//! Which lines of the shared log were written here. Anybody who can commit can write any line, so
//! only a record on the private side can tell.
//!
//! Each line of the record has a digest of a log line, its ID, and `pinned` if it is.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::legacy::was_own;
use super::{BEST, Log, LogLine, Op, Side};
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::json::to_json;
use crate::base::limits;

/// The record as it was read, with the lines that this call adds.
#[derive(Default)]
pub(super) struct OwnLines {
    digests: BTreeSet<String>,
    /// The newest facts, and all that were pinned.
    foremost: Vec<Id>,
}

/// Hashes a line without its `seq` and `by`: a merge leaves its words alone, but a new `seq` may
/// follow. It is the same for the line as a view shows it, with its date for a time.
fn digest(line: &LogLine) -> String {
    let bare = LogLine {
        seq: 0,
        by: None,
        at: line.date(),
        ..line.clone()
    };
    format!("{:.24x}", Sha256::digest(to_json(&bare)))
}

impl Log<'_> {
    /// Loads the record, or returns `None` if none has been begun.
    fn own_lines(&self) -> Option<&OwnLines> {
        let load = || {
            let path = self.scope.own_lines();
            let (bytes, _) = self.ws.read_whole(&path, limits::JSONL_BYTES).ok()??;
            let mut own = OwnLines::default();
            for (place, line) in String::from_utf8_lossy(&bytes).lines().rev().enumerate() {
                let mut fields = line.split(' ');
                own.digests.extend(fields.next().map(str::to_owned));
                let id = fields
                    .next()
                    .filter(|_| place < BEST || fields.next().is_some());
                own.foremost.extend(id.and_then(|id| Id::parse(id).ok()));
            }
            Some(own)
        };
        self.own.get_or_init(load).as_ref()
    }

    /// Returns whether others can have written in the shared log.
    pub(super) fn has_other_writers(&self) -> bool {
        self.scope.user().is_none() && (self.ws.is_split() || self.ws.options.has_remote)
    }

    /// Returns whether a line came through git, so that it is nobody's word here.
    pub fn is_from_repository(&self, line: &LogLine) -> bool {
        if line.side == Side::Private {
            return line.by.is_some();
        }
        if !self.has_other_writers() {
            return false;
        }
        let digest = digest(line);
        let is_own = match self.own_lines() {
            Some(own) => own.digests.contains(&digest),
            None => {
                !self.ws.is_split()
                    && was_own(
                        line.by.as_deref(),
                        self.ws.options.clone_id.as_deref(),
                        true,
                    )
            }
        };
        !is_own && !self.newly_own.contains_key(&digest)
    }

    /// Lists the facts written here that no flood from the repository may push out of the briefing.
    pub(super) fn foremost_own(&self) -> &[Id] {
        self.own_lines().map_or(&[], |own| &own.foremost)
    }

    /// Records that `line` was written here.
    pub fn claim(&mut self, line: &LogLine) {
        if line.op == Op::Add && self.scope.user().is_none() && self.ws.is_in_repository() {
            let pinned = if line.pinned == Some(true) {
                " pinned"
            } else {
                ""
            };
            let entry = (line.seq, format!("{}{pinned}", line.id));
            self.newly_own.insert(digest(line), entry);
        }
    }

    /// Claims the lines that were this clone's before the record was kept.
    pub fn adopt(&mut self, clone_id: Option<&str>, has_remote: bool) -> Result<()> {
        let mut lines = Vec::new();
        self.file.of(Side::Shared).each(0, |line, _| {
            if was_own(line.by.as_deref(), clone_id, has_remote) {
                lines.push(line);
            }
            Ok(true)
        })?;
        lines.iter().for_each(|line| self.claim(line));
        Ok(())
    }

    /// Writes the record ahead of the log. An entry whose line never follows does no harm.
    pub(super) fn save_claims(&mut self) -> Result<()> {
        let ws = self.ws;
        if self.newly_own.is_empty() {
            return Ok(());
        }
        if !ws.is_split() && ws.stat(&self.scope.own_lines())?.is_none() {
            self.adopt(ws.options.clone_id.as_deref(), ws.options.has_remote)?;
        }
        let mut claims = Vec::from_iter(&self.newly_own);
        claims.sort_by_key(|(_, (seq, _))| *seq);
        let lines = claims
            .iter()
            .map(|(digest, (_, rest))| format!("{digest} {rest}\n"));
        let mut change = ws.transaction();
        change.append(&self.scope.own_lines(), lines.collect::<String>())?;
        change.commit()
    }
}
