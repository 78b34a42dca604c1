//! The model's dimensions, and where each part lies in the pack.
//!
//! | part | holds |
//! |---|---|
//! | vocabulary | each token's hash and number, sorted by hash |
//! | first norm | the gains, then the biases |
//! | positions | a row of floats for each position |
//! | words | each token's scale and weights |
//! | layers | six times: attention, mixing, a norm, widening, narrowing, a norm |

use crate::codec::FLOAT_BYTES;

pub const WIDTH: usize = 384;
pub const INNER_WIDTH: usize = 1536;
pub const HEAD_WIDTH: usize = 32;
pub const LAYERS: usize = 6;
pub const WORDS: usize = 30_522;
/// Length of the texts that the model was trained on, counting the start and end tokens.
pub const MOST_TOKENS: usize = 128;

pub const HASH_BYTES: usize = 7;
pub const ENTRY_BYTES: usize = HASH_BYTES + 3;
pub const NORM_BYTES: usize = 2 * WIDTH * FLOAT_BYTES;
pub const POSITION_BYTES: usize = WIDTH * FLOAT_BYTES;
pub const WORD_BYTES: usize = FLOAT_BYTES + WIDTH;

pub const FIRST_NORM_AT: usize = WORDS * ENTRY_BYTES;
pub const POSITIONS_AT: usize = FIRST_NORM_AT + NORM_BYTES;
pub const WORDS_AT: usize = POSITIONS_AT + MOST_TOKENS * POSITION_BYTES;
pub const LAYERS_AT: usize = WORDS_AT + WORDS * WORD_BYTES;
/// Size of the whole pack.
pub const PACK_BYTES: usize = LAYERS_AT + LAYERS * LAYER_BYTES;

const LAYER_BYTES: usize = matrix_bytes(4 * WIDTH + INNER_WIDTH, WIDTH)
    + matrix_bytes(WIDTH, INNER_WIDTH)
    + 2 * NORM_BYTES;

/// Returns the size of a packed matrix: per row, a scale, a bias and a byte for each column.
pub const fn matrix_bytes(rows: usize, columns: usize) -> usize {
    rows * (2 * FLOAT_BYTES + columns)
}
