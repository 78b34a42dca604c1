//! When a replay has to ask the flush policy. Asking needs the events on disk, so it goes by the
//! figures of the last answer and asks only where a trigger could fire.

use memwit_types::Verdict;
use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;
use crate::memory::session::TokenUsage;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Pace {
    pub usage: Option<TokenUsage>,
    /// Whether the last event was new. A token count belongs to the event before it.
    pub is_new: bool,
    events_left: i64,
    /// When the quiet period ends, in milliseconds.
    quiet_until: i64,
    token_threshold: Option<i64>,
    /// The lowest threshold so far. A higher one comes down again if the count falls.
    token_line: Option<i64>,
}

impl Pace {
    pub fn should_ask_after_events(&mut self, added: usize, now: Timestamp) -> bool {
        self.events_left -= added as i64;
        added > 0 && (self.events_left <= 0 || now.millis() >= self.quiet_until)
    }

    pub fn should_ask_after_usage(&mut self, usage: TokenUsage) -> bool {
        let before = self.usage.replace(usage);
        if before.is_none_or(|before| before.window != usage.window) {
            self.token_threshold = None;
            self.token_line = None;
        }
        let has_fallen = before.is_some_and(|before| usage.tokens < before.tokens);
        self.is_new
            && self.token_threshold.is_none_or(|threshold| {
                usage.tokens >= threshold || (has_fallen && Some(threshold) > self.token_line)
            })
    }

    /// `is_fresh` is set if the minutes began to count just now; otherwise a part of one may have
    /// passed.
    pub fn note(&mut self, verdict: &Verdict, now: Timestamp, is_fresh: bool) {
        let figures = &verdict.figures;
        self.events_left = figures.events.threshold - figures.events.value;
        let minutes = figures.minutes.threshold - figures.minutes.value - i64::from(!is_fresh);
        let until = now.millis() + minutes * 60_000;
        self.quiet_until = if is_fresh {
            until
        } else {
            self.quiet_until.max(until)
        };
        self.token_threshold = figures.tokens.map(|tokens| tokens.threshold);
        self.token_line = self
            .token_line
            .into_iter()
            .chain(self.token_threshold)
            .min();
    }
}
