//! How memwit is wired into GitHub Copilot CLI.

use std::path::{Path, PathBuf};

use super::past::{self, Past};
use super::{Form, Scope, Spot, Wiring};
use crate::cli::roots::ProjectRoots;

pub static WIRING: Wiring = Wiring {
    name: "copilot",
    transcript: "a Copilot CLI session",
    programs: &["copilot"],
    tried: &["1.0.102"],
    trace: "",
    home,
    project_variable: Some("COPILOT_PROJECT_DIR"),
    silence: "",
    hook_spots,
    server_spots: |_, home| {
        vec![
            Spot::new(Scope::Project, ".github/mcp.json"),
            Spot::new(Scope::User, home.join("mcp-config.json")),
        ]
    },
    form: Form::FlatByShell,
    is_strict: false,
    events: &[
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
        "SubagentStart",
        "SubagentStop",
        "PreCompact",
        "SessionEnd",
    ],
    timeout: |_| 30,
    hook_fields: &[("type", "command")],
    servers_key: "mcpServers",
    server_fields: &[("type", "stdio")],
    server_env: Vec::new,
    instruction_files: &["AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md"],
    takes_turn: false,
    next_step: "Start Copilot CLI, and trust the folder; until then it skips the project's hooks.",
    past_sessions,
};

fn home() -> Option<PathBuf> {
    past::folder_from("COPILOT_HOME", ".copilot")
}

/// Copilot runs the hooks of every file in its two folders, and those in its settings.
fn hook_spots(project: &Path, home: &Path) -> Vec<Spot> {
    let mut spots = vec![
        Spot::new(Scope::Project, ".github/hooks/memwit.json"),
        Spot::new(Scope::Local, ".github/hooks/memwit.local.json"),
        Spot::new(Scope::User, home.join("hooks/memwit.json")),
        Spot::new(Scope::Project, ".github/copilot/settings.json"),
        Spot::new(Scope::Local, ".github/copilot/settings.local.json"),
        Spot::new(Scope::User, home.join("settings.json")),
    ];
    for (scope, folder) in [
        (Scope::Project, PathBuf::from(".github/hooks")),
        (Scope::User, home.join("hooks")),
    ] {
        for file in past::files(&project.join(&folder), 1, &[".json"]) {
            let path = folder.join(file.file_name().unwrap_or_default());
            if spots.iter().all(|spot| spot.path != path) {
                spots.push(Spot::new(scope, path));
            }
        }
    }
    spots
}

/// Transcripts are `session-state/SESSION/events.jsonl`, or in older versions `SESSION.jsonl`.
fn past_sessions(roots: &ProjectRoots) -> Vec<Past> {
    let files = home().map(|home| past::files(&home.join("session-state"), 2, &[".jsonl"]));
    let files = files.into_iter().flatten();
    files
        .filter_map(|path| Past::if_ours(path, "/data/context/cwd", roots))
        .collect()
}
