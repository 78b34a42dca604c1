//! From a spec such as `openai:NAME` to a back end.

use std::fmt;

use super::anthropic::Anthropic;
use super::command::Command;
use super::openai::OpenAi;
use super::{Failure, FailureKind, Model, Reply};

/// What a spec leaves open. Each field has a default; see `docs/models.md`.
#[derive(Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// `None` for the back end's usual variable, else its vendor's address.
    pub base_url: Option<String>,
    /// `None` for the back end's usual variable.
    pub api_key: Option<String>,
    /// The most tokens that input and output may hold together.
    pub context_tokens: Option<u32>,
    /// A reply's cost is known only if both prices are.
    pub input_usd_per_million: Option<f64>,
    pub output_usd_per_million: Option<f64>,
}

impl Settings {
    pub(super) fn priced(&self, reply: Reply) -> Reply {
        let cost = |tokens: Option<u32>, price: Option<f64>| Some(f64::from(tokens?) * price? / 1e6);
        let input = cost(reply.input_tokens, self.input_usd_per_million);
        let output = cost(reply.output_tokens, self.output_usd_per_million);
        Reply { cost_usd: input.zip(output).map(|(input, output)| input + output), ..reply }
    }
}

impl fmt::Debug for Settings {
    // The key and the URL, which may hold a password, are left out.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").field("context_tokens", &self.context_tokens).finish_non_exhaustive()
    }
}

/// The model that `spec` names: `none`, `command:CMD`, `anthropic:NAME` or `openai:NAME`.
///
/// Nothing is started or contacted until the first completion, which is also when a missing key
/// shows.
pub fn open(spec: &str, settings: Settings) -> Result<Option<Box<dyn Model>>, Failure> {
    Ok(Some(match parts(spec) {
        ("none" | "", "") => return Ok(None),
        ("command", line) if !line.is_empty() => Box::new(Command::new(line, &settings)),
        ("anthropic", name) if !name.is_empty() => Box::new(Anthropic::new(name, settings)),
        ("openai", name) if !name.is_empty() => Box::new(OpenAi::new(name, settings)),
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

/// An environment variable. An empty one counts as unset, as CI systems leave them.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
