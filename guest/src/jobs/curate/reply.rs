//! A model's changes to the facts, checked against what it was shown.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::calls::Excerpt;
use super::input::{Reading, is_open_to_change};
use crate::base::id::{Id, citations};
use crate::base::json::Framer;
use crate::base::prose::word_count;
use crate::base::text::{clean, comparable, one_line, overlap, significant_words};
use crate::base::time::Timestamp;
use crate::memory::fact::lesson::{Kind, command_in};
use crate::memory::fact::{FactScope, Origin, trigger};
use crate::memory::log::LogLine;
use crate::storage::workspace::{Profile, Workspace};

pub const FACT_CHARS: usize = 240;
pub const RECAP_CHARS: usize = 240;
/// A merged fact has this share of its words from those that it stands for.
const MERGED_WORDS: f64 = 0.7;
const MOST_CHANGES: usize = 12;
const MOST_TRIGGERS: usize = 4;

/// A line as the model writes it.
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Written {
    Add(Fields),
    Replace(Fields),
    Retire(Fields),
    Merge { ids: Vec<String>, text: String },
    Recap { text: String },
}

#[derive(Deserialize)]
struct Fields {
    id: Option<String>,
    text: Option<String>,
    quote: String,
    /// One trigger, or a list.
    #[serde(default)]
    when: serde_json::Value,
    until: Option<String>,
}

#[derive(Default)]
pub struct Answer {
    pub changes: Vec<Change>,
    pub recap: Option<String>,
    /// Why a merge was left out.
    pub refusal: Option<String>,
}

/// A change that has passed the checks. It adds a fact, retires one, or does both.
#[derive(Clone, Default)]
pub struct Change {
    pub text: Option<String>,
    pub old: Option<LogLine>,
    /// The person's words. A lesson from a failure and a merge have none.
    pub quote: Option<String>,
    pub at: Timestamp,
    pub reach: FactScope,
    pub triggers: Vec<String>,
    pub expires: Option<Timestamp>,
}

impl Change {
    /// Whether the change only rewords what a fact already says.
    pub fn is_rewording(&self) -> bool {
        let quote = self.quote.as_deref().map(comparable);
        let quotes = |old: &LogLine| {
            quote
                .as_ref()
                .is_some_and(|it| comparable(&old.text).contains(it))
        };
        self.text.is_some() && self.old.as_ref().is_some_and(quotes)
    }
}

/// Whether two texts are about one thing: they share two words, or half of the shorter one's.
fn share_a_subject(one: &str, other: &str) -> bool {
    let (one, other) = (significant_words(one), significant_words(other));
    let shared = one.intersection(&other).count();
    shared >= 2 || (shared == 1 && one.len().min(other.len()) <= 2)
}

/// Whether `text` can stand for a fact. A counted trap is a fixed form of words around a command,
/// so that command's program is its subject.
fn is_about(text: &str, fact: &LogLine) -> bool {
    let names = |program| {
        text.split([' ', '`'])
            .any(|word| word.eq_ignore_ascii_case(program))
    };
    let is_trap = fact.provenance.lesson_kind() == Some(Kind::Trap);
    share_a_subject(text, &fact.text)
        || (is_trap && command_in(&fact.text).split(' ').next().is_some_and(names))
}

/// Whether a quote can be the reason for a fact to go. "I moved to Lisbon" shares no word with
/// "Lives in Berlin", so the new wording may be the link.
fn bears_on(quote: &str, old: &str, new: Option<&str>) -> bool {
    let links = |new: &str| {
        !significant_words(quote).is_disjoint(&significant_words(new)) && share_a_subject(new, old)
    };
    share_a_subject(quote, old) || new.is_some_and(links)
}

/// Parses the changes in a tidied reply. One that fails a check is left out, unless all of them do.
pub fn check(ws: &Workspace, reply: &str, reading: &Reading) -> Result<Answer, String> {
    let mut written = Vec::new();
    let json = reply.find(['{', '[']).map_or("", |start| &reply[start..]);
    // What follows the last object may be a closing remark, so an error there is of no account.
    let _ = Framer::for_whole_input().feed(json.as_bytes(), true, |object| {
        written.extend(serde_json::from_value::<Written>(object));
        Ok(true)
    });
    if written.is_empty() {
        let declines = reply.replace('\\', "").contains("NO_CHANGE") || json.trim() == "[]";
        return declines.then(Answer::default).ok_or_else(|| {
            "it was neither JSON objects of the given forms nor NO_CHANGE".to_owned()
        });
    }
    let mut answer = Answer::default();
    let mut faults = Vec::new();
    for line in written.into_iter().take(MOST_CHANGES) {
        let changes = match line {
            Written::Recap { text } => {
                answer.recap = statement(&text, RECAP_CHARS * 3 / 2).ok();
                continue;
            }
            Written::Merge { ids, text } => merged(&ids, &text, reading).inspect_err(|fault| {
                let known = ids.iter().filter_map(|id| Id::parse(id).ok());
                let known = Vec::from_iter(known.map(|id| id.to_string())).join(", ");
                answer.refusal = Some(format!("Not merged last time: {known}, as {fault}.\n"));
            }),
            Written::Add(fields) => single(ws, Fields { id: None, ..fields }, reading),
            Written::Replace(fields) if fields.text.is_none() => Err("a replacement had no text"),
            Written::Replace(fields) => single(ws, fields, reading),
            Written::Retire(mut fields) => {
                fields.text = None;
                single(ws, fields, reading)
            }
        };
        match changes {
            Ok(changes) => answer.changes.extend(changes),
            Err(fault) => faults.push(fault),
        }
    }
    match faults.first() {
        Some(fault) if answer.changes.is_empty() && answer.recap.is_none() => {
            Err((*fault).to_owned())
        }
        _ => Ok(answer),
    }
}

