//! Telling that a sentence comes back to what a fact says. It is then kept too, as the later quote,
//! and whoever reads both can see what holds. Nothing here retires a fact.

use super::personal;
use super::rule::{is_order, is_rule};
use crate::base::prose::{Cues, Mood, Wording, moods};
use crate::base::text::{comparable, overlap, significant_words};

/// Cues with which a person takes something back, and then need only name it.
#[rustfmt::skip]
const TAKING_BACK: Cues = &[
    "stop using", "forget what i said about", "ignore what i said about", "disregard what i said about",
    "rule", "preference",
];
/// Most new words in a follow-up; a sentence with more is about something else.
const NEW_WORDS: usize = 3;

/// Returns whether a sentence that is no rule should stand beside a fact. An order for the task in
/// hand must not, since among the facts it would read as leave to do the same again.
pub fn follows_up(statement: &str, fact: &str) -> bool {
    comes_back_to(statement, fact) && !only_orders(statement, fact)
}

fn only_orders(statement: &str, fact: &str) -> bool {
    let (said, known) = (significant_words(statement), significant_words(fact));
    let orders_it = |(clause, mood): &(String, Mood)| {
        *mood == Mood::Order && !significant_words(clause).is_disjoint(&known)
    };
    // "Port changed to 9090" has nothing to show that it is no order.
    let changes_value =
        !is_rule(fact) && !is_order(fact) && !known.is_subset(&said) && !said.is_subset(&known);
    moods(statement).iter().any(orders_it)
        && !changes_value
        && !Wording::of(statement).has(TAKING_BACK)
        && personal::told(fact).is_empty()
}

pub fn comes_back_to(statement: &str, fact: &str) -> bool {
    let said = significant_words(statement);
    let known = significant_words(fact);
    let shared = said.intersection(&known).count();
    if shared == 0 || comparable(fact).contains(&comparable(statement)) {
        return false;
    }
    let is_brief = said.len() - shared <= NEW_WORDS;
    if !personal::told(fact).is_empty() {
        return is_brief && personal::is_of_speaker(statement);
    }
    let restates = shared >= 2 && overlap(&known, &said) >= 0.6;
    is_brief && (restates || Wording::of(statement).has(TAKING_BACK))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_sentence_follows_up_only_the_fact_that_it_comes_back_to() {
        for (fact, statement, expected) in [
            (
                "The staging port is 8080.",
                "Actually the staging port is 9090.",
                true,
            ),
            ("Always use yarn for installs.", "Stop using yarn.", true),
            ("I'm vegetarian.", "I'm not vegetarian anymore.", true),
            (
                "I'm allergic to peanuts.",
                "I outgrew my peanut allergy.",
                true,
            ),
            ("Tests run with just test", "The app no longer runs", false),
            (
                "Always build with make",
                "The project no longer builds",
                false,
            ),
            (
                "Always run the tests before a commit.",
                "Run the tests.",
                false,
            ),
            ("I'm vegetarian.", "Find a vegetarian place nearby.", false),
            (
                "I live in Leeds.",
                "I need a train from Leeds to York early on Monday morning.",
                false,
            ),
        ] {
            assert_eq!(super::follows_up(statement, fact), expected, "{statement}");
        }
    }
}
