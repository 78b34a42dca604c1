//! A message as statements that are true by themselves. No word of one is dropped or changed, and
//! each keeps the lead-in of its list and the sentence that limits it.

mod question;
mod sentence;
mod wording;

pub use question::{Mood, moods};
use sentence::Sentence;
pub use wording::{Cues, Wording, word_count};

pub const QUESTION_MARKS: [char; 3] = ['?', '？', '؟'];

/// Openings of a sentence that limits the one before it.
#[rustfmt::skip]
const LIMITING: Cues = &[
    "unless", "except", "but", "however", "though", "only", "otherwise", "as long as", "provided", "until",
    "this only", "that only", "this applies", "that applies", "this is only", "that is only", "that's only",
    "the exception", "the only exception", "not if", "not when", "at least", "aber", "außer", "nur", "sauf", "mais",
    "pero", "salvo", "excepto", "ただし", "但是", "除非",
];
#[rustfmt::skip]
const CONDITION: Cues = &["if", "when", "whenever", "unless", "for", "in", "on", "while", "wenn", "falls", "si", "quand", "cuando"];
/// Words with which a person introduces text that is not their own.
#[rustfmt::skip]
const INTRODUCING: Cues = &[
    "this", "these", "following", "below", "here", "here's", "got", "get", "getting", "says", "said", "wrote", "writes",
    "error", "warning", "output", "log", "review", "reviewer", "comment", "comments", "feedback", "message", "email",
    "text", "translate", "summarize", "summarise", "proofread", "rewrite", "explain", "prompt", "以下", "次の", "这段",
];
/// Words that show the introduced text to be the person's own rules, or a condition.
#[rustfmt::skip]
const OWN: Cues = &[
    "rule", "rules", "remember", "conventions", "from now on", "in this", "for this", "on this", ", if", ", when",
];

#[derive(Debug)]
pub struct Statement {
    pub text: String,
    /// Index of the statement's first line among the lines of prose.
    pub line: usize,
    pub is_listed: bool,
    /// Whether the statement follows words that introduce somebody else's text.
    pub is_pasted: bool,
}

impl Statement {
    /// Returns whether the statement is a question. People often leave the mark out, so the order
    /// of its first words counts too.
    pub fn is_question(&self) -> bool {
        question::is_question(&self.text)
    }
}

pub fn statements(message: &str) -> Vec<Statement> {
    let sentences = sentence::sentences(message);
    let mut found: Vec<Statement> = Vec::new();
    let mut is_pasted = false;
    // The lead-in of a line that is no list item, and that line's index.
    let mut leading: Option<(&str, usize)> = None;
    for (place, sentence) in sentences.iter().enumerate() {
        let Sentence {
            text,
            line,
            is_listed,
            ..
        } = sentence;
        let next = sentences.get(place + 1).filter(|next| next.line > *line);
        is_pasted |= has_foreign_label(text);
        let is_lead_in = sentence.is_heading || (!is_listed && leads_in(text, next.is_some()));
        if is_lead_in && (next.is_some() || !sentence.is_heading) {
            leading = (!sentence.is_heading).then_some((text, line + 1));
        } else if let Some(last) = found
            .last_mut()
            .filter(|last| (*is_listed && last.line == *line) || limits(sentence, last))
        {
            last.text.extend([" ", text]);
        } else {
            let above = sentence
                .under
                .filter(|_| *is_listed)
                .map(|above| &*sentences[above].text);
            let lead = above.or(leading.filter(|(_, led)| led == line).map(|(lead, _)| lead));
            let text = lead.map_or_else(
                || text.clone(),
                |lead| format!("{}: {text}", lead.trim_end_matches([':', '：'])),
            );
            found.push(Statement {
                text,
                line: *line,
                is_listed: *is_listed,
                is_pasted,
            });
        }
        is_pasted |= next.is_some() && text.ends_with([':', '：', '?', '？']) && introduces(text);
    }
    found
}

fn leads_in(text: &str, has_next_line: bool) -> bool {
    let is_unfinished =
        text.ends_with(char::is_alphanumeric) && !text.contains(',') && word_count(text) <= 10;
    has_next_line
        && (text.ends_with([':', '：'])
            || (is_unfinished && Wording::of(text).starts_with(CONDITION)))
}

fn limits(sentence: &Sentence, last: &Statement) -> bool {
    !sentence.is_listed
        && sentence.line <= last.line + 1
        && Wording::of(&sentence.text).starts_with(LIMITING)
}

pub fn introduces(words: &str) -> bool {
    let wording = Wording::of(words);
    wording.has(INTRODUCING) && !wording.has(OWN)
}

/// Returns whether a sentence introduces other text by itself, as "Translate this: ..." does.
fn has_foreign_label(text: &str) -> bool {
    text.split_once(": ")
        .is_some_and(|(label, _)| introduces(label))
}
