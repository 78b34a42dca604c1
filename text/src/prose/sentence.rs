//! The sentences of a message, without its markup and without what was pasted into it.

use crate::markdown::{Fences, strip_marker};
use crate::one_line;

/// Longest sentence; a longer run with no full stop is data.
const SENTENCE_BYTES: usize = 1_200;
const ABBREVIATIONS: [&str; 9] = ["e.g", "i.e", "vs", "cf", "approx", "z.B", "bzw", "Dr", "Mr"];

const LOG_LEVELS: [&str; 9] = [
    "E", "ERROR", "FAIL", "FAILED", "PASSED", "WARN", "INFO", "DEBUG", "-->",
];

#[derive(Debug)]
pub struct Sentence {
    pub text: String,
    /// Index of the sentence's line among the lines of prose.
    pub line: usize,

    pub is_listed: bool,
    pub is_heading: bool,
    /// Index of the heading, or of the sentence ending in a colon, that this sentence stands under.
    pub under: Option<usize>,
}

pub fn sentences(message: &str) -> Vec<Sentence> {
    let mut found = Vec::<Sentence>::new();
    let mut under = None::<usize>;
    for (line, (source, is_listed)) in lines(message).into_iter().enumerate() {
        // A bold line with a full stop is said with emphasis, and heads nothing.
        let is_bold = source.starts_with("**")
            && !source
                .trim_end_matches('*')
                .ends_with(['.', '!', '。', '！'])
            && source.trim_end_matches(':').ends_with("**")
            && source.matches("**").count() == 2;
        let title = source
            .starts_with('#')
            .then(|| source.trim_start_matches('#'))
            .filter(|rest| rest.starts_with(' '));
        let is_heading = title.is_some() || is_bold;
        let text = plain(title.unwrap_or(&source));
        if !is_listed && under.is_some_and(|above| !found[above].is_heading) {
            under = None;
        }
        for text in split(&text).into_iter().filter(|text| is_prose(text)) {
            found.push(Sentence {
                text: text.to_owned(),
                line,
                is_listed,
                is_heading,
                under,
            });
        }
        if !is_listed && (is_heading || text.ends_with([':', '：'])) {
            under = found
                .len()
                .checked_sub(1)
                .filter(|&last| found[last].line == line);
        }
    }
    found
}

/// Lists the lines outside code, tables and quotations, each with whether it is a list item. A
/// paragraph that was wrapped by hand is one line.
fn lines(message: &str) -> Vec<(String, bool)> {
    let mut lines = Vec::<(String, bool)>::new();
    let mut fences = Fences::default();
    let mut is_wrapped = false;
    for source in message.lines() {
        // A backslash is how a line break is typed in some clients.
        let line = source.trim().trim_end_matches(['\\', ' ']);
        let fenced = fences.is_code(line);
        // Pasting can lose the space after a bullet.
        let item = strip_marker(line).or_else(|| line.strip_prefix('•'));
        let continues = std::mem::take(&mut is_wrapped)
            && item.is_none()
            && line.starts_with(char::is_lowercase);
        let is_indented = item.is_none()
            && !continues
            && (source.starts_with("    ") || source.starts_with('\t'));
        if fenced || is_indented || line.is_empty() || line.starts_with(['|', '>', '$', '<']) {
            continue;
        }
        match lines.last_mut().filter(|_| continues) {
            Some((last, _)) => last.extend([" ", line]),
            None => lines.push((
                item.unwrap_or(line).trim_start_matches("[ ] ").to_owned(),
                item.is_some(),
            )),
        }
        is_wrapped = line.ends_with(',')
            || ((60..=120).contains(&line.len()) && line.ends_with(char::is_alphanumeric));
    }
    lines
}

