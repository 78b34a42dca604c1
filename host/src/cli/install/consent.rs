//! Asking a person whether their clients' own logins may read their sessions.

use anyhow::Result;
use memwit::user_config::UserConfig;

use crate::cli::clients::Client;
use crate::cli::globals::Globals;
use crate::cli::input::agrees;
use crate::cli::locate::Place;
use crate::cli::split::Record;
use crate::cli::{progress, render};

const MODEL: &str = "client";
const COST: &str = "Each goes only to the client that held it, in one call of about 4,000 tokens on a mid-priced \
                    model, at most 30 a day, counted against your own plan or key.";

pub enum Consent {
    /// The person has a model, or has said that they want none.
    Settled,
    Given,
    Refused,
    Unasked,
}

impl Consent {
    pub fn ask(globals: &Globals, place: &Place, may_ask: bool) -> Result<Self> {
        let kept = globals
            .private_folder(place)
            .and_then(|it| Record::of(&it).model);
        if globals.model.is_some() || kept.is_some() || UserConfig::load()?.model(None)?.is_some() {
            return Ok(Self::Settled);
        }
        let question = format!("A model learns far more from finished sessions. {COST} Use it?");
        Ok(match may_ask.then(|| agrees(&question)).flatten() {
            Some(true) => Self::Given,
            Some(false) => Self::Refused,
            None => Self::Unasked,
        })
    }

    /// Returns the flags as if the answer had been typed among them.
    pub fn applied_to(&self, globals: &Globals) -> Globals {
        match self {
            Self::Given => globals.with_typed_model(MODEL),
            _ => globals.clone(),
        }
    }

    pub fn note(&self, clients: &[Client]) -> String {
        let mut text = match self {
            Self::Settled => return String::new(),
            Self::Given => {
                "\n\nYour own login reads finished sessions; `--model none` ends that.".to_owned()
            }
            Self::Refused | Self::Unasked => format!(
                "\n\nNo model is set, so memwit only counts and quotes. `memwit install --model {MODEL}` lets your \
                 own login learn from finished sessions. {COST}"
            ),
        };
        if clients.contains(&Client::ClaudeCode) {
            text +=
                "\nIf ANTHROPIC_API_KEY is set, that key is billed instead of your subscription.";
        }
        text
    }
}

/// Offers to have the model read the `sessions` that a backfill has found.
pub fn offer_reading(
    globals: &Globals,
    place: &Place,
    sessions: u64,
    are_taken: bool,
) -> Result<String> {
    let memwit = globals.open_with_model(place)?;
    if sessions == 0 || !memwit.has_model() {
        return Ok(String::new());
    }
    let question = "Have the model read them now, as far as today's cap goes?";
    if !are_taken || agrees(question) != Some(true) {
        return Ok("\n`memwit curate` then has the model read them.".to_owned());
    }
    let report = progress::shown(memwit, "Curating").curate(false)?;
    Ok(format!("\n{}", render::jobs::curate(&report.into())))
}
