//! Errors as items. One that was fixed says so first, so that it cannot be taken for an open one.

use super::condense::{ITEM, gist, whole};
use crate::base::deed::{FailedCommand, Mend};
use crate::memory::event::Event;

/// A command without the bulk of its arguments, and the cause of its error without the place.
fn brief(FailedCommand { command, cause }: &FailedCommand) -> (String, &str) {
    let is_short =
        |(place, word): &(usize, &str)| *place == 0 || (!word.starts_with('-') && word.len() <= 24);
    let words = command.split(' ').enumerate().take_while(is_short).take(3);
    let words: Vec<&str> = words
        .map(|(place, word)| if place == 0 { word.rsplit('/').next().unwrap_or(word) } else { word })
        .collect();
    let is_preamble = |word: &str| {
        !word.contains(char::is_alphabetic)
            || word.eq_ignore_ascii_case("error:")
            || (word.contains(':') && word.contains(['/', '.']))
    };
    let mut cause = &**cause;
    while let Some((_, rest)) = cause.split_once(' ').filter(|(word, _)| is_preamble(word)) {
        cause = rest;
    }
    // Compilers nest one message in another, across lines.
    let unmatched = match (cause.find('('), cause.find(')')) {
        (Some(open), None) => Some(open),
        (open, Some(close)) if open.is_none_or(|open| close < open) => Some(close),
        _ => None,
    };
    (words.join(" "), unmatched.filter(|&end| end > 12).map_or(cause, |end| cause[..end].trim_end()))
}

/// A command that has not passed since.
pub fn failing(error: &FailedCommand) -> Vec<String> {
    let (command, cause) = brief(error);
    whole("", &FailedCommand { command, cause: cause.to_owned() }.to_string(), 2)
}

/// A command that passed later.
pub fn fixed(error: &FailedCommand, mend: Option<Mend>) -> String {
    let (command, cause) = brief(error);
    let how = match mend {
        Some(Mend::Edited(files)) if files.join(", ").len() > ITEM / 3 => format!(" in {}", files[0]),
        Some(Mend::Edited(files)) => format!(" in {}", files.join(", ")),
        Some(Mend::Ran(command)) => format!(" by `{command}`"),
        _ => String::new(),
    };
    match format!("Fixed `{command}`{how}: ") {
        label if cause.is_empty() => gist("", &label),
        label if label.len() + cause.len() <= ITEM => gist("", &(label + cause)),
        _ => whole("", &format!("Fixed{how}: {cause}"), 1).concat(),
    }
}

/// An error that somebody recorded with its solution.
pub fn solved(event: &Event) -> Vec<String> {
    let Some(solution) = &event.detail else { return whole("Fixed: ", &event.text, 2) };
    match format!("Fixed: {} — {solution}", event.text) {
        both if both.chars().count() <= ITEM => whole("", &both, 2),
        _ => [whole("Fixed: ", &event.text, 1), whole("The fix: ", solution, 2)].concat(),
    }
}
