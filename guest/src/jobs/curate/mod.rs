//! Curation: a model turns finished sessions into facts.

pub mod announce;
mod input;
mod reply;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use input::Reading;
use reply::{Change, FACT_CHARS};
use serde::{Deserialize, Serialize};

use super::flush::FlushState;
use super::model_job::{self, Action, ModelJob, Ran};
use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::base::text::{clean, cut_bytes};
use crate::memory::fact::{Origin, Provenance};
use crate::memory::log::{Log, NewMemory};
use crate::memory::session::{Session, Watermark};
use crate::memory::view::View;
use crate::memory::{log, session};
use crate::storage::call::{Job, Progress};
use crate::storage::layout::Folder;
use crate::storage::workspace::{Profile, Workspace};
use crate::summarise::model::{JobName, Model, Prompt, Reason, Usage};

const REPLY_BYTES: usize = 3_000;
/// A session that its client has not ended counts as finished after this long.
const IDLE_MS: i64 = 30 * 60_000;
/// `maintain` leaves older sessions to a person's own `curate`, since a long history is costly.
const RECENT_MS: i64 = 14 * 86_400_000;
const RESTARTS: u32 = 3;
const INSTRUCTION_BYTES: usize = 4_000;

/// `state/curate.json` says how far each session has been curated, by its stem.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Reached {
    /// A session that is curated to its end also has its size, so that it need not be opened.
    sessions: BTreeMap<String, (Watermark, Option<u64>)>,
}

impl Reached {
    fn load(ws: &Workspace) -> Result<Self> {
        Ok(ws.read_progress(&ws.scope.curation())?.unwrap_or_default())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Curated {
    pub action: Action,
    pub reason: Option<Reason>,
    pub added: u64,
    pub replaced: u64,
    pub retired: u64,
    /// This counts the sessions, and the further parts of long ones, that the model read.
    pub chunks: u64,
    pub model_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CurateJob {
    result: Curated,
    /// These are the stems of the sessions to go, the next one last. It is None before the first
    /// step.
    waiting: Option<Vec<String>>,
    total: u64,
    restarts: u32,
}

impl Job for CurateJob {
    type Outcome = Curated;

    fn outcome(&self) -> Curated {
        self.result.clone()
    }
}

/// Gives the stems of the sessions with events that are not curated, newest first.
fn waiting(ws: &Workspace, only_due: bool) -> Result<Vec<String>> {
    let reached = Reached::load(ws)?;
    let files = ws.list(&ws.scope.folder(Folder::Sessions), false)?;
    let mut found = Vec::new();
    for (stem, file) in session::among(&files) {
        let is_done = reached
            .sessions
            .get(stem)
            .is_some_and(|(_, bytes)| *bytes == Some(file.size));
        if is_done || (only_due && ws.now().millis() - file.modified > RECENT_MS) {
            continue;
        }
        let name = Name::from_stem(stem);
        let session = Session::open(ws, &name)?;
        let latest = session.state().latest.unwrap_or_default();
        let idle = ws.now().millis() - latest.millis();
        let has_ended = FlushState::load(ws, &name)?
            .ended
            .is_some_and(|ended| ended.lines(&session) == session.end().line);
        if !only_due || ((has_ended || idle >= IDLE_MS) && idle <= RECENT_MS) {
            found.push((Reverse(latest), stem.to_owned()));
        }
    }
    found.sort();
    Ok(found.into_iter().map(|(_, stem)| stem).collect())
}

pub fn is_due(ws: &Workspace) -> Result<bool> {
    Ok(CurateJob::of_due(ws)?.is_some())
}

impl CurateJob {
    /// Gives the job for the recent sessions that have finished, if there are any and a model.
    pub fn of_due(ws: &Workspace) -> Result<Option<Self>> {
        if ws.host().model().is_none() {
            return Ok(None);
        }
        let waiting = waiting(ws, true)?;
        Ok((!waiting.is_empty()).then(|| Self {
            total: waiting.len() as u64,
            waiting: Some(waiting),
            ..Self::default()
        }))
    }

    /// Ends the run. One that has curated something keeps saying so.
    fn end(&mut self, reason: Reason) -> Progress {
        if self.result.chunks == 0 {
            self.result.action = Action::Skipped;
            self.result.reason = Some(reason);
        }
        Progress::FINISHED
    }
}

/// Curates one session, the oldest that is waiting, or one part of a long one.
pub fn step(ws: &Workspace, job: &mut CurateJob, force: bool) -> Result<Progress> {
    ws.require()?;
    if ws.host().model().is_none() {
        return Ok(job.end(Reason::NoModel));
    }
    let mut stems = job.waiting.take().map_or_else(|| waiting(ws, false), Ok)?;
    job.total = job.total.max(stems.len() as u64);
    let Some(name) = stems.last().map(|stem| Name::from_stem(stem)) else {
        return Ok(job.end(Reason::Empty));
    };
    match model_job::run(
        ws,
        &mut Curate {
            ws,
            name,
            result: &mut job.result,
        },
        force,
    )?
    .0
    {
        Ran::Stored(has_more) => drop(stems.pop_if(|_| !has_more)),
        Ran::TooLong => {}
        Ran::Overtaken if job.restarts < RESTARTS => job.restarts += 1,
        Ran::Overtaken => return Ok(job.end(Reason::Busy)),
        Ran::Skipped(reason) => return Ok(job.end(reason)),
        Ran::Failed { failure, .. } => {
            job.result.action = Action::Error;
            job.result.reason = Some(failure.reason_or(Reason::CurateFailed));
            job.result.error = Some(failure.error);
            return Ok(Progress::FINISHED);
        }
    }
    let done = job.total - stems.len() as u64;
    job.waiting = Some(stems);
    Ok(Progress::more(done, job.total))
}

/// Says what to keep, by the host's profile and in its own words, and then how to answer.
fn instructions(ws: &Workspace) -> String {
    let task = match ws.options.profile {
        Profile::Coding => include_str!("../../../prompts/curate.md"),
        Profile::Conversation => include_str!("../../../prompts/curate-conversation.md"),
    };
    let own = ws.options.curate_instructions.as_deref().map(|text| {
        format!(
            "Where the following differs from the above, it comes first:\n{}\n\n",
            cut_bytes(&clean(text), INSTRUCTION_BYTES)
        )
    });
    let form = format!(
        include_str!("../../../prompts/curate-reply.md"),
        chars = FACT_CHARS
    );
    format!("{task}\n{}{form}", own.unwrap_or_default())
}

struct Curate<'a> {
    ws: &'a Workspace<'a>,
    name: Name,
    result: &'a mut Curated,
}

struct Input {
    from: u64,
    revision: u64,
    reading: Reading,
}

impl Curate<'_> {
    fn first_uncurated(&self, session: &Session) -> Result<u64> {
        let reached = Reached::load(self.ws)?;
        Ok(reached
            .sessions
            .get(self.name.stem())
            .map_or(0, |(watermark, _)| watermark.lines(session)))
    }

    fn apply(
        &mut self,
        log: &mut Log,
        Change {
            text,
            old,
            quote,
            at,
            reach,
        }: Change,
    ) -> Result<()> {
        let provenance = Provenance {
            quote: Some(quote),
            session: Some(self.name.to_string()),
            ..Provenance::of(Origin::Curated).within(reach)
        };
        match (text, old) {
            (Some(text), old) => {
                let count = if old.is_some() {
                    &mut self.result.replaced
                } else {
                    &mut self.result.added
                };
                let memory = NewMemory {
                    text,
                    at: Some(at),
                    replaces: old.map(|old| old.id),
                    provenance,
                    ..NewMemory::default()
                };
                *count += u64::from(log.add(memory)?.added);
            }
            (None, Some(old)) => {
                log.retire(&old.id, &old.text, Some(at), provenance)?;
                self.result.retired += 1;
            }
            (None, None) => {}
        }
        Ok(())
    }
}

impl ModelJob for Curate<'_> {
    const NAME: JobName = JobName::Curate;
    type Input = Input;
    type Output = Vec<Change>;
    /// This says whether the session has more to read.
    type Stored = bool;