/// Strips emphasis, link targets, pictures and leading decorative symbols from a line.
fn plain(line: &str) -> String {
    let mut text = String::with_capacity(line.len());
    for (place, part) in line.split('`').enumerate() {
        text.push_str(if place == 0 { "" } else { "`" });
        text.push_str(&if place % 2 == 0 {
            part.replace("**", "")
        } else {
            part.to_owned()
        });
    }
    let mut kept = String::with_capacity(text.len());
    let mut rest = &*text;
    while let Some((before, after)) = rest.split_once("](") {
        let (Some((start, label)), Some((_, after))) =
            (before.rsplit_once('['), after.split_once(')'))
        else {
            break;
        };
        kept.extend([start, label]);
        rest = after;
    }
    kept.push_str(rest);
    let mut parts = kept.split("[Image #");
    let first = parts.next().unwrap_or_default();
    let kept: String = [first]
        .into_iter()
        .chain(parts.map(|part| part.split_once(']').map_or(part, |(_, rest)| rest)))
        .collect();
    let is_decoration = |c: char| matches!(c, '\u{2190}'..='\u{2bff}' | '\u{fe0f}' | '\u{1f000}'..='\u{1faff}' | ' ' | '¿' | '¡');
    one_line(kept.trim_start_matches(is_decoration))
}

/// Splits a line into sentences. Unicode's rule wants a capital after the full stop, which people
/// who type prompts leave out.
fn split(line: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    let mut in_code = false;
    let mut depth = 0u32;
    let is_balanced = line.matches('`').count().is_multiple_of(2)
        && line.matches('(').count() == line.matches(')').count();
    let has_quotes = line
        .matches(['"', '“', '”', '「', '」'])
        .count()
        .is_multiple_of(2);
    let mut is_quoted = false;
    for (at, c) in line.char_indices() {
        let end = at + c.len_utf8();
        let before_space = line[end..].starts_with(' ');
        let stops = match c {
            '`' if is_balanced => {
                in_code = !in_code;
                false
            }
            '"' | '“' | '”' | '「' | '」' if has_quotes => {
                is_quoted = !is_quoted;
                !is_quoted && before_space && line[..at].ends_with(['.', '!', '?'])
            }
            '(' | ')' if is_balanced => {
                depth = if c == '(' {
                    depth + 1
                } else {
                    depth.saturating_sub(1)
                };
                false
            }
            '。' | '！' | '？' | '।' => true,
            '!' | '?' | '؟' => before_space,
            '.' if before_space => {
                let word = line[start..at]
                    .rsplit([' ', '('])
                    .next()
                    .unwrap_or_default();
                !word.is_empty() && !word.ends_with('.') && !ABBREVIATIONS.contains(&word)
            }
            _ => false,
        };
        if stops && !in_code && !is_quoted && depth == 0 {
            sentences.push(line[start..end].trim());
            start = end;
        }
    }
    sentences.push(line[start..].trim());
    sentences
}

/// Returns `false` for a line of code, a log or a stack trace.
fn is_prose(text: &str) -> bool {
    let outside_code = || text.split('`').step_by(2).flat_map(str::chars);
    let symbols = outside_code()
        .filter(|c| "{}[]<>=|\\$^*;".contains(*c))
        .count();
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    let first = text.split(' ').next().unwrap_or_default();
    let is_logged =
        first.matches(':').count() >= 2 && !first.contains("//") && !first.contains("::")
            || (first.starts_with('[')
                && !first.starts_with("[#")
                && first.contains(|c: char| c.is_ascii_digit()))
            || LOG_LEVELS.contains(&first.trim_matches(['[', ']', ':']))
            || text.starts_with("// ")
            || (first.starts_with('"') && first.ends_with("\":"))
            || text.starts_with("File \"")
            || text.starts_with("Traceback (")
            || (first == "at" && text.contains(':'));
    letters > 0
        && text.len() <= SENTENCE_BYTES
        && symbols * 12 < text.len().max(13)
        && letters * 3 >= text.chars().count()
        && !is_logged
        && !text.ends_with(['{', '}'])
        && !text.ends_with(");")
}
