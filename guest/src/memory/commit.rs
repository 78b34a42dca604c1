//! A commit's card. All of a scope's lie in one append-only file, and each line also reads as an
//! event, so that search and `forget` treat it as they treat what was said in a session.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::event::EventKind;
use super::view::View;
use crate::base::error::{Error, Result};
use crate::base::text::{clean, cut, one_line};
use crate::base::time::Timestamp;
use crate::storage::jsonl::{Fold, IndexedJsonl, Position};
use crate::storage::layout::{FileKind, Scope};
use crate::storage::workspace::Workspace;

/// This is the `kind` of a commit's line, and of a hit on it.
pub const KIND: &str = "commit";
const SHORT_HASH_CHARS: usize = 7;
/// A SHA-256 hash has this many.
const LONGEST_HASH_CHARS: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Commit {
    pub kind: EventKind,
    /// This is the subject and the body. It is empty once the commit is purged.
    pub text: String,
    /// This is when its author made it, which a rebase does not change.
    pub at: Timestamp,
    /// A purge leaves it, so that the commit is not taken in again.
    #[serde(rename = "id")]
    pub hash: String,
    /// This is the hash again, under the name that a hit has for it.
    #[serde(rename = "ref")]
    pub reference: String,
    #[serde(rename = "person", skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// This counts the changed files that are not listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_files: Option<usize>,
}

/// Gives as much of a hash as a line shows, which is enough for `show` and `forget`.
pub fn short_hash(hash: &str) -> &str {
    cut(hash, SHORT_HASH_CHARS)
}

/// Gives `typed` in lower case, if it can be a hash or the start of one.
pub fn parse_hash(typed: &str) -> Option<String> {
    let typed = typed.trim();
    let is_hash = (SHORT_HASH_CHARS..=LONGEST_HASH_CHARS).contains(&typed.len())
        && typed.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then(|| typed.to_ascii_lowercase())
}

impl Commit {
    /// Gives the first paragraph on one line, as git does.
    pub fn subject(&self) -> String {
        one_line(self.text.split("\n\n").next().unwrap_or_default())
    }

    pub fn body(&self) -> Option<&str> {
        let (_, body) = self.text.split_once("\n\n")?;
        Some(body.trim_start_matches('\n'))
    }

    /// Tells the commit in one line, with its date, author and hash first.
    pub fn line(&self, ws: &Workspace) -> String {
        let mut labels = vec![ws.local(self.at.millis()).date()];
        labels.extend(self.author.clone());
        labels.push(format!("commit {}", short_hash(&self.hash)));
        format!("{}: {}", labels.join(", "), self.subject())
    }

    /// Gives what may be shown of it, or None if it was forgotten.
    pub fn shown(self, view: &View) -> Option<Self> {
        let text = view.text_at(FileKind::Commits, &self.text, Some(self.at))?;
        let label = |label: &String| one_line(&clean(label));
        let commit = Self {
            text: clean(&text),
            hash: parse_hash(&self.hash)?,
            author: self.author.as_ref().map(label),
            files: self.files.iter().map(label).collect(),
            ..self
        };
        (!commit.text.is_empty()).then_some(commit)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Reach {
    oldest: Option<Timestamp>,
}

impl Fold for Reach {
    type Record = Commit;

    fn keys(commit: &Commit) -> impl Iterator<Item = &str> {
        std::iter::once(short_hash(&commit.hash))
    }

    fn add(&mut self, commit: Commit, _: Position) {
        self.oldest = Some(self.oldest.map_or(commit.at, |at| at.min(commit.at)));
    }
}

/// This is a scope's commits as they were when it was opened, the forgotten ones included.
pub struct Commits<'w> {
    file: IndexedJsonl<'w, Reach>,
}

impl<'w> Commits<'w> {
    pub fn of(ws: &'w Workspace<'w>, scope: &Scope) -> Result<Self> {
        Ok(Self {
            file: IndexedJsonl::open(ws, scope.commits())?,
        })
    }

    pub fn oldest(&self) -> Option<Timestamp> {
        self.file.state().oldest
    }

    pub fn holds(&self, hash: &str) -> Result<bool> {
        Ok(!self.beginning_with(hash)?.is_empty())
    }

    /// Gives the commits whose hash begins with `start`, which [`parse_hash`] gave.
    fn beginning_with(&self, start: &str) -> Result<Vec<Commit>> {
        let mut found = self.file.find(short_hash(start))?;
        found.retain(|commit| commit.hash.starts_with(start));
        Ok(found)
    }
}

/// Gives the commit whose hash is `typed` or begins so, as it is stored.
pub fn find(view: &View, typed: &str) -> Result<Option<Commit>> {
    let Some(start) = parse_hash(typed) else {
        return Ok(None);
    };
    let mut found = Commits::of(view.ws, &view.scope)?.beginning_with(&start)?;
    found.retain(|commit| !commit.text.is_empty());
    if found.len() > 1 {
        let hashes: Vec<&str> = found.iter().map(|commit| &*commit.hash).collect();
        return Err(Error::input(format!(
            "several commits begin so; give one of {}",
            hashes.join(", ")
        )));
    }
    Ok(found.pop())
}

/// Gives the newest `count` commits that may be shown. One that a rebase has given a new hash
/// appears once, under the hash that was seen last.
pub fn newest(view: &View, count: usize) -> Result<Vec<Commit>> {
    let mut all = Vec::new();
    Commits::of(view.ws, &view.scope)?
        .file
        .each(0, |commit, _| {
            all.push(commit);
            Ok(true)
        })?;
    all.reverse();
    all.sort_by_key(|commit| Reverse(commit.at));
    let mut told = BTreeSet::new();
    let once = all
        .into_iter()
        .filter(|commit| told.insert((commit.at, commit.text.clone())));
    let shown = once.filter_map(|commit| commit.shown(view));
    Ok(shown.take(count).collect())
}
