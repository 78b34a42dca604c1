//! The person's own workspace, whose facts hold in all of their projects.

use std::env;
use std::path::PathBuf;

use memwit::store::Directory;
use memwit::{Memwit, Options};

/// The user who owns the global facts, since a user's memory is never given to git.
pub const USER: &str = "me";

pub fn folder() -> Option<PathBuf> {
    env::var_os("MEMWIT_GLOBAL_DIR")
        .map(PathBuf::from)
        .or_else(|| {
            let folders = directories::BaseDirs::new()?;
            Some(folders.data_local_dir().join("memwit").join("global"))
        })
}

/// Opens the person's global workspace. Returns `None` if there is none, or if the call is for a
/// named user, who is somebody else.
pub fn own(memwit: &Memwit) -> Option<Memwit> {
    let folder = folder().filter(|folder| folder.is_dir() && memwit.user().is_none())?;
    let own = memwit.with_store(Directory::alone(folder));
    Some(own.with_options(Options::new().user(USER)))
}

/// Joins the answers of the project and of this workspace to one request.
pub fn with_global_answer(project: &str, global: &str) -> String {
    format!("In this project: {project}\nIn the facts for all projects: {global}")
}

/// Offers the component this workspace, to read the person's facts from.
pub fn with_global(memwit: &Memwit) -> Memwit {
    folder().map_or_else(|| memwit.clone(), |folder| memwit.with_global_dir(folder))
}
