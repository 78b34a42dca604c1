//! How memwit is wired into Claude Code.

use super::Wiring;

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
};
