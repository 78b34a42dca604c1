//! BM25 for items and for whole documents.
//!
//! A query's postings are gathered first, and scored one document at a time. So the memory in use
//! grows with the number of matches, and not with the size of the index.

use std::ops::Range;

use crate::reader::{Damaged, Reader};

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
    /// The share of a term's worth that goes to the item at each distance. Only the best offer
    /// counts, so a run of near matches adds up to no more than one.
    pub neighbours: [(i32, f32); 4],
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

/// What a term is worth. The pairs are by [`Class::is_apart`].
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
struct Hit {
    item: u32,
    count: u8,
    class: u8,
    is_exact: bool,
    /// Whether the item has no earlier hit for the same term of the query.
    is_first: bool,
}

/// The hits of one term in one document, or some of them.
struct Run {
    hits: Range<u32>,
    document: u32,
    term: u8,
    /// The document's run before this one, or else 0.
    previous: u32,
}

struct Document {
    items: Range<u32>,
    half_at: Option<f32>,
    last_run: u32,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    score: f32,
    /// The most that the term numbered `term` is worth in the item, and is lent to it. Neither is in
    /// `score` yet.
    own: f32,
    lent: f32,
    term: u8,
    terms: u8,
    class: Option<u8>,
    is_answer: bool,
}

impl Tally {
    #[inline(always)]
    fn total(&self, echo: f32) -> f32 {
        if self.own > self.lent {
            self.score + self.own + echo * self.lent
        } else {
            self.score + self.lent + echo * self.own
        }
    }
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
    /// For each item, one bit for having the latest term at all and one for having it exactly.
    seen: Vec<u8>,
    /// By an item's place in the document that is being scored, and all zero in between.
    tallies: Vec<Tally>,
    touched: Vec<u32>,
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
        };
        let no_run = Run {
            hits: 0..0,
            document: 0,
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
            seen: vec![0; reader.len().div_ceil(4) as usize],
            tallies: Vec::new(),
            touched: Vec::new(),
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
        self.seen.fill(0);
        let (hits, runs) = (self.hits.len(), self.runs.len());
        for (form, is_prefix) in forms {
            self.gather(form, *is_prefix, most, &mut frequency)?;
        }
        if frequency.items() > most {
            for run in self.runs.drain(runs..).rev() {
                self.documents[run.document as usize].last_run = run.previous;
            }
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
                let is_exact = is_whole && posting.count > 0;
                let seen = &mut self.seen[posting.item as usize / 4];
                let shift = posting.item % 4 * 2;
                let before = *seen >> shift;
                if before & 2 != 0 {
                    return;
                }
                *seen |= (1 | u8::from(is_exact) << 1) << shift;
                let at = self.hits.len() as u32;
                if number != current {
                    current = number;
                    let document = &mut self.documents[number as usize];
                    is_scored = document.half_at.is_some();
                    let is_new = self.runs[document.last_run as usize].term != term;
                    found.documents += usize::from(is_scored && is_new);
                    let previous =
                        std::mem::replace(&mut document.last_run, self.runs.len() as u32);
                    self.runs.push(Run {
                        hits: at..at,
                        document: number,
                        term,
                        previous,
                    });
                }
                let is_first = before & 1 == 0;
                let group = usize::from(self.classes[usize::from(posting.class)].is_apart);
                found.exactly[group] += usize::from(is_exact);
                found.at_all[group] += usize::from(is_first);
                found.other_items += usize::from(is_first && !is_scored);
                self.hits.push(Hit {
                    item: posting.item,
                    count: posting.count,
                    class: posting.class,
                    is_exact,
                    is_first,
                });
                if let Some(run) = self.runs.last_mut() {
                    run.hits.end = at + 1;
                }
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
        let length = document.items.len();
        if self.tallies.len() < length {
            self.tallies.resize(length, Tally::default());
        }
        let context = self.context.as_ref().filter(|_| document.half_at.is_some());
        let mut items = Items {
            tallies: &mut self.tallies[..length],
            touched: &mut self.touched,
            echo: context.map_or(0.0, |context| context.echo),
        };
        let mut whole = 0.0;
        let mut count = 0.0;
        while let Some(run) = self.order.pop() {
            let Run { hits, term, .. } = &self.runs[run as usize];
            let weights = &self.weights[usize::from(*term)];
            for hit in &self.hits[hits.start as usize..hits.end as usize] {
                let class = &self.classes[usize::from(hit.class)];
                let place = hit.item - document.items.start;
                items.add(place, *term, hit, class, weights, context);
                count += if hit.is_first { class.in_document } else { 0.0 };
            }
            let next = self.order.last().map(|&next| self.runs[next as usize].term);
            if let Some(half_at) = document.half_at.filter(|_| next != Some(*term)) {
                whole += weights.document * count / (count + half_at);
                count = 0.0;
            }
        }
        items.take_matches(document.items.start, matches);
        whole
    }
}

/// The tallies of one document's items.
struct Items<'a> {
    tallies: &'a mut [Tally],
    touched: &'a mut Vec<u32>,
    echo: f32,
}

impl Items<'_> {
    #[inline(always)]
    fn add(
        &mut self,
        place: u32,
        term: u8,
        hit: &Hit,
        class: &Class,
        weights: &Weights,
        context: Option<&Context>,
    ) {
        let weight = if hit.is_exact {
            weights.exact
        } else {
            weights.partial
        };
        let count = f32::from(hit.count.max(1));
        let worth =
            weight[usize::from(class.is_apart)] * class.boost * count / (count + class.half_at);
        if let Some(tally) = self.at(place, term) {
            tally.own = larger(tally.own, worth);
            tally.terms += u8::from(hit.is_exact);
            tally.class = Some(hit.class);
        }
        let Some(context) = context else { return };
        if class.asks
            && let Some(answer) = self.at(place + 1, term)
        {
            answer.lent = larger(answer.lent, context.answer * worth);
            answer.is_answer = true;
        }
        for (distance, share) in context.neighbours {
            if let Some(neighbour) = self.at(place.wrapping_add_signed(distance), term) {
                neighbour.lent = larger(neighbour.lent, share * worth);
            }
        }
    }

    /// Returns an item's tally, with the earlier terms added up.
    #[inline(always)]
    fn at(&mut self, place: u32, term: u8) -> Option<&mut Tally> {
        let tally = self.tallies.get_mut(place as usize)?;
        if tally.term != term {
            if tally.term == 0 {
                self.touched.push(place);
            } else {
                tally.score = tally.total(self.echo);
                (tally.own, tally.lent) = (0.0, 0.0);
            }
            tally.term = term;
        }
        Some(tally)
    }

    fn take_matches(self, first: u32, matches: &mut Vec<Match>) {
        for place in self.touched.drain(..) {
            let tally = std::mem::take(&mut self.tallies[place as usize]);
            if tally.class.is_some() || tally.is_answer {
                matches.push(Match {
                    item: first + place,
                    score: tally.total(self.echo),
                    terms: tally.terms,
                    class: tally.class,
                });
            }
        }
    }
}

/// Returns the highest score of `matches`, or 0.
pub fn best(matches: &[Match]) -> f32 {
    matches.iter().map(|found| found.score).fold(0.0, larger)
}

/// Like [`f32::max`], which is slow in WebAssembly for its care of NaN.
#[inline(always)]
fn larger(one: f32, other: f32) -> f32 {
    if other > one { other } else { one }
}
