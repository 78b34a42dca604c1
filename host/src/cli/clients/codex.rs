//! How memwit is wired into Codex.

use super::Wiring;

pub static WIRING: Wiring = Wiring {
    name: "codex",
    transcript: "a Codex rollout",
    project_variable: None,
    silence: "",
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
    // Codex allows no more than three seconds at the end.
    timeout: |event| if event == "SessionEnd" { 3 } else { 30 },
    hook_fields: &[],
    server_fields: &[],
    next_step: "Start Codex in that folder and trust the new hooks in /hooks; until then it skips them.",
};
