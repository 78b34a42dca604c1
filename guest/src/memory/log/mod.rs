//! The log: every remembered fact, append-only. What somebody chose to write is in
//! `log/memories.jsonl`, for git, and the rest is in `log/private.jsonl`.

mod add;
mod files;
mod legacy;
mod lessons;
mod line;
mod own;
mod restore;
mod sides;
mod tombstone;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

pub use files::{LogFiles, Side};
pub use line::{BEST, LogLine, Marked, Op, Standing};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use tombstone::Tombstone;
use xxhash_rust::xxh3::xxh3_64;

use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::json::to_json;
use crate::base::limits;
use crate::base::text::ELLIPSIS;
use crate::base::time::Timestamp;
use crate::memory::fact::Provenance;
use crate::storage::layout::Scope;
use crate::storage::workspace::{Transaction, Workspace};

/// A memory to add. Its text has been cleaned.
#[derive(Clone, Debug, Default)]
pub struct NewMemory {
    pub text: String,
    /// When it was said; `None` means the present.
    pub at: Option<Timestamp>,
    pub source: Option<String>,
    pub reference: Option<String>,
    pub replaces: Option<Id>,
    pub provenance: Provenance,
    /// Whether to bring back a memory that was forgotten. Otherwise only one that was replaced or
    /// withdrawn comes back.
    pub revive: bool,
    /// Whether repeating a memory makes it the latest word. A batch that is given twice must not
    /// have that effect.
    pub may_restate: bool,
    /// The file that the memory belongs in. What memwit overheard is private regardless.
    pub side: Side,
}

/// One scope's log, with the lines that this call is about to add. To add any, open it under the
/// write lock, and end with [`Self::stage`] or [`Self::commit`].
pub struct Log<'w> {
    ws: &'w Workspace<'w>,
    pub scope: Scope,
    pub file: LogFiles<'w>,
    last_seq: u64,
    staged: [Vec<u8>; 2],
    /// For each staged line and each ID that it affects: the ID's hash, and the line's `seq`, side
    /// and byte range in `staged`.
    staged_lines: BTreeSet<(u64, u64, Side, usize, usize)>,
    own: OnceCell<Option<own::OwnLines>>,
    /// What this call adds to the record of own lines, by digest: the line's `seq`, and the rest of
    /// the entry.
    newly_own: BTreeMap<String, (u64, String)>,
}

impl<'w> Log<'w> {
    pub fn open(ws: &'w Workspace<'w>) -> Result<Self> {
        Self::of(ws, ws.scope.clone())
    }

    pub fn of(ws: &'w Workspace<'w>, scope: Scope) -> Result<Self> {
        let file = LogFiles::open(ws, &scope)?;
        Ok(Self {
            ws,
            scope,
            last_seq: file.state().last_seq,
            file,
            staged: Default::default(),
            staged_lines: BTreeSet::new(),
            own: OnceCell::new(),
            newly_own: BTreeMap::new(),
        })
    }

    pub fn lines_about(&self, id: &Id) -> Result<Vec<LogLine>> {
        let hash = xxh3_64(id.as_str().as_bytes());
        let staged = self
            .staged_lines
            .range((hash, 0, Side::Shared, 0, 0)..)
            .take_while(|(other, ..)| *other == hash);
        let mut lines = self.file.find(id.as_str())?;
        lines.extend(staged.filter_map(|&(_, _, side, start, end)| {
            let line = serde_json::from_slice::<LogLine>(&self.staged[side as usize][start..end]);
            line.ok().map(|line| line.on(side))
        }));
        Ok(lines)
    }

    pub fn standing(&self, id: &Id) -> Result<Standing> {
        Ok(Standing::of(id, self.lines_about(id)?))
    }

    /// Returns whether `id` has been forgotten or replaced, and not brought back.
    pub fn is_retired(&self, id: &Id) -> Result<bool> {
        Ok(self.file.state().retired.contains(id)
            && matches!(self.standing(id)?, Standing::Retired { .. }))
    }

    /// Finds the whole of an item that was shortened to fit an agent's file, if the log has it.
    pub fn whole_of(&self, shortened: &str) -> Result<Option<LogLine>> {
        let Some(start) = shortened.strip_suffix(ELLIPSIS) else {
            return Ok(None);
        };
        let Some(key) = line::beginning(start) else {
            return Ok(None);
        };
        Ok(self
            .file
            .find(key)?
            .into_iter()
            .rfind(|entry| entry.text.starts_with(start)))
    }

