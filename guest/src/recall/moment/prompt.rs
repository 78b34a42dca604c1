//! What a prompt gets: the facts and the earlier work that plainly bear on it.

use memwit_types::Briefing;

use super::note::{Item, Note};
use super::told::Told;
use super::{Moment, Occasion};
use crate::base::error::Result;
use crate::base::text::one_line;
use crate::memory::event::EventKind;
use crate::memory::session::Session;
use crate::memory::view::View;
use crate::recall::context::{self};
use crate::recall::search::relevance::{self, Lasting, Passage, Prompt, Speaker, Work};
use crate::storage::layout::{FileKind, Scope};
use crate::storage::workspace::Workspace;

/// No more than this many sessions and commits are new to the context at one prompt.
const NEW_WORKS: usize = 2;
/// The agent's last words are looked for in this many events.
const REPLY_LINES: u64 = 8;

pub fn tell(ws: &Workspace, occasion: &Occasion, told: &Told, budget: usize) -> Result<Briefing> {
    let ids = told.ids();
    let session = Session::open(ws, occasion.session)?;
    let is_opening = session.state().prompts.len() <= 1;
    let mut reply = String::new();
    if !is_opening {
        let from = session.end().line.saturating_sub(REPLY_LINES);
        View::open(ws)?.each_event(&session, from, |event, _| {
            if event.kind == EventKind::Assistant && !event.relayed {
                reply.extend([&event.text, "\n"]);
            }
            true
        })?;
    }
    let prompt = Prompt {
        text: occasion.text,
        session: occasion.session,
        is_opening,
        reply: &reply,
        is_told: &|id| ids.contains(id),
    };
    let found = relevance::relevant(ws, &prompt)?;

    // What was told is dropped only now, or a repeated prompt would go on to ever weaker matches.
    let mut facts = Vec::new();
    // The prompt itself may just have become a fact.
    let is_news = |fact: &&Lasting| {
        !ids.contains(fact.id.as_str()) && !occasion.text.contains(fact.text.trim_end_matches('.'))
    };
    for fact in found.facts.iter().filter(is_news) {
        facts.extend(fact_item(ws, fact)?);
    }
    let mut works = Vec::new();
    let mut new = 0;
    for (rank, work) in found.works.iter().enumerate() {
        let is_named = ids.contains(&work.name);
        new += usize::from(!is_named);
        let is_news = if is_named {
            !work.passages.is_empty() && !told.came_at(Moment::Prompt, &work.name)
        } else {
            new <= NEW_WORKS
        };
        if is_news {
            // A runner-up is only named, unless it may have the later word.
            let is_later = work.at > found.works[0].at;
            let passages = if rank == 0 { 2 } else { usize::from(is_later) };
            if passages > 0 || (prompt.is_opening && !is_named && !work.heading.ends_with(':')) {
                works.push(work_item(work, passages, is_named || !is_opening));
            }
        }
    }
    let mut note = Note::new(budget);
    note.section("Facts that may bear on this prompt", facts);
    note.section(
        "Earlier work that may bear on it, the latest word first",
        works,
    );
    Ok(note.finish(found.is_behind))
}

fn fact_item(ws: &Workspace, fact: &Lasting) -> Result<Option<Item>> {
    let line = if FileKind::of(&fact.path) == Some(FileKind::Log) {
        let view = View::of(ws, Scope::of_path(&fact.path))?;
        let logged = view.facts(Vec::from_iter(view.log.latest(&fact.id)?));
        logged
            .first()
            .filter(|logged| context::is_news(&view, logged))
            .map(|logged| context::fact_line(&view, logged))
    } else {
        Some(format!(
            "{} ({}, {})",
            one_line(&fact.text),
            fact.path,
            fact.id
        ))
    };
    Ok(line.map(|line| Item::new(fact.id.to_string(), line)))
}

/// Words a session or a commit with `most` passages, and with fewer in case those do not fit.
fn work_item(work: &Work, most: usize, needs_passage: bool) -> Item {
    let wording = |count: usize| {
        let mut passages: Vec<&Passage> = work.passages[..count].iter().collect();
        passages.sort_by_key(|passage| passage.line);
        let mut lines = vec![work.heading.clone()];
        lines.extend(passages.into_iter().map(quoted));
        lines.join(" ")
    };
    let counts =
        usize::from(needs_passage || work.heading.ends_with(':'))..=most.min(work.passages.len());
    Item {
        id: work.name.clone(),
        wordings: counts.rev().map(wording).collect(),
        place: -work.at.millis(),
    }
}

fn quoted(passage: &Passage) -> String {
    let speaker = match passage.speaker {
        Speaker::User => "The user said",
        Speaker::Agent => "The agent said",
        Speaker::Record => "It says",
    };
    format!("{speaker}: \"{}\" ({})", passage.text, passage.id)
}
