//! A card tells what one session was about and how it ended, in whole sentences of its own events.

mod line;
mod reply;
mod stored;

pub use line::{answers_to, short_name};
pub use reply::Reply;
use serde::{Deserialize, Serialize};
pub use stored::StoredCard;

use crate::base::name::Name;
use crate::base::path::relative_path;
use crate::base::prose::{Wording, statements, word_count};
use crate::base::shell::{Script, is_file_command, is_program, is_shell_call};
use crate::base::text::{one_line, significant_words};
use crate::base::time::Timestamp;
use crate::base::tool_text::{Commit, FailedCommand};
use crate::memory::event::{Event, EventKind, Status};
use crate::memory::failure::covers;

/// Longest statement on a card; a longer one is left out, never cut.
const STATEMENT_CHARS: usize = 220;
const COMMITS: usize = 20;
const FILES: usize = 40;
const DECISIONS: usize = 3;
const STEPS: usize = 3;
const PASSED: usize = 12;
/// Fewest words of an informative request. A shorter one says little, so a later one may replace
/// it.
const TELLING_WORDS: usize = 4;

/// What a session's events add up to. Built event by event, so it can resume where it stopped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Card {
    pub session: String,
    pub began: Timestamp,
    pub ended: Timestamp,
    pub branch: Option<String>,
    pub person: Option<String>,
    /// For a subagent's session, the session whose card its work belongs to.
    pub parent: Option<String>,
    pub title: Option<String>,
    pub asked: Option<String>,
    /// The start of a message after which nothing at all happened, as when the client was killed.
    unanswered: Option<String>,
    /// Whether the agent was in the middle of its calls. What is typed then only steers them.
    is_at_work: bool,
    pub outcome: Option<String>,
    /// The caller's decisions and the agent's findings, newest last.
    pub decisions: Vec<String>,
    pub commits: Vec<String>,
    pub files: Vec<String>,
    /// Whether a file was changed after the last commit.
    pub is_uncommitted: bool,
    /// Commands that failed in the last turn, and did not pass afterwards.
    failing: Vec<String>,
    /// Whether a file has changed since the last failure.
    has_attempted_fix: bool,
    /// The steps left of the agent's plan. `left` has what its last reply left open.
    steps: Vec<String>,
    left: Vec<String>,
    questions: Vec<String>,
    /// Whether the agent has answered the last prompt.
    is_answered: bool,
    /// What a model made of the session, until the person goes on with it.
    pub recap: Option<String>,
    /// The last commands that passed, which settle what earlier sessions left failing.
    passed: Vec<String>,
}

fn whole(text: &str) -> Option<String> {
    let text = one_line(text);
    text.chars()
        .nth(STATEMENT_CHARS)
        .is_none()
        .then_some(text)
        .filter(|text| !text.is_empty())
}

/// Returns as much of a message as is searched for its request.
fn opening(message: &str) -> &str {
    &message[..message.floor_char_boundary(4 << 10)]
}

/// Picks the request out of a message: a short one whole, or a longer one's first statement that
/// says enough.
fn request(message: &str) -> Option<String> {
    let typed: Vec<_> = statements(opening(message))
        .into_iter()
        .filter(|statement| !statement.is_pasted)
        .collect();
    let is_one_line = !message.contains('\n') && !typed.is_empty();
    let telling = typed
        .iter()
        .take(3)
        .find(|statement| word_count(&statement.text) >= TELLING_WORDS)
        .or(typed.first());
    is_one_line
        .then(|| whole(message))
        .flatten()
        .or_else(|| whole(&telling?.text))
}

/// Returns whether `passed` may have run a failed command under another name, as a task runner
/// does. Then nobody can tell that the failure still stands.
fn may_have_rerun(passed: &str, failure: &str) -> bool {
    let Ok(FailedCommand { command, .. }) = failure.parse() else {
        return false;
    };
    let failed = command.split(' ').next().unwrap_or_default();
    let is_another = |program: &str| {
        is_program(program) && !is_file_command(program) && ![failed, "git"].contains(&program)
    };
    Script::parse(passed)
        .actions()
        .any(|words| is_another(&words[0]))
}

