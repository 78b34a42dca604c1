//! One pass over a session, which sorts what happened into a summary's sections.
//!
//! A turn runs from a person's message to the next. A person's words rank above an agent's, and what
//! is still open above what is over.

use std::collections::BTreeMap;

use super::condense::{ITEM, capitalised, gist, impersonal, squeezed, whole};
use super::files::Files;
use super::person::{Purpose, Remark};
use super::reply::Reply;
use super::section::{EXPLICIT, Section};
use super::{ASKED, errors, person};
use crate::base::deed::{Commit, FailedCommand, Mend};
use crate::base::path::relative_path;
use crate::base::text::{ELLIPSIS, cut_bytes, normalise};
use crate::memory::event::{Event, EventKind, Status};
use crate::memory::summary::Summary;

/// How many items each section takes besides the explicit ones. Together they fit the default size.
const DECISIONS: usize = 16;
const QUESTIONS: usize = 5;
const THREADS: usize = 16;
/// A long session has many passing troubles. Only the last fixes and causes are told.
const FIXES: usize = 4;
const FINDINGS: usize = 5;
/// A message of more is a brief, of which only the sharpest points are kept.
const BRIEF_REMARKS: usize = 10;
/// Of an agent's message, only so much is read.
const REPLY_BYTES: usize = 8 << 10;
/// The ranks of what is open, which leads Active Threads.
const GOAL: u8 = EXPLICIT + 3;
const FAILING: u8 = EXPLICIT + 2;
const TO_DO: u8 = EXPLICIT + 1;

#[derive(Default)]
pub struct Story<'e> {
    root: Option<&'e str>,
    decisions: Section,
    questions: Section,
    threads: Section,
    files: Files,
    /// What each turn so far was for.
    requests: Vec<Option<String>>,
    turn: Turn<'e>,
    /// The subjects of tasks, by their numbers.
    tasks: BTreeMap<&'e str, &'e str>,
    /// The errors of commands, and the turns that they are from.
    failing: Vec<(FailedCommand, usize)>,
    /// The steps that are left of the agent's plan.
    plan: Vec<&'e str>,
    /// A compaction's summary, for as long as nothing else tells what it does.
    summary: Option<(&'e str, usize)>,
}

#[derive(Default)]
struct Turn<'e> {
    questions: Vec<Remark>,
    replies: Vec<&'e str>,
    /// The last reply, if it is short and no file has been changed since.
    unanswered: Option<&'e str>,
    /// Whether the agent did anything after its last reply.
    is_cut_short: bool,
    changed_files: bool,
    /// How many things the agent did after it last changed its plan, if it did so in this turn.
    since_plan: Option<usize>,
}

impl<'e> Story<'e> {
    pub fn new(root: Option<&'e str>) -> Self {
        Self { root, ..Self::default() }
    }

    pub fn add(&mut self, event: &'e Event) {
        let turn = self.requests.len();
        let text = &*event.text;
        let detail = event.detail.as_deref();
        let key = || format!("{} {}", event.kind, normalise(text));
        let with_detail =
            |joint: &str| detail.map_or(text.to_owned(), |detail| format!("{text}{joint}{detail}"));
        if matches!(&event.kind, EventKind::Tool | EventKind::File) && !event.has_failed() {
            self.turn.is_cut_short = true;
            self.turn.since_plan = self.turn.since_plan.map(|deeds| deeds + 1);
        }
        match &event.kind {
            EventKind::User => self.prompt(text),
            EventKind::Assistant => {
                self.turn.replies.push(cut_bytes(text, REPLY_BYTES));
                self.turn.is_cut_short = false;
                self.turn.unanswered = Some(text).filter(|text| text.len() < 1_000);
            }
            EventKind::File => {
                let said = self.turn.unanswered.take().map(Reply::new);
                let path = relative_path(text, self.root);
                let intent = said.as_ref().and_then(Reply::intent);
                self.files.touch(path, detail.unwrap_or_default(), turn, intent);
                self.turn.changed_files = true;
            }
            EventKind::Decision => {
                self.decisions.set(key(), EXPLICIT + event.importance(), turn, whole("", text, 2))
            }
            EventKind::Fact | EventKind::Learning => {
                self.decisions.set(key(), EXPLICIT + event.importance(), turn, whole("", text, 3))
            }
            EventKind::Entity => self.decisions.set(key(), EXPLICIT, turn, whole("", &with_detail(": "), 2)),
            EventKind::Goal => self.threads.set("goal".into(), GOAL, turn, whole("Goal: ", text, 2)),
            EventKind::Question => self.questions.set(normalise(text), EXPLICIT, turn, whole("", text, 2)),
            EventKind::Answer => {
                self.questions.close(&normalise(text));
                if let Some(answer) = detail {
                    // A long question must not crowd out its answer.
                    let items = match with_detail(" ") {
                        both if both.chars().count() <= ITEM * 3 / 2 => whole("", &both, 2),
                        _ => [whole("", text, 1), whole("Answer: ", answer, 2)].concat(),
                    };
                    self.decisions.set(key(), EXPLICIT + 5, turn, items);
                }
            }
            EventKind::Error => self.error(event),
            EventKind::Plan => {
                self.plan = text.lines().filter(|_| event.status != Some(Status::Done)).take(6).collect();
                self.turn.since_plan = Some(0);
            }
            EventKind::Task => self.task(text, event.status.as_ref()),
            EventKind::Tool if !event.has_failed() => {
                if let Ok(Commit { subject }) = text.parse() {
                    self.threads.add(5, turn, vec![gist("Committed: ", &subject)]);
                }
            }
            EventKind::Compaction if !text.is_empty() => {
                self.summary = Some((cut_bytes(text, REPLY_BYTES), turn))
            }
            EventKind::Note => self.note(text),
            _ => {}
        }
    }

