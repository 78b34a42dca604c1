//! The model itself: a BERT encoder of six layers, and the mean of its tokens.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use crate::codec::{self, ZERO};
use crate::kernel::GROUP;
use crate::layout::{
    FIRST_NORM_AT, HEAD_WIDTH, INNER_WIDTH, LAYERS, LAYERS_AT, NORM_BYTES, POSITION_BYTES, WIDTH,
    WORD_BYTES, WORDS_AT, matrix_bytes,
};
use crate::numbers::{add, add_and_normalise, dot, exp, gelu};
use crate::quad::Quad;
use crate::{Pack, Tokens, Vector, matrix, read};

/// Computes a vector for each text, or returns `None` if the pack cannot be read.
///
/// The texts share one reading of the weights, but no text's vector depends on another text. The
/// memory needed is about 10 KB for each token.
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn embed(pack: &dyn Pack, texts: &[Tokens]) -> Option<Vec<Vector>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for text in texts {
        let start = spans.last().map_or(0, |span| span.end);
        spans.push(start..start + text.count());
    }
    let mut state = look_up(pack, texts)?;
    let mut weights = Weights {
        pack,
        at: LAYERS_AT,
    };
    let mut wide = Vec::with_capacity(state.len() / WIDTH * INNER_WIDTH);
    let mut narrow = vec![0.0; state.len()];
    for _ in 0..LAYERS {
        weights.multiply(3 * WIDTH, WIDTH, &state, &mut wide)?;
        for span in &spans {
            let rows = &wide.as_chunks().0[span.clone()];
            attend(rows, &mut narrow.as_chunks_mut().0[span.clone()]);
        }
        weights.multiply(WIDTH, WIDTH, &narrow, &mut wide)?;
        weights.add_and_normalise(&mut state, &wide)?;
        weights.multiply(INNER_WIDTH, WIDTH, &state, &mut wide)?;
        gelu(&mut wide);
        weights.multiply(WIDTH, INNER_WIDTH, &wide, &mut narrow)?;
        weights.add_and_normalise(&mut state, &narrow)?;
    }
    let pooled = |span: Range<usize>| {
        let mut sum = [0.0; WIDTH];
        for row in &state.as_chunks::<WIDTH>().0[span] {
            add(&mut sum, row, 1.0);
        }
        Vector::new(&sum)
    };
    Some(spans.into_iter().map(pooled).collect())
}

/// Builds the first layer's input: a row for each token, and rows of padding to fill the last
/// group.
fn look_up(pack: &dyn Pack, texts: &[Tokens]) -> Option<Vec<f32>> {
    let longest = texts.iter().map(Tokens::count).max().unwrap_or(0);
    let end = FIRST_NORM_AT + NORM_BYTES + longest * POSITION_BYTES;
    let numbers = codec::floats(&read(pack, FIRST_NORM_AT..end)?);
    let (norm, positions) = numbers.split_at(2 * WIDTH);
    let mut words = BTreeMap::new();
    let mut state = Vec::new();
    let mut places = Vec::new();
    for text in texts {
        places.extend_from_slice(&positions[..text.count() * WIDTH]);
        for &token in text.numbers() {
            let start = WORDS_AT + usize::from(token) * WORD_BYTES;
            let word = match words.entry(token) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(read(pack, start..start + WORD_BYTES)?),
            };
            let (scale, weights) = word.split_first_chunk()?;
            let scale = codec::float(scale);
            let value = |&weight: &u8| (f32::from(weight) - f32::from(ZERO)) * scale;
            state.extend(weights.iter().map(value));
        }
    }
    state.resize(state.len().next_multiple_of(GROUP * WIDTH), 0.0);
    add_and_normalise(&mut state, &places, norm);
    Some(state)
}

/// A cursor over the layers' weights, which lie in the pack in the order of their use.
struct Weights<'p> {
    pack: &'p dyn Pack,
    at: usize,
}

impl Weights<'_> {
    fn next(&mut self, bytes: usize) -> Option<Vec<u8>> {
        self.at += bytes;
        read(self.pack, self.at - bytes..self.at)
    }

    fn multiply(
        &mut self,
        rows: usize,
        columns: usize,
        inputs: &[f32],
        outputs: &mut Vec<f32>,
    ) -> Option<()> {
        let weights = self.next(matrix_bytes(rows, columns))?;
        matrix::multiply(&weights, columns, inputs, outputs);
        Some(())
    }

    fn add_and_normalise(&mut self, state: &mut [f32], change: &[f32]) -> Option<()> {
        add_and_normalise(state, change, &codec::floats(&self.next(NORM_BYTES)?));
        Some(())
    }
}

/// Runs self-attention on one text. Each of its rows holds a token's query, key and value.
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
fn attend(rows: &[[f32; 3 * WIDTH]], outputs: &mut [[f32; WIDTH]]) {
    let damping = Quad::splat((HEAD_WIDTH as f32).sqrt().recip());
    let mut shares = vec![0.0; rows.len().next_multiple_of(4)];
    for head in (0..WIDTH).step_by(HEAD_WIDTH) {
        for (row, output) in rows.iter().zip(outputs.iter_mut()) {
            let query = &row[head..][..HEAD_WIDTH];
            let mut top = f32::MIN;
            for (share, other) in shares.iter_mut().zip(rows) {
                *share = dot(query, &other[WIDTH + head..][..HEAD_WIDTH]);
                top = if *share > top { *share } else { top };
            }
            for four in shares.as_chunks_mut().0 {
                *four = exp((Quad::new(*four) - Quad::splat(top)) * damping).lanes();
            }
            let mut mixed = [0.0; HEAD_WIDTH];
            let mut total = 0.0;
            for (&share, other) in shares.iter().zip(rows) {
                add(&mut mixed, &other[2 * WIDTH + head..][..HEAD_WIDTH], share);
                total += share;
            }
            let output = &mut output[head..][..HEAD_WIDTH];
            output.fill(0.0);
            add(output, &mixed, total.recip());
        }
    }
}
