//! Hands out scored items from the best down, sorting only as many as are taken.

use super::index::{Index, Tried};

pub struct Ranking<'i> {
    index: &'i Index<'i>,
    unsorted: Vec<(f32, u32)>,
    /// The best comes last.
    sorted: Vec<(f32, u32)>,
    /// Of one score, and the newest comes last.
    tied: Vec<(i64, u32)>,
    score: f32,
    batch: usize,
}

impl<'i> Ranking<'i> {
    pub fn new(index: &'i Index<'i>, scores: Vec<(f32, u32)>) -> Self {
        Self { index, unsorted: scores, sorted: Vec::new(), tied: Vec::new(), score: 0.0, batch: 32 }
    }

    pub fn next(&mut self) -> Tried<Option<(f32, u32)>> {
        // Scores are positive, so their bits are in the same order.
        let key = |&(score, _): &(f32, u32)| score.to_bits();
        if self.tied.is_empty() && self.sorted.is_empty() && !self.unsorted.is_empty() {
            let place = self.unsorted.len().saturating_sub(self.batch);
            let least = key(self.unsorted.select_nth_unstable_by_key(place, key).1);
            self.sorted = self.unsorted.extract_if(.., |scored| key(scored) >= least).collect();
            self.sorted.sort_unstable_by_key(key);
            self.batch = self.batch.saturating_mul(8);
        }
        if self.tied.is_empty() {
            let Some(&best) = self.sorted.last() else { return Ok(None) };
            let tied = self.sorted.split_off(self.sorted.partition_point(|other| key(other) < key(&best)));
            for &(_, item) in &tied {
                self.tied.push((if tied.len() > 1 { self.index.time(item)? } else { 0 }, item));
            }
            self.tied.sort_unstable();
            self.score = best.0;
        }
        Ok(self.tied.pop().map(|(_, item)| (self.score, item)))
    }
}
