//! Ranks by meaning and words together. `docs/recall.md` gives the formula.

use super::nearness::Nearness;
use super::tier::{VectorTier, tiers};
use crate::recall::search::index::{Index, IndexResult, Source};
use crate::recall::search::query::Query;
use crate::recall::search::score;
use crate::recall::search::top_k::Scored;
use crate::storage::layout::FileKind;

const QUERY_TOKENS: usize = 64;
/// An item with none of the query's words is a hit from this cosine on.
const LEAST_COSINE: f32 = 0.2;
/// Words are worth little up to one that only this item has, since that happens by chance. Beyond
/// it they are worth much.
const CHANCE_WORDS: f32 = 0.05;
const FURTHER_WORDS: f32 = 0.6;
/// An event's meaning is mixed with that of the events beside it, in these shares.
const NEIGHBOURS: [(i32, f32); 2] = [(-1, 0.5), (1, 0.25)];
/// A command or a path has no vector. One word that only it has counts as this cosine.
const ACTION_COSINE: f32 = 0.3;

/// Mixes the keyword scores with similarity of meaning, or returns them unchanged if the model
/// cannot judge the query.
pub fn fuse(
    index: &Index,
    query: &Query,
    allowed: Option<&[bool]>,
    by_words: Vec<Scored>,
) -> IndexResult<Vec<Scored>> {
    let nearness = query
        .prose
        .as_deref()
        .and_then(|text| Nearness::to(index.ws, text, QUERY_TOKENS));
    let Some(nearness) = nearness else {
        return Ok(by_words);
    };
    let by_text = nearness.cosines(&VectorTier::ALL);
    let tiers = tiers(index)?;
    let mut cosines = vec![None; tiers.len()];
    for (item, cosine) in (0..).zip(&mut cosines) {
        if tiers[item as usize].is_some() {
            *cosine = by_text.get(&index.fingerprint(item)?).copied();
        }
    }
    let mut words = vec![0.0; tiers.len()];
    for scored in &by_words {
        words[scored.item as usize] = scored.score;
    }
    let mut emphasis = vec![1.0; tiers.len()];
    for item in score::by_named_agents(index, query)? {
        emphasis[item as usize] = score::NAMED_AGENT;
    }

    let mut fused = Vec::new();
    let mut without_vector = Vec::new();
    for source in &index.sources {
        let unit = score::of_one_word(index, source.kind);
        for item in source.items.clone() {
            let place = item as usize;
            let has_words = words[place] > 0.0;
            let rarity = words[place] / unit;
            let meaning = match cosines[place] {
                _ if allowed.is_some_and(|allowed| !allowed[place]) => continue,
                Some(own) if has_words || own >= LEAST_COSINE => {
                    in_its_setting(own, item, source, &cosines) * emphasis[place]
                }
                _ if !has_words => continue,
                _ if tiers[place].is_none() => ACTION_COSINE * rarity.min(1.0),
                _ => {
                    let score = words[place];
                    without_vector.push(Scored { score, item });
                    continue;
                }
            };
            let score = meaning.max(0.0)
                + CHANCE_WORDS * rarity.min(1.0)
                + FURTHER_WORDS * (rarity - 1.0).max(0.0);
            fused.push(Scored { score, item });
        }
    }
    keep_places(&mut without_vector, &fused, &words);
    fused.extend(without_vector);
    Ok(fused)
}

fn in_its_setting(own: f32, item: u32, source: &Source, cosines: &[Option<f32>]) -> f32 {
    let mut sum = own;
    let mut shares = 1.0;
    for (distance, share) in NEIGHBOURS {
        let neighbour = item.wrapping_add_signed(distance);
        if source.kind == FileKind::Session
            && source.items.contains(&neighbour)
            && let Some(cosine) = cosines[neighbour as usize]
        {
            sum += share * cosine;
            shares += share;
        }
    }
    sum / shares
}

/// Keeps each item that has no vector at the rank that its words alone would give it. If three of
/// the `fused` have better `words`, then only three come before it, whichever they now are.
fn keep_places(without_vector: &mut [Scored], fused: &[Scored], words: &[f32]) {
    if without_vector.is_empty() {
        return;
    }
    let falling = |score: &dyn Fn(&Scored) -> f32| {
        let mut scores: Vec<f32> = fused.iter().map(score).collect();
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        scores
    };
    let by_words = falling(&|scored| words[scored.item as usize]);
    let ranks = falling(&|scored| scored.score);
    let best = words.iter().copied().fold(0.0, f32::max);
    for scored in without_vector {
        let ahead = by_words.partition_point(|&other| other > scored.score);
        let floor = ranks.get(ahead).copied().unwrap_or(0.0);
        let ceiling = ahead.checked_sub(1).map_or(floor + 1.0, |last| ranks[last]);
        scored.score = floor + (ceiling - floor) * 0.9 * scored.score / best;
    }
}
