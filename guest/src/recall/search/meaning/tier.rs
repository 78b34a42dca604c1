//! Which items get a vector, and in which tier it is kept.

use crate::memory::event::EventKind;
use crate::recall::search::index::{Index, IndexResult, Key};
use crate::recall::search::record::is_lasting;
use crate::storage::layout::FileKind;

/// A group of vectors; the variants are in the order in which they are filled. Each has files of
/// its own, so that a hook need not read the vectors of all talk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum VectorTier {
    /// The log, notes and agent files.
    Facts,
    /// Commit messages, and each session's first request, titles and decisions.
    Cards,
    /// The other messages, and summaries.
    Talk,
}

impl VectorTier {
    pub const ALL: [Self; 3] = [Self::Facts, Self::Cards, Self::Talk];

    /// How many of an item's tokens are read.
    pub fn tokens(self) -> usize {
        match self {
            Self::Facts => 128,
            Self::Cards | Self::Talk => 96,
        }
    }

    /// How many texts the tier holds for one scope, the newest first. That bounds a query's time.
    pub fn room(self) -> usize {
        match self {
            Self::Facts | Self::Talk => 50_000,
            Self::Cards => 10_000,
        }
    }
}

/// Assigns each item its tier. Commands, paths and snapshots have none: their words say it all.
pub fn tiers(index: &Index) -> IndexResult<Vec<Option<VectorTier>>> {
    let mut tiers = vec![None; index.len() as usize];
    for source in &index.sources {
        let items = source.items.start as usize..source.items.end as usize;
        tiers[items].fill(match source.kind {
            kind if is_lasting(kind) => Some(VectorTier::Facts),
            FileKind::Commits => Some(VectorTier::Cards),
            FileKind::Snapshot => None,
            _ => Some(VectorTier::Talk),
        });
    }
    let by_kind = [
        (EventKind::Title, Some(VectorTier::Cards)),
        (EventKind::Goal, Some(VectorTier::Cards)),
        (EventKind::Decision, Some(VectorTier::Cards)),
        (EventKind::Tool, None),
        (EventKind::File, None),
        (EventKind::Plan, None),
        (EventKind::Task, None),
    ];
    for (kind, tier) in by_kind {
        for item in index.items(&Key::Kind(kind))? {
            tiers[item as usize] = tier;
        }
    }
    let mut unasked_from = 0;
    for item in index.items(&Key::Kind(EventKind::User))? {
        if item >= unasked_from {
            tiers[item as usize] = Some(VectorTier::Cards);
            unasked_from = index.source(item).items.end;
        }
    }
    Ok(tiers)
}
