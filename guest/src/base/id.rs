//! IDs, which come from content, and citations of them in text.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::advice::RECALL;
use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::base::text::{normalise, quote};

/// An item's ID: `#P-` and eight of `A-Z0-9`. Other tools also write `#U-` and `#L-`, and six or
/// seven characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Id(String);

impl Id {
    /// Computes the ID of `text`, which has been through [`crate::base::text::clean`], in `user`'s
    /// memory.
    pub fn of(user: Option<&Name>, text: &str) -> Self {
        let mut hash = Sha256::new();
        hash.update(user.map_or("", Name::as_str));
        hash.update([0]);
        hash.update(normalise(text));
        let mut number = hash.finalize()[..8]
            .iter()
            .fold(0u64, |number, &byte| number << 8 | u64::from(byte));
        let mut id = String::from("#P-");
        for _ in 0..8 {
            id.push(char::from(
                b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[(number % 36) as usize],
            ));
            number /= 36;
        }
        Self(id)
    }

    /// Reads an ID as a person types it: in any case, and perhaps without the `#` that a shell
    /// eats.
    pub fn parse(typed: &str) -> Result<Self> {
        let bare = typed.trim().trim_start_matches('#').to_ascii_uppercase();
        let full = if bare.contains('-') {
            format!("#{bare}")
        } else {
            format!("#P-{bare}")
        };
        Self::try_from(full).map_err(|_| {
            Error::input(format!(
                "{} is not an ID; one looks like P-7K2M9QXA, and {RECALL} shows them",
                quote(typed)
            ))
        })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Id {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        if citation_length(&text) == Some(text.len()) {
            Ok(Self(text))
        } else {
            Err("an ID must look like #P-7K2M9QXA")
        }
    }
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.0
    }
}

impl std::fmt::Display for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

fn citation_length(text: &str) -> Option<usize> {
    let [b'#', b'U' | b'L' | b'P', b'-', rest @ ..] = text.as_bytes() else {
        return None;
    };
    let body = rest
        .iter()
        .take_while(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        .count();
    (6..=8).contains(&body).then_some(3 + body)
}

/// Lists the IDs that `text` cites, each once, in order.
pub fn citations(text: &str) -> Vec<Id> {
    let mut seen = std::collections::BTreeSet::new();
    let found = text
        .match_indices('#')
        .filter_map(|(at, _)| Some(&text[at..at + citation_length(&text[at..])?]));
    found
        .filter(|id| seen.insert(*id))
        .map(|id| Id(id.to_owned()))
        .collect()
}

/// Lists the IDs that `text` can be looked up by: its citations in any case, and labels as
/// memory-kit writes them, `(P-A7K2M9QX)`.
pub fn mentions(text: &str) -> impl Iterator<Item = Id> {
    memchr::memchr2_iter(b'#', b'(', text.as_bytes()).filter_map(|at| {
        let rest = Some(&text[at + 1..]).filter(|rest| rest.as_bytes().get(1) == Some(&b'-'))?;
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
        let length = rest.bytes().take(12).take_while(is_part).count();
        Id::try_from(format!("#{}", rest[..length].to_ascii_uppercase())).ok()
    })
}

/// Splits `text` into its words, without citations or their brackets, and the IDs that it cites.
pub fn split_citations(text: &str) -> (String, Vec<Id>) {
    let ids = citations(text);
    if ids.is_empty() {
        return (text.trim().to_owned(), ids);
    }
    let mut kept = String::new();
    let mut rest = text;
    while let Some(at) = rest.find('#') {
        kept.push_str(&rest[..at]);
        let Some(length) = citation_length(&rest[at..]) else {
            kept.push('#');
            rest = &rest[at + 1..];
            continue;
        };
        rest = &rest[at + length..];
        let next = rest.trim_start_matches([',', ';', ' ']);
        if citation_length(next).is_some() {
            rest = next;
            continue;
        }
        for (open, close) in [("`", '`'), ("[", ']'), ("(cites:", ')'), ("(", ')')] {
            if let (Some(before), Some(after)) =
                (kept.trim_end().strip_suffix(open), rest.strip_prefix(close))
            {
                kept.truncate(before.len());
                rest = after;
            }
        }
        kept.truncate(kept.trim_end().len());
    }
    kept.push_str(rest);
    (kept.trim().to_owned(), ids)
}
