//! Fitting a list into a budget: old results are cleared first, and only then do turns go.
//!
//! The same list and the same limits give the same result.

use serde::{Deserialize, Serialize};

use super::archive::{Archive, Keeper};
use super::entries::Entering;
use super::steps::{self, passing_tokens};
use crate::base::text::clean;
use crate::clients::chat::{self, CHARS_PER_TOKEN, Cuttable, Message, Role, ToolUse, tokens_in};
use crate::memory::event::EventKind;
use crate::memory::view::View;
use crate::storage::layout::FileKind;
use crate::summarise::ledger::{self, Ledger, Room};

/// What a cleared result or argument keeps of its two ends together.
const CLEARED_CHARS: usize = 160;
const COMMAND_BYTES: usize = 600;
const MOST_LEDGER_TOKENS: usize = 12_000;
/// The ends of a request, and an empty ledger.
const LEAST_TOKENS: usize = 150;
/// What a message costs beside its text.
const FRAME_TOKENS: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// In estimated tokens.
    pub budget: usize,
    pub keep_turns: Option<usize>,
    /// What a model wrote of the turns that go.
    pub summary: Option<Vec<String>>,
}

pub struct Fitted {
    pub messages: Vec<Message>,
    pub ledger: Option<Ledger>,
    /// The messages that the ledger now stands for.
    pub dropped: Vec<Message>,
}

struct Fitter<'a, 's, 'w> {
    view: &'a View<'w>,
    limits: &'a Limits,
    archive: &'a mut Archive<'s>,
    /// Without signed thinking, and without the ledger of the last compaction.
    messages: Vec<Message>,
    earlier: Option<Ledger>,
    /// How many lasting messages open the list.
    first: usize,
    uses: Vec<ToolUse>,
    starts: Vec<usize>,
    /// The place of the person's newest message.
    request: Option<usize>,
    /// The tokens that the lasting messages leave.
    free: usize,
}

pub fn fit(view: &View, given: &[Message], limits: &Limits, archive: &mut Archive) -> Fitted {
    let mut messages: Vec<Message> = given
        .iter()
        .filter_map(Message::without_signed_thinking)
        .collect();
    let first = messages.iter().take_while(|it| it.is_lasting()).count();
    let earlier = take_ledger(&mut messages, first);
    let lasting = steps::tokens(&messages) - passing_tokens(&messages);
    // Where nothing could fit, cutting the request to shreds would gain nothing.
    let free = Some(limits.budget.saturating_sub(lasting)).filter(|free| *free >= LEAST_TOKENS);
    let fitter = Fitter {
        view,
        limits,
        archive,
        earlier,
        first,
        uses: chat::tool_uses(&messages, view.ws.options.project_root.as_deref()),
        starts: steps::starts(&messages),
        request: messages.iter().rposition(Message::is_request),
        free: free.unwrap_or(limits.budget),
        messages,
    };
    let Some(&last_step) = fitter.starts.last() else {
        return Fitted {
            messages: given.to_vec(),
            ledger: None,
            dropped: Vec::new(),
        };
    };
    fitter.fit(last_step)
}

fn take_ledger(messages: &mut Vec<Message>, place: usize) -> Option<Ledger> {
    let text = messages.get(place)?.text();
    let (ledger, source) = ledger::find(&text).filter(|_| messages[place].role == Role::User)?;
    let rest = messages[place].without_text(source);
    messages.splice(place..=place, rest);
    Some(ledger)
}

