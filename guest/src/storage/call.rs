//! The frame around every export: open the workspace, run, and build the report.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::advice;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::json::{json_argument, to_json};
use crate::base::markdown::is_conflict_marker;
use crate::base::text::clean;
use crate::storage::workspace::{Change, ChangeKind, Notices, Options, TextFile, Workspace};

/// This is what an export answers. As JSON it is the report.
#[derive(Debug, Serialize)]
pub struct Answer<T> {
    #[serde(flatten)]
    pub value: T,
    #[serde(flatten)]
    pub notices: Notices,
}

impl<T: Serialize> Answer<T> {
    pub fn report(&self) -> String {
        to_json(self)
    }
}

/// This is a file as it is handed to a caller.
#[derive(Debug, Serialize)]
pub struct Document {
    pub path: String,
    pub content: String,
}

impl Document {
    /// It is cleaned, since it may go to a terminal or a prompt, and without git's conflict
    /// markers.
    pub fn load(ws: &Workspace, file: &TextFile) -> Self {
        ws.changed(Change::new(ChangeKind::Loaded, &file.path));
        let text = clean(file.text());
        let mut in_conflict = false;
        let lines = text
            .lines()
            .filter(|line| !is_conflict_marker(line, &mut in_conflict));
        Self {
            path: file.path.clone(),
            content: lines.flat_map(|line| [line, "\n"]).collect(),
        }
    }
}

pub fn run<T>(
    host: &dyn Host,
    options: &str,
    job: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<Answer<T>> {
    let answered = Workspace::open(host, options).and_then(|ws| answer(&ws, job));
    answered.map_err(|error| worded(options, error))
}

pub fn answer<T>(ws: &Workspace, job: impl FnOnce(&Workspace) -> Result<T>) -> Result<Answer<T>> {
    Ok(Answer {
        value: job(ws)?,
        notices: ws.take_notices(),
    })
}

/// Words an error for the caller. Its options are read anew, since the workspace may not have opened.
fn worded(options: &str, mut error: Error) -> Error {
    if !json_argument("options", options).is_ok_and(|options: Options| options.command_line) {
        error.message = advice::for_library(&error.message);
    }
    error
}

/// This is a file outside the workspace that the host offers.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub size: u64,
    pub modified: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub source: u32,
    pub offset: u64,
    pub length: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Feed {
    pub sources: Vec<Source>,
    /// This is the bytes of the spans that the last step wanted.
    pub pieces: Vec<Vec<u8>>,
}

/// This says how a step of a long job ended.
#[derive(Debug, Default)]
pub struct Progress {
    pub more: bool,
    pub done: u64,
    pub total: u64,
    pub wants: Vec<Span>,
}

impl Progress {
    pub const FINISHED: Self = Self {
        more: false,
        done: 0,
        total: 0,
        wants: Vec::new(),
    };

    pub fn more(done: u64, total: u64) -> Self {
        Self {
            more: true,
            done,
            total,
            wants: Vec::new(),
        }
    }
}

/// This is the state of a long job between steps. It travels in the cursor, and starts as its
/// default.
pub trait Job: Default + Serialize + DeserializeOwned {
    type Outcome: Serialize;

    /// This says whether it is about the whole workspace, and so needs no user where others do.
    const IS_FOR_ANYBODY: bool = false;
    /// Whether an agent waits for it, and nobody sees its errors.
    const IS_HOOK: bool = false;

    /// Gives what the steps so far have come to.
    fn outcome(&self) -> Self::Outcome;
}

#[derive(Debug)]
pub struct Step<T> {
    pub answer: Answer<T>,
    pub cursor: Option<String>,
    pub progress: Progress,
}

#[derive(Default, Serialize, Deserialize)]
struct Cursor<J> {
    job: J,
    notices: Notices,
}

pub fn run_step<J: Job>(
    host: &dyn Host,
    options: &str,
    cursor: Option<&str>,
    step: impl FnOnce(&Workspace, &mut J) -> Result<Progress>,
) -> Result<Step<J::Outcome>> {
    let mut state: Cursor<J> = match cursor {
        None => Cursor::default(),
        Some(cursor) => serde_json::from_str(cursor).map_err(|_| {
            Error::input("the cursor is not one that this job returned; start again without one")
        })?,
    };
    let ws = Workspace::open(host, options).map_err(|error| worded(options, error))?;
    if !J::IS_FOR_ANYBODY {
        ws.require_user()?;
    }
    let progress = step(&ws, &mut state.job).map_err(|error| worded(options, error))?;
    state.notices.extend(ws.take_notices());
    let cursor = progress.more.then(|| to_json(&state));
    Ok(Step {
        answer: Answer {
            value: state.job.outcome(),
            notices: state.notices,
        },
        cursor,
        progress,
    })
}
