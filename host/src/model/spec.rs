//! From a spec such as `openai:NAME` to a back end.

use super::command::Command;
use super::{Failure, FailureKind, Model, Settings};

/// The model that `spec` names: `none`, `command:CMD`, `anthropic:NAME` or `openai:NAME`.
///
/// Nothing is started or contacted until the first completion, which is also when a missing key
/// shows.
pub fn open(spec: &str, settings: Settings) -> Result<Option<Box<dyn Model>>, Failure> {
    Ok(Some(match parts(spec) {
        ("none" | "", "") => return Ok(None),
        ("command", line) if !line.is_empty() => Box::new(Command::new(line, &settings)),
        #[cfg(feature = "http")]
        ("anthropic", name) if !name.is_empty() => Box::new(super::anthropic::Anthropic::new(name, settings)),
        #[cfg(feature = "http")]
        ("openai", name) if !name.is_empty() => Box::new(super::openai::OpenAi::new(name, settings)),
        #[cfg(not(feature = "http"))]
        ("anthropic" | "openai", _) => {
            let message =
                "this memwit was built without its `http` feature; turn that on, or use `command:CMD`";
            return Err(Failure::new(FailureKind::Rejected, message));
        }
        // Not quoted, since it may be a command line with a key in it.
        _ => {
            let message = "the model must be `none`, `command:CMD`, `anthropic:NAME` or `openai:NAME`";
            return Err(Failure::new(FailureKind::Rejected, message));
        }
    }))
}

/// A spec's back end, and what follows it.
pub(crate) fn parts(spec: &str) -> (&str, &str) {
    let (back_end, rest) = spec.split_once(':').unwrap_or((spec, ""));
    (back_end.trim(), rest.trim())
}
