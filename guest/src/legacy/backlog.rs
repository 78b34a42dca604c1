//! What summaries cover in a workspace that has lost `state/` and has no copy of it, since 1.0 kept
//! none.

use serde::Deserialize;

use crate::base::error::Result;
use crate::base::time::Timestamp;
use crate::memory::backlog::Backlog;
use crate::memory::session::Session;
use crate::memory::view::View;
use crate::storage::layout::{self, Folder};
use crate::storage::workspace::Workspace;

/// The fields of a line in the log of attempts that show whether a summary was written.
#[derive(Deserialize)]
struct Attempt {
    ts: Timestamp,
    output_bytes: u64,
}

/// Finds when a summary was last written, going by the log of attempts. That log stays on this
/// machine, unlike summaries, which may be a teammate's.
fn last_summary(ws: &Workspace) -> Result<Option<Timestamp>> {
    let mut files = ws.list(&ws.scope.folder(Folder::Sessions), false)?;
    files.retain(|file| layout::is_attempts(&file.path));
    files.sort_by(|a, b| b.path.cmp(&a.path));
    for file in files {
        let log = ws.read_text(&file.path)?;
        let attempts = log
            .text()
            .lines()
            .filter_map(|line| serde_json::from_str::<Attempt>(line).ok());
        let written = attempts.filter(|attempt| attempt.output_bytes > 0);
        if let Some(latest) = written.map(|attempt| attempt.ts).max() {
            return Ok(Some(latest));
        }
    }
    Ok(None)
}

/// If the record of what is covered is lost, takes the events from before the last summary as
/// covered. Call it under the write lock.
pub fn recover(ws: &Workspace) -> Result<()> {
    if ws.read_progress::<Backlog>(&ws.scope.backlog())?.is_some() {
        return Ok(());
    }
    let Some(summarised) = last_summary(ws)? else {
        return Ok(());
    };
    let view = View::open(ws)?;
    let mut state = Backlog::default();
    for name in Backlog::default().candidates(ws, &ws.scope)? {
        let session = Session::open(ws, &name)?;
        let mut first_new = None;
        view.each_event(&session, 0, |event, start| {
            first_new = (event.at > summarised).then_some(start.line);
            first_new.is_none()
        })?;
        state.cover(&name, &session, first_new.unwrap_or(session.end().line));
    }
    ws.warn(format!(
        "{} was lost, so the events up to the last summary, at {summarised}, count as summarised",
        ws.scope.backlog()
    ));
    let mut change = ws.transaction();
    state.save(ws, &mut change);
    change.commit()
}