fn statement(text: &str, most_chars: usize) -> Result<String, &'static str> {
    let text = one_line(&clean(text));
    let is_fit = word_count(&text) >= 2 && text.chars().count() <= most_chars;
    (is_fit && citations(&text).is_empty())
        .then_some(text)
        .ok_or("a fact's text was empty or too long, or held an ID")
}

/// A model cannot count characters, so a little more than was asked for passes.
fn fact_text(text: &str) -> Result<String, &'static str> {
    statement(text, FACT_CHARS * 5 / 4)
}

fn listed<'r>(id: &str, reading: &'r Reading) -> Result<&'r LogLine, &'static str> {
    let mut facts = reading.facts.iter();
    let fact = facts.find(|fact| Id::parse(id).is_ok_and(|id| id == fact.id));
    let fact = fact.ok_or("an ID was not that of a listed fact")?;
    is_open_to_change(fact, reading.profile)
        .then_some(fact)
        .ok_or("a fact that is marked \"fixed\" cannot be replaced or retired")
}

/// Makes one fact of several on one subject. It may say nothing that they do not, and has something of each.
fn merged(ids: &[String], text: &str, reading: &Reading) -> Result<Vec<Change>, &'static str> {
    let text = fact_text(text)?;
    let old = ids.iter().map(|id| listed(id, reading));
    let old = old.collect::<Result<Vec<_>, _>>()?;
    let each = Vec::from_iter(old.iter().map(|fact| significant_words(&fact.text)));
    let words = BTreeSet::from_iter(each.iter().flatten().cloned());
    if !words
        .iter()
        .any(|word| each.iter().all(|own| own.contains(word)))
    {
        return Err("the facts to merge had no subject in common");
    }
    let is_part = |fact: &&LogLine| {
        is_about(&text, fact) && fact.provenance.fact_scope() == old[0].provenance.fact_scope()
    };
    if old.len() < 2
        || !old.iter().all(is_part)
        || overlap(&significant_words(&text), &words) < MERGED_WORDS
    {
        return Err("a merged fact did not keep to the words of those that it stands for");
    }
    let triggers = BTreeSet::from_iter(old.iter().flat_map(|fact| &fact.provenance.triggers));
    let change = |fact: &&LogLine| Change {
        text: Some(text.clone()),
        old: Some((*fact).clone()),
        at: old.iter().map(|fact| fact.at).max().unwrap_or_default(),
        reach: fact.provenance.fact_scope(),
        triggers: triggers.iter().copied().cloned().collect(),
        ..Change::default()
    };
    Ok(old.iter().map(change).collect())
}

fn single(ws: &Workspace, fields: Fields, reading: &Reading) -> Result<Vec<Change>, &'static str> {
    let text = fields.text.as_deref().map(fact_text).transpose()?;
    let old = fields.id.map(|id| listed(&id, reading)).transpose()?;
    if text.is_none() && old.is_none() {
        return Err("a change had neither a text nor an ID");
    }
    let quote = one_line(&clean(&fields.quote));
    let change = of_words(text.clone(), old, quote.clone(), reading)
        .or_else(|fault| of_calls(text, old, &quote, reading).unwrap_or(Err(fault)))?;
    let given = match &fields.when {
        serde_json::Value::Array(list) => list,
        one => std::slice::from_ref(one),
    };
    let given = given.iter().filter_map(|it| it.as_str());
    let given = given.map(|it| one_line(&clean(it)));
    // A bare program would hold back calls that the lesson says nothing of.
    let is_fit = |it: &String| {
        it.contains([' ', '/', '.'])
            && !reading.is_routine(it)
            && trigger::check(std::slice::from_ref(it)).is_ok()
    };
    let until = fields
        .until
        .and_then(|until| Timestamp::parse(ws.host(), &until).ok());
    let change = Change {
        triggers: given.filter(is_fit).take(MOST_TRIGGERS).collect(),
        expires: until.filter(|until| *until > change.at),
        ..change
    };
    // "I moved to Lisbon" has become a guess, which would outlast the fact that it corrects.
    let guess = guess_from(&quote, reading).filter(|guess| {
        reading.profile == Profile::Conversation
            && change.old.as_ref().is_some_and(|old| old.id != guess.id)
    });
    let of_guess = guess.map(|guess| Change {
        old: Some(guess.clone()),
        ..change.clone()
    });
    Ok([change].into_iter().chain(of_guess).collect())
}

