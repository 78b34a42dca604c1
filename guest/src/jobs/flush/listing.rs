//! Listing and reading snapshots.

use memwit_types::{Document, Snapshot, Snapshots};

use crate::base::advice::{FLUSH, LIST_FLUSHES};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::name::Name;
use crate::base::text::{decode, quote};
use crate::base::time::Timestamp;
use crate::memory::derived;
use crate::memory::session::Session;
use crate::storage::call;
use crate::storage::layout;
use crate::storage::layout::{Folder, Scope};
use crate::storage::workspace::Workspace;

/// Lists the snapshots of every visible scope, newest first.
fn all(ws: &Workspace) -> Result<Vec<Snapshot>> {
    ws.require()?;
    let mut flushes = Vec::new();
    for scope in ws.scopes() {
        for entry in ws.list(&scope.folder(Folder::Snapshots), false)? {
            let name = entry.file_name().to_owned();
            if let Some(time) = layout::snapshot_time(&name) {
                let timestamp = time.format("%Y-%m-%dT%H:%M:%S").to_string();
                let modified = ws.local(entry.modified).to_seconds();
                flushes.push(Snapshot {
                    name,
                    path: entry.path,
                    timestamp,
                    size: entry.size,
                    modified,
                });
            }
        }
    }
    flushes.sort_by(|a, b| a.name.cmp(&b.name));
    flushes.reverse();
    Ok(flushes)
}

pub fn list(ws: &Workspace) -> Result<Snapshots> {
    Ok(Snapshots {
        flushes: all(ws)?
            .into_iter()
            .take(ws.config.snapshot.listed)
            .collect(),
    })
}

/// Lists the names of one session's snapshots, oldest first. Only those from its own days are read.
pub fn snapshots_of(
    ws: &Workspace,
    scope: &Scope,
    name: &Name,
    session: &Session,
) -> Result<Vec<String>> {
    const HEAD_BYTES: u64 = 1024;
    const DAY_MS: i64 = 86_400_000;
    let day = |at: Option<Timestamp>, shift: i64| {
        at.map(|at| ws.local(at.millis() + shift).0.date_naive())
    };
    let days = day(session.state().began, -DAY_MS)..=day(session.state().latest, DAY_MS);
    let mut names = Vec::new();
    for file in ws.list(&scope.folder(Folder::Snapshots), false)? {
        if days.contains(&layout::day_of(file.file_name()))
            && let Some((head, _)) = ws.read_range(&file.path, 0, HEAD_BYTES)?
            && derived::session_of_snapshot(decode(&head).text()).as_ref() == Some(name)
        {
            names.push(file.file_name().to_owned());
        }
    }
    Ok(names)
}

/// The name is only ever compared with the listing, so it cannot reach outside the folder.
pub fn read(ws: &Workspace, name: Option<&str>) -> Result<Document> {
    let is_named = |flush: &Snapshot| {
        name.is_none_or(|name| {
            name == flush.path || name.trim_end_matches(".md") == flush.name.trim_end_matches(".md")
        })
    };
    let Some(flush) = all(ws)?.into_iter().find(is_named) else {
        let message = match name {
            Some(name) => {
                format!(
                    "there is no snapshot named {}; {LIST_FLUSHES} shows them",
                    quote(name)
                )
            }
            None => format!("there is no snapshot yet; {FLUSH} writes one"),
        };
        return Err(Error::new(ErrorKind::NotFound, message));
    };
    Ok(call::document(ws, &ws.read_text(&flush.path)?))
}
