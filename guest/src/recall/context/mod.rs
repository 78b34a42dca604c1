//! What the next prompt should carry. The parts that change least come first, and nothing depends on
//! the clock, so that the same state gives the same bytes.

mod layout;
mod sessions;
mod stored;

use layout::{Candidate, Source};
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::name::Name;
use crate::memory::view::View;
use crate::recall::search;
use crate::storage::layout::Folder;
use crate::storage::workspace::Workspace;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Request {
    pub session: Option<String>,
    pub query: Option<String>,
    /// In bytes.
    pub budget: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct Briefing {
    pub content: String,
    pub bytes: usize,
    pub budget: usize,
    /// The number of items that did not fit.
    pub omitted: usize,
}

/// One scope's memory, as this caller may see it.
struct Gatherer<'w> {
    view: View<'w>,
    /// The listing of `sessions/`, which can be long.
    session_files: Vec<FileInfo>,
}

impl Gatherer<'_> {
    fn source(&self, title: &str, weight: usize, candidates: Vec<Candidate>, rest: String) -> Source {
        let title =
            self.view.scope.user().map_or(title.to_owned(), |user| format!("{title} (of the user {user})"));
        Source { title, weight, candidates, rest }
    }

    fn searchable(&self, title: &str, weight: usize, candidates: Vec<Candidate>) -> Source {
        self.source(title, weight, candidates, "`memwit recall WORDS` finds them".to_owned())
    }
}

pub fn context(ws: &Workspace, request: &Request) -> Result<Briefing> {
    let session = request.session.as_deref().map(|name| Name::new("session", name)).transpose()?;
    let budget =
        request.budget.map_or(ws.config.context.budget_bytes, |budget| budget.min(100_000_000) as usize);
    ws.require()?;
    // Each with its place in the order.
    let mut sources: Vec<(u8, Source)> = Vec::new();
    for scope in ws.scopes() {
        let session_files = ws.list(&scope.folder(Folder::Sessions), false)?;
        let view = Gatherer { view: View::of(ws, scope.clone())?, session_files };
        let own_session = session.as_ref().filter(|_| scope == ws.scope);
        let (summary, newest) = view.log(ws)?;
        sources.push((0, view.curated_notes(ws)));
        sources.extend(
            ws.agent
                .as_ref()
                .filter(|_| ws.config.agents.enabled)
                .map(|agent| (1, view.agent_memory(ws, agent))),
        );
        sources.extend([(2, summary), (3, view.summaries(ws)?), (4, view.daily_notes(ws)?), (5, newest)]);
        sources.push((6, view.uncompressed(ws, own_session)?));
        sources.extend(
            own_session.map(|name| view.own_session(ws, name)).transpose()?.map(|source| (7, source)),
        );
    }
    sources.extend(
        request.query.as_deref().map(|query| hits(ws, query, budget)).transpose()?.map(|hits| (8, hits)),
    );
    sources.sort_by_key(|(place, _)| *place);
    let (content, omitted) = layout::lay_out(sources.into_iter().map(|(_, source)| source).collect(), budget);
    if content.is_empty() && omitted > 0 {
        ws.warn(format!("no item fits in a budget of {budget} bytes; raise it"));
    }
    Ok(Briefing { bytes: content.len(), content, budget, omitted })
}

/// The best hits, each short enough that several fit.
fn hits(ws: &Workspace, query: &str, budget: usize) -> Result<Source> {
    let found = search::best(ws, query, (budget / 10).clamp(200, 2000))?;
    let candidates = found.iter().map(|hit| Candidate::item(None, &hit.text)).collect();
    let rest = "`memwit recall WORDS` finds them".to_owned();
    Ok(Source { title: "Found for the query".to_owned(), weight: 8, candidates, rest })
}
