//! Finding damage, and repairing it without losing a byte.

mod lines;

use serde::Serialize;
use serde_json::Value;

use crate::call::{self, Answer};
use crate::host::{Entry, Host};
use crate::items::Role;
use crate::markdown::is_conflict_marker;
use crate::workspace::{JOURNAL, TextFile, Transaction};
use crate::{ErrorKind, Result, Workspace, compaction, config, limits, search};

/// Where `--fix` keeps a copy of each file as it was.
pub const SET_ASIDE: &str = "state/set-aside";

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub kind: &'static str,
    pub path: String,
    pub line: Option<u64>,
    pub message: String,
    pub fix: String,
    pub fixed: bool,
}

impl Problem {
    fn new(kind: &'static str, path: &str, line: Option<u64>, message: impl Into<String>, fix: &str) -> Self {
        Self { kind, path: path.to_owned(), line, message: message.into(), fix: fix.to_owned(), fixed: false }
    }
}

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    /// Whether no problem is left.
    pub healthy: bool,
    pub problems: Vec<Problem>,
    pub hooks: crate::hook::Activity,
}

struct Doctor<'w> {
    ws: &'w Workspace<'w>,
    fix: bool,
    problems: Vec<Problem>,
}

/// Unlike other exports it takes a workspace that will not open, and leaves an unfinished change as it
/// finds it.
pub fn doctor(host: &dyn Host, options: &str, fix: bool) -> Result<Answer<Diagnosis>> {
    call::answer(&Workspace::unconfigured(host, options)?, |ws| {
        ws.require()?;
        let mut doctor = Doctor { ws, fix, problems: Vec::new() };
        if doctor.config()? {
            // Without the lock, another call's change in progress would look like damage.
            let _lock = if fix { Some(ws.lock_without_recovery()?) } else { ws.lock_without_recovery().ok() };
            doctor.journal()?;
            let mut files = ws.scope.memory_files(ws)?;
            files.extend(ws.list(&ws.scope.path("state"), true)?);
            files.iter().for_each(|entry| doctor.file(entry));
            doctor.index()?;
        }
        let problems = doctor.problems;
        let hooks = crate::hook::activity(ws);
        Ok(Diagnosis { healthy: problems.iter().all(|problem| problem.fixed), problems, hooks })
    })
}

