//! Multiplying by a packed matrix, which is nearly all of the model's work.
//!
//! A matrix is stored in pairs of rows: their scales, their biases, and then their weights as
//! [`kernel::Weights`].

use crate::codec::{self, FLOAT_BYTES, ZERO};
use crate::kernel::{self, GROUP, Inputs, Sums};
use crate::layout::{WIDTH, matrix_bytes};
use crate::numbers::largest;
use crate::quad::Quad;

/// Magnitude that inputs are scaled to, so that the sum over the widest row still fits 32 bits.
const INPUT_RANGE: f32 = 16_383.0;

/// Appends a matrix, given row by row.
pub fn pack(out: &mut Vec<u8>, weights: &[f32], biases: &[f32]) {
    let columns = weights.len() / biases.len();
    for (pair, biases) in weights.chunks(2 * columns).zip(biases.chunks(2)) {
        let (scales, rows): (Vec<_>, Vec<_>) = pair.chunks(columns).map(codec::quantise).unzip();
        for &number in scales.iter().chain(biases) {
            codec::put_float(out, number);
        }
        out.extend((0..columns).flat_map(|column| [rows[0][column], rows[1][column]]));
    }
}

/// The input rows of one group of tokens, quantised to integers.
struct Group {
    /// One part for each [`WIDTH`] columns.
    parts: Vec<Inputs>,
    scales: [f32; GROUP],
    /// What the weights' stored [`ZERO`] adds to each token's sums.
    excess: [i32; GROUP],
}

impl Group {
    #[inline(always)]
    fn new(inputs: &[f32], columns: usize) -> Self {
        let mut group = Self {
            parts: vec![[[0; WIDTH]; GROUP]; columns / WIDTH],
            scales: [0.0; GROUP],
            excess: [0; GROUP],
        };
        for (token, input) in inputs.chunks(columns).enumerate() {
            let scale = largest(input).max(1e-9) / INPUT_RANGE;
            let stretch = Quad::splat(scale.recip());
            let mut total = 0;
            for (part, values) in group.parts.iter_mut().zip(input.as_chunks::<WIDTH>().0) {
                let eights = values.as_chunks().0.as_chunks().0;
                for (whole, &[first, second]) in
                    part[token].as_chunks_mut().0.iter_mut().zip(eights)
                {
                    *whole = (Quad::new(first) * stretch).round_with(Quad::new(second) * stretch);
                    total += whole.iter().copied().map(i32::from).sum::<i32>();
                }
            }
            group.scales[token] = scale;
            group.excess[token] = total.wrapping_mul(ZERO.into());
        }
        group
    }
}

/// Sets `outputs` to the matrix times each row of `inputs`, plus the biases. The number of input
/// rows is a multiple of [`GROUP`], and `columns` is one of [`WIDTH`].
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn multiply(matrix: &[u8], columns: usize, inputs: &[f32], outputs: &mut Vec<f32>) {
    let rows = matrix.len() / matrix_bytes(1, columns);
    outputs.resize(inputs.len() / columns * rows, 0.0);
    let mut numbers = Vec::with_capacity(rows / 2);
    for pair in matrix.chunks_exact(matrix_bytes(2, columns)) {
        let mut four = [0.0; 4];
        for (number, bytes) in four.iter_mut().zip(pair[..4 * FLOAT_BYTES].as_chunks().0) {
            *number = codec::float(bytes);
        }
        numbers.push((four, pair[4 * FLOAT_BYTES..].as_chunks().0));
    }
    let groups = inputs.chunks(GROUP * columns);
    for (inputs, outputs) in groups.zip(outputs.chunks_mut(GROUP * rows)) {
        let group = Group::new(inputs, columns);
        let scales = Quad::new(group.scales);
        for (pair, (numbers, weights)) in numbers.iter().enumerate() {
            let mut sums = Sums::default();
            for (weights, inputs) in weights.iter().zip(&group.parts) {
                kernel::accumulate(weights, inputs, &mut sums);
            }
            for row in 0..2 {
                let totals = Quad::of_totals(sums.0[row], group.excess) * scales;
                let results = totals * Quad::splat(numbers[row]) + Quad::splat(numbers[2 + row]);
                for (token, result) in results.lanes().into_iter().enumerate() {
                    outputs[token * rows + 2 * pair + row] = result;
                }
            }
        }
    }
}
