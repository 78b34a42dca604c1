//! The ledger: what an agent needs of the turns that a compaction takes away.
//!
//! It quotes and counts, and never interprets. An earlier ledger is read back entry by entry, so
//! nothing wears away by being summarised again.

mod layout;
mod room;
mod talk;
mod text;

use std::collections::BTreeMap;

pub use room::Room;
pub use text::find;

use crate::base::shell::{Script, action_lines, is_shell_call, program};
use crate::base::text::{Original, elide};
use crate::base::tool_text::{FailedCommand, FileAction};
use crate::memory::event::{Event, EventKind, Status};
use crate::memory::failure::covers;
use crate::storage::layout::Scope;

const USER: &str = "User: ";
const AGENT: &str = "Agent: ";
/// Stands in for the request in hand, which the ledger follows.
const IN_HAND: &str = "User: (the request above)";
const CHANGED: &str = "Changed ";
const REMOVED: &str = "Removed ";
const RAN: &str = "Ran `";
const PLAN_CHARS: usize = 1_200;
const MOST_FAILURES: usize = 3;
const RUNS_PER_PROGRAM: usize = 8;

/// In the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
enum Section {
    #[strum(serialize = "### Summary of the earlier work")]
    Summary,
    #[strum(
        serialize = "### What was said, in order; the user's later word outranks an earlier one"
    )]
    Talk,
    #[strum(serialize = "### The approved plan")]
    Plan,
    #[strum(serialize = "### Done already, in order; each went well unless it says otherwise")]
    Done,
    #[strum(serialize = "### Failed, and not seen to pass since")]
    Failures,
    #[strum(serialize = "### Open to-dos")]
    Todos,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct List {
    /// Oldest first.
    entries: Vec<String>,
    left_out: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    sections: BTreeMap<Section, List>,
    /// The command line of the failure whose `error` event comes next.
    failed_line: Option<String>,
}

fn file_in(entry: &str) -> Option<&str> {
    entry.strip_prefix(CHANGED).or(entry.strip_prefix(REMOVED))
}

/// Names the group that an entry of [`Section::Done`] belongs to: a program's runs, or a tool's
/// calls.
fn group(entry: &str) -> String {
    let Some(line) = entry.strip_prefix(RAN) else {
        return entry.split(' ').take(2).collect::<Vec<_>>().join(" ");
    };
    let script = Script::parse(line.trim_end_matches('`'));
    script.actions().last().map_or("", program).to_owned()
}

impl Ledger {
    fn entries(&mut self, section: Section) -> &mut Vec<String> {
        &mut self.sections.entry(section).or_default().entries
    }

    pub fn add(&mut self, scope: &Scope, event: &Event) {
        let Event { text, detail, .. } = event;
        if matches!(event.kind, EventKind::Tool | EventKind::File) {
            self.drop_reply();
        }
        match (&event.kind, detail) {
            (EventKind::User, _) if event.is_typed() => self.add_words(text),
            (EventKind::Assistant, _) if !event.relayed => self.add_reply(text),
            (EventKind::Answer, Some(answer)) => {
                self.add_reply(text);
                self.add_words(answer);
            }
            (EventKind::Title, Some(plan)) => {
                let cut = elide(plan, PLAN_CHARS, || Original {
                    id: Some(scope.id(text).to_string()),
                    has_failed: false,
                });
                *self.entries(Section::Plan) = vec![cut.unwrap_or_else(|| plan.clone())];
            }
            (EventKind::Plan, _) => {
                let open = text.lines().filter(|_| event.status != Some(Status::Done));
                *self.entries(Section::Todos) = open.map(str::to_owned).collect();
            }
            (EventKind::Task, _) => self.add_task(event),
            (EventKind::File, _) => self.add_file(text, detail.as_deref().unwrap_or_default()),
            (EventKind::Tool, _) if is_shell_call(text) => self.add_command(event),
            (EventKind::Error, _) => self.add_error(event),
            _ => {}
        }
    }

    fn add_words(&mut self, words: &str) {
        let talk = self.entries(Section::Talk);
        talk.push(format!("{USER}{words}"));
    }

    /// Holds the place of the request that stays in the list as it is.
    pub fn add_request_in_hand(&mut self) {
        let talk = self.entries(Section::Talk);
        if !talk.iter().any(|entry| entry == IN_HAND) {
            talk.push(IN_HAND.to_owned());
        }
    }

    /// Adds a request, in the place that was held for it if there is one.
    pub fn add_request(&mut self, words: &str) {
        let talk = self.entries(Section::Talk);
        match talk.iter_mut().find(|entry| *entry == IN_HAND) {
            Some(held) => *held = format!("{USER}{words}"),
            None => self.add_words(words),
        }
    }

    fn add_reply(&mut self, words: &str) {
        self.drop_reply();
        self.entries(Section::Talk).push(format!("{AGENT}{words}"));
    }

