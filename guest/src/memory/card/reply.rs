//! What is worth keeping of an agent's message.

use crate::base::prose::{Cues, Statement, Wording, statements, word_count};

/// Bytes that are read from the beginning of a message; the rest is ignored.
const READ_BYTES: usize = 8 << 10;

/// Openings that announce work, lean on what came before, or are mere politeness.
#[rustfmt::skip]
const NO_REPORT: Cues = &[
    "let me", "let's", "now let", "now i", "i'll", "i will", "i need", "i'm going", "i should", "i see", "here", "here's",
    "this", "that", "that's", "these", "they", "it", "it's", "its", "you", "you're", "your", "if", "yes", "no", "good",
    "great", "sure", "thanks", "sorry", "feel free", "hope", "there", "both", "so", "which",
];
#[rustfmt::skip]
const FINDING: Cues = &[
    "i decided", "i chose", "i went with", "i opted", "we decided", ", root cause", "root cause is", "root cause was", "caused by", "the cause was",
    "the problem was", "the issue was", "the bug was", "turns out", "ursache", "entschieden", "原因", "决定", "원인",
];
const GUESSING: Cues = &[
    "likely", "might", "maybe", "probably", "seems", "let me", "if",
];
#[rustfmt::skip]
const UNFINISHED: Cues = &[
    "not yet", "still needs", "still need", "still fails", "still failing", "still open", "left to do", "i couldn't",
    "i could not", "i haven't", "i have not", "has not run", "i wasn't able", "untested", "not tested", "noch nicht",
    "pas encore", "todavía no", "尚未", "未対応",
];

pub struct Reply(Vec<(Statement, Wording)>);

impl Reply {
    pub fn new(text: &str) -> Self {
        let read = match text.get(..READ_BYTES).and_then(|start| start.rfind('\n')) {
            Some(end) => &text[..end],
            None => text,
        };
        let statements = statements(read)
            .into_iter()
            .filter(|statement| word_count(&statement.text) >= 3);
        let worded = |statement: Statement| {
            let wording = Wording::of(&statement.text);
            (statement, wording)
        };
        Self(statements.map(worded).collect())
    }

    /// Lists the reports whose wording passes `test`.
    fn reports(&self, test: fn(&Wording) -> bool) -> impl Iterator<Item = &str> {
        let found = self.0.iter().filter(move |it| test(&it.1) && is_report(it));
        found.map(|(statement, _)| &*statement.text)
    }

    /// Returns what came of the turn, if the opening line says so.
    pub fn outcome(&self) -> Option<&str> {
        let mut opening = self.0.iter().take_while(|it| it.0.line == 0);
        let (statement, _) = opening.find(|it| is_report(it))?;
        (!statement.is_listed).then_some(&statement.text)
    }

    /// Lists the choices that the agent made, and the causes that it found.
    pub fn findings(&self) -> impl Iterator<Item = &str> {
        self.reports(|wording| wording.has(FINDING) && !wording.has(GUESSING))
    }

    /// Lists what the agent says is left to do.
    pub fn unfinished(&self) -> impl Iterator<Item = &str> {
        self.reports(|wording| wording.has(UNFINISHED))
    }

    pub fn questions(&self) -> impl Iterator<Item = &str> {
        let asks = self.0.iter().filter(|(statement, wording)| {
            statement.is_question()
                && !wording.has(&["anything else", "make sense", "what would you like"])
        });
        asks.map(|(statement, _)| &*statement.text)
    }
}

fn is_report((statement, wording): &(Statement, Wording)) -> bool {
    !statement.text.ends_with([':', '：'])
        && !wording.starts_with(NO_REPORT)
        && !statement.is_question()
}
