//! The moments at which memory arrives unasked. `docs/briefing.md` describes them.

mod hint;
mod lesson;
mod note;
mod prompt;
mod told;

pub use memwit_types::Moment;
use memwit_types::{Briefing, ContextRequest};
use told::Told;
pub use told::injections;

use super::context::{self, Asked};
use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::storage::workspace::Workspace;

/// The size that the settings allow.
pub fn most_bytes(ws: &Workspace, moment: Moment) -> usize {
    let settings = &ws.config.context;
    match moment {
        Moment::Start | Moment::Resume => settings.budget_bytes,
        Moment::Prompt | Moment::Call => settings.prompt_bytes,
        Moment::Failure | Moment::File => settings.hint_bytes,
    }
}

fn is_on(ws: &Workspace, moment: Moment) -> bool {
    let settings = &ws.config.context;
    match moment {
        Moment::Start | Moment::Resume => settings.at_start,
        Moment::Prompt => settings.at_prompt,
        Moment::Call => settings.at_call,
        Moment::Failure => settings.at_failure,
        Moment::File => settings.at_file,
    }
}

pub struct Occasion<'a> {
    pub moment: Moment,
    pub session: &'a Name,
    /// The subagent's name, if a subagent is being told.
    pub subagent: Option<&'a str>,
    /// The prompt, the call, the error or the path.
    pub text: &'a str,
}

/// The `context` export: returns the briefing, or what one moment calls for.
pub fn context(ws: &Workspace, request: &ContextRequest) -> Result<Briefing> {
    let Some(moment) = request.moment else {
        return context::context(ws, request);
    };
    let session = request.session.as_deref().ok_or_else(|| {
        Error::input("a moment needs a session, to keep track of what it was told; name one")
    })?;
    if request.query.is_none() && !matches!(moment, Moment::Start | Moment::Resume) {
        return Err(Error::input(format!(
            "the moment {moment} needs its text; give it as the query"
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

/// Composes what the context has not been told and should be now. Once that is handed over,
/// [`note`] it.
pub fn compose(ws: &Workspace, occasion: &Occasion, request: &ContextRequest) -> Result<Briefing> {
    let budget = request.budget_or(most_bytes(ws, occasion.moment));
    if !is_on(ws, occasion.moment) {
        return Ok(note::Note::new(budget).finish(false));
    }
    let told = Told::open(ws, occasion.session, occasion.subagent)?;
    let request = &ContextRequest {
        moment: Some(occasion.moment),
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

/// Records that `briefing` was delivered, and returns whether the record was stored.
pub fn note(ws: &Workspace, occasion: &Occasion, briefing: &Briefing) -> Result<bool> {
    if briefing.bytes == 0 && occasion.moment != Moment::Start {
        return Ok(false);
    }
    let told = Told::open(ws, occasion.session, occasion.subagent)?;
    Ok(told.note(occasion.moment, &briefing.ids, briefing.content.len()))
}
