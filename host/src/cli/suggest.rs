//! `memwit suggest`: the lessons that belong in the project's instruction file, as a diff.

use std::fmt::Write;
use std::fs;
use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use memwit::types::{ListKind, Listed};
use memwit::{ListRequest, Options};
use serde_json::json;

use super::clients::read_instructions;
use super::globals::Globals;
use super::input::Given;
use super::locate;
use super::output::{Output, invalid, unwritable};

const FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const HEADING: &str = "## Lessons";

/// With `ids`, only those lessons are offered.
pub fn run(apply: bool, ids: Option<&[&str]>, globals: &Globals) -> Result<Output> {
    let place = globals.place(locate::nearest)?;
    let project = globals.project_folder(&place)?;
    let found = FILES.into_iter().find(|name| project.join(name).exists());
    let name = found.unwrap_or(FILES[0]);
    let path = project.join(name);
    let before =
        read_instructions(&path).with_context(|| invalid(format!("cannot read {name}")))?;
    let memwit = globals
        .open(&place)?
        .with_options(Options::new().instructions(&before));
    let request = ListRequest::new().kind(ListKind::Suggestion).limit(100);
    let items = memwit.list(&request.given(ids, ListRequest::ids))?.items;

    let added = added_lines(&before, &items);
    let mut text = format!("There is no lesson that {name} lacks.");
    if !items.is_empty() {
        text = diff(name, &before, &added) + &evidence(name, &before, &items);
        if apply {
            ensure!(
                !globals.read_only(),
                invalid("--apply writes, so leave out --read-only")
            );
            append(&path, &project, &before, &added)?;
            let _ = write!(text, "\nAdded to {name}. Check it before you commit it.");
        } else {
            text += "\n`memwit suggest --apply` adds them, and `memwit forget ID` drops one.";
        }
    }
    let json = json!({"path": name, "applied": apply && !items.is_empty(), "items": items});
    Ok(Output { json, text })
}

fn added_lines(before: &str, items: &[Listed]) -> Vec<String> {
    let last_heading = before.lines().rfind(|line| line.starts_with('#'));
    let opening = match last_heading {
        Some(HEADING) => &[][..],
        _ if before.is_empty() => &[HEADING, ""],
        _ => &["", HEADING, ""],
    };
    let lessons = items.iter().map(|item| format!("- {}", item.text));
    opening
        .iter()
        .map(|line| (*line).to_owned())
        .chain(lessons)
        .collect()
}

fn diff(name: &str, before: &str, added: &[String]) -> String {
    let end = before.lines().count();
    let mut diff = format!(
        "--- a/{name}\n+++ b/{name}\n@@ -{end},0 +{},{} @@\n",
        end + 1,
        added.len()
    );
    added.iter().for_each(|line| _ = writeln!(diff, "+{line}"));
    diff
}

fn evidence(name: &str, before: &str, items: &[Listed]) -> String {
    let mut text = String::from("\nEvidence, in that order:\n");
    for item in items {
        let (id, quote) = (&item.id, item.quote.as_deref().unwrap_or_default());
        let _ = match (&item.evidence, &item.session) {
            (Some(evidence), _) => writeln!(text, "{id}  seen in {} sessions", evidence.count),
            (None, Some(session)) if quote == item.text => {
                writeln!(text, "{id}  from session {session}")
            }
            (None, _) => writeln!(text, "{id}  you said \"{quote}\""),
        };
        for &number in &item.contradicts {
            let line = before.lines().nth(number as usize - 1).unwrap_or_default();
            let _ = writeln!(text, "  It may contradict {name}:{number}: {}", line.trim());
        }
    }
    text
}

/// Leaves every byte of the file as it is, and keeps to its line endings.
fn append(path: &Path, project: &Path, before: &str, added: &[String]) -> Result<()> {
    let name = path.display();
    if path.symlink_metadata().is_ok() {
        let is_inside = fs::canonicalize(path)?.starts_with(fs::canonicalize(project)?);
        ensure!(
            is_inside,
            invalid(format!(
                "{name} is a link out of the project; add the lines by hand"
            ))
        );
        let is_utf8 = String::from_utf8(fs::read(path)?).is_ok();
        ensure!(
            is_utf8,
            invalid(format!("{name} is not UTF-8; save it so, and try again"))
        );
    }
    let ending = if before.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let gap = if before.is_empty() || before.ends_with('\n') {
        ""
    } else {
        ending
    };
    let lines = format!("{gap}{}{ending}", added.join(ending));
    let write = || {
        let mut file = fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(path)?;
        io::Write::write_all(&mut file, lines.as_bytes())
    };
    write().with_context(|| unwritable(path))
}
