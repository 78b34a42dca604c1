//! What people say of themselves in a conversation. With no model, only a few plain English forms are
//! understood.

use crate::base::prose::{Cues, Wording, word_count};

/// With these a person opens a lasting statement about themselves.
#[rustfmt::skip]
const TELLING: Cues = &[
    "my name is", "my name's", "i work at", "i work for", "i now work at", "i now work for",
    "my email is", "my email address is", "my new email is", "my e mail is", "my phone number is",
    "my new phone number is", "my address is", "my new address is", "i'm allergic to", "i am allergic to",
    "i'm vegetarian", "i am vegetarian", "i'm a vegetarian", "i'm vegan", "i am vegan", "i don't eat",
    "i can't eat", "i prefer", "my birthday is",
];
/// So they do with these, if a place follows.
#[rustfmt::skip]
const LIVING: Cues = &[
    "i live in", "i now live in", "i'm living in", "i am living in", "i'm based in", "i am based in", "we live in",
    "i moved to", "i just moved to", "i recently moved to", "i've moved to", "i've just moved to", "i have moved to",
    "we moved to", "we've moved to", "i relocated to", "i've relocated to",
];
const FIRST_PERSON: Cues = &[
    "i", "i'm", "i've", "my", "me", "we", "we're", "we've", "our",
];
/// A statement may open with these before it comes to the point.
#[rustfmt::skip]
const OPENINGS: &[&str] = &[
    "hi", "hello", "hey", "btw", "fyi", "actually", "also", "so", "well", "oh", "and", "by the way", "update", "sorry",
];
/// After "I moved to", these lead to a plan or a room and not to a town.
const DETERMINERS: Cues = &["a", "an", "the", "my", "your", "another", "this", "that"];
const SUPPOSING: Cues = &["if", "unless", "when", "used to", "would", "said", "says"];
const MOST_WORDS: usize = 30;

/// Gives `text` from its first word of substance on.
fn past<'t>(mut text: &'t str, words: &[&str]) -> &'t str {
    let opening = |text: &str| {
        words.iter().find_map(|word| {
            let length = word.len();
            let is_it = text.get(..length)?.eq_ignore_ascii_case(word)
                && text[length..].starts_with([' ', ',', ':', '!']);
            is_it.then_some(length)
        })
    };
    while let Some(length) = opening(text) {
        text = text[length..].trim_start_matches([' ', ',', ':', '!']);
    }
    text
}

fn is_personal(clause: &str) -> bool {
    let wording = Wording::of(past(clause, OPENINGS));
    let is_place = |rest: &str| {
        // "The Hague" and "the UK" have a capital.
        let after_article = clause.split("he ").nth(1);
        after_article.is_some_and(|name| name.starts_with(char::is_uppercase))
            || !Wording::of(rest).starts_with(DETERMINERS)
    };
    wording.starts_with(TELLING)
        || (wording.starts_with(LIVING) && wording.after(LIVING).next().is_some_and(is_place))
}

pub fn is_of_speaker(statement: &str) -> bool {
    Wording::of(statement).has(FIRST_PERSON)
}

/// Parts a statement before each "and" or comma that another fact about the speaker follows.
fn clauses(statement: &str) -> Vec<&str> {
    let mut clauses = Vec::new();
    let mut start = 0;
    for (at, _) in statement.match_indices([' ', ',']) {
        let joint = [", and ", " and ", ", "]
            .into_iter()
            .find(|joint| statement[at..].starts_with(joint));
        if let Some(joint) =
            joint.filter(|joint| at >= start && is_personal(&statement[at + joint.len()..]))
        {
            clauses.push(&statement[start..at]);
            start = at + joint.len();
        }
    }
    clauses.push(&statement[start..]);
    clauses
}

/// Gives the parts of a statement in which the speaker tells something lasting of themselves.
pub fn told(statement: &str) -> Vec<&str> {
    if word_count(statement) > MOST_WORDS || Wording::of(statement).has(SUPPOSING) {
        return Vec::new();
    }
    let clauses = clauses(statement)
        .into_iter()
        .filter(|clause| is_personal(clause));
    clauses.map(|clause| past(clause, OPENINGS)).collect()
}
