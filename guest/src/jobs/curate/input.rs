//! What a model is shown of a session, and of the facts that bear on it.

use std::collections::BTreeSet;

use memwit_types::{ContextRequest, Moment};

use super::calls::{self, Excerpt};
use crate::base::error::Result;
use crate::base::markdown::Fences;
use crate::base::name::Name;
use crate::base::prose::word_count;
use crate::base::text::{clean, cut_bytes, one_line, overlap, shorten_at_word, significant_words};
use crate::base::time::Timestamp;
use crate::jobs::count::request;
use crate::jobs::count::trail::{self, Trail};
use crate::jobs::flush::FlushState;
use crate::memory::event::EventKind;
use crate::memory::fact::{FactScope, Origin, trigger};
use crate::memory::log::LogLine;
use crate::memory::session::Session;
use crate::memory::view::View;
use crate::recall::context;
use crate::storage::layout::FileKind;
use crate::storage::workspace::Profile;

const FACTS_SHOWN: usize = 40;
/// A longer message was mostly pasted, and a person's own words stand at its ends.
const MESSAGE_BYTES: usize = 900;
/// The end of the agent's reply shows what the person answers.
const REPLY_BYTES: usize = 160;
/// The last reply tells how the session ended.
const LAST_REPLY_CHARS: usize = 600;
const FACT_BYTES: usize = 7_000;
/// How many of the lines before a conversation's new part are searched for what led up to it.
const LEAD_LINES: u64 = 40;
const LEAD_MESSAGES: usize = 6;

/// Words that a fact may be made from.
pub struct Said {
    pub text: String,
    pub at: Timestamp,
    pub place: FactScope,
    /// The words before them, which "that" may point at.
    pub before: String,
}

/// The next uncurated part of a session.
pub struct Reading {
    pub said: Vec<Said>,
    pub excerpts: Vec<Excerpt>,
    /// The calls of the whole session, which are all that a lesson from a failure may name.
    pub calls: String,
    /// The newest sessions.
    pub trails: Vec<Trail>,
    pub facts: Vec<LogLine>,
    pub text: String,
    /// The line after the last one read.
    pub end: u64,
    pub profile: Profile,
}

/// Whether a model may replace or retire a memory. In a conversation, what a person says now
/// outweighs whatever was noted of them.
pub fn is_open_to_change(fact: &LogLine, profile: Profile) -> bool {
    let is_picked = |origin| matches!(origin, Origin::Curated | Origin::Inferred | Origin::Counted);
    fact.pinned != Some(true)
        && (profile == Profile::Conversation || fact.origin().is_none_or(is_picked))
}

/// Shared facts are the host's own, so there a conversation changes no more than coding does.
fn profile_of(view: &View) -> Profile {
    view.scope.user().map_or(Profile::Coding, |_| {
        view.ws.options.profile.unwrap_or_default()
    })
}

/// Leaves out the code blocks and quotations of a message, and the middle of a long one.
fn own_words(message: &str) -> String {
    let mut fences = Fences::default();
    let lines = message
        .lines()
        .filter(|line| !fences.is_code(line) && !line.starts_with('>'));
    let text = one_line(&lines.collect::<Vec<_>>().join("\n"));
    if text.len() <= MESSAGE_BYTES {
        return text;
    }
    let opening = cut_bytes(&text, MESSAGE_BYTES * 2 / 3);
    format!("{opening} {}", ending(&text, MESSAGE_BYTES / 3))
}

fn ending(text: &str, bytes: usize) -> String {
    let start = text.ceil_char_boundary(text.len().saturating_sub(bytes));
    format!("{}{}", if start > 0 { "[…] " } else { "" }, &text[start..])
}

