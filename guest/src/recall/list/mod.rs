//! The `list` export: the facts in force, or the cards of sessions or commits, newest first.

mod cards;
mod facts;
mod listed;
mod request;
mod suggestions;

use std::cmp::Reverse;

pub use facts::facts;
pub use listed::Listed;
use request::{Kind, Request};
use serde::Serialize;

use crate::base::error::Result;
use crate::memory::commit;
use crate::memory::view::View;
use crate::storage::workspace::Workspace;

#[derive(Debug, Serialize)]
pub struct Listing {
    pub items: Vec<Listed>,
    /// This gives the next page, if there is one.
    pub cursor: Option<String>,
    /// This counts the items of all pages.
    pub total: usize,
}

pub fn list(ws: &Workspace, request: &str) -> Result<Listing> {
    let request = Request::parse(ws, request)?;
    ws.require()?;
    let mut views = Vec::new();
    for scope in ws.scopes() {
        views.push(View::of(ws, scope)?);
    }
    let (items, total) = match request.kind {
        Kind::Session => cards::page(&views, &request)?,
        Kind::Fact => page_of(facts(&views)?, &request),
        Kind::Suggestion => page_of(suggestions::suggestions(&views[0])?, &request),
        Kind::Commit => page_of(commits(&views)?, &request),
    };
    let end = request.skipped.saturating_add(request.limit);
    Ok(Listing {
        items,
        cursor: (total > end).then(|| end.to_string()),
        total,
    })
}

fn page_of(mut all: Vec<Listed>, request: &Request) -> (Vec<Listed>, usize) {
    all.retain(|item| request.keeps(item));
    all.sort_by_key(|item| Reverse(item.at));
    let total = all.len();
    (request.page(all).collect(), total)
}

fn commits(views: &[View]) -> Result<Vec<Listed>> {
    let mut listed = Vec::new();
    for view in views {
        for commit in commit::newest(view, usize::MAX)? {
            listed.push(Listed::new(
                commit.hash.clone(),
                commit.line(view.ws),
                commit.at,
            ));
        }
    }
    Ok(listed)
}
