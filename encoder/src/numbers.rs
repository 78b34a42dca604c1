//! The arithmetic between the matrices. Every row's length is a multiple of four.

use std::f32::consts::{LN_2, LOG2_E};

use crate::layout::WIDTH;
use crate::quad::{Quad, ROUNDER};

/// Returns the largest absolute value.
#[inline(always)]
pub fn largest(values: &[f32]) -> f32 {
    let mut top = Quad::splat(0.0);
    for &four in values.as_chunks().0 {
        top = top.max(Quad::new(four).abs());
    }
    top.lanes().into_iter().fold(0.0, f32::max)
}

#[inline(always)]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    let mut sum = Quad::splat(0.0);
    for (&left, &right) in left.as_chunks().0.iter().zip(right.as_chunks().0) {
        sum = sum + Quad::new(left) * Quad::new(right);
    }
    sum.sum()
}

/// Adds `weight` times `values` to `sums`.
#[inline(always)]
pub fn add(sums: &mut [f32], values: &[f32], weight: f32) {
    for (sum, &four) in sums.as_chunks_mut().0.iter_mut().zip(values.as_chunks().0) {
        *sum = (Quad::new(*sum) + Quad::splat(weight) * Quad::new(four)).lanes();
    }
}

/// Approximates e to the power of each lane, to about five digits. Lanes must be below 60.
#[inline(always)]
pub fn exp(values: Quad) -> Quad {
    let twos = values.max(Quad::splat(-60.0)) * Quad::splat(LOG2_E);
    let whole = twos + Quad::splat(ROUNDER);
    let rest = (twos - (whole - Quad::splat(ROUNDER))) * Quad::splat(LN_2);
    let mut series = Quad::splat(1.0 / 120.0);
    for coefficient in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * rest + Quad::splat(coefficient);
    }
    series * whole.powers_of_two()
}

/// Applies GELU in its usual form as a logistic curve, which is within 0.0005 of the exact one.
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn gelu(values: &mut [f32]) {
    for four in values.as_chunks_mut().0 {
        // Below this the result is as good as 0, and the power would overflow.
        let value = Quad::new(*four).max(Quad::splat(-8.0));
        let slope = Quad::splat(-1.595_769) - Quad::splat(0.071_354_82) * value * value;
        *four = (value / (Quad::splat(1.0) + exp(slope * value))).lanes();
    }
}

/// Adds `changes` to `rows`, gives each row a mean of 0 and a variance of 1, and then applies the
/// gains and the biases.
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn add_and_normalise(rows: &mut [f32], changes: &[f32], gains_and_biases: &[f32]) {
    let ones = [1.0; WIDTH];
    let (gains, biases) = gains_and_biases.as_chunks().0.split_at(WIDTH / 4);
    add(rows, changes, 1.0);
    for row in rows.as_chunks_mut::<WIDTH>().0 {
        let mean = dot(row, &ones) / WIDTH as f32;
        add(row, &ones, -mean);
        let shrink = Quad::splat((dot(row, row) / WIDTH as f32 + 1e-12).sqrt().recip());
        for ((four, &gain), &bias) in row.as_chunks_mut().0.iter_mut().zip(gains).zip(biases) {
            *four = (Quad::new(*four) * shrink * Quad::new(gain) + Quad::new(bias)).lanes();
        }
    }
}
