//! Tool calls as events, for every client. A call is boiled down when it is made, so that little
//! has to wait for its result, and of the result only a failure's cause is kept.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::answers::{self, Question};
use super::talk;
use crate::base::path::relative_path;
use crate::base::shell::{Script, git_verb, is_file_command, is_program};
use crate::base::text::{HELD_BACK, shorten_at_word};
use crate::base::time::Timestamp;
use crate::base::tool_text::{Commit, FailedCommand, FileAction};
use crate::clients::outcome::Outcome;
use crate::clients::talk::Dialect;
use crate::clients::values::{line, list, string};
use crate::memory::event::{Event, EventKind, Status};

/// What a tool is for. Each client has its own names for these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Shell,
    Write,
    Edit,
    Patch,
    Delete,
    Plan,
    NewTask,
    TaskUpdate,
    Question,
    ApprovePlan,
    SaveMemory,
    /// A tool with which the agent runs its own client, which is no part of the work.
    Plumbing,
    Other,
}
/// The arguments that say what a call is about, best first.
const SUBJECTS: &[&str] = &[
    "file_path",
    "filePath",
    "absolute_path",
    "pattern",
    "query",
    "url",
    "description",
    "objective",
    "summary",
    "skill",
    "dir_path",
    "path",
];

const FILES_PER_CALL: usize = 500;
const STEPS_PER_PLAN: usize = 200;
const PROGRAMS_PER_CALL: usize = 8;

/// Where the agent works.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Place {
    /// What paths are made relative to: the first working folder, unless it is known otherwise.
    pub root: Option<String>,
    cwd: Option<String>,
}

impl Place {
    pub fn at(root: Option<&str>) -> Self {
        Self {
            root: root.map(|root| root.replace('\\', "/")),
            cwd: None,
        }
    }

    pub fn enter(&mut self, cwd: &str) {
        if !cwd.is_empty() {
            let cwd = self
                .cwd
                .insert(cwd.trim_start_matches("file://").replace('\\', "/"));
            self.root.get_or_insert_with(|| cwd.clone());
        }
    }

    fn resolve(&self, path: &str) -> String {
        let path = path.trim().replace('\\', "/");
        let is_whole = path.starts_with(['/', '~'])
            || path.get(1..3) == Some(":/")
            || self
                .root
                .as_ref()
                .is_some_and(|root| path.starts_with(&format!("{root}/")));
        match &self.cwd {
            Some(cwd) if !is_whole => format!("{cwd}/{path}"),
            _ => path,
        }
    }

    /// Returns the working folder relative to the root, unless it is the root or lies elsewhere.
    pub fn folder(&self) -> Option<String> {
        let cwd = self.cwd.as_deref()?;
        Some(relative_path(cwd, self.root.as_deref()))
            .filter(|folder| *folder != relative_path(cwd, None))
    }

