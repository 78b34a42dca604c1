//! Payment cards: a number by its issuer, length and check digit, and the code that follows it.

use std::ops::{Range, RangeInclusive};

use super::scan::{is_among, is_word, run, within_reach};
use super::{Rule, Secret};

/// Each issuer's first four digits, and the lengths of its numbers.
const ISSUERS: &[(RangeInclusive<u32>, &[usize])] = &[
    (4000..=4999, &[16, 19]),     // Visa
    (5100..=5599, &[16]),         // Mastercard
    (2221..=2720, &[16]),         // Mastercard
    (2200..=2204, &[16]),         // Mir
    (3400..=3499, &[15]),         // American Express
    (3700..=3799, &[15]),         // American Express
    (3528..=3589, &[16]),         // JCB
    (3000..=3059, &[14, 16]),     // Diners Club
    (3600..=3699, &[14, 16]),     // Diners Club
    (3800..=3999, &[14, 16]),     // Diners Club
    (6000..=6999, &[16, 18, 19]), // Discover, UnionPay, Maestro, RuPay
];
const MOST_DIGITS: usize = 19;
/// The last word of what people call the code.
const CODES: &[&str] = &["cvv", "cvv2", "cvc", "cvc2", "csc", "cid", "code", "pin"];

pub fn find(text: &str) -> Vec<Secret> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(skipped) = bytes[at..].iter().position(u8::is_ascii_digit) {
        let start = at + skipped;
        at = start + run(text, start, |byte| byte.is_ascii_digit());
        // A fraction, or a part of a name or a path, is no card.
        let is_joined = match bytes[..start] {
            [.., digit, b'.'] => digit.is_ascii_digit(),
            [.., before] => is_word(before) || before == b'/',
            [] => false,
        };
        if let Some(end) = number_end(text, start).filter(|_| !is_joined) {
            found.push(Rule::Card.at(start..end));
            found.extend(code_after(text, end).map(|code| Rule::Card.at(code)));
            at = end;
        }
    }
    found
}

/// Finds the end of the card number at `start`, which may be written whole or in groups.
fn number_end(text: &str, start: usize) -> Option<usize> {
    let mut digits = Vec::new();
    let mut at = start;
    loop {
        let group = run(text, at, |byte| byte.is_ascii_digit());
        if group < if digits.is_empty() { 4 } else { 2 } || digits.len() + group > MOST_DIGITS {
            return None;
        }
        digits.extend(
            text[at..at + group]
                .bytes()
                .map(|digit| u32::from(digit - b'0')),
        );
        at += group;
        let goes_on = match text.as_bytes()[at..] {
            [b'.' | b'-', next, ..] => next.is_ascii_alphanumeric(),
            [next, ..] => next.is_ascii_alphabetic() || next == b'_',
            [] => false,
        };
        if !goes_on && is_card(&digits) {
            return Some(at);
        }
        let gap = text[at..]
            .chars()
            .next()
            .filter(|gap| matches!(gap, ' ' | '-' | '\u{a0}'));
        at += gap?.len_utf8();
    }
}

fn is_card(digits: &[u32]) -> bool {
    let first = digits[..4]
        .iter()
        .fold(0, |number, digit| 10 * number + digit);
    let is_issued = ISSUERS
        .iter()
        .any(|(range, lengths)| range.contains(&first) && lengths.contains(&digits.len()));
    // The Luhn check: every second digit from the right counts double, by its own digit sum.
    let weighed = |(place, digit): (usize, &u32)| match place % 2 {
        0 => *digit,
        _ => digit * 2 % 10 + digit / 5,
    };
    is_issued && digits.iter().rev().enumerate().map(weighed).sum::<u32>() % 10 == 0
}

fn code_after(text: &str, end: usize) -> Option<Range<usize>> {
    let near = &within_reach(text, end)[end..];
    let words = near
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let is_code =
        |word: &&str| matches!(word.len(), 3 | 4) && word.bytes().all(|byte| byte.is_ascii_digit());
    let after_name = words.skip_while(|word| !is_among(word, CODES));
    after_name
        .take(3)
        .find(is_code)
        .map(|code| super::scan::place(text, code))
}
