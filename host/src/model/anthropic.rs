//! `anthropic:NAME`: the Messages API.

use std::time::Instant;

use serde_json::json;

use super::endpoint::Endpoint;
use super::{Failure, FailureKind, Info, Model, Reply, Request, Settings, StopReason, completion};
use crate::environment::variable;

const VENDOR_HOST: &str = "api.anthropic.com";
const VENDOR_CONTEXT_TOKENS: u32 = 100_000;
const OTHER_CONTEXT_TOKENS: u32 = 32_000;
const INPUT_COUNTS: &[&str] = &[
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
];

pub(super) struct Anthropic {
    name: String,
    settings: Settings,
    endpoint: Endpoint,
    has_key: bool,
}

impl Anthropic {
    pub(super) fn new(name: &str, settings: Settings) -> Self {
        let base = settings
            .base_url
            .clone()
            .or_else(|| variable("ANTHROPIC_BASE_URL"));
        let base = base.unwrap_or_else(|| format!("https://{VENDOR_HOST}"));
        // The other API's base URL ends in `/v1`, so people write it here too.
        let base = base.trim_end_matches('/').trim_end_matches("/v1");
        let mut endpoint = Endpoint::new("ANTHROPIC", base, "/v1/messages");
        endpoint.header("anthropic-version", "2023-06-01");

        let key = settings
            .api_key
            .clone()
            .or_else(|| variable("ANTHROPIC_API_KEY"));
        let token = variable("ANTHROPIC_AUTH_TOKEN").filter(|_| settings.api_key.is_none());
        if let Some(key) = &key {
            endpoint.key("x-api-key", "", key);
        }
        if let Some(token) = &token {
            endpoint.key("authorization", "Bearer ", token);
        }
        Self {
            name: name.to_owned(),
            settings,
            endpoint,
            has_key: key.or(token).is_some(),
        }
    }
}

impl Model for Anthropic {
    fn info(&self) -> Info {
        let usual = if self.endpoint.host() == VENDOR_HOST {
            VENDOR_CONTEXT_TOKENS
        } else {
            OTHER_CONTEXT_TOKENS
        };
        Info {
            id: format!("anthropic:{}", self.name),
            context_tokens: self.settings.context_tokens.unwrap_or(usual),
        }
    }

    fn complete(&self, request: &Request) -> Result<Reply, Failure> {
        if !self.has_key {
            let message =
                "there is no key for Anthropic; set ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN";
            return Err(Failure::new(FailureKind::Rejected, message));
        }
        // No sampling settings and no prefill: newer models refuse them.
        let body = json!({
            "model": self.name,
            "max_tokens": request.max_output_tokens,
            "system": request.system,
            "messages": [{"role": "user", "content": request.user}],
        });
        let answer = self
            .endpoint
            .post(&body, "content", Instant::now() + request.timeout);
        let answer = answer.map_err(|fault| self.endpoint.failure(fault))?;

        let stop = match answer["stop_reason"].as_str() {
            None | Some("end_turn" | "stop_sequence") => StopReason::Complete,
            Some("max_tokens" | "model_context_window_exceeded") => StopReason::CutOff,
            Some("refusal") => StopReason::Refused,
            Some(_) => StopReason::Other,
        };
        let (input_tokens, output_tokens) =
            completion::tokens(&answer["usage"], INPUT_COUNTS, "output_tokens");
        let text = self
            .endpoint
            .without_key(&completion::text(&answer["content"]));
        Ok(self.settings.priced(Reply {
            stop,
            input_tokens,
            output_tokens,
            ..Reply::new(text)
        }))
    }
}
