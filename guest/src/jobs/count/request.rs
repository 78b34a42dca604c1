//! Requests: sentences that the person types again and again, in much the same words.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::trail::{Action, Step, Trail};
use super::{DAY_MS, Known, Lesson, Seen};
use crate::base::path::paths_in;
use crate::base::prose::{Mood, moods, statements, word_count};
use crate::base::shell::{git_verb, is_action, is_file_command, program, unwrapped};
use crate::base::time::Timestamp;
use crate::memory::fact::is_rule;
use crate::memory::fact::lesson::Kind;
use crate::recall::search::{is_common, subject_terms};

const LEAST_SESSIONS: usize = 2;
/// Among this many sessions, one has much the same sentence by chance.
const SESSIONS_PER_CHANCE: usize = 60;
const MOST_REQUESTS: usize = 8;
const MOST_PHRASES: usize = 5;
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

/// The first two words of each command that the agent ran.
type Commands = BTreeSet<String>;

/// What every request is held against.
struct Rules<'k> {
    commands: Commands,
    least_sessions: usize,
    known: &'k Known,
}

pub struct Sentence<'t> {
    text: String,
    terms: Vec<String>,
    session: &'t str,
    at: Timestamp,
    /// Whether the agent had just asked something.
    is_answer: bool,
    /// Whether the sentence opens its session, and so is the task rather than a step of the work.
    is_task: bool,
    /// Whether the agent did no more for it than move about in git, which is no step of the work either.
    is_errand: bool,
}

impl Sentence<'_> {
    fn pairs(&self) -> impl Iterator<Item = Pair<'_>> {
        let pairs = self.terms.windows(2).filter(|pair| pair[0] != pair[1]);
        pairs.map(|pair| {
            let (one, other) = (pair[0].as_str(), pair[1].as_str());
            [one.min(other), one.max(other)]
        })
    }

    /// Returns each clause's number of words, and whether it asks for something.
    fn clauses(&self, commands: &Commands) -> Vec<(usize, bool)> {
        let read = |(clause, mood): (String, Mood)| {
            let words = clause.split(' ').map(|it| it.trim_matches(['"', '`']));
            let opening = Vec::from_iter(words.take(2));
            let asks = match mood {
                // A verb comes first in an order. A command's name there is the subject of a report.
                Mood::Order => {
                    (opening[0] == "do" || !is_common(opening[0]))
                        && !commands.contains(&opening.join(" "))
                }
                Mood::Plea | Mood::Prohibition => true,
                Mood::Remark => false,
            };
            (word_count(&clause), asks)
        };
        moods(&self.text).into_iter().map(read).collect()
    }

    fn trails_off(&self) -> bool {
        self.text.contains("...") || self.text.contains('…')
    }

    /// Whether the sentence counts as a request. One word alone may be a mere "yes".
    fn asks(&self, commands: &Commands) -> bool {
        let mut clauses = self.clauses(commands).into_iter();
        !self.trails_off() && !self.is_errand && clauses.any(|(words, asks)| words > 1 && asks)
    }

    /// Whether the sentence does nothing but ask, in words that need none of the talk around them.
    fn can_be_quoted(&self, commands: &Commands) -> bool {
        let is_for_client = self.text.split(' ').any(|it| it.starts_with('/'));
        let says_enough = self.terms.iter().map(String::len).sum::<usize>() >= LEAST_BYTES;
        says_enough
            && !(self.is_answer || is_for_client || self.trails_off())
            && !self.text.contains(char::is_numeric)
            && self
                .clauses(commands)
                .iter()
                .all(|(words, asks)| *words > 1 && *asks)
    }

    /// Whether one of `others` bears out that it is an order. Grammar cannot tell a bare order from a
    /// remark with no verb, but an order's first word is its verb, which comes back with the rest.
    fn is_borne_out(&self, others: &[&Self]) -> bool {
        let is_bare = moods(&self.text)
            .iter()
            .all(|(_, mood)| *mood == Mood::Order);
        let has_verb = |other: &&Self| {
            self.terms
                .first()
                .is_some_and(|it| other.terms.contains(it))
        };
        !is_bare || others.iter().any(has_verb)
    }

    fn shared_with(&self, quote: &Self) -> usize {
        let shared = quote.terms.iter().filter(|term| self.terms.contains(term));
        shared.count()
    }

    fn has_most_of(&self, quote: &Self) -> bool {
        self.shared_with(quote) as f64 >= SAME_WORDS * quote.terms.len() as f64
    }
}

