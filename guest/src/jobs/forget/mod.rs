//! Forgetting, purging and superseding items, wherever they are.
//!
//! [`selection`] goes from what the caller named to all that was made from it, [`candidates`] finds the
//! files that may have it, [`plan`] works out the edits, and one transaction makes them. A dry run
//! stops before that.

mod candidates;
mod catch_up;
mod eraser;
mod markdown;
mod origin;
mod plan;
mod records;
mod restore;
mod selection;

use candidates::CandidateFiles;
pub use catch_up::{CatchUp, catch_up, is_behind, returned};
use memwit_types::{ForgetRequest, Forgotten, Touch, Touched};
use plan::{Losses, Plan};
pub use restore::restore;
use selection::Selection;

use crate::base::advice::{self, FORGET, LIST_SESSIONS};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::Id;
use crate::base::text::quote;
use crate::memory::log::{Log, NewMemory, Remembered, Side, Standing};
use crate::memory::withheld;
use crate::recall::{locate, search};
use crate::storage::layout::{FileKind, Scope};
use crate::storage::workspace::Workspace;

/// A report lists this many places, and counts the rest.
const MOST_PLACES: usize = 200;
/// A shorter value is more likely a word or a number that stands for something else too.
const SHORTEST_VALUE: usize = 6;

pub fn forget(ws: &Workspace, mut request: ForgetRequest) -> Result<Forgotten> {
    request.value = request.value.map(|value| value.trim().to_owned());
    request.purge |= request.value.is_some();
    if request.value.as_deref() == Some("") {
        return Err(Error::input(
            "the value to erase is empty; give the very characters that must go",
        ));
    }
    if request.ids.is_empty() && request.sessions.is_empty() && request.value.is_none() {
        return Err(Error::input(
            "nothing was named; give an ID, a session or a value to forget",
        ));
    }
    run(ws, &request)
}

fn run(ws: &Workspace, request: &ForgetRequest) -> Result<Forgotten> {
    ws.require()?;
    let mut candidates;
    let lock;
    if request.purge {
        // Finding the candidates reads every file, so do that before blocking the writers.
        candidates = CandidateFiles::open(ws, true)?;
        match select(ws, request, &candidates) {
            Ok((selection, _)) => drop(selection.paths(&candidates)?),
            // A writer may be moving the item just now, so only a miss under the lock counts.
            Err(error) if locate::is_miss(&error) => {}
            Err(error) => return Err(error),
        }
        lock = ws.lock()?;
        candidates.list_again()?;
    } else {
        lock = ws.lock()?;
        candidates = CandidateFiles::open(ws, false)?;
    }
    let (selection, sessions) = select(ws, request, &candidates)?;

    let mut losses = Losses::new();
    let mut is_retry = false;
    let forgot = ws.write(|| {
        if std::mem::replace(&mut is_retry, true) && request.purge {
            candidates.list_again()?;
        }
        let paths = selection.paths(&candidates)?;
        let plan = Plan::new(ws, &selection, None, &paths, &mut losses)?;
        let forgot = report(request, &selection, &plan, &sessions);
        if forgot.sweeping && !request.force && !request.dry_run {
            return Err(refusal(&plan));
        }
        if !request.dry_run {
            let mut log = Log::open(ws)?;
            plan.bury(&mut log, selection.items.keys())?;
            if let Some(value) = &request.value {
                withheld::note_value(ws, value)?;
            }
            plan.commit(log)?;
        }
        Ok(forgot)
    })?;
    drop(lock);

    if request.purge && !request.dry_run {
        // A hook builds too little of the index to make up for it. If this fails, a query does it.
        let _ = search::rebuild(ws);
    }
    if request.purge {
        ws.warn("a purge cannot reach git history, backups, other users' folders or a model's paraphrase of the text");
    }
    if request.value.is_some() {
        ws.warn("a teammate's own sessions keep the value until it is erased there too; if it is a key, replace it");
    }
    Ok(forgot)
}

/// Selects everything to forget, and names the sessions that go whole.
fn select<'w>(
    ws: &'w Workspace<'w>,
    request: &ForgetRequest,
    candidates: &CandidateFiles,
) -> Result<(Selection<'w>, Vec<String>)> {
    let mut selection = Selection::new(ws, request.purge)?;
    selection.value.clone_from(&request.value);
    for typed in &request.ids {
        let item = selection
            .locate(typed)
            .map_err(|error| with_hint(ws, typed, error))?;
        if Scope::of_path(&item.path) != ws.scope {
            ws.warn("the item is in shared memory, so it is hidden for this user only; forget it without a user to remove it");
        }
        selection.name(&item)?;
    }
    let sessions = name_sessions(ws, request, &mut selection)?;
    selection.follow(candidates)?;
    Ok((selection, sessions))
}

/// Adds the sessions that the request names, with their subagents', and returns their names.
fn name_sessions(
    ws: &Workspace,
    request: &ForgetRequest,
    selection: &mut Selection,
) -> Result<Vec<String>> {
    let mut named = Vec::new();
    for typed in &request.sessions {
        let missing = || {
            let message = format!(
                "no session is called {}; {LIST_SESSIONS} shows them",
                quote(typed)
            );
            Error::new(ErrorKind::NotFound, message)
        };
        named.push(locate::session(ws, &ws.scope, typed)?.ok_or_else(missing)?);
    }
    let mut family = locate::with_subagents(ws, &ws.scope, named)?;
    family.retain(|name| selection.sessions.insert(ws.scope.session_file(name)));
    Ok(family.iter().map(ToString::to_string).collect())
}

