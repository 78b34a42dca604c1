//! The `share` export: the deliberate step that gives a private memory to teammates.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::id::{Id, split_citations};
use crate::base::json::json_argument;
use crate::base::limits;
use crate::base::path::relative_path;
use crate::base::text::{holds_secret, quote};
use crate::base::time::Timestamp;
use crate::memory::fact::{Origin, Provenance, caller_origin};
use crate::memory::log::{Log, LogLine, Op, Side};
use crate::memory::view::View;
use crate::recall::{locate, search};
use crate::storage::workspace::Workspace;

/// A longer item is a passage of a session, which nobody has read for what else it gives away.
const FACT_CHARS: usize = 1_000;

/// A misspelt `dry_run` must not share anything, so an unknown field is refused.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Request {
    ids: Vec<String>,
    dry_run: bool,
    undo: bool,
}

/// This is all that a teammate learns of one fact.
#[derive(Debug, Serialize)]
pub struct SharedFact {
    pub id: Id,
    pub text: String,
    pub at: Timestamp,
    pub origin: Option<Origin>,
    pub folder: Option<String>,
    pub branch: Option<String>,
    /// This is the shared fact that it takes the place of.
    pub replaces: Option<Id>,
    /// This is false if it was shared already.
    pub added: bool,
}

#[derive(Debug, Serialize)]
pub struct Shared {
    pub dry_run: bool,
    pub path: String,
    pub items: Vec<SharedFact>,
}

/// Shares all of the items, or if one is refused, none.
pub fn share(ws: &Workspace, request: &str) -> Result<Shared> {
    let Request { ids, dry_run, undo } = json_argument("request", request)?;
    let ids = ids
        .iter()
        .map(|id| Id::parse(id))
        .collect::<Result<Vec<_>>>()?;
    if ids.is_empty() {
        return Err(Error::input(
            "there is nothing to share; give the IDs that `memwit list` shows",
        ));
    }
    ws.require()?;
    if ws.scope.user().is_some() {
        return Err(Error::input(
            "a user's memory stays in their folder; `remember` the text without a user to share it",
        ));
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
        if items.iter().any(|item| item.id == fact.id) {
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
            id: line.id,
            text: line.text,
            at: line.at,
            folder: line.provenance.folder,
            branch: line.provenance.branch,
            replaces: line.replaces.filter(|_| !is_in_git),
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

/// Moves shared facts to the private log. The report lists no items, since teammates get nothing.
fn take_back(ws: &Workspace, ids: &[Id], dry_run: bool) -> Result<Shared> {
    let path = ws.scope.log_file();
    let log = Log::open(ws)?;
    for id in ids {
        if !log.is_shared(id)? {
            let message = format!("{id} is no fact of the shared log; `list` says which are");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
    }
    if !dry_run {
        ws.write(|| {
            let mut change = ws.transaction();
            let file = ws.read_text_up_to(&path, limits::JSONL_BYTES)?;
            Log::open(ws)?.make_private(&file, &ids.iter().cloned().collect(), &mut change)?;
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

/// Gives the fact with this ID, or any other item made into one, and whether git has it already.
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
    let is_in_git = ws.is_in_git(&item.place.path)? || view.log.is_shared(&fact.id)?;
    Ok((fact, is_in_git))
}

/// Refuses what must not leave this machine, and what would mean nothing elsewhere.
fn check(ws: &Workspace, fact: &LogLine) -> Result<()> {
    let reach = fact.provenance.reach();
    let texts = || {
        [&fact.text]
            .into_iter()
            .chain(&reach.folder)
            .chain(&reach.branch)
    };
    let fault = if texts().any(|text| holds_secret(text) || text.contains("[REDACTED")) {
        "it has a secret in it, or the mask of one".to_owned()
    } else if let Some(path) = texts().find_map(|text| local_path(ws, text)) {
        format!(
            "{} is a home path, or another that only this machine has",
            quote(path)
        )
    } else if fact.text.chars().nth(FACT_CHARS).is_some() {
        format!("it has more than {FACT_CHARS} characters")
    } else if reach.leaves_unclear(&fact.text) {
        format!("{} makes no sense without its session", quote(&fact.text))
    } else {
        return Ok(());
    };
    Err(Error::input(format!(
        "{id} is refused and nothing was shared: {fault}; reword it with `memwit remember TEXT --replaces '{id}'`, which shares the new text",
        id = fact.id
    )))
}

/// Gives the first path in `text` that lies in somebody's home folder or in this checkout.
fn local_path<'t>(ws: &Workspace, text: &'t str) -> Option<&'t str> {
    let is_local = |word: &&str| {
        let path = word.trim_start_matches("file://").replace('\\', "/");
        let is_on_drive = path.get(1..3) == Some(":/");
        let is_absolute = path.starts_with('/') || is_on_drive;
        let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        let holds_homes = |part: &str| {
            matches!(part, "home" | "Users") || (is_on_drive && part.eq_ignore_ascii_case("users"))
        };
        let is_under_home =
            parts.windows(2).any(|pair| holds_homes(pair[0])) || parts.first() == Some(&"root");
        let root = ws.options.project_root.as_deref();
        let is_in_checkout = relative_path(&path, root) != relative_path(&path, None);
        let is_tilde = path
            .strip_prefix('~')
            .and_then(|rest| rest.split_once('/'))
            .is_some_and(|(user, _)| !user.starts_with(|c: char| c.is_ascii_digit()));
        is_tilde || (is_absolute && (is_under_home || is_in_checkout))
    };
    text.split(|c: char| c.is_whitespace() || "\"'`()[]<>=,;".contains(c))
        // A path can follow a host or a key, and a drive's letter is a part of it.
        .flat_map(|word| {
            [word].into_iter().chain(
                word.split(':')
                    .skip(1)
                    .filter(|rest| !rest.starts_with("//")),
            )
        })
        .find(is_local)
}
