//! The files that a session changed, and what was done to each.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::base::id::{Id, split_citations};
use crate::base::tool_text::FileAction;
use crate::memory::summary::TouchedFile;

#[derive(Default)]
pub struct Files {
    by_path: BTreeMap<String, File>,
    changes: usize,
}

#[derive(Default)]
struct File {
    /// The number of the file's last change among all changes.
    last_change: usize,
    is_new: bool,
    action: FileAction,
    cites: Vec<Id>,
}

impl Files {
    pub fn touch(&mut self, path: String, detail: &str) {
        let (action, cites) = split_citations(detail);
        let (path, more) = split_citations(&path);
        let action = FileAction::from(&*action);
        let file = self.by_path.entry(path).or_insert_with(|| File {
            is_new: action == FileAction::Created,
            ..File::default()
        });
        self.changes += 1;
        file.last_change = self.changes;
        file.cites.extend(cites.into_iter().chain(more));
        // A description says more than the bare verb of a later edit.
        if !action.is_bare() || !matches!(file.action, FileAction::Described(_)) {
            file.action = action;
        }
    }

    /// Lists the files, the last changed first.
    pub fn into_list(self) -> Vec<TouchedFile> {
        let mut files: Vec<(String, File)> = self.by_path.into_iter().collect();
        files.sort_by_key(|(_, file)| Reverse(file.last_change));
        let touched = |(path, file): (String, File)| {
            let verb = match &file.action {
                action if action.removes() => action.clone(),
                _ if file.is_new => FileAction::Created,
                FileAction::Described(_) => FileAction::Changed,
                action => action.clone(),
            };
            let mut action = match file.action {
                FileAction::Described(description) => description,
                FileAction::Deleted if file.is_new => "created, then deleted".to_owned(),
                _ => verb.to_string(),
            };
            file.cites
                .iter()
                .for_each(|id| action.extend([" ", id.as_str()]));
            TouchedFile { path, verb, action }
        };
        files.into_iter().map(touched).collect()
    }
}
