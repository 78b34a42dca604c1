//! The `learn` and `read-agent` exports.

use memwit_types::{Document, Learned, Placement};

use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::base::text::one_line;
use crate::memory::agent_file::{AgentFile, restore_required, section_name};
use crate::memory::fact::{Origin, Provenance};
use crate::memory::log::{Log, NewMemory, Side};
use crate::memory::view::View;
use crate::storage::call;
use crate::storage::input;
use crate::storage::layout::{FileKind, Scope};
use crate::storage::workspace::Workspace;

pub fn learn(
    ws: &Workspace,
    agent: &str,
    text: &str,
    placement: Option<Placement>,
) -> Result<Learned> {
    learn_on(ws, Side::Shared, agent, text, placement)
}

/// Adds a learning to the agent's file on `side`, or to the private one if git may not have it.
pub fn learn_on(
    ws: &Workspace,
    side: Side,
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
        let mut log = Log::open(ws)?;
        let learning = NewMemory {
            text: text.clone(),
            source: match &placement {
                Some(Placement::Section(section)) => Some(section.clone()),
                _ => None,
            },
            side,
            provenance: Provenance::of(Origin::Stated),
            ..NewMemory::default()
        };
        let mut file = AgentFile::on(ws, &name, log.side_for(&learning)?)?;
        let learned = file.add(&mut log, &text, placement.as_ref())?;
        file.commit(log, &learned.evicted).map(|()| learned)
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
        } else if ws.config.agents.enabled && !ws.keeps_private() && !ws.is_off_branch()? {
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
    let mut document = call::document(ws, &file);
    document.content += &private_sections(ws, &name)?;
    Ok(document)
}

/// Renders the non-empty sections of the agent's private file.
fn private_sections(ws: &Workspace, agent: &Name) -> Result<String> {
    let Some(file) = ws.read_existing(&Scope::SHARED.private_agent_file(agent))? else {
        return Ok(String::new());
    };
    let items = View::of(ws, Scope::SHARED)?.items(FileKind::Agent, file.text());
    let mut text = String::new();
    for section in items.chunk_by(|a, b| a.heading == b.heading) {
        let name = section[0].heading.as_deref().map_or("Notes", section_name);
        text += &format!("\n## {name} (private)\n");
        text.extend(
            section
                .iter()
                .map(|item| format!("- {}\n", one_line(&item.text))),
        );
    }
    Ok(text)
}
