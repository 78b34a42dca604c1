//! Holding a call to its user's folder, by the rules in `wit/imports.wit`.
//!
//! The component names that folder too, but is not trusted to. The WASI command shares this file.

use std::fmt::Write;

use unicode_normalization::UnicodeNormalization;

/// Counts the model calls of all users together, so each of them may replace it.
const TOTAL_SPEND: &str = "state/spend-total.json";

pub struct Confinement {
    folder: String,
}

impl Confinement {
    pub fn to(user: &str) -> Self {
        let user: String = user.trim().nfc().collect();
        Self {
            folder: format!("memory/users/{}/", stem(&user)),
        }
    }

    pub fn may_change(&self, path: &str) -> bool {
        path.starts_with(&self.folder)
    }

    /// Holds for the area `own`; in any other, [`Self::may_change`] does.
    pub fn may_put(&self, path: &str) -> bool {
        self.may_change(path) || path == TOTAL_SPEND
    }

    pub fn may_read(&self, path: &str) -> bool {
        self.may_change(path) || !is_a_users(path)
    }

    pub fn refusal(&self, path: &str) -> String {
        format!(
            "the call is confined to {}, and {path} is outside it; use a call with no user for that",
            self.folder
        )
    }
}

/// Whether a file system could take `path` for one below `memory/users/`.
fn is_a_users(path: &str) -> bool {
    let may_be = |segment: &str, name: &str| {
        let folded = segment.chars().map(|c| match c {
            '\u{17f}' => 's',
            _ => c.to_ascii_lowercase(),
        });
        folded.filter(char::is_ascii).eq(name.chars())
    };
    let segments: Vec<&str> = path.splitn(3, '/').collect();
    matches!(segments[..], [first, second, _] if may_be(first, "memory") && may_be(second, "users"))
}

fn stem(user: &str) -> String {
    let mut stem = String::new();
    let mut capitals = 0u128;
    let last = user.chars().count().saturating_sub(1);
    for (place, c) in user.chars().enumerate() {
        if c.is_ascii_uppercase() && place < 128 {
            capitals |= 1 << place;
        }
        let is_kept = match c {
            _ if place == 0 && is_device(user) => false,
            '.' => place != 0 && place != last,
            '-' | '_' | '@' | 'A'..='Z' => true,
            _ => c.is_alphanumeric() && c.to_uppercase().flat_map(char::to_lowercase).eq([c]),
        };
        if is_kept {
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

fn is_device(user: &str) -> bool {
    let base = user.split('.').next().unwrap_or(user).to_ascii_lowercase();
    let port = base
        .strip_prefix("com")
        .or_else(|| base.strip_prefix("lpt"));
    matches!(&*base, "con" | "prn" | "aux" | "nul")
        || port.is_some_and(|port| port.chars().count() == 1 && port.chars().all(char::is_numeric))
}
