//! Hands out scored items from the best down, sorting only as many as are taken.

use super::index::{Index, Tried};

#[derive(Clone, Copy)]
pub struct Scored {
    pub score: f32,
    pub item: u32,
}

/// Gives the items of the `count` best scores, in no order.
pub fn best_items(scores: &[Scored], count: usize) -> Vec<u32> {
    let mut scores = scores.to_vec();
    let first = scores.len().saturating_sub(count);
    if first > 0 {
        scores.select_nth_unstable_by(first, by_score);
    }
    scores[first..].iter().map(|scored| scored.item).collect()
}

fn by_score(a: &Scored, b: &Scored) -> std::cmp::Ordering {
    a.score.total_cmp(&b.score)
}

pub struct TopK<'i> {
    index: &'i Index<'i>,
    unsorted: Vec<Scored>,
    batch: usize,
    /// The best comes last.
    sorted: Vec<Scored>,
    /// These have one score, and each has its time. The newest comes last.
    tied: Vec<(i64, Scored)>,
}

impl<'i> TopK<'i> {
    pub fn new(index: &'i Index<'i>, unsorted: Vec<Scored>) -> Self {
        Self {
            index,
            unsorted,
            batch: 32,
            sorted: Vec::new(),
            tied: Vec::new(),
        }
    }

    pub fn next(&mut self) -> Tried<Option<Scored>> {
        if self.tied.is_empty() {
            if self.sorted.is_empty() {
                self.sort_batch();
            }
            let Some(best) = self.sorted.last().map(|best| best.score) else {
                return Ok(None);
            };
            let tied = self
                .sorted
                .split_off(self.sorted.partition_point(|other| other.score < best));
            for &one in &tied {
                self.tied.push((
                    if tied.len() > 1 {
                        self.index.time(one.item)?
                    } else {
                        0
                    },
                    one,
                ));
            }
            self.tied.sort_by_key(|(time, one)| (*time, one.item));
        }
        Ok(self.tied.pop().map(|(_, one)| one))
    }

    /// Sorts the next best, with all that have the same score as the last of them.
    fn sort_batch(&mut self) {
        if self.unsorted.is_empty() {
            return;
        }

        let place = self.unsorted.len().saturating_sub(self.batch);
        let least = self
            .unsorted
            .select_nth_unstable_by(place, by_score)
            .1
            .score;
        self.sorted = self
            .unsorted
            .extract_if(.., |one| one.score >= least)
            .collect();
        self.sorted.sort_unstable_by(by_score);
        self.batch = self.batch.saturating_mul(8);
    }
}
