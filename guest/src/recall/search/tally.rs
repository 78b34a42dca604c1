//! BM25 for items and for whole sessions, added up term by term.

use super::index::{Index, Posting, Shape, Size};
use super::record::Voice;
use crate::storage::layout::FileKind;

/// Saturation and length penalty. Items are short, and a longer one tends to say more.
const K1: f32 = 1.2;
const B: f32 = 0.4;
const SESSION_B: f32 = 0.75;
/// What a term is worth in an assistant's reply, which mostly repeats what was asked.
const IN_REPLY: f32 = 0.7;
/// What a term is worth in a heading, or as the start of a longer word.
const WEAK: f32 = 0.5;
/// The share of a term's worth that an event lends to those around it, which may answer or explain it.
const LENT: [(i32, f32); 4] = [(-2, 0.3), (-1, 0.5), (1, 0.7), (2, 0.5)];
/// The same for the event after a question, which is a hit even if it repeats none of its words.
const LENT_TO_ANSWER: f32 = 0.85;
/// Of a term that an item both has and is lent, the lesser counts this much.
const ECHO: f32 = 0.5;

#[derive(Clone, Copy, Default)]
struct ItemTally {
    score: f32,
    /// The most that the term numbered `term` is worth in it, and lent to it. Not in `score` yet.
    own: f32,
    lent: f32,
    term: u8,
    /// How many of the terms it has exactly, and the number of the latest that it has at all.
    terms: u8,
    counted_for: u8,
    is_admitted: bool,
    is_minor: bool,
}

impl ItemTally {
    #[inline(always)]
    fn total(&self) -> f32 {
        if self.own > self.lent {
            self.score + self.own + ECHO * self.lent
        } else {
            self.score + self.lent + ECHO * self.own
        }
    }
}

#[derive(Clone, Copy, Default)]
struct SessionTally {
    score: f32,
    /// How many of its events have the current term.
    count: u32,
}

pub struct Tally<'i> {
    index: &'i Index<'i>,
    items: Box<[ItemTally]>,
    /// The items that may be hits, each with its source.
    pub admitted: Vec<(u32, u32)>,
    /// By source. One that is no session stays at 0.
    sessions: Box<[SessionTally]>,
    session_count: usize,
    mean_session: f32,
    /// The length penalty, by [`Shape`].
    penalties: Box<[f32]>,
    term: u8,
}

