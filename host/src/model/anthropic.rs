//! `anthropic:NAME`: the Messages API.

use std::time::Instant;

use serde_json::json;
use ureq::http::HeaderName;

use super::endpoint::Endpoint;
use super::{Failure, FailureKind, Info, Model, Reply, Request, Settings, StopReason};
use super::{completion, reasoning};
use crate::environment::variable;

const VENDOR_HOST: &str = "api.anthropic.com";
const VENDOR_CONTEXT_TOKENS: u32 = 100_000;
const OTHER_CONTEXT_TOKENS: u32 = 32_000;
const INPUT_COUNTS: &[&str] = &[
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
];
const CUSTOM_HEADERS: &str = "ANTHROPIC_CUSTOM_HEADERS";
/// A custom header holds a key if its name has one of these words.
const SECRET_NAMES: &[&str] = &["auth", "key", "token", "secret", "password", "cookie"];

pub(super) struct Anthropic {
    name: String,
    settings: Settings,
    endpoint: Endpoint,
    /// A mistake in the settings shows only when a call is made.
    ready: Result<(), Failure>,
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
        let custom = variable(CUSTOM_HEADERS).filter(|_| !settings.has_own_server());
        let ready = match custom {
            // A gateway may take its key from any of these headers.
            Some(lines) => add_custom_headers(&mut endpoint, &lines),
            None if key.is_some() || token.is_some() => Ok(()),
            None => Err(Failure::new(
                FailureKind::Rejected,
                "there is no key for Anthropic; set ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN",
            )),
        };
        Self {
            name: name.to_owned(),
            settings,
            endpoint,
            ready,
        }
    }

    fn ask(&self, request: &Request, cap: u32, deadline: Instant) -> Result<Reply, Failure> {
        // No sampling settings and no prefill: newer models refuse them.
        let body = json!({
            "model": self.name,
            "max_tokens": cap,
            "system": request.system,
            "messages": [{"role": "user", "content": request.user}],
        });
        let answer = self.endpoint.post(&body, "content", deadline);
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
        Ok(Reply {
            stop,
            input_tokens,
            output_tokens,
            ..Reply::new(text)
        })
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
        self.ready.clone()?;
        let deadline = Instant::now() + request.timeout;
        let ask = |cap| self.ask(request, cap, deadline);
        let reply = reasoning::with_room(request.max_output_tokens, ask)?;
        Ok(self.settings.priced(reply))
    }
}

/// Adds the headers of `ANTHROPIC_CUSTOM_HEADERS`, which has one `Name: value` a line.
fn add_custom_headers(endpoint: &mut Endpoint, lines: &str) -> Result<(), Failure> {
    for (number, line) in (1..).zip(lines.lines()) {
        if line.trim().is_empty() {
            continue;
        }
        let header = line.split_once(':');
        let Some((name, value)) =
            header.filter(|(name, _)| name.trim().parse::<HeaderName>().is_ok())
        else {
            // The line is not quoted, since it may hold a key.
            let message = format!("write line {number} of {CUSTOM_HEADERS} as `Name: value`");
            return Err(Failure::new(FailureKind::Rejected, message));
        };
        let (name, value) = (name.trim().to_ascii_lowercase(), value.trim());
        if SECRET_NAMES.iter().any(|word| name.contains(word)) {
            // A scheme such as `Bearer` may stand before the key.
            let (scheme, key) = value.split_at(value.rfind(' ').map_or(0, |space| space + 1));
            endpoint.key(&name, scheme, key);
        } else {
            endpoint.header(&name, value);
        }
    }
    Ok(())
}
