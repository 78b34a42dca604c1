//! Whether a value looks like a secret.

use super::noise::is_noise;
use super::rules::{CUE_ENDINGS, CUES, Look, NOT_VALUES, STAND_INS, TERMS};
use super::scan::{is_among, parts, run};

pub fn has_look(value: &str, look: Look) -> bool {
    if is_placeholder(value) {
        return false;
    }
    let is_one_word = value.bytes().all(|byte| byte.is_ascii_graphic());
    match look {
        Look::Anything => true,
        _ if !is_one_word || is_address(value) => false,
        Look::Chosen => is_chosen(value) || is_mixed(value) || is_random(value),
        Look::Mixed => is_mixed(value) || is_random(value),
        Look::Random(least) => value.len() >= least && is_random(value),
        Look::Unexplained(least) => value.len() >= least && is_random(value) && !is_id(value),
    }
}

fn pieces(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| !c.is_ascii_alphanumeric())
}

fn has(value: &str, class: fn(&u8) -> bool) -> bool {
    value.as_bytes().iter().any(class)
}

fn is_hex(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_uuid(value: &str) -> bool {
    let lengths = value.split('-').map(str::len);
    lengths.eq([8, 4, 4, 4, 12]) && value.split('-').all(is_hex)
}

/// Returns whether a part of a name can be pronounced.
fn is_wordlike(part: &str) -> bool {
    let is_vowel = |c: char| "aeiouyAEIOUY".contains(c);
    part.len() >= 3
        && part.contains(is_vowel)
        && part.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

/// Returns whether `value` looks generated: a UUID, or with a stretch of letters and digits that
/// reads as no words.
pub fn is_random(value: &str) -> bool {
    let is_telling = |piece: &str| is_noise(piece) && !is_term(piece);
    is_uuid(value) || pieces(value).any(is_telling)
}

/// Returns whether `piece` is a technical term with a number, such as `PBKDF2` or `secp256k1`.
fn is_term(piece: &str) -> bool {
    let letters = run(piece, 0, |byte| byte.is_ascii_alphabetic());
    let rest = piece.len() - letters - run(piece, letters, |byte| byte.is_ascii_digit());
    is_among(&piece[..letters], TERMS) && (rest <= 2 || (letters >= 3 && piece.len() <= 16))
}

/// Returns whether `value` mixes letters with digits or symbols: `hunter22`, `S3cr3t!`.
fn is_mixed(value: &str) -> bool {
    let is_mixed_piece = |piece: &str| {
        // A name in code has its digits between words: `oauth2Client`.
        let is_name = parts(piece).filter(|part| is_wordlike(part)).count() >= 2
            && !piece.ends_with(|c: char| c.is_ascii_digit());
        let is_measure =
            piece.starts_with(|c: char| c.is_ascii_digit()) && parts(piece).count() == 2;
        let is_shade = parts(piece).count() == 2
            && parts(piece).last().is_some_and(|number| {
                number.len() == 3 && (number.ends_with("00") || number.ends_with("50"))
            });
        piece.len() >= 6
            && has(piece, u8::is_ascii_digit)
            && has(piece, u8::is_ascii_alphabetic)
            && !(is_term(piece) || is_name || is_measure || is_shade)
    };
    let inner = value
        .trim_start_matches(['&', '*', '@', '#'])
        .trim_end_matches(['!', '?', '*']);
    let has_symbol = inner.contains(|c| "!@#$%^&*?".contains(c));
    let is_varied = has(value, u8::is_ascii_alphabetic)
        && (has(value, u8::is_ascii_digit) || has(value, u8::is_ascii_uppercase));
    pieces(value).any(is_mixed_piece) || (value.len() >= 8 && has_symbol && is_varied)
}

/// Returns whether `value` is a password of a kind that no program makes: `48151623`, `Winter-2025`
/// or `plum-ladder-violet`.
fn is_chosen(value: &str) -> bool {
    let is_number = |piece: &str| piece.bytes().all(|byte| byte.is_ascii_digit());
    let is_noun = |piece: &str| is_wordlike(piece) && !piece.ends_with("ed");
    match value.split('-').collect::<Vec<_>>()[..] {
        [number] => number.len() >= 6 && is_number(number),
        [word, number] => {
            let is_capitalised = word.starts_with(|c: char| c.is_ascii_uppercase())
                && word.ends_with(|c: char| c.is_ascii_lowercase());
            is_capitalised && is_wordlike(word) && is_number(number.trim_end_matches('!'))
        }
        ref words => value.len() >= 16 && words.iter().all(|word| is_noun(word)),
    }
}

/// Returns whether `value` is a hash, a UUID, or an ID such as `cus_…` or `sha512-…`.
fn is_id(value: &str) -> bool {
    let prefix = run(value, 0, |byte| byte.is_ascii_lowercase());
    let is_hash = |piece: &str| is_hex(piece) && piece.len() >= 7 && piece.len() != 32;
    pieces(value).any(is_hash)
        || (prefix >= 3 && value[prefix..].starts_with(['_', '-', ':', '=', '/']))
        || value.starts_with("sha")
        || value.contains(['(', '"', '.'])
}

/// Returns whether `value` is a URL, a file, a mail address or a name with dots, as in code.
fn is_address(value: &str) -> bool {
    let is_plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphabetic())
            && !is_random(part)
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte))
    };
    let is_folders = value.contains('/')
        && value
            .split('/')
            .filter(|part| is_wordlike(part) && !is_random(part))
            .count()
            >= 2
        && !value.contains(['+', '='])
        && !value
            .split('/')
            .any(|part| part.len() >= 12 && !is_hex(part) && is_random(part));
    value.contains("://")
        || value.contains("::")
        || is_folders
        || value
            .rsplit_once('.')
            .is_some_and(|(_, last)| is_plain(last))
}

