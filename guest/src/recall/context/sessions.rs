//! The sources that are recorded events: the caller's own session, and those not yet compressed.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

use super::View;
use super::layout::{Candidate, Source};
use crate::base::error::Result;
use crate::base::json::to_json;
use crate::base::name::Name;
use crate::base::text::{clean, one_line, shorten_at_word};
use crate::memory::backlog::Backlog;
use crate::memory::event::Event;
use crate::memory::session::Session;
use crate::memory::summary::Summary;
use crate::memory::{backlog, session};
use crate::storage::jsonl::IndexedJsonl;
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

const HEADINGS: [&str; 4] = ["Decisions", "Open Questions", "Active Threads", "Files Touched"];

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

impl View {
    /// A session's highlights and newest events from line `from` on, in order.
    fn notable(&self, ws: &Workspace, session: &Session, from: u64) -> Result<Vec<Event>> {
        let mut first = u64::MAX;
        let mut events = BTreeMap::new();
        session.each(from, |_, line| {
            first = line.start.offset;
            Ok(false)
        })?;
        session.each(from.max(session.end().line.saturating_sub(TAIL_LINES)), |event, line| {
            events.insert(line.start.offset, event);
            Ok(true)
        })?;
        for offset in session.state().offsets().filter(|offset| *offset >= first) {
            if !events.contains_key(&offset) {
                events.extend(
                    session::events_at(ws, session, [offset])?.into_iter().map(|event| (offset, event)),
                );
            }
        }
        Ok(events.into_values().filter_map(|event| self.forgotten.event(event)).collect())
    }

    /// The summary of a session from line `from` on, without events of the kinds in `except`.
    fn extracted(
        &self,
        ws: &Workspace,
        session: &Session,
        from: u64,
        except: &[&str],
    ) -> Result<Vec<Vec<String>>> {
        let root = ws.options.project_root.as_deref();
        let extract = || {
            let mut events = self.notable(ws, session, from)?;
            events.retain(|event| !except.contains(&&*event.kind));
            Ok(lists(extract::summarise(&events, "", root)))
        };
        if session.end().offset < WORTH_CACHING {
            return extract();
        }
        let inputs = to_json(&(env!("CARGO_PKG_VERSION"), root, except, self.forgotten.ids()));
        let key = format!("{from} {} {:x}", session.end().offset, xxh3_64(inputs.as_bytes()));
        session.cached("extract", &key, extract)
    }

    /// Its goal, open questions and decisions, whether or not a summary covers them.
    pub fn own_session(&self, ws: &Workspace, name: &Name) -> Result<Source> {
        let session: Session = IndexedJsonl::open(ws, self.scope.session_file(name))?;
        let state = session.state();
        let offsets = |marks: &[session::Mark]| marks.iter().map(|mark| mark.0).collect::<Vec<u64>>();
        let newest_first = |marks| offsets(marks).into_iter().rev().collect();
        let lists = [
            ("Goal", Vec::from_iter(state.goal)),
            ("Open Questions", newest_first(&state.questions)),
            ("Decisions", offsets(&state.decisions)),
            ("Facts", newest_first(&state.facts)),
        ];
        let mut ranked = Vec::new();
        for (heading, offsets) in lists {
            let events = session::events_at(ws, &session, offsets)?
                .into_iter()
                .filter_map(|event| self.forgotten.event(event));
            ranked.extend(events.enumerate().map(|(rank, event)| (rank, item(heading, &event.text))));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let shown = ["goal", "question", "answer", "decision", "fact"];
        let extracted = summary_items("", &self.extracted(ws, &session, 0, &shown)?);
        Ok(self.searchable(
            "This session so far",
            5,
            ranked.into_iter().map(|(_, candidate)| candidate).chain(extracted).collect(),
        ))
    }

    /// What would be in the summaries if everything had been compressed.
    pub fn uncompressed(&self, ws: &Workspace, except: Option<&Name>) -> Result<Source> {
        let state = Backlog::load(ws, &self.scope)?;
        let root = ws.options.project_root.as_deref();
        let mut sessions = Vec::new();
        let names = state.candidates_among(&self.session_files).rev().filter(|name| Some(name) != except);
        let names: Vec<Name> = names.take(2 * UNCOMPRESSED_SESSIONS).collect();
        for name in &names {
            let session: Session = IndexedJsonl::open(ws, self.scope.session_file(name))?;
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
        let free_text = backlog::waiting_text(ws, &self.scope, &state, &self.forgotten)?;
        if !free_text.is_empty() {
            candidates.extend(summary_items("", &lists(extract::summarise(&[], &free_text, root))));
        }
        Ok(self.searchable("Sessions not yet summarised", 3, candidates))
    }
}
