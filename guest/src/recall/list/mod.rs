//! The `list` export: the facts in force, or the cards of sessions or commits, newest first.

mod cards;
mod facts;
mod request;
mod suggestions;

use std::cmp::Reverse;

pub use facts::facts;
use memwit_types::{ListKind, ListRequest, Listed, Listing};
use request::Request;

use crate::base::error::Result;
use crate::base::time::Timestamp;
use crate::memory::commit;
use crate::memory::view::View;
use crate::storage::workspace::Workspace;

pub fn list(ws: &Workspace, request: ListRequest) -> Result<Listing> {
    let request = Request::parse(ws, request)?;
    ws.require()?;
    let mut views = Vec::new();
    for scope in ws.scopes() {
        views.push(View::of(ws, scope)?);
    }
    let (items, total) = match request.kind {
        ListKind::Session => cards::page(&views, &request)?,
        ListKind::Fact => page_of(facts(&views)?, &request),
        ListKind::Suggestion => page_of(suggestions::suggestions(&views[0])?, &request),
        ListKind::Commit => page_of(commits(&views)?, &request),
    };
    let end = request.skipped.saturating_add(request.limit);
    Ok(Listing {
        items,
        cursor: (total > end).then(|| end.to_string()),
        total: total as u32,
    })
}

fn listed(id: String, text: String, at: Timestamp) -> Listed {
    Listed {
        id,
        text,
        at: at.into(),
        ..Listed::default()
    }
}

fn page_of(mut all: Vec<Listed>, request: &Request) -> (Vec<Listed>, usize) {
    all.retain(|item| request.keeps(item));
    all.sort_by_cached_key(|item| Reverse(Timestamp::of_answer(&item.at)));
    let total = all.len();
    (request.page(all).collect(), total)
}

fn commits(views: &[View]) -> Result<Vec<Listed>> {
    let mut listed = Vec::new();
    for view in views {
        for commit in commit::newest(view, usize::MAX)? {
            listed.push(self::listed(
                commit.hash.clone(),
                commit.line(view.ws),
                commit.at,
            ));
        }
    }
    Ok(listed)
}
