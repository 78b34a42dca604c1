//! Requests: sentences that the person types again and again, in much the same words.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::trail::{Deed, Trail};
use super::{DAY_MS, Known, Lesson, Seen};
use crate::base::path::paths_in;
use crate::base::prose::{Mood, moods, statements};
use crate::base::time::Timestamp;
use crate::memory::fact::is_rule;
use crate::memory::fact::lesson::Kind;
use crate::recall::search::{is_common, subject_terms};

const LEAST_SESSIONS: usize = 2;
const MOST_REQUESTS: usize = 8;
const SENTENCE_CHARS: usize = 140;
/// A longer message has pasted output in it.
const MESSAGE_LINES: usize = 4;
/// With less in its terms, a sentence is an assent such as "yeah please".
const LEAST_BYTES: usize = 11;
/// Two words make a phrase if they stand together in this share of the sessions that have the rarer.
const BOND: f64 = 0.3;
/// A quote stands for the sentences that have this share of its words.
const SAME_WORDS: f64 = 0.6;

/// Two terms that stand next to each other, in either order.
type Pair<'s> = [&'s str; 2];

pub struct Sentence<'t> {
    text: String,
    terms: Vec<String>,
    session: &'t str,
    at: Timestamp,
    /// Whether the agent had just asked something.
    is_answer: bool,
}

impl Sentence<'_> {
    fn pairs(&self) -> impl Iterator<Item = Pair<'_>> {
        let pairs = self.terms.windows(2).filter(|pair| pair[0] != pair[1]);
        pairs.map(|pair| {
            let (one, other) = (pair[0].as_str(), pair[1].as_str());
            [one.min(other), one.max(other)]
        })
    }

    /// Whether it asks for something, in words that need nothing of the talk around them. Any other
    /// sentence can only add to the count. `commands` are the openings of those that the agent ran.
    fn is_request(&self, commands: &BTreeSet<String>) -> bool {
        let asks = |(clause, mood): &(String, Mood)| {
            let words = Vec::from_iter(clause.split(' ').take(2));
            match mood {
                // A verb comes first in an order. A command's name there is the subject of a report.
                Mood::Order => {
                    (words[0] == "do" || !is_common(words[0]))
                        && !commands.contains(&words.join(" "))
                }
                Mood::Plea | Mood::Prohibition => true,
                Mood::Remark => false,
            }
        };
        let is_for_client = self.text.starts_with('/') || self.text.contains(" /");
        let trails_off = self.text.contains("...") || self.text.contains('…');
        !(self.is_answer || is_for_client || trails_off || self.text.contains(char::is_numeric))
            && moods(&self.text).iter().all(asks)
    }

    fn has_most_of(&self, quote: &Self) -> bool {
        let shared = quote.terms.iter().filter(|term| self.terms.contains(term));
        shared.count() as f64 >= SAME_WORDS * quote.terms.len() as f64
    }
}

pub fn sentences(trails: &[Trail]) -> Vec<Sentence<'_>> {
    let mut found = Vec::new();
    for trail in trails {
        let mut is_answer = false;
        for step in &trail.steps {
            if let Deed::Typed(message) = &step.deed {
                let typed = of_message(message, &trail.session, step.at).into_iter();
                found.extend(typed.map(|it| Sentence { is_answer, ..it }));
            }
            is_answer = matches!(step.deed, Deed::Said { asks: true, .. });
        }
    }
    found
}

/// What names a file, an address or a ticket is about the task in hand.
fn of_message<'t>(message: &str, session: &'t str, at: Timestamp) -> Vec<Sentence<'t>> {
    if message.lines().nth(MESSAGE_LINES).is_some() {
        return Vec::new();
    }
    let mut typed = statements(message);
    typed.retain(|statement| {
        let is_deep = |path: &str| path.trim_start_matches('/').contains('/');
        !statement.is_pasted
            && statement.text.chars().nth(SENTENCE_CHARS).is_none()
            && !statement.text.contains("://")
            && !statement
                .text
                .split(' ')
                .any(|word| word.matches(char::is_numeric).count() > 2)
            && !paths_in(&statement.text).any(is_deep)
    });
    let sentence = |text: String| {
        let mut terms = subject_terms(&text);
        terms.retain(|term| !term.contains(char::is_numeric));
        Sentence {
            terms,
            text,
            session,
            at,
            is_answer: false,
        }
    };
    typed.into_iter().map(|it| sentence(it.text)).collect()
}

