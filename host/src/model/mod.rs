//! A language model: the `llm` import as a Rust trait.
//!
//! `wit/imports.wit` is the specification. The component checks every reply, so a back end only
//! carries text there and back.

#[cfg(feature = "http")]
mod anthropic;
mod client;
mod command;
mod complaint;
#[cfg(feature = "http")]
mod completion;
#[cfg(feature = "http")]
mod endpoint;
#[cfg(feature = "http")]
mod http_fault;
mod lenders;
#[cfg(feature = "http")]
mod openai;
mod process_tree;
#[cfg(feature = "http")]
mod reasoning;
#[cfg(feature = "http")]
mod responses;
mod settings;
pub(crate) mod spec;
#[cfg(feature = "http")]
mod truncation;

use std::sync::Arc;
use std::time::Duration;

#[cfg(feature = "http")]
pub(crate) use endpoint::agent;
pub use settings::Settings;
pub use spec::open;

/// A language model, which completes prompts. A host with no model simply has none.
pub trait Model: Send + Sync {
    /// Describes the model. Called often, so it must be quick and must not use the network.
    fn info(&self) -> Info;

    /// Makes one completion, with no history and no tools. It must return within `request.timeout`.
    fn complete(&self, request: &Request) -> Result<Reply, Failure>;
}

impl<M: Model + ?Sized> Model for Arc<M> {
    fn info(&self) -> Info {
        (**self).info()
    }

    fn complete(&self, request: &Request) -> Result<Reply, Failure> {
        (**self).complete(request)
    }
}

impl<M: Model + ?Sized> Model for Box<M> {
    fn info(&self) -> Info {
        (**self).info()
    }

    fn complete(&self, request: &Request) -> Result<Reply, Failure> {
        (**self).complete(request)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Info {
    /// A label for logs, such as `anthropic:NAME`.
    pub id: String,
    /// The most tokens that input and output may hold together. Err on the low side.
    pub context_tokens: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    pub system: String,
    pub user: String,
    pub max_output_tokens: u32,
    /// The time limit for the whole call, retries included.
    pub timeout: Duration,
    /// A JSON object that a back end may ignore. `job` is `silent-turn`, `compress`, `compact` or
    /// `curate`.
    pub hints: String,
}

/// A model's answer. The runtime measures how long it took.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    pub text: String,
    pub stop: StopReason,
    /// The model that answered; `None` means the model's [`Info::id`].
    pub model_id: Option<String>,
    /// `None` when unknown, here and below. Never guess 0.
    pub input_tokens: Option<u32>,
    pub output_tokens: Option<u32>,
    pub cost_usd: Option<f64>,
}

impl Reply {
    /// Creates a complete answer of which nothing else is known.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum StopReason {
    /// The model ended its answer, or the back end does not say.
    #[default]
    Complete,
    /// The model ran into the output cap or its context window.
    CutOff,
    /// The model declined, or a filter stopped it.
    Refused,
    /// The model gave no answer for another reason, such as asking for a tool.
    Other,
}

/// Why there is no reply.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    /// An explanation for a person. Must not hold a key.
    pub message: String,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    Timeout,
    /// The input did not fit the model, or was cut short by it. The component sends less.
    TooLong,
    /// The model could not be reached or was overloaded; later may work.
    Unavailable,
    /// The request will fail until a person acts: a bad key, an unknown model, no credit.
    Rejected,
    Other,
}
