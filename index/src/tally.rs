//! Adding up the scores of one document's items, term by term.

use std::ops::Range;

use crate::scorer::{Context, Hit, Match, larger};

/// How far an item lends its terms, to either side.
const REACH: usize = 2;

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
}

impl Tally {
    /// Takes in what `term` is worth in the item and is lent to it, once the term before is added up.
    #[inline(always)]
    fn offer(&mut self, term: u8, own: f32, lent: f32, echo: f32) {
        // A factor is quicker than a jump that goes either way.
        let is_new = f32::from(u8::from(self.term != term));
        self.score += is_new * self.pending(echo);
        self.own = larger((1.0 - is_new) * self.own, own);
        self.lent = larger((1.0 - is_new) * self.lent, lent);
        self.term = term;
    }

    #[inline(always)]
    fn pending(&self, echo: f32) -> f32 {
        let lesser = f32::from_bits(self.own.to_bits().min(self.lent.to_bits()));
        larger(self.own, self.lent) + echo * lesser
    }
}

/// The room for any document's tallies, which is all zero between two documents.
#[derive(Default)]
pub struct Tallies {
    /// By an item's place in its document, with [`REACH`] spare ones at each end.
    by_place: Vec<Tally>,
    is_match: Vec<bool>,
    matches: Vec<usize>,
}

impl Tallies {
    pub fn begin<'a>(&'a mut self, items: Range<u32>, context: Option<&'a Context>) -> Adder<'a> {
        if self.is_match.len() < items.len() {
            self.is_match.resize(items.len(), false);
            self.by_place
                .resize(items.len() + 2 * REACH, Tally::default());
        }
        Adder {
            tallies: self,
            items,
            context,
        }
    }

    #[inline(always)]
    fn mark(&mut self, place: usize) {
        if !std::mem::replace(&mut self.is_match[place], true) {
            self.matches.push(place);
        }
    }

    /// Returns an item's tally between those of its neighbours.
    #[inline(always)]
    fn around(&mut self, place: usize) -> &mut [Tally; 2 * REACH + 1] {
        let around = self.by_place[place..].first_chunk_mut();
        around.expect("each end has spare tallies")
    }
}

/// Adds up one document, whose hits have to come in the order of their terms.
pub struct Adder<'a> {
    tallies: &'a mut Tallies,
    items: Range<u32>,
    context: Option<&'a Context>,
}

impl Adder<'_> {
    #[inline(always)]
    pub fn add(&mut self, hit: &Hit, term: u8, worth: f32, asks: bool) {
        let place = (hit.item - self.items.start) as usize;
        let echo = self.echo();
        self.tallies.mark(place);
        let [first, second, own, next, last] = self.tallies.around(place);
        own.offer(term, worth, 0.0, echo);
        own.terms += u8::from(hit.is_exact);
        own.class = Some(hit.class);
        let Some(context) = self.context else { return };
        first.offer(term, 0.0, context.before[0] * worth, echo);
        second.offer(term, 0.0, context.before[1] * worth, echo);
        next.offer(term, 0.0, context.after[0] * worth, echo);
        last.offer(term, 0.0, context.after[1] * worth, echo);
        if asks && hit.item + 1 < self.items.end {
            next.offer(term, 0.0, context.answer * worth, echo);
            self.tallies.mark(place + 1);
        }
    }

    #[inline(always)]
    fn echo(&self) -> f32 {
        self.context.map_or(0.0, |context| context.echo)
    }

    /// Adds the items that match to `matches`.
    pub fn finish(self, matches: &mut Vec<Match>) {
        let echo = self.echo();
        matches.extend(self.tallies.matches.iter().map(|&place| {
            let tally = &self.tallies.by_place[place + REACH];
            Match {
                item: self.items.start + place as u32,
                score: tally.score + tally.pending(echo),
                terms: tally.terms,
                class: tally.class,
            }
        }));
        while let Some(place) = self.tallies.matches.pop() {
            self.tallies.is_match[place] = false;
            self.tallies.around(place).fill(Tally::default());
        }
    }
}
