//! The sources that are recorded events: the caller's own session, and those not yet compressed.

use std::collections::BTreeMap;

use super::View;
use super::layout::{Candidate, Source};
use crate::compress::{self, State, Summary};
use crate::ledger::Ledger;
use crate::names::Name;
use crate::session::{self, Event, Session};
use crate::text::{clean, one_line, shorten_at_word};
use crate::{Result, Workspace, extract};

const UNCOMPRESSED_SESSIONS: usize = 3;
/// The newest events that are read beside the highlights.
const TAIL_LINES: u64 = 100;
const ITEM_CHARS: usize = 400;

fn item(heading: &str, text: &str) -> Candidate {
    Candidate::item(Some(heading), &shorten_at_word(&one_line(&clean(text)), ITEM_CHARS))
}

fn summary_items(prefix: &str, summary: &Summary) -> Vec<Candidate> {
    let files: Vec<String> = summary
        .files
        .iter()
        .map(|file| {
            format!("{} — {}", file.path, if file.action.is_empty() { "changed" } else { &file.action })
        })
        .collect();
    let lists = [
        ("Decisions", &summary.decisions),
        ("Open Questions", &summary.questions),
        ("Active Threads", &summary.threads),
        ("Files Touched", &files),
    ];
    // The first of each list comes before the second of any.
    let ranked = lists.iter().flat_map(|(heading, texts)| {
        texts.iter().enumerate().map(move |(rank, text)| (rank, item(&format!("{prefix}{heading}"), text)))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, candidate)| candidate).collect()
}

impl View {
    /// A session's highlights and newest events from line `from` on, in order.
    fn notable(&self, ws: &Workspace, session: &Session, from: u64) -> Result<Vec<Event>> {
        let (mut first, mut events) = (u64::MAX, BTreeMap::new());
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

    /// Its goal, open questions and decisions, whether or not a summary covers them.
    pub fn own_session(&self, ws: &Workspace, name: &Name) -> Result<Source> {
        let session: Session = Ledger::open(ws, self.scope.session_file(name))?;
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
        let mut events = self.notable(ws, &session, 0)?;
        events.retain(|event| !matches!(&*event.kind, "goal" | "question" | "answer" | "decision" | "fact"));
        let extracted =
            summary_items("", &extract::summarise(&events, "", ws.options.project_root.as_deref()));
        Ok(self.searchable(
            "This session so far",
            5,
            ranked.into_iter().map(|(_, candidate)| candidate).chain(extracted).collect(),
        ))
    }

    /// What would be in the summaries if everything had been compressed.
    pub fn uncompressed(&self, ws: &Workspace, except: Option<&Name>) -> Result<Source> {
        let (state, root) = (State::load(ws, &self.scope)?, ws.options.project_root.as_deref());
        let mut sessions = Vec::new();
        let names = state.candidates(ws, &self.scope)?;
        for name in names.iter().rev().filter(|name| Some(*name) != except).take(2 * UNCOMPRESSED_SESSIONS) {
            let session: Session = Ledger::open(ws, self.scope.session_file(name))?;
            let from = state.first_uncovered(name, &session);
            sessions.extend((from < session.end().line).then_some((name, session, from)));
        }
        sessions.sort_by_key(|(name, session, _)| (std::cmp::Reverse(session.state().latest), *name));
        let mut candidates = Vec::new();
        for (_, session, from) in sessions.iter().take(UNCOMPRESSED_SESSIONS) {
            let date =
                session.state().latest.map(|at| ws.local(at.millis()).date() + ": ").unwrap_or_default();
            candidates.extend(summary_items(
                &date,
                &extract::summarise(&self.notable(ws, session, *from)?, "", root),
            ));
        }
        let free_text = compress::waiting_text(ws, &self.scope, &state, &self.forgotten)?;
        if !free_text.is_empty() {
            candidates.extend(summary_items("", &extract::summarise(&[], &free_text, root)));
        }
        Ok(self.searchable("Sessions not yet summarised", 3, candidates))
    }
}
