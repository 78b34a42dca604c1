//! The line that `forget` adds, and which of the log's files get it.

use super::{Log, LogLine, Op, Side, lines_on};
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::time::Timestamp;

/// An item to retire, which need not be in the log.
pub struct Tombstone<'a> {
    pub id: &'a Id,
    /// Empty for a purge.
    pub text: &'a str,
    pub source: String,
    /// [`Side::Shared`] if the item lay in a file that git has, such as `MEMORY.md`.
    pub home: Side,
    /// The time of the item's latest copy, which a wrong clock may have put in the future.
    pub not_before: Timestamp,
}

impl Log<'_> {
    /// Retires an item as of now. Git learns of it only if git has the item, and has not been told.
    /// The private log always does, so that no other branch brings the item back.
    pub fn bury(&mut self, item: Tombstone) -> Result<()> {
        let lines = self.lines_about(item.id)?;
        let at = self.now_after(&lines).max(item.not_before);
        let is_due_in_git = || {
            let own = lines_on(Side::Shared, &lines);
            // A person's own `forget` outweighs a withdrawal or a replacement.
            let is_told = own.iter().max_by_key(|line| line.at).is_some_and(|last| {
                last.id == *item.id && last.op == Op::Forget && last.provenance.origin.is_none()
            });
            let has_text = own
                .iter()
                .any(|line| line.id == *item.id && !line.text.is_empty());
            has_text && (item.text.is_empty() || !is_told)
        };
        let mut sides = Vec::new();
        if item.home == Side::Shared || is_due_in_git() {
            sides.push(self.within_reach(Side::Shared)?);
        }
        sides.push(self.within_reach(Side::Private)?);
        sides.dedup();
        for side in sides {
            self.push(LogLine {
                source: Some(item.source.clone()),
                ..LogLine::tombstone(item.id, item.text, at).on(side)
            });
        }
        Ok(())
    }

    pub fn has_added_lines(&self) -> bool {
        !self.staged_lines.is_empty()
    }
}