pub fn sentences(trails: &[Trail]) -> Vec<Sentence<'_>> {
    let mut found = Vec::new();
    for trail in trails {
        let (mut is_answer, mut is_opening) = (false, true);
        for (place, step) in trail.steps.iter().enumerate() {
            if let Action::Typed(message) = &step.action {
                for mut sentence in of_message(message, &trail.session, step.at) {
                    sentence.is_answer = is_answer;
                    sentence.is_task = is_opening && message.starts_with(&sentence.text);
                    sentence.is_errand = is_errand(&trail.steps[place + 1..]);
                    found.push(sentence);
                }
                is_opening = false;
            }
            is_answer = matches!(step.action, Action::Said { asks: true, .. });
        }
    }
    found
}

/// Whether the turn that `steps` begin with runs git, and makes no edit, commit or other call that
/// does something.
fn is_errand(steps: &[Step]) -> bool {
    let mut runs_git = false;
    for step in steps {
        match &step.action {
            Action::Typed(_) => break,
            Action::Said { .. } => {}
            Action::Changed(_) => return false,
            Action::Called(call) => {
                for words in call.commands.iter().filter(|words| is_action(words)) {
                    let words = unwrapped(words);
                    let verb = git_verb(words.iter().map(String::as_str));
                    if verb == Some("commit") || !is_file_command(program(words)) {
                        return false;
                    }
                    runs_git |= verb.is_some();
                }
            }
        }
    }
    runs_git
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
        // "Ok" and "let's" would make a phrase with every verb, and any two orders alike.
        let clauses = moods(&text);
        let words = clauses.iter().flat_map(|(clause, _)| clause.split(' '));
        let words = words.filter(|word| !word.ends_with("'s"));
        let mut terms = subject_terms(&Vec::from_iter(words).join(" "));
        terms.retain(|term| term.contains(char::is_alphabetic) && !term.contains(char::is_numeric));
        Sentence {
            terms,
            text,
            session,
            at,
            is_answer: false,
            is_task: false,
            is_errand: false,
        }
    };
    typed.into_iter().map(|it| sentence(it.text)).collect()
}

/// Finds the phrases of `message` that were typed in other sessions too, each with the number of
/// those sessions.
pub fn repeats(all: &[Sentence], message: &str, session: &str) -> Vec<String> {
    let mut found = BTreeSet::new();
    for own in of_message(message, session, Timestamp::default()) {
        for phrase in own.terms.windows(2).filter(|it| it[0] != it[1]) {
            let has_it = |other: &&Sentence| {
                let is_same = |pair: Pair| phrase.iter().all(|term| pair.contains(&&**term));
                other.session != session && other.pairs().any(is_same)
            };
            let count = seen(all.iter().filter(has_it)).count();
            found.extend((count > 0).then(|| (Reverse(count), phrase.join(" "))));
        }
    }
    let told = |(Reverse(count), phrase)| format!("\"{phrase}\" {count}");
    found.into_iter().take(MOST_PHRASES).map(told).collect()
}

fn seen<'a>(sentences: impl Iterator<Item = &'a Sentence<'a>>) -> Seen {
    sentences.map(|it| (it.session, it.at)).collect()
}

