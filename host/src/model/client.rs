//! A client's own command as the model, with the user's login.
//!
//! A prompt holds text from sessions, which anybody may have written. So each client is given as
//! little to act with as it allows. `docs/models.md` says what remains.

use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use directories::BaseDirs;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::command::{Cause, Command};
use super::{Failure, FailureKind, Info, Model, Reply, Request, Settings, StopReason, complaint};

pub(super) const CONTEXT_TOKENS: u32 = 100_000;
/// The replacement for a client's coding instructions, which cost thousands of tokens a call.
const INSTRUCTIONS: &str =
    "Do what the message asks and reply with the result alone. Use no tools.";

/// How to run one client.
pub(super) struct Recipe {
    spec: &'static str,
    program: &'static str,
    /// The model that `client` asks for. It is empty where the person's provider decides.
    pub mid_priced: &'static str,
    arguments: &'static [&'static str],
    variables: &'static [(&'static str, &'static str)],
    /// Writes what the client needs into the call's folder, and returns further arguments.
    prepare: fn(&Path) -> io::Result<Vec<String>>,
    /// Finds the final answer in the output of a successful run.
    answer: fn(&str) -> Option<Reply>,
    /// Without this, warnings and progress would crowd the reason out of an error message.
    cause: Cause,
    /// Removes what the client saved of a call in that folder.
    tidy: fn(&Path),
}

const CLAUDE_CODE: Recipe = Recipe {
    spec: "claude-code",
    program: "claude",
    mid_priced: "sonnet",
    arguments: &[
        "--print",
        // Unlike `--bare`, this keeps a subscription's login.
        "--safe-mode",
        "--tools=",
        "--strict-mcp-config",
        "--disable-slash-commands",
        "--no-session-persistence",
        "--system-prompt",
        INSTRUCTIONS,
    ],
    // Even with no tools, `@PATH` in a prompt would send that file to the model.
    variables: &[("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")],
    prepare: |_| Ok(Vec::new()),
    answer: |output| Some(Reply::new(output)),
    cause: |_| None,
    tidy: |_| {},
};

const CODEX: Recipe = Recipe {
    spec: "codex",
    program: "codex",
    mid_priced: "gpt-6.2-sol",
    // Without `--json` the prompt is echoed on stderr, and so could reach an error message.
    arguments: &[
        "exec",
        "--json",
        "--ephemeral",
        "--skip-git-repo-check",
        "--sandbox=read-only",
    ],
    variables: &[],
    prepare: prepare_codex,
    answer: codex_answer,
    cause: codex_cause,
    tidy: |_| {},
};

/// Settings passed as `--config`, since `--disable` fails on a feature that a version lacks.
const CODEX_SETTINGS: &[&str] = &[
    "approval_policy=never",
    "web_search=disabled",
    "notify=[]",
    "agents.enabled=false",
    "skills.include_instructions=false",
    "project_doc_max_bytes=0",
    "features.hooks=false",
    "features.plugins=false",
    "features.apps=false",
    "features.memories=false",
    "features.shell_tool=false",
    "features.code_mode_host=false",
    "features.multi_agent=false",
    "features.multi_agent_v2=false",
    "features.view_image=false",
    "features.image_generation=false",
    "features.goals=false",
    "features.sleep_tool=false",
];

const GEMINI: Recipe = Recipe {
    spec: "gemini",
    program: "gemini",
    mid_priced: "flash",
    arguments: &[
        "--output-format=json",
        "--approval-mode=default",
        "--extensions=none",
        // There is no flag for "none", so this allows only a server that nobody has.
        "--allowed-mcp-server-names=memwit-allows-none",
    ],
    variables: &[
        // `--skip-trust` takes effect too late for the folder's settings to be read.
        ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        ("GEMINI_SYSTEM_MD", "true"),
        ("NO_COLOR", "1"),
        // A lapsed login must fail, and not open a browser from the background.
        ("NO_BROWSER", "true"),
    ],
    prepare: prepare_gemini,
    answer: gemini_answer,
    cause: gemini_cause,
    tidy: tidy_gemini,
};

