//! What a tool call gets: what mended its failure before, and the facts that name its files.

use memwit_types::Briefing;

use super::Occasion;
use super::note::{Item, Note};
use super::told::Told;
use crate::base::error::Result;
use crate::base::tool_text::{FailedCommand, Fix};

use crate::base::path::{last_part, leads_to, paths_in, relative_path};
use crate::base::text::one_line;
use crate::memory::card::short_name;
use crate::memory::view::View;
use crate::recall::context::{self};
use crate::recall::search::{self, Mended};
use crate::storage::layout::FileKind;
use crate::storage::workspace::Workspace;

/// A call that names more files than this is a sweep, and only the first ones count.
const FILES: usize = 8;
const FACTS_PER_NAME: usize = 16;

pub fn of_failure(
    ws: &Workspace,
    occasion: &Occasion,
    told: &Told,
    budget: usize,
) -> Result<Briefing> {
    let mut items = super::lesson::of_failure(ws, occasion.text, told)?;
    let mut is_behind = false;
    if items.is_empty() {
        let mended;
        (mended, is_behind) = search::mended(ws, occasion.session, occasion.text)?;
        let mended = mended.filter(|mended| !told.ids().contains(mended.id.as_str()));
        items.extend(mended.map(|mended| mend_item(ws, &mended)));
    }
    let mut note = Note::new(budget);
    note.section("This failure has been seen before", items);
    Ok(note.finish(is_behind))
}

/// Describes an earlier fix. The item reports what happened and gives no advice, since the order of
/// events is all that is known.
fn mend_item(ws: &Workspace, mended: &Mended) -> Item {
    let failed = mended.error.parse();
    let subject = failed.map_or("It".to_owned(), |it: FailedCommand| {
        format!("`{}`", it.command)
    });
    let solution = match mended.solution.parse() {
        _ if mended.is_reaction => {
            format!("The user then said: \"{}\"", one_line(&mended.solution))
        }
        Ok(Fix::Edited(files)) => {
            format!("{subject} passed after {} was edited.", files.join(", "))
        }
        Ok(Fix::Ran(command)) => format!("{subject} passed after `{command}` was run."),
        _ => format!("It was solved so: \"{}\"", one_line(&mended.solution)),
    };
    let date = ws.local(mended.at.millis()).date();
    let start = format!(
        "{date}, session {}: {solution}",
        short_name(mended.session.as_str())
    );
    let explained = mended
        .finding
        .iter()
        .map(|finding| format!("{start} The agent said: \"{finding}\""));
    let wordings = explained
        .chain([start.clone()])
        .map(|wording| format!("{wording} ({})", mended.id));
    Item {
        id: mended.id.to_string(),
        wordings: wordings.collect(),
        place: 0,
    }
}

/// The occasion's text is a path, or a command that has some in it.
pub fn of_files(
    ws: &Workspace,
    occasion: &Occasion,
    told: &Told,
    budget: usize,
) -> Result<Briefing> {
    let root = ws.options.project_root.as_deref();
    let paths: Vec<String> = paths_in(&occasion.text.replace('\\', "/"))
        .map(|path| relative_path(path, root))
        .take(FILES)
        .collect();
    let mut items = Vec::new();
    if !paths.is_empty() {
        for scope in ws.scopes() {
            items.extend(naming(&View::of(ws, scope)?, &paths)?);
        }
    }
    let mut ids = told.ids();
    items.retain(|item| ids.insert(item.id.clone()));
    let mut note = Note::new(budget);
    note.section("Facts that name this file", items);
    Ok(note.finish(false))
}

/// Finds the facts that name one of `paths` or a folder above it, highest priority first.
fn naming(view: &View, paths: &[String]) -> Result<Vec<Item>> {
    let is_named = |named: &str| {
        paths
            .iter()
            .any(|path| leads_to(named, path) || (path.contains('.') && leads_to(path, named)))
    };
    let names_one = |text: &str| paths_in(text).any(is_named);
    let mut parts: Vec<&str> = paths.iter().flat_map(|path| path.split('/')).collect();
    parts.sort_unstable();
    parts.dedup();
    let mut facts = Vec::new();
    for part in &parts {
        for line in view.log.file.find(part)?.iter().rev().take(FACTS_PER_NAME) {
            facts.extend(view.log.latest(&line.id)?);
        }
    }
    let mut facts = view.facts(facts);
    // A counted lesson has its own moments.
    facts.retain(|fact| {
        names_one(&fact.text) && fact.provenance.lesson.is_none() && context::is_news(view, fact)
    });
    facts.sort_by_key(|fact| (fact.priority(), std::cmp::Reverse(fact.at)));
    let mut items: Vec<Item> = facts
        .iter()
        .map(|fact| Item::new(fact.id.to_string(), context::fact_line(view, fact)))
        .collect();

    let path = view.scope.main_notes();
    let notes = view.ws.read_text(&path)?;
    if paths_in(notes.text()).any(|named| parts.contains(&last_part(named))) {
        for item in view
            .items(FileKind::Notes, notes.text())
            .iter()
            .filter(|item| names_one(&item.text))
        {
            let id = item.id(&view.scope);
            items.push(Item::new(
                id.to_string(),
                format!("{} ({path}, {id})", one_line(&item.text)),
            ));
        }
    }
    Ok(items)
}
