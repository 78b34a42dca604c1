//! The model `client`: each request goes to the client that its hints name, and to no other.

use serde_json::Value;

use super::client::{CONTEXT_TOKENS, Client, Recipe};
use super::{Failure, FailureKind, Info, Model, Reply, Request, Settings};

pub(super) struct Lenders(Settings);

impl Lenders {
    pub(super) fn new(settings: Settings) -> Self {
        Self(settings)
    }
}

impl Model for Lenders {
    fn info(&self) -> Info {
        Info {
            id: "client".to_owned(),
            context_tokens: self.0.context_tokens.unwrap_or(CONTEXT_TOKENS),
        }
    }

    fn complete(&self, request: &Request) -> Result<Reply, Failure> {
        let hints: Value = serde_json::from_str(&request.hints).unwrap_or_default();
        let recipe = hints["client"]
            .as_str()
            .and_then(Recipe::named)
            .ok_or_else(|| {
                Failure::new(
                    FailureKind::Rejected,
                    "the request names no client that can answer",
                )
            })?;
        let ask = |name| {
            let client = Client::new(recipe, name, &self.0)?;
            let reply = client.complete(request)?;
            Ok::<_, Failure>(Reply {
                model_id: Some(client.info().id),
                ..reply
            })
        };
        let name = recipe.mid_priced;
        match ask(name) {
            // The person's plan or provider does not have that model.
            Err(failure) if !name.is_empty() && failure.message.contains(name) => ask(""),
            answered => answered,
        }
    }
}
