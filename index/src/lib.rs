//! An inverted index that needs no threads, and reads its files only in ranges.
//!
//! A [`Builder`] makes an immutable [`Segment`] of *items*, each a row and some terms. A [`Reader`]
//! shows chosen items of several segments as one list, grouped into *documents*. A [`Scorer`] ranks
//! both by BM25, and [`merge`] rewrites segments without the items that are no longer wanted.
//!
//! ```
//! use memwit_index::{Builder, NoFiles, Part, Reader, Row, Segment};
//!
//! let mut builder = Builder::default();
//! for text in ["red fox", "blue whale", "red kite"] {
//!     for word in text.split(' ') {
//!         let term = builder.term(word);
//!         builder.count(term, 1);
//!     }
//!     builder.finish_item(0, Row::default());
//! }
//! let mut reader = Reader::new(vec![Segment::in_memory(&NoFiles, "index", builder.finish())]);
//! reader.push(0, &Part { segment: 0, items: 0..3, stored: 0..0 });
//!
//! assert_eq!(reader.items("red", false)?, [0, 2]);
//! # Ok::<(), memwit_index::Damaged>(())
//! ```

#![warn(missing_docs)]

mod builder;
pub mod codec;
mod format;
mod merge;
mod pages;
mod reader;
mod scorer;
mod segment;
mod tally;
#[cfg(test)]
mod tests;

pub use builder::Builder;
pub use format::Row;
pub use merge::merge;
pub use pages::{NoFiles, Storage};
pub use reader::{Damaged, Part, Reader};
pub use scorer::{Bm25, Class, Context, Frequency, Match, Scorer, Weights, best, idf, larger};
pub use segment::Segment;
