//! Keeping a person's own files out of git, through the repository's `info/exclude`, which is not
//! itself tracked.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::cli::git;
use crate::cli::output::unwritable;

/// The comment above each of memwit's patterns, so that memwit removes no other.
const MARK: &str = "# memwit keeps this out of git:";

/// Returns the exclude file, and the lines in it for `path`, which is relative to the project's
/// folder.
fn entry(project: &Path, path: &Path) -> Option<(PathBuf, String)> {
    let from_top = project.strip_prefix(git::top(project)?).ok()?.join(path);
    let mut pattern = String::new();
    for part in &from_top {
        pattern.push('/');
        for c in part.to_string_lossy().chars() {
            pattern.extend("*?[\\".contains(c).then_some('\\').into_iter().chain([c]));
        }
    }
    let file = git::common_folder(project)?.join("info/exclude");
    Some((file, format!("{MARK}\n{pattern}\n")))
}

pub fn has(project: &Path, path: &Path) -> bool {
    entry(project, path)
        .is_some_and(|(file, lines)| fs::read_to_string(file).is_ok_and(|it| it.contains(&lines)))
}

/// Adds or removes the pattern for `path`. Outside a repository there is nothing to do.
pub fn set(project: &Path, path: &Path, is_excluded: bool) -> Result<()> {
    let Some((file, lines)) = entry(project, path).filter(|_| has(project, path) != is_excluded)
    else {
        return Ok(());
    };
    let write = || {
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut text = match file.exists() {
            true => fs::read_to_string(&file)?.replace(&lines, ""),
            false => String::new(),
        };
        if is_excluded {
            text.extend((!text.is_empty() && !text.ends_with('\n')).then_some('\n'));
            text.push_str(&lines);
        }
        fs::write(&file, text)
    };
    write().with_context(|| unwritable(&file))
}

pub fn is_tracked(project: &Path, path: &Path) -> bool {
    let ask = |mut git: std::process::Command| git.args(["ls-files", "--"]).arg(path).output().ok();
    let said = git::top(project).and(git::command(project)).and_then(ask);
    said.is_some_and(|said| !said.stdout.is_empty())
}