    /// Pins or unpins a live memory, and returns whether `id` is one. The pin is shared if the
    /// memory is.
    pub fn pin(&mut self, id: &Id, pinned: bool) -> Result<bool> {
        let Some(last) = self.latest(id)? else {
            return Ok(false);
        };
        // The repository's pin has no force here, so making it one's own is a change.
        let is_adopted = pinned && self.is_from_repository(&last);
        if (last.pinned == Some(true)) != pinned || is_adopted {
            let lines = self.lines_about(id)?;
            let is_shared = self.is_shared(id)?;
            let side = if is_shared && !self.ws.keeps_private() {
                self.within_reach(Side::Shared)?
            } else {
                Side::Private
            };
            let mut sides = vec![side];
            // Only the private line has the quote, the session and the evidence.
            if side == Side::Shared && last.side == Side::Private {
                sides.push(Side::Private);
            }
            for side in sides {
                let mut line = model_for(side, &lines).unwrap_or(&last).clone();
                if pinned || is_shared {
                    line.provenance.keep();
                } else {
                    line.let_fade(&lines);
                }
                self.push(LogLine {
                    at: last.at,
                    replaces: None,
                    pinned: Some(pinned),
                    by: None,
                    side,
                    ..line
                });
            }
        }
        Ok(true)
    }

    /// Finds the latest line of a live memory.
    pub fn latest(&self, id: &Id) -> Result<Option<LogLine>> {
        Ok(last_of(id, &self.lines_about(id)?).cloned())
    }

    /// Retires an item on this machine because of something that was said at `at`, which
    /// `provenance` tells of.
    pub fn retire(
        &mut self,
        id: &Id,
        text: &str,
        at: Option<Timestamp>,
        provenance: Provenance,
    ) -> Result<()> {
        let lines = self.lines_about(id)?;
        let at = at.unwrap_or_else(|| self.now_after(&lines));
        if !matches!(Standing::of(id, lines), Standing::Retired { .. }) {
            self.push(LogLine {
                provenance,
                ..LogLine::tombstone(id, text, at)
            });
        }
        Ok(())
    }

    /// What is said now must be the latest word, even if the clock has jumped back.
    fn now_after(&self, lines: &[LogLine]) -> Timestamp {
        lines.iter().map(|line| line.at).fold(
            self.ws.now(),
            |latest, at| if at > latest { at } else { latest },
        )
    }

    fn push(&mut self, mut entry: LogLine) -> u64 {
        if self.scope.user().is_some() {
            entry.side = Side::Shared;
        }
        self.last_seq = self.last_seq.saturating_add(1);
        entry.seq = self.last_seq;
        if entry.side == Side::Shared {
            self.claim(&entry);
        }
        let staged = &mut self.staged[entry.side as usize];
        let start = staged.len();
        staged.extend(to_json(&entry).as_bytes());
        for (id, _) in entry.affected_ids() {
            let hash = xxh3_64(id.as_str().as_bytes());
            self.staged_lines
                .insert((hash, entry.seq, entry.side, start, staged.len()));
        }
        staged.push(b'\n');
        entry.seq
    }

    /// Hands the added lines to a larger change.
    pub fn stage(self, change: &mut Transaction) -> Result<()> {
        for side in Side::BOTH {
            let added = self.staged[side as usize].len() as u64;
            limits::check(
                "the log with these memories",
                self.file.of(side).end().offset + added + 1,
                limits::JSONL_BYTES,
            )?;
        }
        for (path, lines) in self.into_lines()? {
            change.append(&path, lines)?;
        }
        Ok(())
    }

    /// Returns each file's path and added lines, the private file last, for a caller that rewrites
    /// them.
    pub fn into_lines(mut self) -> Result<[(String, Vec<u8>); 2]> {
        self.save_claims()?;
        let [shared_path, private_path] = self.scope.log_files();
        let [shared, private] = self.staged;
        if !private.is_empty() {
            self.ws.guard_private_log()?;
        }
        Ok([(shared_path, shared), (private_path, private)])
    }

    pub fn commit(self) -> Result<()> {
        let ws = self.ws;
        let large = self.staged.iter().any(|lines| lines.len() > 1 << 20);
        let mut change = ws.transaction();
        self.stage(&mut change)?;
        change.commit()?;
        // The call that added much pays for the checkpoint, rather than the next small one.
        if large {
            let _ = Self::open(ws);
        }
        Ok(())
    }

