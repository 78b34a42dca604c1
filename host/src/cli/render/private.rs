//! Where private memory is, for people.

use serde::Serialize;

/// The part that `status` and `doctor` have in common.
pub struct Folders {
    pub private_folder: Option<String>,
    pub orphaned_folders: Vec<Orphan>,
}

#[derive(Serialize)]
pub struct Orphan {
    pub folder: String,
    pub project: String,
}

impl Folders {
    pub fn place(&self) -> &str {
        self.private_folder
            .as_deref()
            .unwrap_or("the workspace itself")
    }

    pub fn orphans(&self) -> Vec<String> {
        let line = |Orphan { folder, project }: &Orphan| {
            format!(
                "{folder} was for {project}, which is gone; delete it, or link a clone to it with `git config memwit.id` and the folder's name"
            )
        };
        self.orphaned_folders.iter().map(line).collect()
    }
}
