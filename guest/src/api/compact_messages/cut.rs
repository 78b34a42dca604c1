//! Where the part of a list of messages begins that stays as it is.

use std::collections::BTreeMap;

use super::digest::is_summary;
use crate::memory::message::{Message, Role};

/// Gives the place of the first message to keep, or None if nothing can go. `room` is for the summary.
///
/// What stays has half of the tokens that are free, so that the next call need not compact again. It
/// may have them all for the sake of the newest turns. A turn that is too long even so is cut.
pub fn find(
    messages: &[Message],
    budget: usize,
    room: usize,
    keep_turns: Option<usize>,
) -> Option<usize> {
    let is_system = |message: &&Message| message.role == Role::System;
    let fixed: usize = messages.iter().filter(is_system).map(Message::tokens).sum();
    let free = budget.saturating_sub(fixed + room);
    let mut from_here = vec![0; messages.len() + 1];
    for (place, message) in messages.iter().enumerate().rev() {
        from_here[place] = from_here[place + 1]
            + if is_system(&message) {
                0
            } else {
                message.tokens()
            };
    }
    let first = messages
        .iter()
        .position(|message| !is_system(&message) && !is_summary(message))?;
    let mut places = seams(messages);
    places.retain(|&place| place > first);
    let turns: Vec<usize> = places
        .iter()
        .copied()
        .filter(|&place| messages[place].opens_turn())
        .collect();
    let first_within = |places: &[usize], tokens: usize| {
        places
            .iter()
            .copied()
            .find(|&place| from_here[place] <= tokens)
    };
    let newest = &turns[turns.len().saturating_sub(keep_turns.unwrap_or(2).max(1))..];
    let by_turns = [first_within(&turns, free / 2), first_within(newest, free)];
    by_turns
        .into_iter()
        .flatten()
        .min()
        .or(first_within(&places, free / 2))
        .or(places.last().copied())
}

/// Gives the places before which the list can be cut without parting a call from its result.
fn seams(messages: &[Message]) -> Vec<usize> {
    let mut called_at = BTreeMap::new();
    let mut is_inside = vec![false; messages.len()];
    for (place, message) in messages.iter().enumerate() {
        called_at.extend(message.call_ids().map(|id| (id, place)));
        for called in message.result_ids().filter_map(|id| called_at.get(id)) {
            is_inside[called + 1..=place].fill(true);
        }
    }
    let is_seam = |&place: &usize| {
        let is_one_reply = matches!(messages[place - 1].role, Role::Lead | Role::Assistant)
            && !messages[place].opens_turn();
        !is_inside[place] && !is_one_reply && messages[place].result_ids().next().is_none()
    };
    (1..messages.len()).filter(is_seam).collect()
}
