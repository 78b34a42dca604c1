//! Curation: a model turns finished sessions into facts.

pub mod announce;
mod calls;
mod input;
mod reply;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use input::Reading;
use memwit_types::{Action, Curated};
use reply::{Answer, Change, FACT_CHARS, RECAP_CHARS};
use serde::{Deserialize, Serialize};

use super::flush::FlushState;
use super::model_job::{self, ModelJob, Ran};
use crate::base::error::Result;
use crate::base::json::to_json;
use crate::base::name::Name;
use crate::base::text::{clean, cut_bytes};
use crate::memory::event::{Event, EventKind};
use crate::memory::fact::{Origin, Provenance};
use crate::memory::log::{Log, NewMemory};
use crate::memory::session::{Session, Watermark};
use crate::memory::view::View;
use crate::memory::{log, session};
use crate::storage::call::{Job, Progress};
use crate::storage::jsonl;
use crate::storage::layout::Folder;
use crate::storage::workspace::{Profile, Workspace};
use crate::summarise::model::{JobName, LENDERS, Model, Prompt, Reason, Usage};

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
    /// Told with the next session, since a model remembers no call and would try the merge again.
    #[serde(skip_serializing_if = "Option::is_none")]
    refusal: Option<String>,
}

impl Reached {
    fn load(ws: &Workspace) -> Result<Self> {
        Ok(ws.read_progress(&ws.scope.curation())?.unwrap_or_default())
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CurateJob {
    result: Curated,
    /// The file stems of the remaining sessions, the next one last; `None` before the first step.
    waiting: Option<Vec<String>>,
    /// The clients that have refused in this run, whose sessions wait.
    refusing: Vec<String>,
    total: u64,
    restarts: u32,
}

impl Job for CurateJob {
    type Outcome = Curated;

    fn outcome(&self) -> Curated {
        self.result.clone()
    }
}

/// Lists the file stems of the sessions with uncurated events, newest first.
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
        if ws.general_model().is_none() && lender(ws, &session)?.is_none() {
            continue;
        }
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

/// Returns the client that ran a session, if its model can be asked about the session.
fn lender(ws: &Workspace, session: &Session) -> Result<Option<String>> {
    let last = session.state().prompts.last().map(|prompt| prompt.offset);
    let event: Option<Event> = match last {
        Some(offset) => jsonl::record_at(ws, session.path(), offset)?,
        None => None,
    };
    let client = event.and_then(|event| event.client);
    Ok(client.filter(|client| LENDERS.contains(&&**client)))
}

pub fn is_due(ws: &Workspace) -> Result<bool> {
    Ok(CurateJob::of_due(ws)?.is_some())
}

impl CurateJob {
    /// Creates the job for the recently finished sessions, if there are any and there is a model.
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
        if self.result.chunks == 0 && self.result.reason.is_none() {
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
    let client = match ws.general_model() {
        Some(_) => None,
        None => lender(ws, &Session::open(ws, &name)?)?,
    };
    let mut curate = Curate {
        ws,
        name,
        client: client.clone(),
        result: &mut job.result,
    };
    let ran = match &client {
        Some(client) if job.refusing.contains(client) => Ran::Stored(false),
        _ => model_job::run(ws, &mut curate, force)?.0,
    };
    match ran {
        Ran::Stored(has_more) => drop(stems.pop_if(|_| !has_more)),
        Ran::TooLong => {}
        Ran::Overtaken if job.restarts < RESTARTS => job.restarts += 1,
        Ran::Overtaken => return Ok(job.end(Reason::Busy)),
        Ran::Skipped(Reason::Backoff) if client.is_some() => {
            job.end(Reason::Backoff);
            job.refusing.extend(client);
        }
        Ran::Skipped(reason) => return Ok(job.end(reason)),
        Ran::Failed { failure, .. } => {
            job.result.action = Action::Error;
            job.result.reason = Some(failure.reason_or(Reason::CurateFailed));
            job.result.error = Some(failure.error.into());
            let Some(client) = client else {
                return Ok(Progress::FINISHED);
            };
            job.refusing.push(client);
        }
    }
    let done = job.total - stems.len() as u64;
    job.waiting = Some(stems);
    Ok(Progress::more(done, job.total))
}

/// Builds the instructions: what to keep, by the host's profile and in the host's words, then how
/// to answer.
fn instructions(ws: &Workspace) -> String {
    let lessons = format!(
        include_str!("../../../prompts/curate-lessons.md"),
        chars = RECAP_CHARS
    );
    let (task, more) = match ws.options.profile.unwrap_or_default() {
        Profile::Coding => (include_str!("../../../prompts/curate.md"), &*lessons),
        Profile::Conversation => (include_str!("../../../prompts/curate-conversation.md"), ""),
    };
    let own = ws.options.curate_instructions.as_deref().map(|text| {
        format!(
            "Where the following differs from the above, it comes first:\n{}\n\n",
            cut_bytes(&clean(text), INSTRUCTION_BYTES)
        )
    });
    let form = format!(
        include_str!("../../../prompts/curate-reply.md"),
        chars = FACT_CHARS,
        more = more
    );
    format!("{task}\n{}{form}", own.unwrap_or_default())
}

struct Curate<'a> {
    ws: &'a Workspace<'a>,
    name: Name,
    client: Option<String>,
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

    fn apply(&mut self, log: &mut Log, change: Change) -> Result<()> {
        let mut provenance = Provenance {
            quote: change.quote,
            session: Some(self.name.to_string()),
            triggers: change.triggers,
            expires: change.expires,
            ..Provenance::of(Origin::Curated).within(change.reach)
        };
        let Some(text) = change.text else {
            if let Some(old) = change.old {
                log.retire(&old.id, &old.text, Some(change.at), provenance)?;
                self.result.retired += 1;
            }
            return Ok(());
        };
        let mut count = &mut self.result.added;
        if let Some(old) = &change.old {
            provenance.inherit(&old.provenance, self.ws.now());
            count = &mut self.result.replaced;
        }
        let memory = NewMemory {
            text,
            at: Some(change.at),
            replaces: change.old.map(|old| old.id),
            may_restate: true,
            provenance,
            ..NewMemory::default()
        };
        *count += u64::from(log.add(memory)?.added);
        Ok(())
    }
}

impl ModelJob for Curate<'_> {
    const NAME: JobName = JobName::Curate;
    type Input = Input;
    type Output = Answer;
    /// Whether the session has more to read.
    type Stored = bool;

    fn client(&self) -> Option<String> {
        self.client.clone()
    }

    fn read(&mut self, model: Option<&Model>) -> Result<Option<Input>> {
        let Some(model) = model else { return Ok(None) };
        let revision = log::revision(self.ws)?;
        let session = Session::open(self.ws, &self.name)?;
        let from = self.first_uncurated(&session)?;
        let bytes = model.input_bytes_beside(&instructions(self.ws), REPLY_BYTES);
        let mut reading = Reading::of(&View::open(self.ws)?, &self.name, &session, from, bytes)?;
        let refusal = Reached::load(self.ws)?.refusal;
        reading.text.insert_str(0, &refusal.unwrap_or_default());
        Ok(Some(Input {
            from,
            revision,
            reading,
        }))
    }

    fn prompt(&self, Input { from, reading, .. }: &Input) -> Option<Prompt> {
        reading.has_evidence().then(|| Prompt {
            job: Self::NAME,
            system: instructions(self.ws),
            input: reading.text.clone(),
            order: "Now write the changes, one JSON object a line, or NO_CHANGE.",
            output_bytes: REPLY_BYTES,
            chunk: format!("{} {from}", self.name.stem()),
        })
    }

    fn check(&self, input: &Input, reply: &str) -> std::result::Result<Answer, String> {
        reply::check(self.ws, reply, &input.reading)
    }

    /// The strict rule has already had its say.
    fn fallback(&self, _: &Input) -> Answer {
        Answer::default()
    }

    fn still_stands(&self, input: &Input) -> Result<bool> {
        Ok(
            self.first_uncurated(&Session::open(self.ws, &self.name)?)? == input.from
                && log::revision(self.ws)? == input.revision,
        )
    }

    fn commit(&mut self, input: Input, answer: Answer, usage: &Usage) -> Result<bool> {
        let ws = self.ws;
        let mut reached = Reached::load(ws)?;
        if self.prompt(&input).is_some() {
            reached.refusal = answer.refusal;
            self.result.action = Action::Curated;
            self.result.chunks += 1;
            self.result.model_id = Some(usage.model_id());
        }
        let mut log = Log::open(ws)?;
        let mut retired = Vec::new();
        for mut change in answer.changes {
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
        let at = session.state().latest.unwrap_or_default();
        let recap = answer.recap.filter(|_| !has_more);
        let recap = recap.map(|text| to_json(&Event::new(EventKind::Recap, text, at)) + "\n");
        let recap = recap.unwrap_or_default();
        let bytes = (!has_more).then_some(session.end().offset + recap.len() as u64);
        reached.sessions.insert(
            self.name.stem().to_owned(),
            (Watermark::new(&session, input.reading.end), bytes),
        );
        let mut change = ws.transaction();
        log.stage(&mut change)?;
        change.append(session.path(), recap)?;
        announce::add(ws, &retired, &mut change)?;
        change.put_progress(&ws.scope.curation(), &reached);
        change.commit().map(|()| has_more)
    }
}