impl Fitter<'_, '_, '_> {
    fn fit(mut self, last_step: usize) -> Fitted {
        self.shorten_newest(last_step);
        let spared = self.spared_from(last_step);
        let mut sizes: Vec<usize> = (0..self.messages.len())
            .map(|place| passing_tokens(&self.messages[place..=place]))
            .collect();
        // Most of it is left free, so that the provider's cache holds for many calls.
        let goal = self.free / 20 * 9;
        let mut total: usize = sizes.iter().sum();
        let mut cleared = 0;
        while cleared < spared && (total > goal || self.earlier.is_some()) {
            let size = passing_tokens(&[self.cleared(cleared, false)]);
            total = total - sizes[cleared] + size;
            sizes[cleared] = size;
            cleared += 1;
        }
        let from = |place: usize| sizes[place..].iter().sum::<usize>();
        let is_small = total - from(spared) <= self.ledger_room() / 2 && total <= self.free;
        if self.earlier.is_none() && (total <= goal || is_small) {
            return self.without_ledger(cleared);
        }

        let room = self.ledger_room();
        let largest = tokens_in(&self.ledger(spared, room).to_string());
        let mut cuts = self.starts.iter().copied().skip(1);
        let cut = cuts.find(|&cut| largest + self.in_hand_tokens(cut) + from(cut) <= goal);
        let mut cut = cut.map_or(spared, |cut| cut.min(spared));
        // As a last resort the newest step goes too, and the ledger tells of it.
        for later in [last_step, self.messages.len()] {
            if self.in_hand_tokens(cut) + from(cut) + largest.min(room / 2) > self.free {
                cut = later;
            }
        }
        let left = self
            .free
            .saturating_sub(self.in_hand_tokens(cut) + from(cut));
        self.with_ledger(cut, cleared, room.min(left))
    }

    fn ledger_room(&self) -> usize {
        (self.free / 3).min(MOST_LEDGER_TOKENS)
    }

    /// Cuts the newest step and the request in hand, if they leave no room for the rest.
    fn shorten_newest(&mut self, last_step: usize) {
        let older = self.request.filter(|&request| request < last_step);
        let mut places: Vec<usize> = older.into_iter().collect();
        places.extend(last_step..self.messages.len());
        places.retain(|&place| !self.messages[place].is_lasting());
        let size: usize = places.iter().map(|&at| self.messages[at].tokens).sum();
        let rest = match self.earlier {
            Some(_) => usize::MAX,
            None => passing_tokens(&self.messages) - size,
        };
        if size + rest.min(self.ledger_room()) <= self.free {
            return;
        }
        let mut chars = self.free * CHARS_PER_TOKEN;
        while chars > CLEARED_CHARS {
            chars = CLEARED_CHARS.max(chars * 3 / 4);
            let mut size = 0;
            for &place in &places {
                size += self
                    .shortened(place, chars, Cuttable::Everything, false)
                    .tokens;
            }
            if size <= self.free * 3 / 5 {
                break;
            }
        }
        for place in places {
            self.messages[place] = self.shortened(place, chars, Cuttable::Everything, true);
        }
    }

    /// Finds the index from which messages are left unchanged.
    fn spared_from(&self, last_step: usize) -> usize {
        let within =
            |tokens: usize| move |place: &usize| passing_tokens(&self.messages[*place..]) <= tokens;
        let newest = self.starts.iter().copied().rev();
        let recent = newest.clone().take_while(within(self.free / 5)).last();
        let turns = newest.filter(|&place| self.messages[place].opens_turn());
        let (count, tokens) = match self.limits.keep_turns {
            Some(count) => (count, self.free - self.ledger_room()),
            None => (1, self.free / 3),
        };
        let turn = turns.take(count).take_while(within(tokens)).last();
        recent.into_iter().chain(turn).fold(last_step, usize::min)
    }

    fn cleared(&mut self, place: usize, is_final: bool) -> Message {
        let cuttable = if self.request == Some(place) {
            Cuttable::Tools
        } else {
            Cuttable::Attachments
        };
        if self.messages[place].is_lasting() {
            return self.messages[place].clone();
        }
        self.shortened(place, CLEARED_CHARS, cuttable, is_final)
    }

    fn shortened(
        &mut self,
        place: usize,
        chars: usize,
        cuttable: Cuttable,
        is_final: bool,
    ) -> Message {
        let first = self.uses.partition_point(|call| call.answered_at < place);
        let next_step = self.starts.partition_point(|&start| start <= place);
        let end = self.starts.get(next_step).copied().unwrap_or(usize::MAX);
        let of_step = self.uses[first..]
            .iter()
            .take_while(|it| it.answered_at < end);
        let uses: Vec<&ToolUse> = of_step
            .filter(|call| place == call.called_at || place == call.answered_at)
            .collect();
        // A later ledger needs the person's words, the plan and all the steps of a command.
        let is_dear = |call: &&&ToolUse| {
            let kinds = [
                EventKind::User,
                EventKind::Answer,
                EventKind::Title,
                EventKind::Plan,
            ];
            let is_command = place < call.answered_at
                && call.arguments.len() <= COMMAND_BYTES
                && call.tells_of(&EventKind::Tool);
            cuttable != Cuttable::Everything
                && (is_command || kinds.iter().any(|kind| call.tells_of(kind)))
        };
        let mut keeper = Keeper {
            archive: is_final.then_some(&mut *self.archive),
            spared: uses.iter().filter(is_dear).map(|call| &*call.id).collect(),
            uses,
        };
        self.messages[place].shortened(chars, cuttable, &mut keeper)
    }

    /// Returns the index of the current request, if cutting at `cut` would remove it.
    fn in_hand(&self, cut: usize) -> Option<usize> {
        let opens_turn = self.messages.get(cut).is_some_and(Message::opens_turn);
        let is_replaced = opens_turn && self.request >= Some(cut);
        self.request
            .filter(|&request| request < cut && !is_replaced)
    }

    fn pinned(&self, cut: usize) -> Option<Message> {
        self.messages[self.in_hand(cut)?].without_results()
    }

    fn in_hand_tokens(&self, cut: usize) -> usize {
        FRAME_TOKENS + self.pinned(cut).map_or(0, |request| request.tokens)
    }

    fn ledger(&mut self, cut: usize, tokens: usize) -> Ledger {
        let in_hand = self.in_hand(cut);
        let view = self.view;
        let entering = Entering {
            ledger: self.earlier.clone().unwrap_or_default(),
            scope: &view.scope,
            archive: self.archive,
        };
        let mut ledger = entering.enter(&self.messages[..cut], &self.uses, in_hand);
        if let Some(summary) = &self.limits.summary {
            ledger.set_summary(summary.clone());
        }
        // A cut entry no longer matches the text that was forgotten, but it cites it.
        ledger.filter(|text| {
            view.text(FileKind::Session, &clean(text))
                .filter(|_| !view.cites_retired(text))
        });
        ledger.within(&Room {
            size: tokens,
            measure: tokens_in,
            longest_message: tokens,
            scope: &view.scope,
        })
    }

    fn kept(&mut self, from: usize, cleared: usize) -> Vec<Message> {
        let mut kept: Vec<Message> = (from..cleared).map(|at| self.cleared(at, true)).collect();
        kept.extend_from_slice(&self.messages[from.max(cleared)..]);
        kept
    }

    fn without_ledger(mut self, cleared: usize) -> Fitted {
        Fitted {
            messages: self.kept(0, cleared),
            ledger: None,
            dropped: Vec::new(),
        }
    }

    /// The ledger joins a user's message, since some servers refuse two of those in a row.
    fn with_ledger(mut self, cut: usize, cleared: usize, room: usize) -> Fitted {
        let ledger = self.ledger(cut, room);
        let text = ledger.to_string();
        let mut tail = self.kept(cut, cleared);
        let next = tail.first().filter(|message| message.opens_turn());
        let head = match (self.pinned(cut), next) {
            (Some(request), _) => request.with_text(&text, false),
            (None, Some(_)) => tail.remove(0).with_text(&text, true),
            (None, None) => {
                let model = self.messages.iter().rfind(|it| it.role == Role::User);
                model.unwrap_or(&self.messages[0]).like_it(&text)
            }
        };
        // A system message in the middle has to follow a user's, and to come before a reply.
        let (mut front, mut later, mut dropped) = (Vec::new(), Vec::<Message>::new(), Vec::new());
        for (place, message) in self.messages.drain(..cut).enumerate() {
            if place < self.first || message.role == Role::Sealed {
                front.push(message);
            } else if message.role == Role::System {
                later.retain(|other| other.value != message.value);
                later.push(message);
            } else {
                dropped.push(message);
            }
        }
        let reply = tail.iter().position(|message| message.role != Role::User);
        let reply = reply.unwrap_or(tail.len());
        tail.splice(reply..reply, later);
        Fitted {
            messages: front.into_iter().chain([head]).chain(tail).collect(),
            ledger: Some(ledger),
            dropped,
        }
    }
}
