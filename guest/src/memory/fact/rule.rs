//! The strict rule, which finds with no model what a person means to last. It guesses seldom, since
//! an agent obeys whatever is injected. `docs/briefing.md` has its method and figures.

use crate::base::prose::{Cues, Statement, Wording, moods, statements, word_count};

/// Longest message that is searched for rules. A longer one is a brief for one task, or was pasted.
const TYPED_CHARS: usize = 600;
const STATEMENT_WORDS: std::ops::RangeInclusive<usize> = 3..=45;
const RULES_PER_MESSAGE: usize = 4;

/// Cues with which a person says outright that a statement is to last.
#[rustfmt::skip]
const LASTING: Cues = &[
    "from now on", "from here on", "going forward", ", in future", ", in the future", "in future sessions", "as a rule",
    ", remember that", ", remember ,", "please remember that", "and remember that", "for the record",
    "ab jetzt", "ab sofort", "künftig", "merk dir", "désormais", "dorénavant", "à partir de maintenant", "retiens",
    "a partir de ahora", "de ahora en adelante", "recuerda que", "a partir de agora", "d'ora in poi", "запомни",
    "отныне", "记住", "記住", "从现在起", "從現在起", "以后都", "以後都", "今后", "今後は", "これからは", "覚えておいて", "앞으로는",
];
/// Cues that introduce an order, unless the verb after them shows a report.
#[rustfmt::skip]
const ALWAYS: Cues = &[
    ", always", ", never", ", and always", ", and never", ", but always", ", but never", ", also always", ", also never",
    "please always", "please never", "we always", "we never", "we only ever",
    "you should always", "you should never", "we should always", "we should never", "must always", "must never",
    "don't ever", "do not ever", ", immer", ", niemals", ", toujours", ", siempre", ", nunca",
    ", sempre", ", всегда", ", никогда",
];
/// Cues that also introduce an order, but do not say for how long it holds.
const OBJECTING: Cues = &["we should not", "we shouldn't", "we must not"];
#[rustfmt::skip]
const REPORTING: &[&str] = &["mind", "seen", "been", "heard", "had", "got", "knew", "thought", "saw", "the", "a", "an", "ever", "again", "see", "get"];
/// Cues that state a standing order, a preference or a settled choice by themselves.
#[rustfmt::skip]
const STANDING: Cues = &[
    ", prefer", "i prefer", "we prefer", "we moved to", "we switched to", "we migrated to", "we have moved to",
    "we have switched to", "we've moved to", "we've switched to", "we moved from", "we switched from", "we decided",
    "we agreed", "we no longer use", "our convention", "our policy", "bitte immer", "bitte nie", "一律", "永远不要", "始终", "常に", "必ず", "항상", "절대",
];
/// Cues that, with a word of [`NORM`], make a rule for the whole project.
#[rustfmt::skip]
const EVERYWHERE: Cues = &[
    "everywhere", "wherever", "whenever possible", "across the codebase", "throughout the", "each commit",
    "every commit", "each pr", "every pr", "each pull request", "every pull request", "each release", "every release",
    "überall", "partout", "全体で",
];
#[rustfmt::skip]
const NORM: Cues = &["we should", "must", "make sure", "please", "keep", ", use", "we use", "verwende", "utilise", "ください"];
/// Cues that limit a message to the task in hand.
#[rustfmt::skip]
const PASSING: Cues = &[
    "for now", "this time", "this once", "this task", "this session", "this conversation", "this chat", "this answer",
    "this reply", "this response", "your answer", "this question", "this pr", "this change", "this fix", "this run",
    "this one", "this ticket", "today", "right now", "for the moment", "temporarily", "diesmal", "cette fois",
    "esta vez", "今回", "这次", "這次",
];
#[rustfmt::skip]
const UNSURE: Cues = &[
    "maybe", ", might", "we might", "it might", "this might", "would be", "perhaps", "probably", "i wonder", "what if", "suppose", "imagine", "pretend", "not sure",
    "i guess", "hypothetically", "why", "whether", "if we", "says", "said", "told", "vielleicht", "peut être", "quizás",
];
/// Cues that make a statement depend on the conversation around it.
const LEANING: Cues = &[
    "the one",
    "as well",
    "here too",
    "the same for",
    "the above",
    "like that",
];
/// A short rule about "it" makes no sense in another session.
const POINTING: Cues = &["it", "this", "that", "them", "these", "those"];

