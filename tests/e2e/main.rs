//! End-to-end tests: the real component, through the real binary or the library.
//!
//! They are one program, because linking wasmtime is slow.

mod command_line;
mod commands;
mod copy;
mod directory;
mod durability;
mod hook_safety;
mod install;
mod library;
mod mcp;
mod models;
mod postgres;
mod recall;
mod sandbox;
mod store_contract;
mod support;
