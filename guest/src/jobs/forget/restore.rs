//! Undoing a plain `forget`.

use memwit_types::{RestoreRequest, Restored};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::memory::log::{Log, NewMemory, Op, Side};
use crate::memory::retired::Reach;
use crate::storage::workspace::Workspace;

/// Brings back all of the facts and notes, or if one cannot come back, none.
pub fn restore(ws: &Workspace, request: RestoreRequest) -> Result<Restored> {
    if request.ids.is_empty() {
        return Err(Error::input(
            "nothing was named; give the IDs that were forgotten",
        ));
    }
    ws.require()?;
    let _lock = ws.lock()?;
    let mut log = Log::open(ws)?;
    let mut ids = Vec::new();
    for typed in &request.ids {
        let id = Id::parse(typed)?;
        if log.latest(&id)?.is_none() {
            bring_back(&mut log, &id)?;
        }
        ids.push(id.to_string());
    }
    log.commit().map(|()| Restored { ids })
}

fn bring_back(log: &mut Log, id: &Id) -> Result<()> {
    let mut lines = log.lines_about(id)?;
    lines.retain(|line| line.id == *id && !line.text.is_empty());
    lines.sort_by_key(|line| line.at);
    let fact = lines.iter().rfind(|line| line.op == Op::Add);
    let note = lines
        .last()
        .filter(|tombstone| tombstone.source == Some(Reach::Statement.to_string()));
    let Some(model) = fact.or(note) else {
        let message = format!(
            "{id} is no forgotten fact or note; what was purged, and an event, cannot be restored"
        );
        return Err(Error::new(ErrorKind::NotFound, message));
    };
    let was_shared = lines.iter().any(|line| line.side == Side::Shared);
    log.add(NewMemory {
        text: model.text.clone(),
        source: fact.and_then(|fact| fact.source.clone()),
        reference: model.reference.clone(),
        provenance: model.provenance.clone(),
        revive: true,
        side: model.side,
        ..NewMemory::default()
    })?;
    if let Some(fact) = log
        .latest(id)?
        .filter(|fact| was_shared && fact.side == Side::Private)
    {
        log.share(fact)?;
    }
    log.pin(id, model.pinned == Some(true)).map(drop)
}
