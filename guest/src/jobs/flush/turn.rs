//! The silent turn: one unseen chance for a model to save lasting notes, in the daily notes file.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::state::{Cycle, FlushState};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::markdown::bullet;
use crate::base::name::Name;
use crate::base::text::{normalise, shorten_at_word};
use crate::jobs::promote;
use crate::memory::notes::daily_title;
use crate::memory::retired::Forgotten;
use crate::memory::session::Watermark;
use crate::memory::{item, log, session};
use crate::storage::layout::FileKind;
use crate::storage::workspace::{Transaction, Workspace};
use crate::summarise::chunk::Chunk;
use crate::summarise::extract;
use crate::summarise::model::reply::Input;
use crate::summarise::model::{EXTRACTIVE, Model, Outcome, Prompt, fill, reply};

const MOST_NOTES: usize = 20;
const NOTE_CHARS: usize = 500;
const REPLY_BYTES: usize = 4_096;
/// An agent that runs the turn itself has the session in its context already.
const REMINDER_BYTES: usize = 24_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Turn {
    /// `saved`, `nothing`, `no-model`, `due` or `failed`.
    #[serde(rename = "turn")]
    pub outcome: String,
    pub notes: usize,
    pub notes_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

#[derive(Debug, Serialize)]
pub struct Prompts {
    pub system: String,
    pub user: String,
    pub path: String,
}

fn notes_path(ws: &Workspace) -> String {
    ws.scope.daily_notes(&ws.now().date())
}

fn prompt(ws: &Workspace, input: String, chunk: String) -> Prompt {
    let values = [("path", &*notes_path(ws)), ("most", &MOST_NOTES.to_string())];
    let system = fill(include_str!("../../../prompts/silent-turn.md"), &values);
    Prompt {
        job: "silent-turn",
        system,
        input,
        order: "Now write the notes, or NO_REPLY.",
        output_bytes: REPLY_BYTES,
        chunk,
    }
}

/// The notes in a tidied reply; none for `NO_REPLY`.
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
        notes = sections.into_iter().flat_map(|section| section.prose).collect();
        if notes.is_empty() || !notes.iter().all(|line| input.supports(line)) {
            return Err("it was neither a list of notes, each starting with \"- \", nor NO_REPLY".into());
        }
    }
    notes = notes
        .iter()
        .take(2 * MOST_NOTES)
        .map(|note| input.ground(&shorten_at_word(note, NOTE_CHARS)))
        .collect();
    let homeless = input.restore_citations(&mut notes.iter_mut().collect::<Vec<_>>());
    Ok(notes.into_iter().chain(homeless).collect())
}

/// Runs the due turn over one chunk of events, and says whether there is more.
pub fn turn_step(ws: &Workspace, name: &Name, turn: &mut Turn) -> Result<bool> {
    turn.outcome = "due".to_owned();
    let (Some(model), Some(_running)) = (Model::get(ws)?, ws.try_job_lock("silent-turn")?) else {
        return Ok(false);
    };
    let state = FlushState::load(ws, name)?;
    let session = session::open(ws, name)?;
    let revision = log::revision(ws)?;
    let from = state.noted.lines(&session);
    let chunk =
        Chunk::read(ws, &session, from, model.input_bytes(REPLY_BYTES), &Forgotten::load(ws, &ws.scope)?)?;
    let mut notes = Vec::new();
    let mut extracted = false;
    if !chunk.events.is_empty() {
        let prompt = prompt(ws, chunk.text.clone(), format!("{} {from}", name.stem()));
        match model.ask(&prompt, false, |reply| check(reply, &prompt.input))?.0 {
            Outcome::Accepted(accepted) => notes = accepted,
            Outcome::GiveUp => {
                (notes, extracted) = (extract::summarise(&chunk.events, "", None).decisions, true)
            }
            Outcome::TooLong => return Ok(true),
            Outcome::Withheld(_) => return Ok(false),
            Outcome::Failed(failure) => {
                turn.outcome = "failed".to_owned();
                turn.error =
                    Some(failure.error.at("the snapshot was written, but its silent turn is still due"));
                return Ok(false);
            }
        }
    }
    let lock = ws.lock()?;
    let mut state = FlushState::load(ws, name)?;
    let session = session::open(ws, name)?;
    if state.noted.lines(&session) != from || log::revision(ws)? != revision {
        return Ok(true);
    }
    let mut change = ws.transaction();
    turn.save(ws, &notes, extracted, &mut change)?;
    state.noted = Watermark::new(&session, chunk.end);
    let due = state.turn_due.filter(|due| due.at.lines(&session) > chunk.end);
    if let (Some(cycle), None) = (state.turn_due, due) {
        state.end_turn(cycle);
    }
    state.save(ws, name, &mut change);
    change.commit()?;
    drop(lock);
    promote::learn_from(ws, &chunk.events, &notes);
    Ok(due.is_some())
}

