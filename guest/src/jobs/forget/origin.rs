//! What was made from what. The link is always a recorded one: a fact names its session, time and
//! words, and a snapshot or a summary names its session.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::base::name::session_name;
use crate::base::text::ELLIPSIS;
use crate::base::time::Timestamp;
use crate::memory::event::Event;
use crate::memory::log::LogLine;
use crate::memory::retired::copies::{self, Bounds, Searched};
use crate::storage::layout::Scope;

/// The words of one event that a fact was made from.
#[derive(Clone, Debug)]
pub struct Source {
    /// The session's file. A fact of memwit 1.0 names only the kind of its event.
    pub path: Option<String>,
    pub kind: Option<String>,
    pub at: Timestamp,
    pub words: String,
}

impl Source {
    /// Returns `None` for a line that names no origin.
    pub fn of(scope: &Scope, line: &LogLine) -> Option<Self> {
        let session = line.provenance.session.as_deref();
        let kind = line.source.clone().filter(|_| session.is_none());
        let words = line.quote().unwrap_or(&line.text);
        ((session.is_some() || kind.is_some()) && !words.is_empty()).then(|| Self {
            path: session.map(|session| scope.session_file(&session_name(session))),
            kind,
            at: line.at,
            words: words.to_owned(),
        })
    }

    pub fn is_at(&self, path: &str, kind: &str, at: Timestamp) -> bool {
        self.at == at
            && self.path.as_ref().is_none_or(|own| own == path)
            && self.kind.as_ref().is_none_or(|own| own == kind)
    }

    /// Events that were recorded together share a time, so the words tell them apart.
    pub fn is(&self, path: &str, event: &Event) -> bool {
        self.is_at(path, &event.kind.to_string(), event.at)
            && !self.places_in(&Searched::new(&event.text)).is_empty()
    }

    /// Finds the words in the event's text. A rule in a list was joined to the list's lead-in,
    /// which the event has elsewhere and which its other rules need.
    pub fn places_in(&self, text: &Searched) -> Vec<Range<usize>> {
        // A caller's own fact is its event's whole text, and a curated quote may be a part of one.
        let bounds = match self.kind.as_deref() {
            Some("fact" | "decision" | "learning") => Bounds::Sentence,
            _ => Bounds::Words,
        };
        let wording = copies::wording(&self.words);
        let after_lead_ins = wording.match_indices(": ").map(|(at, _)| at + 2);
        let mut tries = [0].into_iter().chain(after_lead_ins).map(|start| {
            let whole = text.copies(&wording[start..], Bounds::Sentence);
            if whole.is_empty() && start == 0 {
                return text.copies(&wording, bounds);
            }
            whole
        });
        tries.find(|found| !found.is_empty()).unwrap_or_default()
    }
}

/// How closely a line follows a text, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    None,
    /// The line has some of the text's words, in their order, or all of them among others.
    Reworded,
    Part,
    Beginning,
    Same,
}

/// A text's words in lower case, each after a space.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
        let words = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        Self(
            words
                .flat_map(|word| [" ", word])
                .collect::<String>()
                .to_lowercase(),
        )
    }

    /// Extracts the words of a snapshot's or a summary's line, without its label.
    pub fn of_line(line: &str) -> Self {
        Self::of(copies::unlabelled(line))
    }

    /// Extracts the words of an event's text, alone and with its detail, since lines are made from
    /// both.
    pub fn of_event(text: &str, detail: Option<&str>) -> impl Iterator<Item = Self> {
        let whole = detail.map(|detail| Self::of(&format!("{text} {detail}")));
        whole.into_iter().chain([Self::of(text)])
    }

    /// Rates how closely this line follows `text`.
    pub fn likeness(&self, text: &Self) -> Likeness {
        let count = |words: &Self| words.0.matches(' ').count();
        let mut rest = text.0.split(' ');
        if self.0.is_empty() {
            Likeness::None
        } else if self == text {
            Likeness::Same
        } else if text.0.starts_with(&self.0) {
            Likeness::Beginning
        } else if text.0.contains(&self.0) {
            Likeness::Part
        } else if (count(self) >= 3
            && self
                .0
                .split(' ')
                .all(|word| rest.any(|other| other == word)))
            || (self.0.contains(&text.0) && count(text) >= 2)
        {
            Likeness::Reworded
        } else {
            Likeness::None
        }
    }
}

/// What a change does to one session's text.
#[derive(Debug, Default)]
pub struct Loss {
    /// The events that the change removes or edits, as they were.
    pub before: BTreeSet<Words>,
    /// All that is left of the session.
    pub after: Vec<Words>,
    /// The agents of those events.
    pub agents: BTreeSet<String>,
}

impl Loss {
    /// Whether a line made from this session follows the lost text `at_least` this closely, and
    /// more closely than any text that stays.
    pub fn gave(&self, line: &str, at_least: Likeness) -> bool {
        let line = Words::of_line(line);
        // Where in its event a line begins says nothing about which event it is from.
        let rank = |text: &Words| match line.likeness(text) {
            Likeness::Beginning => Likeness::Part,
            likeness => likeness,
        };
        let lost = self.before.iter().map(rank).max().unwrap_or(Likeness::None);
        lost >= at_least && self.after.iter().all(|text| rank(text) < lost)
    }
}

/// Whether a line is only the beginning of an item.
pub fn is_cut_from(line: &str, text: &str) -> bool {
    line.strip_suffix(ELLIPSIS).is_some_and(|start| {
        start.len() >= 40 && copies::wording(text).starts_with(&copies::wording(start))
    })
}
