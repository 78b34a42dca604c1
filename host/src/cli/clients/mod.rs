//! The agents that memwit can be wired into.

use clap::ValueEnum;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Client {
    ClaudeCode,
    Codex,
    Gemini,
}

impl Client {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::from_str(name, false).ok()
    }

    /// The variable that holds the project's folder, which unlike `cwd` does not move.
    pub fn project_variable(self) -> Option<&'static str> {
        match self {
            Self::ClaudeCode => Some("CLAUDE_PROJECT_DIR"),
            Self::Codex => None,
            Self::Gemini => Some("GEMINI_PROJECT_DIR"),
        }
    }

    /// What a hook prints to say nothing. Given no output, Gemini CLI would read stderr instead.
    pub fn silence(self) -> &'static str {
        if self == Self::Gemini { "{}" } else { "" }
    }
}
