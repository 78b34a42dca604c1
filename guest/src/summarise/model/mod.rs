//! The one way to the model: within the daily caps, with every reply checked.

mod prompt;
pub mod reply;
mod spend;

pub use memwit_types::Reason;
pub use prompt::Prompt;
pub use spend::{Spend, caps};

use crate::base::advice;
use crate::base::error::{Error, ErrorKind, Result};
pub use crate::base::host::JobName;
use crate::base::host::{ModelFailureKind, ModelInfo, Reply, Request, Stop};
use crate::base::text::{clean, one_line, shorten};
use crate::memory::summary::EXTRACTIVE;
use crate::storage::workspace::Workspace;

/// An estimate low enough for code and for Chinese.
const BYTES_PER_TOKEN: f64 = 2.5;
/// Most bytes of input for one call. More would risk the timeout, and a summary that skims.
const LARGEST_CHUNK: usize = 160_000;
const SMALLEST_CHUNK: usize = 1_000;
/// Allowance for the instructions around the input.
const PROMPT_BYTES: usize = 2_000;
const RUNS_BEFORE_EXTRACTION: u32 = 3;
/// The clients whose command can answer with its tools off.
pub const LENDERS: [&str; 5] = ["claude-code", "codex", "gemini", "copilot", "opencode"];

pub struct Model<'w> {
    ws: &'w Workspace<'w>,
    pub info: ModelInfo,
    /// The client whose login answers, if the host has no other model.
    client: Option<String>,
    spend: Spend,
}

pub enum Outcome<T> {
    Accepted(T),
    /// Replies to this chunk were rejected in three runs: summarise it by extraction.
    GiveUp,
    /// The chunk was too long for the model. [`Model::input_bytes`] is smaller from now on.
    TooLong,
    /// No call was allowed.
    Withheld(Reason),
    Failed(Failure),
}

#[derive(Clone, Debug)]
pub struct Failure {
    timed_out: bool,
    pub error: Error,
}

impl Failure {
    /// Returns `Timeout`, or else the job's own word for a failure.
    pub fn reason_or(&self, failed: Reason) -> Reason {
        if self.timed_out {
            Reason::Timeout
        } else {
            failed
        }
    }

    fn new(timed_out: bool, cause: &str, fix: &str) -> Self {
        let message = format!(
            "{}; nothing was lost, {fix}",
            shorten(&one_line(&clean(cause)), 600)
        );
        Self {
            timed_out,
            error: Error::new(ErrorKind::Model, message),
        }
    }
}

/// What the calls for one chunk came to.
#[derive(Clone, Debug)]
pub struct Usage {
    /// `None` if the text was extracted without a model.
    pub model: Option<String>,
    pub cost_usd: Option<f64>,
    pub duration_ms: u64,
}

impl Usage {
    pub fn free(model: Option<&str>) -> Self {
        Self {
            model: model.map(str::to_owned),
            cost_usd: Some(0.0),
            duration_ms: 0,
        }
    }

    /// Returns the model's name as reports and logs show it.
    pub fn model_id(&self) -> String {
        self.model.as_deref().unwrap_or(EXTRACTIVE).to_owned()
    }
}

impl<'w> Model<'w> {
    /// Returns the model for a text from `client`, or from no client. `None` if the host has no
    /// model for it.
    pub fn get(ws: &'w Workspace<'w>, client: Option<String>) -> Result<Option<Self>> {
        let Some(mut info) = ws.host().model() else {
            return Ok(None);
        };
        let client = match (info.is_clients(), client) {
            (false, _) => None,
            (true, Some(client)) if LENDERS.contains(&&*client) => Some(client),
            (true, _) => return Ok(None),
        };
        if let Some(client) = &client {
            info.id.clone_from(client);
        }
        Ok(Some(Self {
            ws,
            info,
            client,
            spend: Spend::load(ws)?,
        }))
    }

    /// Returns how many tokens to allow for a reply of `bytes`, with as much again for a model that
    /// reasons first.
    pub fn output_tokens(&self, bytes: usize) -> u32 {
        (bytes as u32)
            .max(1024)
            .min(self.info.context_tokens / 3)
            .max(1)
    }

    /// Returns how many bytes of input one call takes beside a reply of `output_bytes`.
    pub fn input_bytes(&self, output_bytes: usize) -> usize {
        let window = u64::from(
            self.info
                .context_tokens
                .saturating_sub(self.output_tokens(output_bytes)),
        );
        let tokens = window.min(caps(self.ws).1 / 2);
        let bytes = ((tokens as f64 * BYTES_PER_TOKEN) as usize)
            .saturating_sub(PROMPT_BYTES)
            .min(LARGEST_CHUNK);
        (bytes >> self.spend.halvings(self.ws, &self.info.id)).max(SMALLEST_CHUNK)
    }

    /// Like [`Self::input_bytes`], for instructions that may be longer than most.
    pub fn input_bytes_beside(&self, system: &str, output_bytes: usize) -> usize {
        let excess = system.len().saturating_sub(PROMPT_BYTES);
        let bytes = self.input_bytes(output_bytes).saturating_sub(excess);
        bytes.max(SMALLEST_CHUNK)
    }

