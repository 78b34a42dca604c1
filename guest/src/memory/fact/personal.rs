//! What people say of themselves in a conversation. With no model, only a few plain English forms are
//! understood.

use super::is_plain;
use crate::base::prose::{Cues, Statement, Wording, introduces, word_count};

const NAMING: Cues = &["my name is", "my name's"];
/// Cues with which a person opens a lasting statement about themselves.
#[rustfmt::skip]
const TELLING: Cues = &[
    "i work at", "i work for", "i now work at", "i now work for",
    "my email is", "my email address is", "my new email is", "my e mail is", "my phone number is",
    "my new phone number is", "my address is", "my new address is", "i'm allergic to", "i am allergic to",
    "i'm vegetarian", "i am vegetarian", "i'm a vegetarian", "i'm vegan", "i am vegan", "i don't eat",
    "i can't eat", "i prefer", "my birthday is",
];
/// Cues that do the same if a place follows them.
#[rustfmt::skip]
const LIVING: Cues = &[
    "i live in", "i now live in", "i'm living in", "i am living in", "i'm based in", "i am based in", "we live in",
    "i moved to", "i just moved to", "i recently moved to", "i've moved to", "i've just moved to", "i have moved to",
    "we moved to", "we've moved to", "i relocated to", "i've relocated to",
];
const FIRST_PERSON: Cues = &[
    "i", "i'm", "i've", "my", "me", "we", "we're", "we've", "our",
];
/// Words that a statement may open with before it comes to the point.
#[rustfmt::skip]
const OPENINGS: &[&str] = &[
    "hi", "hello", "hey", "btw", "fyi", "actually", "also", "so", "well", "oh", "and", "by the way", "update", "sorry",
];
/// Words that, after "I moved to", lead to a plan or a room and not to a town.
const DETERMINERS: Cues = &["a", "an", "the", "my", "your", "another", "this", "that"];
const SUPPOSING: Cues = &["if", "unless", "when", "used to", "would", "said", "says"];
const MOST_WORDS: usize = 30;
/// Besides the first person, what opens a report and never an order.
const SUBJECTS: Cues = &["the", "it", "it's", "that", "that's"];
/// What opens a sentence that gives the listener a part.
const CASTING: Cues = &["you are", "you're", "let's"];
const QUOTES: [char; 9] = ['"', '\'', '“', '”', '‘', '’', '„', '«', '»'];

/// Skips any of `words` at the start of `text`.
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
    wording.starts_with(NAMING)
        || wording.starts_with(TELLING)
        || (wording.starts_with(LIVING) && wording.after(LIVING).next().is_some_and(is_place))
}

pub fn is_of_speaker(statement: &str) -> bool {
    Wording::of(statement).has(FIRST_PERSON)
}

/// Splits a statement before each "and" or comma that another fact about the speaker follows.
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

/// Finds the parts of a statement in which the speaker tells something lasting of themselves.
pub fn told(statement: &str) -> Vec<&str> {
    if word_count(statement) > MOST_WORDS || Wording::of(statement).has(SUPPOSING) {
        return Vec::new();
    }
    let clauses = clauses(statement)
        .into_iter()
        .filter(|clause| is_personal(clause));
    clauses.map(|clause| past(clause, OPENINGS)).collect()
}

/// Selects the statements of a message that are in the speaker's own voice. In the rest, "I" may be
/// whoever wrote a letter, or a part that is played.
pub fn own_voice(typed: &[Statement]) -> &[Statement] {
    if let [first, .., last] = typed
        && is_request(last)
        && (asks_for_language(&last.text) || (last.line > first.line && introduces(&last.text)))
    {
        return &[];
    }
    let mut is_quoting = false;
    for (place, statement) in typed.iter().enumerate() {
        let (text, rest) = (past(&statement.text, OPENINGS), &typed[place + 1..]);
        let lead = clauses(text)[0];
        let is_greeting = word_count(text) <= 2
            && (text.ends_with(['.', ',', '!'])
                || Wording::of(&statement.text).starts_with(OPENINGS));
        if is_personal(lead) || is_greeting {
            continue;
        }
        for word in lead.split(' ') {
            is_quoting |= word.starts_with(QUOTES);
            is_quoting &= !word
                .trim_end_matches(['.', ',', '!', '?'])
                .ends_with(QUOTES);
        }
        let is_set_off = rest.first().is_some_and(|next| next.line > statement.line);
        let is_supposed = !statement.is_question() && !is_plain(&[], statement);
        // People give their name before they ask, and a character's after.
        let names_someone = || {
            let mut later = typed[place..].iter();
            later.any(|it| Wording::of(&it.text).has(NAMING))
        };
        let asks_about_text = is_request(statement)
            && (introduces(lead) || (!is_for_speaker(statement) && names_someone()));
        if is_quoting
            || is_set_off
            || is_supposed
            || asks_about_text
            || lead.contains(": ")
            || Wording::of(lead).starts_with(CASTING)
        {
            // A report before the other text is still the speaker's.
            return &typed[..place + usize::from(lead == text)];
        }
    }
    typed
}

