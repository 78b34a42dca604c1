//! Search by meaning, for a user who has installed the model. `docs/recall.md` describes it.

mod embed;
mod fuse;
mod model;
mod nearness;
mod shard;
mod tier;

pub use embed::{is_due, prune, step};
pub use fuse::fuse;
pub use nearness::Nearness;
pub use tier::{VectorTier, tiers};
