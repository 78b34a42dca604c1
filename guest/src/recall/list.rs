//! The `list` export: the facts in force, or the cards of sessions or commits, newest first.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::id::Id;
use crate::base::json::json_argument;

use crate::base::time::Timestamp;
use crate::memory::card::deck::{self, Deck};
use crate::memory::card::{Card, answers_to};
use crate::memory::commit;
use crate::memory::fact::Origin;
use crate::memory::log::LogLine;
use crate::memory::view::View;
use crate::storage::input;
use crate::storage::layout::{FileKind, Folder};
use crate::storage::workspace::Workspace;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    #[default]
    Fact,
    Session,
    Commit,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    kind: Kind,
    limit: Option<usize>,
    cursor: Option<String>,
    origin: Option<String>,
    session: Option<String>,
    branch: Option<String>,
}

/// This is a fact, or a session's card in one line.
#[derive(Debug, Serialize)]
pub struct Listed {
    /// A card has its session's name here, or its commit's hash.
    pub id: String,
    pub text: String,
    pub at: Timestamp,
    pub origin: Option<Origin>,
    pub quote: Option<String>,
    pub session: Option<String>,
    pub folder: Option<String>,
    pub branch: Option<String>,
    pub pinned: bool,
    /// This says whether it is in a file that the workspace shares through git.
    pub shared: bool,
}

#[derive(Debug, Serialize)]
pub struct Listing {
    pub items: Vec<Listed>,
    /// This gives the next page, if there is one.
    pub cursor: Option<String>,
}

impl Listed {
    fn new(id: String, text: String, at: Timestamp) -> Self {
        Self {
            id,
            text,
            at,
            origin: None,
            quote: None,
            session: None,
            folder: None,
            branch: None,
            pinned: false,
            shared: false,
        }
    }

    fn of_fact(fact: LogLine, shared: &BTreeSet<Id>) -> Self {
        let origin = fact.origin();
        let label =
            |label: Option<String>| input::label("a label", label.as_deref()).ok().flatten();
        Self {
            origin,
            quote: fact.quote().map(str::to_owned),
            session: label(fact.provenance.session),
            folder: label(fact.provenance.folder),
            branch: label(fact.provenance.branch),
            pinned: fact.pinned == Some(true),
            shared: shared.contains(&fact.id),
            ..Self::new(fact.id.to_string(), fact.text, fact.at)
        }
    }

    fn of_card(view: &View, card: Card) -> Self {
        let listed = Self::new(card.session.clone(), card.line(view), card.ended);
        Self {
            session: Some(card.session),
            branch: card.branch,
            ..listed
        }
    }
}

fn facts(view: &View) -> Result<Vec<Listed>> {
    let shared = view.log.shared_ids()?;
    let mut facts: Vec<Listed> = view
        .facts(view.log.all()?)
        .into_iter()
        .map(|fact| Listed::of_fact(fact, &shared))
        .collect();
    let notes = view.ws.read_text(&view.scope.main_notes())?;
    let modified = view
        .ws
        .local(notes.entry.as_ref().map_or(0, |entry| entry.modified));
    let logged: BTreeSet<String> = facts.iter().map(|fact| fact.id.clone()).collect();
    for item in view.items(FileKind::Notes, notes.text()).into_iter().rev() {
        let note = Listed::new(item.id(&view.scope).to_string(), item.text, modified);
        if !logged.contains(&note.id) {
            facts.push(Listed {
                origin: Some(Origin::Stated),
                shared: view.scope.user().is_none(),
                ..note
            });
        }
    }
    Ok(facts)
}

/// Gives the newest cards that are `wanted`, at least `count` of them if there are so many.
fn cards(view: &View, wanted: impl Fn(&Listed) -> bool, count: usize) -> Result<Vec<Listed>> {
    let deck = Deck::open(
        view,
        &view.ws.list(&view.scope.folder(Folder::Sessions), false)?,
        u64::MAX,
    )?;
    let older = deck.older.iter().map(|name| deck::card_of(view, name));
    let listed = deck
        .cards
        .into_iter()
        .map(Ok)
        .chain(older)
        .map(|card| card.map(|card| Listed::of_card(view, card)));
    listed
        .filter(|listed| listed.as_ref().map_or(true, &wanted))
        .take(count)
        .collect()
}

pub fn list(ws: &Workspace, request: &str) -> Result<Listing> {
    let request: Request = json_argument("request", request)?;
    let limit = request.limit.unwrap_or(50);
    if limit == 0 {
        return Err(Error::input("the limit is 0; ask for 1 item or more"));
    }
    let skipped = request.cursor.as_deref().map_or(Ok(0), str::parse::<usize>);
    let skipped = skipped.map_err(|_| {
        Error::input("the cursor is not one that `list` returned; start again without one")
    })?;
    let origin = request.origin.as_deref().map(Origin::named).transpose()?;
    ws.require()?;
    let wanted = |item: &Listed| {
        let is_of_session = |start: &String| {
            item.session
                .as_ref()
                .is_some_and(|session| answers_to(session, start))
        };
        origin.is_none_or(|origin| item.origin == Some(origin))
            && request.session.as_ref().is_none_or(is_of_session)
            && (request.branch.is_none() || item.branch == request.branch)
    };
    let end = skipped.saturating_add(limit);
    let mut items = Vec::new();
    for scope in ws.scopes() {
        let view = View::of(ws, scope)?;
        match request.kind {
            Kind::Fact => items.extend(facts(&view)?.into_iter().filter(wanted)),
            Kind::Commit => {
                let commits = commit::newest(&view, end.saturating_add(1))?.into_iter();
                let listed = commits
                    .map(|commit| Listed::new(commit.hash.clone(), commit.line(ws), commit.at));
                items.extend(listed.filter(wanted));
            }
            Kind::Session => items.extend(cards(&view, wanted, end.saturating_add(1))?),
        }
    }
    items.sort_by_key(|item| Reverse(item.at));
    let cursor = (items.len() > end).then(|| end.to_string());
    Ok(Listing {
        items: items.into_iter().skip(skipped).take(limit).collect(),
        cursor,
    })
}
