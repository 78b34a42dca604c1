//! Which file a line goes to, and whose word a shared line is.

use xxhash_rust::xxh3::xxh3_64;

use super::{Log, LogLine, Side, is_live_on};
use crate::base::error::Result;
use crate::base::id::Id;

impl Log<'_> {
    /// Says whether teammates get this memory: the shared log has it in force.
    #[allow(dead_code)]
    pub fn is_shared(&self, id: &Id) -> Result<bool> {
        Ok(self.scope.user().is_none() && is_live_on(Side::Shared, id, &self.lines_about(id)?))
    }

    /// Says whether a line came through git, so that it is nobody's word here.
    pub fn is_from_repository(&self, line: &LogLine) -> bool {
        line.side == Side::Shared && self.is_foreign(line.by.as_deref())
    }

    /// A line with no mark, as memwit 1.0 writes them, is the repository's if the clone has ever
    /// fetched from another.
    pub(super) fn is_foreign(&self, by: Option<&str>) -> bool {
        match (by, self.mark()) {
            _ if self.scope.user().is_some() => false,
            (Some(by), Some(own)) => by != own,
            _ => self.ws.options.has_remote,
        }
    }

    /// Gives what this clone signs its shared lines with. It names no person or machine.
    pub(super) fn mark(&self) -> Option<String> {
        let clone = self.ws.options.clone_id.as_ref();
        let clone = clone.filter(|_| self.scope.user().is_none())?;
        Some(format!("{:08x}", xxh3_64(clone.as_bytes()) as u32))
    }

    /// Gives the file for what this caller adds, if it belongs on the side `wanted`.
    pub fn side_for(&self, wanted: Side) -> Result<Side> {
        if self.ws.options.keep_private {
            return self.within_reach(Side::Private);
        }
        self.within_reach(wanted)
    }

    /// Gives `wanted`, unless there is no such file here.
    pub(super) fn within_reach(&self, wanted: Side) -> Result<Side> {
        if self.scope.user().is_some() {
            return Ok(Side::Shared);
        }
        if wanted == Side::Shared && self.ws.is_off_branch()? {
            self.ws.warn(
                "this branch does not have the workspace's shared files, so that was kept private; `memwit share` shares it from a branch that has them",
            );
            return Ok(Side::Private);
        }
        Ok(wanted)
    }

    /// Repeats in the private file a fact that both files now speak of. Neither file can see that
    /// by itself, and a repetition raises the revision on which derived things depend.
    pub(super) fn echo(&mut self, line: LogLine, is_pinned: bool) {
        self.push(LogLine {
            replaces: None,
            pinned: Some(is_pinned),
            side: Side::Private,
            ..line
        });
    }
}
