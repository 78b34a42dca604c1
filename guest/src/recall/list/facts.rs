//! The facts in force: those of the log, of `MEMORY.md`, and the person's own for all projects.

use std::collections::BTreeSet;

use memwit_types::{Evidence, Listed};

use crate::base::error::Result;
use crate::base::text::{clean, one_line};
use crate::memory::fact::Origin;
use crate::memory::global;
use crate::memory::log::LogLine;
use crate::memory::view::View;
use crate::storage::layout::FileKind;

pub fn facts(views: &[View]) -> Result<Vec<Listed>> {
    let mut facts = Vec::new();
    for view in views {
        let shared = view.log.shared_ids()?;
        for fact in view.facts(view.log.all()?) {
            facts.push(Listed {
                shared: shared.contains(&fact.id),
                ..logged(fact)
            });
        }
        facts.extend(noted(view)?);
    }
    facts.extend(global::facts(views[0].ws).into_iter().map(|fact| Listed {
        origin: Some(Origin::Stated),
        global: true,
        ..super::listed(fact.id.to_string(), fact.text, fact.at)
    }));
    let mut seen = BTreeSet::new();
    facts.retain(|fact| seen.insert(fact.id.clone()));
    Ok(facts)
}

pub fn logged(fact: LogLine) -> Listed {
    let label = |label: &String| one_line(&clean(label));
    let provenance = &fact.provenance;
    Listed {
        origin: fact.origin(),
        quote: fact.quote().map(str::to_owned),
        session: provenance.session.as_ref().map(label),
        folder: provenance.folder.as_ref().map(label),
        branch: provenance.branch.as_ref().map(label),
        pinned: fact.pinned == Some(true),
        tags: provenance.tags.iter().map(label).collect(),
        triggers: provenance.triggers.iter().map(label).collect(),
        expires: provenance.expires.map(Into::into),
        evidence: provenance.evidence.as_ref().map(|evidence| Evidence {
            count: evidence.count as u32,
            sessions: evidence.sessions.clone(),
            fades: evidence.fades.map(Into::into),
        }),
        ..super::listed(fact.id.to_string(), fact.text, fact.at)
    }
}

fn noted(view: &View) -> Result<Vec<Listed>> {
    let notes = view.ws.read_text(&view.scope.main_notes())?;
    let modified = view
        .ws
        .local(notes.entry.as_ref().map_or(0, |entry| entry.modified));
    let items = view.items(FileKind::Notes, notes.text()).into_iter().rev();
    let listed = items.map(|item| Listed {
        origin: Some(Origin::Stated),
        shared: view.scope.user().is_none(),
        note: true,
        ..super::listed(item.id(&view.scope).to_string(), item.text, modified)
    });
    Ok(listed.collect())
}
