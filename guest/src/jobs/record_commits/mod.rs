//! The one way in for commits. The host runs git, and this decides which commits get a card.

mod noise;

use std::collections::BTreeSet;

use memwit_types::{CommitsRecorded, CommitsRequest};
use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::json::{Framer, to_json};
use crate::base::limits;
use crate::base::text::{clean, cut_bytes, one_line, quote};
use crate::base::time::Timestamp;
use crate::jobs::init;
use crate::memory::commit::{self, Commit, Commits, short_hash};
use crate::memory::gone::{GonePaths, Tree};
use crate::memory::view::View;
use crate::storage::layout;
use crate::storage::workspace::Workspace;

const LISTED_FILES: usize = 100;

/// A commit as the host reports it.
#[derive(Deserialize)]
struct Offered {
    hash: String,
    at: Timestamp,
    message: String,
    author: Option<String>,
    #[serde(default)]
    files: Vec<String>,
    #[serde(default)]
    merge: bool,
}

/// Records commits, given newest first: all of them, or if one is malformed, none.
pub fn record_commits(
    ws: &Workspace,
    commits: &[u8],
    request: CommitsRequest,
) -> Result<CommitsRecorded> {
    let offered = read(commits)?;
    if request.follow {
        ws.require()?;
    } else if !request.dry_run && !ws.exists()? {
        init::init(ws)?;
    }
    let held = Commits::of(ws, &ws.scope)?;
    let start = if request.follow {
        Some(start_of_following(ws, &held)?)
    } else {
        None
    };
    let mut tally = CommitsRecorded {
        dry_run: request.dry_run,
        ..CommitsRecorded::default()
    };
    let mut seen = BTreeSet::new();
    let mut cards = Vec::new();
    // Of two commits made in one second, the later line is taken for the newer.
    for commit in offered.into_iter().rev() {
        if start.is_some_and(|start| commit.at.millis() < start) {
            tally.earlier += 1;
        } else if !seen.insert(commit.hash.clone()) || held.holds(&commit.hash)? {
            tally.known += 1;
        } else if let Some(card) = card(ws, commit) {
            cards.push(card);
        } else {
            tally.noise += 1;
        }
    }
    tally.commits = cards.len() as u64;
    if !request.dry_run && !cards.is_empty() {
        ws.write(|| append(ws, &cards))?;
    }
    if let Some(tree) = request.tree.filter(|_| !request.dry_run) {
        note_gone_paths(ws, &tree.into())?;
    }
    Ok(tally)
}

fn note_gone_paths(ws: &Workspace, tree: &Tree) -> Result<()> {
    let view = View::open(ws)?;
    let facts = view.facts(view.log.all()?);
    let notes = ws.read_text(&ws.scope.main_notes())?;
    let texts = facts.iter().map(|fact| &*fact.text).chain([notes.text()]);
    let gone = GonePaths::among(texts, tree);
    if gone != *view.gone_paths() {
        ws.put_cache(&ws.scope.gone_paths(), to_json(&gone).as_bytes());
    }
    Ok(())
}

/// Leaves out what another process has added since the cards were made, which was without the lock.
fn append(ws: &Workspace, cards: &[Commit]) -> Result<()> {
    let held = Commits::of(ws, &ws.scope)?;
    let mut lines = String::new();
    for card in cards {
        if !held.holds(&card.hash)? {
            lines.extend([&to_json(card), "\n"]);
        }
    }
    let mut change = ws.transaction();
    change.append(&ws.scope.commits(), lines)?;
    change.commit()
}

fn read(commits: &[u8]) -> Result<Vec<Offered>> {
    limits::check("the input", commits.len() as u64, limits::INPUT_BYTES)?;
    let mut offered = Vec::new();
    Framer::for_whole_input().feed(commits, true, |record| {
        let mut commit: Offered = serde_json::from_value(record).map_err(|error| {
            Error::input(format!(
                "{error}; a commit is {{hash, at, message, author?, files?, merge?}}"
            ))
        })?;
        commit.hash = commit::parse_hash(&commit.hash).ok_or_else(|| {
            Error::input(format!(
                "the hash {} is not 7 to 64 hexadecimal digits; give git's own",
                quote(&commit.hash)
            ))
        })?;
        offered.push(commit);
        Ok(true)
    })?;
    Ok(offered)
}

/// Returns the time, in milliseconds, from which commits are recorded automatically. History from
/// before the workspace was set up comes only as far back as somebody has asked for it.
fn start_of_following(ws: &Workspace, held: &Commits) -> Result<i64> {
    let config = ws.stat(layout::CONFIG)?;
    let set_up = config.map_or(ws.now().millis(), |config| config.modified);
    // Git keeps whole seconds.
    let set_up = set_up - set_up.rem_euclid(1000);
    Ok(held.oldest().map_or(set_up, |at| at.millis().min(set_up)))
}

/// Makes a commit's card, or returns `None` for a commit that says nothing.
fn card(ws: &Workspace, commit: Offered) -> Option<Commit> {
    if commit.merge
        || noise::is_bump(
            commit.author.as_deref().unwrap_or_default(),
            &commit.message,
        )
    {
        return None;
    }
    let mut message = &*commit.message;
    if message.len() > limits::TEXT_BYTES {
        ws.warn(format!(
            "the message of commit {} is over the limit of {} bytes, so only its subject was kept",
            short_hash(&commit.hash),
            limits::TEXT_BYTES
        ));
        message = cut_bytes(message.lines().next()?, limits::LABEL_BYTES);
    }
    let text = clean(&noise::without_trailers(message));
    if text.is_empty() || noise::is_fixup(&text) {
        return None;
    }
    let label = |label: &String| one_line(&clean(cut_bytes(label, limits::LABEL_BYTES)));
    let unlisted = commit.files.len().saturating_sub(LISTED_FILES);
    Some(Commit {
        kind: commit::KIND.into(),
        text,
        at: commit.at,
        reference: commit.hash.clone(),
        hash: commit.hash,
        author: commit
            .author
            .as_ref()
            .map(label)
            .filter(|author| !author.is_empty()),
        files: commit.files.iter().take(LISTED_FILES).map(label).collect(),
        more_files: (unlisted > 0).then_some(unlisted),
    })
}
