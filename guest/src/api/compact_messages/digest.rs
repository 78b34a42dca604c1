//! The summary that stands for the older messages: whole sentences of theirs, each under who said it.
//!
//! An earlier summary is read back line by line, so nothing wears away by being summarised again.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use strum::IntoEnumIterator;

use crate::base::prose::{Cues, Wording, statements, word_count};
use crate::base::text::{
    CONTEXT_CLOSE, CONTEXT_OPEN, clean, comparable, one_line, shorten_at_word,
};
use crate::base::time::Timestamp;
use crate::memory::event::EventKind;
use crate::memory::message::{Message, Role, tokens_in};
use crate::memory::view::View;
use crate::storage::layout::FileKind;

const TITLE: &str = "## The conversation so far";
/// A longer statement is most likely pasted data.
const LINE_CHARS: usize = 600;
const TOOL_CHARS: usize = 200;
/// A message of this length is one line, so that its sentences keep each other's sense.
const WHOLE_CHARS: usize = 160;
/// The user's later words may take this many hundredths of the room before the agent's get any.
const USER_SHARE: usize = 55;
#[rustfmt::skip]
const WISHING: Cues = &[
    "want", "need", "prefer", "like", "please", "must", "should", "never", "always", "don't", "do not", "no", "not", "only",
    "can't", "cannot", "without", "avoid", "allergic", "actually", "instead", "remember", "my", "i'm", "i am",
];

/// These are in the order in which they are shown.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
)]
pub enum Part {
    #[strum(serialize = "### The user began with")]
    Opening,
    #[strum(serialize = "### A model's summary of what followed")]
    Retold,
    #[strum(serialize = "### The user said later, the newest last")]
    User,
    #[strum(serialize = "### The agent said and did")]
    Agent,
    #[strum(serialize = "### The user's request in hand")]
    Request,
}

pub struct Digest {
    /// The oldest comes first.
    pub lines: Vec<(Part, String)>,
}

pub fn is_summary(message: &Message) -> bool {
    let inside = message.text.strip_prefix(CONTEXT_OPEN);
    inside.is_some_and(|inside| inside.trim_start().starts_with(TITLE))
}

/// Counts the signs that a statement holds something which cannot be guessed: a number, a name, a wish.
fn weight(text: &str) -> usize {
    let is_name =
        |word: &str| word.starts_with(char::is_uppercase) && !word.starts_with("I'") && word != "I";
    let has_name = text.split(' ').skip(1).any(is_name) || !text.is_ascii();
    let signs = [
        text.contains(char::is_numeric) || text.contains('@'),
        has_name,
        Wording::of(text).has(WISHING),
    ];
    signs.into_iter().filter(|sign| *sign).count()
}

impl Digest {
    /// `is_mid_turn` says whether the last request among `messages` is still being worked on.
    pub fn of(view: &View, messages: &[Message], is_mid_turn: bool) -> Self {
        let mut digest = Self { lines: Vec::new() };
        let in_hand = messages
            .iter()
            .rposition(Message::opens_turn)
            .filter(|_| is_mid_turn);
        for (place, message) in messages.iter().enumerate() {
            if is_summary(message) {
                digest.read_back(&message.text, in_hand == Some(place));
            } else if message.role != Role::System {
                digest.add(message, in_hand == Some(place));
            }
        }
        let mut seen = BTreeSet::new();
        digest.lines.retain_mut(|(_, line)| {
            *line = view
                .text(FileKind::Session, &clean(line))
                .unwrap_or_default();
            !line.is_empty() && seen.insert(comparable(line))
        });
        digest
    }

    fn read_back(&mut self, summary: &str, is_still_in_hand: bool) {
        let mut part = Part::User;
        for line in summary.lines() {
            match line.parse() {
                Ok(Part::Request) if !is_still_in_hand => part = Part::User,
                Ok(named) => part = named,
                Err(_) => self
                    .lines
                    .extend(line.strip_prefix("- ").map(|text| (part, text.to_owned()))),
            }
        }
    }

