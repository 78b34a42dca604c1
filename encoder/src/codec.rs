//! The numbers of a pack and of a vector, seven bits to a byte. Installed packs have this form, and
//! the published files that they were made from are not kept.

use crate::numbers::largest;
use crate::quad::ROUNDER;

pub const FLOAT_BYTES: usize = 4;
/// Offset added to a weight, an integer from -63 to 63, when it is stored.
pub const ZERO: u8 = 64;

/// Appends the low `7 * bytes` bits of `number`, the highest first, so that bytes sort as numbers.
pub fn put_number(out: &mut Vec<u8>, number: u64, bytes: usize) {
    out.extend(
        (0..bytes)
            .rev()
            .map(|place| (number >> (7 * place)) as u8 & 127),
    );
}

#[inline(always)]
pub fn number(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0, |number, &byte| number << 7 | u64::from(byte))
}

/// Appends a float without the last four bits of its mantissa.
pub fn put_float(out: &mut Vec<u8>, value: f32) {
    put_number(out, (u64::from(value.to_bits()) + 8) >> 4, FLOAT_BYTES);
}

#[inline(always)]
pub fn float(bytes: &[u8; FLOAT_BYTES]) -> f32 {
    let spread = u32::from_be_bytes(*bytes);
    let halves = spread & 0x007f_007f | (spread & 0x7f00_7f00) >> 1;
    f32::from_bits((halves & 0xffff) << 4 | (halves >> 16) << 18)
}

pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(float).collect()
}

/// Quantises `values` to a scale and stored weights, whose products approximate them.
pub fn quantise(values: &[f32]) -> (f32, Vec<u8>) {
    let scale = largest(values).max(f32::MIN_POSITIVE) / 63.0;
    let stored = |value: &f32| ((value / scale + ROUNDER).to_bits() as u8).wrapping_add(ZERO) & 127;
    (scale, values.iter().map(stored).collect())
}
