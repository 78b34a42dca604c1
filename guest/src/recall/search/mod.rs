//! Recall: ranked search of everything in the workspace, with no model. `docs/recall.md` describes
//! it.

mod dates;
mod english;

mod index;
mod passage;
mod query;
mod record;
mod score;
mod show;
mod terms;
mod top_k;
mod visible;

use std::collections::BTreeSet;

pub use index::damaged;
use index::{Index, Key, Tried};
use query::{Query, Request};
use serde::Serialize;
pub use show::{Shown, show};
use top_k::TopK;
use visible::{VisibleItem, VisibleItems};

use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::time::Timestamp;
use crate::memory::event::EventKind;
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;

#[derive(Debug, Serialize)]
pub struct Found {
    pub hits: Vec<Hit>,
}

#[derive(Debug, Serialize)]
pub struct Hit {
    pub id: Id,
    /// With its detail. Of a long one, the passage that matches best.
    pub text: String,
    pub score: f64,
    #[serde(flatten)]
    pub place: Place,
}

/// This says where an item lives and where it came from.
#[derive(Debug, Serialize)]
pub struct Place {
    pub path: String,
    pub line: Option<u64>,
    pub at: Timestamp,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// This is an event's kind, or `memory`, `note`, `learning`, `snapshot` or `summary`.
    pub kind: String,
    pub session: Option<String>,
    pub agent: Option<String>,
}

impl Place {
    pub fn new(path: String, at: Timestamp, kind: &str, session: Option<String>) -> Self {
        Self {
            path,
            line: None,
            at,
            reference: None,
            kind: kind.to_owned(),
            session,
            agent: None,
        }
    }
    fn of(visible: &VisibleItems, hit: &VisibleItem) -> Tried<Self> {
        let kind = match hit.source.kind {
            FileKind::Session => &hit.record.kind.clone().unwrap_or_default().to_string(),
            FileKind::Commits => "commit",
            FileKind::Log => "memory",
            FileKind::Notes | FileKind::Scratch => "note",
            FileKind::Agent => "learning",
            FileKind::Snapshot => "snapshot",
            FileKind::Summary | FileKind::Rollup => "summary",
        };
        Ok(Self {
            path: hit.source.entry.path.clone(),
            line: Some(hit.record.line).filter(|&line| line > 0),
            at: visible.at(hit)?,
            reference: hit.record.reference.clone(),
            kind: kind.to_owned(),
            session: hit
                .source
                .session()
                .map(|name| name.to_string())
                .or(hit.record.session.clone()),
            agent: hit.record.agent.clone(),
        })
    }
}

pub fn recall(ws: &Workspace, query: &str, request: &str) -> Result<Found> {
    let request = Request::parse(ws, request)?;
    ws.require()?;
    let query = Query::new(ws, query);
    Ok(Found {
        hits: index::with(ws, |index| hits(index, &query, &request))?,
    })
}

/// Gives the best hits for a prompt, with passages of about `bytes` at most.
pub fn best(ws: &Workspace, query: &str, bytes: usize) -> Result<Vec<Hit>> {
    let query = Query::new(ws, query);
    let mut request = Request::parse(ws, "")?;
    request.passage_bytes = bytes;
    index::with(ws, |index| hits(index, &query, &request))
}

fn hits(index: &Index, query: &Query, request: &Request) -> Tried<Vec<Hit>> {
    let allowed = request.allowed(index)?;
    let is_allowed = |item: u32| {
        allowed
            .as_ref()
            .is_none_or(|allowed| allowed[item as usize])
    };
    let mut ranking = TopK::new(index, score::scores(index, query, allowed.as_deref())?);
    let visible = VisibleItems::new(index)?;
    let mut hits = Vec::new();
    let mut told = BTreeSet::new();
    let mut hidden = BTreeSet::new();
    while hits.len() < request.limit
        && let Some(top_k::Scored { score, item }) = ranking.next()?
    {
        let fingerprint = index.fingerprint(item)?;
        let source = index.source(item);
        // Whether a text is hidden depends on the sort of file that it is in, and on whose that is.
        let sort = (fingerprint, source.kind, source.scope.user().is_some());
        if told.contains(&fingerprint) || hidden.contains(&sort) {
            continue;
        }
        let Some(hit) = visible.get(item)? else {
            hidden.insert(sort);
            continue;
        };
        // What matched may be the very words that were taken out, of it or of its question.
        if (hit.is_abridged || visible.follows_forgotten(&hit)?)
            && !query.is_in(&hit.record.whole())
        {
            continue;
        }
        let hit = visible.original(&hit, &is_allowed)?.unwrap_or(hit);
        let hit = latest_word(&visible, &hit, query, &is_allowed)?.unwrap_or(hit);
        if told.insert(index.fingerprint(hit.item)?) {
            hits.push(Hit {
                text: passage::passage(hit.record.whole(), query, request.passage_bytes),
                score: (f64::from(score) * 1e4).round() / 1e4,
                place: Place::of(&visible, &hit)?,
                id: hit.id,
            });
        }
        told.insert(fingerprint);
    }
    Ok(hits)
}

/// Gives a question's answer, or an entity's latest value, unless the query asked for this very
/// one.
fn latest_word<'i>(
    visible: &VisibleItems<'i>,
    hit: &VisibleItem,
    query: &Query,
    allowed: &dyn Fn(u32) -> bool,
) -> Tried<Option<VisibleItem<'i>>> {
    if !matches!(
        hit.record.kind,
        Some(EventKind::Question | EventKind::Entity)
    ) || hit
        .record
        .detail
        .as_ref()
        .is_some_and(|detail| query.is_in(detail))
    {
        return Ok(None);
    }
    let mut same = visible.index.items(&Key::Id(hit.id.clone()))?;
    same.retain(|&item| allowed(item));
    visible.foremost(&same, &|other| {
        other.source.kind == FileKind::Session && other.record.detail.is_some()
    })
}
