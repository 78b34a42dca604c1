//! A forked session starts with its parent's context, and so with all that its parent was told.

use crate::base::error::Result;
use crate::base::host::Condition;
use crate::base::name::Name;
use crate::clients::Payload;
use crate::memory::event::{Event, EventKind};
use crate::memory::session::{self, Session};
use crate::storage::layout::Folder;
use crate::storage::workspace::Workspace;

/// The client counts whole seconds, and a hook records a reply a moment after it.
const NEAR_MS: u64 = 3_000;
const MOST_OPENED: usize = 16;
const NOTE_BYTES: usize = 4 << 20;

/// Copies to a fork its parent's record of what was told, and returns whether it did. The parent is
/// the one session that ends with a reply at the time which the client names. With none or several,
/// a briefing that comes twice is better than one that is missing.
pub fn inherit(ws: &Workspace, payload: &Payload) -> Result<bool> {
    let Some(at) = payload.forked_at(ws.now()) else {
        return Ok(false);
    };
    let is_that_reply = |last: &Event| {
        last.kind == EventKind::Assistant && last.at.millis().abs_diff(at) <= NEAR_MS
    };
    let files = ws.list(&ws.scope.folder(Folder::Sessions), false)?;
    let mut since = session::among(&files);
    since.retain(|(_, file)| file.modified >= at.saturating_sub_unsigned(NEAR_MS));
    let mut parents = Vec::new();
    for (stem, _) in since.into_iter().take(MOST_OPENED) {
        let name = Name::from_stem(stem);
        if Session::open(ws, &name)?.ends_with(is_that_reply)? {
            parents.push(name);
        }
    }
    let [parent] = &parents[..] else {
        return Ok(false);
    };
    let Some((note, _)) = ws.read_whole(&ws.scope.injections(parent), NOTE_BYTES)? else {
        return Ok(false);
    };
    let own = ws.scope.injections(&payload.session);
    Ok(ws.host().append(&own, &note, &Condition::Always).is_ok())
}
