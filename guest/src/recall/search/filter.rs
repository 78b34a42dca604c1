//! What narrows a search.

use memwit_types::RecallRequest;

use super::index::{DAY_MS, Index, IndexResult, KINDS_OF_FILES, Key, Source};
use super::visible::VisibleItems;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::name::Name;
use crate::base::path::{last_part, leads_to, paths_in, relative_path};
use crate::base::text::quote;
use crate::base::time::Timestamp;
use crate::memory::card::answers_to;
use crate::memory::event::EventKind;
use crate::memory::fact::Origin;
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;

const PASSAGE_BYTES: usize = 600;
const MOST_HITS: u64 = 1000;

/// A kind of hit that a caller can ask for.
#[derive(PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// A fact of the log, an item of `MEMORY.md` or a `fact` event.
    Fact,
    #[strum(serialize = "session")]
    Card,
    Habit,
    /// Any event's kind, or a value of [`Source::item_kind`].
    #[strum(default)]
    Other(String),
}

pub struct Request {
    pub limit: usize,
    pub passage_bytes: usize,
    pub kind: Option<Kind>,
    agent: Option<Name>,
    session: Option<Name>,
    period: Option<(i64, i64)>,
    origin: Option<Origin>,
    branch: Option<String>,
    file: Option<String>,
    tag: Option<String>,
    pub explain: bool,
}

impl Request {
    /// Whether the request filters by anything besides the kind.
    pub fn is_narrowed(&self) -> bool {
        self.agent.is_some()
            || self.session.is_some()
            || self.period.is_some()
            || self.origin.is_some()
            || self.branch.is_some()
            || self.file.is_some()
            || self.tag.is_some()
    }

    pub fn parse(ws: &Workspace, fields: RecallRequest) -> Result<Self> {
        // With no `..`, a new option does not compile until it is handled.
        let RecallRequest {
            limit,
            since,
            until,
            kind,
            agent,
            session,
            origin,
            branch,
            file,
            tag,
            explain,
        } = fields;
        let limit = limit.unwrap_or(10);
        if limit == 0 {
            return Err(Error::input("the limit is 0; ask for 1 hit or more"));
        }
        if limit > MOST_HITS {
            ws.warn(format!(
                "one recall gives at most {MOST_HITS} hits; narrow it by agent, session or date"
            ));
        }
        let name = |what, name: &Option<String>| {
            name.as_deref()
                .map(|name| Name::new(what, name))
                .transpose()
        };
        let root = ws.options.project_root.as_deref();
        Ok(Self {
            limit: limit.min(MOST_HITS) as usize,
            passage_bytes: PASSAGE_BYTES,
            period: period(ws, since.as_deref(), until.as_deref())?,
            kind: kind.map(|kind| Kind::from(&*kind.to_lowercase())),
            agent: name("agent", &agent)?,
            session: name("session", &session)?,
            origin,
            branch,
            file: file.map(|file| relative_path(&file, root)),
            tag,
            explain,
        })
    }

    /// Computes, for each item, whether it passes the filters. `None` if there are no filters.
    pub fn allowed(&self, visible: &VisibleItems) -> IndexResult<Option<Vec<bool>>> {
        let index = visible.index;
        // No hits would say that memory lacks the answer, when it lacks the name.
        let known = |what: &str, name: &str, items: Vec<u32>| {
            if items.is_empty() && !index.is_partial {
                let name = quote(name);
                let message = format!(
                    "nothing in memory has the {what} {name}; check its spelling, or leave it out"
                );
                return Err(Error::new(ErrorKind::NotFound, message));
            }
            Ok(items)
        };
        let mut allowed = self
            .period
            .map(|period| index.during(&[period]))
            .transpose()?;
        let mut narrow = |items: Vec<u32>| {
            let mut kept = vec![false; index.len() as usize];
            for item in items.into_iter().map(|item| item as usize) {
                kept[item] = allowed.as_ref().is_none_or(|allowed| allowed[item]);
            }
            allowed = Some(kept);
        };
        if let Some(agent) = &self.agent {
            narrow(known(
                "agent",
                agent.as_str(),
                index.items(&Key::Agent(agent.to_string()))?,
            )?);
        }
        if let Some(session) = &self.session {
            narrow(known(
                "session",
                session.as_str(),
                of_session(index, session),
            )?);
        }
        if let Some(kind) = &self.kind {
            narrow(of_kind(index, kind)?);
        }
        if let Some(origin) = self.origin {
            narrow(of_origin(index, origin)?);
        }
        if let Some(branch) = &self.branch {
            let items = known("branch", branch, index.items(&Key::Branch(branch.clone()))?)?;
            narrow(with_sessions(index, items));
        }
        if let Some(tag) = &self.tag {
            narrow(known("tag", tag, tagged(visible, tag)?)?);
        }
        if let Some(file) = &self.file {
            narrow(with_sessions(index, about_file(index, file)?));
        }
        Ok(allowed)
    }
}

