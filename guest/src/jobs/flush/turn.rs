//! The silent turn: one unseen chance for a model to save lasting notes, in the daily notes file.

use std::collections::BTreeSet;

use memwit_types::{Prompts, Turn, TurnOutcome};

use super::state::{Cycle, FlushState};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::markdown::bullet;
use crate::base::name::Name;
use crate::base::text::normalise;
use crate::jobs::flush::session::Session;
use crate::jobs::model_job::{ModelJob, Ran};
use crate::jobs::{auto_learning, model_job};
use crate::memory::notes::daily_title;
use crate::memory::session::Watermark;
use crate::memory::summary::EXTRACTIVE;
use crate::memory::view::View;
use crate::memory::{item, log};
use crate::storage::layout::FileKind;
use crate::storage::workspace::{Transaction, Workspace};
use crate::summarise::chunk::Chunk;
use crate::summarise::extract;
use crate::summarise::model::reply::Input;
use crate::summarise::model::{JobName, Model, Prompt, Usage, reply};

const MOST_NOTES: usize = 20;
const NOTE_CHARS: usize = 500;
const REPLY_BYTES: usize = 4_096;
/// An agent that runs the turn itself has the session in its context already.
const REMINDER_BYTES: usize = 24_000;

fn notes_path(ws: &Workspace) -> String {
    ws.day_file(ws.scope.daily_notes(&ws.now().date()))
}

fn prompt(ws: &Workspace, input: String, chunk: String) -> Prompt {
    let system = format!(
        include_str!("../../../prompts/silent-turn.md"),
        path = notes_path(ws),
        most = MOST_NOTES
    );
    Prompt {
        job: JobName::SilentTurn,
        system,
        input,
        order: "Now write the notes, or NO_REPLY.",
        output_bytes: REPLY_BYTES,
        chunk,
    }
}

/// Parses the notes in a tidied reply; there are none for `NO_REPLY`.
fn check(reply: &str, input: &str) -> std::result::Result<Vec<String>, String> {
    let input = Input::new(input);
    let sections = reply::sections(reply);
    let declines = |line: &String| line.replace('\\', "").to_uppercase().contains("NO_REPLY");
    let mut notes: Vec<String> = sections
        .iter()
        .flat_map(|section| section.items.clone())
        .filter(|note| !input.is_chat(note))
        .collect();
    notes.retain(|note| !declines(note));
    if notes.is_empty() {
        if declines(&reply.to_owned()) {
            return Ok(notes);
        }
        notes = sections
            .into_iter()
            .flat_map(|section| section.prose)
            .collect();
        if notes.is_empty() || !notes.iter().all(|line| input.supports(line)) {
            return Err(
                "it was neither a list of notes, each starting with \"- \", nor NO_REPLY".into(),
            );
        }
    }
    notes = notes
        .iter()
        .take(2 * MOST_NOTES)
        .filter(|note| note.chars().nth(NOTE_CHARS).is_none())
        .map(|note| input.ground(note))
        .collect();
    let homeless = input.restore_citations(&mut notes.iter_mut().collect::<Vec<_>>());
    Ok(notes.into_iter().chain(homeless).collect())
}

/// Runs the due turn over one chunk of events, and returns whether there is more.
pub fn turn_step(ws: &Workspace, name: &Name, turn: &mut Turn) -> Result<bool> {
    turn.turn = TurnOutcome::Due;
    Ok(
        match model_job::run(ws, &mut SilentTurn { ws, name, turn }, false)?.0 {
            Ran::Stored(more) => more,
            Ran::TooLong | Ran::Overtaken => true,
            Ran::Skipped(_) => false,
            Ran::Failed { failure, .. } => {
                turn.turn = TurnOutcome::Failed;
                turn.error = Some(
                    failure
                        .error
                        .at("the snapshot was written, but its silent turn is still due")
                        .into(),
                );
                false
            }
        },
    )
}

struct SilentTurn<'a> {
    ws: &'a Workspace<'a>,
    name: &'a Name,
    turn: &'a mut Turn,
}

