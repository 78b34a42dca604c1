//! What a call tells its host beside its answer.

use serde::{Deserialize, Serialize};

use crate::base::id::Id;

/// This is enough for any notification, and a bound on what a long job carries from step to step.
const MOST: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Created,
    Updated,
    Removed,
    Loaded,
    Evicted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Id>,
}

impl Change {
    pub fn new(kind: ChangeKind, path: &str) -> Self {
        Self {
            kind,
            path: path.to_owned(),
            id: None,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notices {
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
}

impl Notices {
    pub(super) fn warn(&mut self, warning: String) {
        add(&mut self.warnings, warning);
    }

    pub(super) fn changed(&mut self, change: Change) {
        add(&mut self.changes, change);
    }

    pub fn extend(&mut self, later: Self) {
        later
            .changes
            .into_iter()
            .for_each(|change| self.changed(change));
        later
            .warnings
            .into_iter()
            .for_each(|warning| self.warn(warning));
    }
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if list.len() < MOST && !list.contains(&item) {
        list.push(item);
    }
}
