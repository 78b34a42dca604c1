//! The inverted index: immutable segments under each scope's `cache/search/`, seen as one.
//!
//! Items are numbered by file and line, and only parts that still stand are counted, so nothing
//! that a caller sees depends on how the segments came to be.

mod builder;
mod codec;
mod cover;
mod fill;
mod header;
mod key;
mod pages;
mod restamp;
mod segment;
mod source;
mod update;

use std::collections::BTreeSet;
use std::ops::Range;

use codec::Reader;
pub use codec::{fixed, put_fixed};
use header::{Row, time_millis};
pub use header::{Shape, Size};
pub use key::Key;
use segment::Segment;
pub use source::{DAY_MS, KINDS_OF_FILES, Source};
use update::Trust;
pub use update::{Effort, untouched};

use super::record::Record;
use crate::base::error::{Error, ErrorKind, Result};

use crate::storage::jsonl;
use crate::storage::jsonl::Position;
use crate::storage::layout::Scope;
use crate::storage::workspace::Workspace;

#[derive(Clone, Copy)]
pub struct Posting {
    pub item: u32,
    pub source: u32,
    /// Occurrences in the item; 0 if the term is only in its heading.
    pub count: u8,
    pub shape: Shape,
    /// False if the item has only a longer term.
    pub exact: bool,
}

pub enum Fault {
    /// This segment is damaged or gone, or a file changed after it was listed.
    Segment(String),
    Other(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

pub type Tried<T> = std::result::Result<T, Fault>;

/// Consecutive items of one source in one segment.
struct Span {
    items: Range<u32>,
    source: u32,
    segment: usize,
    /// The first item's number within the segment.
    local: u32,
    times: (u64, u64),
}

pub struct Index<'w> {
    pub ws: &'w Workspace<'w>,
    pub sources: Vec<Source>,
    /// By [`Voice`](super::record::Voice).
    pub sizes: [Size; 3],
    /// Whether the effort left so much unsaved that more is worth making.
    pub is_behind: bool,
    /// Whether the effort left some of the files out.
    pub is_partial: bool,
    spans: Vec<Span>,
    /// Each segment with the indices of its spans, in the segment's own order.
    segments: Vec<(Segment, Vec<usize>)>,
}

/// Runs `search` on an index that is up to date, and again on a repaired one if that lets it down.
pub fn with<T>(ws: &Workspace, search: impl FnMut(&Index) -> Tried<T>) -> Result<T> {
    with_effort(ws, Effort::Whole, search)
}

/// Saves the index of some of what is new, and returns whether there is more to save.
pub fn catch_up(ws: &Workspace) -> Result<bool> {
    with_effort(ws, Effort::Step, |index| Ok(index.is_behind))
}

/// Saves as much of the index as one query would.
pub fn rebuild(ws: &Workspace) -> Result<()> {
    with_effort(ws, Effort::Query, |_| Ok(()))
}

pub fn with_effort<T>(
    ws: &Workspace,
    effort: Effort,
    mut search: impl FnMut(&Index) -> Tried<T>,
) -> Result<T> {
    const TRUSTING_TRIES: usize = 3;
    let mut trust = Trust::default();
    for tries in 0..2 * TRUSTING_TRIES {
        trust.none = tries >= TRUSTING_TRIES;
        match search(&Index::open(ws, &trust, effort)?) {
            Ok(found) => return Ok(found),
            Err(Fault::Other(error)) => return Err(error),
            Err(Fault::Segment(path)) => drop(trust.suspects.insert(path)),
        }
    }
    Err(Error::new(
        ErrorKind::Busy,
        "another program keeps rewriting the files being searched; try again",
    ))
}

/// Lists the scope's segment files that fail their checksums.
pub fn damaged(ws: &Workspace, scope: &Scope) -> Result<Vec<String>> {
    let mut damaged = Vec::new();
    for entry in ws.list(&update::folder(scope), false)? {
        let is_sound = update::open(ws, &entry).is_some_and(|segment| segment.pages.is_sound(ws));
        if !is_sound && ws.stat(&entry.path)?.as_ref() == Some(&entry) {
            damaged.push(entry.path);
        }
    }
    Ok(damaged)
}

impl<'w> Index<'w> {
    /// Opens what has been saved, and indexes nothing.
    pub fn saved(ws: &'w Workspace<'w>) -> Result<Self> {
        Self::open(ws, &Trust::default(), Effort::None)
    }