/// Checks a lesson drawn from tool calls; `None` unless the quote is from a call. Output is no
/// instruction, so each command in the lesson must be made of words that the agent ran.
fn of_calls(
    text: Option<String>,
    old: Option<&LogLine>,
    quote: &str,
    reading: &Reading,
) -> Option<Result<Change, &'static str>> {
    let quoted = comparable(quote);
    let holds_quote = |it: &&Excerpt| quoted.len() > 5 && comparable(&it.text).contains(&quoted);
    let excerpt = reading.excerpts.iter().find(holds_quote)?;
    let known = format!("{} {}", reading.calls, old.map_or("", |fact| &fact.text));
    let Some(text) = text else {
        return Some(Err("only the person's words can retire a fact"));
    };
    let named = text.split('`').skip(1).step_by(2);
    let named = named.chain(text.split_whitespace().filter(|word| word.contains("://")));
    let mut pieces = named.flat_map(|word| word.split(|c: char| !c.is_alphanumeric()));
    // A fact that is only renewed has been checked before.
    let is_listed = reading
        .facts
        .iter()
        .any(|fact| fact.text == text && fact.origin() == Some(Origin::Curated));
    // A word in capitals is a placeholder.
    if !is_listed
        && !pieces.all(|piece| known.contains(piece) || !piece.contains(char::is_lowercase))
    {
        return Some(Err(
            "a lesson from a failure named a command that the agent did not run",
        ));
    }
    let old = old
        .filter(|fact| fact.provenance.quote.is_none() && fact.origin() != Some(Origin::Inferred));
    let old = old.filter(|fact| is_about(&text, fact));
    Some(Ok(Change {
        at: old.map_or(excerpt.at, |fact| fact.at.max(excerpt.at)),
        old: old.cloned(),
        text: Some(text),
        ..Change::default()
    }))
}

/// Finds the fact that the strict rule has already made of these words.
fn guess_from<'r>(quote: &str, reading: &'r Reading) -> Option<&'r LogLine> {
    reading.facts.iter().find(|fact| {
        fact.origin() == Some(Origin::Inferred)
            && is_open_to_change(fact, reading.profile)
            && word_count(quote) >= 2
            && comparable(&fact.text).contains(&comparable(quote))
            && 2 * quote.len() > fact.text.len()
    })
}

fn of_words<'r>(
    text: Option<String>,
    mut old: Option<&'r LogLine>,
    quote: String,
    reading: &'r Reading,
) -> Result<Change, &'static str> {
    let holds_quote =
        |text: &str| word_count(&quote) >= 2 && comparable(text).contains(&comparable(&quote));
    let said = reading.said.iter().rfind(|said| holds_quote(&said.text));
    // A guess may be cleared out on its own words.
    let junk = old.filter(|fact| {
        let is_guess = |origin| matches!(origin, Origin::Inferred | Origin::Counted);
        text.is_none() && fact.origin().is_none_or(is_guess) && holds_quote(&fact.text)
    });
    let at = said
        .map(|said| said.at)
        .or(junk.map(|fact| fact.at))
        .ok_or("a quote was not copied exactly from one line of the session")?;
    // In doubt both stand, and the newer one comes first.
    let points_at = |fact: &LogLine| {
        significant_words(&quote).len() <= 2
            && said.is_some_and(|said| share_a_subject(&said.before, &fact.text))
    };
    let unrelated =
        old.take_if(|fact| !bears_on(&quote, &fact.text, text.as_deref()) && !points_at(fact));
    if unrelated.is_some() && text.is_none() {
        return Err("a quote had nothing to do with the fact that it was to retire");
    }
    old = old.or_else(|| guess_from(&quote, reading));
    let at = old
        .filter(|fact| fact.provenance.lesson.is_some())
        .map_or(at, |fact| fact.at.max(at));
    if old.is_some_and(|fact| fact.at > at) {
        return Err("a listed fact is newer than the words that were to replace it");
    }
    // A fact's new wording holds where the old one did, unless it was said for a place of its own.
    let reach = said
        .map(|said| said.place.of_said(&quote, &said.text))
        .filter(|reach| *reach != FactScope::default())
        .or_else(|| old.map(|fact| fact.provenance.fact_scope()));
    Ok(Change {
        reach: reach.unwrap_or_default(),
        text,
        old: old.cloned(),
        quote: Some(quote),
        at,
        ..Change::default()
    })
}
