//! The paths that git has, and those that its commits took away.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::cli::git;

/// Only exact renames are looked for, which needs no file's content.
const REMOVALS: [&str; 10] = [
    "log",
    "--max-count=500",
    "--format=",
    "--name-status",
    "-z",
    "-M100%",
    "--diff-filter=DR",
    "--relative",
    "--no-show-signature",
    "--no-follow",
];

pub fn of(project: &Path) -> Option<Value> {
    let ask = |arguments: &[&str]| {
        let mut git = git::command(project)?;
        git.env("GIT_NO_LAZY_FETCH", "1")
            .args(["-c", "core.fsmonitor=false"]);
        let said = git.args(arguments).output().ok()?;
        said.status
            .success()
            .then(|| String::from_utf8_lossy(&said.stdout).into_owned())
    };
    let log = ask(&REMOVALS)?;
    let mut fields = log.split('\0');
    let mut removed = Map::new();
    while let (Some(status), Some(path)) = (fields.next(), fields.next()) {
        let successor = status
            .trim()
            .starts_with('R')
            .then(|| fields.next())
            .flatten();
        removed.entry(path).or_insert(json!(successor));
    }
    let tracked = if removed.is_empty() {
        String::new()
    } else {
        ask(&["ls-files", "-z"])?
    };
    let tracked = Vec::from_iter(tracked.split_terminator('\0'));
    Some(json!({"tracked": tracked, "removed": removed}))
}
