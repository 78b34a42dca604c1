//! Hands out scored items from the best down, sorting only as many as are taken.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::index::{Index, Tried};

/// A score above an item's number. Scores are positive, so these are in the order of the scores.
#[inline(always)]
pub fn scored(score: f32, item: u32) -> u64 {
    u64::from(score.to_bits()) << 32 | u64::from(item)
}

pub struct TopK<'i> {
    index: &'i Index<'i>,
    /// Those below `taken_from` are still to come.
    all: Vec<u64>,
    taken_from: u64,
    batch: usize,
    /// The best comes last.
    sorted: Vec<u64>,
    /// Of one score, each with its time. The newest comes last.
    tied: Vec<(i64, u64)>,
}

impl<'i> TopK<'i> {
    pub fn new(index: &'i Index<'i>, all: Vec<u64>) -> Self {
        Self { index, all, taken_from: u64::MAX, batch: 32, sorted: Vec::new(), tied: Vec::new() }
    }

    pub fn next(&mut self) -> Tried<Option<(f32, u32)>> {
        if self.tied.is_empty() {
            if self.sorted.is_empty() {
                self.take_batch();
            }
            let Some(&best) = self.sorted.last() else { return Ok(None) };
            let tied = self.sorted.split_off(self.sorted.partition_point(|other| other >> 32 < best >> 32));
            for &one in &tied {
                self.tied.push((if tied.len() > 1 { self.index.time(one as u32)? } else { 0 }, one));
            }
            self.tied.sort();
        }
        Ok(self.tied.pop().map(|(_, one)| (f32::from_bits((one >> 32) as u32), one as u32)))
    }

    /// Sorts the next best, with all that have the same score as the last of them.
    fn take_batch(&mut self) {
        let mut best = BinaryHeap::new();
        let mut least = 0;
        let below = self.taken_from;
        for &one in &self.all {
            if one >> 32 > least >> 32 && one < below {
                best.push(Reverse(one));
                if best.len() > self.batch {
                    least = best.pop().map_or(0, |Reverse(one)| one);
                }
            }
        }
        let least = least >> 32 << 32;
        for &one in &self.all {
            if least <= one && one < below {
                self.sorted.push(one);
            }
        }
        self.sorted.sort_unstable();
        self.taken_from = least;
        self.batch = self.batch.saturating_mul(8);
    }
}