fn push_last(list: &mut Vec<String>, item: Option<String>, most: usize) {
    if let Some(item) = item {
        list.retain(|other| *other != item);
        list.push(item);
        list.drain(..list.len().saturating_sub(most));
    }
}

impl Card {
    pub fn new(session: &Name) -> Self {
        Self {
            session: session.to_string(),
            ..Self::default()
        }
    }

    /// Takes in the next event. `root` is the project's folder.
    pub fn add(&mut self, event: Event, root: Option<&str>) {
        if self.began == Timestamp::default() || event.at < self.began {
            self.began = event.at;
        }
        // A client may write a title when an old session is merely opened.
        if event.kind != EventKind::Title {
            self.ended = self.ended.max(event.at);
        }
        // A message that was queued during a turn is recorded after that turn's calls.
        let was_at_work = self.is_at_work || event.at < self.ended;
        if !matches!(event.kind, EventKind::Title | EventKind::Recap) {
            self.unanswered = None;
            self.is_at_work = matches!(
                event.kind,
                EventKind::Tool | EventKind::File | EventKind::Error
            );
        }
        self.parent = self.parent.take().or(event.parent.clone());
        self.branch = event.branch.clone().or(self.branch.take());
        self.person = self.person.take().or(event.person.clone());
        match event.kind {
            EventKind::User | EventKind::Assistant if event.relayed => {}
            EventKind::User => self.prompt(&event.text, was_at_work),
            EventKind::Assistant => self.reply(&event.text),
            EventKind::Title | EventKind::Goal => {
                self.title = whole(&event.text).or(self.title.take())
            }
            EventKind::Recap => self.recap = Some(one_line(&event.text)),
            EventKind::Decision => push_last(&mut self.decisions, whole(&event.text), DECISIONS),
            EventKind::Question => push_last(&mut self.questions, whole(&event.text), STEPS),
            EventKind::Answer => self
                .questions
                .retain(|question| *question != one_line(&event.text)),
            EventKind::Plan if event.status == Some(Status::Done) => self.steps.clear(),
            EventKind::Plan => {
                self.steps = event.text.lines().filter_map(whole).take(STEPS).collect()
            }
            EventKind::File => self.change(relative_path(&event.text, root)),
            EventKind::Error => self.error(&event),
            EventKind::Tool if !event.has_failed() => self.run(&event),
            _ => {}
        }
    }

    fn prompt(&mut self, text: &str, interrupts: bool) {
        // What the turn before left open may be put right in a way that does not show.
        self.failing.clear();
        self.left.clear();
        self.steps.clear();
        self.outcome = None;
        self.recap = None;
        self.is_answered = false;
        let says_little = |asked: &String| word_count(asked) < TELLING_WORDS;
        if self.asked.as_ref().is_none_or(says_little) && self.files.is_empty() {
            let asked = request(text).filter(|asked| {
                word_count(asked) >= 2 && !Wording::of(asked).starts_with(&["hello", "hi", "hey"])
                    || word_count(asked) >= TELLING_WORDS
            });
            self.asked = asked
                .filter(|asked| self.asked.is_none() || !says_little(asked))
                .or(self.asked.take());
        }
        if !interrupts {
            self.unanswered = Some(opening(text).to_owned());
        }
    }

    /// Returns the request that got no answer, unless it is the first.
    fn last_asked(&self) -> Option<String> {
        request(self.unanswered.as_ref()?)
            .filter(|last| word_count(last) >= TELLING_WORDS && Some(last) != self.asked.as_ref())
    }

    fn reply(&mut self, text: &str) {
        let reply = Reply::new(text);
        self.is_answered = true;
        self.outcome = reply
            .outcome()
            .filter(|said| self.is_to_the_point(said))
            .and_then(whole);
        self.left = reply.unfinished().filter_map(whole).take(2).collect();
        // Once the changes have begun, a cause is that of some step, and not of the task.
        if self.files.is_empty() && self.commits.is_empty() {
            let finding = reply.findings().find_map(whole);
            push_last(&mut self.decisions, finding, DECISIONS);
        }
    }

