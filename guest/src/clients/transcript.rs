//! What has been read of a transcript so far, whichever client wrote it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::talk::Dialect;
use super::tools::{Call, Place};
use crate::base::text::digest;
use crate::base::time::Timestamp;
use crate::clients::outcome::Outcome;
use crate::clients::tools::Tool;
use crate::memory::event::{Event, EventKind};
use crate::memory::fact;
use crate::memory::session::TokenUsage;

/// Most calls that wait for a result. No client runs this many at once, so the oldest, which never
/// got one, makes room.
const PENDING: usize = 128;
/// Most prompts that a rewind can take back.
const PROMPTS: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(
    clippy::large_enum_variant,
    reason = "most items are events, so a box would only add work"
)]
pub enum Item {
    /// An event, whose `id` is the same wherever in the file the reading began.
    Event(Event),
    Usage(TokenUsage),
    /// The records from here on name this session, as in a fork after its parent's past.
    Session(String),
}

/// Collects what an adapter finds in each record, and makes items of it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Transcript {
    pub place: Place,
    pub branch: Option<String>,
    /// The session whose subagent wrote the transcript.
    pub parent: Option<String>,
    /// The time of the last record that had one.
    at: Timestamp,
    /// Calls that wait for their results, oldest first.
    pending: Vec<(String, Call)>,
    /// The person's latest prompts, each after its origin. One that can hold no rule has no text.
    prompts: VecDeque<(String, String)>,
    #[serde(skip)]
    items: Vec<Item>,
}

impl Transcript {
    pub fn new(at: Timestamp, place: Place) -> Self {
        Self {
            place,
            branch: None,
            parent: None,
            at,
            pending: Vec::new(),
            prompts: VecDeque::new(),
            items: Vec::new(),
        }
    }

    pub fn note_time(&mut self, record: &Value) {
        self.at = record["timestamp"]
            .as_str()
            .and_then(Timestamp::from_rfc3339)
            .unwrap_or(self.at);
    }

    /// Notes a record's time, for a client that counts milliseconds since 1970.
    pub fn note_millis(&mut self, millis: Option<i64>) {
        self.at = millis.map_or(self.at, |millis| Timestamp::new(millis, 0));
    }

    pub fn enter_branch(&mut self, branch: &str) {
        if !matches!(branch, "" | "HEAD") {
            self.branch = Some(branch.to_owned());
        }
    }

    pub fn take_items(&mut self) -> Vec<Item> {
        std::mem::take(&mut self.items)
    }

    /// Adds a message. `origin` tells its record from any other that says the same; without one,
    /// its time does.
    pub fn say(&mut self, kind: EventKind, text: String, origin: &str) {
        self.relay(kind, text, origin, false);
    }

    /// Like [`Self::say`], for a message that a program may have written in the person's place.
    pub fn relay(&mut self, kind: EventKind, text: String, origin: &str, relayed: bool) {
        if !text.is_empty() || kind == EventKind::Compaction {
            let origin = if origin.is_empty() {
                &self.at.millis().to_string()
            } else {
                origin
            };
            if kind == EventKind::User && !relayed {
                self.prompts
                    .drain(..self.prompts.len().saturating_sub(PROMPTS - 1));
                let short = Some(&text).filter(|text| fact::may_hold_rules(text));
                self.prompts
                    .push_back((origin.to_owned(), short.cloned().unwrap_or_default()));
            }
            let id = digest(&[origin, &kind.to_string(), &text]);
            self.items.push(Item::Event(Event {
                id: Some(id),
                branch: self.branch.clone(),
                folder: self.place.folder().filter(|_| kind == EventKind::User),
                parent: self.parent.clone(),
                relayed,
                ..Event::new(kind, text, self.at)
            }));
        }
    }

    /// Takes back the prompt of this `origin` and all after it. `instead` is what takes its place.
    pub fn rewind_to(&mut self, origin: &str, instead: &str) {
        if let Some(place) = self.prompts.iter().position(|(own, _)| own == origin) {
            self.rewind(self.prompts.len() - place, instead);
        }
    }

    /// Like [`Self::rewind_to`], for the last `turns` prompts.
    pub fn rewind(&mut self, turns: usize, instead: &str) {
        let gone = self
            .prompts
            .split_off(self.prompts.len().saturating_sub(turns));
        let kept = self.prompts.iter().map(|(_, text)| text.as_str());
        let instead = Some(instead).filter(|text| fact::may_hold_rules(text));
        let kept = Vec::from_iter(kept.chain(instead)).join("\n");
        for (origin, text) in gone.into_iter().filter(|(_, text)| !text.is_empty()) {
            self.items.push(Item::Event(Event {
                id: Some(digest(&["rewound", &origin])),
                detail: Some(kept.clone()),
                parent: self.parent.clone(),
                ..Event::new(EventKind::Rewound, text, self.at)
            }));
        }
    }

    pub fn enter_session(&mut self, session: &str) {
        self.items.push(Item::Session(session.to_owned()));
    }

    pub fn usage(&mut self, usage: Option<TokenUsage>) {
        self.items
            .extend(usage.filter(|usage| usage.tokens > 0).map(Item::Usage));
    }

    pub fn begin(&mut self, id: &str, tool: Tool, name: &str, input: &Value) {
        if self.pending.len() == PENDING {
            self.pending.remove(0);
        }
        self.pending
            .push((id.to_owned(), Call::new(tool, name, input, &self.place)));
    }

    pub fn take_call(&mut self, id: &str) -> Option<Call> {
        let place = self.pending.iter().position(|(pending, _)| pending == id)?;
        Some(self.pending.remove(place).1)
    }

    pub fn finish(&mut self, id: &str, call: Call, outcome: &Outcome, dialect: &Dialect) {
        for (place, event) in call
            .events(outcome, dialect, self.at)
            .into_iter()
            .enumerate()
        {
            self.items.push(Item::Event(Event {
                id: Some(digest(&[id, &place.to_string()])),
                ..event
            }));
        }
    }
}
