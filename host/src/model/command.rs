//! `command:CMD`: a shell command that reads the prompt and prints the reply.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::process_tree::ProcessTree;
use super::{Failure, FailureKind, Info, Model, Reply, Request, Settings, StopReason, complaint};

const CONTEXT_TOKENS: u32 = 32_000;
const MAX_REPLY_BYTES: usize = 1 << 20;
const KEPT_STDERR_BYTES: usize = 1 << 16;
/// How long a process that the command left running may keep its output open.
const LINGER: Duration = Duration::from_secs(2);

pub(super) struct Command {
    line: String,
    info: Info,
    /// The words of the command line that may be keys.
    passed: Vec<String>,
    /// `None` is this process's own folder.
    folder: Option<PathBuf>,
    variables: &'static [(&'static str, &'static str)],
    cause: Cause,
}

/// Picks the reason for a failure out of what a command printed on one stream.
pub(super) type Cause = fn(&str) -> Option<String>;

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Exit(io::Result<ExitStatus>),
}

#[derive(Default)]
struct Outcome {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    status: Option<io::Result<ExitStatus>>,
}

impl Command {
    pub(super) fn new(line: &str, settings: &Settings) -> Self {
        let context_tokens = settings.context_tokens.unwrap_or(CONTEXT_TOKENS);
        let info = Info {
            id: label(line),
            context_tokens,
        };
        let passed = line
            .split(|c: char| c.is_whitespace() || "'\"=;".contains(c))
            .filter(|word| word.len() >= 16 && !word.contains(['/', '\\']))
            .map(str::to_owned)
            .collect();
        Self {
            line: line.to_owned(),
            info,
            passed,
            folder: None,
            variables: &[],
            cause: |_| None,
        }
    }

    /// Creates a command from a line that memwit wrote itself, and that therefore holds no key.
    pub(super) fn in_folder(
        line: String,
        info: Info,
        folder: &Path,
        variables: &'static [(&'static str, &'static str)],
        cause: Cause,
    ) -> Self {
        Self {
            line,
            info,
            passed: Vec::new(),
            folder: Some(folder.to_owned()),
            variables,
            cause,
        }
    }

    fn run(&self, request: &Request) -> io::Result<Outcome> {
        let deadline = Instant::now() + request.timeout;
        let (tree, child) = ProcessTree::spawn(&self.line, |shell| {
            // An agent used as the model would otherwise record this call, and so start another.
            shell.env("MEMWIT_NO_HOOKS", "1");
            shell.envs(self.variables.iter().copied());
            if let Some(folder) = &self.folder {
                shell.current_dir(folder);
            }
            shell
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped());
        })?;
        let events = watch(child, format!("{}\n\n{}\n", request.system, request.user));
        let outcome = collect(&events, deadline);
        if outcome.status.is_some() {
            tree.release();
        }
        Ok(outcome)
    }

    fn failure(&self, status: ExitStatus, outcome: &Outcome) -> Failure {
        let secrets = self.secrets();
        // Some agents print their failure as if it were the answer.
        let printed =
            [&outcome.stderr, &outcome.stdout].map(|bytes| String::from_utf8_lossy(bytes));
        let said = match printed.iter().find_map(|text| (self.cause)(text)) {
            Some(cause) => complaint::quote(&cause, &secrets),
            None => printed
                .map(|text| complaint::quote(&text, &secrets))
                .join(" "),
        };
        let (kind, fix) = match status.code() {
            Some(126 | 127) => (
                FailureKind::Rejected,
                "; check that it is on PATH and executable",
            ),
            _ if complaint::says_too_long(&said) => (FailureKind::TooLong, ""),
            _ => (FailureKind::Other, ""),
        };
        let said = if said.trim().is_empty() {
            "it printed nothing"
        } else {
            said.trim()
        };
        Failure::new(
            kind,
            format!("the model command failed ({status}): {said}{fix}"),
        )
    }

    /// Lists what the command might print that must not reach a log: keys that it inherits or is
    /// passed.
    pub(super) fn secrets(&self) -> Vec<String> {
        let inherited = std::env::vars_os().filter_map(|(name, value)| {
            let name = name.to_string_lossy().to_uppercase();
            let secret = ["KEY", "TOKEN", "SECRET", "PASSWORD"]
                .iter()
                .any(|word| name.contains(word));
            value
                .into_string()
                .ok()
                .filter(|value| secret && value.len() >= 8)
        });
        inherited.chain(self.passed.iter().cloned()).collect()
    }
}

