//! Undoing a plain `forget`.

use memwit_types::{RestoreRequest, Restored};

use crate::base::advice::REMEMBER;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::memory::log::{Log, NewMemory, Side};
use crate::memory::retired::restorable;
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
        if log.latest(&id)?.is_none() && !log.restore(&id)? {
            bring_back_note(&mut log, &id)?;
        }
        if let Some(lapse) = log
            .latest(&id)?
            .and_then(|it| it.provenance.lapse(ws.now()))
        {
            ws.warn(format!(
                "{id} {lapse}, so it is not told; {REMEMBER} with its text renews it"
            ));
        }
        ids.push(id.to_string());
    }
    log.commit().map(|()| Restored { ids })
}

fn bring_back_note(log: &mut Log, id: &Id) -> Result<()> {
    let lines = log.lines_about(id)?;
    let Some(note) = restorable(id, &lines) else {
        let message = format!(
            "{id} is no forgotten fact or note; what was purged, and an event, cannot be restored"
        );
        return Err(Error::new(ErrorKind::NotFound, message));
    };
    let was_shared = lines.iter().any(|line| line.side == Side::Shared);
    let memory = NewMemory {
        text: note.text.clone(),
        revive: true,
        side: if was_shared {
            Side::Shared
        } else {
            Side::Private
        },
        ..NewMemory::default()
    };
    log.add(memory).map(drop)
}
