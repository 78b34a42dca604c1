//! How memwit is wired into Cursor.

use std::env;
use std::path::{Path, PathBuf};

use super::past::{self, Past};
use super::{Form, Scope, Spot, Wiring};
use crate::cli::roots::ProjectRoots;

pub static WIRING: Wiring = Wiring {
    name: "cursor",
    transcript: "a Cursor transcript",
    programs: &["cursor", "cursor-agent"],
    tried: &[],
    trace: "",
    home,
    project_variable: Some("CURSOR_PROJECT_DIR"),
    silence: "",
    hook_spots: |_, home| {
        vec![
            Spot::new(Scope::Project, ".cursor/hooks.json"),
            Spot::new(Scope::User, home.join("hooks.json")),
        ]
    },
    server_spots: |_, home| {
        vec![
            Spot::new(Scope::Project, ".cursor/mcp.json"),
            Spot::new(Scope::User, home.join("mcp.json")),
        ]
    },
    form: Form::Flat,
    is_strict: false,
    events: &[
        "sessionStart",
        "beforeSubmitPrompt",
        "preToolUse",
        "postToolUse",
        "postToolUseFailure",
        "afterAgentResponse",
        "subagentStop",
        "preCompact",
        "sessionEnd",
    ],
    timeout: |_| 30,
    hook_fields: &[],
    servers_key: "mcpServers",
    server_fields: &[("type", "stdio")],
    // The editor does not start a server in the project's folder.
    server_env: || vec![("CURSOR_PROJECT_DIR".into(), "${workspaceFolder}".into())],
    instruction_files: &["AGENTS.md"],
    takes_turn: false,
    next_step: "Open the folder in Cursor, and turn the memwit server on in its MCP settings.",
    past_sessions,
};

fn home() -> Option<PathBuf> {
    Some(env::home_dir()?.join(".cursor"))
}

/// Transcripts are `projects/SLUG/agent-transcripts/ID/ID.jsonl`, and do not say where they ran.
/// Those under `subagents/` are left, since nothing in them shows that no person wrote the prompts.
fn past_sessions(roots: &ProjectRoots) -> Vec<Past> {
    let Some(home) = home() else {
        return Vec::new();
    };
    let mut roots = roots.all().to_vec();
    roots.sort();
    roots.dedup();
    let mut found = Vec::new();
    for root in roots {
        let folder = home.join("projects").join(slug(&root));
        let files = past::files(&folder.join("agent-transcripts"), 2, &[".jsonl"]);
        found.extend(files.into_iter().map(|path| Past::new(path, root.clone())));
    }
    found
}

fn slug(root: &Path) -> String {
    let root = root.to_string_lossy();
    let words = root.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.join("-")
}
