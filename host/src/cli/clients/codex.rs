//! How memwit is wired into Codex.

use std::path::{Path, PathBuf};

use super::past::{self, Past};
use super::{Form, Scope, Spot, Wiring};
use crate::cli::roots::ProjectRoots;

pub static WIRING: Wiring = Wiring {
    name: "codex",
    transcript: "a Codex rollout",
    programs: &["codex"],
    tried: &["0.177.4"],
    trace: "",
    home,
    project_variable: None,
    silence: "",
    hook_spots: |_, home| [spots(home, "hooks.json"), spots(home, "config.toml")].concat(),
    server_spots: |_, home| spots(home, "config.toml"),
    form: Form::Grouped,
    is_strict: true,
    events: &[
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "Stop",
        "Interrupt",
        "SubagentStart",
        "SubagentStop",
        "PreCompact",
        "PostCompact",
        "SessionEnd",
    ],
    // Codex allows no more than three seconds for these.
    timeout: |event| match event {
        "SessionEnd" | "Interrupt" => 3,
        _ => 30,
    },
    hook_fields: &[("type", "command")],
    servers_key: "mcpServers",
    server_fields: &[],
    server_env: Vec::new,
    instruction_files: &["AGENTS.md"],
    takes_turn: true,
    next_step: "Start Codex, and trust the new hooks in /hooks; until then it skips them.",
    past_sessions,
};

fn home() -> Option<PathBuf> {
    past::folder_from("CODEX_HOME", ".codex")
}

fn spots(home: &Path, name: &str) -> Vec<Spot> {
    vec![
        Spot::new(Scope::Project, format!(".codex/{name}")),
        Spot::new(Scope::User, home.join(name)),
    ]
}

/// All projects' rollouts lie together in `sessions/YYYY/MM/DD/`, and each begins with its `cwd`.
fn past_sessions(roots: &ProjectRoots) -> Vec<Past> {
    let Some(home) = home() else {
        return Vec::new();
    };
    ["sessions", "archived_sessions"]
        .into_iter()
        .flat_map(|folder| past::files(&home.join(folder), 4, &[".jsonl", ".jsonl.zst"]))
        .filter_map(|path| Past::if_ours(path, "/payload/cwd", roots))
        .collect()
}
