//! Each snapshot covers its whole session, so of those that the policy wrote only the last is needed.

use xxhash_rust::xxh3::xxh3_64;

use super::FlushState;
use crate::base::error::Result;
use crate::base::limits;
use crate::base::name::Name;
use crate::base::path::file_name;
use crate::storage::layout::{self, Folder};
use crate::storage::workspace::Workspace;

/// Until a session has been quiet for this long, somebody may want to see how it went.
const KEPT_MS: i64 = 86_400_000;

/// Computes what [`FlushState::snapshots`] keeps of a snapshot.
pub(super) fn mark(path: &str, content: &[u8]) -> (String, String) {
    (
        file_name(path).to_owned(),
        format!("{:x}", xxh3_64(content)),
    )
}

pub fn is_superseded(ws: &Workspace, state: &FlushState) -> bool {
    state.snapshots.len() > 1
        && state
            .flushed_at
            .is_some_and(|at| ws.now().millis() - at.millis() >= KEPT_MS)
}

/// Removes the earlier snapshots of these sessions, but for any that has been edited.
pub fn thin(ws: &Workspace, sessions: &[Name]) -> Result<()> {
    ws.write(|| {
        let mut change = ws.transaction();
        for name in sessions {
            let mut state = FlushState::load(ws, name)?;
            if !is_superseded(ws, &state) {
                continue;
            }
            let last = state.snapshots.split_off(state.snapshots.len() - 1);
            for written in std::mem::replace(&mut state.snapshots, last) {
                let path = ws.scope.file_in(Folder::Snapshots, file_name(&written.0));
                if layout::snapshot_time(&written.0).is_some()
                    && let Some((content, _)) = ws.read_whole(&path, limits::FILE_BYTES)?
                    && mark(&path, &content) == written
                {
                    change.remove(&path);
                }
            }
            state.save(ws, name, &mut change);
        }
        change.commit()
    })
}
