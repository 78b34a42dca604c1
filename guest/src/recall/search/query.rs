//! What the caller asked for: the query's terms, and the filters.

use serde::Deserialize;

use super::index::{DAY_MS, Index, Key, Tried};
use super::terms::TermKind;
use super::{dates, english, terms};
use crate::base::error::{Error, Result};
use crate::base::id::Id;
use crate::base::json::json_argument;
use crate::base::name::Name;
use crate::base::text::cut_bytes;
use crate::base::time::Timestamp;
use crate::storage::workspace::Workspace;

/// A whole prompt may be the query. Past these, the rest of it is ignored.
const QUERY_BYTES: usize = 16 << 10;
const MOST_TERMS: usize = 64;
/// A shorter term starts too many unrelated words.
const PREFIX_BYTES: usize = 4;
const PASSAGE_BYTES: usize = 2000;
const MOST_HITS: u64 = 1000;

pub struct Query {
    pub keys: Vec<Key>,
    /// See [`terms::wording`].
    pub wording: String,
    pub periods: Vec<(i64, i64)>,
    /// It names a date and no subject, as "what did we do yesterday" does.
    pub is_only_dates: bool,
}

impl Query {
    pub fn new(ws: &Workspace, text: &str) -> Self {
        let text = cut_bytes(text.trim(), QUERY_BYTES);
        let mut keys = Vec::new();
        let mut common = Vec::new();
        terms::of_text(text, &mut |term, sort| {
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
                list.push(key);
            }
        });
        if keys.is_empty() {
            keys = common;
        }
        let is_written_as_id = text.contains('-') && !text.contains(char::is_lowercase);
        if let Some(id) = Id::parse(text).ok().filter(|_| is_written_as_id) {
            keys = vec![Key::Id(id.clone()), Key::Cites(id)];
        }
        let wording = terms::wording(text);
        let dates::Named {
            periods,
            other_words,
        } = dates::named_in(ws, &wording);
        let is_subject = |word: &String| {
            !english::is_common(word) && !matches!(&*english::stem(word), "happen" | "work")
        };
        let is_only_dates = !periods.is_empty() && !other_words.iter().any(is_subject);
        Self {
            keys,
            wording,
            periods,
            is_only_dates,
        }
    }

    /// Gives a bit for each of the query's terms that `run` has.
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

#[derive(Default, Deserialize)]
struct Fields {
    limit: Option<u64>,
    agent: Option<String>,
    session: Option<String>,
    since: Option<String>,
    until: Option<String>,
}

pub struct Request {
    pub limit: usize,
    pub passage_bytes: usize,
    agent: Option<Name>,
    session: Option<Name>,
    period: Option<(i64, i64)>,
}

impl Request {
    pub fn parse(ws: &Workspace, json: &str) -> Result<Self> {
        let Fields {
            limit,
            agent,
            session,
            since,
            until,
        } = json_argument("request", json)?;
        let limit = limit.unwrap_or(10);
        if limit == 0 {
            return Err(Error::input("the limit is 0; ask for 1 hit or more"));
        }
        if limit > MOST_HITS {
            ws.warn(format!(
                "one recall gives at most {MOST_HITS} hits; narrow it by agent, session or date"
            ));
        }
        let instant =
            |name, text: &str| Timestamp::parse(ws.host(), text).map_err(|error| error.at(name));
        let first = since
            .as_deref()
            .map(|text| instant("since", text))
            .transpose()?
            .map(Timestamp::millis);
        let last = until
            .as_deref()
            .map(|text| instant("until", text).map(|at| end_of(ws, at, text)))
            .transpose()?;
        let period = first
            .or(last)
            .map(|_| (first.unwrap_or(i64::MIN), last.unwrap_or(i64::MAX)));
        if period.is_some_and(|(first, last)| first > last) {
            return Err(Error::input(
                "since is later than until, so nothing can match; swap them",
            ));
        }
        Ok(Self {
            limit: limit.min(MOST_HITS) as usize,
            passage_bytes: PASSAGE_BYTES,
            agent: agent.map(|name| Name::new("agent", &name)).transpose()?,
            session: session
                .map(|name| Name::new("session", &name))
                .transpose()?,
            period,
        })
    }

    /// Says, for each item, whether it passes the filters. None if there are no filters.
    pub fn allowed(&self, index: &Index) -> Tried<Option<Vec<bool>>> {
        let mut allowed = self
            .period
            .map(|period| index.during(&[period]))
            .transpose()?;
        let mut narrow = |items: &mut dyn Iterator<Item = u32>| {
            let mut kept = vec![false; index.len() as usize];
            for item in items.map(|item| item as usize) {
                kept[item] = allowed.as_ref().is_none_or(|allowed| allowed[item]);
            }
            allowed = Some(kept);
        };
        if let Some(agent) = &self.agent {
            narrow(&mut index.items(&Key::Agent(agent.to_string()))?.into_iter());
        }
        if let Some(session) = &self.session {
            let is_it = |name: Name| name.as_str() == session.as_str();
            let files = index
                .sources
                .iter()
                .filter(|source| source.session().is_some_and(is_it));
            narrow(&mut files.flat_map(|source| source.items.clone()));
        }
        Ok(allowed)
    }
}

/// A date with no time includes all of that day.
fn end_of(ws: &Workspace, instant: Timestamp, typed: &str) -> i64 {
    let local = instant.0.naive_local();
    if typed.contains(':') || local.time() != chrono::NaiveTime::MIN {
        return instant.millis();
    }
    Timestamp::from_local(ws.host(), local + chrono::TimeDelta::milliseconds(DAY_MS)).millis() - 1
}
