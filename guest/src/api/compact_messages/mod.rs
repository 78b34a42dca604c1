//! Compaction in one call: a list of messages goes in, and the one to send comes out.
//! `docs/compaction.md` has the rules.

mod archive;
mod by_model;
mod draft;
mod entries;
mod fit;
mod sent;
mod steps;

use archive::Archive;
use draft::Draft;
use fit::Limits;
use memwit_types::{MessagesCompacted, MessagesRequest};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::advice::MAINTAIN;
use crate::base::error::{Error, Result};
use crate::base::json::to_json;
use crate::base::limits;
use crate::base::name::Name;
use crate::clients::chat::{CHARS_PER_TOKEN, Message};
use crate::jobs::flush::{self, FlushJob};
use crate::jobs::record::{Recorder, Tally};
use crate::memory::event::{Event, EventKind};
use crate::memory::session::Session;
use crate::memory::view::View;
use crate::storage::call::{Job, Progress};
use crate::storage::workspace::Workspace;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct MessagesJob {
    result: MessagesCompacted,
    flush: Option<FlushJob>,
    is_flushed: bool,
}

impl Job for MessagesJob {
    type Outcome = MessagesCompacted;

    fn outcome(&self) -> MessagesCompacted {
        let mut result = self.result.clone();
        if result.messages.is_empty() {
            result.messages = "[]".to_owned();
        }
        result
    }
}

fn size(given: Option<u64>) -> Option<usize> {
    given.map(|count| usize::try_from(count).unwrap_or(usize::MAX))
}

fn saturated(count: impl TryInto<u32>) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}

fn read(json: &str) -> Result<Vec<Message>> {
    limits::check("the messages", json.len() as u64, limits::INPUT_BYTES)?;
    let values: Vec<Value> = serde_json::from_str(json)
        .map_err(|error| Error::input(format!("the messages must be one JSON array: {error}")))?;
    let mut messages = Vec::new();
    for (place, value) in values.into_iter().enumerate() {
        let message = Message::read(value);
        let mut message = message.map_err(|error| error.at(format!("message {}", place + 1)))?;
        message.origin = Some(place);
        messages.push(message);
    }
    Ok(messages)
}

pub fn step(
    ws: &Workspace,
    job: &mut MessagesJob,
    session: &str,
    messages: &str,
    request: MessagesRequest,
) -> Result<Progress> {
    let budget = match size(request.budget) {
        None if request.context.is_some() => usize::MAX,
        None | Some(0) => {
            return Err(Error::input(
                "the budget is missing or 0; give the most tokens that the messages may have",
            ));
        }
        Some(budget) => budget,
    };
    let name = Name::new("session", session)?;
    let messages = read(messages)?;
    ws.require()?;
    let mut draft = Draft::new(ws, &name, messages, budget, request.context.as_ref())?;
    if job.flush.is_none() {
        let mut recorder = Recorder::open(ws, &name)?;
        let mut tally = Tally::default();
        recorder.add_messages(&draft.given)?;
        recorder.commit(&mut tally)?;
        job.result.recorded = tally.recorded;
    }
    let count = Count::of(&draft, size(request.input_tokens));
    job.result.tokens_before = saturated(count.tokens);
    job.result.tokens = job.result.tokens_before;
    let estimated_budget = count.in_estimates(budget);
    if count.tokens > budget && count.estimate > estimated_budget {
        if !job.is_flushed {
            return flush_first(ws, job, session, count.tokens);
        }
        let limits = Limits {
            budget: estimated_budget.saturating_sub(draft.briefing_tokens()),
            keep_turns: size(request.keep_turns),
            summary: None,
        };
        job.result.summary = compact(ws, &name, &mut draft, limits, budget)?;
        job.result.compacted = true;
        let real = draft.tokens() as u64 * budget as u64 / estimated_budget.max(1) as u64;
        job.result.tokens = saturated(real);
    }
    if job.result.tokens as usize > budget {
        ws.warn(format!(
            "what has to stay has about {} tokens, which is over the budget of {budget}; raise it, or shorten the system messages or the tools",
            job.result.tokens
        ));
    }
    job.result.briefing = draft.briefing().to_owned();
    let list = draft.finish()?;
    job.result.origins = list
        .iter()
        .map(|message| message.origin.map(saturated))
        .collect();
    job.result.messages = to_json(&Vec::from_iter(list.iter().map(|message| &message.value)));
    Ok(Progress::FINISHED)
}

/// The size of a list: the provider's count as far as that goes, and an estimate of the rest.
struct Count {
    tokens: usize,
    estimate: usize,
}

impl Count {
    fn of(draft: &Draft, input_tokens: Option<usize>) -> Self {
        let estimate = draft.tokens();
        let tokens = input_tokens
            .filter(|count| *count > 0 && !draft.is_cut_since_reply())
            .zip(steps::newest_reply(&draft.list))
            .map(|(count, reply)| count.saturating_add(steps::tokens(&draft.list[reply..])));
        Self {
            tokens: tokens.unwrap_or(estimate),
            estimate,
        }
    }

    /// Converts a `budget` of real tokens to estimated ones. What the provider counted beyond the
    /// estimate may be the tools' schemas, or denser text. No text is denser than a token for each
    /// character, so what goes beyond that is not the list's doing.
    fn in_estimates(&self, budget: usize) -> usize {
        let scaled =
            (budget as u64).saturating_mul(self.estimate as u64) / self.tokens.max(1) as u64;
        (scaled.min(budget as u64) as usize).max(budget / CHARS_PER_TOKEN)
    }
}

fn flush_first(
    ws: &Workspace,
    job: &mut MessagesJob,
    session: &str,
    tokens: usize,
) -> Result<Progress> {
    let flushing = job.flush.get_or_insert_default();
    job.is_flushed = !flush::step(ws, flushing, session, Some(tokens as i64))?.more;
    if let Some(error) = &flushing.turn.error {
        ws.warn(format!("the silent turn is left to {MAINTAIN}: {error}"));
    }
    Ok(Progress::more(0, 0))
}

/// Makes a new cut, and stores what it cites. Returns the ledger, if turns had to go.
fn compact(
    ws: &Workspace,
    name: &Name,
    draft: &mut Draft,
    mut limits: Limits,
    budget: usize,
) -> Result<Option<String>> {
    let view = View::of_record(ws, ws.scope.clone())?;
    let may_store = !Session::open(ws, name)?.state().has_gaps;
    let mut archive = Archive::new(&ws.scope, may_store);
    limits.summary = draft.earlier_summary();
    let mut fitted = fit::fit(&view, &draft.with_notes, &limits, &mut archive);
    if let Some(ledger) = fitted.ledger.as_ref().filter(|_| may_store)
        && let Some(lines) = by_model::summary(&view, name, ledger, &fitted.dropped, &limits)?
    {
        limits.summary = Some(lines);
        fitted = fit::fit(&view, &draft.with_notes, &limits, &mut archive);
    }

    let _lock = ws.lock()?;
    if ws.is_erased()? {
        draft.keep_nothing();
    } else {
        let mut recorder = Recorder::open(ws, name)?;
        for event in archive.cited_in(&fitted.messages) {
            let at = ws.now();
            recorder.add_earlier(Event { at, ..event })?;
        }
        recorder.add(Event::new(EventKind::Compaction, "", ws.now()))?;
        recorder.commit(&mut Tally::default())?;
    }
    draft.cut(fitted.messages, limits, may_store, budget);
    Ok(fitted.ledger.map(|ledger| ledger.to_string()))
}
