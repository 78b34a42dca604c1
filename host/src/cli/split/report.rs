//! Telling a person where their private memory is.

use std::fs;
use std::path::PathBuf;

use memwit::store::Link;

use super::Record;
use crate::cli::locate::Place;
use crate::cli::render::private::{Folders, Orphan};

/// Returns a warning for the person if their private memory is not all in one place.
pub fn notice(place: &Place) -> Option<String> {
    let link = Link::of(&place.dir)?;
    let usual = Link::projects_folder()?.join(link.id()?);
    let in_git = link.folder_in_git();
    if Record::of(&in_git).is_by_choice {
        return None;
    }
    let (usual_name, git_name) = (usual.display(), in_git.display());
    if !usual.is_dir() {
        return Some(format!(
            "this project's private folder, {usual_name}, is missing, so memory is recorded in {git_name} meanwhile; put the folder back to have its memory again"
        ));
    }
    in_git.join("sessions").is_dir().then(|| {
        format!(
            "{git_name} has what was recorded while the private folder was missing; to take it in, move its contents into {}, or else delete it",
            place.dir.display()
        )
    })
}

pub fn folders(place: &Place, is_folder: bool) -> Folders {
    let private = super::private_folder(place).filter(|_| is_folder);
    Folders {
        private_folder: private.map(|private| private.to_string_lossy().into_owned()),
        orphaned_folders: orphans(),
    }
}

/// Finds the private folders that no project links to any more, with where each project last was.
fn orphans() -> Vec<Orphan> {
    let entries = Link::projects_folder().and_then(|projects| fs::read_dir(projects).ok());
    let folders = entries
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut folders: Vec<PathBuf> = folders.filter(|path| path.is_dir()).collect();
    folders.sort();
    let orphan = |folder: PathBuf| {
        let workspaces = Record::of(&folder).workspaces;
        let is_linked = |dir: &PathBuf| {
            Link::of(dir)
                .and_then(|link| link.private_folder())
                .as_ref()
                == Some(&folder)
        };
        let project = workspaces
            .first()?
            .parent()
            .filter(|_| !workspaces.iter().any(is_linked))?;
        Some(Orphan {
            folder: folder.to_string_lossy().into_owned(),
            project: project.to_string_lossy().into_owned(),
        })
    };
    folders.into_iter().filter_map(orphan).collect()
}
