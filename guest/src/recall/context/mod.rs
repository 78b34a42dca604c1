//! The briefing: what the next prompt should carry. The parts that change least come first, so that
//! prompt caches hit.

mod facts;
mod layout;
mod sessions;
mod stored;

use std::collections::BTreeSet;

pub use facts::fact_line;
use layout::{Candidate, Claim, Page, Source};
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::name::Name;
use crate::base::text::{CONTEXT_CLOSE, CONTEXT_OPEN};
use crate::memory::view::View;
use crate::recall::search;
use crate::storage::layout::Folder;
use crate::storage::workspace::Workspace;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Request {
    pub session: Option<String>,
    pub query: Option<String>,
    /// This is in bytes.
    pub budget: Option<u64>,
    /// See [`super::moment::Moment`].
    pub moment: Option<String>,
    /// A hook sets this, since the client keeps its own summary and the agent has memwit's tools.
    #[serde(skip)]
    pub is_for_client: bool,
}

impl Request {
    pub fn budget_or(&self, default: usize) -> usize {
        self.budget
            .map_or(default, |budget| budget.min(100_000_000) as usize)
    }

    fn session(&self) -> Result<Option<Name>> {
        self.session
            .as_deref()
            .map(|name| Name::new("session", name))
            .transpose()
    }
}

#[derive(Debug, Serialize)]
pub struct Briefing {
    pub content: String,
    pub bytes: usize,
    pub budget: usize,
    /// This is the number of items that did not fit.
    pub omitted: usize,
    /// This says whether the host should run `maintain`, for the index to catch up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub maintain: bool,
    /// These name what it tells of.
    #[serde(skip)]
    pub ids: Vec<String>,
}

/// This is one scope's memory, as this caller may see it.
struct Gatherer<'w> {
    view: View<'w>,
    /// This is the listing of `sessions/`, which can be long.
    session_files: Vec<FileInfo>,
}

impl Gatherer<'_> {
    fn source(&self, title: &str, claim: Claim, noun: &str, candidates: Vec<Candidate>) -> Source {
        let title = self.view.scope.user().map_or(title.to_owned(), |user| {
            format!("{title} (of the user {user})")
        });
        Source {
            title,
            scope: self.view.scope.clone(),
            claim,
            candidates,
            beyond: 0,
            noun: noun.to_owned(),
        }
    }

    /// Marks a source as the repository's if others can commit to files like the one at `path`.
    /// Markdown does not say who wrote a line.
    fn attributed(&self, source: Source, path: &str) -> Result<Source> {
        let ws = self.view.ws;
        let is_committed =
            ws.options.has_remote && !source.candidates.is_empty() && ws.is_in_git(path)?;
        Ok(if is_committed {
            source.of_repository()
        } else {
            source
        })
    }
}

/// With no model to curate, only the agent can save what the strict rule misses.
const INVITATION: &str = "Save a lasting rule or a hard-won fix with memwit's `remember`.\n";

pub fn context(ws: &Workspace, request: &Request) -> Result<Briefing> {
    let room = room(ws, request);
    let closing = if request.is_for_client && ws.host().model().is_none() {
        INVITATION
    } else {
        ""
    };
    let mut page = layout::lay_out(&gather(ws, request, true)?, &room, closing);
    let invitation = format!("{CONTEXT_OPEN}\n{closing}{CONTEXT_CLOSE}\n");
    if page.text.is_empty()
        && page.omitted == 0
        && !closing.is_empty()
        && invitation.len() <= room.budget
    {
        page.text = invitation;
    }
    if page.text.is_empty() && page.omitted > 0 {
        ws.warn(format!(
            "no item fits in a budget of {} bytes; raise it",
            room.budget
        ));
    }
    Ok(briefing(page, &room))
}

/// Gives the lines of today's briefing that a resumed context has not been `told`.
pub fn news(ws: &Workspace, request: &Request, told: &BTreeSet<String>) -> Result<Briefing> {
    let room = room(ws, request);
    let mut sources = gather(ws, request, false)?;
    let today = layout::lay_out(&sources, &room, "").ids;
    for Source {
        candidates,
        scope,
        beyond,
        ..
    } in &mut sources
    {
        *beyond = 0;
        candidates.retain(|candidate| {
            let id = candidate.id(scope);
            today.contains(&id) && !told.contains(&id)
        });
    }
    Ok(briefing(layout::lay_out(&sources, &room, ""), &room))
}

fn room(ws: &Workspace, request: &Request) -> layout::Room {
    layout::Room {
        budget: request.budget_or(ws.config.context.budget_bytes),
        earned: ws.config.context.earned_bytes,
    }
}

fn briefing(page: Page, room: &layout::Room) -> Briefing {
    Briefing {
        bytes: page.text.len(),
        content: page.text,
        budget: room.budget,
        omitted: page.omitted,
        maintain: false,
        ids: page.ids,
    }
}

fn gather(ws: &Workspace, request: &Request, with_own_session: bool) -> Result<Vec<Source>> {
    let session = request.session()?;
    ws.require()?;
    let mut gatherers = Vec::new();
    for scope in ws.scopes() {
        let session_files = ws.list(&scope.folder(Folder::Sessions), false)?;
        gatherers.push(Gatherer {
            view: View::of(ws, scope)?,
            session_files,
        });
    }
    let mut sources = Vec::new();
    for gatherer in &gatherers {
        let scope = &gatherer.view.scope;
        sources.push(gatherer.attributed(gatherer.curated_notes(ws), &scope.main_notes())?);
        if let Some(agent) = ws.agent.as_ref().filter(|_| ws.config.agents.enabled) {
            let learned = gatherer.agent_memory(ws, agent)?;
            sources.push(gatherer.attributed(learned, &scope.agent_file(agent))?);
        }
        sources.extend(gatherer.facts()?);
        sources.push(gatherer.rollup()?);
    }
    for gatherer in &gatherers {
        let own = session.as_ref().filter(|_| gatherer.view.scope == ws.scope);
        sources.extend(gatherer.work(own)?);
        let scope = &gatherer.view.scope;
        let today = ws.now().date();
        sources.push(gatherer.attributed(gatherer.daily_notes(ws)?, &scope.daily_notes(&today))?);
        sources.push(gatherer.attributed(gatherer.summaries(own)?, &scope.summaries(&today))?);
        sources.extend(
            own.filter(|_| with_own_session)
                .map(|name| gatherer.own_session(name, !request.is_for_client))
                .transpose()?,
        );
    }
    sources.extend(
        request
            .query
            .as_deref()
            .map(|query| hits(ws, query, room(ws, request).budget))
            .transpose()?,
    );
    Ok(sources)
}

/// Gives the best hits, each short enough that several fit.
fn hits(ws: &Workspace, query: &str, budget: usize) -> Result<Source> {
    let found = search::best(ws, query, (budget / 10).clamp(200, 2000))?;
    let candidates = found
        .iter()
        .map(|hit| Candidate::item(None, &hit.text))
        .collect();
    Ok(Source {
        title: "Found for the query".to_owned(),
        scope: ws.scope.clone(),
        claim: Claim::Budget(12),
        candidates,
        beyond: 0,
        noun: "hits".to_owned(),
    })
}