/// Parses two dates or instants that a caller typed into the period's first and last millisecond.
pub fn period(
    ws: &Workspace,
    since: Option<&str>,
    until: Option<&str>,
) -> Result<Option<(i64, i64)>> {
    let instant =
        |name, text: &str| Timestamp::parse(ws.host(), text).map_err(|error| error.at(name));
    let first = since
        .map(|text| instant("since", text))
        .transpose()?
        .map(Timestamp::millis);
    let last = until
        .map(|text| instant("until", text).map(|at| end_of(ws, at, text)))
        .transpose()?;
    let period = first
        .or(last)
        .map(|_| (first.unwrap_or(i64::MIN), last.unwrap_or(i64::MAX)));
    if period.is_some_and(|(first, last)| first > last) {
        return Err(Error::input(
            "since is later than until, so nothing can match; swap them",
        ));
    }
    Ok(period)
}

/// A date with no time includes all of that day.
fn end_of(ws: &Workspace, instant: Timestamp, typed: &str) -> i64 {
    let local = instant.0.naive_local();
    if typed.contains(':') || local.time() != chrono::NaiveTime::MIN {
        return instant.millis();
    }
    Timestamp::from_local(ws.host(), local + chrono::TimeDelta::milliseconds(DAY_MS)).millis() - 1
}

fn items_of(index: &Index, is_wanted: impl Fn(&Source) -> bool) -> Vec<u32> {
    let sources = index.sources.iter().filter(|source| is_wanted(source));
    sources.flat_map(|source| source.items.clone()).collect()
}

/// The start of a name will do, as a card shows it, unless it is another session's whole name.
fn of_session(index: &Index, given: &Name) -> Vec<u32> {
    let named = |is_it: &dyn Fn(&str) -> bool| {
        items_of(index, |source| {
            source.session().is_some_and(|name| is_it(name.as_str()))
        })
    };
    let exact = named(&|name| name == given.as_str());
    if exact.is_empty() {
        named(&|name| answers_to(name, given.as_str()))
    } else {
        exact
    }
}

fn of_kind(index: &Index, kind: &Kind) -> IndexResult<Vec<u32>> {
    let mut items = Vec::new();
    match kind {
        Kind::Fact => {
            items.extend(index.items(&Key::Kind(EventKind::Fact))?);
            for &origin in Origin::ALL {
                items.extend(of_origin(index, origin)?);
            }
        }
        Kind::Card | Kind::Habit => {
            items = items_of(index, |source| source.kind == FileKind::Session)
        }
        Kind::Other(name) => {
            items.extend(index.items(&Key::Kind(name.as_str().into()))?);
            items.extend(items_of(index, |source| source.item_kind() == Some(name)));
            let is_own = !matches!(name.as_str().into(), EventKind::Other(_));
            if items.is_empty() && !is_own && !KINDS_OF_FILES.contains(&name.as_str()) {
                let message = format!(
                    "the kind {} is unknown; use fact, session, {}, or an event's kind such as user",
                    quote(name),
                    KINDS_OF_FILES.join(", ")
                );
                return Err(Error::input(message).into());
            }
        }
    }
    Ok(items)
}

/// Finds the facts that have the tag now. A later line of a fact may have taken it away.
fn tagged(visible: &VisibleItems, tag: &str) -> IndexResult<Vec<u32>> {
    let mut items = Vec::new();
    for item in visible.index.items(&Key::Tag(tag.to_owned()))? {
        let Some(fact) = visible.get(item)? else {
            continue;
        };
        let lines = visible.view(fact.source).log.lines_about(&fact.id)?;
        let said = lines
            .iter()
            .filter(|line| line.id == fact.id && line.pinned.is_none());
        let latest = said.max_by_key(|line| (line.at, line.seq));
        if latest.is_some_and(|line| line.provenance.tags.iter().any(|it| it == tag)) {
            items.push(item);
        }
    }
    Ok(items)
}

fn of_origin(index: &Index, origin: Origin) -> IndexResult<Vec<u32>> {
    let mut items = index.items(&Key::Origin(origin))?;
    if origin == Origin::Stated {
        items.extend(items_of(index, |source| {
            source.kind == FileKind::Notes
                && (source.path == source.scope.main_notes() || source.is_global())
        }));
    }
    Ok(items)
}

/// Extends `items`, which must be sorted, with all the other events of their sessions.
fn with_sessions(index: &Index, items: Vec<u32>) -> Vec<u32> {
    let mut all: Vec<u32> = Vec::new();
    for item in items {
        let source = index.source(item);
        if source.kind != FileKind::Session {
            all.push(item);
        } else if all.last().is_none_or(|&last| last < item) {
            all.extend(source.items.clone());
        }
    }
    all
}

/// Finds, in order, the facts that name a file, and for each session that changed it one event that
/// says so.
pub fn about_file(index: &Index, file: &str) -> IndexResult<Vec<u32>> {
    let is_it = |path: &str| leads_to(file, path) || leads_to(path, file);
    let mut items = Vec::new();
    let mut settled = 0..0;
    for item in index.items(&Key::File(last_part(file).to_owned()))? {
        if settled.contains(&item) {
            continue;
        }
        let record = index.record(item)?;
        if record.kind == Some(EventKind::File) && is_it(&record.text) {
            settled = index.source(item).items.clone();
            items.push(item);
        } else if record.kind != Some(EventKind::File) && paths_in(&record.text).any(is_it) {
            items.push(item);
        }
    }
    Ok(items)
}
