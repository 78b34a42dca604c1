//! `memwit doctor` for people: each problem with its place and its fix.

use memwit::Diagnosis;
use memwit::types::Problem;
use serde::Serialize;

use super::private::Folders;
use super::sharing::{self, Tracked};

/// Whether a client's hooks and MCP server are in its settings, and can start.
#[derive(Default, Serialize)]
pub struct Wired {
    pub client: String,
    pub hooks: bool,
    pub mcp: bool,
    /// The files that hold the client's hooks.
    pub files: Vec<String>,
    pub problem: Option<String>,
    /// Whether every command of its hooks was run, and answered.
    pub proved: bool,
    /// The client's own.
    pub version: Option<String>,
    /// The version that memwit was tried with, if the client's is newer.
    pub newest_tried: Option<String>,
}

pub fn describe(
    report: &Diagnosis,
    clients: &[Wired],
    folders: &Folders,
    tracked: &Tracked,
) -> String {
    let mut lines = Vec::new();
    for Problem {
        path,
        line,
        message,
        fix,
        fixed,
        ..
    } in &report.problems
    {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        lines.push(format!("{path}{line}: {message}"));
        lines.push(format!("  {}: {fix}", if *fixed { "fixed" } else { "fix" }));
    }
    lines.extend(sharing::privacy(&report.privacy, tracked));
    if lines.is_empty() && clients.iter().all(|wired| wired.problem.is_none()) {
        lines.push("No problems found.".to_owned());
    }
    lines.push(format!("Private memory is in {}.", folders.place()));
    lines.extend(folders.orphans());
    let wired: Vec<String> = clients.iter().filter_map(wiring).collect();
    if wired.is_empty() {
        lines.push("No hooks are wired in this project; `memwit install` adds them.".to_owned());
    }
    [lines, wired, super::hooks::lines(&report.hooks)]
        .concat()
        .join("\n")
}

fn wiring(wired: &Wired) -> Option<String> {
    let state = match (&wired.problem, wired.hooks, wired.mcp) {
        (Some(problem), ..) => problem,
        (None, true, true) => "hooks and MCP server are wired",
        (None, true, false) => "hooks are wired, but not the MCP server",
        (None, false, true) => "the MCP server is wired, but no hooks",
        (None, false, false) => return None,
    };
    let files = match &wired.files[..] {
        [] => String::new(),
        files => format!(" (hooks in {})", files.join(" and ")),
    };
    let proof = match (wired.hooks && wired.problem.is_none(), wired.proved) {
        (false, _) => "",
        (true, true) => "; a test call was answered",
        (true, false) => "; no test call was made",
    };
    let mut text = format!("{}: {state}{files}{proof}", wired.client);
    if let (Some(version), Some(tried)) = (&wired.version, &wired.newest_tried) {
        text += &format!(
            "\n  version {version} is newer than {tried}, which memwit was tried with; see below whether its hooks have run"
        );
    }
    Some(text)
}
