//! The `show` export: an item with its history, or the card of a session or a commit.

use memwit_types::{Card, CommitCard, Item, Version, VersionState};

use super::locate;
use super::search::{self, Budget, Cards, Place};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::base::name::Name;
use crate::base::text::{clean, quote};
use crate::base::time::Timestamp;
use crate::memory::commit::{self, Commit};
use crate::memory::event::EventKind;
use crate::memory::log::{LogLine, Op};
use crate::memory::session::Session;
use crate::memory::view::View;
use crate::memory::{card, global};
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;

const MOST_VERSIONS: usize = 50;

pub fn show(ws: &Workspace, name: &str) -> Result<Item> {
    ws.require()?;
    let views = ws
        .scopes()
        .into_iter()
        .map(|scope| View::of(ws, scope))
        .collect::<Result<Vec<_>>>()?;
    let unknown = |_| {
        let name = quote(name);
        Error::input(format!(
            "{name} is not an ID, a session's name or a commit's hash; `list`, `list --kind session` and `list --kind commit` give them"
        ))
    };
    let item = Id::parse(name)
        .map_err(unknown)
        .and_then(|id| item(&views, &locate::by_id(ws, &id)?.id));
    if item.as_ref().is_err_and(locate::is_miss) {
        let id = Id::parse(name).ok();
        if let Some(fact) = global::facts(ws)
            .into_iter()
            .find(|fact| Some(&fact.id) == id.as_ref())
        {
            let place = Place::of_global(&fact);
            return Ok(place.item(fact.id.into(), fact.text));
        }
        for view in views.iter().rev() {
            if let Some(card) = card(view, name.trim())? {
                return Ok(card);
            }
        }
    }
    let hash = match &item {
        Ok(item) if item.kind == commit::KIND => item.reference.as_deref(),
        Ok(_) => None,
        Err(_) => Some(name),
    };
    for view in views.iter().rev() {
        if let Some(found) = commit::find(view, hash.unwrap_or_default())? {
            return commit_card(view, found);
        }
    }
    item
}

fn commit_card(view: &View, commit: Commit) -> Result<Item> {
    let id = view.scope.item_id(&commit.text);
    let forgotten = || {
        Error::new(
            ErrorKind::NotFound,
            "that commit was forgotten; `git show` still has it",
        )
    };
    let commit = commit.shown(view).ok_or_else(forgotten)?;
    let mut place = Place::new(view.scope.commits(), commit.at, commit::KIND, None);
    place.reference = Some(commit.hash.clone());
    Ok(Item {
        commit: Some(CommitCard {
            subject: commit.subject(),
            body: commit.body().map(str::to_owned),
            hash: commit.hash,
            author: commit.author,
            files: commit.files,
            more_files: commit.more_files.unwrap_or_default() as u32,
        }),
        ..place.item(id.into(), commit.text)
    })
}

fn item(views: &[View], id: &Id) -> Result<Item> {
    let mut history = Vec::new();
    let mut log_path = String::new();
    for view in views.iter().rev() {
        if history.is_empty() {
            history = versions(view, id)?;
            log_path = view.scope.log_file();
        }
    }
    // Search leaves out what is no longer in force, but its history may still be asked for.
    let item = match history
        .iter()
        .rfind(|version| version.id == id.as_str())
        .filter(|version| version.state != VersionState::Current)
    {
        Some(old) => Place::new(
            log_path,
            Timestamp::of_answer(&old.at),
            "memory",
            old.session.clone(),
        )
        .item(id.to_string(), old.text.clone()),
        None => search::show(views[0].ws, id)?,
    };
    Ok(Item { history, ..item })
}

