//! An item that holds the whole query as it was typed comes first.

use super::index::{Index, IndexResult};
use super::is_lasting;
use super::query::Query;
use super::terms;
use super::top_k::Scored;

const CANDIDATES: usize = 3;

/// Finds an item that the query quotes, among the best few by keyword score. It never overtakes a
/// fact with a better keyword score.
pub fn find(index: &Index, query: &Query, by_words: &[Scored]) -> IndexResult<Option<u32>> {
    // A name in code has the words with no spaces between them.
    let wanted = query.wording.replace(' ', "");
    let mut best: Vec<Scored> = Vec::new();
    for &scored in by_words {
        if best
            .get(CANDIDATES - 1)
            .is_some_and(|least| least.score >= scored.score)
        {
            continue;
        }
        best.insert(best.partition_point(|it| it.score >= scored.score), scored);
        best.truncate(CANDIDATES);
    }
    // Of equals the newest comes first, and that is not known here.
    let is_tied = |one: &Scored| {
        best.iter()
            .any(|it| it.score == one.score && it.item != one.item)
    };
    for scored in best.iter().take_while(|scored| !is_tied(scored)) {
        let wording = terms::wording(&index.record(scored.item)?.whole());
        if wording.replace(' ', "").contains(&wanted) {
            return Ok(Some(scored.item));
        }
        if is_lasting(index.source(scored.item).kind) {
            break;
        }
    }
    Ok(None)
}

pub fn lift(scores: &mut [Scored], item: u32) {
    let highest = scores.iter().map(|scored| scored.score).fold(0.0, f32::max);
    if let Some(own) = scores.iter_mut().find(|scored| scored.item == item)
        && own.score < highest
    {
        own.score += highest;
    }
}
