//! Writing JSON, and reading it with errors that a person can act on.

use serde::Serialize;
mod abridge;
mod framer;
mod lenient;
pub use framer::{Framer, Framing, PIECE};
pub use lenient::parse;
use serde::de::DeserializeOwned;

use crate::base::error::{Error, Result};

pub fn to_json<T: Serialize + ?Sized>(value: &T) -> String {
    serde_json::to_string(value).expect("memwit's own types have string keys")
}

/// Reads a JSON argument whose fields are all optional; empty text stands for `{}`.
pub fn json_argument<T: DeserializeOwned + Default>(what: &str, json: &str) -> Result<T> {
    if json.trim().is_empty() {
        return Ok(T::default());
    }
    serde_json::from_str(json)
        .map_err(|error| Error::input(format!("the {what} JSON is wrong: {error}")))
}

/// Gives a JSON error without its place, which counts from the object and would mislead.
pub fn cause_of(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message
        .rsplit_once(" at line ")
        .map_or(&*message, |(cause, _)| cause)
        .to_owned()
}
