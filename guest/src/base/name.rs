//! Names of sessions, agents and users, and the file names that stand for them.

use std::fmt::Write;

use unicode_normalization::UnicodeNormalization;

use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::text::{digest, quote};

const STEM_BYTES: usize = 200;

/// A validated name, and the file stem that stands for it. Two different names never share a stem,
/// even on a file system that ignores case, and the stem gives the name back.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    text: String,
    stem: String,
}

impl Name {
    /// Validates `name`. `role` is `session`, `agent` or `user`, for the error message.
    pub fn new(role: &str, name: &str) -> Result<Self> {
        let text: String = name.trim().nfc().collect();
        let fault = if text.is_empty() {
            "is empty"
        } else if text.contains(['/', '\\']) || text.chars().all(|c| c == '.') {
            "looks like a path"
        } else if text.chars().any(char::is_control) {
            "holds a control character"
        } else if text.chars().count() > limits::NAME_CHARS {
            "is too long"
        } else {
            let stem = encode(&text);
            if stem.len() <= STEM_BYTES {
                return Ok(Self { text, stem });
            }
            "is too long"
        };
        Err(Error::input(format!(
            "the {role} name {} {fault}; use a short name with no slash, such as \"code-reviewer\"",
            quote(name)
        )))
    }

    /// Takes a whole path as one name, slashes included. Returns `None` if it is too long.
    pub fn of_path(path: &str) -> Option<Self> {
        let stem = encode(path);
        let fits = path.chars().count() <= limits::NAME_CHARS && stem.len() <= STEM_BYTES;
        fits.then(|| Self {
            text: path.to_owned(),
            stem,
        })
    }

    /// Recovers the name that a file stem stands for. A stem that a person chose, and memwit would
    /// not have, is its own name.
    pub fn from_stem(stem: &str) -> Self {
        let text = decode(stem)
            .filter(|text| encode(text) == stem)
            .unwrap_or_else(|| stem.to_owned());
        Self {
            text,
            stem: stem.to_owned(),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn stem(&self) -> &str {
        &self.stem
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

/// Letters and digits stay, the rest becomes `%xx`, and if there are capitals a `+` and a hex mask
/// of their places follows: `Code Reviewer` is `Code%20Reviewer+21`.
fn encode(name: &str) -> String {
    let mut stem = String::new();
    let mut capitals = 0u128;
    let last = name.chars().count().saturating_sub(1);
    for (place, c) in name.chars().enumerate() {
        if c.is_ascii_uppercase() {
            capitals |= 1u128.checked_shl(place as u32).unwrap_or(0);
        }
        let plain = match c {
            _ if place == 0 && is_reserved(name) => false,
            '.' => place != 0 && place != last,
            '-' | '_' | '@' => true,
            _ => c.is_ascii_alphanumeric() || (c.is_alphanumeric() && is_own_fold(c)),
        };
        if plain {
            stem.push(c);
        } else {
            for byte in c.encode_utf8(&mut [0; 4]).bytes() {
                let _ = write!(stem, "%{byte:02x}");
            }
        }
    }
    if capitals != 0 {
        let _ = write!(stem, "+{capitals:x}");
    }
    stem
}

/// Returns whether no other kept character case-folds to the same one as `c`. False for `É`, and
/// for `ß` and `ς` too.
fn is_own_fold(c: char) -> bool {
    c.to_uppercase().flat_map(char::to_lowercase).eq([c])
}

fn is_reserved(name: &str) -> bool {
    let base = name
        .split('.')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let numbered = |port| {
        base.strip_prefix(port)
            .is_some_and(|n: &str| n.chars().count() == 1 && n.chars().all(char::is_numeric))
    };
    matches!(&*base, "con" | "prn" | "aux" | "nul") || numbered("com") || numbered("lpt")
}

fn decode(stem: &str) -> Option<String> {
    let encoded = percent_encoding::percent_decode_str(stem.split('+').next()?);
    encoded.decode_utf8().ok().map(String::from)
}

/// Returns a client's name for a session or, if that is not a valid name, a digest of it.
pub fn session_name(given: &str) -> Name {
    Name::new("session", given).unwrap_or_else(|_| Name::from_stem(&digest(&[given])))
}
