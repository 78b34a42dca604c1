//! The index of all that a call may read: for each scope, immutable segments and one manifest.
//!
//! Items are numbered by file and line, so nothing that a caller sees depends on how the segments
//! came to be. `docs/architecture.md` says how it is kept up to date.

mod batch;
mod budget;
mod class;
mod key;
mod listing;
mod manifest;
mod source;
mod update;

use std::collections::BTreeSet;
use std::ops::Range;

use batch::{Batch, UNDATED};
pub use budget::Budget;
use budget::Kinds;
pub use class::ItemClass;
pub use key::Key;
use manifest::Manifest;
use memwit_index::codec::Cursor;
use memwit_index::{Damaged, Part, Reader};
pub use source::{DAY_MS, GLOBAL_PATH, KINDS_OF_FILES, Size, Source, session_hash};
use update::Update;
pub use update::without;

use super::record::Record;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::memory::card::{Card, StoredCard};
use crate::memory::view::View;
use crate::storage::jsonl::{self, Position};
use crate::storage::layout::{FileKind, Scope};
use crate::storage::workspace::{GlobalFact, Survey, Workspace};

pub enum IndexError {
    /// This segment is damaged or gone, or this file is not what was indexed.
    Stale(String),
    Other(Error),
}

impl From<Error> for IndexError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<Damaged> for IndexError {
    fn from(Damaged(path): Damaged) -> Self {
        Self::Stale(path)
    }
}

pub type IndexResult<T> = std::result::Result<T, IndexError>;

pub struct Index<'w> {
    pub ws: &'w Workspace<'w>,
    /// The reader's documents.
    pub sources: Vec<Source>,
    /// By [`Voice`](super::record::Voice).
    pub sizes: [Size; 3],
    /// Whether the budget left so much undone that more is worth doing.
    pub is_behind: bool,
    /// Whether the budget left some of the files out.
    pub is_partial: bool,
    pub reader: Reader<'w>,
}

/// Runs `search` on an index that is up to date within `budget`, and again on a repaired one if that
/// lets it down.
pub fn with<T>(
    ws: &Workspace,
    budget: Budget,
    search: impl FnMut(&Index) -> IndexResult<T>,
) -> Result<T> {
    with_global(ws, budget, &[], search)
}

/// Like [`with`], on an index that has these facts too.
pub fn with_global<T>(
    ws: &Workspace,
    mut budget: Budget,
    facts: &[GlobalFact],
    mut search: impl FnMut(&Index) -> IndexResult<T>,
) -> Result<T> {
    const TRUSTING_TRIES: usize = 3;
    let mut stale = BTreeSet::new();
    for tries in 0..2 * TRUSTING_TRIES {
        if tries == TRUSTING_TRIES {
            budget.saved_bytes = 0;
        }
        let trusted = Some(&stale).filter(|_| tries < TRUSTING_TRIES);
        match search(&Index::load(ws, &ws.scopes(), budget, trusted, facts)?) {
            Ok(found) => return Ok(found),
            Err(IndexError::Other(error)) => return Err(error),
            Err(IndexError::Stale(path)) => _ = stale.insert(path),
        }
        budget = budget.thorough();
    }
    Err(Error::new(
        ErrorKind::Busy,
        "another program keeps rewriting the files being searched; try again",
    ))
}

/// Saves the index of some of what is new, and returns whether there is more to save.
pub fn catch_up(ws: &Workspace) -> Result<bool> {
    Ok(Index::open(ws, std::slice::from_ref(&ws.scope), Budget::STEP)?.is_behind)
}

/// Has the manifest name every file as it is now, for the survey that is being taken under the write
/// lock, and tells the survey which snapshots a search needs. Returns whether that was saved.
pub fn adopt(ws: &Workspace, survey: &mut Survey) -> Result<bool> {
    let mut manifest = Manifest::load(ws, &ws.scope, &BTreeSet::new());
    manifest.list_files(Budget::STEP)?;
    manifest.survey = survey.id;
    let sources = manifest
        .sources
        .iter()
        .zip(source::copies(&manifest.sources));
    let needed = sources.filter(|(it, is_copy)| it.kind == FileKind::Snapshot && !is_copy);
    needed.for_each(|(source, _)| survey.watch_snapshot(&ws.scope, &source.path));
    Ok(manifest.commit())
}

/// Lists the scope's segments that fail their checksums.
pub fn damaged(ws: &Workspace, scope: &Scope) -> Result<Vec<String>> {
    let manifest = Manifest::load(ws, scope, &BTreeSet::new());
    let mut damaged = Vec::new();
    for segment in manifest.segments.iter().filter(|it| !it.is_sound()) {
        // One that a merge has just removed is no fault.
        damaged.extend(ws.stat(segment.path())?.map(|file| file.path));
    }
    Ok(damaged)
}

