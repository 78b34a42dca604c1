//! Adds meaning to the evidence of words, for a user who has installed the model.
//! `docs/recall.md` gives the gates and their figures.

use super::evidence::{Evidence, Match};
use crate::recall::search::index::{Index, IndexResult};
use crate::recall::search::meaning::{Nearness, VectorTier, tiers};
use crate::recall::search::record::is_lasting;
use crate::recall::search::terms::WordMap;
use crate::storage::layout::FileKind;

/// A hook can wait for this many tokens.
const PROMPT_TOKENS: usize = 32;
/// A fact's score for words counts this much beside its cosine.
const WORDS_SHARE: f32 = 0.1;
/// The two together need the first figure, and the second more for each factor of e in the number
/// of facts, since more come near by chance.
const FACT_GATE: (f32, f32) = (0.23, 0.03);
/// The same gate for the cosine of a commit, or of a session's request, title or decision.
const CARD_GATE: (f32, f32) = (0.45, 0.03);
/// The gates fall no further below this many.
const FEW: usize = 100;

/// The minimum scores for [`Evidence`] to pass.
pub struct Gates {
    pub fact: f32,
    pub commit: f32,
    pub session: f32,
}

fn rising((base, slope): (f32, f32), count: usize) -> f32 {
    base + slope * (count.max(FEW) as f32).ln()
}

/// Scores the evidence anew, so that what is near in meaning passes `gates`. `wants_work` says
/// whether to look for a session or a commit too.
pub fn add(
    index: &Index,
    prompt: &str,
    evidence: &mut Evidence,
    gates: &Gates,
    wants_work: bool,
) -> IndexResult<()> {
    let Some(query) = Nearness::to(index.ws, prompt, PROMPT_TOKENS) else {
        return Ok(());
    };
    add_facts(index, &query, evidence, gates.fact)?;
    if wants_work {
        add_work(index, &query, evidence, gates)?;
    }
    Ok(())
}

fn add_facts(
    index: &Index,
    query: &Nearness,
    evidence: &mut Evidence,
    passing: f32,
) -> IndexResult<()> {
    let cosines = query.cosines(&[VectorTier::Facts]);
    let gate = rising(FACT_GATE, cosines.len());
    let is_fact = |found: &Match| is_lasting(index.sources[found.source as usize].kind);
    let facts = evidence.matches.extract_if(.., |found| is_fact(found));
    let by_words: WordMap<u32, Match> = facts.map(|found| (found.item, found)).collect();
    let sources = (0..).zip(&index.sources);
    for (place, source) in sources.filter(|(_, source)| is_lasting(source.kind)) {
        for item in source.items.clone() {
            let mut found = by_words.get(&item).copied().unwrap_or(Match {
                item,
                source: place,
                score: 0.0,
                terms: 0,
            });
            if let Some(cosine) = cosines.get(&index.fingerprint(item)?) {
                let both = passing * (cosine + WORDS_SHARE * found.score) / gate;
                // Meaning can overrule words only if it has heard all of them.
                found.score = if query.is_whole {
                    both
                } else {
                    both.max(found.score)
                };
            }
            evidence
                .matches
                .extend((found.score >= passing).then_some(found));
        }
    }
    Ok(())
}

/// Lets the nearest session or commit pass, if it is very near.
fn add_work(
    index: &Index,
    query: &Nearness,
    evidence: &mut Evidence,
    gates: &Gates,
) -> IndexResult<()> {
    let mut cosines = query.cosines(&[VectorTier::Cards]);
    let gate = rising(CARD_GATE, cosines.len());
    cosines.retain(|_, cosine| *cosine >= gate);
    if cosines.is_empty() {
        return Ok(());
    }
    let tiers = tiers(index)?;
    let mut nearest: Option<(f32, u32, u32)> = None;
    for (place, source) in (0..).zip(&index.sources) {
        for item in source.items.clone() {
            if tiers[item as usize] == Some(VectorTier::Cards)
                && let Some(&cosine) = cosines.get(&index.fingerprint(item)?)
                && nearest.is_none_or(|(best, ..)| cosine >= best)
            {
                nearest = Some((cosine, place, item));
            }
        }
    }
    if let Some((_, source, item)) = nearest {
        let score = gates.commit.max(gates.session);
        if index.sources[source as usize].kind == FileKind::Session {
            evidence.sessions[source as usize] = gates.session;
            evidence.nearest = Some(item);
            return Ok(());
        }
        evidence.matches.retain(|found| found.item != item);
        evidence.matches.push(Match {
            item,
            source,
            score,
            terms: u8::MAX,
        });
    }
    Ok(())
}
