//! How memwit is wired into VS Code's own agent.

use std::path::{Path, PathBuf};

use directories::BaseDirs;

use super::{Form, Scope, Spot, Wiring};

pub static WIRING: Wiring = Wiring {
    name: "vscode",
    transcript: "a VS Code transcript",
    programs: &["code"],
    tried: &[],
    trace: "",
    home,
    project_variable: None,
    silence: "",
    hook_spots,
    server_spots: |_, home| {
        vec![
            Spot::new(Scope::Project, ".vscode/mcp.json"),
            Spot::new(Scope::User, home.join("mcp.json")),
        ]
    },
    form: Form::FlatByShell,
    is_strict: false,
    events: &[
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "Stop",
        "SubagentStart",
        "SubagentStop",
        "PreCompact",
    ],
    timeout: |_| 30,
    hook_fields: &[("type", "command")],
    servers_key: "servers",
    server_fields: &[("type", "stdio")],
    server_env: Vec::new,
    instruction_files: &["AGENTS.md", ".github/copilot-instructions.md"],
    takes_turn: false,
    next_step: "Open the folder in VS Code, trust it, and start the memwit MCP server if it asks.",
    // VS Code writes a transcript only of a session that has hooks.
    past_sessions: |_| Vec::new(),
};

/// The folder of the default profile.
fn home() -> Option<PathBuf> {
    Some(BaseDirs::new()?.config_dir().join("Code/User"))
}

/// VS Code reads the folders of Copilot CLI, which therefore runs these hooks too.
fn hook_spots(_: &Path, _: &Path) -> Vec<Spot> {
    let mut spots = vec![
        Spot::new(Scope::Project, ".github/hooks/memwit-vscode.json"),
        Spot::new(Scope::Local, ".github/hooks/memwit-vscode.local.json"),
    ];
    let own = std::env::home_dir().map(|home| home.join(".copilot/hooks/memwit-vscode.json"));
    spots.extend(own.map(|path| Spot::new(Scope::User, path)));
    spots
}
