//! One pass over a session, which sorts its whole statements into a summary's sections.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::files::Files;
use crate::base::id::split_citations;
use crate::base::path::relative_path;
use crate::base::prose::{Cues, Wording, statements, word_count};
use crate::base::text::{normalise, one_line};
use crate::base::tool_text::{Commit, FailedCommand, Fix};
use crate::memory::card::{Card, Reply};
use crate::memory::event::{Event, EventKind, Status};
use crate::memory::fact;
use crate::memory::summary::Summary;

/// How many of a person's or an agent's statements are kept in a section: rules, then the newest.
const PICKED: usize = 12;
/// Of a longer message, which is a brief or was pasted, only the first statement is kept.
const CHAT_BYTES: usize = 800;
const STATEMENTS_PER_MESSAGE: usize = 4;
const FIXES: usize = 4;

/// Cues with which a person makes a choice or a correction.
#[rustfmt::skip]
const CHOOSING: Cues = &[
    ", use", "we use", "let's use", "let us use", "go with", "stick with", "switch to", "instead", "rather than", ", not", ", don't",
    ", do not", "must", "we decided", "i decided", "we chose", ", decided", "stattdessen", "au lieu", "en vez de",
    "不要", "决定", "ではなく",
];

/// Cues that state how things are, which a person does in order to have it remembered.
#[rustfmt::skip]
const STATING: Cues = &[
    "is called", "is named", "listens on", "lives in", "runs on", "run with", "is hosted", "is stored in", "we deploy",
    "heißt", "s'appelle", "se llama", "называется", "叫",
];
const THANKING: Cues = &[
    "thanks",
    "thank you",
    "this is exactly",
    "danke",
    "merci",
    "gracias",
    "ありがとう",
    "谢谢",
];

fn is_stated(statement: &str) -> bool {
    fact::is_rule(statement) || Wording::of(statement).has(STATING)
}

/// A section's items. What a caller recorded on purpose comes first, and leaves last.
#[derive(Default)]
struct Section {
    /// Items recorded on purpose, each with its importance and the key by which a later event
    /// replaces or closes it.
    explicit: Vec<(u8, String, String)>,
    picked: Vec<String>,
}

impl Section {
    fn set(&mut self, key: &str, importance: u8, item: String) {
        self.close(key);
        self.explicit.push((importance, normalise(key), item));
    }

    fn close(&mut self, key: &str) {
        let key = normalise(key);
        // Only the recent ones are searched, which keeps the time linear.
        let recent = self.explicit.len().saturating_sub(200);
        self.explicit
            .extract_if(recent.., |(_, other, _)| *other == key)
            .for_each(drop);
    }

    fn into_items(mut self, fits: impl Fn(&str) -> bool) -> Vec<String> {
        self.explicit.reverse();
        self.explicit
            .sort_by_key(|(importance, ..)| Reverse(*importance));
        self.picked.retain(|item| fits(item));
        if self.picked.len() > PICKED {
            self.picked.sort_by_cached_key(|item| is_stated(item));
        }
        let picked = self
            .picked
            .split_off(self.picked.len().saturating_sub(PICKED));
        let mut seen = BTreeSet::new();
        let items = self
            .explicit
            .into_iter()
            .map(|(.., item)| one_line(&item))
            .chain(picked);
        items
            .filter(|item| fits(item) && seen.insert(item.clone()))
            .collect()
    }
}

#[derive(Default)]
pub struct Story<'e> {
    root: Option<&'e str>,
    decisions: Section,
    questions: Section,
    threads: Section,
    files: Files,
    /// Tracks what is still open.
    card: Card,
    /// The last reply of the current turn. `unanswered` has the person's questions that wait for
    /// one.
    reply: Option<&'e str>,
    unanswered: Vec<String>,
    fixes: Vec<String>,
    /// The subjects of tasks, by their numbers.
    tasks: BTreeMap<&'e str, &'e str>,
}

impl<'e> Story<'e> {
    pub fn new(root: Option<&'e str>) -> Self {
        Self {
            root,
            ..Self::default()
        }
    }

