//! The person's own workspace, whose facts hold in all of their projects.

use std::env;
use std::path::PathBuf;

use anyhow::Result;
use memwit::store::Directory;
use memwit::{ForgetRequest, ListRequest, Memwit, Options};
use serde_json::Value;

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
fn own(memwit: &Memwit) -> Option<Memwit> {
    let folder = folder().filter(|folder| folder.is_dir() && memwit.user().is_none())?;
    let own = memwit.with_store(Directory::alone(folder));
    Some(own.with_options(Options::new().user(USER)))
}

/// Forgets in the project. A value goes from the person's own facts too, which every briefing has.
pub fn forget(memwit: &Memwit, request: &ForgetRequest, is_of_value: bool) -> Result<Value> {
    let mut report = memwit.forget_many(request)?.into_json();
    let Some(own) = own(memwit).filter(|_| is_of_value) else {
        return Ok(report);
    };
    let other = own.forget_many(request)?.into_json();
    let count = |report: &Value| report["count"].as_u64().unwrap_or_default();
    report["count"] = (count(&report) + count(&other)).into();
    for list in ["files", "items"] {
        if let (Some(all), Some(more)) = (report[list].as_array_mut(), other[list].as_array()) {
            all.extend(more.iter().cloned());
        }
    }
    Ok(report)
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
