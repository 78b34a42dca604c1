//! Chosen items of several segments, seen as one list.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use crate::format::{Posting, Row, decode};
use crate::segment::{Segment, each_term};

/// The file of a segment that is damaged or gone.
#[derive(Debug, PartialEq, Eq)]
pub struct Damaged(pub String);

/// Consecutive items of one segment, and the bytes that were stored with them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// The segment's place in a list.
    pub segment: u32,
    /// The numbers of the items in that segment.
    pub items: Range<u32>,
    /// See [`Builder::store`](crate::Builder::store).
    pub stored: Range<u32>,
}

/// A part as a reader numbers it.
#[derive(Clone, Copy)]
struct Span {
    first: u32,
    count: u32,
    /// The number of the first item in its segment.
    local: u32,
    document: u32,
    segment: u32,
}

/// Items are numbered in the order in which their parts were pushed, and no others are ever seen.
/// So no result depends on how they are spread over the segments.
pub struct Reader<'s> {
    segments: Vec<Segment<'s>>,
    spans: Vec<Span>,
    /// Each segment's spans, in its own order.
    by_segment: OnceCell<Vec<Vec<Span>>>,
}

impl<'s> Reader<'s> {
    /// Makes a reader that has no items yet.
    pub fn new(segments: Vec<Segment<'s>>) -> Self {
        Self {
            segments,
            spans: Vec::new(),
            by_segment: OnceCell::new(),
        }
    }

    /// Adds a part's items, as the next ones of `document`. Documents have to come in order.
    pub fn push(&mut self, document: u32, part: &Part) {
        self.by_segment.take();
        if !part.items.is_empty() {
            self.spans.push(Span {
                first: self.len(),
                count: part.items.end - part.items.start,
                local: part.items.start,
                document,
                segment: part.segment,
            });
        }
    }

    /// Returns the number of items.
    pub fn len(&self) -> u32 {
        self.spans.last().map_or(0, |last| last.first + last.count)
    }

    /// Returns whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Returns the segment that `part` is in.
    pub fn segment(&self, part: &Part) -> &Segment<'s> {
        &self.segments[part.segment as usize]
    }

    fn span(&self, item: u32) -> Span {
        self.spans[self.spans.partition_point(|span| span.first <= item) - 1]
    }

    /// Returns the number of an item's document.
    pub fn document(&self, item: u32) -> u32 {
        self.span(item).document
    }

    fn read<T>(&self, item: u32, read: fn(&Segment, u32) -> Option<T>) -> Result<T, Damaged> {
        let span = self.span(item);
        let segment = &self.segments[span.segment as usize];
        sound(segment, read(segment, span.local + (item - span.first)))
    }

    /// Reads the time in an item's row.
    pub fn time(&self, item: u32) -> Result<i64, Damaged> {
        self.read(item, |segment, local| segment.time(local))
    }

    /// Reads an item's row, but for its time.
    pub fn row(&self, item: u32) -> Result<Row, Damaged> {
        self.read(item, |segment, local| segment.row(local))
    }

    /// Says that an item's row or time is about to be read.
    pub fn prefetch_row(&self, item: u32) {
        let _ = self.read(item, |segment, local| {
            segment.prefetch_row(local);
            Some(())
        });
    }

    /// Says that a term is about to be looked up.
    pub fn prefetch_term(&self, term: &str, is_prefix: bool) {
        for (segment, _) in self.in_use() {
            let place = segment.place_of(term, is_prefix);
            segment.pages.prefetch(place.unwrap_or_default());
        }
    }

    fn in_use(&self) -> impl Iterator<Item = (&Segment<'s>, &Vec<Span>)> {
        let by_segment = self.by_segment.get_or_init(|| {
            let mut lists = vec![Vec::new(); self.segments.len()];
            for span in &self.spans {
                lists[span.segment as usize].push(*span);
            }
            for list in &mut lists {
                list.sort_by_key(|span| span.local);
            }
            lists
        });
        let all = self.segments.iter().zip(by_segment);
        all.filter(|(_, spans)| !spans.is_empty())
    }

    /// Lists the terms that start with `prefix`. Some may be of items that the reader leaves out.
    pub fn terms(&self, prefix: &str) -> Result<BTreeSet<String>, Damaged> {
        let mut terms = BTreeSet::new();
        for (segment, _) in self.in_use() {
            let mut add = |term: &[u8]| _ = terms.insert(String::from_utf8_lossy(term).into());
            sound(segment, segment.terms(prefix, &mut add))?;
        }
        Ok(terms)
    }

    /// Lists, in order, the items that have `term`, or with `is_prefix` any that starts with it.
    pub fn items(&self, term: &str, is_prefix: bool) -> Result<Vec<u32>, Damaged> {
        let mut items = Vec::new();
        self.each_list(term, is_prefix, |list, _| {
            list.each(|posting, _| items.push(posting.item))?;
            Some(true)
        })?;
        items.sort();
        items.dedup();
        Ok(items)
    }

    /// Calls `each` on every list of such a term, and says whether it is the very one. Once that
    /// returns `false`, no more segments are read.
    pub(crate) fn each_list(
        &self,
        term: &str,
        is_prefix: bool,
        mut each: impl FnMut(Postings, bool) -> Option<bool>,
    ) -> Result<(), Damaged> {
        let mut goes_on = true;
        for (segment, spans) in self.in_use() {
            let place = segment.place_of(term, is_prefix);
            let blocks = sound(segment, place.and_then(|place| segment.pages.read(place)))?;
            let found = each_term(&blocks, term, is_prefix, |found, bytes| {
                goes_on &= each(Postings { bytes, spans }, found == term.as_bytes())?;
                Some(())
            });
            sound(segment, found)?;
            if !goes_on {
                break;
            }
        }
        Ok(())
    }
}

/// The list of one term in one segment.
pub(crate) struct Postings<'a> {
    bytes: &'a [u8],
    spans: &'a [Span],
}

impl Postings<'_> {
    /// Calls `each` on the postings of the reader's items, with its numbers and their documents.
    #[inline(always)]
    pub fn each(self, mut each: impl FnMut(Posting, u32)) -> Option<()> {
        let mut spans = self.spans;
        let is_before = |span: &Span, item: u32| span.local + span.count <= item;
        decode(self.bytes, |posting| {
            if spans.first().is_some_and(|it| is_before(it, posting.item)) {
                // A long list goes on in one of the next spans, and a short one far ahead.
                let near = spans
                    .iter()
                    .take(8)
                    .position(|it| !is_before(it, posting.item));
                let far = || spans.partition_point(|it| is_before(it, posting.item));
                spans = &spans[near.unwrap_or_else(far)..];
            }
            if let Some(span) = spans.first()
                && let Some(place) = posting.item.checked_sub(span.local)
                && place < span.count
            {
                let item = span.first + place;
                each(Posting { item, ..posting }, span.document);
            }
        })
    }
}

pub(crate) fn sound<T>(segment: &Segment, read: Option<T>) -> Result<T, Damaged> {
    read.ok_or_else(|| Damaged(segment.path().to_owned()))
}
