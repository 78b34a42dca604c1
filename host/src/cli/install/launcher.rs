//! The command by which a client starts memwit.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use same_file::is_same_file;

use crate::cli::clients::Client;
use crate::cli::globals::Globals;
use crate::cli::locate::Place;
use crate::cli::output::invalid;

const NAME: &str = "memwit";

pub struct Launcher {
    pub program: String,
    /// Every call needs these global flags.
    flags: Vec<String>,
    agent_turn: bool,
}

impl Launcher {
    /// It also returns what the person should know about it.
    pub fn new(
        globals: &Globals,
        place: &Place,
        project: &Path,
        agent_turn: bool,
    ) -> Result<(Self, Vec<String>)> {
        let this = env::current_exe().context("cannot tell where memwit is")?;
        let mut warnings = Vec::new();

        // The bare name survives an upgrade, and works for everybody who shares the settings.
        let program = if find_program(NAME)
            .is_some_and(|found| is_same_file(found, &this).unwrap_or(false))
        {
            NAME.to_owned()
        } else {
            warnings.push(format!(
                "this memwit is not on PATH, so the settings name {} and work on this machine only",
                this.display()
            ));
            as_text(&this)?
        };

        let mut flags = Vec::new();
        if globals.store.is_some() {
            warnings.push(
                "a store's URL is never written to settings; set MEMWIT_STORE for the client"
                    .into(),
            );
        } else if globals.dir.is_some() && *place != Place::new_in(project) {
            flags.push(format!("--dir={}", as_text(&place.dir)?));
        }
        for flag in globals
            .typed()
            .iter()
            .filter(|flag| matches!(flag.name.as_str(), "user" | "model"))
        {
            flags.push(format!("--{}={}", flag.name, flag.value.to_string_lossy()));
        }
        Ok((
            Self {
                program,
                flags,
                agent_turn,
            },
            warnings,
        ))
    }

    /// Gives a line for the shell.
    pub fn hook_command(&self, client: Client) -> String {
        let flags = self
            .flags
            .iter()
            .map(String::as_str)
            .chain(self.agent_turn.then_some("--agent-turn"));
        shell_words::join(
            [self.program.as_str(), "hook", client.name()]
                .into_iter()
                .chain(flags),
        )
    }

    pub fn server_arguments(&self) -> Vec<String> {
        ["mcp".to_owned()]
            .into_iter()
            .chain(self.flags.iter().cloned())
            .collect()
    }
}

/// Gives the program, if `words` run memwit's hook for this client.
pub fn hook_program(words: &[String], client: Client) -> Option<&str> {
    let (program, arguments) = words.split_first()?;
    let path = Path::new(program);
    let is_memwit = path
        .file_stem()
        .is_some_and(|stem| stem.to_string_lossy().starts_with(NAME))
        || env::current_exe()
            .and_then(|this| is_same_file(path, this))
            .unwrap_or(false);
    (is_memwit
        && arguments
            .windows(2)
            .any(|pair| pair == ["hook", client.name()]))
    .then_some(program)
}

/// Gives where a shell would find it.
pub fn find_program(program: &str) -> Option<PathBuf> {
    if program.contains(std::path::is_separator) {
        // Only the client's shell can say what a variable stands for.
        return (program.contains(['$', '~']) || Path::new(program).is_file())
            .then(|| program.into());
    }
    which::which(program).ok()
}

fn as_text(path: &Path) -> Result<String> {
    let text = path
        .to_str()
        .with_context(|| invalid(format!("{} is not UTF-8; rename it", path.display())))?;
    // Every shell on Windows takes `/`, and some eat `\`.
    Ok(if cfg!(windows) {
        text.replace('\\', "/")
    } else {
        text.to_owned()
    })
}
