//! The frame around every export: open the workspace, run, and collect its notices.

use memwit_types::{Document, Notices, Options};
pub use memwit_types::{Feed, Source, Span, Step};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::json::to_json;
use crate::base::markdown::is_conflict_marker;
use crate::base::text::clean;
use crate::storage::workspace::{ChangeKind, TextFile, Workspace};

/// A file as it is handed to a caller: cleaned, since it may go to a terminal or a prompt, and without
/// git's conflict markers.
pub fn document(ws: &Workspace, file: &TextFile) -> Document {
    ws.changed(ChangeKind::Loaded, &file.path, None);
    let text = clean(file.text());
    let mut in_conflict = false;
    let lines = text
        .lines()
        .filter(|line| !is_conflict_marker(line, &mut in_conflict));
    Document {
        path: file.path.clone(),
        content: lines.flat_map(|line| [line, "\n"]).collect(),
    }
}

pub fn run<T>(
    host: &dyn Host,
    options: &Options,
    job: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<(T, Notices)> {
    answer(&Workspace::open(host, options)?, job)
}

pub fn answer<T>(
    ws: &Workspace,
    job: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<(T, Notices)> {
    Ok((job(ws)?, ws.take_notices()))
}

/// How a step of a long job ended.
#[derive(Debug, Default)]
pub struct Progress {
    pub more: bool,
    pub done: u64,
    pub total: u64,
    pub wants: Vec<Span>,
    pub wait_ms: u32,
}

impl Progress {
    pub const FINISHED: Self = Self {
        more: false,
        done: 0,
        total: 0,
        wants: Vec::new(),
        wait_ms: 0,
    };

    pub fn more(done: u64, total: u64) -> Self {
        Self {
            more: true,
            done,
            total,
            ..Self::FINISHED
        }
    }
}

/// The state of a long job between steps. Travels in the cursor, and starts as its default.
pub trait Job: Default + Serialize + DeserializeOwned {
    type Outcome: Serialize;

    /// Whether the job is about the whole workspace, and so needs no user where others do.
    const IS_FOR_ANYBODY: bool = false;
    /// Whether an agent waits for the job, and nobody sees its errors.
    const IS_HOOK: bool = false;

    /// Returns what the steps so far have come to.
    fn outcome(&self) -> Self::Outcome;
}

#[derive(Default, Serialize, Deserialize)]
struct Cursor<J> {
    job: J,
    notices: Notices,
}

pub fn run_step<J: Job>(
    host: &dyn Host,
    options: &Options,
    cursor: Option<&str>,
    step: impl FnOnce(&Workspace, &mut J) -> Result<Progress>,
) -> Result<(J::Outcome, Step)> {
    let mut state: Cursor<J> = match cursor {
        None => Cursor::default(),
        Some(cursor) => serde_json::from_str(cursor).map_err(|_| {
            Error::input("the cursor is not one that this job returned; start again without one")
        })?,
    };
    let ws = Workspace::open(host, options)?;
    if !J::IS_FOR_ANYBODY {
        ws.require_user()?;
    }
    let progress = step(&ws, &mut state.job)?;
    state.notices = ws.notices_after(state.notices);
    let cursor = progress.more.then(|| to_json(&state));
    let step = Step {
        cursor,
        done: progress.done,
        total: progress.total,
        wants: progress.wants,
        wait_ms: progress.wait_ms,
        notices: state.notices,
    };
    Ok((state.job.outcome(), step))
}
