//! The agents that memwit can be wired into. All that the host knows of one is in its own file.

mod claude_code;
mod codex;
mod gemini;
mod past;

use std::path::PathBuf;

use clap::ValueEnum;
pub use past::{Past, began};

use super::territory::Territory;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Client {
    ClaudeCode,
    Codex,
    Gemini,
}

/// This says where a client keeps a project's settings, and what memwit puts there.
pub struct Wiring {
    pub name: &'static str,
    /// A replay calls this client's files by this name.
    pub transcript: &'static str,
    /// This variable holds the project's folder, which unlike `cwd` does not move.
    pub project_variable: Option<&'static str>,
    /// A hook prints this if the component cannot be asked what to say.
    pub silence: &'static str,
    pub hooks_file: &'static str,
    /// The client reads this file too, and a person may have moved the hooks there.
    pub local_hooks_file: Option<&'static str>,
    pub server_file: &'static str,
    pub events: &'static [&'static str],
    /// This gives an event's timeout in the client's own unit. It leaves room for the first run
    /// after an upgrade, which compiles.
    pub timeout: fn(&str) -> u32,
    /// A new hook starts with these fields.
    pub hook_fields: &'static [(&'static str, &'static str)],
    /// The MCP server's entry needs these fields besides its command.
    pub server_fields: &'static [(&'static str, &'static str)],
    /// The person has to do this before the client will run them.
    pub next_step: &'static str,
    /// This finds the transcripts that the client still has of the project's sessions.
    pub past_sessions: fn(&Territory) -> Vec<Past>,
}

impl Client {
    pub fn wiring(self) -> &'static Wiring {
        match self {
            Self::ClaudeCode => &claude_code::WIRING,
            Self::Codex => &codex::WIRING,
            Self::Gemini => &gemini::WIRING,
        }
    }

    pub fn name(self) -> &'static str {
        self.wiring().name
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::from_str(name, false).ok()
    }

    /// Gives the project's folder, if this client started memwit and names it.
    pub fn project(self) -> Option<PathBuf> {
        std::env::var_os(self.wiring().project_variable?).map(PathBuf::from)
    }
}

impl Wiring {
    pub fn server_is_toml(&self) -> bool {
        self.server_file.ends_with(".toml")
    }
}
