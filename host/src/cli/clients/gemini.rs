//! How memwit is wired into Gemini CLI.

use super::Wiring;

pub static WIRING: Wiring = Wiring {
    name: "gemini",
    transcript: "a Gemini CLI chat",
    project_variable: Some("GEMINI_PROJECT_DIR"),
    // Given no output, it would read stderr instead.
    silence: "{}",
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
    timeout: |_| 30_000,
    hook_fields: &[("name", "memwit")],
    server_fields: &[],
    next_step: "Start Gemini CLI in that folder; it warns once about the new hooks.",
};
