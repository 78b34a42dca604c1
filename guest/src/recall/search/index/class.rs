//! What ranking needs to know of an item, in one byte that each of its postings repeats.

use crate::recall::search::record::Voice;

#[derive(Clone, Copy)]
pub struct ItemClass(pub u8);

impl ItemClass {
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
    pub fn asks(self) -> bool {
        self.0 / Self::LENGTHS % 2 == 1
    }
}
