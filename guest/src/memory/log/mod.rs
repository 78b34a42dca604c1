//! The log: `log/memories.jsonl`, every remembered fact, append-only.

mod line;
use std::collections::BTreeSet;

pub use line::{AGENT_SOURCE, LogLine, Op, Overview, Standing};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::json::to_json;
use crate::base::limits;
use crate::base::text::{ELLIPSIS, normalise, quote};
use crate::base::time::Timestamp;
use crate::storage::jsonl;
use crate::storage::jsonl::IndexedJsonl;
use crate::storage::layout::Scope;
use crate::storage::workspace::{Transaction, Workspace};

/// A memory to add. Its text has been cleaned.
#[derive(Clone, Debug, Default)]
pub struct NewMemory {
    pub text: String,
    /// None for now.
    pub at: Option<Timestamp>,
    pub source: Option<String>,
    pub reference: Option<String>,
    pub replaces: Option<Id>,
    /// Only `remember` and `learn` bring back what was forgotten; an import or a replay never does.
    pub revive: bool,
}

/// One scope's log, with the lines that this call is about to add. To add any, open it under the write
/// lock, and end with [`Self::stage`] or [`Self::commit`].
pub struct Log<'w> {
    ws: &'w Workspace<'w>,
    pub scope: Scope,
    pub file: IndexedJsonl<'w, Overview>,
    last_seq: u64,
    staged: Vec<u8>,
    /// The hash of an ID, and where in `staged` a line about it starts and ends.
    staged_lines: BTreeSet<(u64, usize, usize)>,
}

impl<'w> Log<'w> {
    pub fn open(ws: &'w Workspace<'w>) -> Result<Self> {
        Self::of(ws, ws.scope.clone())
    }

    pub fn of(ws: &'w Workspace<'w>, scope: Scope) -> Result<Self> {
        let file = IndexedJsonl::<Overview>::open(ws, scope.log_file())?;
        Ok(Self {
            ws,
            scope,
            last_seq: file.state().last_seq,
            file,
            staged: Vec::new(),
            staged_lines: BTreeSet::new(),
        })
    }

    fn lines_about(&self, id: &Id) -> Result<Vec<LogLine>> {
        let hash = xxh3_64(id.as_str().as_bytes());
        let staged = self.staged_lines.range((hash, 0, 0)..=(hash, usize::MAX, 0));
        let mut lines = self.file.find(id.as_str())?;
        lines.extend(
            staged.filter_map(|&(_, start, end)| serde_json::from_slice(&self.staged[start..end]).ok()),
        );
        Ok(lines)
    }

    pub fn standing(&self, id: &Id) -> Result<Standing> {
        Ok(Standing::of(id, self.lines_about(id)?))
    }

    /// Whether `id` has been forgotten or replaced, and not brought back.
    pub fn is_retired(&self, id: &Id) -> Result<bool> {
        Ok(self.file.state().retired.contains(id) && matches!(self.standing(id)?, Standing::Retired { .. }))
    }

    /// The whole of an item that was shortened to fit an agent's file, if the log has it.
    pub fn whole_of(&self, shortened: &str) -> Result<Option<LogLine>> {
        let Some(start) = shortened.strip_suffix(ELLIPSIS) else { return Ok(None) };
        let Some(key) = line::beginning(start) else { return Ok(None) };
        Ok(self.file.find(key)?.into_iter().rfind(|entry| entry.text.starts_with(start)))
    }

    /// The ID of `text`, and the lines about it. Should another text have that ID already, this one
    /// takes the ID of itself with a counter after it.
    fn identify(&self, text: &str) -> Result<(Id, Vec<LogLine>)> {
        let mut id = self.scope.id(text);
        for counter in 1.. {
            let lines = self.lines_about(&id)?;
            let others = |line: &&LogLine| {
                line.id == id && !line.text.is_empty() && normalise(&line.text) != normalise(text)
            };
            let Some(other) = lines.iter().find(others) else { return Ok((id, lines)) };
            self.ws.warn(format!(
                "{id} already stands for {}, so {} has another ID",
                quote(&other.text),
                quote(text)
            ));
            id = self.scope.id(&format!("{text}\0{counter}"));
        }
        unreachable!("a log has fewer lines than there are counters")
    }

