//! Text as search terms. Items and queries both go through here, so a change voids every
//! stored index.

pub mod english;
pub mod grammar;
pub mod languages;

use std::borrow::Cow;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{is_ideograph, is_unspaced};

/// A longer word is data, not language: it is cut, and not taken apart.
const WORD_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TermKind {
    Word,
    /// Searched for only if the query has nothing else.
    Common,
    /// An identifier whose parts are terms too.
    Compound,
    /// An ideograph among three or more characters, which may be a word by itself.
    Ideograph,
    /// Any other character of a script without spaces. Only a query of that one character finds it.
    Character,
}

/// Splits `text` at spaces and punctuation, yielding each run with its offset.
pub fn runs(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let mut start = at;
        while let Some(&byte) = bytes.get(at) {
            if byte.is_ascii_alphanumeric() {
                at += 1;
                continue;
            }
            let (inside, length) = match byte {
                b' ' => (false, 1),
                0..0x80 => (joins(&bytes[start..at], &bytes[at..]), 1),
                _ => text[at..]
                    .chars()
                    .next()
                    .map_or((false, 1), |c| (is_searchable(c), c.len_utf8())),
            };
            if !inside && start < at {
                break;
            }
            at += length;
            if !inside {
                start = at;
            }
        }
        (start < at).then(|| (start, &text[start..at]))
    })
}

/// Whether the punctuation that `rest` starts with continues a name: `a_b`, `1.2`, `C++` or `C#`.
fn joins(before: &[u8], rest: &[u8]) -> bool {
    match (before, rest) {
        (_, [b'_', ..]) | ([.., b'0'..=b'9'], [b'.', b'0'..=b'9', ..]) => true,
        ([b'c' | b'C'], [b'+', b'+', ..]) | ([b'c' | b'C', b'+'], [b'+', ..]) => true,
        ([b'c' | b'C' | b'f' | b'F'], [b'#', after @ ..]) => {
            !after.first().is_some_and(u8::is_ascii_alphanumeric)
        }
        _ => false,
    }
}

fn is_searchable(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c) || is_ignored(c) || is_emoji(c)
}

/// Accents, optional vowel signs, and marks that only steer typesetting.
fn is_ignored(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{5c1}'..='\u{5c2}' | '\u{64b}'..='\u{65f}')
        || matches!(
            c,
            '\u{ad}' | '\u{640}' | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}'
        )
}

fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')
}

/// Strips accents, ligatures and width variants. Case stays, since it divides identifiers.
fn unaccented(text: &str) -> Cow<'_, str> {
    let is_plain =
        |c: char| matches!(c, '\0'..='~' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}');
    if text.chars().all(is_plain) {
        text.into()
    } else {
        // In Cyrillic the breve makes a letter of its own, which many endings have.
        let keeps_breve = text.contains(languages::is_cyrillic);
        let stays = |&c: &char| !is_ignored(c) || (keeps_breve && c == '\u{306}');
        text.nfkd().filter(stays).nfc().collect()
    }
}

fn lower(word: &str) -> String {
    let mut lower = String::with_capacity(word.len());
    for c in word.chars().flat_map(char::to_lowercase) {
        match c {
            'ß' => lower.push_str("ss"),
            'æ' => lower.push_str("ae"),
            'œ' => lower.push_str("oe"),
            'ø' => lower.push('o'),
            'ł' => lower.push('l'),
            'đ' => lower.push('d'),
            'ı' => lower.push('i'),
            'ς' => lower.push('σ'),
            c => lower.push(c),
        }
    }
    lower
}

/// Returns the words of `text`, unaccented and in lower case, with a space before and after each.
pub fn wording(text: &str) -> String {
    let mut wording = String::from(" ");
    for word in runs(text)
        .flat_map(|(_, run)| run.split('_'))
        .filter(|word| !word.is_empty())
    {
        wording.push_str(&lower(&unaccented(word)));
        wording.push(' ');
    }
    wording
}

