//! The briefing: what the next prompt should carry. The parts that change least come first, so that
//! prompt caches hit.

mod chat;
mod explain;
mod facts;
mod found;
mod handover;
mod layout;
mod request;
mod sessions;
mod stored;

use std::collections::BTreeSet;

pub use chat::{for_message, for_system};
use explain::Sort;
pub use facts::{fact_line, is_news};
use layout::{Candidate, Claim, Page, Source};
use memwit_types::{Briefing, ContextRequest};
pub use request::Asked;

use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::text::{CONTEXT_CLOSE, CONTEXT_OPEN};
use crate::memory::view::View;
use crate::recall::search::{self, Budget};
use crate::storage::layout::{self as paths, Folder, Scope};
use crate::storage::workspace::{ActiveFiles, Workspace};

/// One scope's memory, as this caller may see it.
struct Gatherer<'w> {
    view: View<'w>,
    sessions: ActiveFiles,
}

impl Gatherer<'_> {
    fn source(
        &self,
        sort: Sort,
        title: &str,
        claim: Claim,
        noun: &str,
        candidates: Vec<Candidate>,
    ) -> Source {
        let title = self.view.scope.user().map_or(title.to_owned(), |user| {
            format!("{title} (of the user {user})")
        });
        Source {
            sort,
            speaker: sort.speaker(),
            path: None,
            title,
            scope: self.view.scope.clone(),
            claim,
            candidates,
            beyond: 0,
            noun: noun.to_owned(),
        }
    }

    /// Notes that a source is from files like the one at `path`, and marks it as the repository's if
    /// others can commit to them. Markdown does not say who wrote a line.
    fn attributed(&self, mut source: Source, path: &str) -> Result<Source> {
        let ws = self.view.ws;
        source.path = matches!(source.sort, Sort::Notes | Sort::Agent).then(|| path.to_owned());
        let is_committed = (ws.is_split() || ws.options.has_remote)
            && !source.candidates.is_empty()
            && ws.is_in_git(path)?;
        Ok(if is_committed {
            source.of_repository()
        } else {
            source
        })
    }
}

/// With no model to curate, only the agent can save what the strict rule misses.
const INVITATION: &str = "Save a lasting rule or a hard-won fix with memwit's `remember`.\n";

/// Beside a ledger, the other sources are sure of one part in this many of the budget.
const NOTES_PART: usize = 3;

pub fn context(ws: &Workspace, request: &ContextRequest) -> Result<Briefing> {
    let mut request = request.clone();
    if request.handover && request.session.is_none() {
        ws.require()?;
        request.session = Some(handover::newest_session(ws)?.to_string());
    }
    let request = &request;
    let whole = room(ws, request);
    let is_for_agent = request.for_client || ws.options.tools.is_some();
    let can_save = is_for_agent && request.has_tool(ws, "remember");
    let closing = if can_save && ws.host().model().is_none() {
        INVITATION
    } else {
        ""
    };
    let (sources, is_behind) = gather(ws, request, true)?;
    let mut ledger = String::new();
    if let Some(session) = request.session()?.filter(|_| request.handover) {
        let notes = layout::lay_out(&sources, &whole, closing).text.len();
        let bytes = whole.budget - notes.min(whole.budget / NOTES_PART);
        ledger = handover::ledger(ws, &session, request, bytes)?;
    }
    let room = layout::Room {
        budget: whole.budget.saturating_sub(ledger.len()),
        ..whole
    };
    let mut page = layout::lay_out(&sources, &room, closing);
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
    if let Some(session) = request.session.as_ref().filter(|_| !ledger.is_empty()) {
        page.text.push_str(&ledger);
        page.items.push(handover::explained(session, ledger));
    }
    Ok(briefing(page, &whole, request, is_behind))
}

/// Collects the lines of today's briefing that a resumed context has not been `told`.
pub fn news(ws: &Workspace, request: &ContextRequest, told: &BTreeSet<String>) -> Result<Briefing> {
    let room = room(ws, request);
    let (mut sources, is_behind) = gather(ws, request, false)?;
    let today = layout::lay_out(&sources, &room, "").items;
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
            today.iter().any(|item| item.id == id) && !told.contains(&id)
        });
    }
    Ok(briefing(
        layout::lay_out(&sources, &room, ""),
        &room,
        request,
        is_behind,
    ))
}

