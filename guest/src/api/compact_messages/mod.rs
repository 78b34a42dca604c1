//! Compaction in one call: a list of messages goes in, and one that fits the budget comes out.

mod by_model;
mod cut;
mod digest;

use digest::Digest;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::json::json_argument;
use crate::base::limits;
use crate::base::name::Name;
use crate::jobs::flush::{self, FlushJob};
use crate::jobs::record::{Recorder, Tally};
use crate::memory::event::{Event, EventKind};
use crate::memory::message::{Message, Role};
use crate::memory::view::View;
use crate::storage::call::{Job, Progress};
use crate::storage::workspace::Workspace;

/// The summary has at most one in this many of the budget's tokens, and no more than a model writes well.
const SUMMARY_PART: usize = 3;
const SUMMARY_TOKENS: (usize, usize) = (80, 3_000);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Request {
    budget: usize,
    keep_turns: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Compacted {
    /// This is empty until the last step.
    messages: Vec<Value>,
    compacted: bool,
    tokens_before: usize,
    tokens: usize,
    recorded: u64,
    summary: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct MessagesJob {
    result: Compacted,
    flush: Option<FlushJob>,
    is_flushed: bool,
}

impl Job for MessagesJob {
    type Outcome = Compacted;

    fn outcome(&self) -> Compacted {
        self.result.clone()
    }
}

fn read(json: &str) -> Result<(Vec<Value>, Vec<Message>)> {
    limits::check("the messages", json.len() as u64, limits::INPUT_BYTES)?;
    let values: Vec<Value> = serde_json::from_str(json)
        .map_err(|error| Error::input(format!("the messages must be one JSON array: {error}")))?;
    let mut messages = Vec::new();
    for (value, number) in values.iter().zip(1..) {
        messages.push(Message::read(value).map_err(|error| error.at(format!("message {number}")))?);
    }
    Ok((values, messages))
}

pub fn step(
    ws: &Workspace,
    job: &mut MessagesJob,
    session: &str,
    messages: &str,
    request: &str,
) -> Result<Progress> {
    let request: Request = json_argument("request", request)?;
    if request.budget == 0 {
        return Err(Error::input(
            "the budget is missing or 0; give the most tokens that the messages may have",
        ));
    }
    let name = Name::new("session", session)?;
    let (values, messages) = read(messages)?;
    ws.require()?;
    let tokens = messages.iter().map(Message::tokens).sum();
    if job.flush.is_none() {
        let mut recorder = Recorder::open(ws, &name)?;
        let mut tally = Tally::default();
        recorder.add_messages(&messages)?;
        recorder.commit(&mut tally)?;
        job.result.recorded = tally.recorded;
        job.result.tokens_before = tokens;
    }
    let room = (request.budget / SUMMARY_PART).clamp(SUMMARY_TOKENS.0, SUMMARY_TOKENS.1);
    let cut = (tokens > request.budget)
        .then(|| cut::find(&messages, request.budget, room, request.keep_turns));
    let Some(cut) = cut.flatten() else {
        return Ok(finish(ws, job, values, tokens, request.budget));
    };
    if !job.is_flushed {
        let flushing = job.flush.get_or_insert_default();
        job.is_flushed = !flush::step(ws, flushing, session, Some(tokens as i64))?.more;
        if let Some(error) = &flushing.turn.error {
            ws.warn(format!(
                "the silent turn is left to `memwit maintain`: {error}"
            ));
        }
        return Ok(Progress::more(0, 0));
    }

    let stays = |place: &usize| *place >= cut || messages[*place].role == Role::System;
    let kept: Vec<usize> = (0..messages.len()).filter(stays).collect();
    let kept_tokens: usize = kept.iter().map(|&place| messages[place].tokens()).sum();
    let room = room
        .min(request.budget.saturating_sub(kept_tokens))
        .max(SUMMARY_TOKENS.0);
    let is_mid_turn = !messages[cut].opens_turn();
    let mut digest = Digest::of(&View::open(ws)?, &messages[..cut], is_mid_turn);
    by_model::rewrite(ws, &name, &mut digest, &messages[..cut], room)?;
    let summary = digest.render(room);

    let _lock = ws.lock()?;
    if !ws.is_erased()? {
        let mut recorder = Recorder::open(ws, &name)?;
        recorder.add(Event::new(EventKind::Compaction, "", ws.now()))?;
        recorder.commit(&mut Tally::default())?;
    }
    let message = json!({"role": "user", "content": summary});
    let tokens = kept_tokens + Message::read(&message)?.tokens();
    let mut list: Vec<Value> = kept.iter().map(|&place| values[place].clone()).collect();
    list.insert(kept.partition_point(|&place| place < cut), message);
    job.result.compacted = true;
    job.result.summary = Some(summary);
    Ok(finish(ws, job, list, tokens, request.budget))
}

fn finish(
    ws: &Workspace,
    job: &mut MessagesJob,
    messages: Vec<Value>,
    tokens: usize,
    budget: usize,
) -> Progress {
    if tokens > budget {
        ws.warn(format!(
            "what has to stay has about {tokens} tokens, which is over the budget of {budget}; raise it, or shorten the system message or the newest one"
        ));
    }
    job.result.messages = messages;
    job.result.tokens = tokens;
    Progress::FINISHED
}