/// Stems a word in a language of the Latin script, into the form that terms have.
pub fn stem_in(language: languages::Language, word: &str) -> Option<String> {
    let stem = language.stem(&word.nfc().collect::<String>())?;
    Some(lower(&unaccented(&stem)))
}

pub fn of_text(text: &str, each: &mut dyn FnMut(&str, TermKind)) {
    runs(text).for_each(|(_, run)| of_run(run, each));
}

pub fn of_run(run: &str, each: &mut dyn FnMut(&str, TermKind)) {
    let run = unaccented(run);
    let class = |c: char| (is_unspaced(c), is_emoji(c), c.is_whitespace());
    let mut rest = &*run;
    while let Some(first) = rest.chars().next() {
        let (piece, after) = rest.split_at(
            rest.find(|c| class(c) != class(first))
                .unwrap_or(rest.len()),
        );
        match class(first) {
            (true, ..) => of_unspaced(piece, each),
            (_, true, _) => piece
                .chars()
                .for_each(|c| each(c.encode_utf8(&mut [0; 4]), TermKind::Word)),
            (.., true) => {}
            _ => of_identifier(piece, each),
        }
        rest = after;
    }
}

/// With no dictionary to find the words, every pair of characters stands for one.
fn of_unspaced(text: &str, each: &mut dyn FnMut(&str, TermKind)) {
    let count = text.chars().take(3).count();
    let mut previous = None;
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        if let Some(start) = previous.replace(at) {
            each(&text[start..end], TermKind::Word);
        }
        let sort = match count {
            1 => TermKind::Word,
            3 if is_ideograph(c) => TermKind::Ideograph,
            _ => TermKind::Character,
        };
        each(&text[at..end], sort);
    }
}

/// `parseConfig` and `parse_config` both give `parse`, `config` and `parseconfig`.
fn of_identifier(name: &str, each: &mut dyn FnMut(&str, TermKind)) {
    let mut word = |word: &str, sort| {
        let word = lower(word);
        let word = &word[..word.floor_char_boundary(WORD_BYTES)];
        if english::is_common(word) {
            each(word, TermKind::Common)
        } else {
            each(&languages::stem(word), sort)
        }
    };
    let pieces = name.split(['_', '.']).filter(|piece| !piece.is_empty());
    let parts: Vec<&str> = pieces.flat_map(parts).collect();
    parts.iter().for_each(|part| word(part, TermKind::Word));
    if parts.len() > 1 {
        word(&name.replace('_', ""), TermKind::Compound);
    }
}

/// Parts `HTTPServer2` before `Server` and `2`. A hash, whose letters and digits alternate, stays
/// whole.
fn parts(piece: &str) -> Vec<&str> {
    if piece.len() > WORD_BYTES
        || piece.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
            && !piece.starts_with(char::is_numeric)
    {
        return vec![piece];
    }
    let chars: Vec<(usize, char)> = piece.char_indices().collect();
    let mut starts = vec![0];
    let mut alternations = 0;
    for place in 1..chars.len() {
        let (_, before) = chars[place - 1];
        let (at, c) = chars[place];
        let alternates = before.is_ascii_digit() != c.is_ascii_digit();
        // The `s` of `URLs` is a plural, not the rest of a word `Ls`.
        let opens_word = match chars[place + 1..] {
            [] | [(_, 's')] => false,
            [(_, next), ..] => next.is_lowercase(),
        };
        alternations += usize::from(alternates);
        if alternates || c.is_uppercase() && (before.is_lowercase() || opens_word) {
            starts.push(at);
        }
    }
    if alternations > 2 {
        return vec![piece];
    }
    starts.push(piece.len());
    starts
        .windows(2)
        .map(|part| &piece[part[0]..part[1]])
        .collect()
}

/// A map keyed by words, with a faster hash than the standard one.
pub type WordMap<K, V> = HashMap<K, V, foldhash::fast::FixedState>;
