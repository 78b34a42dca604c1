//! The sentence model all-MiniLM-L6-v2, small and quick enough to run inside memwit's component.
//!
//! [`packing`] turns the published files into a *pack*, once. After that, [`Vocabulary`] splits
//! texts into tokens and [`embed`] makes a [`Vector`] of each. Both read the pack in ranges, so a
//! new process has nothing to load.
//!
//! ```
//! use memwit_encoder::{Pack, Probe, Vocabulary, embed};
//!
//! fn cosine(pack: &dyn Pack, one: &str, other: &str) -> Option<f32> {
//!     let vocabulary = Vocabulary::read(pack)?;
//!     let vectors = embed(pack, &[one, other].map(|text| vocabulary.tokens(text, 32)))?;
//!     Some(Probe::new(&vectors[0]).cosine(&vectors[1].0))
//! }
//!
//! struct Bytes(Vec<u8>);
//! impl Pack for Bytes {
//!     fn read(&self, range: std::ops::Range<usize>) -> Option<Vec<u8>> {
//!         self.0.get(range).map(<[u8]>::to_vec)
//!     }
//! }
//!
//! // A pack that was cut short gives no answer, and no panic.
//! assert_eq!(cosine(&Bytes(vec![0; 100]), "undo the release", "roll back"), None);
//! ```
//!
//! This is a crate of its own so that it is optimised for speed inside a component that is
//! optimised for size. It gives the same bits on every platform: its sums are either exact or in a
//! fixed order, and it calls no library for `exp` or `erf`.

mod codec;
mod kernel;
mod layout;
mod matrix;
mod network;
mod numbers;
pub mod packing;
mod quad;
mod vector;
mod vocabulary;

#[cfg(test)]
mod tests;

use std::ops::Range;

pub use layout::{MOST_TOKENS, PACK_BYTES};
pub use network::embed;
pub use vector::{Probe, VECTOR_BYTES, Vector};
pub use vocabulary::{Tokens, Vocabulary};

/// The source that the packed model is read from.
pub trait Pack {
    /// Reads `range`, or returns `None` if those bytes cannot be read.
    fn read(&self, range: Range<usize>) -> Option<Vec<u8>>;
}

/// Reads all of `range` or nothing, so that a pack that was cut short cannot cause a panic.
fn read(pack: &dyn Pack, range: Range<usize>) -> Option<Vec<u8>> {
    let length = range.len();
    pack.read(range).filter(|bytes| bytes.len() == length)
}