    fn path(&self, path: &str) -> String {
        relative_path(&self.resolve(path), self.root.as_deref())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call(Act);

/// Paths, each with what is done to it.
type Files = Vec<(String, FileAction)>;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Act {
    Nothing,
    Shell(Shell),
    Edit(Files),
    /// A call that becomes this event if it succeeds.
    Note {
        kind: EventKind,
        text: String,
        status: Option<Status>,
    },
    NewTask(String),
    TaskUpdate {
        id: String,
        status: Status,
    },
    Approval {
        title: String,
        plan: String,
    },
    Questions(Vec<Question>),
    Other(String),
}

impl Call {
    pub fn new(tool: Tool, name: &str, input: &Value, place: &Place) -> Self {
        let field = |keys: &[&str]| {
            keys.iter()
                .find_map(|key| input[key].as_str())
                .or(input.as_str())
                .unwrap_or("")
        };
        let note = |kind: EventKind, text: String| Act::Note {
            kind,
            text,
            status: None,
        };
        let edit = |action: FileAction| {
            let file = |path| (place.path(path), action.clone());
            Act::Edit(edited(input).into_iter().map(file).collect())
        };
        Self(match tool {
            Tool::Plumbing => Act::Nothing,
            _ if name.contains("memwit") => Act::Nothing,
            Tool::Write => edit(FileAction::Written),
            Tool::Edit => edit(
                input["instruction"]
                    .as_str()
                    .map_or(FileAction::Edited, |said| FileAction::Described(line(said))),
            ),
            Tool::Patch => Act::Edit(patched(
                field(&["command", "input", "patch", "patchText"]),
                place,
            )),
            Tool::Delete => edit(FileAction::Deleted),
            Tool::Shell => shell(input, place),
            Tool::Plan => ["todos", "plan", "todoList"]
                .iter()
                .find_map(|key| input.get(key))
                .map_or(Act::Nothing, plan),
            Tool::NewTask => Act::NewTask(line(string(input, "subject"))),
            Tool::TaskUpdate => match &*line(string(input, "status")) {
                "" => Act::Nothing,
                status => Act::TaskUpdate {
                    id: line(string(input, "taskId")),
                    status: status.into(),
                },
            },
            Tool::Question => Act::Questions(answers::questions(input)),
            Tool::ApprovePlan => Act::Approval {
                title: plan_title(input),
                plan: talk::stored(string(input, "plan")),
            },
            Tool::SaveMemory => note(EventKind::Fact, talk::stored(field(&["fact"]))),
            Tool::Other => {
                // The colon keeps a tool such as `glob` from being taken for a program.
                let name = if is_program(name) {
                    &format!("{name}:")
                } else {
                    name
                };
                let subject = SUBJECTS
                    .iter()
                    .find_map(|&key| Some((key, input[key].as_str()?)));
                Act::Other(line(&match subject {
                    Some((key, path)) if key.to_lowercase().ends_with("path") => {
                        format!("{name} {}", place.path(path))
                    }
                    Some((_, subject)) => format!("{name} {subject}"),
                    None => name.to_owned(),
                }))
            }
        })
    }

    /// Builds a call from Codex's list of what a patch changed.
    pub fn of_changes(changes: &Value, place: &Place) -> Self {
        let file = |(path, change): (&String, &Value)| match (
            string(change, "type"),
            change["move_path"].as_str(),
        ) {
            (_, Some(to)) => (place.path(to), FileAction::moved_from(&place.path(path))),
            ("add", _) => (place.path(path), FileAction::Created),
            ("delete", _) => (place.path(path), FileAction::Deleted),
            _ => (place.path(path), FileAction::Edited),
        };
        Self(Act::Edit(
            changes
                .as_object()
                .into_iter()
                .flatten()
                .map(file)
                .collect(),
        ))
    }

    pub fn events(self, outcome: &Outcome, dialect: &Dialect, at: Timestamp) -> Vec<Event> {
        if let Some(reason) = outcome.refusal(dialect.refusals) {
            return vec![Event::new(
                EventKind::User,
                talk::prompt(dialect, [reason]),
                at,
            )];
        }
        // A call that memwit held back was never made.
        if outcome.output.contains(HELD_BACK) && outcome.failed != Some(false) {
            return Vec::new();
        }
        let event = |kind: EventKind, text: &str, status: Option<Status>| Event {
            status,
            ..Event::new(kind, text, at)
        };
        let changed = |files: Files| file_events(files, outcome, at);
        let failed = outcome.failed == Some(true);
        let is_bad_patch = outcome
            .output
            .starts_with("apply_patch verification failed");
        match self.0 {
            Act::Shell(shell) => shell.events(outcome, dialect, at),
            Act::Edit(files) if failed || is_bad_patch => {
                let edit = files.first().map(|(path, _)| format!("Edit {path}"));
                Vec::from_iter(edit.map(|edit| stumble(&edit, outcome.first_line(), at)))
            }
            Act::Edit(files) => changed(files),
            Act::Other(text) if failed => vec![stumble(&text, outcome.first_line(), at)],
            Act::Other(text) => vec![event(EventKind::Tool, &text, Some(Status::Ok))],
            Act::Approval { .. } if outcome.output.contains("Plan rejected. ") => {
                let feedback = outcome.output.split_once("User feedback: ");
                let said = feedback.and_then(|(_, rest)| rest.split("\n\nThe plan is").next());
                vec![event(EventKind::User, &talk::prompt(dialect, said), None)]
            }
            _ if failed => Vec::new(),
            Act::Approval { title, plan } => vec![Event {
                detail: Some(plan).filter(|plan| !plan.is_empty()),
                ..event(EventKind::Title, &title, None)
            }],
            Act::Note { kind, text, status } => {
                vec![Event {
                    relayed: kind == EventKind::Fact,
                    ..event(kind, &text, status)
                }]
            }
            Act::NewTask(subject) => {
                let told = || outcome.output.strip_prefix("Task #")?.split(' ').next();
                let id = outcome.data["task"]["id"]
                    .as_str()
                    .or_else(told)
                    .unwrap_or_default();
                vec![event(
                    EventKind::Task,
                    &format!("#{id} {subject}"),
                    Some(Status::Pending),
                )]
            }
            Act::TaskUpdate { id, status } => {
                vec![event(EventKind::Task, &format!("#{id}"), Some(status))]
            }
            Act::Questions(questions) => answers::answered(&questions, outcome)
                .into_iter()
                .map(|(asked, answer)| Event {
                    detail: Some(answer),
                    ..event(EventKind::Answer, &asked, None)
                })
                .collect(),
            Act::Nothing => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Shell {
    command: String,
    /// The command that the script runs, or `None` if it only looks.
    action: Option<String>,
    hides_status: bool,
    programs: Vec<String>,
    files: Files,
}

impl Shell {
    fn events(self, outcome: &Outcome, dialect: &Dialect, at: Timestamp) -> Vec<Event> {
        let in_doubt = self.action.is_some() && (self.hides_status || outcome.failed.is_none());
        let is_unfinished = outcome.is_unfinished(dialect.unfinished);
        let failed = if in_doubt && outcome.shows_failure() {
            Some(true)
        } else {
            outcome.failed.filter(|failed| *failed || !is_unfinished)
        };
        let complaint = outcome
            .complaint(&self.programs)
            .filter(|_| self.action.is_none());
        let mut events = vec![match complaint {
            Some(complaint) => stumble(&self.command, complaint, at),
            None => Event {
                status: failed.map(|failed| if failed { Status::Failed } else { Status::Ok }),
                ..Event::new(EventKind::Tool, self.command, at)
            },
        }];
        // If something else in it failed, the writing was most likely done.
        let does_more =
            |action: &String| !is_file_command(action.split(' ').next().unwrap_or_default());
        if failed != Some(true) || self.action.as_ref().is_some_and(does_more) {
            events.extend(file_events(self.files, outcome, at));
        }
        if let Some(command) = self.action.filter(|_| failed == Some(true)) {
            let cause = outcome.cause();
            events.push(Event::new(
                EventKind::Error,
                FailedCommand { command, cause }.to_string(),
                at,
            ));
        }
        events
    }
}

/// Builds the event for a failed call that leaves nothing open, and so gets no `error` event.
fn stumble(call: &str, cause: String, at: Timestamp) -> Event {
    Event {
        status: Some(Status::Failed),
        detail: Some(cause),
        ..Event::new(EventKind::Tool, call, at)
    }
}

fn file_events(files: Files, outcome: &Outcome, at: Timestamp) -> Vec<Event> {
    let says_new = |start: &&str| outcome.output.starts_with(start);
    let is_new = outcome.data["type"] == "create"
        || outcome.data["exists"] == false
        || ["File created", "Created file", "Successfully created"]
            .iter()
            .any(says_new);
    let event = |(path, action): (String, FileAction)| {
        let action = if is_new && action == FileAction::Written {
            FileAction::Created
        } else {
            action
        };
        Event {
            detail: Some(action.to_string()),
            ..Event::new(EventKind::File, path, at)
        }
    };
    files.into_iter().take(FILES_PER_CALL).map(event).collect()
}

/// Describes a call that is about to be made, in the form that triggers are matched against. Empty
/// for one of memwit's own.
pub fn announced(tool: Tool, name: &str, input: &Value, place: &Place) -> String {
    match Call::new(tool, name, input, place).0 {
        Act::Shell(_) => script_of(input),
        Act::Edit(files) => {
            let paths: Vec<String> = files.into_iter().map(|(path, _)| path).collect();
            format!("Edit {}", paths.join(" "))
        }
        Act::Other(text) => text,
        _ => String::new(),
    }
}

fn script_of(input: &Value) -> String {
    let given = input.get("command").unwrap_or(&input["cmd"]);
    let words: Vec<&str> = given
        .as_str()
        .into_iter()
        .chain(list(given).iter().filter_map(Value::as_str))
        .collect();
    match words[..] {
        [_, "-c" | "-lc" | "-Command", script] => script.to_owned(),
        _ => words.join(" "),
    }
}

fn shell(input: &Value, place: &Place) -> Act {
    let source = script_of(input);
    let mut place = place.clone();
    if let Some(folder) = ["workdir", "cwd", "dir_path", "directory"]
        .iter()
        .find_map(|key| input[key].as_str())
    {
        place.enter(&place.resolve(folder.trim_start_matches("file://")));
    }
    if source.contains("apply_patch") && source.contains("*** Begin Patch") {
        return Act::Edit(patched(&source, &place));
    }
    // memwit's own arguments may be a fact, or a secret that is to be forgotten.
    let Some(script) = Script::parse(&source).without("memwit") else {
        return Act::Nothing;
    };
    let mut command = line(&script.text);
    let commits = |words: &[String]| git_verb(words.iter().map(String::as_str)) == Some("commit");
    if let Some(words) = script.actions().find(|words| commits(words)) {
        let message = words
            .iter()
            .skip_while(|word| !matches!(&***word, "-m" | "-am" | "-qm"))
            .nth(1);
        let subject = message
            .filter(|message| !message.starts_with("$("))
            .or(script.document.as_ref());
        if let Some(subject) = subject.and_then(|subject| subject.lines().next()) {
            command = line(
                &Commit {
                    subject: subject.to_owned(),
                }
                .to_string(),
            );
        }
    }
    // Scratch files outside the project are no part of the work.
    let files = script
        .files()
        .into_iter()
        .map(|(path, action)| (place.path(&path), action));
    // A commit's message is no part of what failed.
    let action = |words: &[String]| {
        if commits(words) {
            "git commit".to_owned()
        } else {
            shorten_at_word(&line(&words.join(" ")), 100)
        }
    };
    Act::Shell(Shell {
        command,
        action: script.actions().last().map(action),
        hides_status: script.hides_status(),
        programs: script
            .programs()
            .take(PROGRAMS_PER_CALL)
            .map(line)
            .collect(),
        files: files
            .filter(|(path, _)| !path.starts_with("/tmp/"))
            .take(FILES_PER_CALL)
            .collect(),
    })
}

/// Lists the path that an edit names, or each path in its list of edits, once.
fn edited(input: &Value) -> Vec<&str> {
    const KEYS: [&str; 5] = [
        "file_path",
        "filePath",
        "notebook_path",
        "absolute_path",
        "path",
    ];
    let edits = [list(&input["replacements"]), list(&input["files"])];
    let mut paths = Vec::new();
    for edit in [input]
        .into_iter()
        .chain(edits.into_iter().flatten())
        .take(FILES_PER_CALL)
    {
        let path = KEYS
            .iter()
            .find_map(|key| edit[key].as_str())
            .or(edit.as_str());
        paths.extend(path.filter(|path| !path.is_empty() && !paths.contains(path)));
    }
    paths
}

fn patched(patch: &str, place: &Place) -> Files {
    let mut files = Files::new();
    for (verb, path) in patch
        .lines()
        .filter_map(|line| line.strip_prefix("*** ")?.split_once(": "))
    {
        let action = match verb {
            "Add File" => FileAction::Created,
            "Update File" => FileAction::Edited,
            "Delete File" => FileAction::Deleted,
            "Move to" => FileAction::moved_from(&files.pop().unwrap_or_default().0),
            _ => continue,
        };
        files.push((place.path(path), action));
    }
    files
}

/// Returns a plan's first line, or else its file's name if that is more than one word.
fn plan_title(input: &Value) -> String {
    let file = string(input, "plan_filename").trim_end_matches(".md");
    let named = file
        .contains(['-', '_'])
        .then(|| file.replace(['-', '_'], " "));
    let mut lines = string(input, "plan").lines();
    let title = lines.find(|line| !line.is_empty()).or(named.as_deref());
    line(title.unwrap_or_default().trim_matches(['#', ' ']))
}

/// Turns a to-do list into a note of the steps that are left.
fn plan(steps: &Value) -> Act {
    let open = list(steps)
        .iter()
        .filter(|step| !matches!(string(step, "status"), "completed" | "cancelled"));
    let texts = open.filter_map(|step| {
        ["content", "title", "description", "step"]
            .iter()
            .find_map(|key| step[key].as_str())
    });
    let (text, status) = match &*texts.take(STEPS_PER_PLAN).map(line).collect::<Vec<_>>() {
        [] => ("Every step is done".to_owned(), Status::Done),
        left => (left.join("\n"), Status::Open),
    };
    Act::Note {
        kind: EventKind::Plan,
        text,
        status: Some(status),
    }
}
