//! What cleaning knows of the call that it runs in: the host's patterns, and what it has changed.
//!
//! Both belong to the thread and not to an argument, so that no reader of a transcript, file or
//! reply can clean a text without the host's patterns. A call sets them anew when it starts.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::secret::{self, Pattern, Rule, Secret};

const MOST_PATTERNS: usize = 64;

thread_local! {
    static PATTERNS: RefCell<Vec<Pattern>> = const { RefCell::new(Vec::new()) };
    static ALTERATIONS: RefCell<BTreeSet<Alteration>> = const { RefCell::new(BTreeSet::new()) };
}

/// A kind of change that cleaning makes. Displays as a warning, which never holds the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alteration {
    Masked(Rule),
    Private,
    /// A `<private>` tag that is never closed took the rest of the text.
    Unclosed,
    /// A `<private>` tag that is only talked about was put in backticks.
    Mention,
    Unseen,
    Injected,
    Marker,
}

impl std::fmt::Display for Alteration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Masked(rule) => {
                return write!(f, "what looks like {rule} was replaced with [REDACTED]");
            }
            Self::Private => "text between <private> tags was left out",
            Self::Unclosed => {
                "a <private> tag is never closed, so all the text after it was left out; close it with </private>, or put it in backticks if you mean the tag itself"
            }
            Self::Mention => {
                "a <private> tag that is never closed reads as a mention, so it was put in backticks and the text after it was kept; close it with </private> to leave text out"
            }
            Self::Unseen => "terminal escapes or invisible characters were removed",
            Self::Injected => "context that memwit itself injected was left out",
            Self::Marker => "text that passes for a marker of memwit's notes was reworded",
        })
    }
}

/// Starts a call with those of the host's `secret_patterns` that are sound. An error does not quote
/// the pattern, which may be a secret itself.
pub fn begin_call(patterns: &[String]) -> Result<(), String> {
    ALTERATIONS.take();
    let mut sound = Vec::new();
    let mut flaw = None;
    for (source, number) in patterns.iter().take(MOST_PATTERNS).zip(1..) {
        match Pattern::parse(source) {
            Ok(pattern) => sound.push(pattern),
            Err(why) => {
                flaw.get_or_insert(format!(
                    "pattern {number} of `secret_patterns` is wrong: {why}"
                ));
            }
        }
    }
    PATTERNS.set(sound);
    if patterns.len() > MOST_PATTERNS {
        return Err(format!(
            "there are more than {MOST_PATTERNS} `secret_patterns`; give fewer"
        ));
    }
    flaw.map_or(Ok(()), Err)
}

/// Takes the kinds of change that [`admit`](super::admit) has made since the last call.
pub fn take_alterations() -> BTreeSet<Alteration> {
    ALTERATIONS.take()
}

pub(super) fn note(alteration: Alteration) {
    ALTERATIONS.with_borrow_mut(|alterations| alterations.insert(alteration));
}

pub(super) fn secrets_in(text: &str) -> Vec<Secret> {
    PATTERNS.with_borrow(|patterns| secret::find(text, patterns))
}
