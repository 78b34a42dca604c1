//! Rust types generated from `wit/`.

wasmtime::component::bindgen!({ path: "../wit", world: "memwit", imports: { default: trappable } });

pub use self::exports::memwit::memory::{
    agent_memory, compaction, memory_flush, recording, retrieval, types, workspace,
};
pub use self::memwit::memory::{clock, files, llm};

/// Gives the one-chunk form of `content`, which costs a single copy.
pub fn content(bytes: Vec<u8>) -> files::Content {
    vec![files::Chunk::Bytes(bytes)]
}
