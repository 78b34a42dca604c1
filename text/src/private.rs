//! The one reading of `<private>`, for events and files alike.

use std::borrow::Cow;
use std::ops::Range;

use super::policy::Alteration;

/// The note left where an unclosed tag took the rest of a text, since nobody sees a hook's
/// warnings.
const CUT: &str = "[the rest was left out: unclosed private tag]";

/// Words that make an unclosed tag after them a mere mention. [`AFTER_MENTION`] does the same for a
/// tag before them.
const BEFORE_MENTION: [&str; 6] = ["the", "a", "an", "unclosed", "literal", "word"];
#[rustfmt::skip]
const AFTER_MENTION: [&str; 12] = [
    "tag", "tags", "marker", "markers", "span", "spans", "block", "blocks", "section", "sections",
    "element", "keyword",
];

/// The result of parsing a text's tags.
#[derive(Default)]
struct Reading {
    /// The outermost closed spans, with their tags.
    closed: Vec<Range<usize>>,
    /// The tags that are never closed and only talked about.
    mentions: Vec<Range<usize>>,
    /// Offset of the first unclosed tag that is not a mention. Everything after it is private.
    unclosed: Option<usize>,
}

/// Reads the tag at `at`, in any case and with any spaces and attributes. Returns its end, and
/// whether it is a closing tag.
fn tag_at(text: &[u8], at: usize) -> Option<(usize, bool)> {
    const NAME: &[u8] = b"private";
    const LONGEST: usize = 200;
    let inside = text[at + 1..text.len().min(at + LONGEST)].trim_ascii_start();
    let after_slash = inside.strip_prefix(b"/");
    let (name, rest) = after_slash
        .unwrap_or(inside)
        .trim_ascii_start()
        .split_at_checked(NAME.len())?;
    if !name.eq_ignore_ascii_case(NAME) {
        return None;
    }
    let more =
        &rest[..memchr::memchr3(b'>', b'<', b'\n', rest).filter(|&end| rest[end] == b'>')?];
    // `<private key>` is a placeholder, and `<private-notes>` another tag.
    let is_attribute = more.starts_with(b" ") && more.contains(&b'=') && !more.ends_with(b"/");
    let end = text.len().min(at + LONGEST) - rest.len() + more.len() + 1;
    (more.trim_ascii().is_empty() || is_attribute).then_some((end, after_slash.is_some()))
}

/// A tag between two pieces of code has a backtick on each side too, but is in neither.
fn is_in_backticks(text: &[u8], tag: &Range<usize>) -> bool {
    const REACH: usize = 2_000;
    let line = text[..tag.start]
        .iter()
        .rev()
        .take(REACH)
        .take_while(|&&byte| byte != b'\n');
    text[..tag.start].ends_with(b"`")
        && text[tag.end..].starts_with(b"`")
        && line.filter(|&&byte| byte == b'`').count() % 2 == 1
}

fn is_mention(text: &[u8], tag: &Range<usize>) -> bool {
    let before = &text[..tag.start];
    let after = &text[tag.end..];
    let is_among = |word: Option<&[u8]>, words: &[&str]| {
        word.is_some_and(|word| {
            words
                .iter()
                .any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
        })
    };
    let is_break = |byte: &u8| !byte.is_ascii_alphabetic();
    let previous = before
        .strip_suffix(b" ")
        .and_then(|line| line.rsplit(is_break).next());
    let next = after
        .strip_prefix(b" ")
        .and_then(|line| line.split(is_break).next());
    let stands_alone = after.first().is_none_or(|byte| b" .,;".contains(byte));
    let is_quoted = before
        .last()
        .is_some_and(|mark| b"\"'".contains(mark) && after.first() == Some(mark));
    is_quoted
        || (stands_alone && is_among(previous, &BEFORE_MENTION))
        || is_among(next, &AFTER_MENTION)
}

impl Reading {
    fn of(text: &[u8]) -> Self {
        let mut reading = Self::default();
        let mut open: Vec<Range<usize>> = Vec::new();
        for at in memchr::memchr_iter(b'<', text) {
            match tag_at(text, at) {
                Some((end, false)) if !is_in_backticks(text, &(at..end)) => open.push(at..end),
                Some((end, true)) if !is_in_backticks(text, &(at..end)) => {
                    let Some(tag) = open.pop() else { continue };
                    while reading
                        .closed
                        .pop_if(|inner| inner.start > tag.start)
                        .is_some()
                    {}
                    reading.closed.push(tag.start..end);
                }
                _ => {}
            }
        }
        let mentions = open.iter().take_while(|tag| is_mention(text, tag)).count();
        reading.unclosed = open.get(mentions).map(|tag| tag.start);
        let end = reading.unclosed.unwrap_or(text.len());
        reading.closed.retain(|span| span.start < end);
        open.truncate(mentions);
        reading.mentions = open;
        reading
    }
}

/// Finds each `<private>` span with its tags, in any case and nesting. One that is never closed
/// runs to the end, since in doubt it is private, unless its sentence only mentions the tag.
pub fn private_spans(text: &[u8]) -> Vec<Range<usize>> {
    let Reading {
        mut closed,
        unclosed,
        ..
    } = Reading::of(text);
    closed.extend(unclosed.map(|start| start..text.len()));
    closed
}

/// Finds the line, counted from 1, of the unclosed tag that makes the rest of `text` private.
pub fn unclosed_private_line(text: &str) -> Option<usize> {
    let start = Reading::of(text.as_bytes()).unclosed?;
    Some(text[..start].matches('\n').count() + 1)
}

/// Removes the private spans from `text`. A mention goes into backticks, so that a closing tag
/// further down in the file that it is stored in cannot make a span of it.
pub(super) fn without_private<'t>(text: &'t str, note: &mut dyn FnMut(Alteration)) -> Cow<'t, str> {
    let reading = Reading::of(text.as_bytes());
    if !reading.closed.is_empty() {
        note(Alteration::Private);
    }
    if let Some(start) = reading.unclosed {
        note(Alteration::Unclosed);
        let mut kept = without_spans(&text[..start], &reading.closed);
        if !kept.trim().is_empty() {
            keep(&mut kept, CUT);
        }
        return kept.into();
    }
    if !reading.closed.is_empty() {
        return without_spans(text, &reading.closed).into();
    }
    if reading.mentions.is_empty() {
        return text.into();
    }
    note(Alteration::Mention);
    let mut kept = String::new();
    let mut from = 0;
    for tag in reading.mentions {
        kept.extend([&text[from..tag.start], "`", &text[tag.clone()], "`"]);
        from = tag.end;
    }
    (kept + &text[from..]).into()
}

pub(super) fn without_spans(text: &str, spans: &[Range<usize>]) -> String {
    let mut kept = String::new();
    let mut from = 0;
    for span in spans {
        keep(&mut kept, &text[from..span.start]);
        from = span.end;
    }
    keep(&mut kept, &text[from..]);
    kept
}

/// Joins what was around a removed span with white space, so that the halves cannot form a tag.
fn keep(kept: &mut String, more: &str) {
    if !kept.is_empty() && !kept.ends_with('\n') {
        kept.truncate(kept.trim_end_matches(' ').len());
        if !more.starts_with(char::is_whitespace) {
            kept.push(' ');
        }
    }
    kept.push_str(more);
}
