//! What keeps a user's call apart from everybody else's memory.

use super::{Profile, Workspace};
use crate::storage::layout::{self, FileKind, Scope};

impl Workspace<'_> {
    /// Returns whether this call may write at `path`. A user's call writes only in that user's
    /// folder, and so no cache of shared memory.
    pub fn may_write(&self, path: &str) -> bool {
        self.scope.user().is_none() || self.scope.owns(path)
    }

    /// Returns whether the caller is a user in a conversation. Whoever spoke with no user was then
    /// some other person, and what they said is not for this one.
    pub fn hides_overheard(&self) -> bool {
        self.options.profile.unwrap_or_default() == Profile::Conversation
            && self.scope.user().is_some()
    }

    pub(super) fn hides(&self, path: &str) -> bool {
        if !self.hides_overheard() || !Scope::SHARED.owns(path) {
            return false;
        }
        match FileKind::of(path) {
            Some(FileKind::Notes | FileKind::Agent) => layout::is_private(path),
            Some(FileKind::Log | FileKind::Commits) | None => false,
            Some(_) => true,
        }
    }
}
