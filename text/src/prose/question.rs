//! Telling a question or an order by its grammar. The lists are closed classes of words.

#[rustfmt::skip]
const AUXILIARIES: &[&str] = &[
    "am", "is", "are", "was", "were", "do", "does", "did", "have", "has", "had", "can", "could", "shall", "should",
    "will", "would", "may", "might", "must", "won't", "can't",
];
/// Index of the first modal verb in [`AUXILIARIES`].
const FIRST_MODAL: usize = 11;
const SUBJECTS: &[&str] = &["i", "we", "you", "he", "she", "they"];
/// Words that stand for a subject after "is", and for an object after "do" and "have".
const THINGS: &[&str] = &[
    "it", "this", "that", "these", "those", "the", "there", "my", "our", "your",
];
const ASKING: &[&str] = &["why", "how", "what", "when", "where", "which", "who"];
const CONNECTIVES: &[&str] = &[
    "and", "but", "so", "or", "also", "then", "ok", "okay", "well", "hm", "hmm", "wait",
];
/// Particles and phrases that make a question in other languages.
const OPENINGS: &[&str] = &[
    "¿",
    "est-ce qu",
    "pourquoi ",
    "warum ",
    "por qué ",
    "почему ",
    "为什么",
];
const ENDINGS: &[&str] = &["?", "？", "؟", "吗", "嗎", "ですか", "ますか"];

pub fn is_question(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase().replace('’', "'");
    let bare = sentence.trim_end_matches(['.', '。', '!', ' ']);
    // In "if it fails, should we retry", a later clause asks.
    ENDINGS.iter().any(|ending| bare.ends_with(ending))
        || OPENINGS.iter().any(|opening| bare.starts_with(opening))
        || bare.split([',', ':', ';']).any(is_inverted)
}

/// Returns whether an English clause has its auxiliary before its subject.
fn is_inverted(clause: &str) -> bool {
    let words = clause.split_whitespace();
    let words: Vec<&str> = words
        .skip_while(|word| CONNECTIVES.contains(word))
        .take(4)
        .collect();
    let auxiliary = |word: &str| {
        let plain = word.strip_suffix("n't").unwrap_or(word);
        AUXILIARIES
            .iter()
            .copied()
            .find(|known| [word, plain].contains(known))
    };
    match words[..] {
        [first, second, ..] if ASKING.contains(&first) => {
            auxiliary(second).is_some()
                || matches!(words[2..], [third, fourth] if auxiliary(third).is_some() && SUBJECTS.contains(&fourth))
        }
        [first, second, ..] => match auxiliary(first) {
            // "Don't you ever push" is an order.
            Some("do") if words.get(2) == Some(&"ever") && first != "do" => false,
            Some("do" | "have") => SUBJECTS.contains(&second),
            Some(_) => SUBJECTS.contains(&second) || THINGS.contains(&second),
            None => false,
        },
        _ => false,
    }
}

/// What a clause does, as far as the order of its words shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mood {
    /// The default, when nothing shows another mood. A bare noun counts too, as does another
    /// language.
    Order,
    /// An order that is put as a question: "can you push".
    Plea,
    Prohibition,
    /// A statement, or a request for information.
    Remark,
}

/// Splits a sentence into clauses, each with its mood. A clause is in lower case, without the
/// connectives that open it.
pub fn moods(sentence: &str) -> Vec<(String, Mood)> {
    let sentence = sentence.to_lowercase().replace('’', "'");
    let clause = |clause: &str| {
        let words = clause.split_whitespace();
        let words = Vec::from_iter(words.skip_while(|word| CONNECTIVES.contains(word)));
        Some((words.join(" "), mood(&words)?))
    };
    let clauses = sentence.split([',', ';', '、', '，']);
    clauses.filter_map(clause).collect()
}

fn mood(words: &[&str]) -> Option<Mood> {
    let modals = &AUXILIARIES[FIRST_MODAL..];
    let is_finite = |word: &&str| {
        let plain = word.strip_suffix("n't").unwrap_or(word);
        plain != "do" && AUXILIARIES.iter().any(|it| [*word, plain].contains(it))
    };
    let is_subject = |word: &str| {
        let plain = word.split('\'').next().unwrap_or(word);
        [SUBJECTS, THINGS, ASKING].concat().contains(&plain)
    };
    Some(match words {
        [] => return None,
        [first, second, ..] if modals.contains(first) && matches!(*second, "you" | "we") => {
            Mood::Plea
        }
        _ if is_question(&words.join(" ")) => Mood::Remark,
        ["don't", ..] | ["do", "not", ..] | [_, "don't", ..] => Mood::Prohibition,
        [first, ..] if is_subject(first) || words.iter().any(is_finite) => Mood::Remark,
        _ => Mood::Order,
    })
}

#[cfg(test)]
mod tests {
    use super::Mood::{Order, Plea, Prohibition, Remark};

    #[test]
    fn each_clause_has_a_mood() {
        for (sentence, expected) in [
            ("ok, then tag it, do the release", &[Order, Order][..]),
            ("Could you tag it?", &[Plea]),
            ("please don't tag it", &[Prohibition]),
            ("did you tag it", &[Remark]),
            ("what's the tag?", &[Remark]),
            ("the tags are wrong; mend them", &[Remark, Order]),
            ("nightly builds aren't tagged", &[Remark]),
        ] {
            let moods = Vec::from_iter(super::moods(sentence).into_iter().map(|it| it.1));
            assert_eq!(moods, expected, "{sentence}");
        }
    }

    #[test]
    fn a_question_needs_no_mark() {
        for question in [
            "should we always use pnpm",
            "Do we always squash here.",
            "ok so why do we never run the linter",
            "From now on, should I always rebase",
            "Is it true that we never deploy on Fridays",
            "Don't we always pin versions",
            "which port do we always use",
            "以后都用 pnpm 吗",
        ] {
            assert!(super::is_question(question), "{question}");
        }
        for statement in [
            "Do not ever push to main.",
            "Don't you ever push to main",
            "From now on, do the migration first.",
            "When you commit, always sign.",
            "When it is late, never deploy.",
            "What we always do is squash.",
            "Have the tests pass before a commit, always.",
            "We should never use floats.",
        ] {
            assert!(!super::is_question(statement), "{statement}");
        }
    }
}
