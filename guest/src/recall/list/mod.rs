//! The `list` export: the facts in force, or the cards of sessions or commits, newest first.

mod cards;
mod facts;
mod forgotten;
mod request;
mod suggestions;

use std::cmp::Reverse;

pub use facts::facts;
use memwit_types::{ListKind, ListRequest, Listed, Listing};
use request::Request;

use crate::base::error::Result;
use crate::base::name::session_name;
use crate::base::text::{clean, one_line, shorten};
use crate::base::time::Timestamp;
use crate::memory::commit;
use crate::memory::event::EventKind;
use crate::memory::session::Session;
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
        ListKind::Forgotten => page_of(forgotten::forgotten(&View::open(ws)?)?, &request),
        ListKind::Commit => page_of(commits(&views, &request)?, &request),
    };
    let end = request.skipped.saturating_add(request.limit);
    Ok(Listing {
        items,
        cursor: (total > end).then(|| end.to_string()),
        total: total as u32,
    })
}

/// Quotes the start of a session's first prompt, for a card that has no whole sentence to show.
fn opening(view: &View, session: &str) -> Result<Option<String>> {
    const CHARS: usize = 160;
    let session = Session::of(view.ws, &view.scope, &session_name(session))?;
    let mut prompt = None;
    view.each_event(&session, 0, |event, _| {
        prompt = Some(event.text).filter(|_| event.kind == EventKind::User);
        prompt.is_none()
    })?;
    let start = |text: String| shorten(&one_line(&clean(&text)), CHARS);
    Ok(prompt.map(|text| format!("Began with \"{}\"", start(text))))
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

fn commits(views: &[View], request: &Request) -> Result<Vec<Listed>> {
    let mut listed = Vec::new();
    for view in views {
        for commit in commit::newest(view, usize::MAX)? {
            if request.keeps_files(commit.files.iter().map(String::as_str)) {
                let line = commit.line(view.ws);
                listed.push(self::listed(commit.hash, line, commit.at));
            }
        }
    }
    Ok(listed)
}
