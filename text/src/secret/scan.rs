//! Bounded looks around a place in a text.

use std::ops::Range;

/// Bytes that a rule may look ahead or back from its word, until it has found a secret.
pub const REACH: usize = 240;

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// Counts the bytes from `from` on that `keep` accepts.
pub fn run(text: &str, from: usize, keep: impl Fn(u8) -> bool) -> usize {
    let rest = text.as_bytes()[from..].iter();
    rest.take_while(|&&byte| keep(byte)).count()
}

/// Cuts `text` off [`REACH`] bytes after `at`. The start is kept, so that offsets stay valid.
pub fn within_reach(text: &str, at: usize) -> &str {
    &text[..text.floor_char_boundary(at + REACH)]
}

/// Returns the part of the line before `at` that is within [`REACH`].
pub fn line_before(text: &str, at: usize) -> &str {
    let before = &text[text.ceil_char_boundary(at.saturating_sub(REACH))..at];
    before.rsplit('\n').next().unwrap_or_default()
}

/// Returns the byte range of `part`, which must be a slice of `text`.
pub fn place(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Returns the byte range of `value`, a slice of `text`, extended to its real end if the reach cut
/// it short.
pub fn whole(text: &str, near: &str, value: &str) -> Range<usize> {
    let mut range = place(text, value);
    if near.len() < text.len() && near.len() - range.end <= 2 {
        range.end += run(text, range.end, |byte| {
            byte.is_ascii_graphic() && !b"\"'`,;\\".contains(&byte)
        });
    }
    range
}

pub fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}

pub fn ends_with(text: &str, ending: &str) -> bool {
    let start = text.len().checked_sub(ending.len());
    start.is_some_and(|start| text.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes()))
}

/// Returns what is in the quotes that `text` starts with, to the end of the line at most.
pub fn quoted(text: &str) -> Option<&str> {
    let text = text.trim_start_matches('\\');
    let mark = text.chars().next().filter(|mark| "\"'`".contains(*mark))?;
    let inside = text[1..].split([mark, '\n']).next()?;
    Some(inside.trim_end_matches('\\'))
}

/// Splits a name into words: `dbPass_2` has `db`, `Pass` and `2`, and `APIKey` has `API` and `Key`.
pub fn parts(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = &rest[run(rest, 0, |byte| !byte.is_ascii_alphanumeric())..];
        let capitals = run(rest, 0, |byte| byte.is_ascii_uppercase());
        let small = run(rest, capitals, |byte| byte.is_ascii_lowercase());
        let length = match (capitals, small) {
            (0, 0) => run(rest, 0, |byte| byte.is_ascii_digit()),
            (2.., 1..) => capitals - 1,
            _ => capitals + small,
        };
        let part;
        (part, rest) = rest.split_at(length);
        (length > 0).then_some(part)
    })
}