    fn open(ws: &'w Workspace<'w>, trust: &Trust, effort: Effort) -> Result<Self> {
        let mut index = Self {
            ws,
            is_behind: false,
            is_partial: false,
            sources: Vec::new(),
            sizes: Default::default(),
            spans: Vec::new(),
            segments: Vec::new(),
        };
        for scope in ws.scopes() {
            let update::Updated {
                mut sources,
                segments,
                cover,
                is_behind,
                is_partial,
            } = update::update(ws, &scope, trust, effort)?;
            index.is_partial |= is_partial;
            cover
                .gaps
                .iter()
                .for_each(|gap| sources[gap.source].is_indexed = false);
            index.is_behind |= is_behind;
            let firsts = |segment: &Segment| -> Vec<u32> {
                let counts = segment.header.parts.iter().map(|part| part.size().items);
                counts
                    .scan(0, |next, count| {
                        Some(std::mem::replace(next, *next + count))
                    })
                    .collect()
            };
            let firsts: Vec<_> = segments.iter().map(firsts).collect();
            index.spans.reserve(cover.standing.len());
            for standing in cover.standing {
                let part = &segments[standing.segment].header.parts[standing.part];
                let source = &mut sources[standing.source];
                let first = index.len();
                let items = first..first.saturating_add(part.size().items);
                source.items = if source.items.is_empty() {
                    first
                } else {
                    source.items.start
                }..items.end;
                source.words += part.size().words;
                for (all, size) in index.sizes.iter_mut().zip(part.sizes) {
                    *all += size;
                }
                if !items.is_empty() {
                    index.spans.push(Span {
                        items,
                        source: (index.sources.len() + standing.source) as u32,
                        segment: index.segments.len() + standing.segment,
                        local: firsts[standing.segment][standing.part],
                        times: part.times,
                    });
                }
            }
            if index.sources.is_empty() {
                index.sources = sources;
            } else {
                index.sources.append(&mut sources);
            }
            index
                .segments
                .extend(segments.into_iter().map(|segment| (segment, Vec::new())));
        }
        for (place, span) in index.spans.iter().enumerate() {
            index.segments[span.segment].1.push(place);
        }
        for (_, own) in &mut index.segments {
            own.sort_by_key(|&place| index.spans[place].local);
        }
        Ok(index)
    }

    /// The number of items.
    pub fn len(&self) -> u32 {
        self.spans.last().map_or(0, |span| span.items.end)
    }

    /// Returns the names of the agents that have items, in lower case.
    pub fn agents(&self) -> BTreeSet<String> {
        self.segments
            .iter()
            .flat_map(|(segment, _)| &segment.header.agents)
            .cloned()
            .collect()
    }

    /// Reads the postings of `key`, in no particular order. A prefix can yield an item more than
    /// once.
    pub fn postings(&self, key: &Key) -> Tried<Vec<Posting>> {
        let mut postings = Vec::new();
        self.postings_into(key, &mut postings).map(|()| postings)
    }

    /// Like `postings`, but reuses the buffer of an earlier term.
    pub fn postings_into(&self, key: &Key, postings: &mut Vec<Posting>) -> Tried<()> {
        postings.clear();
        let term = key.term();
        for (segment, spans) in self.segments.iter().filter(|(_, spans)| !spans.is_empty()) {
            let spans = || spans.iter().map(|&place| &self.spans[place]);
            let mut add = |exact, bytes: &[u8]| decode(bytes, exact, spans(), postings);
            let found = segment.find(self.ws, &term, matches!(key, Key::Prefix(_)), &mut add);
            sound(segment, found)?;
        }
        Ok(())
    }