    /// Asks, and once more if `check` finds a fault with the reply. `check` gets a tidied reply.
    pub fn ask<T>(
        &self,
        prompt: &Prompt,
        force: bool,
        check: impl Fn(&str) -> std::result::Result<T, String>,
    ) -> Result<(Outcome<T>, Usage)> {
        let ws = self.ws;
        let id = &*self.info.id;
        if self.spend.rejected_runs(id, prompt) >= RUNS_BEFORE_EXTRACTION {
            ws.warn("the model's replies to one chunk were unusable in three runs, so it was dealt with without the model");
            return Ok((Outcome::GiveUp, Usage::free(None)));
        }
        let mut usage = Usage::free(Some(id));
        if let Some(until) = self.spend.backing_off(ws, id).filter(|_| !force) {
            ws.warn(format!(
                "the model keeps failing, so it rests until {}; {} tries now",
                until.to_seconds(),
                advice::option("force")
            ));
            return Ok((Outcome::Withheld(Reason::Backoff), usage));
        }
        let mut fault: Option<String> = None;
        for _ in 0..2 {
            let request = Request {
                system: prompt.system.clone(),
                user: prompt.user(fault.as_deref()),
                max_output_tokens: self.output_tokens(prompt.output_bytes),
                timeout_ms: ws.config.model.timeout_seconds as u32 * 1000,
                job: prompt.job,
                client: self.client.clone(),
            };
            let estimate = tokens_in(request.system.len() + request.user.len());
            let Some(day) = Spend::reserve(ws, estimate)? else {
                if fault.is_some() {
                    break;
                }
                ws.warn("today's cap on model calls or tokens is reached; the work waits until tomorrow");
                return Ok((Outcome::Withheld(Reason::DailyCap), usage));
            };
            let started = ws.host().now();
            let reply = match ws.host().complete(&request) {
                Ok(reply) => reply,
                Err(failure) => {
                    if failure.kind == ModelFailureKind::Rejected {
                        Spend::refund(ws, &day, estimate)?;
                    }
                    usage.cost_usd = None;
                    usage.duration_ms += ws.host().now().saturating_sub(started).max(0) as u64;
                    return Ok((self.failed(prompt, failure.kind, &failure.message)?, usage));
                }
            };
            let cost = reply
                .cost_usd
                .filter(|cost| cost.is_finite() && *cost >= 0.0);
            Spend::pay(ws, &day, estimate, &reply, cost)?;
            usage.cost_usd = usage.cost_usd.zip(cost).map(|(before, cost)| before + cost);
            usage.duration_ms += u64::from(reply.duration_ms);
            usage.model = Some(shorten(&one_line(&clean(&reply.model_id)), 200));
            match usable(prompt, &reply).and_then(|text| check(&text)) {
                Ok(accepted) => return Ok((Outcome::Accepted(accepted), usage)),
                Err(why) => fault = Some(why),
            }
        }
        Spend::update(ws, |spend| spend.reject(id, prompt))?;
        let cause = format!(
            "the model's reply was unusable: {}",
            fault.unwrap_or_default()
        );
        Ok((
            Outcome::Failed(Failure::new(
                false,
                &cause,
                "so try again or use a stronger model",
            )),
            usage,
        ))
    }

    fn failed<T>(
        &self,
        prompt: &Prompt,
        kind: ModelFailureKind,
        message: &str,
    ) -> Result<Outcome<T>> {
        let can_shrink = prompt.input.len() > SMALLEST_CHUNK
            && self.input_bytes(prompt.output_bytes) > SMALLEST_CHUNK;
        let too_long = kind == ModelFailureKind::TooLong && can_shrink;
        // A timeout may also mean too much input, so the next run sends less.
        let shrink = too_long
            || (kind == ModelFailureKind::Timeout && prompt.input.len() > 16 * SMALLEST_CHUNK);
        let halvings = if shrink {
            (self.input_bytes(prompt.output_bytes) / prompt.input.len())
                .max(1)
                .ilog2()
                + 1
        } else {
            0
        };
        Spend::update(self.ws, |spend| {
            spend.fail(self.ws, &self.info.id, !too_long, halvings);
            if let Some(client) = self.client.as_ref().filter(|_| !too_long) {
                spend.rest(self.ws, client);
            }
        })?;
        let fix = match kind {
            _ if too_long => return Ok(Outcome::TooLong),
            ModelFailureKind::Timeout => {
                "so try again, or raise model.timeout_seconds in config.toml"
            }
            ModelFailureKind::TooLong => "so use a model with a larger window",
            _ => "so check the model's settings and try again",
        };
        Ok(Outcome::Failed(Failure::new(
            kind == ModelFailureKind::Timeout,
            &format!("the model failed: {message}"),
            fix,
        )))
    }
}

fn tokens_in(bytes: usize) -> u64 {
    (bytes as u64).div_ceil(4)
}

/// Checks for the faults that any reply can have.
fn usable(prompt: &Prompt, reply: &Reply) -> std::result::Result<String, String> {
    match reply.stop {
        Stop::CutOff => Err("it was cut off, so it must be shorter".into()),
        Stop::Refused => Err("it was a refusal".into()),
        Stop::Other => Err("it held no answer".into()),
        Stop::Complete if reply.text.contains(&prompt.mark()) => {
            Err("it repeated the input".into())
        }
        Stop::Complete if matches!(prompt.job, JobName::Curate) => reply::tidy_json(&reply.text),
        Stop::Complete => reply::tidy(&reply.text),
    }
}
