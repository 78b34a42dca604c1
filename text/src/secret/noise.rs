//! Tells characters that a program drew at random from words and names in code.
//!
//! Each letter, and each step from one character to the next, is evidence for one or the other. The
//! weights are rough ratios of how often they come in the two, in tenths of a bit.

/// Evidence at which a text counts as random.
const ENOUGH: i32 = 40;
const SHORTEST: usize = 8;

/// Weights of `a` to `z`, from their frequencies in English.
#[rustfmt::skip]
const LETTERS: [i32; 26] = [
    -11, 12, 0, -1, -17, 8, 9, 0, -9, 35, 15, -1, 6, -8, -10, 5, 40, -7, -7, -12, 4, 18, 10, 25, 10, 40,
];

fn is_vowel(byte: u8) -> bool {
    b"aeiou".contains(&byte.to_ascii_lowercase())
}

fn of_step(from: u8, to: u8, has_both_cases: bool) -> i32 {
    let of_sound = match (is_vowel(from), is_vowel(to)) {
        (false, false) => 8,
        (false, true) => -14,
        (true, true) => 2,
        (true, false) => 0,
    };
    match (from, to) {
        (b'0'..=b'9', b'0'..=b'9') => -5,
        (b'0'..=b'9', _) | (_, b'0'..=b'9') => 18,
        _ if !has_both_cases => of_sound,
        (b'a'..=b'z', b'A'..=b'Z') => 16,
        (b'A'..=b'Z', b'A'..=b'Z') => of_sound + 12,
        _ => of_sound - 8,
    }
}

/// Returns whether `piece`, which is ASCII letters and digits, reads as no words.
pub fn is_noise(piece: &str) -> bool {
    let bytes = piece.as_bytes();
    if bytes.len() < SHORTEST || bytes.iter().all(|byte| *byte == bytes[0]) {
        return false;
    }
    let has = |class: fn(&u8) -> bool| bytes.iter().any(class);
    if bytes.iter().all(u8::is_ascii_hexdigit) {
        return has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    }
    let has_both_cases = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase);
    let letters = bytes.iter().filter(|byte| byte.is_ascii_alphabetic());
    let of_letters = letters.map(|byte| LETTERS[usize::from(byte.to_ascii_lowercase() - b'a')]);
    let of_steps = bytes
        .windows(2)
        .map(|pair| of_step(pair[0], pair[1], has_both_cases));
    of_letters.chain(of_steps).sum::<i32>() >= ENOUGH
}
