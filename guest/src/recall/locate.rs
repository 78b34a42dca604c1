//! Finds what an ID or a session's name stands for. `show`, `forget` and `remember --replaces` all
//! go by this, so what the first prints is what the others take.

use super::search;
pub use super::search::Located;
use crate::base::advice::RECALL;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::base::name::{Name, session_name};
use crate::memory::card::answers_to;
use crate::memory::global;
use crate::memory::log::{Log, Standing};
use crate::memory::view::View;
use crate::memory::{commit, session};
use crate::storage::layout::{Folder, Scope};
use crate::storage::workspace::Workspace;

/// Finds the item with this ID or commit hash, or else one that cites the ID, as items from other
/// tools do.
pub fn item(ws: &Workspace, typed: &str) -> Result<Located> {
    let found = Id::parse(typed).and_then(|id| by_id(ws, &id));
    if found.as_ref().is_err_and(is_miss) {
        for scope in ws.scopes() {
            if let Some(commit) = commit::find(&View::of(ws, scope.clone())?, typed)? {
                return by_id(ws, &scope.item_id(&commit.text));
            }
        }
    }
    found
}

/// Whether an error of [`item`] means only that no item has such a name.
pub fn is_miss(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::InvalidInput | ErrorKind::NotFound)
}

/// Finds an item by its ID alone.
pub fn by_id(ws: &Workspace, id: &Id) -> Result<Located> {
    let mut tombstone = None;
    for scope in ws.scopes() {
        let text = match Log::of(ws, scope.clone())?.standing(id)? {
            Standing::Unknown => continue,
            Standing::Live(line) => line.text,
            Standing::Retired { text, .. } => text,
        };
        let logged = Located {
            id: id.clone(),
            text,
            path: scope.log_file(),
            line: 0,
        };
        if !logged.text.is_empty() {
            // A user's log also has the shared items that the user has hidden.
            let is_shared = Scope::SHARED.id(&logged.text) == *id;
            let path = if is_shared { Scope::SHARED } else { scope }.log_file();
            return Ok(Located { path, ..logged });
        }
        tombstone = Some(logged);
    }
    refuse_global(ws, id)?;
    let stored = search::stored(ws, id, tombstone.is_none())?;
    stored.or(tombstone).ok_or_else(|| {
        Error::new(
            ErrorKind::NotFound,
            format!("no item has the ID {id}; {RECALL} shows IDs"),
        )
    })
}

/// Fails for a fact that the host brought from the person's own workspace.
pub fn refuse_global(ws: &Workspace, id: &Id) -> Result<()> {
    if global::facts(ws).into_iter().any(|fact| fact.id == *id) {
        let message = format!(
            "{id} holds for all projects and is kept apart from this one; change it there, with --global"
        );
        return Err(Error::new(ErrorKind::NotFound, message));
    }
    Ok(())
}

/// Finds the session of `scope` that has this name, or else the one whose name starts with it.
pub fn session(ws: &Workspace, scope: &Scope, typed: &str) -> Result<Option<Name>> {
    let typed = typed.trim();
    if let Ok(name) = Name::new("session", typed)
        && ws.stat(&scope.session_file(&name))?.is_some()
    {
        return Ok(Some(name));
    }
    let mut begun = Vec::new();
    for name in names(ws, scope)? {
        // A subagent's name may begin with its parent's.
        if answers_to(name.as_str(), typed) && session::parent(ws, scope, &name)?.is_none() {
            begun.push(name);
        }
    }
    if begun.len() > 1 {
        let names: Vec<&str> = begun.iter().take(20).map(Name::as_str).collect();
        return Err(Error::input(format!(
            "several sessions begin so; give one of {}",
            names.join(", ")
        )));
    }
    Ok(begun.pop())
}

/// Extends `family` with the sessions of its subagents, at any depth.
pub fn with_subagents(ws: &Workspace, scope: &Scope, mut family: Vec<Name>) -> Result<Vec<Name>> {
    if family.is_empty() {
        return Ok(family);
    }
    let mut others = Vec::new();
    for name in names(ws, scope)? {
        if !family.contains(&name) {
            others.extend(
                session::parent(ws, scope, &name)?.map(|parent| (session_name(&parent), name)),
            );
        }
    }
    while let Some(place) = others
        .iter()
        .position(|(parent, _)| family.contains(parent))
    {
        family.push(others.remove(place).1);
    }
    Ok(family)
}

fn names(ws: &Workspace, scope: &Scope) -> Result<Vec<Name>> {
    let files = ws.list(&scope.folder(Folder::Sessions), false)?;
    let stems = session::among(&files).into_iter();
    Ok(stems.map(|(stem, _)| Name::from_stem(stem)).collect())
}
