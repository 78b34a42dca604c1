//! What a model's spec leaves open.

use std::fmt;

#[cfg(feature = "http")]
use super::Reply;

/// The settings that a model spec leaves open. Each field has a default; see `docs/models.md`.
#[derive(Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The server's address. `None` means the back end's usual variable, or else its vendor's
    /// address.
    pub base_url: Option<String>,
    /// The API key. `None` means the back end's usual variable.
    pub api_key: Option<String>,
    /// The most tokens that input and output may hold together.
    pub context_tokens: Option<u32>,
    /// A reply's cost is known only if both prices are.
    pub input_usd_per_million: Option<f64>,
    pub output_usd_per_million: Option<f64>,
}

#[cfg(feature = "http")]
impl Settings {
    /// Whether these settings give both a server's address and its key. The environment's headers
    /// are then meant for another one.
    pub(super) fn has_own_server(&self) -> bool {
        self.base_url.is_some() && self.api_key.is_some()
    }

    pub(super) fn priced(&self, reply: Reply) -> Reply {
        let cost =
            |tokens: Option<u32>, price: Option<f64>| Some(f64::from(tokens?) * price? / 1e6);
        let input = cost(reply.input_tokens, self.input_usd_per_million);
        let output = cost(reply.output_tokens, self.output_usd_per_million);
        Reply {
            cost_usd: input.zip(output).map(|(input, output)| input + output),
            ..reply
        }
    }
}

impl fmt::Debug for Settings {
    // The key and the URL, which may hold a password, are left out.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("context_tokens", &self.context_tokens)
            .finish_non_exhaustive()
    }
}
