//! The `export-memory` export: all that one scope knows, as JSON.

use serde::{Deserialize, Serialize};

use super::inspection::{self, ShownEvent};
use crate::base::error::Result;
use crate::base::json::json_argument;
use crate::base::name::Name;
use crate::memory::session::{self, Session};
use crate::memory::view::View;
use crate::recall::list::{self, Listed};
use crate::storage::call::Document;
use crate::storage::layout::Folder;
use crate::storage::workspace::Workspace;

/// A page ends with the session that takes it past this size.
const PAGE_BYTES: u64 = 8 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    cursor: Option<String>,
}

#[derive(Debug, Serialize)]
struct Conversation {
    session: String,
    events: Vec<ShownEvent>,
}

#[derive(Debug, Default, Serialize)]
pub struct Exported {
    user: Option<String>,
    /// These two are on the first page alone.
    facts: Vec<Listed>,
    documents: Vec<Document>,
    sessions: Vec<Conversation>,
    cursor: Option<String>,
}

pub fn export_memory(ws: &Workspace, request: &str) -> Result<Exported> {
    let Request { cursor } = json_argument("request", request)?;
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
            events.push(ShownEvent::new(view, event, start.line));
            true
        })?;
        exported.sessions.push(Conversation {
            session: name.to_string(),
            events,
        });
    }
    Ok(exported)
}
