//! Rust types generated from `wit/`.

wasmtime::component::bindgen!({ path: "../wit", world: "memwit", imports: { default: trappable } });

pub use self::exports::memwit::memory::{
    agent_memory, compaction, memory_flush, recording, retrieval, types, workspace,
};
pub use self::memwit::memory::{clock, files, llm};