/// The next events that no turn has read.
struct Unread {
    from: u64,
    revision: u64,
    chunk: Chunk,
}

impl SilentTurn<'_> {
    fn first_unread(&self, session: &Session) -> Result<u64> {
        Ok(FlushState::load(self.ws, self.name)?.noted.lines(session))
    }
}

impl ModelJob for SilentTurn<'_> {
    const NAME: JobName = JobName::SilentTurn;
    type Input = Unread;
    type Output = Vec<String>;
    /// Whether the turn is still due.
    type Stored = bool;

    fn read(&mut self, model: Option<&Model>) -> Result<Option<Unread>> {
        let Some(model) = model else { return Ok(None) };
        let revision = log::revision(self.ws)?;
        let session = Session::open(self.ws, self.name)?;
        let from = self.first_unread(&session)?;
        let chunk = Chunk::read(
            &View::open(self.ws)?,
            &session,
            from,
            model.input_bytes(REPLY_BYTES),
        )?;
        Ok(Some(Unread {
            from,
            revision,
            chunk,
        }))
    }

    fn prompt(&self, Unread { from, chunk, .. }: &Unread) -> Option<Prompt> {
        (!chunk.events.is_empty()).then(|| {
            prompt(
                self.ws,
                chunk.text.clone(),
                format!("{} {from}", self.name.stem()),
            )
        })
    }

    fn check(&self, input: &Unread, reply: &str) -> std::result::Result<Vec<String>, String> {
        check(reply, &input.chunk.text)
    }

    fn fallback(&self, input: &Unread) -> Vec<String> {
        extract::summarise(&input.chunk.events, "", None, NOTE_CHARS).decisions
    }

    fn still_stands(&self, input: &Unread) -> Result<bool> {
        Ok(
            self.first_unread(&Session::open(self.ws, self.name)?)? == input.from
                && log::revision(self.ws)? == input.revision,
        )
    }

    fn commit(
        &mut self,
        Unread { chunk, .. }: Unread,
        notes: Vec<String>,
        usage: &Usage,
    ) -> Result<bool> {
        let ws = self.ws;
        let session = Session::open(ws, self.name)?;
        let mut state = FlushState::load(ws, self.name)?;
        let mut change = ws.transaction();
        save(self.turn, ws, &notes, usage.model.is_none(), &mut change)?;
        state.keep_notes(ws, &notes);
        state.noted = Watermark::new(&session, chunk.end);
        if let Some(cycle) = state
            .turn_due
            .filter(|due| due.at.lines(&session) <= chunk.end)
        {
            state.end_turn(cycle);
        }
        state.save(ws, self.name, &mut change);
        change.commit()?;
        auto_learning::learn_from(ws, &chunk.events, &notes);
        Ok(state.turn_due.is_some())
    }
}

/// Appends the notes that today's file does not have yet.
fn save(
    turn: &mut Turn,
    ws: &Workspace,
    notes: &[String],
    extracted: bool,
    change: &mut Transaction,
) -> Result<()> {
    let file = ws.read_text(&notes_path(ws))?;
    let view = View::open(ws)?;
    let mut known: BTreeSet<String> = item::of_markdown(FileKind::Notes, file.text())
        .iter()
        .map(|item| normalise(&item.text))
        .collect();
    let notes = notes
        .iter()
        .filter_map(|note| view.text(FileKind::Summary, note));
    let bullets: Vec<String> = notes
        .filter(|note| known.insert(normalise(note)))
        .map(|note| bullet(&note))
        .collect();
    if !bullets.is_empty() {
        let title = if file.text().trim().is_empty() {
            daily_title(&ws.now().date())
        } else {
            String::new()
        };
        let mark = if extracted {
            format!("<!-- {EXTRACTIVE} -->\n")
        } else {
            String::new()
        };
        change.append_text(&file, &format!("{title}\n{mark}{}", bullets.concat()))?;
        turn.notes += bullets.len() as u32;
        turn.notes_path = Some(file.path);
    }
    turn.turn = if turn.notes > 0 {
        TurnOutcome::Saved
    } else {
        TurnOutcome::Nothing
    };
    Ok(())
}

