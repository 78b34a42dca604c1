//! Text as one list item, and back.

use crate::one_line;

/// Puts `text` on one line, escaped so that it cannot start a block of its own.
pub fn inline(text: &str) -> String {
    let mut line = one_line(text);
    if let Some(at) = opener(&line) {
        line.insert(at, '\\');
    }
    line
}

/// Formats `text` as a list item, with its line ending.
pub fn bullet(text: &str) -> String {
    format!("- {}\n", inline(text))
}

/// Finds the character that would make `line` more than a paragraph, or would read as the escape of
/// one.
fn opener(line: &str) -> Option<usize> {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let rest = line[digits..].trim_start_matches('\\');
    let opens = if digits > 0 {
        rest.strip_prefix(['.', ')'])
            .is_some_and(|after| after.is_empty() || after.starts_with(' '))
    } else {
        let only = |mark: char| rest.chars().all(|c| c == mark || c == ' ');
        let after_hashes = rest.trim_start_matches('#');
        strip_marker(rest).is_some_and(|_| !rest.starts_with(|c: char| c.is_ascii_digit()))
            || ["##", ">", "<", "```", "~~~", "|||||||"]
                .iter()
                .any(|start| rest.starts_with(start))
            || (rest.starts_with('#') && (after_hashes.is_empty() || after_hashes.starts_with(' ')))
            || (rest.starts_with('[') && rest.contains("]:"))
            || (!rest.is_empty() && ['-', '+', '*', '_', '='].into_iter().any(only))
    };
    opens.then_some(digits)
}

pub(super) fn unescape(text: &str) -> String {
    match opener(text) {
        Some(at) if text[at..].starts_with('\\') => format!("{}{}", &text[..at], &text[at + 1..]),
        _ => text.to_owned(),
    }
}

/// Returns what follows the list marker, if `line` starts with one.
pub fn strip_marker(line: &str) -> Option<&str> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - after_digits.len() {
        0 => line.strip_prefix(['-', '*', '+', '•', '◦', '▪'])?,
        1..=9 => after_digits.strip_prefix(['.', ')'])?,
        _ => return None,
    };
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim_start())
}
