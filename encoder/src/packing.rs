//! From the published files to the pack, one piece at a time.
//!
//! The pack is [`vocabulary`] and then each of [`Piece::all`]. The pieces cover
//! `model.safetensors` from start to end, so a caller can hash it in the same pass. That hash pins
//! the order and the shapes of its tensors, so its header is not read.

use crate::layout::{INNER_WIDTH, LAYERS, MOST_TOKENS, WIDTH, WORDS};
use crate::{codec, matrix};

/// Bytes before the first float: the header, and a tensor of position numbers.
const PREAMBLE_BYTES: usize = 15_512;
const SOURCE_POSITIONS: usize = 512;
const WORD_PIECES: usize = 6;

/// Packs the text of `vocab.txt`.
pub fn vocabulary(text: &str) -> Vec<u8> {
    crate::vocabulary::pack(text)
}

/// A contiguous part of `model.safetensors`, under 8 MB long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    Preamble,
    /// The first norm's biases and gains, the positions, and the two kinds of sentence.
    Positions,
    Words,
    Layer,
    /// Unused by sentence models.
    Pooler,
}

impl Piece {
    /// Lists the pieces in the order of the file.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Preamble, Self::Positions]
            .into_iter()
            .chain([Self::Words; WORD_PIECES])
            .chain([Self::Layer; LAYERS])
            .chain([Self::Pooler])
    }

    /// Returns the piece's size in the published file.
    pub fn bytes(self) -> usize {
        let linear = |rows: usize, columns: usize| rows * (columns + 1);
        let floats = match self {
            Self::Preamble => return PREAMBLE_BYTES,
            Self::Positions => (2 + SOURCE_POSITIONS + 2) * WIDTH,
            Self::Words => WORDS / WORD_PIECES * WIDTH,
            Self::Layer => {
                linear(4 * WIDTH + INNER_WIDTH, WIDTH) + linear(WIDTH, INNER_WIDTH) + 4 * WIDTH
            }
            Self::Pooler => linear(WIDTH, WIDTH),
        };
        floats * size_of::<f32>()
    }

    /// Converts `source` to this piece's part of the pack, or returns `None` if its size is wrong.
    pub fn pack(self, source: &[u8]) -> Option<Vec<u8>> {
        if source.len() != self.bytes() {
            return None;
        }
        let floats = source.as_chunks().0.iter().copied().map(f32::from_le_bytes);
        let floats: Vec<f32> = floats.collect();
        let mut out = Vec::new();
        match self {
            Self::Preamble | Self::Pooler => {}
            Self::Positions => positions(&mut out, Tensors(&floats)),
            Self::Words => words(&mut out, &floats),
            Self::Layer => layer(&mut out, Tensors(&floats)),
        }
        Some(out)
    }
}

/// The tensors still to be read. The file sorts them by name, so biases come first.
struct Tensors<'a>(&'a [f32]);

/// A matrix or a norm's gains, and the biases that go with them.
struct Affine<'a> {
    biases: &'a [f32],
    weights: &'a [f32],
}

impl<'a> Tensors<'a> {
    fn take(&mut self, count: usize) -> &'a [f32] {
        let (taken, rest) = self.0.split_at(count);
        self.0 = rest;
        taken
    }

    fn affine(&mut self, rows: usize, columns: usize) -> Affine<'a> {
        Affine {
            biases: self.take(rows),
            weights: self.take(rows * columns),
        }
    }
}

fn norm(out: &mut Vec<u8>, norm: &Affine) {
    for &number in norm.weights.iter().chain(norm.biases) {
        codec::put_float(out, number);
    }
}

/// Every text is of the first kind of sentence, so that row is added to each position here.
fn positions(out: &mut Vec<u8>, mut tensors: Tensors) {
    norm(out, &tensors.affine(WIDTH, 1));
    let positions = &tensors.take(SOURCE_POSITIONS * WIDTH)[..MOST_TOKENS * WIDTH];
    for (position, kind) in positions.iter().zip(tensors.take(WIDTH).iter().cycle()) {
        codec::put_float(out, position + kind);
    }
}

fn words(out: &mut Vec<u8>, rows: &[f32]) {
    for row in rows.chunks(WIDTH) {
        let (scale, weights) = codec::quantise(row);
        codec::put_float(out, scale);
        out.extend(weights);
    }
}

fn layer(out: &mut Vec<u8>, mut tensors: Tensors) {
    let first_norm = tensors.affine(WIDTH, 1);
    let mixing = tensors.affine(WIDTH, WIDTH);
    let key = tensors.affine(WIDTH, WIDTH);
    let query = tensors.affine(WIDTH, WIDTH);
    let value = tensors.affine(WIDTH, WIDTH);
    let widening = tensors.affine(INNER_WIDTH, WIDTH);
    let second_norm = tensors.affine(WIDTH, 1);
    let narrowing = tensors.affine(WIDTH, INNER_WIDTH);
    for linear in [query, key, value, mixing] {
        matrix::pack(out, linear.weights, linear.biases);
    }
    norm(out, &first_norm);
    for linear in [widening, narrowing] {
        matrix::pack(out, linear.weights, linear.biases);
    }
    norm(out, &second_norm);
}