/// Reads the last messages before line `from`. An adapter curates each message as it comes, and
/// "forget that" or a part that is being played makes no sense alone.
fn lead_up(view: &View, session: &Session, from: u64) -> Result<Vec<String>> {
    let view = View::of_record(view.ws, view.scope.clone())?;
    let mut lines = Vec::new();
    view.each_event(session, from.saturating_sub(LEAD_LINES), |event, start| {
        let text = || own_words(&clean(&event.text));
        if start.line < from && event.is_typed() {
            let text = shorten_at_word(&text(), MESSAGE_BYTES / 3);
            lines.push(format!("earlier, user: {text}\n"));
        } else if start.line < from && event.kind == EventKind::Assistant {
            let text = ending(&text(), REPLY_BYTES);
            lines.push(format!("earlier, agent: {text}\n"));
        }
        start.line < from
    })?;
    Ok(lines.split_off(lines.len().saturating_sub(LEAD_MESSAGES)))
}

impl Reading {
    /// "ok" and "commit" are not worth a call, and neither is a test that failed until it was mended.
    pub fn has_evidence(&self) -> bool {
        // "Forget that" and "I'm vegan" are enough in a conversation.
        let least = match self.profile {
            Profile::Coding => 3,
            Profile::Conversation => 2,
        };
        self.said.iter().any(|said| word_count(&said.text) >= least)
            || self.excerpts.iter().any(|excerpt| excerpt.is_telling)
    }

    /// Whether calls that meet `trigger` pass all the time, so that blocking one would be a
    /// nuisance.
    pub fn is_routine(&self, trigger: &str) -> bool {
        let has_passed = |trail: &&Trail| {
            let mut passed = trail.calls().filter(|(_, call)| call.failure.is_none());
            passed.any(|(_, call)| call.commands.iter().any(|it| trigger::is_met(trigger, it)))
        };
        self.trails.iter().filter(has_passed).count() > (self.trails.len() / 10).max(1)
    }

    /// Reads about `bytes` from line `from` on. Where a silent turn has read the session, its notes
    /// stand for all but the person's own words, so that nothing else is paid for again.
    pub fn of(
        view: &View,
        name: &Name,
        session: &Session,
        from: u64,
        bytes: usize,
    ) -> Result<Self> {
        let flushed = FlushState::load(view.ws, name)?;
        let noted = flushed.noted.lines(session);
        let mut said = Vec::new();
        let (lead, others) = match view.ws.options.profile.unwrap_or_default() {
            Profile::Coding => (vec![], Trail::of_all(view, &trail::newest_files(view.ws)?)?),
            Profile::Conversation => (lead_up(view, session, from)?, vec![]),
        };
        let mut talk = lead.concat();
        let mut end = session.end().line;
        let mut reply = None;
        let sentences = request::sentences(&others);
        view.each_event(session, from, |mut event, start| {
            // What the person answers to a tool's question is as much their own as a prompt.
            if let Some(answer) = event.detail.take_if(|_| event.kind == EventKind::Answer) {
                reply = Some(std::mem::replace(&mut event.text, answer));
                event.kind = EventKind::User;
            }
            if event.kind == EventKind::Assistant && !event.relayed && start.line >= noted {
                reply = Some(event.text);
            } else if event.is_typed() {
                let text = own_words(&clean(&event.text));
                if !said.is_empty() && talk.len() + text.len() > bytes * 2 / 3 {
                    end = start.line;
                    return false;
                }
                let earlier = lead.iter().rev().take(if said.is_empty() { 2 } else { 0 });
                let before = earlier
                    .chain(said.last().map(|last: &Said| &last.text))
                    .chain(&reply);
                let before =
                    Vec::from_iter(before.map(|text| ending(text, MESSAGE_BYTES))).join(" ");
                if let Some(reply) = reply.take() {
                    let reply = ending(&one_line(&clean(&reply)), REPLY_BYTES);
                    talk.push_str(&format!("agent: {reply}\n"));
                }
                talk.push_str(&format!("user: {text}\n"));
                let repeats = request::repeats(&sentences, &text, name.as_str());
                if !repeats.is_empty() {
                    talk.push_str(&format!("  [other sessions: {}]\n", repeats.join(", ")));
                }
                said.push(Said {
                    text,
                    at: event.at,
                    place: FactScope::of_event(&event),
                    before,
                });
            }
            true
        })?;
        if end == session.end().line && from < noted {
            for text in notes(view, &flushed)? {
                talk.push_str(&format!("note: {text}\n"));
                said.push(Said {
                    text,
                    at: session.state().latest.unwrap_or_default(),
                    place: FactScope::default(),
                    before: String::new(),
                });
            }
        }
        let own = Trail::of(view, name)?;
        let mut excerpts = calls::failures(&own, &(from..end), &others);
        excerpts.extend(calls::routines(&own, &(from..end), &others));
        excerpts.retain(|excerpt| {
            let fits = talk.len() + excerpt.text.len() < bytes * 2 / 3;
            talk.extend(fits.then(|| format!("{}\n", excerpt.text)));
            fits
        });
        if let Some(reply) =
            reply.filter(|_| view.ws.options.profile.unwrap_or_default() == Profile::Coding)
        {
            let reply = shorten_at_word(&one_line(&clean(&reply)), LAST_REPLY_CHARS.min(bytes / 8));
            talk.push_str(&format!("agent: {reply}\n"));
        }
        let calls = Vec::from_iter(own.calls().map(|(_, call)| &*call.text)).join("\n");
        let (facts, listed) = relevant_facts(view, &talk, FACT_BYTES.min(bytes / 3))?;
        let date = session.state().latest.unwrap_or_default().date();
        let text = format!("Facts:\n{listed}\nSession of {date}:\n{talk}");
        Ok(Self {
            said,
            excerpts,
            calls,
            trails: others,
            facts,
            text,
            end,
            profile: profile_of(view),
        })
    }
}