impl<'w> Index<'w> {
    /// Opens the index for a caller that can do without the parts of it that are damaged.
    pub fn open(ws: &'w Workspace<'w>, scopes: &[Scope], budget: Budget) -> Result<Self> {
        Self::load(ws, scopes, budget, Some(&BTreeSet::new()), &[])
    }

    /// Uses what has been saved, but for the `stale` paths. With `None` it uses nothing.
    fn load(
        ws: &'w Workspace<'w>,
        scopes: &[Scope],
        budget: Budget,
        stale: Option<&BTreeSet<String>>,
        global: &[GlobalFact],
    ) -> Result<Self> {
        let (mut segments, mut sources) = (Vec::new(), Vec::new());
        let (mut is_behind, mut is_partial) = (false, false);
        scopes
            .iter()
            .for_each(|it| Update::prefetch(ws, it, budget));
        for scope in scopes {
            let load = |kinds| match stale {
                Some(stale) => Manifest::load_only(ws, scope, stale, kinds),
                None => Manifest::empty(ws, scope),
            };
            let update = Update::run(&load, budget)?;
            is_behind |= update.is_behind;
            is_partial |= update.is_partial();
            let mut manifest = update.manifest;
            let mut is_wanted = update.is_wanted.into_iter();
            manifest.sources.retain(|_| is_wanted.next() == Some(true));
            if budget.kinds == Kinds::Searched {
                let mut is_copy = source::copies(&manifest.sources).into_iter();
                manifest.sources.retain(|_| is_copy.next() == Some(false));
            }
            if Some(scope) == scopes.last() && !global.is_empty() {
                add_global(&mut manifest, global);
            }
            if sources.is_empty() && segments.is_empty() {
                (segments, sources) = (manifest.segments, manifest.sources);
                continue;
            }
            let parts = manifest
                .sources
                .iter_mut()
                .flat_map(|it| &mut it.content.parts);
            parts.for_each(|part| part.segment += segments.len() as u32);
            segments.append(&mut manifest.segments);
            sources.append(&mut manifest.sources);
        }
        segments.iter().for_each(memwit_index::Segment::prefetch);

        let mut reader = Reader::new(segments);
        let mut sizes = [Size::default(); 3];
        for (number, source) in (0..).zip(&mut sources) {
            if !source.is_checked {
                source.content = source::Content::default();
            }
            let first = reader.len();
            let content = &source.content;
            content.parts.iter().for_each(|it| reader.push(number, it));
            source.items = first..reader.len();
            for (all, own) in sizes.iter_mut().zip(content.sizes) {
                all.add(own);
            }
        }
        Ok(Self {
            ws,
            sources,
            sizes,
            is_behind,
            is_partial,
            reader,
        })
    }

    /// The number of items.
    pub fn len(&self) -> u32 {
        self.reader.len()
    }

    /// Lists the items that have `key`, in order.
    pub fn items(&self, key: &Key) -> IndexResult<Vec<u32>> {
        Ok(self.reader.items(&key.term(), key.is_prefix())?)
    }

    pub fn source(&self, item: u32) -> &Source {
        &self.sources[self.reader.document(item) as usize]
    }

    /// Returns an item's time, in milliseconds.
    pub fn time(&self, item: u32) -> IndexResult<i64> {
        let source = self.source(item);
        Ok(match source.content.times {
            Some(_) => self.reader.time(item)?,
            None => source.period(self.ws).0,
        })
    }

    /// Computes, for each item, whether it falls in one of `periods`, whose ends are included.
    pub fn during(&self, periods: &[(i64, i64)]) -> IndexResult<Vec<bool>> {
        let touches = |(first, last)| periods.iter().any(|it| first <= it.1 && it.0 <= last);
        let holds = |(first, last)| periods.iter().any(|it| it.0 <= first && last <= it.1);
        let mut during = vec![false; self.len() as usize];
        for source in &self.sources {
            let flags = &mut during[source.items.start as usize..source.items.end as usize];
            match source.content.times {
                None => flags.fill(touches(source.period(self.ws))),
                Some(all) if holds(all) || !touches(all) => flags.fill(holds(all)),
                Some(_) => {
                    for (flag, item) in flags.iter_mut().zip(source.items.clone()) {
                        let at = self.reader.time(item)?;
                        *flag = touches((at, at));
                    }
                }
            }
        }
        Ok(during)
    }

    /// Returns [`Record::fingerprint`], without reading the record.
    pub fn fingerprint(&self, item: u32) -> IndexResult<u64> {
        Ok(self.reader.row(item)?.hash)
    }