/// Follows a fact's replacements both ways. What was forgotten is no part of its history.
fn versions(view: &View, id: &Id) -> Result<Vec<Version>> {
    let mut ids = vec![id.clone()];
    let mut versions = Vec::new();
    for place in 0..MOST_VERSIONS {
        let Some(id) = ids.get(place).cloned() else {
            break;
        };
        let mut lines = view.log.lines_about(&id)?;
        lines.sort_by_key(|line| line.at);
        for (other, _) in lines.iter().flat_map(LogLine::affected_ids) {
            ids.extend((!ids.contains(other)).then(|| other.clone()));
        }
        drop_undone(&id, &mut lines);
        let was_forgotten = lines
            .last()
            .is_some_and(|last| last.op == Op::Forget && last.provenance.origin.is_none());
        if was_forgotten && place == 0 {
            break;
        }
        let said = lines.iter().enumerate().filter(|(_, line)| {
            line.id == id && line.op == Op::Add && line.pinned.is_none() && !was_forgotten
        });
        for (place, line) in said {
            let state = match lines[place..]
                .iter()
                .find(|later| later.id != id || later.op == Op::Forget)
            {
                None => VersionState::Current,
                Some(later) if later.id != id => VersionState::Replaced,
                Some(_) => VersionState::Withdrawn,
            };

            let version = Version {
                id: id.to_string(),
                text: clean(&line.text),
                at: line.at.into(),
                origin: line.origin(),
                quote: line.quote().map(clean),
                session: line.provenance.session.as_deref().map(clean),
                state,
            };
            versions.push(((line.at, line.seq), version));
        }
    }
    versions.sort_by_key(|(order, _)| *order);
    Ok(versions.into_iter().map(|(_, version)| version).collect())
}

/// Leaves out the lines that retired a fact which was then restored.
fn drop_undone(id: &Id, lines: &mut Vec<LogLine>) {
    let mut is_undone = false;
    lines.reverse();
    lines.retain(|line| {
        let is_own = line.id == *id && line.op == Op::Add;
        if is_own {
            is_undone = line.provenance.said.is_some();
        }
        is_own || !is_undone
    });
    lines.reverse();
}

/// Lists every file that a session or its subagents changed, of which a card keeps only the first.
fn all_files(view: &View, cards: &Cards, name: &Name) -> Result<Vec<String>> {
    let subagents = cards.subagents(name).map(|source| source.name());
    let mut files = Vec::new();
    for name in [name.clone()].into_iter().chain(subagents) {
        let session = Session::of(view.ws, &view.scope, &name)?;
        view.each_event(&session, 0, |event, _| {
            if event.kind == EventKind::File {
                let mut one = card::Card::new(&name);
                one.add(event, view.ws.options.project_root.as_deref());
                files.extend(one.files.pop().filter(|file| !files.contains(file)));
            }
            true
        })?;
    }
    Ok(files)
}

/// Finds the card of the session with this name, or of the one whose name starts with it.
fn card(view: &View, name: &str) -> Result<Option<Item>> {
    let Some(name) = locate::session(view.ws, &view.scope, name)? else {
        return Ok(None);
    };
    let own = card::Card::read(view, &name)?;
    if own.began == Timestamp::default() {
        let message = format!(
            "all that the session {} recorded was forgotten",
            quote(name.as_str())
        );
        return Err(Error::new(ErrorKind::NotFound, message));
    }
    let (card, files) = search::with_cards(view, Budget::CARDS, |cards| {
        let place = cards.listed.iter().position(|it| it.name() == name);
        let card = place.map_or(Ok(own), |place| cards.get(place))?;
        Ok((card, all_files(view, cards, &name)?))
    })?;
    let shown = |text: &String| view.text_at(FileKind::Summary, &clean(text), Some(card.began));
    let one = |text: &Option<String>| text.as_ref().and_then(shown);
    let all = |texts: &[String]| texts.iter().filter_map(shown).collect();
    let full = Card {
        began: card.began.into(),
        ended: card.ended.into(),
        branch: one(&card.branch),
        person: one(&card.person),
        title: one(&card.title),
        asked: one(&card.asked),
        outcome: one(&card.outcome),
        decisions: all(&card.decisions),
        commits: all(&card.commits),
        files: all(&files),
        open: card.open().into_iter().filter_map(shown).collect(),
    };
    let place = Place::of_card(view, &card, "session");
    Ok(Some(Item {
        card: Some(full),
        ..place.item(card.session.clone(), card.line(view))
    }))
}
