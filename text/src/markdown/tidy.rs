//! The text that the parser sees: the source line for line, as its writer meant each line.

use std::borrow::Cow;

use super::{front_matter, strip_marker};
use crate::markdown::Fences;
use crate::without_controls;

/// Returns whether `line` is one of git's conflict markers. `=======` counts only between the
/// opening and closing ones.
pub fn is_conflict_marker(line: &str, in_conflict: &mut bool) -> bool {
    let line = line.trim_end();
    let marks = |mark: &str| {
        line.strip_prefix(mark)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    if marks("<<<<<<<") || marks(">>>>>>>") {
        *in_conflict = line.starts_with('<');
        return true;
    }
    *in_conflict && (line == "=======" || marks("|||||||"))
}

/// Prefix for an HTML tag, which would otherwise take in the headings and items up to the next
/// blank line.
pub(super) const NOT_HTML: &str = "\u{1}";

pub(super) struct Tidied {
    /// Every line ends in LF. Front matter and conflict markers are blank lines.
    pub text: String,
    /// The start of each line in `text` and in the source, followed by the end of both.
    starts: Vec<(usize, usize)>,
    /// The front matter's content, and where it ends in `text`.
    pub front_matter: Option<(String, usize)>,
}

impl Tidied {
    pub fn new(source: &str) -> Self {
        let lines = lines(source);
        let front_matter = front_matter::find(lines.iter().map(|(_, line)| *line));
        let hidden = front_matter.as_ref().map_or(0, |(_, lines)| *lines);
        let mut text = String::with_capacity(source.len() + 1);
        let mut starts = Vec::new();
        let mut reader = LineTidier::default();
        let mut in_conflict = false;
        for (number, (start, line)) in lines.into_iter().enumerate() {
            starts.push((text.len(), start));
            if number >= hidden && !is_conflict_marker(line, &mut in_conflict) {
                reader.push(&without_debris(line), &mut text);
            }
            text.push('\n');
        }
        starts.push((text.len(), source.len()));
        let front_matter = front_matter.map(|(fields, lines)| (fields, starts[lines].0));
        Self {
            text,
            starts,
            front_matter,
        }
    }

    /// Returns the index of the line that starts at `at` in `text`, and its offset in the source.
    pub fn line_at(&self, at: usize) -> (usize, usize) {
        let index = self.starts.partition_point(|(start, _)| *start < at);
        (index, self.starts[index].1)
    }
}

/// Splits `source` into lines, each with its offset and without its ending. CR CR LF counts as one
/// ending, since converting to CRLF twice produces it.
fn lines(source: &str) -> Vec<(usize, &str)> {
    let mut lines = Vec::new();
    let mut start = 0;
    while start < source.len() {
        let rest = &source[start..];
        let end = memchr::memchr2(b'\r', b'\n', rest.as_bytes()).unwrap_or(rest.len());
        lines.push((start, &rest[..end]));
        start += end
            + ["\r\n", "\r\r\n"]
                .iter()
                .find(|crlf| rest[end..].starts_with(**crlf))
                .map_or(1, |crlf| crlf.len());
    }
    lines
}

/// Strips stray bytes: joining files leaves byte-order marks inside, PowerShell's `>>` leaves NULs,
/// and a terminal leaves its colours.
fn without_debris(line: &str) -> Cow<'_, str> {
    match without_controls(line) {
        Cow::Owned(line) => line.replace('\n', " ").into(),
        line => line,
    }
}

#[derive(Default)]
struct LineTidier {
    fences: Fences,
    /// Whether there has been text since the last heading.
    in_text: bool,
    /// Indentation of a list that starts a section; CommonMark would take a deep one for code.
    margin: String,
}

impl LineTidier {
    fn push(&mut self, line: &str, text: &mut String) {
        let words = line.trim_start();
        if words.is_empty() {
            return;
        }
        if self.fences.is_code(words) {
            self.in_text = true;
            return text.push_str(line.strip_prefix(&self.margin).unwrap_or(line));
        }
        let mut indent = &line[..line.len() - words.len()];
        let item = strip_marker(words);
        if !self.in_text && item.is_some() {
            self.margin = indent.to_owned();
        }
        match indent.strip_prefix(&self.margin) {
            Some(deeper) => indent = deeper,
            None => self.margin.clear(),
        }
        let title = words.trim_start_matches('#');
        let hashes = &words[..words.len() - title.len()];
        // One hash with no space after it is a tag or a citation.
        let is_heading = (1..=6).contains(&hashes.len())
            && title.starts_with(|c: char| {
                c.is_whitespace() || (hashes.len() > 1 && c.is_alphabetic())
            });
        // A stray space or two before a heading would make it a part of the item above.
        if !is_heading || !matches!(indent, " " | "  " | "   ") {
            // Text pasted from a page or a word processor has no-break spaces and real bullets.
            text.extend(indent.chars().map(|c| if c == '\t' { c } else { ' ' }));
        }
        let is_comment = words.starts_with("<!--");
        match item {
            Some(item) if !item.is_empty() => {
                let marker = words[..words.len() - item.len()].trim_end();
                text.extend([if marker.is_ascii() { marker } else { "-" }, " ", item]);
            }
            None if is_heading => text.extend([hashes, " ", title.trim_start()]),
            None if words.starts_with('<') && !is_comment => text.extend([NOT_HTML, words]),
            _ => text.push_str(words),
        }
        let is_underline =
            indent.is_empty() && (words.starts_with("---") || words.starts_with("==="));
        self.in_text = !is_heading && !is_underline && (self.in_text || !is_comment);
    }
}
