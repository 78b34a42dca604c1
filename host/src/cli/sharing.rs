//! What only the host can know about a workspace in git.

use std::path::Path;

use memwit::Options;

use super::git;
use super::input::Given;
use super::locate::{self, Place};
use super::render::sharing::Tracked;

/// Tells the component where in the project the caller is.
pub fn with_folder(options: Options, place: &Place) -> Options {
    let here = locate::here().ok();
    let folder = here
        .as_deref()
        .and_then(|here| here.strip_prefix(&place.checkout).ok())
        .filter(|folder| *folder != Path::new(""))
        .map(|folder| folder.to_string_lossy().replace('\\', "/"));
    options.given(folder.as_deref(), Options::folder)
}

/// After a fix, the command is due even if no file is counted.
pub fn tracked(place: &Place, was_fixed: bool) -> Tracked {
    let is_in_repository = git::top(place.project()).is_some();
    let tracked = if is_in_repository {
        tracked_though_ignored(&place.dir)
    } else {
        0
    };
    let is_due = tracked > 0 || (is_in_repository && was_fixed);
    Tracked {
        files: tracked,
        command: is_due.then(|| untracking(place)),
    }
}

fn tracked_though_ignored(dir: &Path) -> usize {
    // A person's global rules are left out, since they say nothing of what memwit keeps private.
    let arguments = [
        "ls-files",
        "-z",
        "--cached",
        "--ignored",
        "--exclude-per-directory=.gitignore",
    ];
    let said = git::command(dir).and_then(|mut git| git.args(arguments).output().ok());
    said.map_or(0, |said| {
        said.stdout.iter().filter(|byte| **byte == 0).count()
    })
}

/// Adding the folder again takes back just what its rules allow, so no file has to be named.
fn untracking(place: &Place) -> String {
    let project = place.project();
    let git = if locate::here().is_ok_and(|here| here == project) {
        "git".to_owned()
    } else {
        format!("git -C {}", shell_words::quote(&project.to_string_lossy()))
    };
    let name = place.dir.file_name().unwrap_or_default().to_string_lossy();
    let name = shell_words::quote(&name);
    format!("{git} rm -r -q --cached --ignore-unmatch {name} && {git} add {name}")
}
