//! From a spec such as `openai:NAME` to a back end.

use super::client::{Client, Recipe};
use super::command::Command;
use super::lenders::Lenders;
use super::{Failure, FailureKind, Model, Settings};

/// Opens the model that `spec` names: `none`, `command:CMD`, `anthropic:NAME`, `openai:NAME`, or
/// one of the clients `claude-code`, `codex`, `gemini`, `copilot` and `opencode`, each with an
/// optional `:NAME`. `client` stands for whichever of them held the session.
///
/// Nothing is started or contacted until the first completion, which is also when a missing key
/// shows.
pub fn open(spec: &str, settings: Settings) -> Result<Option<Box<dyn Model>>, Failure> {
    let (back_end, rest) = parts(spec);
    if let Some(recipe) = Recipe::named(back_end) {
        return Ok(Some(Box::new(Client::new(recipe, rest, &settings)?)));
    }
    Ok(Some(match (back_end, rest) {
        ("none" | "", "") => return Ok(None),
        ("client", "") => Box::new(Lenders::new(settings)),
        ("command", line) if !line.is_empty() => Box::new(Command::new(line, &settings)),
        #[cfg(feature = "http")]
        ("anthropic", name) if !name.is_empty() => {
            Box::new(super::anthropic::Anthropic::new(name, settings))
        }
        #[cfg(feature = "http")]
        ("openai", name) if !name.is_empty() => {
            Box::new(super::openai::OpenAi::new(name, settings))
        }
        #[cfg(not(feature = "http"))]
        ("anthropic" | "openai", _) => {
            let message = "this memwit was built without its `http` feature; turn that on, or use `command:CMD`";
            return Err(Failure::new(FailureKind::Rejected, message));
        }
        // Not quoted, since it may be a command line with a key in it.
        _ => {
            let message = "the model must be `none`, `client`, `claude-code`, `codex`, `gemini`, `copilot`, `opencode`, `command:CMD`, \
                           `anthropic:NAME` or `openai:NAME`";
            return Err(Failure::new(FailureKind::Rejected, message));
        }
    }))
}

/// Splits a spec into its back end and what follows.
pub(crate) fn parts(spec: &str) -> (&str, &str) {
    let (back_end, rest) = spec.split_once(':').unwrap_or((spec, ""));
    (back_end.trim(), rest.trim())
}
