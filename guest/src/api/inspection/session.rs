//! Reading a session back, with what was saved of it and what it was told.

use memwit_types::{
    ChatMessage, Injection, RecordedEvent, Role, SessionForm, SessionPage, SessionRequest, Told,
};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::base::name::{Name, session_name};
use crate::base::text::{clean, comparable, quote};
use crate::jobs::flush;
use crate::memory::card::Card;
use crate::memory::event::{Event, EventKind};
use crate::memory::session::Session;
use crate::memory::view::View;
use crate::recall::locate;
use crate::recall::moment::{self};
use crate::recall::search::{self, Budget};
use crate::storage::workspace::Workspace;

const EVENTS: u64 = 200;
/// A page ends early once its texts have this size.
const PAGE_BYTES: usize = 2 << 20;
/// How many lines to show before the one that a fact was made from.
const LEAD_LINES: u64 = 10;
const INJECTIONS: usize = 100;

/// The event is cleaned again, since another program may have written the file.
pub fn recorded_event(view: &View, event: Event, line: u64) -> RecordedEvent {
    RecordedEvent {
        line: line + 1,
        id: view.scope.id(&event.text).into(),
        kind: clean(&event.kind.to_string()),
        text: clean(&event.text),
        detail: event.detail.as_deref().map(clean),
        at: event.at.into(),
        status: event.status.map(|status| clean(&status.to_string())),
        agent: event.agent.as_deref().map(clean),
    }
}

pub fn read_session(ws: &Workspace, typed: &str, request: SessionRequest) -> Result<SessionPage> {
    let limit = request.limit.unwrap_or(EVENTS);
    if limit == 0 {
        return Err(Error::input("the limit is 0; ask for 1 event or more"));
    }
    ws.require()?;
    let (view, name) = find(ws, typed)?;
    let session = Session::of(ws, &view.scope, &name)?;
    let around = request.around.as_deref().map(Id::parse).transpose()?;
    let quoted = around
        .map(|id| line_of(&view, &session, &id))
        .transpose()?
        .flatten();
    let lead = quoted.map(|line| line.saturating_sub(LEAD_LINES.min(limit / 2)));
    let mut page = SessionPage {
        session: name.to_string(),
        total: session.end().line,
        quoted: quoted.map(|line| line + 1),
        injections: injections(&view, &name)?,
        ..SessionPage::default()
    };
    let mut bytes = 0;
    let from = request.from.or(lead).unwrap_or(0);
    view.each_event(&session, from, |event, start| {
        if page.events.len() as u64 == limit || bytes >= PAGE_BYTES {
            page.next = Some(start.line);
        } else {
            bytes += event.text.len();
            page.events.push(recorded_event(&view, event, start.line));
        }
        page.next.is_none()
    })?;
    page.messages = (request.form == Some(SessionForm::Messages)).then(|| messages(&page.events));
    if request.from.is_none() {
        page.snapshots = flush::snapshots_of(ws, &view.scope, &name, &session)?;
        page.subagents = search::with_cards(&view, Budget::CARDS, |cards| {
            let subagents = cards.subagents(&name);
            Ok(subagents.map(|source| source.name().to_string()).collect())
        })?;
    }
    Ok(page)
}

fn find<'w>(ws: &'w Workspace<'w>, typed: &str) -> Result<(View<'w>, Name)> {
    for scope in ws.scopes().into_iter().rev() {
        if let Some(name) = locate::session(ws, &scope, typed)? {
            return Ok((View::of_record(ws, scope)?, name));
        }
    }
    let message = format!(
        "no session is called {}; `list` of the kind session shows them",
        quote(typed)
    );
    Err(Error::new(ErrorKind::NotFound, message))
}

fn messages(events: &[RecordedEvent]) -> Vec<ChatMessage> {
    let message = |event: &RecordedEvent| {
        let role = match EventKind::from(&*event.kind) {
            EventKind::User => Role::User,
            EventKind::Assistant => Role::Assistant,
            _ => return None,
        };
        let content = event.text.clone();
        Some(ChatMessage { role, content })
    };
    events.iter().filter_map(message).collect()
}

/// Finds the line of the event with this ID, or of the one that the fact with this ID quotes.
fn line_of(view: &View, session: &Session, id: &Id) -> Result<Option<u64>> {
    let facts = view.log.lines_about(id)?;
    let mut found = None;
    view.each_event(session, 0, |event, start| {
        let said_then = facts
            .iter()
            .filter(|fact| fact.id == *id && fact.at == event.at);
        let mut quotes = said_then.filter_map(|fact| fact.quote());
        // A rule in a list has the list's lead-in before it, which the event has elsewhere.
        let is_quoted = |quote: &str| {
            let own = quote.rsplit(": ").next().unwrap_or(quote);
            comparable(&event.text).contains(&comparable(own))
        };
        if quotes.any(is_quoted) || view.scope.id(&event.text) == *id {
            found = Some(start.line);
        }
        found.is_none()
    })?;
    Ok(found)
}

fn injections(view: &View, name: &Name) -> Result<Vec<Injection>> {
    let mut noted = moment::injections(view.ws, &view.scope, name)?;
    noted.retain(|injection| injection.bytes > 0);
    let mut injected = Vec::new();
    for injection in noted.split_off(noted.len().saturating_sub(INJECTIONS)) {
        let mut items: Vec<Told> = Vec::new();
        for id in injection.ids {
            if items.iter().all(|item| item.id != id) {
                items.push(Told {
                    text: told_text(view, &id)?,
                    id,
                });
            }
        }
        injected.push(Injection {
            at: injection.at.into(),
            moment: injection.moment,
            bytes: injection.bytes as u32,
            items,
        });
    }
    Ok(injected)
}

fn told_text(view: &View, id: &str) -> Result<Option<String>> {
    if let Some(id) = Id::parse(id).ok().filter(|_| id.starts_with('#')) {
        let fact = view.facts(Vec::from_iter(view.log.latest(&id)?)).pop();
        return Ok(fact.map(|fact| fact.text));
    }
    let subject = Card::of_opening(view, &session_name(id))?.subject(view);
    Ok(subject.as_deref().map(clean))
}
