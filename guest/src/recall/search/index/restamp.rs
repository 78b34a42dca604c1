//! A copy, a restore or a checkout gives files new versions. The parts whose bytes are as they were
//! get the new stamps, which one small file keeps, so that nothing is indexed again.

use std::cmp::Reverse;

use super::codec::{Reader, put_bytes, put_number};
use super::cover::Standing;
use super::header::{Part, Stamp};
use super::segment::Segment;
use super::source::Source;
use crate::base::limits;
use crate::storage::jsonl;
use crate::storage::layout::Scope;
use crate::storage::workspace::Workspace;

/// A part of this many bytes costs as much to check as its file does to open.
const FILE_COST: u64 = 8 << 10;

/// The parts of one scope whose stamps differ from those in their segments.
pub struct Restamps(Vec<Restamp>);

struct Restamp {
    /// The segment's path.
    segment: String,
    /// Each is a part's number, with its lineage and version.
    parts: Vec<(u32, u64, u64)>,
}

impl Restamps {
    /// Damage to the file is harmless: a wrong stamp matches no version.
    pub fn load(ws: &Workspace, scope: &Scope, segments: &mut [Segment]) -> Self {
        let parse = |bytes: Vec<u8>| {
            Reader(&bytes).list(|from| {
                let segment = from.text()?;
                let parts =
                    from.list(|from| Some((from.small()?, from.number()?, from.number()?)))?;
                Some(Restamp { segment, parts })
            })
        };
        let file = ws
            .read_whole(&scope.restamps(), limits::FILE_BYTES)
            .ok()
            .flatten();
        let mut all = file.and_then(|(bytes, _)| parse(bytes)).unwrap_or_default();
        all.retain(|restamp| {
            let Some(segment) = segments
                .iter_mut()
                .find(|it| it.pages.path == restamp.segment)
            else {
                return false;
            };
            for &(number, lineage, version) in &restamp.parts {
                if let Some(part) = segment.header.parts.get_mut(number as usize) {
                    part.stamp = Stamp {
                        lineage,
                        version,
                        ..part.stamp
                    };
                }
            }
            true
        });
        Self(all)
    }

    /// Checks the `doubtful` parts, the newest first, until that has cost `budget` bytes. Returns
    /// the cost of those that it found unchanged.
    pub fn check(
        &mut self,
        ws: &Workspace,
        sources: &[Source],
        segments: &mut [Segment],
        mut doubtful: Vec<Standing>,
        mut budget: u64,
    ) -> u64 {
        doubtful.sort_by_key(|it| Reverse(segments[it.segment].header.parts[it.part].times.1));
        let mut confirmed = 0;
        for place in doubtful {
            let source = &sources[place.source];
            let Segment { header, pages, .. } = &mut segments[place.segment];
            let part = &mut header.parts[place.part];
            let cost = part.bytes() + FILE_COST;
            let Some(rest) = budget.checked_sub(cost) else {
                continue;
            };
            budget = rest;
            if digest_now(ws, source, part) == Some(part.digest) {
                part.stamp = source.stamp(ws);
                confirmed += cost;
                if source.is_settled(ws) {
                    self.note(&pages.path, place.part as u32, part.stamp);
                }
            }
        }
        confirmed
    }

    fn note(&mut self, segment: &str, part: u32, stamp: Stamp) {
        let place = self
            .0
            .iter()
            .position(|it| it.segment == segment)
            .unwrap_or_else(|| {
                self.0.push(Restamp {
                    segment: segment.to_owned(),
                    parts: Vec::new(),
                });
                self.0.len() - 1
            });
        let parts = &mut self.0[place].parts;
        let entry = (part, stamp.lineage, stamp.version);
        match parts.binary_search_by_key(&part, |(number, ..)| *number) {
            Ok(at) => parts[at] = entry,
            Err(at) => parts.insert(at, entry),
        }
    }

    pub fn save(&self, ws: &Workspace, scope: &Scope) {
        let mut out = Vec::new();
        put_number(&mut out, self.0.len() as u64);
        for Restamp { segment, parts } in &self.0 {
            put_bytes(&mut out, segment.as_bytes());
            put_number(&mut out, parts.len() as u64);
            for &(part, lineage, version) in parts {
                for number in [part.into(), lineage, version] {
                    put_number(&mut out, number);
                }
            }
        }
        ws.put_cache(&scope.restamps(), &out);
    }
}

/// Hashes a part's bytes as they are now. Returns `None` if they cannot be read, or cannot be the
/// part's.
fn digest_now(ws: &Workspace, source: &Source, part: &Part) -> Option<u64> {
    let path = &source.entry.path;
    if source.is_jsonl() {
        return jsonl::digest(ws, path, part.start, part.end.offset).ok();
    }
    let is_whole = part.end.offset == source.entry.size;
    let (bytes, _) = is_whole
        .then(|| ws.read_whole(path, limits::FILE_BYTES))?
        .ok()??;
    Some(xxhash_rust::xxh3::xxh3_64(&bytes))
}
