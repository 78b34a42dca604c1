//! `openai:NAME`: chat completions, from OpenAI or any compatible server, or the Responses API for a
//! model that has no other.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::http_fault::Fault;
use super::{Failure, FailureKind, Info, Model, Reply, Request, Settings, StopReason};
use super::{completion, reasoning, responses, truncation};
use crate::environment::variable;

const VENDOR_HOST: &str = "api.openai.com";
const VENDOR_CONTEXT_TOKENS: u32 = 32_000;
/// Ollama's default window on most machines.
const OTHER_CONTEXT_TOKENS: u32 = 4_096;
/// A key that belongs to several organisations or projects needs these to say which one pays.
const ACCOUNT_HEADERS: [(&str, &str); 2] = [
    ("openai-organization", "OPENAI_ORG_ID"),
    ("openai-project", "OPENAI_PROJECT_ID"),
];

pub(super) struct OpenAi {
    name: String,
    settings: Settings,
    endpoint: Endpoint,
    responses: Endpoint,
    /// Whether the model has turned out to need `responses`.
    needs_responses: AtomicBool,
    has_key: bool,
    /// Whether the output cap is called `max_completion_tokens` here, rather than `max_tokens`.
    newer_cap: AtomicBool,
}

impl OpenAi {
    pub(super) fn new(name: &str, settings: Settings) -> Self {
        let base = settings
            .base_url
            .clone()
            .or_else(|| variable("OPENAI_BASE_URL"));
        let base = base.unwrap_or_else(|| format!("https://{VENDOR_HOST}/v1"));
        let key = settings
            .api_key
            .clone()
            .or_else(|| variable("OPENAI_API_KEY"));
        let [endpoint, responses] = ["/chat/completions", "/responses"].map(|path| {
            let mut endpoint = Endpoint::new("OPENAI", &base, path);
            if let Some(key) = &key {
                endpoint.key("authorization", "Bearer ", key);
            }
            for (header, name) in ACCOUNT_HEADERS {
                if let Some(id) = variable(name).filter(|_| !settings.has_own_server()) {
                    endpoint.header(header, &id);
                }
            }
            endpoint
        });
        let newer_cap = AtomicBool::new(endpoint.host() == VENDOR_HOST);
        Self {
            name: name.to_owned(),
            settings,
            endpoint,
            responses,
            needs_responses: AtomicBool::new(false),
            has_key: key.is_some(),
            newer_cap,
        }
    }

    fn is_vendor(&self) -> bool {
        self.endpoint.host() == VENDOR_HOST
    }

    /// Requests a chat completion, through the Responses API if the server says that the model has
    /// no other.
    fn post(&self, request: &Request, most: u32, deadline: Instant) -> Result<Value, Fault> {
        let respond = || {
            let body = responses::body(&self.name, request, most);
            let answer = self.responses.post(&body, "output", deadline)?;
            self.needs_responses.store(true, Ordering::Relaxed);
            Ok(responses::as_completion(&answer))
        };
        if self.needs_responses.load(Ordering::Relaxed) {
            return respond();
        }
        match self.post_chat(request, most, deadline) {
            Err(fault) if responses::is_called_for(&fault) => respond().map_err(|second: Fault| {
                if second.status == Some(404) {
                    fault
                } else {
                    second
                }
            }),
            answer => answer,
        }
    }

    /// Tries the output cap's other name once if the server objects to the first.
    fn post_chat(&self, request: &Request, most: u32, deadline: Instant) -> Result<Value, Fault> {
        let cap = |newer| {
            if newer {
                "max_completion_tokens"
            } else {
                "max_tokens"
            }
        };
        let post = |newer| {
            let body = json!({
                "model": self.name,
                cap(newer): most,
                "messages": [
                    {"role": "system", "content": request.system},
                    {"role": "user", "content": request.user},
                ],
            });
            self.endpoint.post(&body, "choices", deadline)
        };
        let newer = self.newer_cap.load(Ordering::Relaxed);
        match post(newer) {
            Err(fault) if fault.objects_to(cap(newer)) => {
                post(!newer).inspect(|_| self.newer_cap.store(!newer, Ordering::Relaxed))
            }
            answer => answer,
        }
    }

    fn ask(&self, request: &Request, cap: u32, deadline: Instant) -> Result<Reply, Failure> {
        let answer = self
            .post(request, cap, deadline)
            .map_err(|fault| self.endpoint.failure(fault))?;

        let (input_tokens, output_tokens) =
            completion::tokens(&answer["usage"], &["prompt_tokens"], "completion_tokens");
        if let Some(read) =
            input_tokens.filter(|&read| !self.is_vendor() && truncation::is_shown(request, read))
        {
            let fix = "widen its window (OLLAMA_CONTEXT_LENGTH) or lower `context_tokens`";
            let said = format!("the server read only {read} tokens of the prompt; {fix}");
            return Err(self
                .endpoint
                .failure(Fault::new(FailureKind::TooLong, said)));
        }

        let choice = &answer["choices"][0];
        let refused = choice["message"]["refusal"]
            .as_str()
            .is_some_and(|refusal| !refusal.is_empty());
        let stop = match choice["finish_reason"].as_str() {
            _ if refused => StopReason::Refused,
            Some("content_filter") => StopReason::Refused,
            Some("length") => StopReason::CutOff,
            None | Some("stop") if !choice["message"]["content"].is_null() => StopReason::Complete,
            _ => StopReason::Other,
        };
        let text = self
            .endpoint
            .without_key(&completion::text(&choice["message"]["content"]));
        Ok(Reply {
            stop,
            input_tokens,
            output_tokens,
            ..Reply::new(text)
        })
    }
}

impl Model for OpenAi {
    fn info(&self) -> Info {
        let usual = if self.is_vendor() {
            VENDOR_CONTEXT_TOKENS
        } else {
            OTHER_CONTEXT_TOKENS
        };
        Info {
            id: format!("openai:{}", self.name),
            context_tokens: self.settings.context_tokens.unwrap_or(usual),
        }
    }

    fn complete(&self, request: &Request) -> Result<Reply, Failure> {
        if self.is_vendor() && !self.has_key {
            let message = "there is no key for OpenAI; set OPENAI_API_KEY, or OPENAI_BASE_URL for another server";
            return Err(Failure::new(FailureKind::Rejected, message));
        }
        let deadline = Instant::now() + request.timeout;
        let ask = |cap| self.ask(request, cap, deadline);
        let reply = reasoning::with_room(request.max_output_tokens, ask)?;
        Ok(self.settings.priced(reply))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // Built but never called, so nothing is sent.
    #[test]
    fn only_openai_itself_starts_with_the_newer_cap_and_a_wide_window() {
        for (base, newer, window) in [
            ("https://api.openai.com/v1/", true, 32_000),
            ("http://[::1]/v1", false, 4_096),
        ] {
            let model = OpenAi::new(
                "m",
                Settings {
                    base_url: Some(base.into()),
                    ..Settings::default()
                },
            );
            assert_eq!(
                (
                    model.newer_cap.load(Ordering::Relaxed),
                    model.info().context_tokens
                ),
                (newer, window)
            );
        }
    }
}
