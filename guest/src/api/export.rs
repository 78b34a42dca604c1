//! The `export-memory` export: all that one scope knows.

use memwit_types::{Document, Exported, ExportedSession, PageRequest};

use super::inspection;
use crate::base::error::Result;
use crate::base::name::Name;
use crate::memory::session::{self, Session};
use crate::memory::view::View;
use crate::recall::list;
use crate::storage::layout::Folder;
use crate::storage::workspace::Workspace;

/// A page ends with the session that takes it past this size.
const PAGE_BYTES: u64 = 8 << 20;

pub fn export_memory(ws: &Workspace, request: PageRequest) -> Result<Exported> {
    let cursor = request.cursor;
    ws.require()?;
    let views = [View::open(ws)?];
    let view = &views[0];
    let mut exported = Exported {
        user: ws.scope.user().map(Name::to_string),
        ..Exported::default()
    };
    if cursor.is_none() {
        exported.facts = list::facts(&views)?;
        exported.facts.retain(|fact| !fact.global);
        for listed in inspection::listing(ws, &ws.scope)? {
            let content = inspection::visible_text(view, &listed.path)?;
            exported.documents.push(Document {
                path: listed.path,
                content,
            });
        }
    }
    let files = ws.list(&ws.scope.folder(Folder::Sessions), false)?;
    let mut sessions = session::among(&files);
    sessions.retain(|(stem, _)| Some(*stem) >= cursor.as_deref());
    sessions.sort_by_key(|(stem, _)| *stem);
    let view = &View::of_record(ws, ws.scope.clone())?;
    let mut bytes = 0;
    for (stem, file) in sessions {
        if bytes >= PAGE_BYTES {
            exported.cursor = Some(stem.to_owned());
            break;
        }
        bytes += file.size;
        let name = Name::from_stem(stem);
        let mut events = Vec::new();
        view.each_event(&Session::open(ws, &name)?, 0, |event, start| {
            events.push(inspection::recorded_event(view, event, start.line));
            true
        })?;
        exported.sessions.push(ExportedSession {
            session: name.to_string(),
            events,
        });
    }
    Ok(exported)
}