impl Turn {
    /// Appends the notes that today's file does not have yet.
    fn save(
        &mut self,
        ws: &Workspace,
        notes: &[String],
        extracted: bool,
        change: &mut Transaction,
    ) -> Result<()> {
        let file = ws.read_text(&notes_path(ws))?;
        let forgotten = Forgotten::load(ws, &ws.scope)?;
        let mut known: BTreeSet<String> = item::of_markdown(FileKind::Notes, file.text())
            .iter()
            .map(|item| normalise(&item.text))
            .collect();
        let notes = notes.iter().filter_map(|note| forgotten.filter(FileKind::Summary, note));
        let bullets: Vec<String> =
            notes.filter(|note| known.insert(normalise(note))).map(|note| bullet(&note)).collect();
        if !bullets.is_empty() {
            let title =
                if file.text().trim().is_empty() { daily_title(&ws.now().date()) } else { String::new() };
            let mark = if extracted { format!("<!-- {EXTRACTIVE} -->\n") } else { String::new() };
            change.append_text(&file, &format!("{title}\n{mark}{}", bullets.concat()))?;
            self.notes = self.notes + bullets.len();
            self.notes_path = Some(file.path);
        }
        self.outcome = if self.notes > 0 { "saved" } else { "nothing" }.to_owned();
        Ok(())
    }
}

/// The newest of the events that no turn has read.
fn reminder(ws: &Workspace, name: &Name) -> Result<String> {
    let state = FlushState::load(ws, name)?;
    let session = session::open(ws, name)?;
    let from = state.noted.lines(&session).max(session.end().line.saturating_sub(500));
    let text = Chunk::read(ws, &session, from, 100 * REMINDER_BYTES, &Forgotten::load(ws, &ws.scope)?)?.text;
    Ok(text[text.ceil_char_boundary(text.len().saturating_sub(REMINDER_BYTES))..].to_owned())
}

pub fn turn_prompts(ws: &Workspace, session: &str) -> Result<Prompts> {
    let name = Name::new("session", session)?;
    ws.require()?;
    let prompt = prompt(ws, reminder(ws, &name)?, String::new());
    Ok(Prompts { user: prompt.user(None), system: prompt.system, path: notes_path(ws) })
}

/// Ends a turn that the host ran itself.
pub fn turn_done(ws: &Workspace, session: &str, tokens: Option<i64>, reply: Option<&str>) -> Result<Turn> {
    let name = Name::new("session", session)?;
    ws.require()?;
    let _lock = ws.lock()?;
    let mut state = FlushState::load(ws, &name)?;
    let session = session::open(ws, &name)?;
    let checked = reply.map(|reply| {
        // The agent saw more than memwit recorded, so whatever its own list names counts as seen.
        let reply = reply::tidy(reply)?;
        let listed: Vec<String> =
            reply::sections(&reply).into_iter().flat_map(|section| section.items).collect();
        check(&reply, &listed.join("\n"))
    });
    let notes = checked.transpose().map_err(|fault: String| {
        Error::new(
            ErrorKind::Model,
            format!("the agent's reply was unusable: {fault}; the turn is still due, so run it again"),
        )
    })?;
    let mut turn = Turn::default();
    let mut change = ws.transaction();
    turn.save(ws, &notes.unwrap_or_default(), false, &mut change)?;
    let flushed_at = state.turn_due.and_then(|due| due.tokens).map(|tokens| tokens as i64);
    state.noted = Watermark::at_end(&session);
    state.end_turn(Cycle::new(&session, tokens.or(flushed_at)));
    state.flushed_tokens = state.quiet.and_then(|cycle| cycle.tokens);
    state.flushed_at = state.flushed_at.or(Some(ws.now()));
    state.save(ws, &name, &mut change);
    change.commit().map(|()| turn)
}
