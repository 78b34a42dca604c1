//! The `share` export: the deliberate step that gives a private memory to teammates.

use std::collections::BTreeSet;

use memwit_types::{ShareRequest, Shared, SharedFact};

use crate::base::advice::{self, LIST, SHARE};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::{Id, split_citations};
use crate::base::limits;
use crate::memory::fact::{Provenance, caller_origin, objection};
use crate::memory::log::{Log, LogLine, Op, Side};
use crate::memory::view::View;
use crate::recall::{locate, search};
use crate::storage::workspace::Workspace;

/// Shares all of the items, or if one is refused, none.
pub fn share(ws: &Workspace, request: ShareRequest) -> Result<Shared> {
    let ShareRequest { ids, dry_run, undo } = request;
    let ids = ids
        .iter()
        .map(|id| Id::parse(id))
        .collect::<Result<Vec<_>>>()?;
    if ids.is_empty() {
        return Err(Error::input(format!(
            "there is nothing to share; give the IDs that {LIST} shows"
        )));
    }
    ws.require()?;
    if ws.scope.user().is_some() {
        return Err(Error::input(
            "a user's memory stays in their folder; `remember` the text without a user to share it",
        ));
    }
    if ws.options.caller_is_agent && !undo {
        return Err(Error::input(format!(
            "only a person can share memory; ask them to run {SHARE}"
        )));
    }
    if ws.is_off_branch()? {
        return Err(Error::input(
            "this branch does not have the workspace's shared files; switch to one that has them",
        ));
    }
    if undo {
        return take_back(ws, &ids, dry_run);
    }
    let _lock = (!dry_run).then(|| ws.lock()).transpose()?;
    let view = View::open(ws)?;
    let mut log = Log::open(ws)?;
    let mut items: Vec<SharedFact> = Vec::new();
    for id in &ids {
        let (fact, is_in_git) = find(&view, id)?;
        if items.iter().any(|item| item.id == fact.id.as_str()) {
            continue;
        }
        let line = if is_in_git {
            fact
        } else {
            check(ws, &fact)?;
            log.share(fact)?
        };
        items.push(SharedFact {
            origin: line.origin(),
            at: line.date().into(),
            id: line.id.into(),
            text: line.text,
            folder: line.provenance.folder,
            branch: line.provenance.branch,
            tags: line.provenance.tags,
            triggers: line.provenance.triggers,
            expires: line.provenance.expires.map(Into::into),
            replaces: line.replaces.filter(|_| !is_in_git).map(Into::into),
            added: !is_in_git,
        });
    }
    if !dry_run {
        log.commit()?;
    }
    Ok(Shared {
        dry_run,
        path: ws.scope.log_file(),
        items,
    })
}

/// Moves shared facts to the private log, with their earlier wordings. The report lists no items, since teammates get nothing.
fn take_back(ws: &Workspace, ids: &[Id], dry_run: bool) -> Result<Shared> {
    let path = ws.scope.log_file();
    let log = Log::open(ws)?;
    let mut all = BTreeSet::from_iter(ids.iter().cloned());
    for id in ids {
        all.append(&mut log.earlier_wordings(id)?);
        if !log.is_shared(id)? {
            let message = format!("{id} is no fact of the shared log; `list` says which are");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
    }
    if !dry_run {
        ws.write(|| {
            let mut change = ws.transaction();
            let file = ws.read_text_up_to(&path, limits::JSONL_BYTES)?;
            Log::open(ws)?.make_private(&file, &all, &mut change)?;
            change.commit()
        })?;
        ws.warn("commits that were made meanwhile keep the text");
    }
    Ok(Shared {
        dry_run,
        path,
        items: Vec::new(),
    })
}

/// Finds the fact with this ID, or makes one of any other item. Also returns whether git already
/// has it.
fn find(view: &View, id: &Id) -> Result<(LogLine, bool)> {
    let ws = view.ws;
    let latest = Vec::from_iter(view.log.latest(id)?);
    if let Some(fact) = view.facts(latest).pop() {
        return Ok((fact, view.log.is_shared(id)?));
    }
    locate::refuse_global(ws, id)?;
    let item = search::show(ws, id)?;
    let text = split_citations(&item.text).0;
    let fact = LogLine {
        op: Op::Add,
        provenance: Provenance::of(caller_origin(ws)),
        side: Side::Shared,
        ..LogLine::tombstone(&ws.scope.id(&text), &text, ws.now())
    };
    let is_in_git = ws.is_in_git(&item.path)? || view.log.is_shared(&fact.id)?;
    Ok((fact, is_in_git))
}

fn check(ws: &Workspace, fact: &LogLine) -> Result<()> {
    let Some(why) = objection(ws, &fact.text, &fact.provenance, std::iter::empty()) else {
        return Ok(());
    };
    let id = &fact.id;
    let reword = advice::tool(
        format!("remember TEXT --replaces '{id}'"),
        "`remember` with `replaces`",
    );
    Err(Error::input(format!(
        "{id} is refused and nothing was shared: {why}; reword it with {reword}, and share that"
    )))
}
