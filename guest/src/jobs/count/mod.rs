//! Counting what comes back in session after session, with no model. Each lesson is a fact.

mod check;
pub mod request;
pub mod trail;
pub mod trap;

use std::collections::BTreeMap;

use trail::Trail;

use crate::base::error::Result;
use crate::base::json::to_json;
use crate::base::text::{clean, digest};
use crate::base::time::Timestamp;
use crate::memory::fact::lesson::{Evidence, Kind};
use crate::memory::fact::{Origin, Provenance};
use crate::memory::log::{Log, LogLine, NewMemory};
use crate::memory::view::View;
use crate::storage::workspace::{Profile, Workspace};

const DAY_MS: i64 = 86_400_000;
/// A lesson fades this long after it was last seen.
const LASTS_MS: i64 = 120 * DAY_MS;
const SESSIONS_NAMED: usize = 5;

pub struct Lesson {
    key: String,
    text: String,
    triggers: Vec<String>,
    seen: Seen,
    fades_ms: i64,
    /// The session whose words it quotes.
    session: Option<String>,
    /// Whether later sessions show that it no longer holds.
    is_over: bool,
}

/// The sessions in which something was seen, each with the last time.
#[derive(Clone, Default)]
pub struct Seen(BTreeMap<String, Timestamp>);

impl Seen {
    fn add(&mut self, session: &str, at: Timestamp) {
        let last = self.0.entry(session.to_owned()).or_insert(at);
        *last = at.max(*last);
    }

    fn count(&self) -> usize {
        self.0.len()
    }

    fn first(&self) -> Timestamp {
        self.0.values().copied().min().unwrap_or_default()
    }

    fn last(&self) -> Timestamp {
        self.0.values().copied().max().unwrap_or_default()
    }
}

impl<'s> FromIterator<(&'s str, Timestamp)> for Seen {
    fn from_iter<I: IntoIterator<Item = (&'s str, Timestamp)>>(times: I) -> Self {
        let mut seen = Self::default();
        times
            .into_iter()
            .for_each(|(session, at)| seen.add(session, at));
        seen
    }
}

impl Lesson {
    fn new(key: String, text: &str, seen: Seen) -> Self {
        Self {
            key,
            text: clean(text),
            triggers: Vec::new(),
            fades_ms: seen.last().millis() + LASTS_MS,
            seen,
            session: None,
            is_over: false,
        }
    }

    fn provenance(&self, ws: &Workspace) -> Provenance {
        let mut sessions = Vec::from_iter(&self.seen.0);
        sessions.sort_by_key(|(_, at)| std::cmp::Reverse(**at));
        let named = sessions.into_iter().take(SESSIONS_NAMED);
        Provenance {
            triggers: self.triggers.clone(),
            lesson: Some(self.key.clone()),
            session: self.session.clone(),
            evidence: Some(Evidence {
                count: self.seen.count(),
                sessions: named.map(|(name, _)| name.clone()).collect(),
                fades: Some(ws.local(self.fades_ms)),
            }),
            ..Provenance::of(Origin::Counted)
        }
    }

    /// The log only grows, so a large count is not written down anew at every session.
    fn is_news(&self, ws: &Workspace, fact: &LogLine) -> bool {
        let before = fact.provenance.session_count();
        self.fades_ms > ws.host().now()
            && (self.seen.count().abs_diff(before) * 8 > before
                || self.seen.last().millis() - fact.at.millis() > 14 * DAY_MS
                || self.triggers != fact.provenance.triggers
                || self.text != fact.text
                || fact.provenance.has_expired(ws.now()))
    }
}