/// Quotes the newest of the events that no turn has read.
fn reminder(ws: &Workspace, name: &Name) -> Result<String> {
    let state = FlushState::load(ws, name)?;
    let session = Session::open(ws, name)?;
    let from = state
        .noted
        .lines(&session)
        .max(session.end().line.saturating_sub(500));
    let text = Chunk::read(&View::open(ws)?, &session, from, 100 * REMINDER_BYTES)?.text;
    Ok(text[text.ceil_char_boundary(text.len().saturating_sub(REMINDER_BYTES))..].to_owned())
}

pub fn turn_prompts(ws: &Workspace, session: &str) -> Result<Prompts> {
    let name = Name::new("session", session)?;
    ws.require()?;
    let prompt = prompt(ws, reminder(ws, &name)?, String::new());
    Ok(Prompts {
        user: prompt.user(None),
        system: prompt.system,
        path: notes_path(ws),
    })
}

/// Ends a turn that the host ran itself.
pub fn turn_done(
    ws: &Workspace,
    session: &str,
    tokens: Option<i64>,
    reply: Option<&str>,
) -> Result<Turn> {
    let name = Name::new("session", session)?;
    ws.require()?;
    let _lock = ws.lock()?;
    let mut state = FlushState::load(ws, &name)?;
    let session = Session::open(ws, &name)?;
    let checked = reply.map(|reply| {
        // The agent saw more than memwit recorded, so whatever its own list names counts as seen.
        let reply = reply::tidy(reply)?;
        let listed: Vec<String> = reply::sections(&reply)
            .into_iter()
            .flat_map(|section| section.items)
            .collect();
        check(&reply, &listed.join("\n"))
    });
    let notes = checked.transpose().map_err(|fault: String| {
        Error::new(
            ErrorKind::Model,
            format!(
                "the agent's reply was unusable: {fault}; the turn is still due, so run it again"
            ),
        )
    })?;
    let mut turn = Turn::default();
    let mut change = ws.transaction();
    let notes = notes.unwrap_or_default();
    save(&mut turn, ws, &notes, false, &mut change)?;
    state.keep_notes(ws, &notes);
    state.agent_was_asked = false;
    let flushed_at = state
        .turn_due
        .and_then(|due| due.tokens)
        .map(|tokens| tokens as i64);
    state.noted = Watermark::at_end(&session);
    state.end_turn(Cycle::new(&session, tokens.or(flushed_at)));
    state.flushed_tokens = state.quiet.and_then(|cycle| cycle.tokens);
    state.flushed_at = state.flushed_at.or(Some(ws.now()));
    state.save(ws, &name, &mut change);
    change.commit().map(|()| turn)
}

/// Hands the silent turn to the agent itself, if a snapshot has been written since it last had one.
/// The turn is marked as taken at once, so that an agent which does not answer is not asked again.
pub fn ask_agent(ws: &Workspace, name: &Name) -> Result<Option<String>> {
    let _lock = ws.lock()?;
    let mut state = FlushState::load(ws, name)?;
    let session = Session::open(ws, name)?;
    if state.flushed.lines(&session) <= state.noted.lines(&session) {
        return Ok(None);
    }
    state.noted = Watermark::at_end(&session);
    state.agent_was_asked = true;
    let mut change = ws.transaction();
    state.save(ws, name, &mut change);
    change.commit()?;
    Ok(Some(format!(
        include_str!("../../../prompts/agent-turn.md"),
        most = MOST_NOTES
    )))
}

/// Whether the agent's next reply is the one that [`ask_agent`] asked for.
pub fn awaits_agent(ws: &Workspace, name: &Name) -> Result<bool> {
    Ok(FlushState::load(ws, name)?.agent_was_asked)
}
