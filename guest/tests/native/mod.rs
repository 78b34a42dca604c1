//! The guest's logic, run natively against an in-memory host. One binary, so that it links once.

#![allow(
    clippy::too_many_lines,
    reason = "a test tells one story from start to end"
)]

mod age;
mod agent;
mod answers;
mod clients;
mod commits;
mod compress;
mod context;
mod cost;
mod doctor;
mod flush;
mod forget;
mod import;
mod layers;
mod log;
mod lost_state;
mod meaning;
mod memory_tool;
mod messages;
mod people;
mod ranking;
mod recall;
mod replies;
mod saved;
mod search_index;
mod sharing;
mod simulation;
mod steering;
mod support;
mod text;
mod tools;
mod undo;
mod users;
