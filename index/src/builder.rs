//! Making a segment in memory, item by item.

use std::collections::HashMap;
use std::ops::Range;

use crate::format::{List, Posting, Row, Writer};

#[derive(Default)]
struct Term {
    list: List,
    /// Occurrences in the item that is being added, if it has the term.
    count: Option<u8>,
}

/// A segment under construction.
#[derive(Default)]
pub struct Builder {
    writer: Writer,
    numbers: HashMap<Box<str>, u32, foldhash::fast::FixedState>,
    terms: Vec<Term>,
    /// The terms of the item that is being added.
    current: Vec<u32>,
}

impl Builder {
    /// Returns the number of finished items.
    pub fn items(&self) -> u32 {
        self.writer.items()
    }

    /// Returns the number of different terms, which is what bounds the memory in use.
    pub fn terms(&self) -> usize {
        self.terms.len()
    }

    /// Returns the number by which [`Self::count`] knows `term`.
    pub fn term(&mut self, term: &str) -> u32 {
        self.numbers.get(term).copied().unwrap_or_else(|| {
            let number = self.terms.len() as u32;
            self.numbers.insert(term.into(), number);
            self.terms.push(Term::default());
            number
        })
    }

    /// Gives the next item a term, so many times. With 0 times, the item is only a partial match.
    #[inline]
    pub fn count(&mut self, term: u32, times: u8) {
        match &mut self.terms[term as usize].count {
            Some(count) => *count = count.saturating_add(times),
            count => {
                *count = Some(times);
                self.current.push(term);
            }
        }
    }

    /// Ends an item. Its `class` is what a [`Scorer`](crate::Scorer) knows of it.
    pub fn finish_item(&mut self, class: u8, row: Row) {
        let item = self.items();
        for term in self.current.drain(..) {
            let term = &mut self.terms[term as usize];
            let count = term.count.take().unwrap_or_default();
            term.list.push(Posting { item, count, class });
        }
        self.writer.add_row(row);
    }

    /// Keeps `bytes` in the segment, and returns their place.
    pub fn store(&mut self, bytes: &[u8]) -> Range<u32> {
        let start = self.writer.stored.len() as u32;
        self.writer.stored.extend_from_slice(bytes);
        start..self.writer.stored.len() as u32
    }

    /// Returns the content of the segment.
    pub fn finish(mut self) -> Vec<u8> {
        let mut sorted: Vec<(Box<str>, u32)> = self.numbers.into_iter().collect();
        sorted.sort_unstable();
        for (term, number) in sorted {
            let list = std::mem::take(&mut self.terms[number as usize].list);
            self.writer.add_term(term.as_bytes(), &list);
        }
        drop(self.terms);
        self.writer.finish()
    }
}
