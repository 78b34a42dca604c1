//! Finding damage, and repairing it without losing a byte.

mod lines;

use memwit_types::{Diagnosis, Notices, Options, Privacy, Problem, ProblemKind};
use serde_json::Value;

use crate::api::activity;
use crate::base::advice::{COMPACT, DOCTOR_FIX, PAUSE, RECALL, REMEMBER, RESUME};
use crate::base::error::{ErrorKind, Result};
use crate::base::host::{FileInfo, Host};
use crate::base::limits;
use crate::base::markdown::is_conflict_marker;
use crate::base::text::decode;
use crate::base::text::unclosed_private_line;
use crate::jobs::forget;
use crate::legacy::{move_private, privacy};
use crate::memory::pause::Pauses;
use crate::memory::rollup;
use crate::recall::search;
use crate::storage::config::Fault;
use crate::storage::layout::{CONFIG, FileKind, Folder, PERSONAL};
use crate::storage::workspace::{TextFile, Transaction, Workspace};
use crate::storage::{call, config, layout};

fn problem(
    kind: ProblemKind,
    path: &str,
    line: Option<u64>,
    message: impl Into<String>,
    fix: impl Into<String>,
) -> Problem {
    Problem {
        kind,
        path: path.to_owned(),
        line,
        message: message.into(),
        fix: fix.into(),
        fixed: false,
    }
}

struct Doctor<'w> {
    ws: &'w Workspace<'w>,
    fix: bool,
    problems: Vec<Problem>,
}