    fn prompt(&mut self, text: &str) {
        let last_reply = self.end_turn(false);
        let turn = self.requests.len() + 1;
        let remarks = person::remarks(text);
        let offer = last_reply.as_ref().and_then(Reply::offer).filter(|_| person::agrees(text));
        if let Some(offer) = offer {
            self.threads.add(6, turn, whole(ASKED, offer, 2));
        }
        // Of equals, the first.
        let requests = remarks.iter().enumerate().filter(|(_, remark)| remark.purpose == Purpose::Request);
        let main = requests.rev().max_by_key(|(_, remark)| remark.weight()).map(|(place, _)| place);
        let is_brief = remarks.len() > BRIEF_REMARKS;
        let reason = remarks.get(main.unwrap_or(0)).and_then(Remark::reason);
        self.requests.push(offer.or(reason).map(str::to_owned));
        for (place, remark) in remarks.into_iter().enumerate() {
            if let Some(is_overruled) = remark.overruling() {
                self.decisions.retire(turn, is_overruled);
            }
            let label = if remark.is_order { ASKED } else { "User: " };
            let is_slight = !remark.is_particular && remark.weight() < 3;
            match remark.purpose {
                Purpose::Question => self.turn.questions.push(remark),
                Purpose::Request if is_slight && Some(place) != main => {}
                Purpose::Request if Some(place) == main => {
                    self.threads.add(if turn == 1 { 7 } else { 6 }, turn, remark.items(label));
                }
                _ if remark.lasts => self.decisions.add(9, turn, remark.items("")),
                Purpose::Request if is_brief && !(remark.is_order && remark.is_particular) => {}
                Purpose::Request => {
                    let matters = !is_brief && (remark.is_order || remark.is_particular);
                    self.threads.add(if matters { 5 } else { 2 }, turn, remark.items(label));
                }
                _ if !is_brief => self.decisions.add(7, turn, remark.items("")),
                Purpose::Fact if !remark.is_particular => {}
                Purpose::Fact => self.decisions.add(3, turn, remark.items("")),
                _ => self.decisions.add(4, turn, vec![gist("", &remark.text)]),
            }
        }
    }

    /// Free text was written down on purpose, so every sentence of it is a candidate.
    fn note(&mut self, text: &str) {
        let turn = self.requests.len();
        for remark in person::remarks(text) {
            let items = whole("", &capitalised(&remark.text), 3);
            match remark.purpose {
                Purpose::Question => self.questions.add(8, turn, items),
                Purpose::Request => self.threads.add(if remark.is_particular { 8 } else { 6 }, turn, items),
                _ => self.decisions.add(8, turn, items),
            }
        }
    }