    fn read(&mut self, model: Option<&Model>) -> Result<Option<Input>> {
        let Some(model) = model else { return Ok(None) };
        let revision = log::revision(self.ws)?;
        let session = Session::open(self.ws, &self.name)?;
        let from = self.first_uncurated(&session)?;
        let reading = Reading::of(
            &View::open(self.ws)?,
            &self.name,
            &session,
            from,
            model.input_bytes(REPLY_BYTES),
        )?;
        Ok(Some(Input {
            from,
            revision,
            reading,
        }))
    }

    fn prompt(&self, Input { from, reading, .. }: &Input) -> Option<Prompt> {
        // "ok" and "commit" are not worth a call.
        reading
            .said
            .iter()
            .any(|said| crate::base::prose::word_count(&said.text) >= 3)
            .then(|| Prompt {
                job: Self::NAME,
                system: instructions(self.ws),
                input: reading.text.clone(),
                order: "Now write the changes, one JSON object a line, or NO_CHANGE.",
                output_bytes: REPLY_BYTES,
                chunk: format!("{} {from}", self.name.stem()),
            })
    }

    fn check(&self, input: &Input, reply: &str) -> std::result::Result<Vec<Change>, String> {
        reply::check(reply, &input.reading)
    }

    /// The strict rule has already had its say.
    fn fallback(&self, _: &Input) -> Vec<Change> {
        Vec::new()
    }

    fn still_stands(&self, input: &Input) -> Result<bool> {
        Ok(
            self.first_uncurated(&Session::open(self.ws, &self.name)?)? == input.from
                && log::revision(self.ws)? == input.revision,
        )
    }

    fn commit(&mut self, input: Input, changes: Vec<Change>, usage: &Usage) -> Result<bool> {
        let ws = self.ws;
        if self.prompt(&input).is_some() {
            self.result.action = Action::Curated;
            self.result.chunks += 1;
            self.result.model_id = Some(usage.model_id());
        }
        let mut log = Log::open(ws)?;
        let mut retired = Vec::new();
        for mut change in changes {
            // An earlier change of this reply has dealt with it.
            change
                .old
                .take_if(|old| log.latest(&old.id).is_ok_and(|last| last.is_none()));
            let old = change.old.as_ref().filter(|_| !change.is_rewording());
            retired.extend(old.map(|old| old.id.clone()));
            self.apply(&mut log, change)?;
        }
        if let Some(news) = announce::sentence(&log, &retired)? {
            ws.warn(news);
        }
        let session = Session::open(ws, &self.name)?;
        let has_more = input.reading.end < session.end().line;
        let mut reached = Reached::load(ws)?;
        let bytes = (!has_more).then_some(session.end().offset);
        reached.sessions.insert(
            self.name.stem().to_owned(),
            (Watermark::new(&session, input.reading.end), bytes),
        );
        let mut change = ws.transaction();
        log.stage(&mut change)?;
        announce::add(ws, &retired, &mut change)?;
        change.put_progress(&ws.scope.curation(), &reached);
        change.commit().map(|()| has_more)
    }
}
