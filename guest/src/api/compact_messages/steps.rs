//! Where a list of messages can be cut.

use std::collections::BTreeMap;

use crate::clients::chat::{Message, Role};

/// Lists the indices at which a step begins: a user's turn, or a reply with its calls' results.
pub fn starts(messages: &[Message]) -> Vec<usize> {
    let mut called_at = BTreeMap::new();
    let mut is_inside = vec![false; messages.len()];
    for (place, message) in messages.iter().enumerate() {
        called_at.extend(message.call_ids().map(|id| (id, place)));
        for called in message.result_ids().filter_map(|id| called_at.get(id)) {
            is_inside[called + 1..=place].fill(true);
        }
    }
    let mut starts = Vec::new();
    let mut before = None;
    for (place, message) in messages.iter().enumerate() {
        if message.is_lasting() {
            continue;
        }
        let opens_reply = message.role == Role::Assistant && before != Some(Role::Assistant);
        if before.is_none() || (!is_inside[place] && (opens_reply || message.opens_turn())) {
            starts.push(place);
        }
        before = Some(message.role);
    }
    starts
}

pub fn tokens(messages: &[Message]) -> usize {
    messages.iter().map(|message| message.tokens).sum()
}

/// Counts only the messages that can go.
pub fn passing_tokens(messages: &[Message]) -> usize {
    let passing = messages.iter().filter(|message| !message.is_lasting());
    passing.map(|message| message.tokens).sum()
}

/// Finds the index at which the newest reply begins.
pub fn newest_reply(messages: &[Message]) -> Option<usize> {
    let is_reply = |message: &Message| message.role == Role::Assistant;
    let last = messages.iter().rposition(is_reply)?;
    let before = messages[..last].iter().rposition(|it| !is_reply(it));
    Some(before.map_or(0, |place| place + 1))
}