/// Returns whether `value` is a variable, a path, a mask or a type, which at most points at a
/// secret.
fn is_placeholder(value: &str) -> bool {
    let is_variable = value.strip_prefix(['$', '%']).is_some_and(|name| {
        let name = name.trim_end_matches('%');
        let is_shouted = name.contains('_') && !has(name, u8::is_ascii_lowercase);
        name.starts_with(['{', '(']) || is_shouted || is_name(name)
    });
    let is_path = ["/", "./", "../", "~/"]
        .iter()
        .any(|start| value.starts_with(start))
        && !value.contains(['+', '='])
        && value
            .split('/')
            .all(|part| part.len() < 16 || !is_random(part));
    let is_mask = ["[REDACTED", "<", "{", "***", "process.env", "os.environ"]
        .iter()
        .any(|start| value.starts_with(start))
        || ["...", "…", "xxxx", "XXXX"]
            .iter()
            .any(|gap| value.contains(gap));
    let is_telling = |part: &str| {
        let mut cues = CUES.iter().chain(CUE_ENDINGS);
        is_among(part, STAND_INS) || cues.any(|(_, words)| is_among(part, words))
    };
    let is_joined_in_code = (value.starts_with([' ', '+', ',', ')', ':', '\\'])
        || value.starts_with("%s"))
        && !is_random(value);
    let is_figure = ["#", "0x"].iter().any(|start| {
        value
            .strip_prefix(start)
            .is_some_and(|digits| digits.len() <= 8 && is_hex(digits))
    });
    value.len() < 3
        || is_joined_in_code
        || is_figure
        || is_variable
        || is_path
        || (value.starts_with('-') && is_name(value))
        || is_mask
        || is_among(value, NOT_VALUES)
        || (is_name(value) && parts(value).any(is_telling))
}

/// Returns whether `value` is words and nothing else, as most names in code are.
fn is_name(value: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphabetic() || b"_-.: ".contains(&byte);
    value.bytes().all(is_allowed) && !is_random(value)
}
