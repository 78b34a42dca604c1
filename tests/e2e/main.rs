//! End-to-end tests: the real component, through the real binary or the library.
//!
//! The tests are one program, because linking wasmtime is slow.

#![allow(
    clippy::too_many_lines,
    reason = "a test tells one story from start to end"
)]

mod backfill;
mod briefing;
mod command_line;
mod commands;
mod compaction;
mod conformance;
mod copy;
mod directory;
mod durability;
mod forget;
mod git;
mod hook_cycles;
mod hook_safety;
mod import;
mod install;
#[cfg(unix)]
mod install_scopes;
mod lessons;
mod library;
mod locate;
mod manual;
mod mcp;
mod meaning;
mod models;
mod postgres;
mod recall;
mod released;
mod replay;
mod sandbox;
mod secrets;
mod sharing;
#[cfg(unix)]
mod split;
mod steering;
mod store_contract;
mod support;
mod view;