    /// What the agent says before it goes on working is narration.
    fn drop_reply(&mut self) {
        let talk = self.entries(Section::Talk);
        talk.pop_if(|last| last.starts_with(AGENT));
    }

    fn add_task(&mut self, event: &Event) {
        let (number, subject) = event.text.split_once(' ').unwrap_or((&event.text, ""));
        let todos = self.entries(Section::Todos);
        if matches!(event.status, Some(Status::Completed | Status::Deleted)) || !subject.is_empty()
        {
            todos.retain(|todo| todo.split(' ').next() != Some(number) || number == "#");
        }
        if !subject.is_empty() {
            todos.push(event.text.clone());
        }
    }

    fn add_command(&mut self, event: &Event) {
        let line = event.text.replace('`', "'");
        let passed = action_lines(&line);
        let entry = format!("{RAN}{line}`");
        if event.has_failed() {
            self.entries(Section::Done).retain(|done| *done != entry);
            self.failed_line = Some(line);
        } else if event.status == Some(Status::Ok) && !passed.is_empty() {
            self.close_failures(&passed);
            let own = group(&entry);
            let done = self.entries(Section::Done);
            done.retain(|other| *other != entry);
            let is_rival = |other: &String| other.starts_with(RAN) && group(other) == own;
            if done.iter().filter(|other| is_rival(other)).count() >= RUNS_PER_PROGRAM {
                done.remove(done.iter().position(is_rival).unwrap_or(0));
            }
            done.push(entry);
        }
    }

    fn close_failures(&mut self, passed: &[String]) {
        self.entries(Section::Failures).retain(|failure| {
            let line = failure.parse().map(|failed: FailedCommand| failed.command);
            let failed = action_lines(&line.unwrap_or_default()).pop();
            !failed.is_some_and(|failed| passed.iter().any(|action| covers(action, &failed)))
        });
    }

    fn add_error(&mut self, event: &Event) {
        let mut entry = event.text.clone();
        if let Ok(FailedCommand { command, cause }) = event.text.parse() {
            self.close_failures(std::slice::from_ref(&command));
            // The event names only the line's last command.
            let line = self.failed_line.take().filter(|line| {
                let last = action_lines(line).pop();
                last.is_some_and(|last| covers(&last, &command))
            });
            let command = line.unwrap_or(command);
            entry = FailedCommand { command, cause }.to_string();
        }
        let failures = self.entries(Section::Failures);
        failures.retain(|other| *other != entry);
        if !event.is_solved_error() {
            failures.push(entry);
            failures.drain(..failures.len().saturating_sub(MOST_FAILURES));
        }
    }

    fn add_file(&mut self, path: &str, action: &str) {
        let done = self.entries(Section::Done);
        done.retain(|entry| file_in(entry) != Some(path));
        let verb = if FileAction::from(action).removes() {
            REMOVED
        } else {
            CHANGED
        };
        done.push(format!("{verb}{path}"));
    }

    /// Takes the to-dos and the failures from a ledger that has read further.
    pub fn take_open_work(&mut self, mut later: Self) {
        for section in [Section::Failures, Section::Todos] {
            *self.entries(section) = std::mem::take(later.entries(section));
        }
    }

    /// Adds a call of a tool that memwit does not know. Both texts are short, and on one line.
    pub fn add_call(&mut self, name: &str, arguments: &str, outcome: &str) {
        self.drop_reply();
        let done = self.entries(Section::Done);
        done.push(format!("Called {name} {arguments}, which {outcome}"));
    }

    pub fn is_empty(&self) -> bool {
        let mut entries = self.sections.values().flat_map(|list| &list.entries);
        entries.all(|entry| entry == talk::GAP)
    }

    pub fn summary(&self) -> &[String] {
        let summary = self.sections.get(&Section::Summary);
        summary.map_or(&[], |list| &list.entries)
    }

    pub fn set_summary(&mut self, lines: Vec<String>) {
        *self.entries(Section::Summary) = lines;
    }

    /// Rewrites each entry with `shown`, or drops it if that returns `None`. `shown` is not told
    /// who spoke.
    pub fn filter(&mut self, shown: impl Fn(&str) -> Option<String>) {
        for list in self.sections.values_mut() {
            let entries = list.entries.iter().filter_map(|entry| {
                let (speaker, words) = talk::split(entry);
                let words = shown(words).filter(|words| !words.is_empty())?;
                Some(format!("{speaker}{words}"))
            });
            list.entries = entries.collect();
        }
    }

    /// Leaves what a client's own summary tends to drop. That has the files and the agent's account.
    pub fn beside_a_summary(&mut self) {
        const COMMANDS: usize = 6;
        talk::drop_replies(self.entries(Section::Talk));
        let done = self.entries(Section::Done);
        done.retain(|entry| file_in(entry).is_none());
        let mut best = layout::by_worth(done);
        best.truncate(COMMANDS);
        best.sort_unstable();
        *done = best.into_iter().map(|place| done[place].clone()).collect();
    }
}
