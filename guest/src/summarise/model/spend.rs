//! `state/spend.json`: what the model has cost by day, and how it has been behaving.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Prompt, tokens_in};
use crate::base::error::Result;
use crate::base::host::Reply;
use crate::base::time::Timestamp;
use crate::storage::config::{DEFAULT_CALLS_PER_DAY, DEFAULT_TOKENS_PER_DAY};
use crate::storage::layout::TOTAL_SPEND;
use crate::storage::workspace::Workspace;

const DAYS_KEPT: usize = 90;
const REJECTIONS_KEPT: usize = 64;
/// One or two failures may be chance. From the third the pause doubles, from a minute to an hour.
const FAILURES_BEFORE_BACKOFF: u32 = 3;
const LONGEST_BACKOFF_MS: i64 = 3_600_000;
const CLIENT_REST_MS: i64 = 3 * 3_600_000;
/// The clients' logins are mostly plans with limits, so they get fewer calls unless the host says otherwise.
const CLIENT_CALLS_PER_DAY: u64 = 30;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Day {
    pub calls: u64,
    /// Tokens as the model reported them, or else estimated.
    pub tokens: u64,
    /// Total cost of the calls whose cost is known; `None` if there are none.
    pub cost_usd: Option<f64>,
    pub priced_calls: u64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Spend {
    pub days: BTreeMap<String, Day>,
    trouble: Trouble,
    /// When each client last refused. That is most often its plan's limit, which the person needs.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    refusals: BTreeMap<String, Timestamp>,
    /// Chunks with the number of runs in which replies to them were rejected, oldest first.
    rejections: Vec<(String, u32)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Trouble {
    model: String,
    /// Number of failures in a row.
    failures: u32,
    last: Timestamp,
    /// How often chunks were halved for this model on the day of `last`.
    halvings: u32,
}

/// Returns the daily caps on calls and tokens: the host's caps, or the workspace's where they are
/// lower.
pub fn caps(ws: &Workspace) -> (u64, u64) {
    let lower = |host: Option<u64>, default, workspace: usize| {
        host.unwrap_or(default).min(workspace as u64)
    };
    let is_clients = ws.host().model().is_some_and(|model| model.is_clients());
    (
        lower(
            ws.options
                .max_calls_per_day
                .or(is_clients.then_some(CLIENT_CALLS_PER_DAY)),
            DEFAULT_CALLS_PER_DAY,
            ws.config.model.max_calls_per_day,
        ),
        lower(
            ws.options.max_tokens_per_day,
            DEFAULT_TOKENS_PER_DAY,
            ws.config.model.max_tokens_per_day,
        ),
    )
}

/// Reads the host's clock: money is spent now, whatever time a replay has set.
fn real_now(ws: &Workspace) -> Timestamp {
    ws.local(ws.host().now())
}

/// Another model gets its own tries at a chunk.
fn chunk_key(model: &str, prompt: &Prompt) -> String {
    format!("{model} {} {}", prompt.job, prompt.chunk)
}

impl Spend {
    pub fn load(ws: &Workspace) -> Result<Self> {
        ws.read_state(&ws.scope.spend())
    }

    pub(super) fn update<T>(ws: &Workspace, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        Self::update_at(ws, &ws.scope.spend(), change)
    }

    fn update_at<T>(ws: &Workspace, path: &str, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        // A call that is confined to its user could not finish a change to shared memory.
        let _lock = ws.lock_without_recovery()?;
        let mut spend: Self = ws.read_state(path)?;
        let result = change(&mut spend);
        let mut save = ws.transaction();
        save.put_json(path, &spend);
        save.commit().map(|()| result)
    }

    /// Changes the spend of all users together, which is counted only where the host caps it.
    fn update_total<T>(ws: &Workspace, change: impl FnOnce(&mut Self) -> T) -> Result<Option<T>> {
        let options = &ws.options;
        let is_capped = options
            .max_total_calls_per_day
            .or(options.max_total_tokens_per_day)
            .is_some();
        is_capped
            .then(|| Self::update_at(&ws.shared(), TOTAL_SPEND, change))
            .transpose()
    }

    /// Counts a call before it is made, so that a crash cannot hide it. Returns the day it was
    /// counted on, or `None` if it would pass a cap.
    pub(super) fn reserve(ws: &Workspace, tokens: u64) -> Result<Option<String>> {
        let today = real_now(ws).date();
        let total_caps = (
            ws.options.max_total_calls_per_day.unwrap_or(u64::MAX),
            ws.options.max_total_tokens_per_day.unwrap_or(u64::MAX),
        );
        // A user who is over their own cap must not use up everybody's.
        let fits = Self::load(ws)?.count(&today, tokens, caps(ws))
            && Self::update_total(ws, |total| total.count(&today, tokens, total_caps))?
                != Some(false)
            && Self::update(ws, |spend| spend.count(&today, tokens, caps(ws)))?;
        Ok(fits.then_some(today))
    }

    /// Adds a call to a day, unless that would pass one of the caps on calls and on tokens.
    fn count(&mut self, today: &str, tokens: u64, (most_calls, most_tokens): (u64, u64)) -> bool {
        let used = self.days.get(today).cloned().unwrap_or_default();
        let day = Day {
            calls: used.calls.saturating_add(1),
            tokens: used.tokens.saturating_add(tokens),
            ..used
        };
        if day.calls > most_calls || day.tokens > most_tokens {
            return false;
        }
        while self.days.len() >= DAYS_KEPT && !self.days.contains_key(today) {
            self.days.pop_first();
        }
        self.days.insert(today.to_owned(), day);
        true
    }

    /// Takes back a call that no model worked on, such as one without a key.
    pub(super) fn refund(ws: &Workspace, day: &str, estimate: u64) -> Result<()> {
        let take_back = |spend: &mut Self| {
            if let Some(used) = spend.days.get_mut(day) {
                used.calls = used.calls.saturating_sub(1);
                used.tokens = used.tokens.saturating_sub(estimate);
            }
            spend.days.retain(|_, used| used.calls > 0);
        };
        Self::update_total(ws, take_back)?;
        Self::update(ws, take_back)
    }

    /// Puts what a call has cost in the place of its estimate.
    pub(super) fn pay(
        ws: &Workspace,
        day: &str,
        estimate: u64,
        reply: &Reply,
        cost: Option<f64>,
    ) -> Result<()> {
        Self::update_total(ws, |total| total.settle(day, estimate, reply, cost))?;
        Self::update(ws, |spend| spend.settle(day, estimate, reply, cost))
    }

    fn settle(&mut self, day: &str, estimate: u64, reply: &Reply, cost: Option<f64>) {
        let day = self.days.entry(day.to_owned()).or_default();
        let input = reply.input_tokens.map_or(estimate, u64::from);
        let output = reply
            .output_tokens
            .map_or(tokens_in(reply.text.len()), u64::from);
        day.tokens = day
            .tokens
            .saturating_sub(estimate)
            .saturating_add(input + output);
        if let Some(cost) = cost {
            day.cost_usd = Some(day.cost_usd.unwrap_or(0.0) + cost);
            day.priced_calls = day.priced_calls.saturating_add(1);
        }
        self.trouble.failures = 0;
    }

    pub(super) fn fail(&mut self, ws: &Workspace, model: &str, counts: bool, halvings: u32) {
        let failures = if self.trouble.model == model {
            self.trouble.failures
        } else {
            0
        };
        self.trouble = Trouble {
            halvings: self.halvings(ws, model) + halvings,
            failures: failures.saturating_add(counts.into()),
            model: model.to_owned(),
            last: real_now(ws),
        };
    }

    pub(super) fn halvings(&self, ws: &Workspace, model: &str) -> u32 {
        let applies =
            self.trouble.model == model && self.trouble.last.date() == real_now(ws).date();
        if applies {
            self.trouble.halvings.min(16)
        } else {
            0
        }
    }

    pub(super) fn rest(&mut self, ws: &Workspace, client: &str) {
        self.refusals.insert(client.to_owned(), real_now(ws));
    }

    /// Returns the time until which no call goes to `model`, if it is resting.
    pub fn backing_off(&self, ws: &Workspace, model: &str) -> Option<Timestamp> {
        if let Some(from) = self.refusals.get(model).map(|at| at.millis())
            && (from..from + CLIENT_REST_MS).contains(&ws.host().now())
        {
            return Some(ws.local(from + CLIENT_REST_MS));
        }
        let doublings = self
            .trouble
            .failures
            .checked_sub(FAILURES_BEFORE_BACKOFF)
            .filter(|_| self.trouble.model == model)?;
        let from = self.trouble.last.millis();
        let until = from + (60_000 << doublings.min(10)).min(LONGEST_BACKOFF_MS);
        (from..until)
            .contains(&ws.host().now())
            .then(|| ws.local(until))
    }

    pub(super) fn rejected_runs(&self, model: &str, prompt: &Prompt) -> u32 {
        let key = chunk_key(model, prompt);
        self.rejections
            .iter()
            .find(|(chunk, _)| *chunk == key)
            .map_or(0, |(_, runs)| *runs)
    }

    pub(super) fn reject(&mut self, model: &str, prompt: &Prompt) {
        let key = chunk_key(model, prompt);
        let runs = self.rejected_runs(model, prompt);
        self.rejections.retain(|(chunk, _)| *chunk != key);
        self.rejections.push((key, runs.saturating_add(1)));
        self.rejections
            .drain(..self.rejections.len().saturating_sub(REJECTIONS_KEPT));
    }
}