/// Counts the other sessions in which the person typed much the same as in a sentence of `message`.
pub fn repeats(all: &[Sentence], message: &str, session: &str) -> usize {
    let count = |own: Sentence| {
        let alike = all.iter().filter(|other| {
            other.session != session
                && other.has_most_of(&own)
                && other.pairs().any(|pair| own.pairs().any(|it| it == pair))
        });
        seen(alike).count()
    };
    let own = of_message(message, session, Timestamp::default());
    own.into_iter().map(count).max().unwrap_or(0)
}

fn seen<'a>(sentences: impl Iterator<Item = &'a Sentence<'a>>) -> Seen {
    sentences.map(|it| (it.session, it.at)).collect()
}

pub fn lessons(trails: &[Trail], known: &Known) -> Vec<Lesson> {
    let sentences = sentences(trails);
    let mut sessions = BTreeMap::<&str, BTreeSet<&str>>::new();
    let mut phrases = BTreeMap::<Pair, BTreeSet<usize>>::new();
    for (place, sentence) in sentences.iter().enumerate() {
        for term in &sentence.terms {
            sessions.entry(term).or_default().insert(sentence.session);
        }
        for pair in sentence.pairs() {
            phrases.entry(pair).or_default().insert(place);
        }
    }
    let calls = trails.iter().flat_map(Trail::calls);
    let commands = calls.flat_map(|(_, call)| &call.commands);
    let commands = commands.filter_map(|words| Some(words.get(..2)?.join(" ")));
    let commands = BTreeSet::from_iter(commands);
    let mut found = Vec::new();
    for (pair, places) in phrases.iter().filter(|(_, places)| places.len() > 1) {
        let having = Vec::from_iter(places.iter().map(|place| &sentences[*place]));
        let rarer = pair.map(|term| sessions[term].len()).into_iter().min();
        let bond = seen(having.iter().copied()).count() as f64 / rarer.unwrap_or(1) as f64;
        if bond >= BOND
            && let Some(lesson) = lesson(Kind::Request.key(pair), &having, &commands, known)
        {
            let strength = (lesson.seen.count() as f64 * bond * 100.0) as usize;
            found.push((strength, lesson, places));
        }
    }
    // One that is a fact already, or was forgotten, keeps its sentences from becoming another.
    found.sort_by_key(|(strength, lesson, _)| {
        (!known.contains_key(&lesson.key), Reverse(*strength))
    });
    let mut taken = BTreeSet::<usize>::new();
    found.retain(|(_, lesson, places)| {
        let is_new = places.difference(&taken).count() * 2 > places.len();
        if is_new {
            taken.extend(*places);
        }
        is_new && !matches!(known.get(&lesson.key), Some(None))
    });
    found.sort_by_key(|(strength, ..)| Reverse(*strength));
    let strongest = found.into_iter().take(MOST_REQUESTS);
    strongest.map(|(_, lesson, _)| lesson).collect()
}

/// Quotes the request with the fewest words of its own occasion. What is said within one day is one
/// task's.
fn lesson(
    key: String,
    having: &[&Sentence],
    commands: &BTreeSet<String>,
    known: &Known,
) -> Option<Lesson> {
    let text_of = |quote: &Sentence| format!("Asked more than once: \"{}\"", quote.text);
    let stored = known.get(&key).and_then(Option::as_ref);
    let support =
        |quote: &Sentence| seen(having.iter().copied().filter(|it| it.has_most_of(quote)));
    let requests = having.iter().filter(|it| it.is_request(commands));
    let quote = requests.max_by_key(|quote| {
        let is_stored = stored.is_some_and(|fact| fact.text == text_of(quote));
        let others = having.iter().filter(|it| it.session != quote.session);
        let is_own = |term: &&String| !others.clone().any(|it| it.terms.contains(term));
        let own = quote.terms.iter().filter(is_own).count();
        (
            Reverse(own),
            is_stored,
            support(quote).count(),
            Reverse(quote.text.len()),
        )
    })?;
    let seen = support(quote);
    let span = seen.last().millis() - seen.first().millis();
    let lasts = span
        >= if seen.count() > LEAST_SESSIONS {
            DAY_MS / 2
        } else {
            DAY_MS
        };
    // Sentences that only mention the same thing have little else in common.
    let is_echo = |other: &&&Sentence| {
        let shared = other.terms.iter().filter(|term| quote.terms.contains(term));
        other.session != quote.session
            && other.has_most_of(quote)
            && shared.count() * 2 >= other.terms.len()
    };
    having.iter().find(is_echo)?;
    let says_enough = quote.terms.iter().map(String::len).sum::<usize>() >= LEAST_BYTES;
    // A rule is a fact in its own words.
    (seen.count() >= LEAST_SESSIONS && lasts && says_enough && !is_rule(&quote.text)).then(|| {
        Lesson {
            session: Some(quote.session.to_owned()),
            ..Lesson::new(key, &text_of(quote), seen)
        }
    })
}