    /// Returns the facts of highest priority that are in force, best first, without reading a long log.
    /// Those that this call has added come last.
    pub fn best(&self) -> Result<Vec<LogLine>> {
        let mut stored = self.best_stored()?;
        // A fact that is in both files has the priority of its latest line.
        let mut seen = BTreeSet::new();
        stored.sort_by_key(|line| Reverse((line.at, line.seq)));
        stored.retain(|line| line.op == Op::Add && seen.insert(line.id.clone()));
        stored.sort_by_cached_key(LogLine::priority);
        let mut staged = Vec::new();
        for side in Side::BOTH {
            let lines = serde_json::Deserializer::from_slice(&self.staged[side as usize]);
            staged.extend(
                lines
                    .into_iter::<LogLine>()
                    .flatten()
                    .map(|line| line.on(side)),
            );
        }
        staged.sort_by_key(|line| line.seq);
        staged.retain(|line| line.op == Op::Add && seen.insert(line.id.clone()));
        let mut facts = Vec::new();
        for line in stored.into_iter().chain(staged) {
            let may_be_retired =
                !self.staged_lines.is_empty() || self.file.state().retired.contains(&line.id);
            if !may_be_retired || self.latest(&line.id)?.is_some() {
                facts.push(line);
            }
        }
        Ok(facts)
    }

    fn best_stored(&self) -> Result<Vec<LogLine>> {
        let mut stored = Vec::new();
        for side in Side::BOTH {
            let state = self.file.of(side).state();
            // The repository cannot pin its way past its share of the places.
            let is_open = side == Side::Shared && self.has_other_writers();
            let best = state
                .best
                .iter()
                .take(if is_open { BEST } else { usize::MAX });
            let offsets: Vec<u64> = best.map(line::Ranked::offset).collect();
            let lines = self.file.lines_at(side, &offsets)?;
            if state.facts as usize <= BEST {
                stored.extend(lines);
                continue;
            }
            // The checkpoint cannot refill the places of facts that have gone.
            let is_in_force = |line: &&LogLine| {
                !self.file.state().retired.contains(&line.id)
                    && !line.provenance.has_expired(self.ws.now())
            };
            if lines.iter().filter(is_in_force).count() < BEST / 2 {
                let mut all = self.all()?;
                all.retain(|line| line.side == side && !line.provenance.has_expired(self.ws.now()));
                all.sort_by_cached_key(|line| (line.priority().is_none(), line.priority()));
                stored.extend(all.into_iter().take(BEST));
            }
            if is_open
                && (state.best.len() > BEST
                    || lines.iter().any(|line| self.is_from_repository(line)))
            {
                for id in self.foremost_own() {
                    stored.extend(self.latest(id)?);
                }
            }
            stored.extend(lines);
        }
        Ok(stored)
    }

    /// Reads the whole log for the latest line of each live memory, newest first.
    pub fn all(&self) -> Result<Vec<LogLine>> {
        Ok(in_force(self.file.all()?))
    }

    /// Returns `compute`'s result, kept under `cache/` for as long as `key` is the same and the log
    /// has only gained new memories.
    pub fn cached<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        key: &str,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        const WORTH_CACHING: u64 = 32 << 10;
        if self.file.end().offset < WORTH_CACHING {
            return compute();
        }
        self.file.cached(
            name,
            &format!("{} {key}", self.file.state().revision),
            compute,
        )
    }
}

#[derive(Clone, Debug)]
pub struct Remembered {
    pub id: Id,
    pub seq: u64,
    /// `false` if the log held the memory already.
    pub added: bool,
}

/// Returns a counter that changes whenever something is forgotten or replaced. A model's result is
/// stored only if this is what it was when the input was read.
pub fn revision(ws: &Workspace) -> Result<u64> {
    Ok(Log::open(ws)?.file.state().revision)
}

/// Keeps the latest line of each live memory, newest first.
fn in_force(mut lines: Vec<LogLine>) -> Vec<LogLine> {
    lines.sort_by_key(|line| line.at);
    lines.reverse();
    let mut settled = BTreeSet::new();
    lines.retain(|line| {
        let is_last_word = settled.insert(line.id.clone());
        settled.extend(line.replaces.clone());
        is_last_word && line.op == Op::Add
    });
    lines
}

/// Returns the latest of the lines about `id`, if that says that it is live.
fn last_of<'l>(id: &Id, lines: &'l [LogLine]) -> Option<&'l LogLine> {
    let last = lines.iter().max_by_key(|line| line.at);
    last.filter(|line| line.id == *id && line.op == Op::Add)
}

/// Picks the line that a repetition in one file is made from. For git that is the latest shared
/// line, so that nothing private goes with it.
fn model_for(side: Side, lines: &[LogLine]) -> Option<&LogLine> {
    let fit = lines
        .iter()
        .filter(|line| line.op == Op::Add && (side == Side::Private || line.side == side));
    fit.max_by_key(|line| line.at)
}

fn lines_on(side: Side, lines: &[LogLine]) -> Vec<LogLine> {
    let own = lines.iter().filter(|line| line.side == side);
    own.cloned().collect()
}

/// Returns whether `id` is live for somebody who has only the one file.
fn is_live_on(side: Side, id: &Id, lines: &[LogLine]) -> bool {
    last_of(id, &lines_on(side, lines)).is_some()
}
