//! The markdown files that people read: notes, agents' files and summaries.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::base::json::json_argument;
use crate::base::text::quote;
use crate::base::time::Timestamp;
use crate::memory::view::View;
use crate::storage::call::Document;
use crate::storage::layout::{self, FileKind, Folder, Scope};
use crate::storage::workspace::{Look, Workspace};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    path: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Listed {
    pub path: String,
    kind: &'static str,
    name: String,
    size: u64,
    modified: Timestamp,
    shared: bool,
}

#[derive(Debug, Serialize)]
pub struct ShownItem {
    id: Id,
    text: String,
    heading: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Documents {
    All {
        documents: Vec<Listed>,
    },
    One {
        path: String,
        content: String,
        items: Vec<ShownItem>,
    },
}

pub fn documents(ws: &Workspace, request: &str) -> Result<Documents> {
    let Request { path } = json_argument("request", request)?;
    ws.require()?;
    let mut documents = Vec::new();
    for scope in ws.scopes() {
        documents.extend(listing(ws, &scope)?);
    }
    let Some(path) = path else {
        return Ok(Documents::All { documents });
    };
    // The path is only ever compared with the listing, so it reaches no other file.
    let kind = FileKind::of(&path).filter(|_| documents.iter().any(|listed| listed.path == path));
    let Some(kind) = kind else {
        let message = format!(
            "there is no document at {}; ask with no path for the list",
            quote(&path)
        );
        return Err(Error::new(ErrorKind::NotFound, message));
    };
    let view = View::of(ws, Scope::of_path(&path))?;
    let items = view.items(kind, ws.read_text(&path)?.text()).into_iter();
    let items = items.map(|item| ShownItem {
        id: item.id(&view.scope),
        text: item.text,
        heading: item.heading,
    });
    Ok(Documents::One {
        items: items.collect(),
        content: visible_text(&view, &path)?,
        path,
    })
}

pub fn listing(ws: &Workspace, scope: &Scope) -> Result<Vec<Listed>> {
    let mut documents = Vec::new();
    for file in ws.memory_files_in(
        scope,
        &[Folder::Agents, Folder::Notes, Folder::Sessions],
        Look::Fresh,
    )? {
        let kind = match FileKind::of(&file.path) {
            Some(FileKind::Notes) => "notes",
            Some(FileKind::Agent) => "agent",
            Some(FileKind::Summary) => "summary",
            _ => continue,
        };
        let name = file.file_name();
        let agent = layout::agent_of(name).map(|agent| agent.to_string());
        documents.push(Listed {
            kind,
            name: agent.unwrap_or_else(|| layout::date_of(name).unwrap_or(name).to_owned()),
            size: file.size,
            modified: ws.local(file.modified),
            shared: ws.is_in_git(&file.path)?,
            path: file.path,
        });
    }
    Ok(documents)
}

pub fn visible_text(view: &View, path: &str) -> Result<String> {
    let mut file = view.ws.read_text(path)?;
    view.drop_forgotten(&mut file);
    Ok(Document::load(view.ws, &file).content)
}
