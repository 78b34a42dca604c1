//! The room that a ledger has.

use super::text;
use crate::storage::layout::Scope;

pub struct Room<'s> {
    pub size: usize,
    /// Measures a text, in the unit of `size`.
    pub measure: fn(&str) -> usize,
    /// Length to which a message is cut at first, in characters.
    pub longest_message: usize,
    /// The scope of the IDs that a cut cites.
    pub scope: &'s Scope,
}

impl Room<'_> {
    pub(super) fn of(&self, entry: &str) -> usize {
        (self.measure)(&text::entry(entry))
    }

    /// Takes the entries that fit, in the order given, and leaves in `space` what remains.
    pub(super) fn take(
        &self,
        entries: &[String],
        order: impl IntoIterator<Item = usize>,
        space: &mut usize,
    ) -> Vec<Option<String>> {
        let mut shown = vec![None; entries.len()];
        for at in order {
            if let Some(left) = space.checked_sub(self.of(&entries[at])) {
                *space = left;
                shown[at] = Some(entries[at].clone());
            }
        }
        shown
    }
}