    /// Estimates how many items have `key`, without reading anything. May be a few hundred too
    /// high.
    pub fn estimate(&self, key: &Key) -> usize {
        let term = key.term();
        let bytes = self
            .segments
            .iter()
            .map(|(segment, _)| segment.place_of(&term, false).len());
        bytes.sum::<usize>() * 2 / 5
    }

    /// Expects a look-up of each of `keys`.
    pub fn expect_keys(&self, keys: impl IntoIterator<Item = Key>) {
        for key in keys.into_iter().take_while(|_| self.ws.reads_ahead()) {
            let term = key.term();
            for (segment, _) in &self.segments {
                segment.pages.expect(
                    self.ws,
                    segment.place_of(&term, matches!(key, Key::Prefix(_))),
                );
            }
        }
    }

    pub fn expect_times(&self, items: impl Iterator<Item = u32>) {
        for item in items.take_while(|_| self.ws.reads_ahead()) {
            let (_, segment, local) = self.locate(item);
            segment.expect_time(self.ws, local);
        }
    }

    /// Expects the reading of these items. It reads their rows, which say where they are.
    pub fn expect_items(&self, items: &[u32]) -> Tried<()> {
        if !self.ws.reads_ahead() {
            return Ok(());
        }
        self.expect_times(items.iter().copied());
        for item in items
            .iter()
            .flat_map(|&item| [item, (item + 1).min(self.len() - 1)])
        {
            let (_, segment, local) = self.locate(item);
            segment.expect_row(self.ws, local);
        }
        for &item in items {
            let (source, segment, _) = self.locate(item);
            let row = self.row(item)?;
            if source.is_jsonl() {
                let next = (item + 1 < source.items.end)
                    .then(|| self.row(item + 1))
                    .transpose()?;
                let length = next
                    .map_or(source.entry.size, |next| next.offset)
                    .saturating_sub(row.offset);
                self.ws.expect_range(
                    &source.entry.path,
                    row.offset,
                    jsonl::bytes_read_for(length),
                );
            } else {
                segment.expect_texts(self.ws, row);
            }
        }
        Ok(())
    }

    /// Whether any segment has `key`, if only for an item that no longer stands.
    pub fn may_have(&self, key: &Key) -> Tried<bool> {
        let term = key.term();
        let mut is_found = false;
        for (segment, _) in &self.segments {
            let mut note = |_, _: &[u8]| {
                is_found = true;
                Some(())
            };
            sound(
                segment,
                segment.find(self.ws, &term, matches!(key, Key::Prefix(_)), &mut note),
            )?;
        }
        Ok(is_found)
    }

    /// Lists the items that have `key`, in order.
    pub fn items(&self, key: &Key) -> Tried<Vec<u32>> {
        let mut items: Vec<u32> = self
            .postings(key)?
            .iter()
            .map(|posting| posting.item)
            .collect();
        items.sort();
        Ok(items)
    }

    fn locate(&self, item: u32) -> (&Source, &Segment, u32) {
        let span = &self.spans[self.spans.partition_point(|span| span.items.end <= item)];
        (
            &self.sources[span.source as usize],
            &self.segments[span.segment].0,
            span.local + item - span.items.start,
        )
    }

    pub fn source(&self, item: u32) -> &Source {
        self.locate(item).0
    }

    /// Returns an item's time, in milliseconds.
    pub fn time(&self, item: u32) -> Tried<i64> {
        let (source, segment, local) = self.locate(item);
        let stored = sound(segment, segment.time(self.ws, local))?;
        Ok(time_millis(stored).unwrap_or_else(|| source.period(self.ws).0))
    }

