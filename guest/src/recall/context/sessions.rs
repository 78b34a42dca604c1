//! The sources that are recorded events: the caller's own session, and those not yet compressed.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

use super::Gatherer;
use super::layout::{Candidate, Source};
use crate::base::error::Result;
use crate::base::json::to_json;
use crate::base::name::Name;
use crate::base::text::{clean, one_line, shorten_at_word};
use crate::memory::backlog::Backlog;
use crate::memory::event::{Event, EventKind};
use crate::memory::session::Session;
use crate::memory::summary::{Heading, Summary};
use crate::memory::{backlog, session};
use crate::storage::workspace::Workspace;
use crate::summarise::extract;

const UNCOMPRESSED_SESSIONS: usize = 3;
/// The newest events that are read beside the highlights.
const TAIL_LINES: u64 = 100;
const ITEM_CHARS: usize = 400;
/// Extraction costs far more than reading, so all but the smallest sessions keep theirs.
const WORTH_CACHING: u64 = 2 << 10;

fn item(heading: &str, text: &str) -> Candidate {
    Candidate::item(Some(heading), &shorten_at_word(&one_line(&clean(text)), ITEM_CHARS))
}

/// The files come last, since they are worth least.
const HEADINGS: [Heading; 4] = [Heading::Decisions, Heading::Questions, Heading::Threads, Heading::Files];

/// A summary's items under each of [`HEADINGS`].
fn lists(summary: Summary) -> Vec<Vec<String>> {
    let files = summary.files.iter().map(|file| {
        format!("{} — {}", file.path, if file.action.is_empty() { "changed" } else { &file.action })
    });
    vec![summary.decisions, summary.questions, summary.threads, files.collect()]
}

fn summary_items(prefix: &str, lists: &[Vec<String>]) -> Vec<Candidate> {
    // The first of each list comes before the second of any.
    let ranked = HEADINGS.iter().zip(lists).flat_map(|(heading, texts)| {
        texts.iter().enumerate().map(move |(rank, text)| (rank, item(&format!("{prefix}{heading}"), text)))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, candidate)| candidate).collect()
}

impl Gatherer<'_> {
    /// A session's highlights and newest events from line `from` on, in order.
    fn notable(&self, session: &Session, from: u64) -> Result<Vec<Event>> {
        let mut first = u64::MAX;
        let mut events = BTreeMap::new();
        self.view.each_event(session, from, |_, start| {
            first = start.offset;
            false
        })?;
        self.view.each_event(
            session,
            from.max(session.end().line.saturating_sub(TAIL_LINES)),
            |event, start| {
                events.insert(start.offset, event);
                true
            },
        )?;
        for offset in session.state().offsets().filter(|offset| *offset >= first) {
            if !events.contains_key(&offset) {
                events.extend(self.view.event_at(session, offset)?.map(|event| (offset, event)));
            }
        }
        Ok(events.into_values().collect())
    }

    /// The summary of a session from line `from` on, without events of the kinds in `except`.
    fn extracted(
        &self,
        ws: &Workspace,
        session: &Session,
        from: u64,
        except: &[EventKind],
    ) -> Result<Vec<Vec<String>>> {
        let root = ws.options.project_root.as_deref();
        let extract = || {
            let mut events = self.notable(session, from)?;
            events.retain(|event| !except.contains(&event.kind));
            Ok(lists(extract::summarise(&events, "", root)))
        };
        if session.end().offset < WORTH_CACHING {
            return extract();
        }
        let inputs = to_json(&(env!("CARGO_PKG_VERSION"), root, except, self.view.retired_ids()));
        let key = format!("{from} {} {:x}", session.end().offset, xxh3_64(inputs.as_bytes()));
        session.cached("extract", &key, extract)
    }

    /// Its goal, open questions and decisions, whether or not a summary covers them.
    pub fn own_session(&self, ws: &Workspace, name: &Name) -> Result<Source> {
        let session = Session::of(ws, &self.view.scope, name)?;
        let state = session.state();
        let offsets = |marks: &[session::Mark]| marks.iter().map(|mark| mark.offset).collect::<Vec<u64>>();
        let newest_first = |marks| offsets(marks).into_iter().rev().collect();
        let lists = [
            ("Goal", Vec::from_iter(state.goal)),
            ("Open Questions", newest_first(&state.questions)),
            ("Decisions", offsets(&state.decisions)),
            ("Facts", newest_first(&state.facts)),
        ];
        let mut ranked = Vec::new();
        for (heading, offsets) in lists {
            let events = self.view.events_at(&session, offsets, usize::MAX)?.into_iter();
            ranked.extend(events.enumerate().map(|(rank, event)| (rank, item(heading, &event.text))));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let shown =
            [EventKind::Goal, EventKind::Question, EventKind::Answer, EventKind::Decision, EventKind::Fact];
        let extracted = summary_items("", &self.extracted(ws, &session, 0, &shown)?);
        Ok(self.searchable(
            "This session so far",
            5,
            ranked.into_iter().map(|(_, candidate)| candidate).chain(extracted).collect(),
        ))
    }

    /// What would be in the summaries if everything had been compressed.
    pub fn uncompressed(&self, ws: &Workspace, except: Option<&Name>) -> Result<Source> {
        let state = Backlog::load(ws, &self.view.scope)?;
        let root = ws.options.project_root.as_deref();
        let mut sessions = Vec::new();
        let names = state.candidates_among(&self.session_files).rev().filter(|name| Some(name) != except);
        let names: Vec<Name> = names.take(2 * UNCOMPRESSED_SESSIONS).collect();
        for name in &names {
            let session = Session::of(ws, &self.view.scope, name)?;
            let from = state.first_uncovered(name, &session);
            sessions.extend((from < session.end().line).then_some((name, session, from)));
        }
        sessions.sort_by_key(|(name, session, _)| (std::cmp::Reverse(session.state().latest), *name));
        let mut candidates = Vec::new();
        for (_, session, from) in sessions.iter().take(UNCOMPRESSED_SESSIONS) {
            let date =
                session.state().latest.map(|at| ws.local(at.millis()).date() + ": ").unwrap_or_default();
            candidates.extend(summary_items(&date, &self.extracted(ws, session, *from, &[])?));
        }
        let free_text = backlog::waiting_text(&self.view, &state)?;
        if !free_text.is_empty() {
            candidates.extend(summary_items("", &lists(extract::summarise(&[], &free_text, root))));
        }
        Ok(self.searchable("Sessions not yet summarised", 3, candidates))
    }
}
