//! Decides which segments answer for which bytes, and which are worth making again.
//!
//! There is no manifest to tear or to fight over: each segment says what it was made from, and any
//! set of segments, however it came to be, is matched against the files as they are now.

use std::collections::BTreeSet;

use super::header::Part;
use super::segment::Segment;
use super::source::{Source, hash};
use crate::recall::search::terms::WordMap;
use crate::storage::jsonl::Position;
use crate::storage::workspace::Workspace;

/// The lowest limit on the bytes that one segment indexes, and the most that a query merges.
pub const SMALL_SEGMENT: u64 = 4 << 20;

/// A part that is still valid, by the indices of its source, its segment and itself.
#[derive(Clone, Copy)]
pub struct Standing {
    pub source: usize,
    pub segment: usize,
    pub part: usize,
}

/// Bytes that no segment answers for.
pub struct Gap {
    pub source: usize,
    pub start: Position,
    pub until: u64,
}

#[derive(Default)]
pub struct Cover {
    /// Ordered by source, then by byte offset.
    pub standing: Vec<Standing>,
    pub gaps: Vec<Gap>,
    /// For each segment, the bytes of its standing parts.
    live: Vec<u64>,
    /// The parts that lie in a gap, but were made from another version of their file.
    pub doubtful: Vec<Standing>,
}

impl Cover {
    pub fn new(ws: &Workspace, sources: &[Source], segments: &[Segment]) -> Self {
        let part_at =
            |&(segment, part): &(usize, usize)| -> &Part { &segments[segment].header.parts[part] };
        // Each path has its last part, and each part the one before it.
        let mut last = WordMap::<u64, usize>::default();
        last.reserve(sources.len());
        let mut chained = Vec::with_capacity(sources.len());
        for (place, segment) in segments.iter().enumerate() {
            for (number, part) in segment.header.parts.iter().enumerate() {
                chained.push(((place, number), last.insert(part.stamp.path, chained.len())));
            }
        }
        let mut cover = Self {
            live: vec![0; segments.len()],
            standing: Vec::with_capacity(sources.len()),
            ..Self::default()
        };
        let mut own = Vec::new();
        for (number, source) in sources.iter().enumerate() {
            own.clear();
            let mut link = last.get(&hash(&source.entry.path)).copied();
            while let Some((place, before)) = link.map(|link| chained[link]) {
                own.push(place);
                link = before;
            }
            if own.len() > 1 {
                own.sort_by_key(|place| {
                    let part = part_at(place);
                    (
                        part.start.offset,
                        !part.end.offset,
                        !segments[place.0].pages.length,
                        place.0,
                    )
                });
            }
            // Comparing versions saves reading the stamp of every unchanged file.
            let version = hash(&source.entry.version);
            if let Some(part) = own
                .iter()
                .map(part_at)
                .find(|part| part.stamp.version == version)
            {
                source.lineage.get_or_init(|| part.stamp.lineage);
            }
            let mut next = Position::default();
            let gaps_before = cover.gaps.len();
            for place in &own {
                let part = part_at(place);
                if part.start.offset < next.offset
                    || part.end.offset > source.entry.size
                    || part.stamp.lineage != source.lineage(ws)
                {
                    continue;
                }
                cover.gap(number, next, part.start.offset);
                cover.standing.push(Standing {
                    source: number,
                    segment: place.0,
                    part: place.1,
                });
                cover.live[place.0] += part.bytes();
                next = part.end;
            }
            cover.gap(number, next, source.entry.size);
            for gap in &cover.gaps[gaps_before..] {
                let lies_in_it = |place: &&(usize, usize)| {
                    gap.start.offset <= part_at(place).start.offset
                        && part_at(place).end.offset <= gap.until
                };
                cover
                    .doubtful
                    .extend(
                        own.iter()
                            .filter(lies_in_it)
                            .map(|&(segment, part)| Standing {
                                source: number,
                                segment,
                                part,
                            }),
                    );
            }
        }
        cover
    }

    /// Returns the paths of the segments that still cover anything.
    pub fn in_use<'s>(&self, segments: &'s [Segment]) -> BTreeSet<&'s str> {
        let used = segments
            .iter()
            .zip(&self.live)
            .filter(|(_, live)| **live > 0);
        used.map(|(segment, _)| &*segment.pages.path).collect()
    }

    fn gap(&mut self, source: usize, start: Position, until: u64) {
        if start.offset < until {
            self.gaps.push(Gap {
                source,
                start,
                until,
            });
        }
    }

    /// Decides, for each segment, whether to drop it: it is mostly out of date, or small beside the
    /// `fresh` bytes about to be saved, and will be indexed again with them. Sizes double that way,
    /// so segments stay few and a byte is read again only a few times.
    pub fn spent(&self, segments: &[Segment], mut fresh: u64) -> Vec<bool> {
        let mut spent = vec![false; segments.len()];
        let mut by_size: Vec<(u64, usize)> = self.live.iter().copied().zip(0..).collect();
        by_size.sort();
        for (live, place) in by_size {
            let header = &segments[place].header;
            let is_stale = live * 2 < header.parts.iter().map(Part::bytes).sum();
            let is_small =
                header.full_at == 0 && live <= 2 * fresh && live + fresh <= SMALL_SEGMENT;
            if live == 0 || is_stale || is_small {
                spent[place] = true;
                fresh += live;
            }
        }
        spent
    }

    /// Decides, for each segment, whether to merge it with others into one of `limit` bytes. A
    /// query reads from every segment for each of its words.
    pub fn to_merge(&self, segments: &[Segment], limit: u64) -> Vec<bool> {
        const WORTH_MERGING: usize = 2;
        let mut room = limit;
        let mut fits = |(segment, &live): (&Segment, &u64)| {
            let is_wanted = live >= SMALL_SEGMENT / 2
                && 2 * live.max(segment.header.full_at) <= limit
                && live <= room;
            room -= if is_wanted { live } else { 0 };
            is_wanted
        };
        let mut merged: Vec<bool> = segments.iter().zip(&self.live).map(&mut fits).collect();
        if merged.iter().filter(|is_merged| **is_merged).count() < WORTH_MERGING {
            merged.fill(false);
        }
        merged
    }
}
