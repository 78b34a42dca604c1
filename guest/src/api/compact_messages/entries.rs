//! Entering the messages that go in the ledger.

use std::collections::BTreeMap;

use super::archive::Archive;
use crate::base::text::{Elided, Original, clean, elide, one_line};
use crate::base::time::Timestamp;
use crate::clients::chat::{CALLED, Message, RESULT, Role, ToolUse};
use crate::memory::event::{Event, EventKind};
use crate::storage::layout::Scope;
use crate::summarise::ledger::Ledger;

const CALL_CHARS: usize = 160;
/// A tool that acts says little in return, and one that looks says much.
const RECEIPT_BYTES: usize = 400;
/// Of the calls that only seem to look, each tool's newest are entered.
const LOOKS_PER_TOOL: usize = 2;

pub struct Entering<'a, 's> {
    pub ledger: Ledger,
    pub scope: &'a Scope,
    pub archive: &'a mut Archive<'s>,
}

impl Entering<'_, '_> {
    /// `in_hand` is the place of the request that stays in the list.
    pub fn enter(
        mut self,
        messages: &[Message],
        uses: &[ToolUse],
        in_hand: Option<usize>,
    ) -> Ledger {
        let kept_uses = uses.iter().filter(|it| it.answered_at >= messages.len());
        let mut uses = worth_entering(uses, messages.len()).into_iter().peekable();
        for (place, message) in messages.iter().enumerate() {
            while let Some(call) = uses.next_if(|call| call.answered_at <= place) {
                self.enter_call(call);
            }
            if in_hand == Some(place) {
                self.ledger.add_request_in_hand();
            } else if message.is_request() {
                let attached = match message.attachments() {
                    0 => String::new(),
                    count => format!("\n[with {count} attached, which memwit has removed]"),
                };
                let words = message.words() + &attached;
                if !attached.is_empty() {
                    self.archive.add(words.clone(), None);
                }
                self.ledger.add_request(words.trim());
            } else if message.role == Role::Assistant {
                self.enter_reply(message);
            }
        }
        // What is open is told as of now, or the ledger would contradict the messages after it.
        let mut later = self.ledger.clone();
        let events = kept_uses.flat_map(|call| call.events.iter().flatten());
        events.for_each(|event| later.add(self.scope, event));
        self.ledger.take_open_work(later);
        self.ledger
    }

    fn enter_reply(&mut self, message: &Message) {
        for summary in message.compactions().filter(|text| !text.is_empty()) {
            let lines = summary.lines().filter(|line| !line.trim().is_empty());
            let id = self.archive.add(summary.clone(), None);
            let source = id.map(|id| format!("The provider's own summary follows; show {id}"));
            let lines = source.into_iter().chain(lines.map(str::to_owned));
            let earlier = self.ledger.summary().to_vec();
            self.ledger.set_summary(lines.chain(earlier).collect());
        }
        let events = message.events(Timestamp::default());
        let is_reply = |event: &&Event| event.kind == EventKind::Assistant;
        if let Some(reply) = events
            .iter()
            .find(is_reply)
            .filter(|it| !it.text.is_empty())
        {
            self.ledger.add(self.scope, reply);
        }
    }

    fn enter_call(&mut self, call: &ToolUse) {
        for event in call.events.iter().flatten() {
            // The session's own events of a call hold only its start.
            if matches!(event.kind, EventKind::User | EventKind::Title) {
                self.archive.add(event.text.clone(), event.detail.clone());
            }
            self.ledger.add(self.scope, event);
        }
        if call.events.is_none() {
            let name = &call.name;
            let arguments = self.brief(&format!("{CALLED}{name} "), &call.arguments);
            let verb = if call.has_failed { "failed" } else { "gave" };
            let outcome = format!("{verb}: {}", self.brief(RESULT, &call.result));
            self.ledger.add_call(name, &arguments, &outcome);
        }
    }

    /// Shortens `text` to one line. Cleaning comes before cutting, so that no half of a secret is
    /// left.
    fn brief(&mut self, lead: &str, text: &str) -> String {
        let line = one_line(&clean(text));
        let original = || Original {
            id: self.archive.add(format!("{lead}{text}"), None),
            has_failed: false,
        };
        elide(&line, CALL_CHARS, original).unwrap_or(line)
    }
}

fn worth_entering(uses: &[ToolUse], end: usize) -> Vec<&ToolUse> {
    let mut looks = BTreeMap::<&str, usize>::new();
    let mut worthy = Vec::new();
    for call in uses.iter().rev().filter(|call| call.answered_at < end) {
        let is_cut = Elided::parse(&call.result).is_some();
        let is_look = call.events.is_none() && (is_cut || call.result.len() > RECEIPT_BYTES);
        let newer = looks.entry(&call.name).or_default();
        *newer += usize::from(is_look);
        if !is_look || *newer <= LOOKS_PER_TOOL {
            worthy.push(call);
        }
    }
    worthy.reverse();
    worthy
}
