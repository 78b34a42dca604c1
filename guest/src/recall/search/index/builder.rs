//! Makes a segment in memory, item by item.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Key;
use super::codec::{put_bytes, put_fixed, put_number};
use super::header::{Header, LENGTH_BYTES, Part, Row, Shape, Size, Stamp, TIME_BYTES, stored_time};
use crate::memory::event::EventKind;
use crate::recall::search::record::Record;
use crate::recall::search::terms;
use crate::recall::search::terms::{TermKind, WordMap};
use crate::storage::jsonl::Position;

/// A segment may have one term for this many bytes of its limit. That bounds the memory of indexing.
const BYTES_PER_TERM: u64 = 52;
const BLOCK_BYTES: usize = 2048;
/// A longer run is seldom seen twice.
const REMEMBERED_RUN_BYTES: usize = 32;

#[derive(Default)]
struct Term {
    postings: Vec<u8>,
    last_item: u32,
    /// Occurrences in the item being added; 0 if the term is only in the heading. 0 if it is only
    /// in the heading.
    count: Option<u32>,
}

#[derive(Default)]
pub struct Builder {
    /// The number of indexed bytes at which the segment is full.
    limit: u64,
    parts: Vec<Part>,
    bytes: u64,
    items: u32,
    agents: BTreeSet<String>,
    times: Vec<u8>,
    rows: Vec<u8>,
    texts: Vec<u8>,
    numbers: WordMap<Box<str>, u32>,
    terms: Vec<Term>,
    /// The terms of the item being added.
    current: Vec<u32>,
    /// Each run's terms, as a range of `run_terms`, and its length. Cached, as stemming is most of
    /// the work.
    runs: WordMap<Box<str>, (Range<u32>, u32)>,
    run_terms: Vec<u32>,
}