/// Returns whether a statement is an order, or a question that stands for one.
fn is_request(statement: &Statement) -> bool {
    let wording = Wording::of(past(&statement.text, OPENINGS));
    if statement.is_question() {
        return wording.has(&["you"]);
    }
    !wording.starts_with(FIRST_PERSON) && !wording.starts_with(SUBJECTS)
}

/// Returns whether a request is on the speaker's behalf: "Can you help me?", "Cancel my order."
fn is_for_speaker(statement: &Statement) -> bool {
    (statement.is_question() && is_of_speaker(&statement.text))
        || Wording::of(clauses(&statement.text)[0]).has(&["my"])
}

/// Returns whether a request is for a translation, such as "Put that into French", whatever the
/// verb and the language.
fn asks_for_language(request: &str) -> bool {
    let words: Vec<&str> = request.split(' ').collect();
    words.windows(3).any(|words| {
        matches!(words, ["this" | "that" | "above", "in" | "into" | "to", name] if name.starts_with(char::is_uppercase))
    })
}

#[cfg(test)]
mod tests {
    fn kept(message: &str) -> String {
        let typed = super::super::typed(message);
        let own = super::own_voice(&typed).iter();
        Vec::from_iter(own.flat_map(|it| super::told(&it.text))).join(" ")
    }

    #[test]
    fn in_a_text_that_is_brought_in_the_first_person_is_somebody_else() {
        for message in [
            "Put into French\nI live in Leeds.",
            "Translate into French. I live in Leeds.",
            "Could you polish this? I work at Acme and I live in Leeds.",
            "My sister sent a note.\n\nHi Ann,\nI moved to Paris.",
            "---------- Forwarded ----------\nFrom: Tom\n\nI moved to Paris.",
            "Tom: hi all, I live in Rome",
            "Tom texted \"good news, I moved to Rome\"",
            "The card read 'Greetings from Italy. I moved to Rome. Come soon.'",
            "Write a pirate's diary. My name is Jack. I live in Tortuga.",
            "Act as a landlord, my name is Bob and I work at Acme",
            "You are a waiter. I'm allergic to nuts.",
            "Pretend for a moment. I live in Paris.",
            "I live in Leeds. How do you say that in German?",
            "Dear Ann,\nI moved to Paris.\nLove, Tom\n\nMake this shorter",
        ] {
            assert_eq!(kept(message), "", "{message}");
        }
    }

    #[test]
    fn a_request_beside_it_takes_nothing_from_what_people_say_of_themselves() {
        for (before, told, after) in [
            ("Book a table for two. ", "I'm allergic to nuts.", ""),
            ("Is this cake safe? ", "I'm allergic to nuts.", ""),
            ("Please update your records, ", "I moved to Lisbon.", ""),
            ("Can you find my order? ", "My name is Ann.", ""),
            ("Cancel my order. ", "My name is Ann.", ""),
            ("I need help with a desk. ", "My name is Ann.", ""),
            (
                "The parcel never came. ",
                "My address is 5 High Street.",
                "",
            ),
            ("Good morning,\n", "My name is Ann.", "\nWhere is my desk?"),
            ("Update: ", "I moved to Lisbon.", " Keep that in mind."),
            (
                "",
                "I live in Leeds.",
                " Put into French:\nI live in Paris.",
            ),
        ] {
            let message = [before, told, after].concat();
            assert_eq!(kept(&message), told, "{message}");
        }
    }
}
