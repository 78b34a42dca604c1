//! How memwit is wired into Claude Code.

use super::Wiring;
use super::past::{self, Past};
use crate::cli::territory::Territory;

pub static WIRING: Wiring = Wiring {
    name: "claude-code",
    transcript: "a Claude Code transcript",
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    silence: "",
    hooks_file: ".claude/settings.json",
    local_hooks_file: Some(".claude/settings.local.json"),
    server_file: ".mcp.json",
    events: &[
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
        "SubagentStart",
        "SubagentStop",
        "PreCompact",
        "PostCompact",
        "SessionEnd",
    ],
    timeout: |event| if event == "SessionEnd" { 10 } else { 30 },
    hook_fields: &[],
    server_fields: &[("type", "stdio")],
    next_step: "Start Claude Code in that folder, and approve the memwit MCP server when it asks.",
    past_sessions,
};

/// Transcripts are `projects/NAME/SESSION.jsonl`. Several paths can share a NAME and a setting can
/// replace it, so only a transcript's own `cwd` counts.
fn past_sessions(territory: &Territory) -> Vec<Past> {
    let Some(config) = past::folder_from("CLAUDE_CONFIG_DIR", ".claude") else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for path in past::files(&config.join("projects"), 2, &[".jsonl"]) {
        let subagents = path.with_extension("").join("subagents");
        let Some(session) = Past::if_ours(path, "/cwd", territory) else {
            continue;
        };
        // A subagent may have had a worktree of its own.
        let subagents = past::files(&subagents, 3, &[".jsonl"]).into_iter();
        found.push(session);
        found.extend(subagents.filter_map(|path| Past::if_ours(path, "/cwd", territory)));
    }
    found
}
