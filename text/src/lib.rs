//! Text handling that knows nothing of memory.
//!
//! [`clean`] makes a text safe to store or show, [`markdown`] finds a file's items, [`prose`] a
//! message's sentences, and [`terms`] the words to search it by. The rest compares and cuts text.
//!
//! ```
//! use memwit_text::{clean, terms};
//!
//! let stored = clean("Deploying needs DB_PASSWORD=hunter2-Xy9");
//! assert_eq!(stored, "Deploying needs DB_PASSWORD=[REDACTED]");
//!
//! let mut found = Vec::new();
//! terms::of_text("parseConfigs", &mut |term, _| found.push(term.to_owned()));
//! assert_eq!(found, ["pars", "config", "parseconfig"]);
//! ```

mod clean;
mod decode;
mod elision;
mod frame;
mod invisible;
mod likeness;
pub mod markdown;
mod policy;
mod private;
pub mod prose;
mod secret;
pub mod terms;
mod words;

pub use clean::{admit, as_written, clean, holds_secret};
pub use decode::{Decoded, decode, decode_piece, line_breaks};
pub use elision::{Elided, Original, elide};
pub use frame::{CONTEXT_CLOSE, CONTEXT_OPEN, HELD_BACK, LEDGER_OPEN, without_injected};
pub use invisible::without_controls;
pub use likeness::{Excerpt, Likeness, UNMARKED_CUT_CHARS, Words, comparable, holds_words};
pub use policy::{Alteration, begin_call, take_alterations};
pub use private::{private_spans, unclosed_private_line};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use unicode_segmentation::UnicodeSegmentation;
pub use words::{is_ideograph, is_unspaced, overlap, significant_words};
use xxhash_rust::xxh3::xxh3_64;

pub const ELLIPSIS: &str = "...";

/// Collapses each run of white space, line breaks included, to one space. A no-break or ideographic
/// space between two words is the writer's choice, and stays.
pub fn one_line(text: &str) -> String {
    let breaks = |c: char| {
        c.is_whitespace() && !matches!(c, '\u{a0}' | '\u{2007}' | '\u{202f}' | '\u{3000}')
    };
    joined(text.split(breaks).map(str::trim), text.len())
}

fn joined<'a>(words: impl Iterator<Item = &'a str>, bytes: usize) -> String {
    let mut line = String::with_capacity(bytes);
    for word in words.filter(|word| !word.is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    line
}

/// Returns whether `text` is printable ASCII words with single spaces between them, as most texts
/// are.
fn is_plain_line(text: &str) -> bool {
    let mut previous = b' ';
    for &byte in text.as_bytes() {
        if !matches!(byte, b' '..=b'~') || (byte == b' ' && previous == b' ') {
            return false;
        }
        previous = byte;
    }
    previous != b' '
}

/// Normalises `text`: two texts with the same result are the same memory. Case counts, since it
/// does in code.
pub fn normalise(text: &str) -> String {
    if is_plain_line(text) {
        return text.to_owned();
    }
    let line = joined(text.split_whitespace(), text.len());
    if line.is_ascii() || is_nfc_quick(line.chars()) == IsNormalized::Yes {
        line
    } else {
        line.nfc().collect()
    }
}

/// Like [`str::contains`], for many long parts that are mostly absent. That one takes longer to
/// prepare a part than to look for it.
pub fn contains(text: &str, part: &str) -> bool {
    let start = &part.as_bytes()[..part.len().min(16)];
    part.len() <= text.len()
        && memchr::memmem::find(text.as_bytes(), start).is_some()
        && text.contains(part)
}

/// Truncates to at most `chars` characters. The cut never parts a letter from its accent, or an
/// emoji.
pub fn cut(text: &str, chars: usize) -> &str {
    text.char_indices()
        .nth(chars)
        .map_or(text, |(end, _)| cut_bytes(text, end))
}

/// Truncates to at most `bytes` bytes, at the same boundaries as [`cut`].
pub fn cut_bytes(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let starts = text.grapheme_indices(true).map(|(start, _)| start);
    match starts.take_while(|&start| start <= bytes).last() {
        Some(end) if end > 0 => &text[..end],
        _ => &text[..text.floor_char_boundary(bytes)],
    }
}

/// Truncates to at most `chars` characters, the last three of them `...` if anything was cut.
pub fn shorten(text: &str, chars: usize) -> String {
    if cut(text, chars).len() == text.len() {
        return text.to_owned();
    }
    format!(
        "{}{ELLIPSIS}",
        cut(text, chars.saturating_sub(ELLIPSIS.len()))
    )
}

/// Works like [`shorten`], but at the end of a word if one is near.
pub fn shorten_at_word(text: &str, chars: usize) -> String {
    let short = shorten(text, chars);
    if short == text {
        return short;
    }
    let kept = short.len() - ELLIPSIS.len();
    let end = if text[kept..].starts_with(' ') {
        Some(kept)
    } else {
        text[..kept].rfind(' ')
    };
    match end {
        Some(end) if end * 4 >= kept * 3 => {
            format!(
                "{}{ELLIPSIS}",
                text[..end].trim_end_matches([',', ';', ':', ' '])
            )
        }
        _ => short,
    }
}

/// Quotes a caller's text for use in a message: shortened, and with no secret or escape.
pub fn quote(text: &str) -> String {
    format!("{:?}", shorten(&clean::redacted(cut(text, 400)), 60))
}

/// Finds the known word that `typed` was probably meant to be.
pub fn likely<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known
        .into_iter()
        .map(|word| (strsim::jaro_winkler(typed, word), word));
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, word)| word)
}

/// Hashes several texts together into a short, stable name.
pub fn digest(parts: &[&str]) -> String {
    format!("{:016x}", xxh3_64(normalise(&parts.join("\0")).as_bytes()))
}
