//! The agents that memwit can be wired into. All that the host knows of one is in its own file.

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod past;
mod vscode;

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
pub use past::{Past, began, source};
use serde::Serialize;

use super::roots::ProjectRoots;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Client {
    ClaudeCode,
    Codex,
    Gemini,
    Opencode,
    #[value(alias = "copilot-cli")]
    Copilot,
    Cursor,
    Vscode,
}

/// For whom, and where, a setting holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// This project, for all who work on it
    Project,
    /// This project, for you alone; nothing that git tracks changes
    Local,
    /// All your projects
    User,
}

/// A file from which a client reads hooks or MCP servers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spot {
    pub scope: Scope,
    /// Absolute, or relative to the project's folder.
    pub path: PathBuf,
    /// The keys that lead to the settings, if those are not at the top of the file.
    pub within: Vec<String>,
}

impl Spot {
    fn new(scope: Scope, path: impl Into<PathBuf>) -> Self {
        Self {
            scope,
            path: path.into(),
            within: Vec::new(),
        }
    }

    pub fn is_toml(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending == "toml")
    }
}

/// The format of a client's hooks.
pub enum Form {
    /// `hooks.EVENT[].hooks[]`, as in Claude Code.
    Grouped,
    /// `hooks.EVENT[]`, in a file with a `version`.
    Flat,
    /// Like `Flat`, with a command for each shell.
    FlatByShell,
    /// This script, which also adds the MCP server.
    Plugin(&'static str),
}

/// Where a client keeps its settings, and what memwit puts there.
pub struct Wiring {
    pub name: &'static str,
    /// A replay calls this client's files by this name.
    pub transcript: &'static str,
    /// The client is on this machine if one of these is on the PATH, or its `trace` exists.
    pub programs: &'static [&'static str],
    /// The newest version of each major version that `tests/clients/run` has passed on.
    pub tried: &'static [&'static str],
    /// A folder in its `home` that no other program makes; empty for `home` itself.
    pub trace: &'static str,
    /// Finds the folder of the person's own settings.
    pub home: fn() -> Option<PathBuf>,
    /// The variable that holds the project's folder, which unlike `cwd` does not move.
    pub project_variable: Option<&'static str>,
    /// A hook prints this if the component cannot be asked what to say.
    pub silence: &'static str,
    /// Given the project's folder and `home`, this lists the files that may hold hooks. memwit
    /// writes to the first of a scope. With none for `Local`, it keeps the project's out of git.
    pub hook_spots: fn(&Path, &Path) -> Vec<Spot>,
    /// Like `hook_spots`, for the MCP server.
    pub server_spots: fn(&Path, &Path) -> Vec<Spot>,
    pub form: Form,
    /// Whether the client refuses a JSON file with a comment or a trailing comma.
    pub is_strict: bool,
    pub events: &'static [&'static str],
    /// Returns an event's timeout in the client's own unit. The first hook after an upgrade
    /// compiles the component, and all but those of a session's end leave room for that.
    pub timeout: fn(&str) -> u32,
    /// A new hook starts with these fields.
    pub hook_fields: &'static [(&'static str, &'static str)],
    /// The key of the MCP servers in a JSON file.
    pub servers_key: &'static str,
    /// The MCP server's entry needs these fields besides its command.
    pub server_fields: &'static [(&'static str, &'static str)],
    /// Returns the `env` that the MCP server's entry needs in a JSON file.
    pub server_env: fn() -> Vec<(String, String)>,
    /// The project's files that the client passes to its agent at every start.
    pub instruction_files: &'static [&'static str],
    /// Whether the client's agent can take a silent turn.
    pub takes_turn: bool,
    /// The person has to do this before the client will run them.
    pub next_step: &'static str,
    /// Finds the transcripts that the client still has of the project's sessions.
    pub past_sessions: fn(&ProjectRoots) -> Vec<Past>,
}

impl Client {
    /// Whether `folder` lies among some client's own files for this person.
    pub fn is_in_a_home(folder: &Path) -> bool {
        let real = |path: &Path| fs::canonicalize(path).ok();
        let mut homes = Self::value_variants()
            .iter()
            .filter_map(|client| real(&(client.wiring().home)()?));
        real(folder).is_some_and(|folder| homes.any(|home| folder.starts_with(home)))
    }

    pub fn wiring(self) -> &'static Wiring {
        match self {
            Self::ClaudeCode => &claude_code::WIRING,
            Self::Codex => &codex::WIRING,
            Self::Gemini => &gemini::WIRING,
            Self::Opencode => &opencode::WIRING,
            Self::Copilot => &copilot::WIRING,
            Self::Cursor => &cursor::WIRING,
            Self::Vscode => &vscode::WIRING,
        }
    }

    pub fn name(self) -> &'static str {
        self.wiring().name
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::from_str(name, false).ok()
    }

    /// Returns the project's folder, if this client started memwit and names it.
    pub fn project(self) -> Option<PathBuf> {
        std::env::var_os(self.wiring().project_variable?).map(PathBuf::from)
    }

    /// Reads the agent's instructions from the project's own files, and from an `AGENTS.md` that
    /// they import.
    pub fn instructions(self, project: &Path) -> String {
        let read = |name: &&str| read_instructions(&project.join(name)).unwrap_or_default();
        let mut texts = Vec::from_iter(self.wiring().instruction_files.iter().map(read));
        let imports = |text: &String| text.split_whitespace().any(|word| word == "@AGENTS.md");
        texts.extend(texts.iter().any(imports).then(|| read(&"AGENTS.md")));
        texts.join("\n\n")
    }

    pub fn is_on_this_machine(self) -> bool {
        let wiring = self.wiring();
        let is_found = |program| which::which_global(program).is_ok();
        wiring.programs.iter().any(is_found)
            || (wiring.home)().is_some_and(|home| home.join(wiring.trace).is_dir())
    }

    pub fn hook_spots(self, project: &Path) -> Vec<Spot> {
        self.spots(self.wiring().hook_spots, project)
    }

    pub fn server_spots(self, project: &Path) -> Vec<Spot> {
        self.spots(self.wiring().server_spots, project)
    }

    /// With no home folder, only the project's files are left.
    fn spots(self, list: fn(&Path, &Path) -> Vec<Spot>, project: &Path) -> Vec<Spot> {
        let home = (self.wiring().home)().and_then(|home| std::path::absolute(home).ok());
        let mut spots = list(project, home.as_deref().unwrap_or(Path::new("")));
        spots
            .retain(|spot| home.is_some() || (spot.scope != Scope::User && spot.within.is_empty()));
        spots
    }
}

/// Reads an instruction file. It may have come with a clone, so it need not be a plain one.
pub fn read_instructions(path: &Path) -> io::Result<String> {
    const FILE_BYTES: u64 = 1 << 20;
    let mut bytes = Vec::new();
    if path.is_file() {
        fs::File::open(path)?
            .take(FILE_BYTES)
            .read_to_end(&mut bytes)?;
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
