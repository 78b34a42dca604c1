//! A text's meaning as it is stored, and the comparison of two.

use crate::codec::{self, FLOAT_BYTES, ZERO};
use crate::kernel;
use crate::layout::WIDTH;

pub const VECTOR_BYTES: usize = FLOAT_BYTES + WIDTH;

/// A quantised unit vector: the scale that makes its length 1, then a 7-bit weight for each
/// dimension. No byte is above 127.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vector(pub [u8; VECTOR_BYTES]);

impl Vector {
    pub(crate) fn new(values: &[f32; WIDTH]) -> Self {
        let (_, weights) = codec::quantise(values);
        let square = |&weight: &u8| (i32::from(weight) - i32::from(ZERO)).pow(2);
        let length = (weights.iter().map(square).sum::<i32>().max(1) as f32).sqrt();
        let mut scale = Vec::new();
        codec::put_float(&mut scale, length.recip());
        let mut bytes = [0; VECTOR_BYTES];
        bytes[..FLOAT_BYTES].copy_from_slice(&scale);
        bytes[FLOAT_BYTES..].copy_from_slice(&weights);
        Self(bytes)
    }
}

/// A vector prepared for comparison with many others.
pub struct Probe {
    weights: [i16; WIDTH],
    scale: f32,
    /// What the other vector's stored [`ZERO`] adds to the sum.
    excess: i32,
}

impl Probe {
    pub fn new(vector: &Vector) -> Self {
        let weight = |place: usize| i16::from(vector.0[FLOAT_BYTES + place]) - i16::from(ZERO);
        let weights: [i16; WIDTH] = std::array::from_fn(weight);
        let total: i32 = weights.iter().copied().map(i32::from).sum();
        Self {
            weights,
            scale: scale(&vector.0),
            excess: total * i32::from(ZERO),
        }
    }

    /// Computes the cosine with a stored vector: 1 for the same meaning, about 0 for an unrelated
    /// one.
    pub fn cosine(&self, stored: &[u8; VECTOR_BYTES]) -> f32 {
        let weights = stored.last_chunk().unwrap_or(&[ZERO; WIDTH]);
        let sum = kernel::dot(weights, &self.weights) - self.excess;
        sum as f32 * self.scale * scale(stored)
    }
}

#[inline(always)]
fn scale(stored: &[u8; VECTOR_BYTES]) -> f32 {
    stored.first_chunk().map_or(0.0, codec::float)
}
