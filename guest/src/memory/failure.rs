//! Noticing that a command which failed has come to pass, and what was changed in between.

use serde::{Deserialize, Serialize};

use crate::base::tool_text::{FailedCommand, Fix};

use crate::base::shell::{action_lines, commands_in, git_verb, is_action};
use crate::base::text::digest;
use crate::base::time::Timestamp;
use crate::memory::event::{Event, EventKind, Status};

const OPEN: usize = 8;
const FILES_NAMED: usize = 4;
/// Longest error that is tracked. A longer one is not one that memwit made.
const ERROR_BYTES: usize = 2 << 10;

/// A session's failed commands that have not passed since.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Failures(Vec<Failure>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Failure {
    text: String,
    at: Timestamp,
    /// The names of the files changed since, until the next failure.
    edited: Vec<String>,
    /// The last command that was run since.
    ran: Option<String>,
}

impl Failure {
    fn command(&self) -> String {
        self.text
            .parse()
            .map(|failed: FailedCommand| failed.command)
            .unwrap_or_default()
    }
}

impl Failures {
    pub fn add(&mut self, event: &Event) {
        match (&event.kind, self.0.last_mut()) {
            (EventKind::Error, _)
                if event.text.len() < ERROR_BYTES
                    && event.text.parse::<FailedCommand>().is_ok() =>
            {
                self.0.retain(|failure| failure.text != event.text);
                if !event.is_solved_error() {
                    self.0.drain(..self.0.len().saturating_sub(OPEN - 1));
                    self.0.push(Failure {
                        text: event.text.clone(),
                        at: event.at,
                        edited: Vec::new(),
                        ran: None,
                    });
                }
            }
            (EventKind::File, Some(last))
                if event.at >= last.at && event.text.len() < ERROR_BYTES =>
            {
                let name = event.text.rsplit('/').next().unwrap_or_default().to_owned();
                if last.edited.len() < FILES_NAMED && !last.edited.contains(&name) {
                    last.edited.push(name);
                }
            }
            (EventKind::Tool, Some(last))
                if event.at >= last.at
                    && passed(event)
                    && event.text.len() <= 60
                    && commands_in(&event.text)
                        .iter()
                        .any(|words| is_action(words)) =>
            {
                last.ran = Some(event.text.clone());
            }
            _ => {}
        }
    }

    /// Lists the errors that `event` shows to be solved.
    pub fn solved_by(&self, event: &Event) -> Vec<Event> {
        if self.0.is_empty() || event.kind != EventKind::Tool || !passed(event) {
            return Vec::new();
        }
        let actions = action_lines(&event.text);
        let is_solved = |failure: &&Failure| {
            event.at >= failure.at
                && actions
                    .iter()
                    .any(|action| covers(action, &failure.command()))
        };
        let solution = |failure: &Failure| match (&failure.edited[..], &failure.ran) {
            // Edits can satisfy a commit's hooks. They mend nothing else that git refuses.
            _ if git_verb(failure.command().split(' ')).is_some_and(|verb| verb != "commit") => {
                let passed = actions
                    .iter()
                    .find(|action| covers(action, &failure.command()));
                let mended =
                    passed.filter(|action| **action != failure.command() && action.len() <= 60);
                mended.map_or(Fix::NoChange, |action| Fix::Ran(action.clone()))
            }
            // Where the command itself has changed, what ran in between may have been a mere look.
            ([], Some(command)) if actions.contains(&failure.command()) => {
                Fix::Ran(command.clone())
            }
            ([], _) => Fix::NoChange,
            (files, _) => Fix::Edited(files.to_vec()),
        };
        let solved = |failure: &Failure| Event {
            status: Some(Status::Solved),
            detail: Some(solution(failure).to_string()),
            id: Some(digest(&[
                "solved",
                &failure.text,
                &failure.at.millis().to_string(),
            ])),
            agent: event.agent.clone(),
            ..Event::new(EventKind::Error, &*failure.text, event.at)
        };
        self.0.iter().filter(is_solved).map(solved).collect()
    }
}

