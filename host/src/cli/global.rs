//! The person's own workspace, whose facts hold in all of their projects.

use std::env;
use std::path::PathBuf;

use memwit::store::Directory;
use memwit::{ListRequest, Memwit, Options};

/// Its facts are kept as this user's, since a user's memory is never given to git.
pub const USER: &str = "me";
/// No briefing has room for more.
const MOST_FACTS: u64 = 200;

pub fn folder() -> Option<PathBuf> {
    env::var_os("MEMWIT_GLOBAL_DIR")
        .map(PathBuf::from)
        .or_else(|| {
            let folders = directories::BaseDirs::new()?;
            Some(folders.data_local_dir().join("memwit").join("global"))
        })
}

/// Gives None if there is none, or if the caller is a user, who is somebody else.
pub fn own(memwit: &Memwit) -> Option<Memwit> {
    let folder = folder().filter(|folder| folder.is_dir() && memwit.user().is_none())?;
    let own = memwit.with_store(Directory::alone(folder));
    Some(own.with_options(Options::new().user(USER)))
}

/// Joins the answers of the project and of this workspace to one request.
pub fn with_global_answer(project: &str, global: &str) -> String {
    format!("In this project: {project}\nIn the facts for all projects: {global}")
}

/// Brings the person's facts along. Trouble with them must not cost a project its own memory;
/// `memwit --global doctor` finds it.
pub fn with_global(memwit: &Memwit) -> Memwit {
    let listed = own(memwit).and_then(|own| own.list(&ListRequest::new().limit(MOST_FACTS)).ok());
    match listed {
        Some(listed) => memwit.with_options(Options::new().global_facts(listed["items"].clone())),
        None => memwit.clone(),
    }
}
