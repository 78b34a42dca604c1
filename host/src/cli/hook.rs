//! `memwit hook`: whatever happens, it prints only what the client expects and exits 0.

use std::env;
use std::io::{self, IsTerminal};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches};
use memwit::{Error, ErrorKind, ListRequest, Maintained, Options};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::args::{Cli, HookArgs};
use super::clients::Client;
use super::globals::{Globals, with_asked_person};
use super::locate::{self, Place};
use super::split::Occasion;
use super::{failures, git, install, output};
use crate::cli::output::{classified, invalid};

/// Set for a model command, so that one that is itself an agent does not trigger the hooks again.
const GUARD_VARIABLE: &str = "MEMWIT_NO_HOOKS";

/// Claude Code sets this for what a plugin starts.
const PLUGIN_VARIABLE: &str = "CLAUDE_PLUGIN_ROOT";

/// The fields of a payload that the host needs. The component reads the rest, and says what is
/// wrong with it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    cwd: Value,
    hook_event_name: Value,
    tool_name: Value,
    workspace_roots: Value,
}

pub fn run(args: &HookArgs, globals: &Globals) -> ExitCode {
    answer(Some(args.client), args.everywhere, globals, |call| {
        call.handle(args.client, args.agent_turn)
    })
}

/// Whether arguments that do not parse were meant as a hook. Exit status 2 would block the agent.
pub fn was_meant() -> bool {
    let cli = Cli::command();
    let args = arguments();
    let first_command = args.iter().find(|arg| cli.find_subcommand(arg).is_some());
    first_command.is_some_and(|command| command == "hook") || named_client(&args).is_some()
}

/// Ends a hook whose arguments do not parse.
pub fn refuse(error: &clap::Error) -> ExitCode {
    if io::stdin().is_terminal() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let args = arguments();
    let client = named_client(&args).or_else(|| args.iter().find_map(|arg| Client::named(arg)));
    let message = format!(
        "the hook's command line is wrong: {}",
        output::usage_message(error)
    );
    // The flags that did parse may say where the failure should be logged.
    let salvaged = Cli::command().ignore_errors(true).try_get_matches();
    let globals = salvaged
        .and_then(|matches| Globals::from_arg_matches(&matches))
        .unwrap_or_default();
    answer(client, false, &globals, |_| Err(invalid(message).into()))
}

fn arguments() -> Vec<String> {
    env::args_os()
        .skip(1)
        .map(|arg| arg.to_string_lossy().into_owned())
        .collect()
}

fn named_client(args: &[String]) -> Option<Client> {
    args.windows(2)
        .find(|pair| pair[0] == "hook")
        .and_then(|pair| Client::named(&pair[1]))
}

fn answer(
    client: Option<Client>,
    everywhere: bool,
    globals: &Globals,
    handle: impl FnOnce(&Call) -> Result<String>,
) -> ExitCode {
    panic::set_hook(Box::new(|_| {}));
    let said = catching(|| {
        // Read it even when there is nothing to do: a client may take a closed pipe for a failure.
        let payload = super::input::stdin("the client's JSON");
        let is_probe = payload.as_deref().is_ok_and(is_probe);
        let call = Call::locate(client, everywhere, globals, payload);
        if is_probe {
            return Ok(answer_probe(call, handle));
        }
        let Some(call) = call else {
            return Ok(String::new());
        };
        catching(|| handle(&call)).inspect_err(|error| call.log(&classified(error)))
    });
    let said = said.unwrap_or_default();
    let _ = output::print(if said.is_empty() {
        client.map_or("", |client| client.wiring().silence)
    } else {
        &said
    });
    ExitCode::SUCCESS
}

/// Only a short payload is parsed for this.
fn is_probe(payload: &[u8]) -> bool {
    let names_it = |payload: Value| payload["hook_event_name"] == install::PROBE;
    payload.len() < 8 << 10 && serde_json::from_slice(payload).is_ok_and(names_it)
}

/// Handles a probe like any event, and tells `doctor` what a client is never told.
fn answer_probe(call: Option<Call>, handle: impl FnOnce(&Call) -> Result<String>) -> String {
    let error = match call {
        Some(call) => catching(|| handle(&call))
            .err()
            .map(|it| classified(&it).message),
        None if is_turned_off() => Some(format!("{GUARD_VARIABLE} turns it off")),
        None => Some("it finds no workspace; run `memwit install`".to_owned()),
    };
    json!({install::PROBE: env!("CARGO_PKG_VERSION"), "error": error}).to_string()
}

fn is_turned_off() -> bool {
    env::var_os(GUARD_VARIABLE).is_some_and(|value| value != "0")
}

fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let why = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        anyhow::bail!("memwit crashed: {}", why.unwrap_or("no reason given"))
    })
}

/// One hook call in a project that has a workspace.
struct Call<'a> {
    globals: &'a Globals,
    place: Place,
    /// The folder in which the client was started, as far as the client says.
    start: Option<PathBuf>,
    client: &'static str,
    event: String,
    is_of_tool: bool,
    payload: Result<String>,
}

impl<'a> Call<'a> {
    fn locate(
        client: Option<Client>,
        everywhere: bool,
        globals: &'a Globals,
        payload: Result<Vec<u8>>,
    ) -> Option<Self> {
        if is_turned_off() {
            return None;
        }
        let payload = payload.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned());
        let envelope: Envelope =
            serde_json::from_str(payload.as_deref().unwrap_or("")).unwrap_or_default();
        let project = client.and_then(Client::project);
        let named = [&envelope.cwd, &envelope.workspace_roots[0]].into_iter();
        let named = named.filter_map(Value::as_str).find(|it| !it.is_empty());
        let cwd = named.map(PathBuf::from).or_else(|| env::current_dir().ok());
        let event = envelope.hook_event_name.as_str().unwrap_or("unknown");
        let found = find(globals, project.as_deref(), cwd.as_deref());
        let start = project.or(cwd);
        let may_make = everywhere && is_start(event) && globals.dir.is_none();
        let place =
            found.or_else(|| make_workspace(start.as_deref().filter(|_| may_make)?, globals))?;
        Some(Self {
            place,
            start,
            globals,
            client: client.map_or("unknown", Client::name),
            event: event.to_owned(),
            is_of_tool: !envelope.tool_name.is_null(),
            payload,
        })
    }

    fn handle(&self, client: Client, mut agent_turn: bool) -> Result<String> {
        let person = (!self.is_of_tool).then(|| git::Person::ask(&self.place.checkout));
        let mut globals = self.globals.on(if self.is_of_tool {
            Occasion::ToolHook
        } else {
            Occasion::Hook
        });
        if self.has_teams_options(client, agent_turn) {
            globals = globals.without_typed_model();
            agent_turn = false;
        }
        // A wrong model setting must not cost the session its memory.
        let (mut memwit, setting_fault) = globals.open_even_without_model(&self.place)?;
        if let Some(fault) = setting_fault {
            self.log(&fault);
        }
        if let Some(person) = person {
            let instructions = client.instructions(&self.place.checkout);
            memwit = with_asked_person(&memwit, person)
                .with_options(Options::new().instructions(&instructions));
        }
        if self.event == install::PROBE {
            // The component would pass over such an event without a look at the workspace.
            memwit.list(&ListRequest::new().limit(1))?;
        }
        let memwit = memwit.with_options(Options::new().agent_turn(agent_turn));
        let payload = self.payload.as_deref().map_err(classified)?;
        let report =
            memwit.marked_hook(client.name(), Some(&wiring_mark().to_string()), payload)?;
        let is_due = report.maintain;
        // People commit and pull between sessions, and only git knows whether they have.
        let may_have_commits = is_start(&self.event) && git::has_history(&self.place.checkout);
        if (is_due || may_have_commits)
            && let Err(error) = self.start_maintenance(&globals, !is_due)
        {
            self.log(&Error::new(
                ErrorKind::Other,
                format!("cannot start `memwit maintain`: {error}"),
            ));
        }
        let output = &report.output;
        Ok(match &report.progress {
            Some(line) if env::var_os("COPILOT_CLI").is_some() => format!("{line}\n{output}"),
            _ => self
                .with_sharing_notice(output)
                .unwrap_or_else(|| output.to_owned()),
        })
    }

    /// Whether this call's model or `--agent-turn` comes from hooks that others can commit to, as
    /// memwit 1.1 wrote them. What spends is each person's own choice.
    fn has_teams_options(&self, client: Client, agent_turn: bool) -> bool {
        let model = self
            .globals
            .typed()
            .iter()
            .find(|flag| flag.name == "model");
        if model.is_none() && !agent_turn {
            return false;
        }
        let Some(teams) = install::teams_options(client, &self.place.checkout) else {
            return false;
        };
        let is_teams = (model.is_some() && teams.model == self.globals.model)
            || (agent_turn && teams.agent_turn);
        if is_teams && is_start(&self.event) {
            self.log(&Error::new(
                ErrorKind::InvalidConfig,
                "the project's hooks name a model or --agent-turn, which has no force there; to choose it for yourself, give it to `memwit install`",
            ));
        }
        is_teams
    }

    /// Adds to a start hook's output a notice for the person that the memory is not this
    /// repository's own.
    fn with_sharing_notice(&self, output: &str) -> Option<String> {
        let start = self.start.clone().filter(|_| is_start(&self.event));
        let notice = super::sharing_notice(start, self.globals)?;
        let mut output: Map<String, Value> = serde_json::from_str(output).unwrap_or_default();
        // This notice matters more than the one that memory was loaded.
        output.insert("systemMessage".into(), format!("memwit: {notice}").into());
        Some(Value::Object(output).to_string())
    }

    /// Starts `maintain` in the background. It shares no pipe, terminal or process group, so the
    /// client neither waits for it nor ends it.
    fn start_maintenance(&self, globals: &Globals, commits_only: bool) -> io::Result<()> {
        let mut command = Command::new(env::current_exe()?);
        command.args(["maintain", "--for-hook", self.client]);
        command.args(commits_only.then_some("--commits-only"));
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // Through the environment, since any user can read a command line and a URL holds a
        // password.
        command.envs(
            globals
                .typed()
                .iter()
                .map(|flag| (&flag.variable, &flag.value)),
        );
        match self.globals.store {
            Some(_) => command.env_remove("MEMWIT_DIR"),
            None => command
                .env_remove("MEMWIT_STORE")
                .env("MEMWIT_DIR", &self.place.dir),
        };
        detach(&mut command);
        command.spawn().map(drop)
    }

    fn log(&self, error: &Error) {
        failures::log(self.globals, &self.place, self.client, &self.event, error);
    }
}

