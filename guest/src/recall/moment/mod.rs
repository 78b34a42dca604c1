//! The moments at which memory arrives unasked. `docs/briefing.md` describes them.

mod hint;
mod lesson;
mod note;
mod prompt;
mod told;

use serde::{Deserialize, Serialize};
use told::Told;
pub use told::injections;

use super::context::{self, Briefing, Request};
use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::base::text::quote;
use crate::storage::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Moment {
    /// A context begins, also after a compaction.
    Start,
    /// A context goes on with all that it has been told.
    Resume,
    Prompt,
    /// A tool is about to be called.
    Call,
    Failure,
    File,
}

impl Moment {
    /// Gives the size that the settings allow.
    pub fn most_bytes(self, ws: &Workspace) -> usize {
        let settings = &ws.config.context;
        match self {
            Self::Start | Self::Resume => settings.budget_bytes,
            Self::Prompt | Self::Call => settings.prompt_bytes,
            Self::Failure | Self::File => settings.hint_bytes,
        }
    }

    fn is_on(self, ws: &Workspace) -> bool {
        let settings = &ws.config.context;
        match self {
            Self::Start | Self::Resume => settings.at_start,
            Self::Prompt => settings.at_prompt,
            Self::Call => settings.at_call,
            Self::Failure => settings.at_failure,
            Self::File => settings.at_file,
        }
    }
    fn is_briefing(self) -> bool {
        matches!(self, Self::Start | Self::Resume)
    }
}

pub struct Occasion<'a> {
    pub moment: Moment,
    pub session: &'a Name,
    /// This names the subagent, if it is one that is to be told.
    pub subagent: Option<&'a str>,
    /// This is the prompt, the call, the error or the path.
    pub text: &'a str,
}

/// The `context` export gives the briefing, or what one moment calls for.
pub fn context(ws: &Workspace, request: &Request) -> Result<Briefing> {
    let Some(name) = &request.moment else {
        return context::context(ws, request);
    };
    let moment: Moment = name.parse().map_err(|_| {
        Error::input(format!(
            "the moment {} is unknown; use start, resume, prompt, call, failure or file",
            quote(name)
        ))
    })?;
    let session = request.session.as_deref().ok_or_else(|| {
        Error::input("a moment needs a session, to keep track of what it was told; name one")
    })?;
    if request.query.is_none() && !moment.is_briefing() {
        return Err(Error::input(format!(
            "the moment {name} needs its text; give it as the query"
        )));
    }
    let session = Name::new("session", session)?;
    ws.require()?;
    let occasion = Occasion {
        moment,
        session: &session,
        subagent: None,
        text: request.query.as_deref().unwrap_or_default(),
    };
    let briefing = compose(ws, &occasion, request)?;
    note(ws, &occasion, &briefing)?;
    Ok(briefing)
}

/// Gives what the context has not been told and should be now. Once that is handed over, [`note`] it.
pub fn compose(ws: &Workspace, occasion: &Occasion, request: &Request) -> Result<Briefing> {
    let budget = request.budget_or(occasion.moment.most_bytes(ws));
    if !occasion.moment.is_on(ws) {
        return Ok(note::Note::new(budget).finish(false));
    }
    let told = Told::open(ws, occasion.session, occasion.subagent)?;
    let request = &Request {
        is_awaited: true,
        ..request.clone()
    };
    match occasion.moment {
        Moment::Resume if told.is_briefed() => context::news(ws, request, &told.ids()),
        Moment::Start | Moment::Resume => context::context(ws, request),
        Moment::Prompt => prompt::tell(ws, occasion, &told, budget),
        Moment::Call => lesson::before_call(ws, occasion, &told, budget),
        Moment::Failure => hint::of_failure(ws, occasion, &told, budget),
        Moment::File => hint::of_files(ws, occasion, &told, budget),
    }
}

/// Says whether it has been noted.
pub fn note(ws: &Workspace, occasion: &Occasion, briefing: &Briefing) -> Result<bool> {
    if briefing.bytes == 0 && occasion.moment != Moment::Start {
        return Ok(false);
    }
    let told = Told::open(ws, occasion.session, occasion.subagent)?;
    Ok(told.note(occasion.moment, &briefing.ids, briefing.bytes))
}
