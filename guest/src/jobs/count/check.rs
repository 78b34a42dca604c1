//! Checks: the very commands that are run after changes. They go by when a command is run, not by what
//! it is called, so they hold for any toolchain.

use std::collections::BTreeMap;

use super::trail::{Action, Trail};
use super::{Known, Lesson, Seen};
use crate::base::shell::{Script, is_file_command, is_shell_call};
use crate::memory::fact::lesson::Kind;

const LEAST_SESSIONS: usize = 3;
/// A check has passed in one of this many latest sessions that ran any.
const LATELY: usize = 30;
const MOST_CHECKS: usize = 6;
const COMMAND_CHARS: usize = 100;

pub fn lessons(trails: &[Trail], known: &Known) -> Vec<Lesson> {
    let mut runs = BTreeMap::<String, (Seen, usize)>::new();
    let mut age = 0;
    for trail in trails.iter().rev() {
        let found = after_changes(trail);
        for (command, step) in &found {
            let (seen, _) = runs
                .entry(command.clone())
                .or_insert((Seen::default(), age));
            seen.add(&trail.session, trail.steps[*step].at);
        }
        age += usize::from(!found.is_empty());
    }
    let lesson = |(command, (seen, age)): (String, (Seen, usize))| {
        let text = format!("Usually run after a change: `{command}`");
        (age < LATELY).then(|| Lesson::new(Kind::Check.key(&[&command]), &text, seen))
    };
    let mut lessons: Vec<Lesson> = runs.into_iter().filter_map(lesson).collect();
    lessons.retain(|lesson| !matches!(known.get(&lesson.key), Some(None)));
    lessons.sort_by_key(|lesson| std::cmp::Reverse(lesson.seen.count()));
    let most = lessons.first().map_or(0, |lesson| lesson.seen.count());
    lessons.retain(|lesson| lesson.seen.count() >= LEAST_SESSIONS.max(most / 8));
    lessons.truncate(MOST_CHECKS);
    lessons
}

/// Lists the commands that passed while changes were waiting for a commit, each with its step.
fn after_changes(trail: &Trail) -> Vec<(String, usize)> {
    let mut found = Vec::new();
    let mut has_changes = false;
    for (place, step) in trail.steps.iter().enumerate() {
        match &step.action {
            Action::Changed(_) => has_changes = true,
            Action::Called(call) if call.is_commit() => has_changes = false,
            Action::Called(call)
                if has_changes && call.failure.is_none() && is_shell_call(&call.text) =>
            {
                let mut commands = Script::parse(&call.text).typed_actions(trail.root.as_deref());
                if call.is_cut() {
                    commands.pop();
                }
                commands.retain(|command| may_be_check(command));
                found.extend(commands.into_iter().map(|command| (command, place)));
            }
            _ => {}
        }
    }
    found
}

/// Moving files and using git, also through a wrapper, check nothing. An address may not last.
fn may_be_check(command: &str) -> bool {
    let own = command.rsplit("&& ").next().unwrap_or(command);
    command.len() <= COMMAND_CHARS
        && !command.contains("://")
        && !own.split(' ').take(2).any(is_file_command)
}