    fn add(&mut self, message: &Message, is_in_hand: bool) {
        // A mere greeting is not yet the opening.
        let has_opening = self
            .lines
            .iter()
            .any(|(part, line)| *part == Part::Opening && word_count(line) > 3);
        for event in message.events(Timestamp::default()) {
            let part = match event.kind {
                EventKind::User if !has_opening => Part::Opening,
                EventKind::User if is_in_hand => Part::Request,
                EventKind::User => Part::User,
                _ => Part::Agent,
            };
            let text = clean(&event.text);
            if event.kind == EventKind::Tool {
                self.lines
                    .push((part, shorten_at_word(&one_line(&text), TOOL_CHARS)));
                continue;
            }
            let is_whole = matches!(part, Part::Opening | Part::Request);
            let mut said: Vec<String> = statements(&text)
                .into_iter()
                .map(|statement| statement.text)
                .collect();
            // Code and tables are no statements, and may be all that a request is.
            if text.chars().count() <= WHOLE_CHARS || (said.is_empty() && is_whole) {
                said = vec![one_line(&text)];
            }
            said.retain(|text| is_whole || word_count(text) > 3 || weight(text) > 0);
            self.lines.extend(
                said.iter()
                    .map(|text| (part, shorten_at_word(text, LINE_CHARS))),
            );
        }
    }

    /// Gives the text, with as many of the lines as fit in `tokens`.
    pub fn render(&self, tokens: usize) -> String {
        const MESSAGE_TOKENS: usize = 5;
        let frame = format!("{CONTEXT_OPEN}\n{TITLE}\n");
        let mut left =
            tokens.saturating_sub(tokens_in(&frame) + tokens_in(CONTEXT_CLOSE) + MESSAGE_TOKENS);
        let mut left_for_user = left * USER_SHARE / 100;
        let mut ranked: Vec<usize> = (0..self.lines.len()).collect();
        ranked.sort_by_cached_key(|&place| self.rank(place));
        let mut parts = BTreeSet::new();
        let mut shown = BTreeSet::new();
        let rounds =
            [true, false].map(|is_capped| ranked.iter().map(move |&place| (place, is_capped)));
        for (place, is_capped) in rounds.into_iter().flatten() {
            let (part, line) = &self.lines[place];
            let heading = if parts.contains(part) {
                0
            } else {
                tokens_in(&format!("{part}\n"))
            };
            let cost = heading + tokens_in(&format!("- {line}\n"));
            let of_user = if is_capped && *part == Part::User {
                cost
            } else {
                0
            };
            if cost <= left && of_user <= left_for_user && shown.insert(place) {
                left -= cost;
                left_for_user -= of_user;
                parts.insert(*part);
            }
        }
        let mut text = frame;
        for part in Part::iter().filter(|part| parts.contains(part)) {
            text.push_str(&format!("{part}\n"));
            for (_, line) in shown
                .iter()
                .map(|&place| &self.lines[place])
                .filter(|(own, _)| *own == part)
            {
                text.extend(["- ", line, "\n"]);
            }
        }
        text + CONTEXT_CLOSE
    }

    /// The least comes first. In the opening the earlier line wins a tie, and elsewhere the newer.
    fn rank(&self, place: usize) -> (usize, Reverse<usize>, i64) {
        let (part, line) = &self.lines[place];
        let weight = weight(line);
        let class = match part {
            Part::Opening if weight > 0 => 0,
            Part::Opening => 2,
            Part::Request => 1,
            Part::Retold => 2,
            Part::User if weight > 0 => 3,
            Part::Agent if weight > 0 => 4,
            Part::User | Part::Agent => 5,
        };
        let age = if class <= 2 {
            place as i64
        } else {
            -(place as i64)
        };
        (class, Reverse(if class == 2 { 0 } else { weight }), age)
    }
}
