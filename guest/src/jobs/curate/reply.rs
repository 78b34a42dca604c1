//! A model's changes to the facts, checked against what it was shown.

use serde::Deserialize;

use super::input::{Reading, is_open_to_change};
use crate::base::id::{Id, citations};
use crate::base::json::Framer;
use crate::base::prose::word_count;
use crate::base::text::{clean, comparable, one_line, significant_words};
use crate::base::time::Timestamp;
use crate::memory::fact::{Origin, Reach};
use crate::memory::log::LogLine;

pub const FACT_CHARS: usize = 240;
const MOST_CHANGES: usize = 12;

/// This is a change as the model writes it.
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Written {
    Add {
        text: String,
        quote: String,
    },
    Replace {
        id: String,
        text: String,
        quote: String,
    },
    Retire {
        id: String,
        quote: String,
    },
}

/// This is a change that has passed the checks. It adds a fact, retires one, or does both.
pub struct Change {
    pub text: Option<String>,
    pub old: Option<LogLine>,
    pub quote: String,
    pub at: Timestamp,
    pub reach: Reach,
}

impl Change {
    /// Says whether it only puts a fact's own words in better ones.
    pub fn is_rewording(&self) -> bool {
        let quotes = |old: &LogLine| comparable(&old.text).contains(&comparable(&self.quote));
        self.text.is_some() && self.old.as_ref().is_some_and(quotes)
    }
}

/// Says whether two texts are about one thing: they share two words, or half of the shorter one's.
fn share_a_subject(one: &str, other: &str) -> bool {
    let (one, other) = (significant_words(one), significant_words(other));
    let shared = one.intersection(&other).count();
    shared >= 2 || (shared == 1 && one.len().min(other.len()) <= 2)
}

/// Says whether a quote can be the reason for a fact to go. "I moved to Lisbon" shares no word with
/// "Lives in Berlin", so the new wording may be the link.
fn bears_on(quote: &str, old: &str, new: Option<&str>) -> bool {
    let links = |new: &str| {
        !significant_words(quote).is_disjoint(&significant_words(new)) && share_a_subject(new, old)
    };
    share_a_subject(quote, old) || new.is_some_and(links)
}

/// Gives the changes in a tidied reply. One that fails a check is left out, unless all of them do.
pub fn check(reply: &str, reading: &Reading) -> Result<Vec<Change>, String> {
    let mut written = Vec::new();
    let json = reply.find(['{', '[']).map_or("", |start| &reply[start..]);
    // What follows the last object may be a closing remark, so an error there is of no account.
    let _ = Framer::for_whole_input().feed(json.as_bytes(), true, |object| {
        written.extend(serde_json::from_value::<Written>(object));
        Ok(true)
    });
    if written.is_empty() {
        let declines = reply.replace('\\', "").contains("NO_CHANGE") || json.trim() == "[]";
        return declines.then(Vec::new).ok_or_else(|| {
            "it was neither JSON objects of the three forms nor NO_CHANGE".to_owned()
        });
    }
    let checked: Vec<_> = written
        .into_iter()
        .take(MOST_CHANGES)
        .map(|change| checked(change, reading))
        .collect();
    if let [Err(fault), ..] = &checked[..]
        && checked.iter().all(|change| change.is_err())
    {
        return Err((*fault).to_owned());
    }
    Ok(checked.into_iter().flatten().collect())
}

fn checked(change: Written, reading: &Reading) -> Result<Change, &'static str> {
    let (text, id, quote) = match change {
        Written::Add { text, quote } => (Some(text), None, quote),
        Written::Replace { id, text, quote } => (Some(text), Some(id), quote),
        Written::Retire { id, quote } => (None, Some(id), quote),
    };
    let text = text.map(|text| one_line(&clean(&text)));
    if text.as_ref().is_some_and(|text| {
        word_count(text) < 2 || text.chars().count() > FACT_CHARS || !citations(text).is_empty()
    }) {
        return Err("a fact's text was empty or too long, or held an ID");
    }
    let named = |id: String| {
        reading
            .facts
            .iter()
            .find(|fact| Id::parse(&id).is_ok_and(|id| id == fact.id))
            .ok_or("an ID was not that of a listed fact")
    };
    let mut old = id.map(named).transpose()?;
    if old.is_some_and(|fact| !is_open_to_change(fact, reading.profile)) {
        return Err("a fact that is marked \"fixed\" cannot be replaced or retired");
    }
    let quote = one_line(&quote);
    let holds_quote =
        |text: &str| word_count(&quote) >= 2 && comparable(text).contains(&comparable(&quote));
    let said = reading.said.iter().rfind(|said| holds_quote(&said.text));
    // A guess may be cleared out on its own words.
    let junk = old.filter(|fact| {
        text.is_none()
            && matches!(fact.origin(), None | Some(Origin::Inferred))
            && holds_quote(&fact.text)
    });
    let at = said
        .map(|said| said.at)
        .or(junk.map(|fact| fact.at))
        .ok_or("a quote was not copied exactly from one \"user:\" or \"note:\" line")?;
    // In doubt both stand, and the newer one comes first.
    let unrelated = old.take_if(|fact| !bears_on(&quote, &fact.text, text.as_deref()));
    if unrelated.is_some() && text.is_none() {
        return Err("a quote had nothing to do with the fact that it was to retire");
    }
    let is_guess_of_it = |fact: &&LogLine| {
        fact.origin() == Some(Origin::Inferred)
            && is_open_to_change(fact, reading.profile)
            && holds_quote(&fact.text)
            && 2 * quote.len() > fact.text.len()
    };
    old = old.or_else(|| reading.facts.iter().find(is_guess_of_it));
    if old.is_some_and(|fact| fact.at > at) {
        return Err("a listed fact is newer than the words that were to replace it");
    }
    // A fact's new wording holds where the old one did, unless it was said for a place of its own.
    let reach = said
        .map(|said| said.place.of_said(&quote, &said.text))
        .filter(|reach| *reach != Reach::default())
        .or_else(|| old.map(|fact| fact.provenance.reach()));
    Ok(Change {
        reach: reach.unwrap_or_default(),
        text,
        old: old.cloned(),
        quote,
        at,
    })
}
