//! Writing JSON, and reading it with errors that a person can act on.

use serde::Serialize;
mod abridge;
mod framer;
mod lenient;
pub use framer::{Framer, Framing, PIECE};
pub use lenient::parse;

pub fn to_json<T: Serialize + ?Sized>(value: &T) -> String {
    serde_json::to_string(value).expect("memwit's own types have string keys")
}

/// Returns a JSON error's message without its position, which counts from the object and would
/// mislead.
pub fn cause_of(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message
        .rsplit_once(" at line ")
        .map_or(&*message, |(cause, _)| cause)
        .to_owned()
}
