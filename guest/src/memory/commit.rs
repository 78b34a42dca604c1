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

/// The `kind` of a commit's line, and of a hit on it.
pub const KIND: &str = "commit";
const SHORT_HASH_CHARS: usize = 7;
/// Length of a SHA-256 hash in hex.
const LONGEST_HASH_CHARS: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Commit {
    pub kind: EventKind,
    /// The subject and the body. Empty once the commit is purged.
    pub text: String,
    /// When the author made the commit, which a rebase does not change.
    pub at: Timestamp,
    /// Survives a purge, so that the commit is not imported again.
    #[serde(rename = "id")]
    pub hash: String,
    /// The hash again, under the name that a hit has for it.
    #[serde(rename = "ref")]
    pub reference: String,
    #[serde(rename = "person", skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// Number of changed files that `files` does not list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_files: Option<usize>,
}

/// Shortens a hash to what a line shows, which is enough for `show` and `forget`.
pub fn short_hash(hash: &str) -> &str {
    cut(hash, SHORT_HASH_CHARS)
}

/// Returns `typed` in lower case, if it can be a hash or the start of one.
pub fn parse_hash(typed: &str) -> Option<String> {
    let typed = typed.trim();
    let is_hash = (SHORT_HASH_CHARS..=LONGEST_HASH_CHARS).contains(&typed.len())
        && typed.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then(|| typed.to_ascii_lowercase())
}

impl Commit {
    /// Returns the first paragraph on one line, as git does.
    pub fn subject(&self) -> String {
        one_line(self.text.split("\n\n").next().unwrap_or_default())
    }

    pub fn body(&self) -> Option<&str> {
        let (_, body) = self.text.split_once("\n\n")?;
        Some(body.trim_start_matches('\n'))
    }

    /// Describes the commit in one line, with its date, author and hash first.
    pub fn line(&self, ws: &Workspace) -> String {
        let mut labels = vec![ws.local(self.at.millis()).date()];
        labels.extend(self.author.clone());
        labels.push(format!("commit {}", short_hash(&self.hash)));
        format!("{}: {}", labels.join(", "), self.subject())
    }

    /// Returns what may be shown of the commit, or `None` if it was forgotten.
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
struct OldestCommit {
    oldest: Option<Timestamp>,
}

impl Fold for OldestCommit {
    type Record = Commit;

    fn keys(commit: &Commit) -> impl Iterator<Item = &str> {
        std::iter::once(short_hash(&commit.hash))
    }

    fn add(&mut self, commit: Commit, _: Position) {
        self.oldest = Some(self.oldest.map_or(commit.at, |at| at.min(commit.at)));
    }
}

/// A scope's commits as they were when the file was opened, the forgotten ones included.
pub struct Commits<'w> {
    file: IndexedJsonl<'w, OldestCommit>,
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

    /// Finds the commits whose hash begins with `start`, which comes from [`parse_hash`].
    fn beginning_with(&self, start: &str) -> Result<Vec<Commit>> {
        let mut found = self.file.find(short_hash(start))?;
        found.retain(|commit| commit.hash.starts_with(start));
        Ok(found)
    }
}

/// Finds the commit, as stored, whose hash is or begins with `typed`.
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

/// Lists the newest `count` commits that may be shown. One that a rebase has given a new hash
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