/// Every client has this name for it, in one case or another.
fn is_start(event: &str) -> bool {
    event.eq_ignore_ascii_case("SessionStart")
}

/// Hashes what distinguishes this hook from one that other settings, or a plugin, run for the same
/// event.
fn wiring_mark() -> u64 {
    let is_plugin = env::var_os(PLUGIN_VARIABLE).is_some();
    let words: Vec<_> = env::args_os().collect();
    xxhash_rust::xxh3::xxh3_64(format!("{is_plugin} {words:?}").as_bytes())
}

/// Makes a workspace for the repository that holds `start`. Git leaves it out, since nobody has
/// chosen to share it. The home folder is no project, even if it is a repository.
fn make_workspace(start: &Path, globals: &Globals) -> Option<Place> {
    let top = git::top(start).filter(|top| Some(*top) != env::home_dir().as_deref())?;
    if globals.read_only() {
        return None;
    }
    let project = &git::main_top(top);
    install::exclude::set(project, Path::new(locate::FOLDER), true).ok()?;
    globals
        .on(Occasion::Create)
        .open(&Place::new_in(project))
        .ok()?
        .init()
        .ok()?;
    locate::nearest(start)
}

/// Returns `None` if the hook has no workspace, and so nothing to do.
fn find(globals: &Globals, project: Option<&Path>, cwd: Option<&Path>) -> Option<Place> {
    if let Some(dir) = &globals.dir {
        return (dir.exists() || locate::is_workspace(dir)).then(|| Place::at(dir));
    }
    let nearest = |start: &Path| locate::nearest(&std::path::absolute(start).ok()?);
    match (project.and_then(nearest), cwd.and_then(nearest)) {
        // The same workspace, but `cwd` knows which worktree the agent is in.
        (Some(by_project), Some(by_cwd)) if by_project.dir == by_cwd.dir => Some(by_cwd),
        (None, None) if globals.store.is_some() => project.or(cwd).map(Place::new_in),
        (by_project, by_cwd) => by_project.or(by_cwd),
    }
}

/// Logs the failure of a `maintain` that a hook started, which nobody is watching.
pub fn watch_maintenance(client: Client, globals: &Globals, outcome: &Result<Maintained>) {
    let error = match outcome {
        Ok(report) => report.error(),
        Err(error) => Some(classified(error)),
    };
    if let (Some(error), Ok(place)) = (error, globals.place(locate::nearest)) {
        failures::log(globals, &place, client.name(), "maintain", &error);
    }
}

#[cfg(unix)]
fn detach(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    // SAFETY: setsid is one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
}

#[cfg(windows)]
fn detach(command: &mut Command) {
    use std::os::windows::io::{AsRawHandle, RawHandle};
    use std::os::windows::process::CommandExt;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    const HANDLE_FLAG_INHERIT: u32 = 1;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    // A child inherits these whatever its own streams are, and the client waits for them to close.
    for handle in [
        io::stdin().as_raw_handle(),
        io::stdout().as_raw_handle(),
        io::stderr().as_raw_handle(),
    ] {
        // SAFETY: the call only changes a flag, and fails harmlessly for a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}
