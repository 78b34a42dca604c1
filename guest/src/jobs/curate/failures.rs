//! What a model is shown of a session's failed calls.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use crate::base::text::{clean, one_line, shorten_at_word};
use crate::base::time::Timestamp;
use crate::jobs::count::trail::{Deed, Trail};
use crate::jobs::count::trap::{self, Stumble};

const MOST_SHOWN: usize = 6;
/// The agent's next words and calls, which show how it got on.
const REMARKS: usize = 2;
const CALLS: usize = 3;
const REMARK_CHARS: usize = 180;
const CALL_CHARS: usize = 150;

pub struct Failure {
    pub text: String,
    pub at: Timestamp,
    /// Whether other sessions had the same error, or the agent got round it without changing a file.
    pub is_telling: bool,
}

/// Gives the errors in these `lines` of a session, each once, and those that other sessions had first.
pub fn failures(own: &Trail, lines: &Range<u64>, others: &[Trail]) -> Vec<Failure> {
    let others: Vec<Stumble> = others.iter().flat_map(trap::stumbles).collect();
    let repeats = |stumble: &Stumble| {
        let same = others
            .iter()
            .filter(|it| it.key == stumble.key && it.session != own.session);
        BTreeSet::from_iter(same.map(|other| other.session)).len()
    };
    let mut keys = BTreeSet::new();
    let mut found = trap::stumbles(own);
    found.retain(|it| lines.contains(&it.step.line) && keys.insert(it.key.clone()));
    let mut found = Vec::from_iter(found.iter().map(|it| (repeats(it), it)));
    found.sort_by_key(|(repeats, it)| (*repeats == 0, it.instead.is_none() && it.remedy.is_none()));
    let failure = |(repeats, stumble): (usize, &Stumble)| Failure {
        text: clean(&told(stumble, repeats)),
        at: stumble.step.at,
        is_telling: repeats > 0 || stumble.instead.is_some() || stumble.remedy.is_some(),
    };
    found.into_iter().take(MOST_SHOWN).map(failure).collect()
}

fn told(stumble: &Stumble, repeats: usize) -> String {
    let call = |text: &str| shorten_at_word(text, CALL_CHARS);
    let mut text = format!("failed: {} -> {}", call(&stumble.call.text), stumble.cause);
    if repeats > 0 {
        let _ = write!(text, " [same error in {repeats} other sessions]");
    }
    let (mut remarks, mut calls) = (0, 0);
    for step in stumble.after {
        let _ = match &step.deed {
            Deed::Said { opening, .. } if remarks < REMARKS && calls <= CALLS => {
                remarks += 1;
                write!(
                    text,
                    "\n  agent: {}",
                    shorten_at_word(&one_line(opening), REMARK_CHARS)
                )
            }
            Deed::Called(next) if next.failure.is_none() => {
                calls += 1;
                let is_way = stumble
                    .instead
                    .is_some_and(|(_, way)| std::ptr::eq(way, next))
                    || stumble
                        .remedy
                        .is_some_and(|way| next.commands.contains(way));
                if !is_way && calls > CALLS - 1 {
                    continue;
                }
                write!(text, "\n  passed: {}", call(&next.text))
            }
            _ => continue,
        };
    }
    text + "\n"
}
