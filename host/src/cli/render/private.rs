//! Where private memory is, for people.

use serde::Deserialize;

/// The part that `status` and `doctor` have in common.
#[derive(Deserialize)]
pub struct Folders {
    private_folder: Option<String>,
    orphaned_folders: Vec<Orphan>,
}

#[derive(Deserialize)]
struct Orphan {
    folder: String,
    project: String,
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
