//! BM25 for items and for whole documents.
//!
//! A query's postings are gathered first, and scored one document at a time. So the memory in use
//! grows with the number of matches, and not with the size of the index.

use std::ops::Range;

use crate::reader::{Damaged, Reader};
use crate::tally::Tallies;

/// BM25's parameters.
#[derive(Clone, Copy)]
pub struct Bm25 {
    /// How slowly a term's worth saturates as it is repeated.
    pub k1: f32,
    /// How much a text's length counts against it.
    pub b: f32,
}

impl Bm25 {
    /// Computes the count at which a term has half its worth, in a text of `length` times the mean.
    pub fn half_at(self, length: f32) -> f32 {
        self.k1 * (1.0 - self.b + self.b * length)
    }
}

/// Computes the rarity of a term that `having` of `among` texts have.
pub fn idf(among: usize, having: usize) -> f32 {
    (1.0 + (among.saturating_sub(having) as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

/// How the items of one class are scored.
#[derive(Clone, Copy, Default)]
pub struct Class {
    /// Whether the items are in the second of two groups, each with statistics of its own.
    pub is_apart: bool,
    /// See [`Bm25::half_at`].
    pub half_at: f32,
    /// Multiplies the worth of every term.
    pub boost: f32,
    /// How much such an item counts towards its document's having a term.
    pub in_document: f32,
    /// Whether the next item may answer it.
    pub asks: bool,
}

/// How the items of a scored document lend their terms to each other.
pub struct Context {
    /// The shares of a term's worth that go to the two items before, in their order. Only the best
    /// offer counts, so a run of near matches adds up to no more than one.
    pub before: [f32; 2],
    /// The same for the two after.
    pub after: [f32; 2],
    /// The share for the item after one that asks, which then matches with no term of its own.
    pub answer: f32,
    /// Of a term that an item both has and is lent, the lesser counts this much.
    pub echo: f32,
}

/// How common a term is. The pairs are by [`Class::is_apart`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frequency {
    /// The items that have the very term in their text.
    pub exactly: [usize; 2],
    /// Those, and the ones that have it in their heading or as the start of a longer term.
    pub at_all: [usize; 2],
    /// The scored documents that have it.
    pub documents: usize,
    /// The items outside such documents that have it.
    pub other_items: usize,
}

impl Frequency {
    fn items(&self) -> usize {
        self.at_all[0] + self.at_all[1]
    }
}

/// What a term is worth, which is never less than 0. The pairs are by [`Class::is_apart`].
#[derive(Clone, Copy, Default)]
pub struct Weights {
    /// In an item that has it exactly.
    pub exact: [f32; 2],
    /// In any other item that has it.
    pub partial: [f32; 2],
    /// In a document.
    pub document: f32,
}

/// An item that the query has found.
#[derive(Clone, Copy, Debug, Default)]
pub struct Match {
    /// The item's number in the reader.
    pub item: u32,
    /// Its BM25, with what its neighbours lend it.
    pub score: f32,
    /// How many of the terms it has exactly.
    pub terms: u8,
    /// `None` if it is found only as an answer.
    pub class: Option<u8>,
}

#[derive(Clone, Copy)]
pub(crate) struct Hit {
    pub item: u32,
    count: u8,
    pub class: u8,
    pub is_exact: bool,
    /// Whether the item has no earlier hit for the same term of the query.
    is_first: bool,
}

/// The hits of one term in one document, or some of them. They end where the next run starts.
struct Run {
    start: u32,
    term: u8,
    /// The document's run before this one, or else 0.
    previous: u32,
}

struct Document {
    items: Range<u32>,
    half_at: Option<f32>,
    last_run: u32,
    last_term: u8,
}

/// The scores for one query, of at most 255 terms.
pub struct Scorer<'r> {
    reader: &'r Reader<'r>,
    classes: Box<[Class; 256]>,
    context: Option<Context>,
    documents: Vec<Document>,
    hits: Vec<Hit>,
    /// The first one stands for none.
    runs: Vec<Run>,
    /// By term, from 1.
    weights: Vec<Weights>,
    /// For each item, one bit for having the latest term at all and one for having it exactly. It is
    /// empty for a term with one list, in which no item comes twice.
    seen: Vec<u8>,
    tallies: Tallies,
    order: Vec<u32>,
}

impl<'r> Scorer<'r> {
    /// Begins a query. Each of the reader's `documents` is its items and, if it is scored as a whole,
    /// its [`Bm25::half_at`].
    pub fn new(
        reader: &'r Reader<'r>,
        documents: impl Iterator<Item = (Range<u32>, Option<f32>)>,
        class: impl Fn(u8) -> Class,
        context: Option<Context>,
    ) -> Self {
        let document = |(items, half_at)| Document {
            items,
            half_at,
            last_run: 0,
            last_term: 0,
        };
        let no_run = Run {
            start: 0,
            term: 0,
            previous: 0,
        };
        // Room that is never used costs nothing, and growing copies what is there.
        let room = (reader.len() as usize).min(1 << 19);
        let mut runs = Vec::with_capacity(room / 4);
        runs.push(no_run);
        Self {
            reader,
            classes: Box::new(std::array::from_fn(|number| class(number as u8))),
            context,
            documents: documents.map(document).collect(),
            hits: Vec::with_capacity(room),
            runs,
            weights: vec![Weights::default()],
            seen: Vec::new(),
            tallies: Tallies::default(),
            order: Vec::new(),
        }
    }

    /// Adds a term of the query, which an item has if it has any of `forms`: each a term of the
    /// index, and whether a longer one will do. `weigh` says what it is worth.
    ///
    /// A term that more than `most` items have is left out, which saves reading the rest of its
    /// postings. Returns whether it was added.
    pub fn add_term(
        &mut self,
        forms: &[(String, bool)],
        most: usize,
        weigh: impl FnOnce(Frequency) -> Weights,
    ) -> Result<bool, Damaged> {
        let mut frequency = Frequency::default();
        self.seen.clear();
        if !matches!(forms, [(_, false)]) {
            self.seen.resize(self.reader.len().div_ceil(4) as usize, 0);
        }
        let (hits, runs) = (self.hits.len(), self.runs.len());
        for (form, is_prefix) in forms {
            self.gather(form, *is_prefix, most, &mut frequency)?;
        }
        if frequency.items() > most {
            for document in &mut self.documents {
                while document.last_run as usize >= runs {
                    document.last_run = self.runs[document.last_run as usize].previous;
                    document.last_term = 0;
                }
            }
            self.runs.truncate(runs);
            self.hits.truncate(hits);
            return Ok(false);
        }
        self.weights.push(weigh(frequency));
        Ok(true)
    }

    fn gather(
        &mut self,
        form: &str,
        is_prefix: bool,
        most: usize,
        found: &mut Frequency,
    ) -> Result<(), Damaged> {
        let term = self.weights.len() as u8;
        self.reader.each_list(form, is_prefix, |list, is_whole| {
            let mut current = u32::MAX;
            let mut is_scored = false;
            list.each(|posting, number| {
                if found.items() > most {
                    return;
                }
                let is_exact = is_whole & (posting.count > 0);
                let mut before = 0;
                if let Some(seen) = self.seen.get_mut(posting.item as usize / 4) {
                    let shift = posting.item % 4 * 2;
                    before = *seen >> shift;
                    *seen |= (1 | u8::from(is_exact) << 1) << shift;
                }
                if before & 2 != 0 {
                    return;
                }
                if number != current {
                    current = number;
                    let document = &mut self.documents[number as usize];
                    is_scored = document.half_at.is_some();
                    found.documents += usize::from(is_scored & (document.last_term != term));
                    document.last_term = term;
                    let previous =
                        std::mem::replace(&mut document.last_run, self.runs.len() as u32);
                    self.runs.push(Run {
                        start: self.hits.len() as u32,
                        term,
                        previous,
                    });
                }
                let is_first = before & 1 == 0;
                let group = usize::from(self.classes[usize::from(posting.class)].is_apart);
                found.exactly[group] += usize::from(is_exact);
                found.at_all[group] += usize::from(is_first);
                found.other_items += usize::from(is_first & !is_scored);
                self.hits.push(Hit {
                    item: posting.item,
                    count: posting.count,
                    class: posting.class,
                    is_exact,
                    is_first,
                });
            })?;
            Some(found.items() <= most)
        })
    }

    /// Returns how many postings the terms have, which is about the most items that can match.
    pub fn hits(&self) -> usize {
        self.hits.len()
    }

    /// Scores one document, and adds its items that match to `matches`, in no particular order.
    /// Returns the score of the whole, which is 0 if it is not scored as one.
    pub fn score(&mut self, document: usize, matches: &mut Vec<Match>) -> f32 {
        let document = &self.documents[document];
        if document.last_run == 0 {
            return 0.0;
        }
        self.order.clear();
        let mut run = document.last_run;
        while run != 0 {
            self.order.push(run);
            run = self.runs[run as usize].previous;
        }
        let context = self.context.as_ref().filter(|_| document.half_at.is_some());
        let mut tallies = self.tallies.begin(document.items.clone(), context);
        let mut whole = 0.0;
        let mut count = 0.0;
        while let Some(run) = self.order.pop() {
            let Run { start, term, .. } = self.runs[run as usize];
            let next = self.runs.get(run as usize + 1);
            let end = next.map_or(self.hits.len(), |next| next.start as usize);
            let weights = &self.weights[usize::from(term)];
            let by_exactness = [weights.partial, weights.exact];
            for hit in &self.hits[start as usize..end] {
                let class = &self.classes[usize::from(hit.class)];
                let weight = by_exactness[usize::from(hit.is_exact)][usize::from(class.is_apart)];
                let times = f32::from(hit.count.max(1));
                let worth = weight * class.boost * times / (times + class.half_at);
                tallies.add(hit, term, worth, class.asks);
                count += class.in_document * f32::from(u8::from(hit.is_first));
            }
            let next = self.order.last().map(|&next| self.runs[next as usize].term);
            if let Some(half_at) = document.half_at.filter(|_| next != Some(term)) {
                whole += weights.document * count / (count + half_at);
                count = 0.0;
            }
        }
        tallies.finish(matches);
        whole
    }
}

/// Returns the highest score of `matches`, or 0.
pub fn best(matches: &[Match]) -> f32 {
    matches.iter().map(|found| found.score).fold(0.0, larger)
}

/// Like [`f32::max`] for scores, which are never negative and so are ordered as their bits are. In
/// WebAssembly, a choice between floats is a jump that the processor cannot predict.
#[inline(always)]
pub fn larger(one: f32, other: f32) -> f32 {
    f32::from_bits(one.to_bits().max(other.to_bits()))
}