    /// Computes, for each item, whether it falls in one of `periods`, whose ends are included.
    pub fn during(&self, periods: &[(i64, i64)]) -> Tried<Vec<bool>> {
        let touches = |(first, last)| {
            periods
                .iter()
                .any(|&(start, end)| first <= end && start <= last)
        };
        let mut during = vec![false; self.len() as usize];
        for span in &self.spans {
            let source = &self.sources[span.source as usize];
            let segment = &self.segments[span.segment].0;
            let flags = &mut during[span.items.start as usize..span.items.end as usize];
            match time_millis(span.times.0).zip(time_millis(span.times.1)) {
                None => flags.fill(touches(source.period(self.ws))),
                Some(all) if !touches(all) => {}
                Some((first, last))
                    if periods
                        .iter()
                        .any(|&(start, end)| start <= first && last <= end) =>
                {
                    flags.fill(true);
                }
                Some(_) => {
                    for (flag, local) in flags.iter_mut().zip(span.local..) {
                        let stored = sound(segment, segment.time(self.ws, local))?;
                        *flag = time_millis(stored).is_some_and(|at| touches((at, at)));
                    }
                }
            }
        }
        Ok(during)
    }

    fn row(&self, item: u32) -> Tried<Row> {
        let (_, segment, local) = self.locate(item);
        sound(segment, segment.row(self.ws, local))
    }

    /// Returns [`Record::fingerprint`], without reading the record.
    pub fn fingerprint(&self, item: u32) -> Tried<u64> {
        Ok(self.row(item)?.fingerprint)
    }

    pub fn record(&self, item: u32) -> Tried<Record> {
        let (source, segment, _) = self.locate(item);
        let row = self.row(item)?;
        let mut found = None;
        if source.is_jsonl() {
            let start = Position {
                line: row.line.saturating_sub(1),
                offset: row.offset,
            };
            jsonl::scan(
                self.ws,
                &source.entry.path,
                start,
                source.entry.size,
                |line| {
                    found = Record::of_line(source.kind, &line);
                    Ok(false)
                },
            )?;
        } else if let Some((text, detail)) = segment.texts(self.ws, row) {
            let record = found.insert(Record::default());
            record.text = text;
            record.detail = (!detail.is_empty()).then_some(detail);
            record.line = row.line;
            record.agent = source.agent().map(|name| name.to_string());
        }
        sound(
            segment,
            found.filter(|record| record.fingerprint() == row.fingerprint),
        )
    }
}

/// Adds the postings of one list that lie in `spans`, which are in the segment's order.
fn decode<'s>(
    bytes: &[u8],
    exact: bool,
    mut spans: impl Iterator<Item = &'s Span>,
    postings: &mut Vec<Posting>,
) -> Option<()> {
    postings.reserve(bytes.len() / 2);
    let mut from = Reader(bytes);
    let mut local = 0u32;
    let (mut start, mut end, mut first, mut source) = (0, 0, 0, 0);
    while let Some(step) = from.byte() {
        let step = if step < codec::MORE {
            u32::from(step)
        } else {
            u32::from(step - codec::MORE) | from.small()? << 7
        };
        let count = if step & 1 == 0 { 1 } else { from.byte()? };
        let shape = Shape(from.byte()?);
        local = local.checked_add(step >> 1)?;
        while local >= end {
            let Some(span) = spans.next() else {
                return Some(());
            };
            (start, first, source) = (span.local, span.items.start, span.source);
            end = start + (span.items.end - first);
        }
        if local >= start {
            postings.push(Posting {
                item: first + (local - start),
                source,
                count,
                shape,
                exact,
            });
        }
    }
    Some(())
}

fn sound<T>(segment: &Segment, read: Option<T>) -> Tried<T> {
    read.ok_or_else(|| Fault::Segment(segment.pages.path.clone()))
}
