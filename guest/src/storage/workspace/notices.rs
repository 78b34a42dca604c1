//! What a call tells its host beside its answer.

pub use memwit_types::ChangeKind;
use memwit_types::{Change, Notices};

use super::Workspace;

/// Enough for any notification, and a bound on what a long job carries from step to step.
const MOST: usize = 200;

impl Workspace<'_> {
    pub fn changed(&self, kind: ChangeKind, path: &str, id: Option<&str>) {
        let change = Change {
            kind,
            path: path.to_owned(),
            id: id.map(str::to_owned),
        };
        add(&mut self.call.notices.borrow_mut().changes, change);
    }

    /// Puts this call's notices after those of a job's earlier steps.
    pub fn notices_after(&self, mut earlier: Notices) -> Notices {
        let later = self.take_notices();
        for change in later.changes {
            add(&mut earlier.changes, change);
        }
        for warning in later.warnings {
            add(&mut earlier.warnings, warning);
        }
        earlier
    }
}

pub(super) fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if list.len() < MOST && !list.contains(&item) {
        list.push(item);
    }
}
