//! End-to-end tests: the real component, through the real binary or the library.
//!
//! They are one program, because linking wasmtime is slow.

mod copy;
mod models;
mod postgres;
mod support;