const COPILOT: Recipe = Recipe {
    spec: "copilot",
    program: "copilot",
    mid_priced: "",
    arguments: &[
        "--silent",
        // An empty list would mean all, so this allows only a tool that nobody has.
        "--available-tools=memwit-allows-none",
        "--disable-builtin-mcps",
        "--no-custom-instructions",
        "--no-ask-user",
        "--no-remote-export",
        "--no-auto-update",
    ],
    variables: &[("NO_COLOR", "1")],
    prepare: |_| Ok(Vec::new()),
    answer: |output| Some(Reply::new(output)),
    cause: |_| None,
    tidy: |_| {},
};

const OPENCODE: Recipe = Recipe {
    spec: "opencode",
    program: "opencode",
    mid_priced: "",
    // Without a title it would spend a call on one.
    arguments: &["run", "--agent=memwit", "--title=memwit"],
    variables: &[("OPENCODE_DISABLE_AUTOUPDATE", "1"), ("NO_COLOR", "1")],
    prepare: |folder| {
        let agent = json!({"mode": "primary", "prompt": INSTRUCTIONS, "permission": {"*": "deny"}});
        let config = json!({"agent": {"memwit": agent}, "share": "disabled"});
        fs::write(folder.join("opencode.json"), config.to_string())?;
        let program = which::which("opencode").map_err(io::Error::other)?;
        let version = process::Command::new(program).arg("--version").output()?;
        // Version 1 prints a bare number. Version 2 would hand the call to its background server,
        // whose hooks are not turned off.
        let is_first = version.stdout.first().is_some_and(u8::is_ascii_digit);
        Ok(vec![
            if is_first { "--pure" } else { "--standalone" }.to_owned(),
        ])
    },
    answer: |output| Some(Reply::new(output)),
    cause: |_| None,
    tidy: |_| {},
};

impl Recipe {
    pub(super) fn named(spec: &str) -> Option<&'static Self> {
        [&CLAUDE_CODE, &CODEX, &GEMINI, &COPILOT, &OPENCODE]
            .into_iter()
            .find(|recipe| recipe.spec == spec)
    }
}

pub(super) struct Client {
    recipe: &'static Recipe,
    /// `None` leaves the choice of model to the client.
    name: Option<String>,
    info: Info,
}

impl Client {
    pub(super) fn new(
        recipe: &'static Recipe,
        name: &str,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let spec = recipe.spec;
        if !is_plain(name) {
            let message =
                format!("in `{spec}:NAME`, give a model's name alone; for flags use `command:CMD`");
            return Err(Failure::new(FailureKind::Rejected, message));
        }
        let name = (!name.is_empty()).then(|| name.to_owned());
        let id = name
            .as_ref()
            .map_or_else(|| spec.to_owned(), |name| format!("{spec}:{name}"));
        let context_tokens = settings.context_tokens.unwrap_or(CONTEXT_TOKENS);
        Ok(Self {
            recipe,
            name,
            info: Info { id, context_tokens },
        })
    }

    /// Builds the command line for the shell, which on Windows is also what finds npm's `.cmd`
    /// launchers.
    fn line(&self, further: Vec<String>) -> String {
        let fixed = self
            .recipe
            .arguments
            .iter()
            .map(|&argument| argument.to_owned());
        let model = self.name.iter().map(|name| format!("--model={name}"));
        // Double quotes mean the same to `sh` and `cmd` for all that is let in here.
        let quoted: Vec<_> = fixed
            .chain(further)
            .chain(model)
            .map(|word| format!("\"{word}\""))
            .collect();
        format!("{} {}", self.recipe.program, quoted.join(" "))
    }

