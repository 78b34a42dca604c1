//! Telling a cut or partial copy, such as a line of a snapshot or a summary, by its original.

use super::record::Record;
use super::terms;
use crate::base::id::split_citations;
use crate::base::text::ELLIPSIS;

/// A copy must be this long to be told by an original's beginning, and twice that by its middle.
const DISTINCTIVE_BYTES: usize = 12;
/// From this length on, a copy may have been cut inside a word without a mark.
const UNMARKED_CUT_BYTES: usize = 48;

pub struct Excerpt {
    /// Its wording as it stands, and without labels. Both are open at the end if the last word may be cut.
    wordings: [String; 2],
    /// The words that the original must have.
    pub whole_words: String,
    /// It is known to lack its beginning, as a path that was made relative does.
    is_tail: bool,
}

impl Excerpt {
    pub fn of(text: &str) -> Self {
        let text = split_citations(text).0;
        let unlabelled = text.split("; ").map(without_label).collect::<Vec<_>>().join("; ");
        let is_whole = text.len() < UNMARKED_CUT_BYTES && !text.ends_with(ELLIPSIS);
        let wording = |text: &str| {
            let wording = terms::wording(text);
            if is_whole { wording } else { wording.trim_end().to_owned() }
        };
        Self {
            wordings: [wording(&text), wording(&unlabelled)],
            whole_words: if is_whole { &unlabelled } else { without_last_word(&unlabelled) }.to_owned(),
            is_tail: text.starts_with("path: ") || text.starts_with(ELLIPSIS),
        }
    }

    pub fn is_from(&self, original: &Record) -> bool {
        let whole = terms::wording(&split_citations(&original.whole()).0);
        let inside_from = if self.is_tail { DISTINCTIVE_BYTES } else { 2 * DISTINCTIVE_BYTES };
        self.wordings.iter().any(|wording| {
            whole.trim() == wording.trim()
                || wording.len() >= DISTINCTIVE_BYTES && whole.starts_with(wording)
                || wording.len() >= inside_from && whole.contains(wording)
        })
    }
}

/// Summaries put a word such as `Goal:` or `fixed:` before what they quote.
fn without_label(clause: &str) -> &str {
    let labelled =
        clause.split_once(": ").filter(|(label, _)| label.bytes().all(|byte| byte.is_ascii_alphabetic()));
    labelled.map_or(clause, |(_, rest)| rest)
}

pub fn without_last_word(text: &str) -> &str {
    let kept = text.trim_end_matches(|c: char| !c.is_whitespace());
    if kept.is_empty() { text.trim_end_matches(|c: char| c.is_ascii_alphanumeric()) } else { kept }
}
