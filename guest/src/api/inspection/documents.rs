//! The markdown files that people read: notes, agents' files and summaries.

use memwit_types::{DocumentEntry, DocumentItem, DocumentKind, DocumentWithItems, Documents};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::quote;
use crate::memory::view::View;
use crate::storage::call;
use crate::storage::layout::{self, FileKind, Folder, Scope};
use crate::storage::workspace::Workspace;

pub fn documents(ws: &Workspace) -> Result<Documents> {
    ws.require()?;
    let mut documents = Vec::new();
    for scope in ws.scopes() {
        documents.extend(listing(ws, &scope)?);
    }
    Ok(Documents { documents })
}

pub fn read_document(ws: &Workspace, path: String) -> Result<DocumentWithItems> {
    let documents = documents(ws)?.documents;
    // The path is only ever compared with the listing, so it reaches no other file.
    let kind = FileKind::of(&path).filter(|_| documents.iter().any(|listed| listed.path == path));
    let Some(kind) = kind else {
        let message = format!(
            "there is no document at {}; `documents` lists them",
            quote(&path)
        );
        return Err(Error::new(ErrorKind::NotFound, message));
    };
    let view = View::of(ws, Scope::of_path(&path))?;
    let items = view.items(kind, ws.read_text(&path)?.text()).into_iter();
    let items = items.map(|item| DocumentItem {
        id: item.id(&view.scope).into(),
        text: item.text,
        heading: item.heading,
    });
    Ok(DocumentWithItems {
        items: items.collect(),
        content: visible_text(&view, &path)?,
        path,
    })
}

pub fn listing(ws: &Workspace, scope: &Scope) -> Result<Vec<DocumentEntry>> {
    let mut documents = Vec::new();
    for file in ws.memory_files_in(
        scope,
        &[Folder::Agents, Folder::Notes, Folder::Sessions],
        None,
    )? {
        let kind = match FileKind::of(&file.path) {
            Some(FileKind::Notes) => DocumentKind::Notes,
            Some(FileKind::Agent) => DocumentKind::Agent,
            Some(FileKind::Summary) => DocumentKind::Summary,
            _ => continue,
        };
        let name = file.file_name();
        let agent = layout::agent_of(name).map(|agent| agent.to_string());
        documents.push(DocumentEntry {
            kind,
            name: agent.unwrap_or_else(|| layout::date_of(name).unwrap_or(name).to_owned()),
            size: file.size,
            modified: ws.local(file.modified).into(),
            shared: ws.is_in_git(&file.path)?,
            path: file.path,
        });
    }
    Ok(documents)
}

pub fn visible_text(view: &View, path: &str) -> Result<String> {
    let mut file = view.ws.read_text(path)?;
    view.drop_forgotten(&mut file);
    Ok(call::document(view.ws, &file).content)
}
