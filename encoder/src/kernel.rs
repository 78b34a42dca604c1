//! The innermost loops, in exact integers: SIMD in WebAssembly, and plain ones elsewhere.

use crate::layout::WIDTH;

/// Number of tokens that share one unpacking of the weights.
pub const GROUP: usize = 4;

/// [`WIDTH`] columns of two rows, a byte of each in turn. Read as 16-bit lanes, one row is then the
/// low bytes and the other the high bytes.
pub type Weights = [u8; 2 * WIDTH];
/// The same [`WIDTH`] columns of each token in a group.
pub type Inputs = [[i16; WIDTH]; GROUP];
/// Four partial sums, modulo 2³², for each row and token.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub struct Sums(pub [[[i32; 4]; GROUP]; 2]);

/// Repeats `$body` with `$name` as each of the numbers.
#[cfg(target_arch = "wasm32")]
macro_rules! unrolled {
        ($name:ident in [$($number:literal),*] $body:block) => {
            $({ let $name: usize = $number; $body })*
        };
    }

/// Adds the products of `weights` and `inputs` to `sums`.
///
/// It has no loop, because a host that limits time checks the clock in each, and spills every
/// register to do so. The sums are volatile, because Cranelift delays arithmetic until a store needs
/// it, and would otherwise run out of registers for the loads.
#[cfg(target_arch = "wasm32")]
#[target_feature(enable = "simd128")]
#[inline(never)]
pub fn accumulate(weights: &Weights, inputs: &Inputs, sums: &mut Sums) {
    use std::arch::wasm32::{
        i32x4_add, i32x4_dot_i16x8, u16x8_shr, u16x8_splat, v128, v128_and, v128_load,
    };

    // Each block is 32 columns: eight registers of weights, and four of one token's inputs.
    unrolled!(block in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11] {
        let mut rows = [[u16x8_splat(0); 4]; 2];
        unrolled!(step in [0, 1, 2, 3] {
            // SAFETY: these are 16 bytes, and the load needs no alignment.
            let both = unsafe { v128_load(weights[64 * block + 16 * step..][..16].as_ptr().cast()) };
            rows[0][step] = v128_and(both, u16x8_splat(0xff));
            rows[1][step] = u16x8_shr(both, 8);
        });
        unrolled!(token in [0, 1, 2, 3] {
            let mut input = [u16x8_splat(0); 4];
            unrolled!(step in [0, 1, 2, 3] {
                let columns = &inputs[token][32 * block + 8 * step..][..8];
                // SAFETY: these are 16 bytes, and the load needs no alignment.
                input[step] = unsafe { v128_load(columns.as_ptr().cast()) };
            });
            unrolled!(row in [0, 1] {
                let mut sum = i32x4_dot_i16x8(rows[row][0], input[0]);
                unrolled!(step in [1, 2, 3] {
                    sum = i32x4_add(sum, i32x4_dot_i16x8(rows[row][step], input[step]));
                });
                let total = (&raw mut sums.0[row][token]).cast::<v128>();
                // SAFETY: these are 16 bytes, which `Sums` aligns, and any bits are valid in them.
                unsafe { total.write_volatile(i32x4_add(total.read_volatile(), sum)) };
            });
        });
    });
}

/// Adds the products of `weights` and `inputs` to `sums`.
#[cfg(not(target_arch = "wasm32"))]
pub fn accumulate(weights: &Weights, inputs: &Inputs, sums: &mut Sums) {
    for (token, input) in inputs.iter().enumerate() {
        let mut totals = [0; 2];
        for (&pair, &input) in weights.as_chunks().0.iter().zip(input) {
            let both = i16::from_le_bytes(pair);
            totals[0] += i32::from(both & 0xff) * i32::from(input);
            totals[1] += i32::from(both >> 8 & 0xff) * i32::from(input);
        }
        for (row, total) in sums.0.iter_mut().zip(totals) {
            row[token][0] = row[token][0].wrapping_add(total);
        }
    }
}

/// Computes the dot product of a stored vector's bytes and another vector's weights.
#[cfg(target_arch = "wasm32")]
#[target_feature(enable = "simd128")]
#[inline(never)]
pub fn dot(bytes: &[u8; WIDTH], weights: &[i16; WIDTH]) -> i32 {
    use std::arch::wasm32::{
        i32x4_add, i32x4_dot_i16x8, i32x4_splat, u16x8_load_extend_u8x8, v128, v128_load,
    };

    let mut sum = i32x4_splat(0);
    let blocks = bytes.as_chunks::<64>().0.iter();
    for (bytes, weights) in blocks.zip(weights.as_chunks::<64>().0) {
        unrolled!(step in [0, 1, 2, 3, 4, 5, 6, 7] {
            // SAFETY: these are 8 bytes, and the load needs no alignment.
            let left = unsafe { u16x8_load_extend_u8x8(bytes[8 * step..][..8].as_ptr()) };
            // SAFETY: these are 16 bytes, and the load needs no alignment.
            let right = unsafe { v128_load(weights[8 * step..][..8].as_ptr().cast()) };
            sum = i32x4_add(sum, i32x4_dot_i16x8(left, right));
        });
    }
    // SAFETY: both are 16 bytes, and any bits are valid in them.
    let lanes = unsafe { std::mem::transmute::<v128, [i32; 4]>(sum) };
    lanes.iter().sum()
}

/// Computes the dot product of a stored vector's bytes and another vector's weights.
#[cfg(not(target_arch = "wasm32"))]
pub fn dot(bytes: &[u8; WIDTH], weights: &[i16; WIDTH]) -> i32 {
    let product = |(&byte, &weight): (&u8, &i16)| i32::from(byte) * i32::from(weight);
    bytes.iter().zip(weights).map(product).sum()
}