pub fn lessons(trails: &[Trail], known: &Known) -> Vec<Lesson> {
    let mut sentences = sentences(trails);
    let talks = seen(sentences.iter()).count();
    sentences.retain(|sentence| !sentence.is_task);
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
    let rules = Rules {
        commands: commands.collect(),
        least_sessions: LEAST_SESSIONS + talks / SESSIONS_PER_CHANCE,
        known,
    };
    let mut found = Vec::new();
    for (pair, places) in phrases.iter().filter(|(_, places)| places.len() > 1) {
        let having = Vec::from_iter(places.iter().map(|place| &sentences[*place]));
        let rarer = pair.map(|term| sessions[term].len()).into_iter().min();
        let bond = seen(having.iter().copied()).count() as f64 / rarer.unwrap_or(1) as f64;
        if bond >= BOND
            && let Some((lesson, quote)) = lesson(Kind::Request.key(pair), &having, &rules)
        {
            let strength = (lesson.seen.count() as f64 * bond * 100.0) as usize;
            found.push((strength, lesson, places, quote));
        }
    }
    // One that is a fact already, or was forgotten, keeps its sentences from becoming another.
    found.sort_by_key(|(strength, lesson, ..)| {
        (!known.contains_key(&lesson.key), Reverse(*strength))
    });
    let mut taken = BTreeSet::<usize>::new();
    let mut quotes = Vec::<&Sentence>::new();
    found.retain(|(_, lesson, places, quote)| {
        let is_alike = |other: &&Sentence| other.has_most_of(quote) || quote.has_most_of(other);
        let is_new =
            places.difference(&taken).count() * 2 > places.len() && !quotes.iter().any(is_alike);
        if is_new {
            quotes.push(quote);
            taken.extend(*places);
        }
        is_new && !matches!(known.get(&lesson.key), Some(None))
    });
    found.sort_by_key(|(strength, ..)| Reverse(*strength));
    let strongest = found.into_iter().take(MOST_REQUESTS);
    strongest.map(|(_, lesson, ..)| lesson).collect()
}

/// Quotes the request that has the most words that usually come with it, which say how the person
/// wants it done, and the fewest of its own occasion.
fn lesson<'s>(
    key: String,
    having: &[&'s Sentence<'s>],
    rules: &Rules,
) -> Option<(Lesson, &'s Sentence<'s>)> {
    let text_of = |quote: &Sentence| format!("Asked more than once: \"{}\"", quote.text);
    let stored = rules.known.get(&key).and_then(Option::as_ref);
    let asking = having.iter().copied().filter(|it| it.asks(&rules.commands));
    let asking = Vec::from_iter(asking);
    // A phrase that mostly stands in remarks is a subject.
    let sessions = seen(asking.iter().copied()).count();
    if sessions * 2 <= seen(having.iter().copied()).count() {
        return None;
    }
    let worth = |term: &String| {
        let with_it = asking.iter().copied().filter(|it| it.terms.contains(term));
        if seen(with_it).count() * 2 > sessions {
            1
        } else {
            -1
        }
    };
    let rate = |quote: &&'s Sentence<'s>| {
        let alike = asking.iter().copied().filter(|it| it.has_most_of(quote));
        let seen = seen(alike.clone());
        // What is said within one day is one task's.
        let apart = DAY_MS / if seen.count() > LEAST_SESSIONS { 2 } else { 1 };
        let echoes = alike.filter(|it| {
            it.session != quote.session && (it.at.millis() - quote.at.millis()).abs() >= apart
        });
        let echoes = Vec::from_iter(echoes);
        // Sentences that only mention the same thing have little else in common.
        let is_close = |other: &&Sentence| other.shared_with(quote) * 2 >= other.terms.len();
        if !quote.is_borne_out(&echoes) || !echoes.iter().any(is_close) {
            return None;
        }
        let text = text_of(quote);
        let is_stored = stored.is_some_and(|fact| fact.text == text);
        let fit: isize = quote.terms.iter().map(worth).sum();
        let rank = (fit, is_stored, seen.count(), Reverse(text.len()));
        let lesson = (seen.count() >= rules.least_sessions).then(|| Lesson {
            session: Some(quote.session.to_owned()),
            ..Lesson::new(key.clone(), &text, seen)
        });
        Some((rank, (lesson?, *quote)))
    };
    let quotes = asking.iter().filter(|it| it.can_be_quoted(&rules.commands));
    // A rule is a fact in its own words.
    let rated = quotes.filter(|it| !is_rule(&it.text)).filter_map(rate);
    rated
        .max_by_key(|(rank, _)| *rank)
        .map(|(_, lesson)| lesson)
}
