//! What a session did, as far as lessons are made from it.

use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::prose::QUESTION_MARKS;
use crate::base::shell::commands_in;
use crate::base::text::ELLIPSIS;
use crate::base::time::Timestamp;
use crate::base::tool_text::{Commit, FailedCommand, FileAction};
use crate::memory::event::{Event, EventKind};
use crate::memory::session::{self, Session};
use crate::memory::view::View;
use crate::storage::layout::Folder;
use crate::storage::workspace::Workspace;

/// Lessons are counted in this many of the newest sessions, and in this much of them.
const SESSIONS: usize = 160;
const BYTES: u64 = 12 << 20;
/// The most events read from a session, counting from its end.
const EVENTS: u64 = 3_000;
/// A longer text is no call that a client recorded, and no message that was all typed.
const TEXT_BYTES: usize = 1_000;
/// No shorter call was cut when it was recorded, so its dots are its own, as in `go test ./...`.
const UNCUT_BYTES: usize = 100;

pub struct Trail {
    /// A subagent's work counts for its parent.
    pub session: String,
    pub root: Option<String>,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub action: Action,
    pub at: Timestamp,
    pub line: u64,
}

pub enum Action {
    /// A message that the person typed; empty if it was long.
    Typed(String),
    Said {
        opening: String,
        /// Whether the whole message ends in a question.
        asks: bool,
    },
    Changed(String),
    Called(Call),
}

pub struct Call {
    pub text: String,
    /// The words of each command in it.
    pub commands: Vec<Vec<String>>,
    /// `None` if the call passed. The command is empty if only the cause is known.
    pub failure: Option<FailedCommand>,
}

impl Call {
    fn of(event: Event) -> Self {
        let failure = event.has_failed().then(|| FailedCommand {
            command: String::new(),
            cause: event.detail.unwrap_or_default(),
        });
        Self {
            commands: commands_in(&event.text),
            text: event.text,
            failure,
        }
    }

    /// Whether the end of the call's last command was cut off.
    pub fn is_cut(&self) -> bool {
        self.text.ends_with(ELLIPSIS) && self.text.len() > UNCUT_BYTES
    }

    pub fn has_whole(&self, command: &[String]) -> bool {
        !self.is_cut() || self.commands.last().is_none_or(|last| last != command)
    }

    pub fn is_commit(&self) -> bool {
        self.failure.is_none() && self.text.parse::<Commit>().is_ok()
    }
}

/// Lists the newest sessions with their sizes, the newest last.
pub fn newest_files(ws: &Workspace) -> Result<Vec<(Name, u64)>> {
    let files = ws.list(&ws.scope.folder(Folder::Sessions), false)?;
    let mut newest = Vec::new();
    let mut bytes = 0;
    for (stem, file) in session::among(&files).into_iter().rev().take(SESSIONS) {
        newest.push((Name::from_stem(stem), file.size));
        bytes += file.size.min(BYTES / 16);
        if bytes > BYTES {
            break;
        }
    }
    newest.reverse();
    Ok(newest)
}

impl Trail {
    /// Reads the sessions' trails, ordered by when they ended.
    pub fn of_all(view: &View, files: &[(Name, u64)]) -> Result<Vec<Self>> {
        for (name, size) in files {
            let path = view.scope.session_file(name);
            view.ws.prefetch_tail(&path, (*size).min(BYTES / 16));
        }
        let trails = files.iter().map(|(name, _)| Self::of(view, name));
        let mut trails = trails.collect::<Result<Vec<_>>>()?;
        trails.sort_by_key(|trail| trail.steps.last().map(|step| step.at));
        Ok(trails)
    }

    pub fn of(view: &View, name: &Name) -> Result<Self> {
        let session = Session::open(view.ws, name)?;
        let mut trail = Self {
            session: name.to_string(),
            root: view.ws.options.project_root.clone(),
            steps: Vec::new(),
        };
        let from = session.end().line.saturating_sub(EVENTS);
        view.each_event(&session, from, |event, start| {
            trail.add(event, start.line);
            true
        })?;
        // What no hook is called for is recorded at the end of its turn.
        trail.steps.sort_by_key(|step| step.at);
        Ok(trail)
    }

    fn add(&mut self, mut event: Event, line: u64) {
        let at = event.at;
        if let Some(parent) = &event.parent {
            self.session.clone_from(parent);
        }
        let is_short = event.text.len() <= TEXT_BYTES;
        let removes = |detail: &String| FileAction::from(detail.as_str()).removes();
        let action = match event.kind {
            _ if event.is_typed() => {
                Action::Typed(if is_short { event.text } else { String::new() })
            }
            EventKind::Assistant => {
                let last = event.text.trim_end().lines().next_back();
                let asks = last.is_some_and(|line| line.contains(QUESTION_MARKS));
                let mut opening = event.text;
                opening.truncate(opening.floor_char_boundary(TEXT_BYTES));
                Action::Said { opening, asks }
            }
            EventKind::File if !event.detail.as_ref().is_some_and(removes) => {
                Action::Changed(event.text)
            }
            EventKind::Tool if is_short => {
                // A lesson holds in every checkout.
                if let Some(root) = &self.root {
                    event.text = event.text.replace(&format!("{root}/"), "");
                }
                Action::Called(Call::of(event))
            }
            EventKind::Error if !event.is_solved_error() => return self.explain(&event.text),
            _ => return,
        };
        self.steps.push(Step { action, at, line });
    }

    /// Attaches to the last call the error that follows it.
    fn explain(&mut self, error: &str) {
        let mut steps = self.steps.iter_mut().rev();
        let last = steps.find_map(|step| match &mut step.action {
            Action::Called(call) => Some(call),
            _ => None,
        });
        if let Some(failure) = last.and_then(|call| call.failure.as_mut())
            && let Ok(told) = error.parse()
        {
            *failure = told;
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = (usize, &Call)> {
        let steps = self.steps.iter().enumerate();
        steps.filter_map(|(place, step)| match &step.action {
            Action::Called(call) => Some((place, call)),
            _ => None,
        })
    }
}
