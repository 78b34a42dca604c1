//! The imports' traits and types, generated from `wit/`. The exports' types are `memwit-types`.

wasmtime::component::bindgen!({
    path: "../wit",
    interfaces: "
        import memwit:memory/files@2.0.0;
        import memwit:memory/clock@2.0.0;
        import memwit:memory/llm@2.0.0;
    ",
    imports: { default: trappable },
});

pub use self::memwit::memory::{clock, files, llm};
