//! What a chat's model is told: one text for the whole session, and a note with a user's message.

use memwit_types::ContextRequest;

use super::explain::Sort;
use super::{Asked, gather, layout, room};
use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::text::comparable;
use crate::storage::workspace::Workspace;

/// The list holds the session itself, so that is left out.
pub fn for_system(ws: &Workspace, session: &Name, request: &ContextRequest) -> Result<String> {
    let request = ContextRequest {
        session: Some(session.to_string()),
        ..request.clone()
    };
    let (sources, _) = gather(ws, &request, false)?;
    Ok(layout::lay_out(&sources, &room(ws, &request), "").text)
}

/// Renders the hits for `words` that `known` neither says nor cites.
pub fn for_message(
    ws: &Workspace,
    words: &str,
    known: &str,
    request: &ContextRequest,
) -> Result<String> {
    if words.is_empty() || !request.wants(Sort::Query) {
        return Ok(String::new());
    }
    let request = ContextRequest {
        query: Some(words.to_owned()),
        sources: Some(vec![Sort::Query.source()]),
        ..request.clone()
    };
    let (mut sources, _) = gather(ws, &request, false)?;
    let said = comparable(known);
    for source in &mut sources {
        let scope = &source.scope;
        let is_known = |hit: &layout::Candidate| hit.is_in(&said) || known.contains(&hit.id(scope));
        source.candidates.retain(|hit| !is_known(hit));
    }
    // A note stays in the list for good, so it is as small as a hook's.
    let mut room = room(ws, &request);
    room.budget = room.budget.min(ws.config.context.prompt_bytes);
    let page = layout::lay_out(&sources, &room, "");
    Ok(if page.items.is_empty() {
        String::new()
    } else {
        page.text
    })
}
