//! The questions that have a direct answer, which no search for their words would give.

use super::dates::Named;
use super::english;
use crate::base::path::paths_in;

/// Stems, as are the words of the lists below.
#[rustfmt::skip]
const HAPPENING: &[&str] = &[
    "happen", "work", "chang", "go", "get", "show", "list", "tell", "session", "everyth", "anyth", "up",
];
#[rustfmt::skip]
const OPEN: &[&str] = &[
    "open", "left", "unfinish", "outstand", "pend", "remain", "todo", "unresolv", "loos", "end", "leav", "off",
];
const AROUND_OPEN: &[&str] = &[
    "still", "task", "item", "thing", "question", "need", "finish", "s",
];
const RUNNING: &[&str] = &["run", "command", "execut"];
const AROUND_RUNNING: &[&str] = &[
    "project", "repo", "use", "usual", "local", "code", "suit", "unit",
];
/// A question about these is about a command even if it does not say "run".
const CHECKING: &[&str] = &[
    "test", "build", "lint", "linter", "format", "check", "commit", "compil",
];

#[derive(Debug, PartialEq)]
pub enum Intent {
    Search,
    /// The query names these periods and no subject, as "what did we do yesterday" does.
    Happened(Vec<(i64, i64)>),
    StillOpen,
    /// The query asks how to run what these stems name.
    HowToRun(Vec<String>),
    /// The query names a file and no other subject.
    File(String),
}

fn subjects<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let telling = words.filter(|word| !english::is_common(word));
    telling
        .map(|word| english::stem(word).into_owned())
        .collect()
}

fn are_among(stems: &[String], lists: &[&[&str]]) -> bool {
    stems
        .iter()
        .all(|stem| lists.iter().any(|list| list.contains(&stem.as_str())))
}

impl Intent {
    pub fn of(text: &str, dates: &Named) -> Self {
        let mut stems = subjects(dates.other_words.iter().map(String::as_str));
        let has = |list: &[&str]| stems.iter().any(|stem| list.contains(&stem.as_str()));
        let says = |word: &str| dates.other_words.iter().any(|other| other == word);
        if let Some(path) = paths_in(text).next() {
            let around = text.replacen(path, "", 1).to_lowercase();
            let around = subjects(
                around
                    .split(|c: char| !c.is_alphabetic())
                    .filter(|word| !word.is_empty()),
            );
            if are_among(&around, &[HAPPENING, &["file", "touch", "know", "histori"]]) {
                return Self::File(path.to_owned());
            }
        }
        if !dates.periods.is_empty() && are_among(&stems, &[HAPPENING]) {
            return Self::Happened(dates.exact_periods.clone());
        }
        let is_question = dates.other_words.len() > 1;
        if is_question && has(OPEN) && are_among(&stems, &[OPEN, AROUND_OPEN, HAPPENING]) {
            return Self::StillOpen;
        }
        let asks_how = says("how") || says("what") || says("which");
        if (has(RUNNING) && (asks_how || has(CHECKING))) || (says("how") && has(CHECKING)) {
            stems.retain(|stem| ![RUNNING, AROUND_RUNNING].concat().contains(&stem.as_str()));
            if stems.len() <= 1 || are_among(&stems, &[CHECKING]) {
                return Self::HowToRun(stems);
            }
        }
        Self::Search
    }

    /// Whether the usual commands answer a query of these stems, whatever the commands are called.
    pub fn is_about_checks(stems: &[String]) -> bool {
        are_among(stems, &[CHECKING])
    }
}
