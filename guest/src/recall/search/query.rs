//! A query's terms, and what else its words ask for.

use super::index::Key;
use super::intent::Intent;
use super::terms::TermKind;
use super::{dates, terms};
use crate::base::id::Id;
use crate::base::text::cut_bytes;
use crate::storage::workspace::Workspace;

/// A whole prompt may be the query. Past these, the rest of it is ignored.
const QUERY_BYTES: usize = 16 << 10;
const MOST_TERMS: usize = 64;
/// A shorter term starts too many unrelated words.
const PREFIX_BYTES: usize = 4;

pub struct Query {
    pub keys: Vec<Key>,
    /// The words as typed, each with its key.
    pub words: Vec<(Key, String)>,
    /// See [`terms::wording`].
    pub wording: String,
    pub periods: Vec<(i64, i64)>,
    pub intent: Intent,
    /// The query's text, unless that is an ID, a path, a name in code or a mere date.
    pub prose: Option<String>,
}

impl Query {
    pub fn new(ws: &Workspace, text: &str) -> Self {
        let text = cut_bytes(text.trim(), QUERY_BYTES);
        let mut keys = Vec::new();
        let mut common = Vec::new();
        let mut words = Vec::new();
        let mut add = |run: &str, term: &str, sort| {
            let is_word = term.len() >= PREFIX_BYTES
                && term.is_ascii()
                && !term.starts_with(char::is_numeric);
            let is_foreign_word = term.chars().count() >= PREFIX_BYTES && !term.is_ascii();
            let is_hash = term.len() > 6
                && term.bytes().all(|byte| byte.is_ascii_hexdigit())
                && term.contains(char::is_alphabetic);
            let (list, key) = match sort {
                TermKind::Character => return,
                TermKind::Common => (&mut common, Key::Term(term.to_owned())),
                _ if is_word || is_foreign_word || is_hash => {
                    (&mut keys, Key::Prefix(term.to_owned()))
                }
                _ => (&mut keys, Key::Term(term.to_owned())),
            };
            if list.len() < MOST_TERMS && !list.contains(&key) {
                words.extend((sort == TermKind::Word).then(|| (key.clone(), run.to_owned())));
                list.push(key);
            }
        };
        for (_, run) in terms::runs(text) {
            terms::of_run(run, &mut |term, sort| add(run, term, sort));
        }
        if keys.is_empty() {
            keys = common;
        }
        let is_written_as_id = text.contains('-') && !text.contains(char::is_lowercase);
        if let Some(id) = Id::parse(text).ok().filter(|_| is_written_as_id) {
            keys = vec![Key::Id(id.clone()), Key::Cites(id)];
        }
        let wording = terms::wording(text);
        let dates = dates::named_in(ws, &wording);
        let intent = Intent::of(text, &dates);
        let mut periods = dates.periods;
        if let Intent::Happened(exact) = &intent {
            // The words of such a question say nothing of what is wanted.
            keys.clear();
            periods.clone_from(exact);
        }
        let is_code = !text.contains(char::is_whitespace) && !text.chars().all(char::is_alphabetic);
        let is_prose = !is_code && !matches!(intent, Intent::Happened(_) | Intent::File(_));
        Self {
            prose: is_prose.then(|| text.to_owned()),
            keys,
            words,
            wording,
            periods,
            intent,
        }
    }

    /// Whether the query asks how something is done, as opposed to how it once went.
    pub fn asks_how(&self) -> bool {
        let words: Vec<&str> = self.wording.split_whitespace().take(3).collect();
        matches!(
            words[..],
            ["how", "to", _] | ["how", "do" | "can" | "should", "i" | "we" | "you"]
        )
    }

    /// Returns a bitmask of the query's terms that `run` has.
    pub fn terms_in_run(&self, run: &str) -> u64 {
        let mut found = 0;
        terms::of_run(run, &mut |term, _| {
            for (place, key) in self.keys.iter().enumerate() {
                let matches = match key {
                    Key::Prefix(start) => term.starts_with(start),
                    Key::Term(whole) => term == whole,
                    _ => false,
                };
                found |= u64::from(matches) << place;
            }
        });
        found
    }

    pub fn is_in(&self, text: &str) -> bool {
        terms::runs(text).any(|(_, run)| self.terms_in_run(run) != 0)
    }
}
