//! Recall: ranked search of everything in the workspace, with no model. `docs/recall.md` describes it.

mod copy;
mod dates;
mod english;
mod facts;
mod index;
mod passage;
mod query;
mod rank;
mod ranking;
mod record;
mod show;
mod terms;

use std::collections::BTreeSet;

use facts::{Fact, Facts};
pub use index::damaged;
use index::{Index, Key, Tried};
use query::{Query, Request};
use ranking::Ranking;
use serde::Serialize;
pub use show::{Shown, show};

use crate::id::Id;
use crate::items::Role;
use crate::time::Instant;
use crate::{Result, Workspace};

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

/// Where an item lives and where it came from.
#[derive(Debug, Serialize)]
pub struct Place {
    pub path: String,
    pub line: Option<u64>,
    pub at: Instant,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// An event's kind, or `memory`, `note`, `learning`, `snapshot` or `summary`.
    pub kind: String,
    pub session: Option<String>,
    pub agent: Option<String>,
}

impl Place {
    fn of(facts: &Facts, fact: &Fact) -> Tried<Self> {
        let kind = match fact.source.role {
            Role::Session => fact.record.kind.as_deref().unwrap_or_default(),
            Role::Log => "memory",
            Role::Notes | Role::Raw => "note",
            Role::Agent => "learning",
            Role::Snapshot => "snapshot",
            Role::Summary | Role::Compaction => "summary",
        };
        Ok(Self {
            path: fact.source.entry.path.clone(),
            line: Some(fact.record.line).filter(|&line| line > 0),
            at: facts.at(fact)?,
            reference: fact.record.reference.clone(),
            kind: kind.to_owned(),
            session: fact.source.session().map(|name| name.to_string()),
            agent: fact.record.agent.clone(),
        })
    }
}

pub fn recall(ws: &Workspace, query: &str, request: &str) -> Result<Found> {
    let request = Request::parse(ws, request)?;
    ws.require()?;
    let query = Query::new(ws, query);
    Ok(Found { hits: index::with(ws, |index| hits(index, &query, &request))? })
}

/// The best hits for a prompt, with passages of about `bytes` at most.
pub fn best(ws: &Workspace, query: &str, bytes: usize) -> Result<Vec<Hit>> {
    let query = Query::new(ws, query);
    let mut request = Request::parse(ws, "")?;
    request.passage_bytes = bytes;
    index::with(ws, |index| hits(index, &query, &request))
}

fn hits(index: &Index, query: &Query, request: &Request) -> Tried<Vec<Hit>> {
    let allowed = request.allowed(index)?;
    let is_allowed = |item: u32| allowed.as_ref().is_none_or(|allowed| allowed[item as usize]);
    let mut ranking = Ranking::new(index, rank::scores(index, query, allowed.as_deref())?);
    let facts = Facts::new(index)?;
    let mut hits = Vec::new();
    let mut told = BTreeSet::new();
    let mut hidden = BTreeSet::new();
    while hits.len() < request.limit
        && let Some((score, item)) = ranking.next()?
    {
        let fingerprint = index.fingerprint(item)?;
        let source = index.source(item);
        // Whether a text is hidden depends on the sort of file that it is in, and on whose that is.
        let sort = fingerprint << 8 | (source.role as u64) << 1 | u64::from(source.scope.user().is_some());
        if told.contains(&fingerprint) || hidden.contains(&sort) {
            continue;
        }
        let Some(fact) = facts.get(item)? else {
            hidden.insert(sort);
            continue;
        };
        // What matched may be the very words that were taken out, of it or of its question.
        if (fact.is_abridged || facts.follows_forgotten(&fact)?) && !query.is_in(&fact.record.whole()) {
            continue;
        }
        let fact = facts.original(&fact, &is_allowed)?.unwrap_or(fact);
        let fact = latest_word(&facts, &fact, query, &is_allowed)?.unwrap_or(fact);
        if told.insert(index.fingerprint(fact.item)?) {
            hits.push(Hit {
                text: passage::passage(fact.record.whole(), query, request.passage_bytes),
                score: (f64::from(score) * 1e4).round() / 1e4,
                place: Place::of(&facts, &fact)?,
                id: fact.id,
            });
        }
        told.insert(fingerprint);
    }
    Ok(hits)
}

/// A question's answer, or an entity's latest value, unless the query asked for this very one.
fn latest_word<'i>(
    facts: &Facts<'i>,
    fact: &Fact,
    query: &Query,
    allowed: &dyn Fn(u32) -> bool,
) -> Tried<Option<Fact<'i>>> {
    if !matches!(fact.record.kind.as_deref(), Some("question" | "entity"))
        || fact.record.detail.as_ref().is_some_and(|detail| query.is_in(detail))
    {
        return Ok(None);
    }
    let mut same = facts.index.items(&Key::Id(fact.id.clone()))?;
    same.retain(|&item| allowed(item));
    facts.foremost(&same, &|other| other.source.role == Role::Session && other.record.detail.is_some())
}