    fn with_fix(&self, mut failure: Failure) -> Failure {
        if failure.kind == FailureKind::Other {
            failure.message += &format!(
                "; check that `{}` is logged in and up to date",
                self.recipe.program
            );
        }
        failure
    }
}

impl Model for Client {
    fn info(&self) -> Info {
        self.info.clone()
    }

    fn complete(&self, request: &Request) -> Result<Reply, Failure> {
        let recipe = self.recipe;
        let program = recipe.program;
        if which::which(program).is_err() {
            let message = format!(
                "the model `{}` needs the program `{program}`, which is not on PATH; \
                 install it and log in, or choose another model",
                recipe.spec
            );
            return Err(Failure::new(FailureKind::Rejected, message));
        }
        let unready = |error| {
            Failure::new(
                FailureKind::Rejected,
                format!("cannot run `{program}`: {error}"),
            )
        };
        let folder = fresh_folder().map_err(unready)?;
        let line = self.line((recipe.prepare)(folder.path()).map_err(unready)?);
        let command = Command::in_folder(
            line,
            self.info(),
            folder.path(),
            recipe.variables,
            recipe.cause,
        );
        let output = command.complete(request);
        (recipe.tidy)(folder.path());

        let output = output.map_err(|failure| self.with_fix(failure))?;
        if output.stop != StopReason::Complete {
            return Ok(output);
        }
        (recipe.answer)(&output.text).ok_or_else(|| {
            let said = complaint::quote(&output.text, &command.secrets());
            self.with_fix(Failure::new(
                FailureKind::Other,
                format!("`{program}` gave no answer: {said}"),
            ))
        })
    }
}

/// Whether a name can stand inside quotes, in a shell and in TOML, with no escaping.
fn is_plain(name: &str) -> bool {
    name.chars()
        .all(|c| c.is_ascii_alphanumeric() || "._-:/@[]".contains(c))
}

/// Creates a folder for one call. Gemini CLI reads `.env` files from the folders above its own, so
/// this is in the user's cache and not in the temporary directory, where other users can write.
fn fresh_folder() -> io::Result<TempDir> {
    let base =
        BaseDirs::new().ok_or_else(|| io::Error::other("there is no home folder; set HOME"))?;
    let cache = base.cache_dir();
    fs::create_dir_all(cache)
        .and_then(|()| {
            tempfile::Builder::new()
                .prefix("memwit-call-")
                .tempdir_in(cache)
        })
        .map_err(|error| io::Error::other(format!("{} must be writable: {error}", cache.display())))
}

fn home() -> Option<PathBuf> {
    Some(BaseDirs::new()?.home_dir().to_owned())
}

fn named_folder(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
}

fn prepare_codex(_: &Path) -> io::Result<Vec<String>> {
    let mut arguments: Vec<_> = CODEX_SETTINGS
        .iter()
        .map(|setting| format!("--config={setting}"))
        .collect();
    arguments.push(format!("--config=instructions={INSTRUCTIONS}"));
    // Servers can only be turned off by name. `--ignore-user-config` would drop them too, but with
    // them the user's provider, and so send the prompt to a vendor that they did not choose.
    let servers: Vec<_> = codex_servers()?
        .iter()
        .map(|name| format!("'{name}'={{enabled=false}}"))
        .collect();
    if !servers.is_empty() {
        arguments.push(format!("--config=mcp_servers={{{}}}", servers.join(",")));
    }
    Ok(arguments)
}