impl Model for Command {
    fn info(&self) -> Info {
        self.info.clone()
    }

    fn complete(&self, request: &Request) -> Result<Reply, Failure> {
        let broken = |error: &io::Error| {
            Failure::new(
                FailureKind::Unavailable,
                format!("cannot run the model command: {error}"),
            )
        };
        let outcome = self.run(request).map_err(|error| broken(&error))?;
        let reply = |bytes| Reply::new(String::from_utf8_lossy(bytes));
        if outcome.stdout.len() > MAX_REPLY_BYTES {
            return Ok(Reply {
                stop: StopReason::CutOff,
                ..reply(&outcome.stdout[..MAX_REPLY_BYTES])
            });
        }
        match &outcome.status {
            Some(Ok(status)) if status.success() => Ok(reply(&outcome.stdout)),
            Some(Ok(status)) => Err(self.failure(*status, &outcome)),
            Some(Err(error)) => Err(broken(error)),
            None => {
                let message = format!(
                    "the model command was stopped after {:.0?}",
                    request.timeout
                );
                Err(Failure::new(FailureKind::Timeout, message))
            }
        }
    }
}

/// Extracts the program's name alone: the label is stored, and arguments or assignments may hold
/// keys.
fn label(line: &str) -> String {
    let first = shell_words::split(line)
        .ok()
        .and_then(|words| words.into_iter().next())
        .unwrap_or_default();
    let name = first.rsplit('/').next().unwrap_or_default();
    let plain = name
        .chars()
        .all(|c| c.is_alphanumeric() || "._-".contains(c));
    if plain && !name.is_empty() && !first.contains('=') {
        format!("command:{name}")
    } else {
        "command".into()
    }
}

/// Feeds and drains the child on threads of their own, so that no full pipe outlasts the timeout.
fn watch(mut child: Child, prompt: String) -> Receiver<Event> {
    let (events, receiver) = mpsc::sync_channel(16);
    if let Some(mut stdin) = child.stdin.take() {
        // A command need not read its input.
        thread::spawn(move || stdin.write_all(prompt.as_bytes()));
    }
    forward(child.stdout.take(), Event::Stdout, events.clone());
    forward(child.stderr.take(), Event::Stderr, events.clone());
    thread::spawn(move || events.send(Event::Exit(child.wait())));
    receiver
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    event: fn(Vec<u8>) -> Event,
    events: SyncSender<Event>,
) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = [0; 1 << 14];
        loop {
            match pipe.read(&mut buffer) {
                Ok(read @ 1..) if events.send(event(buffer[..read].to_vec())).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
    });
}

/// Gathers events until the command is over, has said too much, or is out of time.
fn collect(events: &Receiver<Event>, mut deadline: Instant) -> Outcome {
    let mut outcome = Outcome::default();
    while outcome.stdout.len() <= MAX_REPLY_BYTES
        && let Some(left) = deadline.checked_duration_since(Instant::now())
        && let Ok(event) = events.recv_timeout(left)
    {
        match event {
            Event::Stdout(bytes) => outcome.stdout.extend(bytes),
            Event::Stderr(bytes) => {
                outcome.stderr.extend(bytes);
                outcome
                    .stderr
                    .drain(..outcome.stderr.len().saturating_sub(KEPT_STDERR_BYTES));
            }
            Event::Exit(status) => {
                outcome.status = Some(status);
                deadline = deadline.min(Instant::now() + LINGER);
            }
        }
    }
    outcome
}
