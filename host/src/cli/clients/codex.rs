//! How memwit is wired into Codex.

use super::Wiring;
use super::past::{self, Past};
use crate::cli::territory::Territory;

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
    past_sessions,
};

/// All projects' rollouts lie together in `sessions/YYYY/MM/DD/`, and each begins with its `cwd`.
fn past_sessions(territory: &Territory) -> Vec<Past> {
    let Some(home) = past::folder_from("CODEX_HOME", ".codex") else {
        return Vec::new();
    };
    ["sessions", "archived_sessions"]
        .into_iter()
        .flat_map(|folder| past::files(&home.join(folder), 4, &[".jsonl", ".jsonl.zst"]))
        .filter_map(|path| Past::if_ours(path, "/payload/cwd", territory))
        .collect()
}