/// Reads those notes of the session's silent turns that are still in their files.
fn notes(view: &View, flushed: &FlushState) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for day in flushed.notes.chunk_by(|a, b| a.0 == b.0) {
        let file = view
            .ws
            .read_text(&view.ws.day_file(view.scope.daily_notes(&day[0].0)))?;
        let items = view
            .items(FileKind::Notes, file.text())
            .into_iter()
            .map(|item| item.text);
        notes.extend(items.filter(|text| day.iter().any(|(_, id)| *id == view.scope.id(text))));
    }
    Ok(notes)
}

/// Finds the IDs of what the next briefing has no room for.
fn left_out(view: &View) -> Result<BTreeSet<String>> {
    if view.ws.options.profile.unwrap_or_default() != Profile::Coding {
        return Ok(BTreeSet::new());
    }
    let request = ContextRequest {
        explain: true,
        moment: Some(Moment::Start),
        ..ContextRequest::default()
    };
    let items = context::context(view.ws, &request)?.left_out;
    Ok(items.into_iter().flatten().map(|item| item.id).collect())
}

fn fact_line(fact: &LogLine, profile: Profile, left_out: &BTreeSet<String>) -> String {
    let is_untold = left_out.contains(fact.id.as_str()) && fact.provenance.triggers.is_empty();
    let mark = match fact.origin() {
        _ if !is_open_to_change(fact, profile) => " (fixed)",
        None | Some(Origin::Inferred) => " (guessed)",
        Some(Origin::Counted) => " (counted)",
        _ => "",
    };
    let untold = if is_untold { " (untold)" } else { "" };
    let text = shorten_at_word(&one_line(&fact.text), 400);
    format!("{}{mark}{untold}: {text}\n", fact.id)
}

/// Picks the facts that share most words with `talk`, and formats them as lines that fit in
/// `bytes`.
fn relevant_facts(view: &View, talk: &str, bytes: usize) -> Result<(Vec<LogLine>, String)> {
    let left_out = left_out(view)?;
    let words = significant_words(talk);
    let scored = |fact: LogLine| (overlap(&significant_words(&fact.text), &words), fact);
    let mut best = Vec::from_iter(view.facts(view.log.best()?).into_iter().map(scored));
    best.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut facts, mut lines) = (Vec::new(), String::new());
    for (_, fact) in best.into_iter().take(FACTS_SHOWN) {
        let line = fact_line(&fact, profile_of(view), &left_out);
        if lines.len() + line.len() <= bytes {
            lines.push_str(&line);
            facts.push(fact);
        }
    }
    lines.extend(facts.is_empty().then_some("(none yet)\n"));
    Ok((facts, lines))
}