    /// "All tests pass" is said of any work, and tells nothing of this.
    fn is_to_the_point(&self, said: &str) -> bool {
        let about = [&self.title, &self.asked]
            .into_iter()
            .flatten()
            .chain(&self.files);
        let about = significant_words(&about.cloned().collect::<Vec<_>>().join(" "));
        let run = self
            .passed
            .iter()
            .flat_map(|command| command.split(' ').take(3));
        let checks = Vec::from_iter(run.filter(|word| !word.contains(['/', '.'])));
        let about = &about - &significant_words(&checks.join(" "));
        significant_words(said).intersection(&about).count() > 1
    }

    fn change(&mut self, path: String) {
        self.is_answered = false;
        // A file outside the project, such as the client's plan, is no part of the work.
        if !path.starts_with(['/', '~']) && path.get(1..2) != Some(":") {
            self.is_uncommitted = true;
            self.has_attempted_fix = true;
            if self.files.len() < FILES && !self.files.contains(&path) {
                self.files.extend(whole(&path));
            }
        }
    }

    fn run(&mut self, event: &Event) {
        self.is_answered = false;
        if self.has_attempted_fix && event.status == Some(Status::Ok) {
            self.failing
                .retain(|failure| !may_have_rerun(&event.text, failure));
        }
        if event.status == Some(Status::Ok) && is_shell_call(&event.text) {
            for words in Script::parse(&event.text).actions() {
                push_last(&mut self.passed, whole(&words.join(" ")), PASSED);
            }
        }
        if let Ok(Commit { subject }) = event.text.parse() {
            push_last(&mut self.commits, whole(&subject), COMMITS);
            self.is_uncommitted = false;
            self.failing.clear();
        }
    }

    fn error(&mut self, event: &Event) {
        let Some(error) = whole(&event.text.parse().map_or(
            event.text.clone(),
            |failed: FailedCommand| {
                FailedCommand {
                    cause: String::new(),
                    ..failed
                }
                .to_string()
            },
        )) else {
            return;
        };
        self.has_attempted_fix &= event.is_solved_error();
        self.failing.retain(|other| *other != error);
        push_last(
            &mut self.failing,
            Some(error).filter(|_| !event.is_solved_error()),
            2,
        );
    }

    /// Returns whether anything happened in the session.
    pub fn has_content(&self) -> bool {
        self.is_work()
            || self.asked.is_some()
            || self.title.is_some()
            || !self.questions.is_empty()
            || !self.failing.is_empty()
    }

    /// Returns whether the session changed or decided anything, as opposed to mere talk.
    pub fn is_work(&self) -> bool {
        !self.files.is_empty() || !self.commits.is_empty() || !self.decisions.is_empty()
    }

    /// Lists what was still open at the end. An agent that has answered seldom ticks off its last
    /// steps, so those count only in a turn that was cut short.
    pub fn open(&self) -> Vec<&String> {
        let cut_short = self.steps.iter().filter(|_| !self.is_answered);
        self.questions
            .iter()
            .chain(&self.left)
            .chain(&self.failing)
            .chain(cut_short)
            .collect()
    }

    /// Takes in a subagent's work.
    pub fn adopt(&mut self, subagent: &Self) {
        let new_files = subagent
            .files
            .iter()
            .filter(|file| !self.files.contains(file))
            .cloned()
            .collect::<Vec<_>>();
        self.files.extend(new_files);
        subagent
            .commits
            .iter()
            .for_each(|commit| push_last(&mut self.commits, Some(commit.clone()), COMMITS));
    }

    pub fn has_failures(&self) -> bool {
        !self.failing.is_empty()
    }

    /// Drops the failures that a `later` session has got past, by a commit or by the same command.
    pub fn settle(&mut self, later: &Self) {
        let has_passed = |failure: &String| {
            let Ok(FailedCommand { command, .. }) = failure.parse() else {
                return false;
            };
            !later.commits.is_empty() || later.passed.iter().any(|it| covers(it, &command))
        };
        self.failing.retain(|failure| !has_passed(failure));
    }
}
