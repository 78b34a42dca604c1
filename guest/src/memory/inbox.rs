//! `state/inbox/`: events that a hook could not record at once, since another held the write lock.
//! Each file is one hook's, so leaving it takes no lock. The events are cleaned as any others are.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::host::{Condition, FileInfo};
use crate::base::json::to_json;
use crate::base::text::digest;
use crate::memory::event::Event;
use crate::storage::layout::Folder;
use crate::storage::workspace::Workspace;

#[derive(Default, Serialize, Deserialize)]
pub struct PendingEvents {
    pub session: String,
    pub events: Vec<Event>,
}

/// Lists the inbox's files in the order of their arrival.
pub fn files(ws: &Workspace) -> Result<Vec<FileInfo>> {
    ws.list(&ws.scope.folder(Folder::Inbox), false)
}

/// Reads one hook's events, or returns `None` if the file is damaged or has just been delivered.
pub fn read(ws: &Workspace, file: &FileInfo) -> Result<Option<PendingEvents>> {
    ws.read_state(&file.path)
}

pub fn leave(ws: &Workspace, pending: &PendingEvents) -> Result<()> {
    let number = |file: &FileInfo| file.file_name().split('-').next()?.parse::<u32>().ok();
    let last = files(ws)?.iter().filter_map(number).max().unwrap_or(0);
    let content = to_json(pending) + "\n";
    let name = format!("{:08}-{}.json", last.saturating_add(1), digest(&[&content]));
    let path = ws.scope.file_in(Folder::Inbox, &name);
    let left = ws.host().put(&path, content.as_bytes(), &Condition::Always);
    left.map(drop)
        .map_err(|failure| Error::storage("write", &path, failure))
}