/// Computes a key that two errors share if they are the same failure, whatever their line numbers
/// and times. Returns `None` for an error that says too little to be told from others. Also returns
/// `None` for git's errors, other than a commit's: they depend on the state of the tree, so what
/// got past one may lose work at the next.
pub fn signature(error: &str) -> Option<String> {
    const TELLING_BYTES: usize = 12;
    #[rustfmt::skip]
    const GENERAL: &[&str] = &[
        "error", "errors", "fail", "failed", "failure", "fatal", "exit", "exited", "status", "code", "task", "command",
        "process", "test", "tests", "passed", "with", "not", "the", "http", "https", "elifecycle", "assertionerror",
    ];
    let FailedCommand { command, cause } = error.parse().unwrap_or_else(|()| FailedCommand {
        command: String::new(),
        cause: error.to_owned(),
    });
    if git_verb(command.split(' ')).is_some_and(|verb| verb != "commit") {
        return None;
    }
    let cause = cause.to_lowercase();
    let words: Vec<&str> = cause
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && !word.starts_with(char::is_numeric))
        .collect();
    let telling = words
        .iter()
        .filter(|word| !GENERAL.contains(word) && !command.contains(*word));
    (telling.map(|word| word.len()).sum::<usize>() >= TELLING_BYTES).then(|| digest(&words))
}

fn passed(event: &Event) -> bool {
    event.status == Some(Status::Ok)
}

/// Returns whether `passed` is the command that `failed`, or a wider run of it, whatever their
/// flags. Git is mended with more arguments, so there the verb alone counts.
pub fn covers(passed: &str, failed: &str) -> bool {
    if let Some(verb) = git_verb(failed.split(' ')) {
        return git_verb(passed.split(' ')) == Some(verb);
    }
    let words = |command| str::split(command, ' ').filter(|word| !word.starts_with('-'));
    let only_asks = passed.ends_with("--version") || passed.ends_with("--help");
    let (passed, failed): (Vec<_>, Vec<_>) = (words(passed).collect(), words(failed).collect());
    // A long command was cut where it was written down.
    let cut = failed
        .split_last()
        .filter(|(last, _)| last.ends_with("..."))
        .map(|(_, start)| start);
    !only_asks
        && (failed.starts_with(&passed)
            || is_wider(&passed, &failed)
            || cut.is_some_and(|start| start.len() > 1 && passed.starts_with(start)))
}

/// Returns whether the two differ only in that `passed` names a folder, or a pattern, that takes in
/// what `failed` names.
fn is_wider(passed: &[&str], failed: &[&str]) -> bool {
    let shared = passed
        .iter()
        .zip(failed)
        .take_while(|(a, b)| a == b)
        .count();
    let takes_in = |wide: &&str| {
        let folder = wide
            .trim_end_matches(['.', '*', '/'])
            .trim_start_matches("./");
        let is_inside = |path: &&str| {
            path.trim_start_matches("./")
                .strip_prefix(folder)
                .is_some_and(|rest| {
                    folder.is_empty() || rest.starts_with(['/', ':']) || rest.is_empty()
                })
        };
        failed[shared..].iter().any(is_inside) || (folder.is_empty() && shared == failed.len())
    };
    // A bare word in their place is another verb, as in `go vet` after `go build`.
    let is_verb = |word: &&str| {
        !takes_in(word) && word.starts_with(char::is_alphabetic) && !word.contains(['/', '.'])
    };
    shared > 0 && !passed.get(shared).is_some_and(is_verb) && passed[shared..].iter().any(takes_in)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pass_covers_only_the_same_work_or_more_of_it() {
        for (passed, failed, expected) in [
            ("go test ./...", "go test -v ./cmd/app", true),
            ("go test -count 1 ./cmd/...", "go test ./cmd/app", true),
            ("pytest tests", "pytest tests/test_app.py", true),
            ("cargo test", "cargo test -p app", true),
            ("go vet ./cmd/...", "go build ./cmd/...", false),
            ("go build ./cmd", "go test ./cmd/app", false),
            ("go test ./lib/...", "go test ./cmd/app", false),
        ] {
            assert_eq!(super::covers(passed, failed), expected, "{passed}");
        }
    }
}
