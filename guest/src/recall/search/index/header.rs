//! The layout of a segment: the index of some parts of some files.
//!
//! | section | holds |
//! |---|---|
//! | header | its length, then [`Header`] |
//! | times | each item's time |
//! | rows | each item's [`Row`] |
//! | texts | the text of markdown items, which cannot be read from their files in ranges |
//! | blocks | the terms in order, each with its postings |
//!
//! A posting is the step from the item before, the term's count unless it is 1, and the item's
//! [`Shape`].

use super::codec::{Reader, fixed, put_bytes, put_fixed, put_number};
use crate::recall::search::record::Voice;
use crate::storage::jsonl::Position;

pub const LENGTH_BYTES: usize = 4;
pub const TIME_BYTES: usize = 7;
pub const ROW_BYTES: usize = 16;
/// Added to a time in milliseconds so that none is negative. A stored 0 means the file's time.
const TIME_BIAS: i64 = 1 << 46;

/// Hashes of a file's path, and of its lineage and version when it was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub path: u64,
    pub lineage: u64,
    pub version: u64,
}

/// Some lines of a JSONL file, or the whole of any other file.
#[derive(Clone, Debug)]
pub struct Part {
    pub stamp: Stamp,
    pub start: Position,
    pub end: Position,
    /// A hash of the part's bytes, by which it is recognised in a copy of its file.
    pub digest: u64,
    /// By [`Voice`].
    pub sizes: [Size; 3],
    /// The earliest and latest of its items' stored times.
    pub times: (u64, u64),
}

/// How many items there are, and the sum of their lengths.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub items: u32,
    pub words: u64,
}

impl std::ops::AddAssign for Size {
    fn add_assign(&mut self, other: Self) {
        self.items = self.items.saturating_add(other.items);
        self.words += other.words;
    }
}

impl Part {
    pub fn size(&self) -> Size {
        let mut all = Size::default();
        self.sizes.iter().for_each(|&size| all += size);
        all
    }

    pub fn bytes(&self) -> u64 {
        self.end.offset - self.start.offset
    }
}

#[derive(Default)]
pub struct Header {
    /// The size limit that the segment reached, or 0 if it reached none. Merging it gains nothing
    /// until the limit has grown.
    pub full_at: u64,
    /// In the order of their items.
    pub parts: Vec<Part>,
    /// The agents that have items here, in lower case.
    pub agents: Vec<String>,
    pub texts_length: u32,
    /// Each block's first term and length.
    pub blocks: Vec<u8>,
}

impl Header {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        put_number(&mut out, self.full_at);
        put_number(&mut out, self.parts.len() as u64);
        for Part {
            stamp,
            start,
            end,
            digest,
            sizes,
            times,
        } in &self.parts
        {
            let places = [start.line, start.offset, end.line, end.offset];
            let sizes = sizes
                .iter()
                .flat_map(|size| [size.items.into(), size.words]);
            for number in [stamp.path, stamp.lineage, stamp.version, *digest]
                .into_iter()
                .chain(places)
                .chain(sizes)
                .chain([times.0, times.1])
            {
                put_number(&mut out, number);
            }
        }
        put_number(&mut out, self.agents.len() as u64);
        self.agents
            .iter()
            .for_each(|agent| put_bytes(&mut out, agent.as_bytes()));
        put_number(&mut out, self.texts_length.into());
        put_bytes(&mut out, &self.blocks);
        out
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let position = |from: &mut Reader| {
            Some(Position {
                line: from.small()?.into(),
                offset: from.small()?.into(),
            })
        };
        let size = |from: &mut Reader| {
            Some(Size {
                items: from.small()?,
                words: from.small()?.into(),
            })
        };
        let part = |from: &mut Reader| {
            let part = Part {
                stamp: Stamp {
                    path: from.number()?,
                    lineage: from.number()?,
                    version: from.number()?,
                },
                digest: from.number()?,
                start: position(from)?,
                end: position(from)?,
                sizes: [size(from)?, size(from)?, size(from)?],
                times: (from.number()?, from.number()?),
            };
            (part.start.offset < part.end.offset).then_some(part)
        };
        let mut from = Reader(bytes);
        Some(Self {
            full_at: from.number()?,
            parts: from.list(part)?,
            agents: from.list(Reader::text)?,
            texts_length: from.small()?,
            blocks: from.bytes()?.to_vec(),
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The offset of the item's line in a JSONL file, or of its text in the segment.
    pub offset: u64,
    /// The line number, from 1; 0 if the item has none.
    pub line: u64,
    /// This is the same for items that say the same.
    pub fingerprint: u64,
}

impl Row {
    pub fn write(self, out: &mut Vec<u8>) {
        put_fixed(out, self.offset, 4);
        put_fixed(out, self.line, 4);
        put_fixed(out, self.fingerprint, 8);
    }

    pub fn parse(bytes: &[u8]) -> Self {
        Self {
            offset: fixed(&bytes[..4]),
            line: fixed(&bytes[4..8]),
            fingerprint: fixed(&bytes[8..]),
        }
    }
}

pub fn stored_time(millis: Option<i64>) -> u64 {
    millis.map_or(0, |millis| (millis + TIME_BIAS).max(1) as u64)
}

pub fn time_millis(stored: u64) -> Option<i64> {
    (stored != 0).then(|| (stored as i64).wrapping_sub(TIME_BIAS))
}

/// What ranking needs to know of an item, in one byte that each of its postings repeats.
#[derive(Clone, Copy)]
pub struct Shape(pub u8);

impl Shape {
    /// How many lengths each of the five sorts tells apart.
    const LENGTHS: u8 = 25;
    const STEPS_PER_DOUBLING: f32 = 2.4;

    pub fn new(words: u32, voice: Voice, asks: bool) -> Self {
        let length = ((words + 1) as f32).log2() * Self::STEPS_PER_DOUBLING;
        let sort = 2 * voice as u8 + u8::from(asks && voice != Voice::Minor);
        Self((length.round() as u8).min(Self::LENGTHS - 1) + sort * Self::LENGTHS)
    }

    /// The item's length in words, to within a sixth.
    pub fn words(self) -> u32 {
        let length = f32::from(self.0 % Self::LENGTHS) / Self::STEPS_PER_DOUBLING;
        length.exp2().round() as u32 - 1
    }

    #[inline(always)]
    pub fn voice(self) -> Voice {
        match self.0 / (2 * Self::LENGTHS) {
            0 => Voice::Main,
            1 => Voice::Reply,
            _ => Voice::Minor,
        }
    }

    /// Whether the item asks something that the next one may answer.
    #[inline(always)]
    pub fn asks(self) -> bool {
        self.0 / Self::LENGTHS % 2 == 1
    }
}
