//! How memwit is wired into Claude Code.

use std::env;
use std::path::{Path, PathBuf};

use super::past::{self, Past};
use super::{Form, Scope, Spot, Wiring};
use crate::cli::git;
use crate::cli::roots::ProjectRoots;

pub static WIRING: Wiring = Wiring {
    name: "claude-code",
    transcript: "a Claude Code transcript",
    programs: &["claude"],
    tried: &["2.1.358"],
    trace: "",
    home,
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    silence: "",
    hook_spots: |_, home| {
        vec![
            Spot::new(Scope::Project, ".claude/settings.json"),
            Spot::new(Scope::Local, ".claude/settings.local.json"),
            Spot::new(Scope::User, home.join("settings.json")),
        ]
    },
    server_spots,
    form: Form::Grouped,
    is_strict: true,
    events: &[
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
        "StopFailure",
        "Interrupt",
        "SubagentStart",
        "SubagentStop",
        "PreCompact",
        "PostCompact",
        "SessionEnd",
    ],
    timeout: |event| if event == "SessionEnd" { 10 } else { 30 },
    hook_fields: &[("type", "command")],
    servers_key: "mcpServers",
    server_fields: &[("type", "stdio")],
    server_env: Vec::new,
    instruction_files: &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"],
    takes_turn: true,
    next_step: "Start Claude Code, and approve the memwit MCP server if it asks.",
    past_sessions,
};

fn home() -> Option<PathBuf> {
    past::folder_from("CLAUDE_CONFIG_DIR", ".claude")
}

/// A person's own servers are in `.claude.json`, and those for one project under its repository's
/// path.
fn server_spots(project: &Path, home: &Path) -> Vec<Spot> {
    let is_moved = env::var_os("CLAUDE_CONFIG_DIR").is_some_and(|folder| !folder.is_empty());
    let own = match is_moved {
        true => home.join(".claude.json"),
        false => home.with_file_name(".claude.json"),
    };
    let key = git::main_top(git::top(project).unwrap_or(project))
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    vec![
        Spot::new(Scope::Project, ".mcp.json"),
        Spot {
            within: vec!["projects".into(), key],
            ..Spot::new(Scope::Local, &own)
        },
        Spot::new(Scope::User, own),
    ]
}

/// Transcripts are `projects/NAME/SESSION.jsonl`. Several paths can share a NAME and a setting can
/// replace it, so only a transcript's own `cwd` counts.
fn past_sessions(roots: &ProjectRoots) -> Vec<Past> {
    let Some(config) = home() else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for path in past::files(&config.join("projects"), 2, &[".jsonl"]) {
        let subagents = path.with_extension("").join("subagents");
        let Some(session) = Past::if_ours(path, "/cwd", roots) else {
            continue;
        };
        // A subagent may have had a worktree of its own.
        let subagents = past::files(&subagents, 3, &[".jsonl"]).into_iter();
        found.push(session);
        found.extend(subagents.filter_map(|path| Past::if_ours(path, "/cwd", roots)));
    }
    found
}