pub fn idf(among: usize, having: usize) -> f32 {
    (1.0 + (among.saturating_sub(having) as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

fn mean(words: u64, count: usize) -> f32 {
    (words as f32 / count.max(1) as f32).max(1.0)
}

impl<'i> Tally<'i> {
    pub fn new(index: &'i Index<'i>) -> Self {
        let sources = index.sources.iter();
        let sessions = sources.filter(|source| source.kind == FileKind::Session);
        let session_count = sessions.clone().count();
        let penalty = |shape: Shape| {
            let Size { items, words } = index.sizes[shape.voice() as usize];
            K1 * (1.0 - B + B * shape.words() as f32 / mean(words, items as usize))
        };
        Self {
            index,
            items: vec![ItemTally::default(); index.len() as usize].into(),
            sessions: vec![SessionTally::default(); index.sources.len()].into(),
            admitted: Vec::new(),
            session_count,
            mean_session: mean(sessions.map(|source| source.words).sum(), session_count),
            penalties: (0..=u8::MAX).map(Shape).map(penalty).collect(),
            term: 0,
        }
    }

    pub fn add_term(&mut self, postings: &[Posting]) {
        self.term += 1;
        let is_exact = |posting: &Posting| posting.exact && posting.count > 0;
        let is_reply = |posting: &Posting| usize::from(posting.shape.voice() == Voice::Reply);
        // Each is for all other items, and then for replies.
        let mut exactly = [0; 2];
        let mut at_all = [0; 2];
        for posting in postings {
            exactly[is_reply(posting)] += usize::from(is_exact(posting));
            let item = &mut self.items[posting.item as usize];
            item.terms = item.terms.saturating_add(is_exact(posting).into());
            if item.counted_for != self.term {
                item.counted_for = self.term;
                item.is_minor = posting.shape.voice() == Voice::Minor;
                at_all[is_reply(posting)] += 1;
                self.admit(posting.item, posting.source);
                self.sessions[posting.source as usize].count += 1;
            }
        }
        let exact = self.rarity(exactly);
        let weak = self.rarity(at_all).map(|rarity| WEAK * rarity);
        for posting in postings {
            let count = f32::from(posting.count.max(1));
            let penalty = self.penalties[usize::from(posting.shape.0)];
            let rarity = if is_exact(posting) { exact } else { weak }[is_reply(posting)];
            self.add_posting(posting, rarity * count * (K1 + 1.0) / (count + penalty));
        }
        self.add_term_to_sessions();
    }

    /// Replies use many words, so a word that is common in them may still be rare in all the rest.
    fn rarity(&self, [in_others, in_replies]: [usize; 2]) -> [f32; 2] {
        let replies = self.index.sizes[Voice::Reply as usize].items as usize;
        [
            idf(self.items.len() - replies, in_others),
            IN_REPLY * idf(replies, in_replies),
        ]
    }

    #[inline(always)]
    fn add_posting(&mut self, posting: &Posting, worth: f32) {
        let item = self.current(posting.item);
        if worth > item.own {
            item.own = worth;
        }
        let source = &self.index.sources[posting.source as usize];
        if source.kind != FileKind::Session {
            return;
        }
        let (first, end) = (source.items.start, source.items.end);
        if posting.shape.asks() && posting.item + 1 < end {
            self.lend(posting.item + 1, LENT_TO_ANSWER * worth);
            self.admit(posting.item + 1, posting.source);
        }
        for &(distance, share) in &LENT {
            let neighbour = posting.item.wrapping_add_signed(distance);
            if first <= neighbour && neighbour < end {
                self.lend(neighbour, share * worth);
            }
        }
    }

    /// Only the best offer counts, so a run of near matches adds up to no more than one.
    #[inline(always)]
    fn lend(&mut self, item: u32, worth: f32) {
        let item = self.current(item);
        if worth > item.lent {
            item.lent = worth;
        }
    }

    /// Returns an item's tally, with the earlier terms added up.
    #[inline(always)]
    fn current(&mut self, item: u32) -> &mut ItemTally {
        let item = &mut self.items[item as usize];
        if item.term != self.term {
            item.score = item.total();
            (item.own, item.lent, item.term) = (0.0, 0.0, self.term);
        }
        item
    }

    #[inline(always)]
    pub fn admit(&mut self, item: u32, source: u32) {
        if !std::mem::replace(&mut self.items[item as usize].is_admitted, true) {
            self.admitted.push((item, source));
        }
    }

    #[inline(always)]
    pub fn of_item(&self, item: u32) -> f32 {
        self.items[item as usize].total()
    }

    #[inline(always)]
    pub fn of_session(&self, source: u32) -> f32 {
        self.sessions[source as usize].score
    }

    #[inline(always)]
    pub fn is_minor(&self, item: u32) -> bool {
        self.items[item as usize].is_minor
    }

    pub fn terms(&self, item: u32) -> usize {
        self.items[item as usize].terms.into()
    }

    pub fn best_session(&self) -> f32 {
        let scores = self.sessions.iter().map(|session| session.score);
        scores.fold(f32::MIN_POSITIVE, f32::max)
    }

    fn add_term_to_sessions(&mut self) {
        let sources = &self.index.sources;
        let has_it = |place: &usize| {
            sources[*place].kind == FileKind::Session && self.sessions[*place].count > 0
        };
        let having: Vec<usize> = (0..sources.len()).filter(has_it).collect();
        let idf = idf(self.session_count, having.len());
        for place in having {
            let session = &mut self.sessions[place];
            let count = std::mem::take(&mut session.count) as f32;
            let length = sources[place].words as f32 / self.mean_session;
            session.score += idf * count / (count + K1 * (1.0 - SESSION_B + SESSION_B * length));
        }
    }

    /// Returns the best score from terms, or 1 if there is none.
    pub fn best(&self) -> f32 {
        let totals = self
            .admitted
            .iter()
            .map(|&(item, _)| self.items[item as usize].total());
        let best = totals.fold(0.0, |best, total| if total > best { total } else { best });
        if best > 0.0 { best } else { 1.0 }
    }
}