    /// Adds a memory unless the log holds it.
    pub fn add(&mut self, memory: NewMemory) -> Result<Remembered> {
        let (id, mut lines) = self.identify(&memory.text)?;
        let replaces = memory.replaces.filter(|old| *old != id);
        let old_lines = replaces.as_ref().map(|old| self.lines_about(old)).transpose()?.unwrap_or_default();
        let replaced = replaces
            .as_ref()
            .is_none_or(|old| matches!(Standing::of(old, old_lines.clone()), Standing::Retired { .. }));
        let seq = lines.iter().map(|line| line.seq).min().unwrap_or_default();
        let latest = lines.iter().map(|line| line.at).max();
        match Standing::of(&id, lines.clone()) {
            Standing::Live(entry) if replaced => return Ok(Remembered { id, seq: entry.seq, added: false }),
            Standing::Retired { .. } if !memory.revive || memory.at.is_some_and(|at| Some(at) < latest) => {
                return Ok(Remembered { id, seq, added: false });
            }
            _ => {}
        }
        lines.extend(old_lines);
        let at = memory.at.unwrap_or_else(|| self.now_after(&lines));
        let NewMemory { text, source, reference, .. } = memory;
        let seq =
            self.push(LogLine { seq: 0, id: id.clone(), op: Op::Add, text, at, source, reference, replaces });
        Ok(Remembered { id, seq, added: true })
    }

    /// Retires an item, which need not be in the log, unless it is retired already.
    pub fn forget(&mut self, id: &Id, text: &str) -> Result<()> {
        let lines = self.lines_about(id)?;
        let at = self.now_after(&lines);
        if !matches!(Standing::of(id, lines), Standing::Retired { .. }) {
            let id = id.clone();
            let text = text.to_owned();
            self.push(LogLine {
                seq: 0,
                id,
                op: Op::Forget,
                text,
                at,
                source: None,
                reference: None,
                replaces: None,
            });
        }
        Ok(())
    }

    /// What is said now must be the latest word, even if the clock has jumped back.
    fn now_after(&self, lines: &[LogLine]) -> Timestamp {
        lines
            .iter()
            .map(|line| line.at)
            .fold(self.ws.now(), |latest, at| if at > latest { at } else { latest })
    }

    fn push(&mut self, mut entry: LogLine) -> u64 {
        self.last_seq = self.last_seq.saturating_add(1);
        entry.seq = self.last_seq;
        let start = self.staged.len();
        self.staged.extend(to_json(&entry).as_bytes());
        for (id, _) in entry.words() {
            self.staged_lines.insert((xxh3_64(id.as_str().as_bytes()), start, self.staged.len()));
        }
        self.staged.push(b'\n');
        entry.seq
    }

    /// Hands the added lines to a larger change.
    pub fn stage(self, change: &mut Transaction) -> Result<()> {
        limits::check(
            "the log with these memories",
            self.file.end().offset + self.staged.len() as u64 + 1,
            limits::JSONL_BYTES,
        )?;
        change.append(&self.file.path, self.staged)
    }

    /// The added lines, for a caller that rewrites the file.
    pub fn into_lines(self) -> Vec<u8> {
        self.staged
    }

    pub fn commit(self) -> Result<()> {
        let ws = self.ws;
        let large = self.staged.len() > 1 << 20;
        let mut change = ws.transaction();
        self.stage(&mut change)?;
        change.commit()?;
        // The call that added much pays for the checkpoint, rather than the next small one.
        if large {
            let _ = Self::open(ws);
        }
        Ok(())
    }

    /// The newest live memories by their own time, newest first.
    pub fn newest(&self, count: usize) -> Result<Vec<LogLine>> {
        let mut found: Vec<LogLine> = Vec::new();
        for &(_, offset) in self.file.state().newest.iter().rev() {
            if found.len() == count {
                break;
            }
            if let Some(entry) = jsonl::record_at::<LogLine>(self.ws, &self.file.path, offset)?
                && !found.iter().any(|other| other.id == entry.id)
                && !self.is_retired(&entry.id)?
            {
                found.push(entry);
            }
        }
        Ok(found)
    }

    /// `compute`'s result, kept under `cache/` for as long as `key` is the same and the log has only
    /// gained new memories.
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
        self.file.cached(name, &format!("{} {key}", self.file.state().revision), compute)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Remembered {
    pub id: Id,
    pub seq: u64,
    /// False if the log held it already.
    pub added: bool,
}

/// Changes whenever something is forgotten or replaced. A model's result is stored only if this is
/// what it was when the input was read.
pub fn revision(ws: &Workspace) -> Result<u64> {
    Ok(Log::open(ws)?.file.state().revision)
}
