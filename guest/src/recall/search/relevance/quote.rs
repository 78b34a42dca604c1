//! The whole sentences of a message that hold its point.

use super::topic::Topic;
use crate::base::prose::{Cues, Statement, Wording, statements, word_count};

/// The most that is read of a message, from its beginning.
const READ_BYTES: usize = 6 << 10;
/// A passage does not begin or go on with an announcement.
#[rustfmt::skip]
const ANNOUNCING: Cues = &[
    "let me", "let's", "now let", "now i", "i'll", "i will", "i need", "i'm going", "next i", "first i", "would you", "want me",
    "now i'll", "now i'm", "next i'll", "first i'll", "i'm checking",
];
/// Nor does it begin with these, which lean on what came before.
const LEANING: Cues = &[
    "this", "that", "that's", "these", "they", "it", "it's", "its", "which", "both",
];
const TELLING_WORDS: usize = 4;
/// A passage begins with the point, and not with what is said of any work, such as that its tests pass.
const LEAST_WEIGHT: f32 = 0.6;

/// Picks the consecutive statements, of `bytes` at most, that cover most of the topic. `is_known`
/// says which statements the reader already has.
pub fn passage(
    text: &str,
    topic: &mut Topic,
    bytes: usize,
    is_known: &dyn Fn(&str) -> bool,
) -> Option<String> {
    let read = match text.get(..READ_BYTES).and_then(|start| start.rfind('\n')) {
        Some(end) => &text[..end],
        None => text,
    };
    let statements = statements(read);
    let found: Vec<u64> = statements
        .iter()
        .map(|statement| topic.terms_in(&statement.text))
        .collect();
    let can_stand = |statement: &Statement| {
        !statement.is_pasted
            && !statement.is_question()
            && !statement.text.ends_with([':', '：'])
            && !Wording::of(&statement.text).starts_with(ANNOUNCING)
            && !is_known(&statement.text)
    };
    let stands: Vec<bool> = statements.iter().map(can_stand).collect();
    let mut best: Option<(f32, &[Statement])> = None;
    let weights = Vec::from_iter(found.iter().map(|bits| topic.weight_of(*bits)));
    let least = weights
        .iter()
        .fold(LEAST_WEIGHT, |least, weight| least.max(weight / 2.0));
    for first in (0..statements.len()).filter(|&first| weights[first] >= least) {
        let mut end = first;
        let mut length = 0;
        while end < statements.len() && stands[end] && length + statements[end].text.len() <= bytes
        {
            length += statements[end].text.len() + 2;
            end += 1;
        }
        let window = &statements[first..end];
        let words: usize = window
            .iter()
            .map(|statement| word_count(&statement.text))
            .sum();
        let mut weight = topic.weight_of(found[first..end].iter().fold(0, |all, bits| all | bits));
        if Wording::of(&statements[first].text).starts_with(LEANING) {
            weight /= 2.0;
        }
        if words >= TELLING_WORDS && best.is_none_or(|(most, _)| weight > most) {
            best = Some((weight, window));
        }
    }
    best.map(|(_, window)| joined(window))
}

/// A list's items seldom end with a full stop, so they are parted with semicolons. Each item has the
/// list's lead-in, which is said once.
fn joined(window: &[Statement]) -> String {
    let mut text = String::new();
    let mut lead_in = None;
    for statement in window {
        if !text.is_empty() {
            let is_ended = text.ends_with(['.', '!', '。', '！', ';']);
            text.push_str(if is_ended { " " } else { "; " });
        }
        let parts = statement
            .text
            .split_once(": ")
            .filter(|_| statement.is_listed);
        match parts {
            Some((own, item)) if lead_in == Some(own) => text.push_str(item),
            _ => text.push_str(&statement.text),
        }
        lead_in = parts.map(|(own, _)| own);
    }
    text
}
