//! The `learn` and `read-agent` exports.

use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::memory::agent_file::{AgentFile, LearnAction, Learned, Placement, restore_required};

use crate::memory::log::{Log, NewMemory};
use crate::memory::view::View;
use crate::storage::call::Document;
use crate::storage::input;
use crate::storage::layout::Scope;
use crate::storage::workspace::Workspace;

pub fn learn(
    ws: &Workspace,
    agent: &str,
    text: &str,
    placement: Option<Placement>,
) -> Result<Learned> {
    let name = Name::new("agent", agent)?;
    let text = input::text("the text", text)?;
    if text.is_empty() {
        return Err(Error::input(
            "there is nothing to learn: the text is empty, or all of it is private",
        ));
    }
    ws.require()?;
    if !ws.config.agents.enabled {
        ws.warn(
            "agent memory is off, so nothing was learned; set agents.enabled = true in config.toml",
        );
        return Ok(Learned::default());
    }
    ws.write(|| {
        let mut file = AgentFile::load(ws, &name)?;
        let mut log = Log::open(ws)?;
        if ws.scope.user().is_none() && ws.is_off_branch()? {
            return keep_in_log(log, file.memory(text.clone()));
        }
        let learned = file.add(&mut log, &text, placement.as_ref())?;
        file.commit(log, &learned.evicted).map(|()| learned)
    })
}

/// Keeps a learning where its agent is still told of it, when the agent's file is on another branch.
fn keep_in_log(mut log: Log, memory: NewMemory) -> Result<Learned> {
    let remembered = log.add(NewMemory {
        revive: true,
        ..memory
    })?;
    log.commit()?;
    Ok(Learned {
        action: LearnAction::Added,
        id: Some(remembered.id),
        ..Learned::default()
    })
}

pub fn read(ws: &Workspace, agent: &str) -> Result<Document> {
    let name = Name::new("agent", agent)?;
    ws.require()?;
    let AgentFile { mut file, .. } = AgentFile::load(ws, &name)?;
    if file.entry.is_none() {
        // A user with no file of their own reads the shared one.
        if let Some(shared) = ws.read_existing(&Scope::SHARED.agent_file(&name))? {
            file = shared;
            restore_required(&mut file, &ws.config.agent(&name));
        } else if ws.config.agents.enabled && !ws.options.keep_private && !ws.is_off_branch()? {
            let created = ws.lock().and_then(|_lock| {
                let mut change = ws.transaction();
                change.save(&file)?;
                change.commit()
            });
            if let Err(error) =
                created.or_else(|error| if error.conflict { Ok(()) } else { Err(error) })
            {
                ws.warn(error.message);
            }
        }
    }
    View::of(ws, Scope::of_path(&file.path))?.drop_forgotten(&mut file);
    Ok(Document::load(ws, &file))
}