    /// Returns the turn's last reply.
    fn end_turn(&mut self, is_last: bool) -> Option<Reply> {
        let Turn { questions, replies, is_cut_short, changed_files, since_plan, .. } =
            std::mem::take(&mut self.turn);
        let turn = self.requests.len();
        for (place, question) in questions.iter().enumerate() {
            match replies.is_empty() && is_last {
                true => self.questions.add(8, turn, question.items("")),
                false => self.threads.add(if place == 0 { 5 } else { 2 }, turn, question.items(ASKED)),
            }
        }
        let mut last = None;
        let mut findings = Vec::new();
        for text in replies {
            let reply = last.insert(Reply::new(text));
            if changed_files {
                reply
                    .changes()
                    .for_each(|(name, done, is_listed)| self.files.describe(name, done, is_listed, turn));
            }
            // While it hunts a fault, an agent names one cause after another. The last is the one.
            let found: Vec<String> =
                reply.findings().take(3).map(|found| gist("", &impersonal(found))).collect();
            findings = if found.is_empty() { findings } else { found };
        }
        for (place, finding) in findings.into_iter().enumerate() {
            self.decisions.add_recent(FINDINGS, if place == 0 { 5 } else { 2 }, turn, finding);
        }
        let reply = last?;
        if is_last {
            reply.unfinished().take(4).for_each(|left| self.threads.add(8, turn, whole("Open: ", left, 2)));
        }
        if !is_cut_short {
            let rank = if is_last { 7 } else { 3 + u8::from(changed_files) };
            for (place, told) in reply.outcome(is_last).into_iter().enumerate() {
                let mut items = vec![gist("", &impersonal(told))];
                if items[0].ends_with(ELLIPSIS) && is_last {
                    items =
                        if place == 0 { whole("", &squeezed(&impersonal(told), ITEM), 2) } else { continue };
                }
                self.threads.add(rank, turn, items);
            }
            // Agents forget to tick off the last steps once they have done them.
            if since_plan.is_some_and(|deeds| deeds > 0) {
                self.plan.drain(..if self.plan.len() <= 2 { self.plan.len() } else { 1 });
            }
            self.summary.take_if(|(_, at)| *at > 0);
            let open = reply.questions().filter(|_| is_last);
            open.for_each(|question| self.questions.add(7, turn, whole("", &squeezed(question, ITEM), 2)));
        }
        Some(reply)
    }

    fn error(&mut self, event: &'e Event) {
        let turn = self.requests.len();
        let key = format!("error {}", normalise(&event.text));
        let command = event.text.parse::<FailedCommand>().ok();
        let mend = event.detail.as_deref().and_then(|detail| detail.parse().ok());
        self.failing.retain(|(failed, _)| Some(failed) != command.as_ref());
        match (event.is_solved_error(), command) {
            (true, Some(_)) if mend == Some(Mend::NoChange) => {}
            (true, Some(failed)) => self.threads.add_recent(FIXES, 6, turn, errors::fixed(&failed, mend)),
            (true, None) => self.threads.set(key, EXPLICIT, turn, errors::solved(event)),
            (false, Some(failed)) => {
                // Only a command's latest error is still true.
                self.failing.retain(|(other, _)| other.command != failed.command);
                self.failing.drain(..self.failing.len().saturating_sub(3));
                self.failing.push((failed, turn));
            }
            (false, None) => self.threads.set(key, FAILING, turn, whole("Unsolved: ", &event.text, 2)),
        }
    }

    fn task(&mut self, text: &'e str, status: Option<&Status>) {
        let (number, subject) =
            text.split_once(' ').filter(|_| text.starts_with('#')).unwrap_or((text, text));
        let subject = *self.tasks.entry(number).or_insert(subject);
        let key = format!("task {number}");
        if matches!(status, Some(Status::Completed | Status::Deleted | Status::Done))
            || subject.starts_with('#')
        {
            self.threads.close(&key);
        } else {
            self.threads.set(key, TO_DO, self.requests.len(), vec![gist("To do: ", subject)]);
        }
    }

    pub fn finish(mut self) -> Summary {
        self.end_turn(true);
        for (failed, turn) in self.failing {
            // An older one may have been put right in some way that did not show.
            match self.requests.len() - turn {
                0 => self.threads.add(FAILING, turn, errors::failing(&failed)),
                1 => self.threads.add(3, turn, errors::failing(&failed)),
                _ => {}
            }
        }
        let turn = self.requests.len();
        self.threads.add(TO_DO, turn, self.plan.iter().map(|step| gist("To do: ", step)).collect());
        if let Some((summary, turn)) = self.summary {
            let summary = Reply::new(summary);
            summary
                .outcome(true)
                .into_iter()
                .for_each(|told| self.threads.add(5, turn, vec![gist("", told)]));
        }
        let mut told = Vec::new();
        Summary {
            decisions: self.decisions.choose(DECISIONS, &mut told),
            questions: self.questions.choose(QUESTIONS, &mut told),
            threads: self.threads.choose(THREADS, &mut told),
            files: self.files.into_list(|turn| self.requests.get(turn.checked_sub(1)?)?.as_deref()),
        }
    }
}