fn room(ws: &Workspace, request: &ContextRequest) -> layout::Room {
    layout::Room {
        budget: request.budget_or(ws.config.context.budget_bytes),
        earned: ws.config.context.earned_bytes,
        has_recall: request.has_tool(ws, "recall"),
    }
}

fn briefing(page: Page, room: &layout::Room, request: &ContextRequest, maintain: bool) -> Briefing {
    Briefing {
        bytes: page.text.len() as u32,
        content: page.text,
        budget: room.budget as u32,
        omitted: page.omitted as u32,
        maintain,
        ids: page.items.iter().map(|item| item.id.clone()).collect(),
        items: page.items,
        left_out: request.explain.then_some(page.left_out),
    }
}

fn prefetch_gathering(ws: &Workspace, scope: &Scope, session: Option<&Name>) {
    const LONG: u64 = 1 << 20;
    if !ws.reads_ahead() {
        return;
    }
    ws.prefetch_facts(scope, LONG / 4);
    for folder in [Folder::Sessions, Folder::Log, Folder::Notes] {
        ws.prefetch_listing(&scope.folder(folder), false);
    }
    ws.prefetch_listing(&scope.folder(Folder::Search), false);
    ws.prefetch_range(&scope.manifest(), 0, 4 * LONG);
    let small = [
        scope.changes(),
        scope.gone_paths(),
        scope.scratch(),
        paths::GITIGNORE.to_owned(),
        paths::guard(Folder::Sessions),
    ];
    let agent = ws
        .agent
        .iter()
        .flat_map(|agent| [scope.agent_file(agent), scope.private_agent_file(agent)]);
    small
        .into_iter()
        .chain(agent)
        .for_each(|path| ws.prefetch(&path));
    if let Some(session) = session {
        ws.prefetch_tail(&scope.session_file(session), LONG);
    }
}

/// Gathers the briefing's sources. Also returns whether some sessions' cards are left for
/// `maintain` to make.
fn gather(
    ws: &Workspace,
    request: &ContextRequest,
    with_own_session: bool,
) -> Result<(Vec<Source>, bool)> {
    let session = request.session()?;
    ws.require()?;
    let mut gatherers = Vec::new();
    for scope in ws.scopes() {
        prefetch_gathering(ws, &scope, session.as_ref());
        gatherers.push(Gatherer {
            sessions: ws.active_files(&scope)?,
            view: View::of(ws, scope)?,
        });
    }
    let budget = if request.moment.is_some() {
        Budget::CARDS_IN_HOOK
    } else {
        Budget::CARDS
    };
    let mut is_behind = false;
    let mut sources = vec![gatherers[0].global_facts()];
    for gatherer in &gatherers {
        let scope = &gatherer.view.scope;
        sources.push(gatherer.attributed(gatherer.curated_notes(ws), &scope.main_notes())?);
        if let Some(agent) = ws.agent.as_ref().filter(|_| ws.config.agents.enabled) {
            for path in [scope.agent_file(agent), scope.private_agent_file(agent)] {
                let learned = gatherer.agent_memory(ws, agent, &path)?;
                sources.push(gatherer.attributed(learned, &path)?);
            }
        }
        sources.extend(gatherer.facts()?);
        sources.push(gatherer.rollup()?);
    }
    for gatherer in &gatherers {
        let own = session.as_ref().filter(|_| gatherer.view.scope == ws.scope);
        if request.wants(Sort::Cards) {
            let own_file = own.map_or(String::new(), |name| ws.scope.session_file(name));
            let work = search::with_cards(&gatherer.view, budget.except(&own_file), |cards| {
                is_behind |= cards.is_behind();
                gatherer.work(cards, own)
            });
            sources.push(work?);
        }
        let scope = &gatherer.view.scope;
        let today = ws.now().date();
        sources.push(gatherer.attributed(gatherer.daily_notes(ws)?, &scope.daily_notes(&today))?);
        sources.push(gatherer.attributed(gatherer.summaries(own)?, &scope.summaries(&today))?);
        sources.extend(
            own.filter(|_| with_own_session)
                .map(|name| gatherer.own_session(name, request))
                .transpose()?,
        );
    }
    if let Some(query) = request
        .query
        .as_deref()
        .filter(|_| request.wants(Sort::Query))
    {
        sources.push(found::hits(&gatherers, query, room(ws, request).budget)?);
    }
    sources.retain(|source| request.wants(source.sort));
    Ok((sources, is_behind))
}
