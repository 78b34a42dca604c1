//! Hands out scored items from the best down, sorting only as many as are taken.

use super::index::{Index, IndexResult};

#[derive(Clone, Copy)]
pub struct Scored {
    pub score: f32,
    pub item: u32,
}

/// Returns the first `count` items that [`TopK`] would, breaking ties in the same way.
pub fn best_items(index: &Index, scores: &[Scored], count: usize) -> IndexResult<Vec<u32>> {
    let least = least_of_best(scores, count);
    let best = scores.iter().filter(|scored| scored.score >= least);
    let mut ranking = TopK::new(index, best.copied().collect());
    let mut items = Vec::new();
    while items.len() < count
        && let Some(scored) = ranking.next()?
    {
        items.push(scored.item);
    }
    Ok(items)
}

/// Finds the lowest of the `count` best scores. Nearly all others cost one comparison.
fn least_of_best(scores: &[Scored], count: usize) -> f32 {
    let mut best: Vec<Scored> = Vec::new();
    let mut least = f32::MIN;
    for scored in scores {
        if scored.score > least {
            best.push(*scored);
            if best.len() / 2 >= count {
                least = keep_best(&mut best, count);
            }
        }
    }
    if best.len() >= count {
        keep_best(&mut best, count)
    } else {
        least
    }
}

fn keep_best(scores: &mut Vec<Scored>, count: usize) -> f32 {
    scores.sort_unstable_by(by_score);
    scores.drain(..scores.len() - count);
    scores[0].score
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
    /// The items that share the current score, each with its time. The newest comes last.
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

    pub fn next(&mut self) -> IndexResult<Option<Scored>> {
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

        let least = least_of_best(&self.unsorted, self.batch);
        self.sorted = self
            .unsorted
            .extract_if(.., |one| one.score >= least)
            .collect();
        self.sorted.sort_unstable_by(by_score);
        self.batch = self.batch.saturating_mul(8);
    }
}
