//! The command by which a client starts memwit.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use same_file::is_same_file;

use super::options::HookOptions;
use crate::cli::clients::{Client, Scope};
use crate::cli::globals::Globals;
use crate::cli::locate::Place;
use crate::cli::output::invalid;

pub const NAME: &str = "memwit";

/// One of memwit's hooks. A script handles every event, so its `event` is `None`.
pub struct Found {
    pub event: Option<String>,
    pub program: String,
    pub words: Vec<String>,
    /// What the client gives to a shell; None if it starts `words` itself.
    pub line: Option<String>,
}

/// What the person's command line asks of the hooks, whatever their scope.
#[derive(Clone)]
pub struct Wishes {
    this: PathBuf,
    /// Where the PATH finds this very program. Unlike `this`, it survives an upgrade.
    on_path: Option<PathBuf>,
    pub options: HookOptions,
}

impl Wishes {
    pub fn new(globals: &Globals, place: &Place, project: &Path, agent_turn: bool) -> Result<Self> {
        let this = env::current_exe().context("cannot tell where memwit is")?;
        // On Windows, npm puts a script that runs it on the PATH.
        let is_this = |found: &PathBuf| {
            is_same_file(found, &this).unwrap_or(false) || found.ends_with("memwit.cmd")
        };
        let typed = |name: &str| {
            let flag = globals.typed().iter().find(|flag| flag.name == name);
            flag.map(|flag| flag.value.to_string_lossy().into_owned())
        };
        let is_elsewhere =
            globals.store.is_none() && globals.dir.is_some() && *place != Place::new_in(project);
        Ok(Self {
            on_path: find_program(NAME).filter(is_this),
            this,
            options: HookOptions {
                dir: is_elsewhere.then(|| as_text(&place.dir)).transpose()?,
                user: typed("user"),
                model: typed("model"),
                agent_turn,
            },
        })
    }

    /// Explains why the hooks cannot be shared, if they cannot.
    pub fn personal(&self) -> Option<String> {
        Some(format!("{} is one person's choice", self.options.names()?))
    }

    /// Explains why the bare name would not start this program, if it would not.
    pub fn off_path(&self) -> Option<&'static str> {
        self.on_path
            .is_none()
            .then_some("this memwit is not on PATH")
    }

    pub fn launcher(&self, scope: Scope) -> Result<Launcher> {
        let program = match (scope, self.personal()) {
            (Scope::Project, Some(why)) => anyhow::bail!(invalid(format!(
                "{why}, and does not belong in shared settings; use --scope local, or uninstall first to drop an earlier one"
            ))),
            (Scope::Project, None) => NAME.to_owned(),
            // An editor that is started from the desktop has another PATH.
            _ => {
                let found = self.on_path.as_ref().filter(|_| !cfg!(windows));
                as_text(&std::path::absolute(found.unwrap_or(&self.this))?)?
            }
        };
        Ok(Launcher {
            program,
            flags: self.options.flags(),
            agent_turn: self.options.agent_turn,
            scope,
        })
    }
}

pub struct Launcher {
    pub program: String,
    flags: Vec<String>,
    agent_turn: bool,
    scope: Scope,
}

impl Launcher {
    pub fn hook_words(&self, client: Client) -> Vec<String> {
        [self.program.as_str(), "hook", client.name()]
            .into_iter()
            .chain(self.flags.iter().map(String::as_str))
            .chain(self.agent_turn.then_some("--agent-turn"))
            .chain((self.scope == Scope::User).then_some("--everywhere"))
            .map(str::to_owned)
            .collect()
    }

    /// Builds a line for the shell in which the client runs hooks on this machine.
    pub fn hook_command(&self, client: Client) -> String {
        match (cfg!(windows), self.scope, client) {
            (false, ..) => self.posix_command(client),
            (true, Scope::Local | Scope::User, Client::Gemini) => self.powershell_command(client),
            // Its shells have no way in common to pass over a missing program.
            (true, ..) => shell_words::join(self.hook_words(client)),
        }
    }

    /// A shared hook says nothing to a teammate who does not have memwit.
    pub fn posix_command(&self, client: Client) -> String {
        let command = shell_words::join(self.hook_words(client));
        match (self.scope, client) {
            // Cursor, which runs Claude Code's hooks too, appends the payload as a here-document. A
            // shell gives that to the last command alone.
            (Scope::Project, Client::Cursor | Client::ClaudeCode) => {
                format!("{{ {command} 2>/dev/null || true; }}")
            }
            (Scope::Project, _) => format!("{command} 2>/dev/null || true"),
            _ => command,
        }
    }

    pub fn powershell_command(&self, client: Client) -> String {
        let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let quoted = |word: String| match is_plain(&word) {
            true => word,
            false => format!("'{}'", word.replace('\'', "''")),
        };
        let words: Vec<String> = self.hook_words(client).into_iter().map(quoted).collect();
        let command = format!("& {}", words.join(" "));
        match self.scope {
            Scope::Project => {
                format!("if (Get-Command {NAME} -ErrorAction SilentlyContinue) {{ {command} }}")
            }
            _ => command,
        }
    }

    pub fn server_arguments(&self) -> Vec<String> {
        ["mcp".to_owned()]
            .into_iter()
            .chain(self.flags.iter().cloned())
            .collect()
    }
}

/// Returns the program, if `words` run memwit's hook for this client.
pub fn hook_program(words: &[String], client: Client) -> Option<&str> {
    // PowerShell calls a quoted path with `&`, and a POSIX shell groups with `{`.
    let words = &words[usize::from(matches!(&**words.first()?, "&" | "{"))..];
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

/// Finds `program` as a shell would.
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