    pub fn add(&mut self, event: &'e Event) {
        let text = &*event.text;
        let with_detail = |joint: &str| {
            event
                .detail
                .as_ref()
                .map_or(text.to_owned(), |detail| format!("{text}{joint}{detail}"))
        };
        if !matches!(event.kind, EventKind::Question | EventKind::Error)
            || event.text.parse::<FailedCommand>().is_ok()
        {
            self.card.add(event.clone(), self.root);
        }
        match event.kind {
            EventKind::User | EventKind::Assistant if event.relayed => {}
            EventKind::User => self.prompt(text),
            EventKind::Assistant => {
                self.decisions
                    .picked
                    .extend(Reply::new(text).findings().take(2).map(str::to_owned));
                self.threads.picked.extend(
                    self.unanswered
                        .drain(..)
                        .map(|question| format!("Asked: {question}")),
                );
                self.reply = Some(text);
            }
            EventKind::File => self.files.touch(
                relative_path(text, self.root),
                event.detail.as_deref().unwrap_or_default(),
            ),
            EventKind::Decision | EventKind::Fact | EventKind::Learning => {
                self.decisions
                    .set(text, event.importance(), text.to_owned())
            }
            EventKind::Entity => self.decisions.set(text, 0, with_detail(": ")),
            EventKind::Goal => self.threads.set("goal", 9, format!("Goal: {text}")),
            EventKind::Title => self.threads.set("title", 8, text.to_owned()),
            EventKind::Question => self.questions.set(text, 0, text.to_owned()),
            EventKind::Answer => {
                self.questions.close(text);
                self.decisions.explicit.extend(
                    event
                        .detail
                        .iter()
                        .map(|_| (5, String::new(), with_detail(" "))),
                );
            }
            EventKind::Error => self.error(event),
            EventKind::Task => self.task(text, event.status.as_ref()),
            EventKind::Tool if !event.has_failed() => {
                self.threads.picked.extend(
                    text.parse()
                        .map(|Commit { subject }| format!("Committed: {subject}")),
                );
            }
            EventKind::Note => self.note(text),
            _ => {}
        }
    }

    fn end_turn(&mut self) -> Option<Reply> {
        let reply = Reply::new(self.reply.take()?);
        self.threads
            .picked
            .extend(reply.outcome().map(str::to_owned));
        Some(reply)
    }

    fn prompt(&mut self, text: &str) {
        self.end_turn();
        let most = if text.len() <= CHAT_BYTES {
            STATEMENTS_PER_MESSAGE
        } else {
            1
        };
        let typed = statements(text)
            .into_iter()
            .filter(|statement| !statement.is_pasted && word_count(&statement.text) >= 3);
        for statement in typed.take(most) {
            let wording = Wording::of(&statement.text);
            let is_choice = fact::is_rule(&statement.text) || wording.has(CHOOSING);
            if statement.is_question() {
                self.unanswered.push(statement.text);
            } else if is_choice || wording.has(STATING) {
                self.decisions.picked.push(statement.text);
            } else if !wording.starts_with(THANKING) || statement.text.contains(',') {
                self.threads
                    .picked
                    .push(format!("User: {}", statement.text));
            }
        }
    }

    /// Free text was written down on purpose, so every statement of it counts.
    fn note(&mut self, text: &str) {
        for statement in statements(text) {
            let section = match Wording::of(&statement.text) {
                _ if statement.is_question() => &mut self.questions,
                wording if wording.has(CHOOSING) || is_stated(&statement.text) => {
                    &mut self.decisions
                }
                _ => &mut self.threads,
            };
            section.explicit.push((0, String::new(), statement.text));
        }
    }

    fn error(&mut self, event: &Event) {
        let text = &event.text;
        match (
            text.parse::<FailedCommand>(),
            event.is_solved_error(),
            &event.detail,
        ) {
            (Ok(FailedCommand { command, .. }), true, Some(mend))
                if mend.parse() != Ok(Fix::NoChange) =>
            {
                self.fixes.push(format!("Fixed `{command}`: {mend}"))
            }
            (Ok(_), ..) => {}
            (Err(()), true, Some(solution)) => {
                self.threads
                    .set(text, 0, format!("Fixed: {text} — {solution}"))
            }
            (Err(()), true, None) => self.threads.set(text, 0, format!("Fixed: {text}")),
            (Err(()), false, _) => self.threads.set(text, 7, format!("Unsolved: {text}")),
        }
    }

    fn task(&mut self, text: &'e str, status: Option<&Status>) {
        let (number, subject) = text
            .split_once(' ')
            .filter(|_| text.starts_with('#'))
            .unwrap_or((text, text));
        let subject = *self.tasks.entry(number).or_insert(subject);
        if matches!(
            status,
            Some(Status::Completed | Status::Deleted | Status::Done)
        ) || subject.starts_with('#')
        {
            self.threads.close(number);
        } else {
            self.threads.set(number, 5, format!("To do: {subject}"));
        }
    }

    /// Builds the summary, without the statements that have more than `item_chars` characters.
    pub fn finish(mut self, item_chars: usize) -> Summary {
        if let Some(reply) = self.end_turn() {
            self.questions
                .picked
                .extend(reply.questions().map(str::to_owned));
        }
        self.questions.picked.append(&mut self.unanswered);
        let open = self
            .card
            .open()
            .into_iter()
            .rev()
            .map(|open| (6, format!("Open: {open}")));
        let fixes = self
            .fixes
            .split_off(self.fixes.len().saturating_sub(FIXES))
            .into_iter()
            .map(|fix| (1, fix));
        self.threads.explicit.extend(
            open.chain(fixes)
                .map(|(importance, item)| (importance, String::new(), item)),
        );
        let fits = |item: &str| split_citations(item).0.chars().nth(item_chars).is_none();
        Summary {
            decisions: self.decisions.into_items(fits),
            questions: self.questions.into_items(fits),
            threads: self.threads.into_items(fits),
            files: self.files.into_list(),
            cited: Vec::new(),
        }
    }
}