    /// Returns where an item is: in its file if that is JSONL, and otherwise in its part's stored bytes.
    fn place(&self, item: u32) -> IndexResult<Range<u32>> {
        let source = self.source(item);
        let end = match source.content.parts.last() {
            _ if item + 1 < source.items.end => self.reader.row(item + 1)?.offset,
            Some(part) if !source.is_jsonl() => part.stored.len() as u32,
            _ => source.content.coverage.end.offset as u32,
        };
        Ok(self.reader.row(item)?.offset..end)
    }

    pub fn record(&self, item: u32) -> IndexResult<Record> {
        let (source, row) = (self.source(item), self.reader.row(item)?);
        let mut found = None;
        if source.is_jsonl() {
            let start = Position {
                line: u64::from(row.line.saturating_sub(1)),
                offset: row.offset.into(),
            };
            jsonl::scan(self.ws, &source.path, start, source.size, |line| {
                found = Record::of_line(source.kind, &line);
                Ok(false)
            })?;
        } else if let Some(part) = source.content.parts.last() {
            let segment = self.reader.segment(part);
            let stored = segment.stored(within(part, self.place(item)?));
            let record = stored.and_then(|bytes| stored_record(&bytes));
            let time = Some(self.reader.time(item)?).filter(|&time| time != UNDATED);
            found = Some(Record {
                line: row.line.into(),
                agent: source.agent().map(|name| name.to_string()),
                at: time
                    .filter(|_| source.is_global())
                    .map(|it| self.ws.local(it)),
                ..record.ok_or_else(|| Damaged(segment.path().to_owned()))?
            });
        }
        let record = found.filter(|record| record.fingerprint() == row.hash);
        record.ok_or_else(|| IndexError::Stale(source.path.clone()))
    }

    /// Returns a session's own card. It is made anew from the events if it has to lose something.
    pub fn card(&self, view: &View, source: &Source) -> Result<Card> {
        let stored = source.content.parts.last().and_then(|part| {
            let bytes = self.reader.segment(part).stored(part.stored.clone())?;
            serde_json::from_slice::<StoredCard>(&bytes)
                .ok()?
                .shown(view)
        });
        stored.map_or_else(|| Card::read(view, &source.name()), Ok)
    }

    pub fn prefetch_card(&self, source: &Source) {
        for part in source.content.parts.last().iter() {
            self.reader
                .segment(part)
                .prefetch_stored(part.stored.clone());
        }
    }

    pub fn prefetch_keys(&self, keys: impl IntoIterator<Item = Key>) {
        for key in keys.into_iter().take_while(|_| self.ws.reads_ahead()) {
            self.reader.prefetch_term(&key.term(), key.is_prefix());
        }
    }

    /// Prefetches these items. It reads their rows, which say where they are.
    pub fn prefetch_items(&self, items: &[u32]) -> IndexResult<()> {
        if !self.ws.reads_ahead() {
            return Ok(());
        }
        for &item in items {
            self.reader.prefetch_row(item);
            self.reader.prefetch_row((item + 1).min(self.len() - 1));
        }
        for &item in items {
            let (source, place) = (self.source(item), self.place(item)?);
            if source.is_jsonl() {
                let length = jsonl::bytes_read_for(place.len() as u64);
                self.ws
                    .prefetch_range(&source.path, place.start.into(), length);
            } else if let Some(part) = source.content.parts.last() {
                self.reader
                    .segment(part)
                    .prefetch_stored(within(part, place));
            }
        }
        Ok(())
    }
}

fn within(part: &Part, place: Range<u32>) -> Range<u32> {
    let start = part.stored.start;
    start.saturating_add(place.start)..start.saturating_add(place.end)
}

fn stored_record(bytes: &[u8]) -> Option<Record> {
    let mut from = Cursor(bytes);
    let (text, detail, id) = (from.text()?, from.text()?, from.text()?);
    Some(Record {
        text: text.to_owned(),
        detail: (!detail.is_empty()).then(|| detail.to_owned()),
        id: Id::try_from(id.to_owned()).ok(),
        ..Record::default()
    })
}

/// Adds the facts as one more source, which is never saved.
fn add_global(manifest: &mut Manifest, facts: &[GlobalFact]) {
    let record = |fact: &GlobalFact| Record {
        text: fact.text.clone(),
        id: Some(fact.id.clone()),
        at: Some(fact.at),
        ..Record::default()
    };
    let mut source = Source::new(&manifest.scope, GLOBAL_PATH.to_owned(), FileKind::Notes);
    let mut batch = Batch::new(manifest.segments.len());
    batch.add_records(
        &mut source,
        &Vec::from_iter(facts.iter().map(record)),
        Vec::new(),
    );
    source.is_checked = true;
    manifest.add_segment(batch.finish());
    manifest.sources.push(source);
}