/// A whole session goes only if it is named as one.
fn with_hint(ws: &Workspace, typed: &str, error: Error) -> Error {
    let is_session = || locate::session(ws, &ws.scope, typed).is_ok_and(|found| found.is_some());
    if locate::is_miss(&error) && is_session() {
        let typed = quote(typed);
        let forget = advice::tool(
            format!("forget --session {typed}"),
            "`forget` with `session`",
        );
        return Error::input(format!(
            "{typed} is a session and no item; to forget all of it, use {forget}"
        ));
    }
    error
}

fn report(
    request: &ForgetRequest,
    selection: &Selection,
    plan: &Plan,
    sessions: &[String],
) -> Forgotten {
    let listed = |is_left: bool| {
        let places = plan.places.iter();
        places.filter(move |place| (place.action == Touch::Left) == is_left)
    };
    // What a caller is told may be recorded in turn, so only a dry run repeats any text.
    let told = |place: &Touched| Touched {
        text: place.text.clone().filter(|_| request.dry_run),
        ..place.clone()
    };
    let made = selection
        .items
        .keys()
        .filter(|id| !selection.named.contains(id));
    let is_short = |value: &String| value.chars().count() < SHORTEST_VALUE;
    Forgotten {
        id: selection.named.first().map(Id::to_string),
        purged: request.purge,
        files: plan.paths(),
        ids: selection
            .named
            .iter()
            .chain(made)
            .map(Id::to_string)
            .collect(),
        sessions: sessions.to_vec(),
        dry_run: request.dry_run,
        sweeping: plan.is_sweeping()
            || (plan.spread() > 1 && request.value.as_ref().is_some_and(is_short)),
        count: listed(false).count() as u32,
        items: listed(false).take(MOST_PLACES).map(told).collect(),
        left: listed(true).take(MOST_PLACES).map(told).collect(),
    }
}

fn refusal(plan: &Plan) -> Error {
    let files = match plan.paths().len() {
        1 => "1 file".to_owned(),
        count => format!("{count} files"),
    };
    Error::limit(format!(
        "this purge would change {} items in {files} and cannot be undone, so nothing was changed; {FORGET} lists them with {}, and goes ahead with {}",
        plan.spread(),
        advice::option("dry-run"),
        advice::option("force")
    ))
}

/// Adds `memory` and retires `old` in one change.
pub fn replace(ws: &Workspace, old: &Id, mut memory: NewMemory) -> Result<Remembered> {
    let _lock = ws.lock()?;
    let item = locate::item(ws, old.as_str())?;
    let log = Log::open(ws)?;
    refuse_fork(&log, &item.id, &memory.text)?;
    // A correction is as private as what it corrects.
    let is_in_git = match FileKind::of(&item.path) {
        Some(FileKind::Log) => log.is_shared(&item.id)?,
        _ => ws.is_in_git(&item.path)?,
    };
    if !is_in_git {
        memory.side = Side::Private;
    }
    memory.replaces = Some(item.id.clone());
    if let Some(before) = log.latest(&item.id)? {
        memory.provenance.inherit(&before.provenance, ws.now());
    }
    let mut selection = Selection::new(ws, false)?;
    selection.name(&item)?;
    selection.take_sources();
    // An everyday `remember` comes here, so read only the sessions that the item is from.
    let is_read = |path: &String| {
        !matches!(
            FileKind::of(path),
            Some(FileKind::Session | FileKind::Commits | FileKind::Log)
        ) || *path == item.path
            || selection
                .sources
                .iter()
                .any(|source| source.path.as_ref() == Some(path))
    };
    let mut losses = Losses::new();
    ws.write(|| {
        let mut paths = selection.paths(&CandidateFiles::open(ws, false)?)?;
        paths.retain(is_read);
        let mut plan = Plan::new(ws, &selection, Some(&memory.text), &paths, &mut losses)?;
        let mut log = Log::open(ws)?;
        // Teammates keep the old item for as long as they do not get the new one.
        if log.side_for(&memory)? == Side::Private {
            plan.spare_git()?;
        }
        // The log must know the old text, to keep it out of later summaries.
        if log.standing(&item.id)? == Standing::Unknown {
            plan.bury(&mut log, [&item.id])?;
        }
        let before = log.latest(&item.id)?;
        let remembered = log.add(memory.clone())?;
        if before
            .is_some_and(|before| before.pinned == Some(true) && !log.is_from_repository(&before))
        {
            log.pin(&remembered.id, true)?;
        }
        plan.commit(log).map(|()| remembered)
    })
}

/// Two facts in the place of one would both be in force. Repeating the same change is no conflict.
fn refuse_fork(log: &Log, old: &Id, text: &str) -> Result<()> {
    match log.standing(old)? {
        Standing::Retired {
            successor: Some(successor),
            ..
        } if log.scope.id(&successor) != log.scope.id(text) && !successor.is_empty() => {
            Err(Error::input(format!(
                "{old} has already been replaced by {}, {}, so nothing was changed; replace that instead",
                log.scope.id(&successor),
                quote(&successor)
            )))
        }
        _ => Ok(()),
    }
}
