//! What people say of themselves in a conversation. With no model, only a few plain English forms are
//! understood.

use crate::base::prose::{Cues, Wording, word_count};

/// Each row is something that a person has one of: how they say it, and how a note about them does.
#[rustfmt::skip]
const SINGLE: [(Cues, Cues); 6] = [
    (
        &[
            "i live in", "i now live in", "i'm living in", "i am living in", "i'm based in", "i am based in", "we live in",
            "i moved to", "i just moved to", "i recently moved to", "i've moved to", "i've just moved to", "i have moved to",
            "we moved to", "we've moved to", "i relocated to", "i've relocated to",
        ],
        &["lives in", "moved to", "is based in"],
    ),
    (&["my name is", "my name's"], &["name is", "is called"]),
    (&["i work at", "i work for", "i now work at", "i now work for"], &["works at", "works for"]),
    (&["my email is", "my email address is", "my new email is", "my e mail is"], &["email is", "email address is"]),
    (&["my phone number is", "my new phone number is"], &["phone number is"]),
    (&["my address is", "my new address is"], &["address is"]),
];
/// A person can have many of these.
#[rustfmt::skip]
const SEVERAL: Cues = &[
    "i'm allergic to", "i am allergic to", "i'm vegetarian", "i am vegetarian", "i'm a vegetarian", "i'm vegan",
    "i am vegan", "i don't eat", "i can't eat", "i prefer", "my birthday is",
];
/// A statement may open with these before it comes to the point.
#[rustfmt::skip]
const OPENINGS: &[&str] = &[
    "hi", "hello", "hey", "btw", "fyi", "actually", "also", "so", "well", "oh", "and", "by the way", "update", "sorry",
];
const SUBJECTS: [&str; 6] = [
    "the user's",
    "the customer's",
    "the user",
    "the customer",
    "user",
    "customer",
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

/// Gives the row of [`SINGLE`] that a statement or a note opens with.
fn row_of(text: &str) -> Option<usize> {
    let said = Wording::of(past(text, OPENINGS));
    let noted = Wording::of(past(text, &SUBJECTS));
    let row = SINGLE
        .iter()
        .position(|(first, third)| said.starts_with(first) || noted.starts_with(third))?;
    let mut places = said.after(SINGLE[0].0);
    let is_no_place = |rest: &str| {
        // "The Hague" and "the UK" have a capital.
        let has_name = text
            .split("he ")
            .nth(1)
            .is_some_and(|name| name.starts_with(char::is_uppercase));
        Wording::of(rest).starts_with(DETERMINERS) && !has_name
    };
    (row != 0 || !places.next().is_some_and(is_no_place)).then_some(row)
}

fn is_personal(clause: &str) -> bool {
    let wording = Wording::of(past(clause, OPENINGS));
    let is_said =
        wording.starts_with(SEVERAL) || SINGLE.iter().any(|(first, _)| wording.starts_with(first));
    is_said && (wording.starts_with(SEVERAL) || row_of(clause).is_some())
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

/// Says whether `later` gives another value for the one thing that `earlier` tells.
pub fn updates(later: &str, earlier: &str) -> bool {
    let is_about_one_thing = !Wording::of(earlier).has(&["and"]);
    is_about_one_thing && row_of(later).is_some_and(|row| row_of(earlier) == Some(row))
}
