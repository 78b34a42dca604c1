//! What was made from what. The link is always a recorded one: a fact names its session, time and
//! words, and a snapshot or a summary names its session.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::base::name::session_name;
use crate::base::text::{Likeness, Words};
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

/// Extracts the words of an event's text, alone and with its detail, since lines are made from both.
pub fn words_of_event(text: &str, detail: Option<&str>) -> impl Iterator<Item = Words> {
    let whole = detail.map(|detail| Words::of(&format!("{text} {detail}")));
    whole.into_iter().chain([Words::of(text)])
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
        let line = Words::of(copies::unlabelled(line));
        // Where in its event a line begins says nothing about which event it is from.
        let rank = |text: &Words| match line.likeness(text) {
            Likeness::Beginning => Likeness::Part,
            likeness => likeness,
        };
        let lost = self.before.iter().map(rank).max().unwrap_or(Likeness::None);
        lost >= at_least && self.after.iter().all(|text| rank(text) < lost)
    }
}