/// Unlike other exports it takes a workspace that will not open, and leaves an unfinished change as
/// it finds it.
pub fn doctor(host: &dyn Host, options: &Options, fix: bool) -> Result<(Diagnosis, Notices)> {
    call::answer(&Workspace::unconfigured(host, options)?, |ws| {
        ws.require_settings()?;
        ws.require()?;
        let mut doctor = Doctor {
            ws,
            fix,
            problems: Vec::new(),
        };
        let mut privacy = Privacy::default();
        if doctor.config(CONFIG)? && (!ws.is_split() || doctor.config(PERSONAL)?) {
            move_private::finish(ws)?;
            // Without the lock, another call's change in progress would look like damage.
            let _lock = if fix {
                Some(ws.lock_without_recovery()?)
            } else {
                ws.lock_without_recovery().ok()
            };
            doctor.journal()?;
            let mut files = ws.memory_files(&ws.scope)?;
            files.extend(ws.list(&ws.scope.folder(Folder::State), true)?);
            files.iter().for_each(|entry| doctor.file(entry));
            doctor.purged()?;
            doctor.index()?;
            privacy = doctor.privacy();
        }
        let problems = doctor.problems;
        let hooks = activity::activity(ws);
        Ok(Diagnosis {
            healthy: problems.iter().all(|problem| problem.fixed),
            problems,
            hooks,
            privacy,
        })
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
        self.problems.extend(
            problems
                .into_iter()
                .map(|problem| Problem { fixed, ..problem }),
        );
        Ok(())
    }

    /// Checks a config file. Returns false if the workspace is of a newer format, whose files this
    /// version cannot judge.
    fn config(&mut self, path: &str) -> Result<bool> {
        self.encoding(path)?;
        let parsed = config::parse(self.ws.read_text(path)?.text());
        let is_committed = path == CONFIG && self.ws.is_split();
        if is_committed
            && parsed
                .as_ref()
                .is_ok_and(|(config, _)| config.has_personal())
        {
            self.ws.warn("[git] and [retention] have no force in config.toml; each person sets them in personal.toml, in their private folder");
        }
        let (kind, faults, fix) = match parsed {
            Ok((_, unknown)) => (
                ProblemKind::UnknownKey,
                unknown,
                "correct the key or remove it",
            ),
            Err(fault) if fault.kind == ErrorKind::NewerFormat => {
                (ProblemKind::NewerFormat, vec![fault], "upgrade memwit")
            }
            Err(fault) => (
                ProblemKind::BadConfig,
                vec![fault],
                "edit that line; memwit does not guess at settings",
            ),
        };
        let problem = |Fault { line, message, .. }| problem(kind, path, line, message, fix);
        self.problems.extend(faults.into_iter().map(problem));
        Ok(kind != ProblemKind::NewerFormat)
    }

    fn journal(&mut self) -> Result<()> {
        let ws = self.ws;
        let path = self.ws.scope.journal();
        match ws.unfinished_change()? {
            None => Ok(()),
            Some(true) => {
                let fix = format!("the next call finishes it, and so does {DOCTOR_FIX}");
                self.found(
                    vec![problem(
                        ProblemKind::UnfinishedOperation,
                        &path,
                        None,
                        "a change was interrupted",
                        fix,
                    )],
                    |_| Ok(()),
                )
            }
            Some(false) => {
                if self.fix {
                    let mut change = ws.transaction();
                    change.rename(&path, &aside_path(ws, &path)?);
                    change.commit()?;
                }
                let problem = problem(
                    ProblemKind::BadJournal,
                    &path,
                    None,
                    "the record of an interrupted change cannot be read",
                    sets_aside(),
                );
                self.problems.push(Problem {
                    fixed: self.fix,
                    ..problem
                });
                Ok(())
            }
        }
    }

    /// Finds text that was purged and is here all the same: a merge brought it back, or the purge
    /// was a teammate's. A repair keeps no copy.
    fn purged(&mut self) -> Result<()> {
        let fix = format!("{DOCTOR_FIX} erases it, and {REMEMBER} with its text keeps it");
        // Whether git has a file depends on the config, which `doctor` has not loaded.
        let mut ws = self.ws.clone();
        ws.load_settings()?;
        let mut places = match forget::returned(&ws, self.fix) {
            Ok(places) => places,
            Err(error) => {
                ws.warn(format!("the search for purged text failed: {error}"));
                return Ok(());
            }
        };
        places.dedup_by(|a, b| a.path == b.path);
        for place in places {
            let line = Some(place.line).filter(|line| *line > 0);
            let message = "this has text that was purged";
            self.problems.push(Problem {
                fixed: self.fix,
                ..problem(ProblemKind::PurgedText, &place.path, line, message, &fix)
            });
        }
        Ok(())
    }

    /// Checks whether prompts reach git. Reports nothing while the config or the log cannot be
    /// read.
    fn privacy(&self) -> Privacy {
        let examine = || {
            let mut ws = self.ws.clone();
            ws.load_settings()?;
            ws.require_settings()?;
            privacy::examine(&ws, self.fix, keep_copy)
        };
        examine().unwrap_or_else(|error| {
            self.ws.warn(format!(
                "whether prompts reach git was not checked: {error}"
            ));
            Privacy::default()
        })
    }

    /// An index that is merely behind is no problem: each query brings it up to date first.
    fn index(&mut self) -> Result<()> {
        let damaged = search::damaged(self.ws, &self.ws.scope)?;
        let fix = format!("the next {RECALL} rebuilds it, and {DOCTOR_FIX} removes it");
        let problem = |path: &String| {
            problem(
                ProblemKind::StaleIndex,
                path,
                None,
                "this part of the search index is unusable",
                &fix,
            )
        };
        self.found(damaged.iter().map(problem).collect(), |change| {
            damaged.iter().for_each(|path| change.remove(path));
            Ok(())
        })
    }

    fn file(&mut self, entry: &FileInfo) {
        let scope = &self.ws.scope;
        let checked = match FileKind::of(&entry.path) {
            _ if scope.is_in(Folder::SetAside, &entry.path) => Ok(()),
            Some(FileKind::Log | FileKind::Session | FileKind::Commits) => self.lines(entry),
            Some(FileKind::Rollup) => self.compaction(entry),
            Some(_) => self.markdown(entry),
            None if layout::is_attempts(&entry.path) => self.lines(entry),
            None if entry.path == scope.pauses() => self.pauses(),
            None if scope.is_in(Folder::State, &entry.path) && entry.path.ends_with(".json") => {
                self.state(entry)
            }
            None => Ok(()),
        };
        if let Err(error) = checked {
            self.problems.push(problem(
                ProblemKind::Unreadable,
                &entry.path,
                None,
                error.message,
                "do as the message says",
            ));
        }
    }

    fn set_aside(&mut self, path: &str, line: Option<u64>, message: String) -> Result<()> {
        let ws = self.ws;
        self.found(
            vec![problem(
                ProblemKind::BadJson,
                path,
                line,
                message,
                sets_aside(),
            )],
            |change| {
                change.rename(path, &aside_path(ws, path)?);
                Ok(())
            },
        )
    }

    /// Setting this file aside would resume recording, which is the person's to do.
    fn pauses(&mut self) -> Result<()> {
        if Pauses::load(self.ws)?.is_damaged {
            self.problems.push(problem(
                ProblemKind::BadJson,
                &self.ws.scope.pauses(),
                None,
                "this cannot be read, so recording counts as paused",
                format!("{RESUME} or {PAUSE} writes it anew"),
            ));
        }
        Ok(())
    }

    fn state(&mut self, entry: &FileInfo) -> Result<()> {
        match serde_json::from_str::<serde_json::Map<String, Value>>(
            self.ws.read_text(&entry.path)?.text(),
        ) {
            Ok(_) => Ok(()),
            Err(error) => self.set_aside(
                &entry.path,
                Some(error.line() as u64),
                crate::base::json::cause_of(&error),
            ),
        }
    }

    fn compaction(&mut self, entry: &FileInfo) -> Result<()> {
        match self.ws.scope.rollup_number(&entry.path) {
            Some(number) if rollup::read(self.ws, &self.ws.scope, number)?.is_none() => self
                .set_aside(
                    &entry.path,
                    None,
                    format!("this summary cannot be read; {COMPACT} makes it anew"),
                ),
            _ => Ok(()),
        }
    }

    /// Checks that a file is text, converts it with `--fix` if it can, and returns whether it is
    /// text now.
    fn encoding(&mut self, path: &str) -> Result<bool> {
        let ws = self.ws;
        let text = decode(&bytes_of(ws, path)?);
        let Some(line) = text.first_invalid_line() else {
            return Ok(true);
        };
        if text.was_utf16 || text.text().contains('\0') {
            let fix = "save it as UTF-8, restore it or move it away";
            self.problems.push(problem(
                ProblemKind::Unreadable,
                path,
                Some(line),
                "this is not text",
                fix,
            ));
            return Ok(false);
        }

        self.found(
            vec![problem(
                ProblemKind::BadEncoding,
                path,
                Some(line),
                NOT_UTF8,
                converts(),
            )],
            |change| {
                let file = keep_copy(ws, path, change)?;
                change.replace(&file, converted(ws, path)?.into());
                Ok(())
            },
        )?;
        Ok(self.fix)
    }

    fn markdown(&mut self, entry: &FileInfo) -> Result<()> {
        let ws = self.ws;
        let path = &*entry.path;
        let markers = |file: &TextFile| {
            let mut in_conflict = false;
            let mut at = 0;
            let lines = file
                .text()
                .split_inclusive('\n')
                .zip(1u64..)
                .map(|(line, number)| {
                    at += line.len();
                    (
                        is_conflict_marker(line, &mut in_conflict),
                        number,
                        at - line.len()..at,
                    )
                });
            lines
                .filter(|(is_marker, ..)| *is_marker)
                .map(|(_, number, range)| (number, range))
                .collect::<Vec<_>>()
        };
        if !self.encoding(path)? {
            return Ok(());
        }
        let file = ws.read_text(path)?;
        let is_in_use = !ws.scope.is_in(Folder::Raw, path);
        if let Some(line) = unclosed_private_line(file.text()).filter(|_| is_in_use) {
            self.problems.push(problem(
                ProblemKind::UnclosedPrivate,
                path,
                Some(line as u64),
                "this <private> tag is never closed, so the rest of the file is left out",
                "close it with </private>, or put it in backticks if you mean the tag itself",
            ));
        }
        let first = markers(&file).first().map(|(line, _)| *line);
        let problem = first.map(|line| {
            problem(
                ProblemKind::MergeMarkers,
                path,
                Some(line),
                CONFLICT,
                keeps_both(),
            )
        });
        self.found(problem.into_iter().collect(), |change| {
            let mut file = keep_copy(ws, path, change)?;
            markers(&file)
                .into_iter()
                .rev()
                .for_each(|(_, range)| file.splice(range, ""));
            change.save(&file)
        })
    }
}

const NOT_UTF8: &str = "this is not UTF-8";
const CONFLICT: &str = "git left conflict markers";

fn converts() -> String {
    format!("save it as UTF-8, or let {DOCTOR_FIX} convert it from Windows-1252 and keep a copy")
}

fn keeps_both() -> String {
    format!("{DOCTOR_FIX} removes the markers and keeps both sides")
}

fn sets_aside() -> String {
    format!("{DOCTOR_FIX} moves it to state/set-aside/")
}

fn aside_path(ws: &Workspace, path: &str) -> Result<String> {
    ws.timestamped_path(ws.scope.new_copy_of(path))
}

/// Loads a file for repair, and has `change` keep a copy of it first.
fn keep_copy(ws: &Workspace, path: &str, change: &mut Transaction) -> Result<TextFile> {
    let file = ws.read_text_up_to(path, limits::JSONL_BYTES)?;
    change.put(&aside_path(ws, path)?, bytes_of(ws, path)?);
    Ok(file)
}

fn bytes_of(ws: &Workspace, path: &str) -> Result<Vec<u8>> {
    Ok(ws
        .read_whole(path, limits::JSONL_BYTES)?
        .map(|(bytes, _)| bytes)
        .unwrap_or_default())
}

/// Reads a file's invalid bytes as Windows-1252. The rest stays UTF-8, which memwit may have
/// appended.
fn converted(ws: &Workspace, path: &str) -> Result<String> {
    let bytes = bytes_of(ws, path)?;
    let convert = |invalid| {
        encoding_rs::WINDOWS_1252
            .decode_without_bom_handling(invalid)
            .0
    };
    Ok(bytes
        .utf8_chunks()
        .flat_map(|chunk| [chunk.valid().into(), convert(chunk.invalid())])
        .collect())
}