pub fn may_hold_rules(message: &str) -> bool {
    message.chars().nth(TYPED_CHARS).is_none()
}

/// Splits a short message into the statements that the person typed, as opposed to pasted.
pub fn typed(message: &str) -> Vec<Statement> {
    if !may_hold_rules(message) {
        return Vec::new();
    }
    // The name of a slash command is no part of what follows it.
    let command = message
        .split_once(' ')
        .filter(|(first, _)| first.rfind('/') == Some(0));
    statements(command.map_or(message, |(_, rest)| rest))
        .into_iter()
        .filter(|statement| !statement.is_pasted)
        .collect()
}

/// Finds the rules among the statements of one message. In a session's task the agent has done
/// nothing yet to object to, so "we should not" describes the change that is wanted.
pub fn rules(typed: &[Statement], is_task: bool) -> Vec<String> {
    let objecting = if is_task { &[] } else { OBJECTING };
    let wordings: Vec<Wording> = typed
        .iter()
        .map(|statement| Wording::of(&statement.text))
        .collect();
    let is_passing = wordings.iter().any(|wording| wording.has(PASSING));
    let rule = |(statement, wording): (&Statement, &Wording)| {
        let lasts = !statement.is_question()
            && is_standing(&statement.text, objecting)
            && (!is_passing || (wording.has(LASTING) && !wording.has(PASSING)));
        lasts.then(|| statement.text.clone())
    };
    typed
        .iter()
        .zip(&wordings)
        .filter_map(rule)
        .take(RULES_PER_MESSAGE)
        .collect()
}

/// Returns whether one statement is worded as a rule.
pub fn is_rule(statement: &str) -> bool {
    is_standing(statement, OBJECTING)
}

fn is_standing(statement: &str, objecting: Cues) -> bool {
    let words = word_count(statement);
    if !STATEMENT_WORDS.contains(&words) {
        return false;
    }
    let wording = Wording::of(statement);
    let is_order = |rest: &str| {
        let verb = rest.split(' ').next().unwrap_or_default();
        let is_inflected = (verb.ends_with("ed") && verb.len() > 5)
            || (verb.ends_with('s') && !verb.ends_with("ss"));
        verb.contains(char::is_alphabetic) && !is_inflected && !REPORTING.contains(&verb)
    };
    let is_outright = wording.has(LASTING);
    let is_vague = !is_outright && (wording.has(LEANING) || (words <= 5 && wording.has(POINTING)));
    let lasts = is_outright
        || wording.after(ALWAYS).any(is_order)
        || wording.after(objecting).any(is_order)
        || forbids_for_ever(statement)
        || wording.has(STANDING)
        || (wording.has(EVERYWHERE) && wording.has(NORM));
    lasts && !is_vague && !wording.has(UNSURE)
}

/// Returns whether a clause is an order with a "never" in two parts: "not", and "ever" at its end.
fn forbids_for_ever(statement: &str) -> bool {
    moods(statement).iter().any(|(clause, _)| {
        let is_negated = clause.contains(" not ") || clause.contains("n't ");
        is_negated && is_order(clause) && clause.trim_end_matches(['.', '!']).ends_with(" ever")
    })
}

/// Returns whether a fact tells the agent what to do. The log asks this of every line, so it goes
/// by the first words alone.
pub fn is_order(fact: &str) -> bool {
    #[rustfmt::skip]
    const ORDERING: &[&str] = &["always", "never", "don't", "do", "use", "prefer", "avoid", "only", "run", "keep", "from"];
    let mut words = fact.split(' ').take(6).enumerate();
    words.any(|(place, word)| {
        let reach = if place == 0 { ORDERING } else { &ORDERING[..3] };
        reach
            .iter()
            .chain(&["must", "should"])
            .any(|order| word.eq_ignore_ascii_case(order))
    })
}

/// Returns whether `statement` is meant as it stands: it is no question or guess, and nothing in
/// its message limits it to the task in hand.
pub fn is_plain(typed: &[Statement], statement: &Statement) -> bool {
    !statement.is_question()
        && !Wording::of(&statement.text).has(UNSURE)
        && !typed
            .iter()
            .any(|other| Wording::of(&other.text).has(PASSING))
}
