//! Where each client keeps a project's settings, and which of its events memwit needs.

use crate::cli::client::Client;

pub struct Layout {
    pub hooks_file: &'static str,
    /// A second file that the client reads, to which a person may have moved the hooks.
    pub local_hooks_file: Option<&'static str>,
    pub server_file: &'static str,
    pub events: &'static [&'static str],
    /// What the person has to do before the client will run them.
    pub next_step: &'static str,
}

impl Layout {
    pub fn of(client: Client) -> Self {
        match client {
            Client::ClaudeCode => Self {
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
                next_step: "Start Claude Code in that folder, and approve the memwit MCP server when it asks.",
            },
            Client::Codex => Self {
                hooks_file: ".codex/hooks.json",
                local_hooks_file: None,
                server_file: ".codex/config.toml",
                events: &[
                    "SessionStart",
                    "UserPromptSubmit",
                    "PostToolUse",
                    "Stop",
                    "SubagentStart",
                    "SubagentStop",
                    "PreCompact",
                    "PostCompact",
                    "SessionEnd",
                ],
                next_step: "Start Codex in that folder and trust the new hooks in /hooks; until then it skips them.",
            },
            Client::Gemini => Self {
                hooks_file: ".gemini/settings.json",
                local_hooks_file: None,
                server_file: ".gemini/settings.json",
                events: &[
                    "SessionStart",
                    "BeforeAgent",
                    "AfterTool",
                    "AfterAgent",
                    "PreCompress",
                    "SessionEnd",
                ],
                next_step: "Start Gemini CLI in that folder; it warns once about the new hooks.",
            },
        }
    }

    pub fn server_is_toml(&self) -> bool {
        self.server_file.ends_with(".toml")
    }
}

/// In the client's own unit. It leaves room for the first run after an upgrade, which compiles.
pub fn timeout(client: Client, event: &str) -> u32 {
    match (client, event) {
        (Client::Codex, "SessionEnd") => 3, // the most that Codex allows
        (Client::ClaudeCode, "SessionEnd") => 10,
        (Client::Gemini, _) => 30_000,
        _ => 30,
    }
}
