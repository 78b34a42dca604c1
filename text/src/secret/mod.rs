//! Finds secrets by their shape, or by the cue that they go with. The tables in `providers.rs` and
//! `rules.rs` hold the rules.
//!
//! It is one pass over the words with a bounded look around each, since it is on every hook's path.

mod card;
mod command;
mod cue;
mod noise;
mod pattern;
mod providers;
mod rules;
mod scan;
mod shape;
mod value;

use std::borrow::Cow;
use std::ops::Range;

pub use pattern::Pattern;
use scan::{is_word, run};

const MASK: &str = "[REDACTED]";

/// The reason why something was masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    Provider(&'static str),
    PrivateKey,
    WebToken,
    Url,
    Command,
    Password,
    Token,
    Card,
    /// A match of one of the host's patterns.
    Host,
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Provider(name) => return write!(f, "a key for {name}"),
            Self::PrivateKey => "a private key",
            Self::WebToken => "a JSON web token",
            Self::Url => "a secret in a URL",
            Self::Command => "a password in a command",
            Self::Password => "a password",
            Self::Token => "a key or token",
            Self::Card => "a payment card's number or code",
            Self::Host => "a secret by one of the `secret_patterns`",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Secret {
    pub range: Range<usize>,
    pub rule: Rule,
}

impl Rule {
    fn at(self, range: Range<usize>) -> Secret {
        Secret { range, rule: self }
    }
}

/// Finds the secrets in `text`, in order and with no overlap.
pub fn find(text: &str, patterns: &[Pattern]) -> Vec<Secret> {
    let mut shaped = Vec::new();
    let mut placed: Vec<Secret> = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let length = run(text, at, is_word);
        if length == 0 {
            at += 1;
            continue;
        }
        let word = at..at + length;
        at = word.end;
        if let Some(secret) = shape::at(text, &word) {
            // What comes between the word and the secret, such as a user's name, is passed over.
            at = at.max(secret.range.end);
            shaped.push(secret);
        } else if placed
            .last()
            .is_none_or(|last| last.range.end <= word.start)
        {
            placed.extend(command::at(text, &word).or_else(|| cue::at(text, &word)));
        }
    }
    placed.extend(cue::in_other_scripts(text));
    placed.extend(card::find(text));
    for pattern in patterns {
        placed.extend(outside_masks(text, pattern));
    }
    shaped.extend(placed);
    merged(shaped)
}

/// Finds the matches of `pattern` outside masks. A mask must not be masked again, whatever the
/// pattern.
fn outside_masks(text: &str, pattern: &Pattern) -> Vec<Secret> {
    let mut found = Vec::new();
    let mut start = 0;
    for piece in text.split(MASK) {
        for range in pattern.find(piece) {
            found.push(Rule::Host.at(start + range.start..start + range.end));
        }
        start += piece.len() + MASK.len();
    }
    found
}

fn merged(mut found: Vec<Secret>) -> Vec<Secret> {
    found.sort_by_key(|secret| secret.range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    found
}

/// Masks each of the secrets that [`find`] found in `text`.
pub fn masked<'t>(text: &'t str, secrets: &[Secret]) -> Cow<'t, str> {
    if secrets.is_empty() {
        return text.into();
    }
    let mut kept = String::new();
    let mut from = 0;
    for secret in secrets {
        kept.extend([&text[from..secret.range.start], MASK]);
        from = secret.range.end;
    }
    (kept + &text[from..]).into()
}