impl Builder {
    pub fn new(limit: u64) -> Self {
        Self {
            limit,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn is_full(&self) -> bool {
        let terms = self.terms.len().max(self.runs.len()) as u64;
        self.bytes.max(terms * BYTES_PER_TERM) >= self.limit
    }

    /// Declares which bytes the next items come from.
    pub fn cover(&mut self, stamp: Stamp, start: Position, end: Position, digest: u64) {
        self.bytes += end.offset - start.offset;
        match self.parts.last_mut() {
            Some(part) if part.stamp == stamp && part.end == start => {
                part.end = end;
                part.digest = part.digest.wrapping_add(digest);
            }
            _ => self.parts.push(Part {
                stamp,
                start,
                end,
                digest,
                sizes: Default::default(),
                times: (u64::MAX, 0),
            }),
        }
    }

    /// `offset` is that of the record's line in a ledger. With none, its text is kept in the
    /// segment.
    pub fn add(&mut self, record: &Record, keys: &[Key], offset: Option<u64>) {
        let detail = record.detail.as_deref().unwrap_or_default();
        // The session has its start already, so it is found by its ID alone.
        let words = match record.kind {
            Some(EventKind::Cleared) => 0,
            _ => self.add_text(&record.text, 1) + self.add_text(detail, 1),
        };
        self.add_text(record.heading.as_deref().unwrap_or_default(), 0);
        for key in keys {
            let term = self.number(&key.term());
            if matches!(key, Key::Language(_)) && !self.terms[term as usize].postings.is_empty() {
                continue;
            }
            self.count(term, 1);
            if let Key::Agent(agent) = key
                && self.terms[term as usize].postings.is_empty()
            {
                self.agents.insert(agent.to_lowercase());
            }
        }
        let shape = Shape::new(words, record.voice(), record.asks());
        for term in self.current.drain(..) {
            let Term {
                postings,
                last_item,
                count,
            } = &mut self.terms[term as usize];
            let step = self.items - *last_item;
            let count = count.take().unwrap_or_default();
            put_number(postings, u64::from(step) << 1 | u64::from(count != 1));
            if count != 1 {
                postings.push(count.min(255) as u8);
            }
            postings.push(shape.0);
            *last_item = self.items;
        }

        let offset = offset.unwrap_or_else(|| {
            let start = self.texts.len();
            let mut both = Vec::new();
            [&record.text, detail]
                .into_iter()
                .for_each(|text| put_bytes(&mut both, text.as_bytes()));
            put_fixed(&mut self.texts, both.len() as u64, LENGTH_BYTES);
            self.texts.extend(both);
            start as u64
        });
        Row {
            offset,
            line: record.line,
            fingerprint: record.fingerprint(),
        }
        .write(&mut self.rows);
        let time = stored_time(record.at.map(|at| at.millis()));
        put_fixed(&mut self.times, time, TIME_BYTES);
        self.items += 1;
        if let Some(part) = self.parts.last_mut() {
            part.sizes[record.voice() as usize] += Size {
                items: 1,
                words: words.into(),
            };
            part.times = (part.times.0.min(time), part.times.1.max(time));
        }
    }

    /// Counts each term of `text` `weight` times, and returns the text's length in words.
    fn add_text(&mut self, text: &str, weight: u32) -> u32 {
        let mut length = 0;
        for (_, run) in terms::runs(text) {
            let known = self.runs.get(run).cloned();
            let (terms, words) = known.unwrap_or_else(|| self.take_apart(run));
            for place in terms.clone() {
                self.count(self.run_terms[place as usize], weight);
            }
            if run.len() > REMEMBERED_RUN_BYTES {
                self.run_terms.truncate(terms.start as usize);
            }
            length += words;
        }
        length
    }

    fn take_apart(&mut self, run: &str) -> (Range<u32>, u32) {
        let start = self.run_terms.len() as u32;
        let mut words = 0;
        terms::of_run(run, &mut |term, sort| {
            let term = self.number(term);
            self.run_terms.push(term);
            words += u32::from(sort == TermKind::Word);
        });
        let found = (start..self.run_terms.len() as u32, words);
        if run.len() <= REMEMBERED_RUN_BYTES {
            self.runs.insert(run.into(), found.clone());
        }
        found
    }

    fn number(&mut self, term: &str) -> u32 {
        self.numbers.get(term).copied().unwrap_or_else(|| {
            let number = self.terms.len() as u32;
            self.numbers.insert(term.into(), number);
            self.terms.push(Term::default());
            number
        })
    }

    #[inline(always)]
    fn count(&mut self, term: u32, weight: u32) {
        match &mut self.terms[term as usize].count {
            Some(count) => *count += weight,
            count => {
                *count = Some(weight);
                self.current.push(term);
            }
        }
    }

    /// Encodes the segment.
    pub fn finish(self) -> Vec<u8> {
        let full_at = if self.is_full() { self.limit } else { 0 };
        drop(self.runs);
        let mut sorted: Vec<(Box<str>, u32)> = self.numbers.into_iter().collect();
        sorted.sort();
        let mut directory = Vec::new();
        let mut blocks = Vec::new();
        let mut start = 0;
        for (term, number) in sorted {
            let term = term.as_bytes();
            let postings = &self.terms[number as usize].postings;
            // A long list is a block by itself, so that looking up its neighbours does not read it.
            if blocks.len() > start && blocks.len() - start + postings.len() > BLOCK_BYTES {
                put_number(&mut directory, (blocks.len() - start) as u64);
                start = blocks.len();
            }
            if blocks.len() == start {
                put_bytes(&mut directory, term);
            }
            put_bytes(&mut blocks, term);
            put_bytes(&mut blocks, postings);
        }
        if blocks.len() > start {
            put_number(&mut directory, (blocks.len() - start) as u64);
        }
        drop(self.terms);

        let agents = self.agents.into_iter().collect();
        let texts_length = self.texts.len() as u32;
        let header = Header {
            full_at,
            parts: self.parts,
            agents,
            texts_length,
            blocks: directory,
        }
        .to_bytes();
        let mut length = Vec::new();
        put_fixed(&mut length, header.len() as u64, LENGTH_BYTES);
        [length, header, self.times, self.rows, self.texts, blocks].concat()
    }
}
