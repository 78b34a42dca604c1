//! Characters that a person does not see, but a terminal or a model acts on.

use std::borrow::Cow;

use super::words::{is_ideograph, is_unspaced};

const JOINER: char = '\u{200d}';
const BLACK_FLAG: char = '\u{1f3f4}';
/// The only flags that Unicode recommends spelling with tag characters.
const TAGGED_FLAGS: [&str; 3] = ["gbeng\x7f", "gbsct\x7f", "gbwls\x7f"];

fn is_control(c: char) -> bool {
    // The ranges break lines or reorder text on screen.
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{e0001}')
}

/// Removes terminal escapes and control characters, and turns every kind of line break into LF.
pub fn without_controls(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return text.into();
    }
    let text = text.replace("\r\n", "\n");
    // Strip line by line, so that an escape that is never closed takes no more than its own line.
    let lines = text.split(['\n', '\r', '\x0b', '\x0c', '\u{85}', '\u{2028}', '\u{2029}']);
    let plain = |line| {
        anstream::adapter::strip_str(line)
            .to_string()
            .replace(is_control, "")
    };
    lines.map(plain).collect::<Vec<_>>().join("\n").into()
}

/// Returns whether `c` is a default ignorable code point of Unicode, or an annotation mark.
#[rustfmt::skip]
fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{206f}' | '\u{3164}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}'
        | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}'
    )
}

fn is_symbol(c: char) -> bool {
    matches!(c, '©' | '®' | '\u{203c}'..='\u{3299}' | '\u{1f000}'..='\u{1faff}') && !is_invisible(c)
}

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
        && !is_invisible(c)
}

/// Returns whether the script of `c` spells with joiners, as Persian and those of India do.
fn takes_joiners(c: char) -> bool {
    let is_asian = matches!(c, '\u{900}'..='\u{109f}' | '\u{1780}'..='\u{18af}');
    is_right_to_left(c) || (is_asian && !is_invisible(c))
}

/// Returns whether the invisible `c` shapes the writing around it. `before` is the last character
/// that was kept, so a run of them, which could spell a message, never stays.
fn is_needed(c: char, before: char, after: char, has_right_to_left: bool) -> bool {
    match c {
        JOINER if is_symbol(after) && (is_symbol(before) || before == '\u{fe0f}') => true,
        _ if is_invisible(before) => false,
        '\u{200c}' | JOINER => takes_joiners(before) || takes_joiners(after),
        // Thai, Lao, Burmese and Khmer mark the ends of words with it.
        '\u{200b}' => [before, after]
            .iter()
            .all(|&c| is_unspaced(c) && c < '\u{1800}'),
        '\u{200e}' | '\u{200f}' | '\u{61c}' => has_right_to_left,
        '\u{fe0e}' | '\u{fe0f}' => is_symbol(before) || after == '\u{20e3}',
        '\u{fe00}'..='\u{fe02}' | '\u{e0100}'..='\u{e011f}' => is_ideograph(before),
        '\u{180b}'..='\u{180f}' => matches!(before, '\u{1820}'..='\u{18af}'),
        _ => false,
    }
}

/// Measures, in bytes, the tag characters that turn a black flag into a country's flag.
fn flag_length(rest: &str) -> Option<usize> {
    let spells = |flag: &&&str| {
        let tags = flag.bytes().map(|byte| 0xe0000 + u32::from(byte));
        rest.chars().take(flag.len()).map(u32::from).eq(tags)
    };
    TAGGED_FLAGS.iter().find(spells).map(|flag| flag.len() * 4)
}

/// Removes the invisible characters that no emoji or script needs where they stand. Borrows if
/// there are none.
pub fn without_invisibles(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(is_invisible) {
        return text.into();
    }
    let has_right_to_left = text.contains(is_right_to_left);
    let mut kept = String::with_capacity(text.len());
    let mut rest = text.chars();
    while let Some(c) = rest.next() {
        let before = kept.chars().next_back().unwrap_or(' ');
        let after = rest.clone().next().unwrap_or(' ');
        if !is_invisible(c) || is_needed(c, before, after, has_right_to_left) {
            kept.push(c);
        }
        if let Some(length) = flag_length(rest.as_str()).filter(|_| c == BLACK_FLAG) {
            let (tags, later) = rest.as_str().split_at(length);
            kept.push_str(tags);
            rest = later.chars();
        }
    }
    if kept.len() == text.len() {
        return text.into();
    }
    kept.into()
}