/// Brings the counted facts up to date with the newest sessions, unless those are as they were.
pub fn count(ws: &Workspace) -> Result<()> {
    if ws.options.profile.unwrap_or_default() != Profile::Coding {
        return Ok(());
    }
    let files = trail::newest_files(ws)?;
    let sizes = Vec::from_iter(files.iter().map(|(name, size)| (name.stem(), size)));
    let state = digest(&[&to_json(&sizes)]);
    if files.len() < 2 || ws.read_cache::<String>(&ws.scope.counted()).as_ref() == Some(&state) {
        return Ok(());
    }
    let view = View::open(ws)?;
    let trails = Trail::of_all(&view, &files)?;
    let known = view.log.lessons()?;
    let mut lessons = trap::lessons(&trails);
    lessons.extend(check::lessons(&trails, &known));
    // A model reads the same repeats, and can tell a habit from a subject.
    if ws.host().model().is_none() {
        lessons.extend(request::lessons(&trails, &known));
    }
    // Old sessions that are read late lack no evidence: there has been no work since to give any.
    let newest = trails.last().and_then(|trail| trail.steps.last());
    let idle_ms = newest.map_or(0, |step| (ws.host().now() - step.at.millis()).max(0));
    for lesson in &mut lessons {
        lesson.fades_ms += idle_ms;
    }
    let _lock = ws.lock()?;
    if view.is_current()? && !ws.is_erased()? {
        store(ws, lessons)?;
        ws.put_cache(&ws.scope.counted(), to_json(&state).as_bytes());
    }
    Ok(())
}

/// The fact that each lesson has ever been, by its key. None if it was forgotten or replaced.
type Known = BTreeMap<String, Option<LogLine>>;

fn store(ws: &Workspace, lessons: Vec<Lesson>) -> Result<()> {
    let mut log = Log::open(ws)?;
    let mut known = log.lessons()?;
    for (key, fact) in &known {
        // An agent that knows of a trap leaves no more evidence of it.
        let stays = Kind::of(key) == Some(Kind::Trap) || lessons.iter().any(|it| it.key == *key);
        if let Some(fact) = fact.as_ref().filter(|_| !stays) {
            fade_early(ws, &mut log, fact);
        }
    }
    for lesson in lessons {
        match known.remove(&lesson.key) {
            Some(Some(fact)) if lesson.is_over => fade_early(ws, &mut log, &fact),
            Some(Some(fact)) if may_fade(&fact) && lesson.is_news(ws, &fact) => {
                write(ws, &mut log, lesson, Some(&fact))?
            }
            None if !lesson.is_over => write(ws, &mut log, lesson, None)?,
            _ => {}
        }
    }
    log.commit()
}

/// Writes a lesson down, in place of the fact that it has been so far. Words that were forgotten, or
/// that somebody else has made a fact, are left alone.
fn write(ws: &Workspace, log: &mut Log, lesson: Lesson, old: Option<&LogLine>) -> Result<()> {
    let id = ws.scope.id(&lesson.text);
    let is_own = |fact: &LogLine| {
        may_fade(fact)
            && (fact.provenance.lesson.as_ref() == Some(&lesson.key)
                || fact.provenance.has_expired(ws.now()))
    };
    let same = log.latest(&id)?.filter(is_own);
    if same.is_none() && !log.lines_about(&id)?.is_empty() {
        return Ok(());
    }
    // A key stands for the fact of its last line, so the old words fade first.
    if let Some(old) = old.filter(|old| old.id != id) {
        fade_early(ws, log, old);
    }
    let mut provenance = lesson.provenance(ws);
    if let Some(fact) = same {
        provenance.session.clone_from(&fact.provenance.session);
        log.recount(&fact, lesson.seen.last(), provenance);
        return Ok(());
    }
    let memory = NewMemory {
        at: Some(lesson.seen.last()),
        text: lesson.text,
        provenance,
        ..NewMemory::default()
    };
    log.add(memory).map(drop)
}

/// Ends a lesson before [`LASTS_MS`] is up, unless a person has chosen it.
fn fade_early(ws: &Workspace, log: &mut Log, fact: &LogLine) {
    if may_fade(fact) && !fact.provenance.has_expired(ws.now()) {
        let mut provenance = fact.provenance.clone();
        if let Some(evidence) = &mut provenance.evidence {
            evidence.fades = Some(fact.at);
        }
        log.recount(fact, fact.at, provenance);
    }
}

/// Whether the fact is still maintained by memwit, rather than chosen by a person.
fn may_fade(fact: &LogLine) -> bool {
    let evidence = fact.provenance.evidence.as_ref();
    evidence.is_some_and(|evidence| evidence.fades.is_some())
}