/// Reads the names of the MCP servers in the user's Codex settings.
fn codex_servers() -> io::Result<Vec<String>> {
    let Some(folder) = named_folder("CODEX_HOME").or_else(|| Some(home()?.join(".codex"))) else {
        return Ok(Vec::new());
    };
    let path = folder.join("config.toml");
    let wrong = |why: &str| io::Error::other(format!("{}: {why}", path.display()));
    let text = match fs::read_to_string(&path) {
        Ok(text) => text,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        Err(error) => return Err(wrong(&error.to_string())),
    };
    // The parser's message quotes the line, which may hold a key.
    let config: toml::Table =
        toml::from_str(&text).map_err(|_| wrong("it is not valid TOML; mend it"))?;
    let servers = config.get("mcp_servers").and_then(toml::Value::as_table);
    let names: Vec<_> = servers
        .into_iter()
        .flat_map(|servers| servers.keys().cloned())
        .collect();
    match names.iter().find(|name| !is_plain(name)) {
        Some(name) => Err(wrong(&format!(
            "the MCP server {name:?} cannot be turned off; rename it with letters, digits and dashes"
        ))),
        None => Ok(names),
    }
}

fn codex_events(output: &str) -> Vec<Value> {
    output
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

fn codex_cause(output: &str) -> Option<String> {
    let failed = codex_events(output)
        .into_iter()
        .rfind(|event| event["type"] == "turn.failed")?;
    failed["error"]["message"].as_str().map(str::to_owned)
}

/// Extracts the last message of a turn that was completed. Earlier ones are remarks on the way.
fn codex_answer(output: &str) -> Option<Reply> {
    let events = codex_events(output);
    let usage = &events
        .iter()
        .rfind(|event| event["type"] == "turn.completed")?["usage"];
    let message = events
        .iter()
        .map(|event| &event["item"])
        .rfind(|item| item["type"] == "agent_message")?;
    if message["phase"] == "commentary" {
        return None;
    }
    let count = |name: &str| u32::try_from(usage[name].as_u64()?).ok();
    Some(Reply {
        input_tokens: count("input_tokens"),
        output_tokens: count("output_tokens"),
        ..Reply::new(message["text"].as_str()?)
    })
}

/// Gemini CLI has no flags for hooks or tools, but a folder's settings override the user's.
fn prepare_gemini(folder: &Path) -> io::Result<Vec<String>> {
    let settings = json!({
        "hooksConfig": { "enabled": false },
        // With no tool at all it sends an empty list of functions, which a server may refuse.
        "tools": { "core": ["list_directory"], "discoveryCommand": "" },
        "skills": { "enabled": false },
        "experimental": { "enableAgents": false },
        "context": { "includeDirectoryTree": false, "memoryBoundaryMarkers": [] },
    });
    let folder = folder.join(".gemini");
    fs::create_dir(&folder)?;
    fs::write(folder.join("settings.json"), settings.to_string())?;
    fs::write(folder.join("system.md"), INSTRUCTIONS)?;
    Ok(Vec::new())
}

/// Parses the JSON that ends the output. Notices may come before it, but it starts a line.
fn gemini_report(output: &str) -> Option<Value> {
    serde_json::from_str(&output[output.rfind("\n{").unwrap_or(0)..]).ok()
}

fn gemini_cause(output: &str) -> Option<String> {
    gemini_report(output)?["error"]["message"]
        .as_str()
        .map(str::to_owned)
}

fn gemini_answer(output: &str) -> Option<Reply> {
    let report = gemini_report(output)?;
    report["response"]
        .as_str()
        .filter(|_| report["error"].is_null())
        .map(Reply::new)
}

/// Gemini CLI always saves a session, under the name of the folder that it ran in.
fn tidy_gemini(folder: &Path) {
    let Some(home) = named_folder("GEMINI_CLI_HOME").or_else(home) else {
        return;
    };
    let Some(name) = folder.file_name() else {
        return;
    };
    let name = name.to_ascii_lowercase();
    for kind in ["tmp", "history"] {
        let saved = home.join(".gemini").join(kind).join(&name);
        // Its marker shows that the folder was made for this call.
        let owner = fs::read_to_string(saved.join(".project_root")).unwrap_or_default();
        if Path::new(owner.trim())
            .file_name()
            .is_some_and(|owner| owner.eq_ignore_ascii_case(&name))
        {
            let _ = fs::remove_dir_all(saved);
        }
    }
}
