//! The log: `log/memories.jsonl`, every remembered fact, append-only.

mod line;
use std::collections::{BTreeMap, BTreeSet};

pub use line::{BEST, LogLine, Op, Overview, Standing};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::fact;
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::json::to_json;
use crate::base::limits;
use crate::base::text::{ELLIPSIS, normalise, overlap, quote, significant_words};
use crate::base::time::Timestamp;
use crate::memory::fact::{Origin, Provenance};
use crate::storage::jsonl;
use crate::storage::jsonl::{IndexedJsonl, Position};
use crate::storage::layout::Scope;
use crate::storage::workspace::{Transaction, Workspace};

/// This is a memory to add. Its text has been cleaned.
#[derive(Clone, Debug, Default)]
pub struct NewMemory {
    pub text: String,
    /// This is None for now.
    pub at: Option<Timestamp>,
    pub source: Option<String>,
    pub reference: Option<String>,
    pub replaces: Option<Id>,
    pub provenance: Provenance,
    /// This says whether it brings back what was forgotten. Without this it brings back only what
    /// was overruled.
    pub revive: bool,
    /// This says whether saying it again makes it the latest word. A batch that is given twice does
    /// not.
    pub may_restate: bool,
}

/// This is one scope's log, with the lines that this call is about to add. To add any, open it
/// under the write lock, and end with [`Self::stage`] or [`Self::commit`].
pub struct Log<'w> {
    ws: &'w Workspace<'w>,
    pub scope: Scope,
    pub file: IndexedJsonl<'w, Overview>,
    last_seq: u64,
    staged: Vec<u8>,
    /// This is the hash of an ID, and where in `staged` a line about it starts and ends.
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

    pub fn lines_about(&self, id: &Id) -> Result<Vec<LogLine>> {
        let hash = xxh3_64(id.as_str().as_bytes());
        let staged = self
            .staged_lines
            .range((hash, 0, 0)..=(hash, usize::MAX, 0));
        let mut lines = self.file.find(id.as_str())?;
        lines.extend(
            staged.filter_map(|&(_, start, end)| {
                serde_json::from_slice(&self.staged[start..end]).ok()
            }),
        );
        Ok(lines)
    }

    pub fn standing(&self, id: &Id) -> Result<Standing> {
        Ok(Standing::of(id, self.lines_about(id)?))
    }

    /// Says whether `id` has been forgotten or replaced, and not brought back.
    pub fn is_retired(&self, id: &Id) -> Result<bool> {
        Ok(self.file.state().retired.contains(id)
            && matches!(self.standing(id)?, Standing::Retired { .. }))
    }

    /// Gives the whole of an item that was shortened to fit an agent's file, if the log has it.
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

    /// Gives the ID of `text`, and the lines about it. Should another text have that ID already,
    /// this one takes the ID of itself with a counter after it.
    fn identify(&self, text: &str) -> Result<(Id, Vec<LogLine>)> {
        let mut id = self.scope.id(text);
        for counter in 1.. {
            let lines = self.lines_about(&id)?;
            let others = |line: &&LogLine| {
                line.id == id && !line.text.is_empty() && normalise(&line.text) != normalise(text)
            };
            let Some(other) = lines.iter().find(others) else {
                return Ok((id, lines));
            };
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
        let replaces = memory.replaces.clone().filter(|old| *old != id);
        let old_lines = replaces
            .as_ref()
            .map(|old| self.lines_about(old))
            .transpose()?
            .unwrap_or_default();
        let replaced = replaces.as_ref().is_none_or(|old| {
            matches!(
                Standing::of(old, old_lines.clone()),
                Standing::Retired { .. }
            )
        });
        let seq = lines.iter().map(|line| line.seq).min().unwrap_or_default();
        let latest = lines.iter().map(|line| line.at).max();
        let is_persons_word = matches!(
            memory.provenance.origin,
            Some(Origin::Inferred | Origin::Curated)
        );
        let was_overruled = is_persons_word && was_overruled(&id, &lines);
        match Standing::of(&id, lines.clone()) {
            Standing::Live(entry) if replaced => {
                self.restate(&lines, &memory)?;
                return Ok(Remembered {
                    id,
                    seq: entry.seq,
                    added: false,
                });
            }
            Standing::Retired { .. }
                if !(memory.revive || was_overruled)
                    || memory.at.is_some_and(|at| Some(at) < latest) =>
            {
                return Ok(Remembered {
                    id,
                    seq,
                    added: false,
                });
            }
            _ => {}
        }
        lines.extend(old_lines);
        let at = memory.at.unwrap_or_else(|| self.now_after(&lines));
        let NewMemory {
            text,
            source,
            reference,
            mut provenance,
            ..
        } = memory;
        provenance.origin.take_if(|origin| {
            *origin == Origin::Stated
                && fact::implied_origin(source.as_deref(), &text) == Some(Origin::Stated)
        });
        provenance.quote.take_if(|quote| *quote == text);
        let seq = self.push(LogLine {
            seq: 0,
            id: id.clone(),
            op: Op::Add,
            text,
            at,
            source,
            reference,
            replaces,
            provenance,
            pinned: None,
        });
        Ok(Remembered {
            id,
            seq,
            added: true,
        })
    }

    /// Says a live fact again if that changes its place: it now has a more trusted origin, or a
    /// like fact has come since, over which it has to be the latest word.
    fn restate(&mut self, lines: &[LogLine], memory: &NewMemory) -> Result<()> {
        let Some(last) = lines
            .iter()
            .filter(|line| line.op == Op::Add)
            .max_by_key(|line| line.at)
        else {
            return Ok(());
        };
        let at = memory.at.unwrap_or_else(|| self.now_after(lines));
        let said = memory
            .provenance
            .origin
            .filter(|origin| *origin != Origin::Imported);
        let is_more_trusted =
            said.is_some_and(|origin| last.origin().is_none_or(|before| origin < before));
        let words = significant_words(&last.text);
        let is_rival = |other: &LogLine| {
            other.at > last.at && overlap(&words, &significant_words(&other.text)) > 0.5
        };
        let is_later = memory.may_restate && at > last.at;
        if at >= last.at && (is_more_trusted || (is_later && self.best()?.iter().any(is_rival))) {
            let provenance = if is_more_trusted {
                memory.provenance.clone()
            } else {
                last.provenance.clone()
            };
            self.push(LogLine {
                at,
                provenance,
                replaces: None,
                pinned: Some(last.pinned == Some(true)),
                ..last.clone()
            });
        }
        Ok(())
    }

    /// Pins or unpins a live memory, and says whether it is one.
    pub fn pin(&mut self, id: &Id, pinned: bool) -> Result<bool> {
        let Some(last) = self.latest(id)? else {
            return Ok(false);
        };
        if (last.pinned == Some(true)) != pinned {
            self.push(LogLine {
                replaces: None,
                pinned: Some(pinned),
                ..last
            });
        }
        Ok(true)
    }

    /// Gives the latest line of a live memory.
    pub fn latest(&self, id: &Id) -> Result<Option<LogLine>> {
        let last = self.lines_about(id)?.into_iter().max_by_key(|line| line.at);
        Ok(last.filter(|line| line.id == *id && line.op == Op::Add))
    }

    /// Retires an item, which need not be in the log, unless it is retired already.
    pub fn forget(&mut self, id: &Id, text: &str) -> Result<()> {
        self.retire(id, text, None, Provenance::default())
    }

    /// Does the same because of something that was said at `at`, which `provenance` tells of.
    pub fn retire(
        &mut self,
        id: &Id,
        text: &str,
        at: Option<Timestamp>,
        provenance: Provenance,
    ) -> Result<()> {
        let lines = self.lines_about(id)?;
        let at = at.unwrap_or_else(|| self.now_after(&lines));
        // A person's own `forget` outweighs a withdrawal, since nothing but `remember` undoes it.
        let was_overruled = was_overruled(id, &lines);
        if !matches!(Standing::of(id, lines), Standing::Retired { .. })
            || (was_overruled && provenance.origin.is_none())
        {
            self.push(LogLine {
                seq: 0,
                id: id.clone(),
                op: Op::Forget,
                text: text.to_owned(),
                at,
                source: None,
                reference: None,
                replaces: None,
                provenance,
                pinned: None,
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
        self.last_seq = self.last_seq.saturating_add(1);
        entry.seq = self.last_seq;
        let start = self.staged.len();
        self.staged.extend(to_json(&entry).as_bytes());
        for (id, _) in entry.words() {
            self.staged_lines
                .insert((xxh3_64(id.as_str().as_bytes()), start, self.staged.len()));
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

    /// Gives the added lines, for a caller that rewrites the file.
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

    /// Gives the facts of most worth that are in force, best first, without reading a long log.
    /// Those that this call has added come last.
    pub fn best(&self) -> Result<Vec<LogLine>> {
        const READ_WHOLE: u64 = 128 << 10;
        let best = &self.file.state().best;
        let mut lines: BTreeMap<u64, Option<LogLine>> =
            best.iter().map(|fact| (fact.offset(), None)).collect();
        if self.file.end().offset <= READ_WHOLE {
            jsonl::scan(
                self.ws,
                &self.file.path,
                Position::default(),
                self.file.end().offset,
                |line| {
                    lines
                        .entry(line.start.offset)
                        .and_modify(|wanted| *wanted = line.parse().ok());
                    Ok(true)
                },
            )?;
        } else {
            for (offset, line) in &mut lines {
                *line = jsonl::record_at(self.ws, &self.file.path, *offset)?;
            }
        }
        let stored = best
            .iter()
            .filter_map(|fact| lines.remove(&fact.offset()).flatten());
        let staged = serde_json::Deserializer::from_slice(&self.staged)
            .into_iter::<LogLine>()
            .flatten();
        let mut seen = BTreeSet::new();
        let mut facts = Vec::new();
        for line in stored
            .chain(staged)
            .filter(|line| line.op == Op::Add && seen.insert(line.id.clone()))
        {
            let may_be_retired =
                !self.staged.is_empty() || self.file.state().retired.contains(&line.id);
            if !may_be_retired || self.latest(&line.id)?.is_some() {
                facts.push(line);
            }
        }
        Ok(facts)
    }

    /// Reads the whole log for the latest line of each live memory, newest first.
    pub fn all(&self) -> Result<Vec<LogLine>> {
        let mut lines = Vec::new();
        self.file.each(0, |line, _| {
            lines.push(line);
            Ok(true)
        })?;
        lines.sort_by_key(|line: &LogLine| line.at);
        lines.reverse();
        let mut settled = BTreeSet::new();
        lines.retain(|line| {
            let is_last_word = settled.insert(line.id.clone());
            settled.extend(line.replaces.clone());
            is_last_word && line.op == Op::Add
        });
        Ok(lines)
    }

    /// Gives `compute`'s result, kept under `cache/` for as long as `key` is the same and the log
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

#[derive(Clone, Debug, Serialize)]
pub struct Remembered {
    pub id: Id,
    pub seq: u64,
    /// This is false if the log held it already.
    pub added: bool,
}

/// Changes whenever something is forgotten or replaced. A model's result is stored only if this is
/// what it was when the input was read.
pub fn revision(ws: &Workspace) -> Result<u64> {
    Ok(Log::open(ws)?.file.state().revision)
}

/// Says whether the last word on a retired item was a replacement or a withdrawal, and no `forget`.
fn was_overruled(id: &Id, lines: &[LogLine]) -> bool {
    lines
        .iter()
        .max_by_key(|line| line.at)
        .is_some_and(|line| line.id != *id || line.provenance.origin.is_some())
}