impl Doctor<'_> {
    /// Notes problems, and with `--fix` runs their repair.
    fn found(
        &mut self,
        problems: Vec<Problem>,
        repair: impl Fn(&mut Transaction) -> Result<()>,
    ) -> Result<()> {
        let fixed = self.fix && !problems.is_empty();
        if fixed {
            self.ws.write(|| {
                let mut change = self.ws.transaction();
                repair(&mut change).and_then(|()| change.commit())
            })?;
        }
        self.problems.extend(problems.into_iter().map(|problem| Problem { fixed, ..problem }));
        Ok(())
    }

    /// False if the workspace is of a newer format, whose files this version cannot judge.
    fn config(&mut self) -> Result<bool> {
        let (kind, messages, fix) = match config::parse(self.ws.read_text(config::PATH)?.text()) {
            Ok((_, warnings)) => ("unknown-key", warnings, "correct the key or remove it"),
            Err(error) if error.kind == ErrorKind::NewerFormat => {
                ("newer-format", vec![error.message], "upgrade memwit")
            }
            Err(error) => {
                ("bad-config", vec![error.message], "edit that line; memwit does not guess at settings")
            }
        };
        for message in messages {
            let placed = message.strip_prefix("config.toml line ").and_then(|rest| rest.split_once(": "));
            let (line, message) =
                placed.map_or((None, &*message), |(line, message)| (line.parse().ok(), message));
            self.problems.push(Problem::new(kind, config::PATH, line, message, fix));
        }
        Ok(kind != "newer-format")
    }

    fn journal(&mut self) -> Result<()> {
        let ws = self.ws;
        let path = self.ws.scope.path(JOURNAL);
        match ws.unfinished_change()? {
            None => Ok(()),
            Some(true) => {
                let fix = "the next call finishes it, and so does `memwit doctor --fix`";
                self.found(
                    vec![Problem::new("unfinished-operation", &path, None, "a change was interrupted", fix)],
                    |_| Ok(()),
                )
            }
            Some(false) => {
                if self.fix {
                    let mut change = ws.transaction();
                    change.rename(&path, &aside_path(ws, &path)?);
                    change.commit()?;
                }
                let problem = Problem::new(
                    "bad-journal",
                    &path,
                    None,
                    "the record of an interrupted change cannot be read",
                    SETS_ASIDE,
                );
                self.problems.push(Problem { fixed: self.fix, ..problem });
                Ok(())
            }
        }
    }

    /// An index that is merely behind is no problem: each query brings it up to date first.
    fn index(&mut self) -> Result<()> {
        let damaged = search::damaged(self.ws, &self.ws.scope)?;
        let fix = "the next `memwit recall` rebuilds it, and `memwit doctor --fix` removes it";
        let problem = |path: &String| {
            Problem::new("stale-index", path, None, "this part of the search index is unusable", fix)
        };
        self.found(damaged.iter().map(problem).collect(), |change| {
            damaged.iter().for_each(|path| change.remove(path));
            Ok(())
        })
    }

    fn file(&mut self, entry: &Entry) {
        let relative = self.ws.scope.relative(&entry.path);
        let checked = match Role::of(&entry.path) {
            _ if relative.starts_with(SET_ASIDE) => Ok(()),
            Some(Role::Log | Role::Session) => self.lines(entry),
            Some(Role::Compaction) => self.compaction(entry),
            Some(_) => self.markdown(entry),
            None if relative.ends_with(".compress.log") => self.lines(entry),
            None if relative.starts_with("state/") && relative.ends_with(".json") => self.state(entry),
            None => Ok(()),
        };
        if let Err(error) = checked {
            self.problems.push(Problem::new(
                "unreadable",
                &entry.path,
                None,
                error.message,
                "do as the message says",
            ));
        }
    }

    fn set_aside(&mut self, path: &str, line: Option<u64>, message: String) -> Result<()> {
        let ws = self.ws;
        self.found(vec![Problem::new("bad-json", path, line, message, SETS_ASIDE)], |change| {
            change.rename(path, &aside_path(ws, path)?);
            Ok(())
        })
    }

    fn state(&mut self, entry: &Entry) -> Result<()> {
        match serde_json::from_str::<serde_json::Map<String, Value>>(self.ws.read_text(&entry.path)?.text()) {
            Ok(_) => Ok(()),
            Err(error) => {
                self.set_aside(&entry.path, Some(error.line() as u64), crate::input::cause_of(&error))
            }
        }
    }

    fn compaction(&mut self, entry: &Entry) -> Result<()> {
        match compaction::number_of(&self.ws.scope, entry) {
            Some(number) if compaction::read(self.ws, &self.ws.scope, number)?.is_none() => self.set_aside(
                &entry.path,
                None,
                "this summary cannot be read; `memwit compact` makes it anew".into(),
            ),
            _ => Ok(()),
        }
    }

    fn markdown(&mut self, entry: &Entry) -> Result<()> {
        let ws = self.ws;
        let path = &*entry.path;
        let markers = |file: &TextFile| {
            let mut in_conflict = false;
            let mut at = 0;
            let lines = file.text().split_inclusive('\n').zip(1u64..).map(|(line, number)| {
                at += line.len();
                (is_conflict_marker(line, &mut in_conflict), number, at - line.len()..at)
            });
            lines
                .filter(|(is_marker, ..)| *is_marker)
                .map(|(_, number, range)| (number, range))
                .collect::<Vec<_>>()
        };
        let file = ws.read_text(path)?;
        if file.is_binary() {
            self.problems.push(Problem::new(
                "unreadable",
                path,
                None,
                "this is not a text file",
                "restore it or move it away",
            ));
            return Ok(());
        }
        let first = markers(&file).first().map(|(line, _)| *line);
        let problem = first.map(|line| Problem::new("merge-markers", path, Some(line), CONFLICT, KEEPS_BOTH));
        self.found(problem.into_iter().collect(), |change| {
            let mut file = keep_copy(ws, path, change)?;
            markers(&file).into_iter().rev().for_each(|(_, range)| file.splice(range, ""));
            change.save(&file);
            Ok(())
        })
    }
}

const CONFLICT: &str = "git left conflict markers";
const KEEPS_BOTH: &str = "`memwit doctor --fix` removes the markers and keeps both sides";
const SETS_ASIDE: &str = "`memwit doctor --fix` moves it to state/set-aside/";

fn aside_path(ws: &Workspace, path: &str) -> Result<String> {
    let start = ws.scope.path(&format!("{SET_ASIDE}/{}", ws.scope.relative(path)));
    ws.timestamped_path(&start, "bak")
}

/// Loads a file for repair, and has `change` keep a copy of it first.
fn keep_copy(ws: &Workspace, path: &str, change: &mut Transaction) -> Result<TextFile> {
    let file = ws.read_text_up_to(path, limits::LEDGER_BYTES)?;
    change.put(&aside_path(ws, path)?, file.to_bytes());
    Ok(file)
}
