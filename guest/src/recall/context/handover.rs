//! The ledger of a recorded session, for the agent that goes on with it.

use memwit_types::{BriefingItem, ContextRequest};

use super::explain::Sort;
use crate::base::advice::LIST_SESSIONS;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::name::{Name, session_name};
use crate::base::text::clean;
use crate::memory::card::Card;
use crate::memory::session::Session;
use crate::memory::view::View;
use crate::recall::search::{self, Budget};
use crate::storage::workspace::Workspace;
use crate::summarise::ledger::{Ledger, Room};

/// A client's summary has the gist of a long message, and so it is cut to this.
const BESIDE_A_SUMMARY_CHARS: usize = 700;

/// Finds the newest session of the caller's branch.
pub fn newest_session(ws: &Workspace) -> Result<Name> {
    let branch = &ws.options.branch;
    let card = search::with_cards(&View::open(ws)?, Budget::CARDS, |cards| {
        let is_other = |card: &Card| branch.is_some() && card.branch != *branch;
        cards
            .newest()
            .find(|it| !it.as_ref().is_ok_and(is_other))
            .transpose()
    })?;
    card.map(|card| session_name(&card.session)).ok_or_else(|| {
        let message = format!(
            "this branch has no session to go on with; name one of those that {LIST_SESSIONS} gives"
        );
        Error::new(ErrorKind::NotFound, message)
    })
}

pub fn explained(session: &str, ledger: String) -> BriefingItem {
    BriefingItem {
        id: session.to_owned(),
        text: ledger,
        section: "The conversation so far".to_owned(),
        source: Sort::Session.source(),
        speaker: Sort::Session.speaker(),
        why: Sort::Session.why().to_owned(),
        path: None,
    }
}

/// Renders a session's ledger in at most `bytes`; empty if nothing fits.
pub fn ledger(
    ws: &Workspace,
    session: &Name,
    request: &ContextRequest,
    bytes: usize,
) -> Result<String> {
    let view = View::of_record(ws, ws.scope.clone())?;
    let mut ledger = Ledger::default();
    view.each_event(&Session::open(ws, session)?, 0, |event, _| {
        // A subagent's work is told of by its report.
        if event.parent.is_none() {
            ledger.add(&view.scope, &event);
        }
        true
    })?;
    if request.for_client {
        ledger.beside_a_summary();
    }
    // A person may have edited the file.
    ledger.filter(|text| Some(clean(text)));
    let ledger = ledger.within(&Room {
        size: bytes.saturating_sub(1),
        measure: str::len,
        longest_message: if request.for_client {
            BESIDE_A_SUMMARY_CHARS
        } else {
            bytes
        },
        scope: &view.scope,
    });
    Ok(if ledger.is_empty() {
        String::new()
    } else {
        format!("{ledger}\n")
    })
}
