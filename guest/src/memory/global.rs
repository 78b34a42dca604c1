//! The facts that follow a person into all of their projects, and are kept in another workspace.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::view::View;
use crate::base::error::Result;
use crate::base::host::Area;
use crate::base::name::Name;
use crate::base::text::{clean, one_line};
use crate::storage::layout::FileKind;
use crate::storage::workspace::{GlobalFact, Workspace};

/// The user that global facts are stored under, since a user's memory is never given to git.
const USER: &str = "me";
/// Most stored facts that are returned; no briefing has room for more.
const MOST_STORED: usize = 200;

/// Returns the facts of the options and of the host's global area, as they may be shown. They are
/// the owner's, so no user gets them.
pub fn facts(ws: &Workspace) -> Vec<GlobalFact> {
    if !ws.is_owners() {
        return Vec::new();
    }
    let mut facts = GlobalFact::among(&ws.options).unwrap_or_default();
    if ws.host().store.global {
        // Trouble with them must not cost a project its own memory. `doctor` finds it there.
        facts.extend(stored(ws).unwrap_or_default());
    }
    let mut seen = BTreeSet::new();
    facts.retain(|fact| seen.insert(fact.id.clone()));
    for fact in &mut facts {
        fact.text = one_line(&clean(&fact.text));
    }
    facts
}

/// Returns the newest facts in force, of the log and of `MEMORY.md`.
fn stored(ws: &Workspace) -> Result<Vec<GlobalFact>> {
    let mut global = ws.in_area(Area::Global).for_user(Name::from_stem(USER))?;
    global.load_settings()?;
    global.require_settings()?;
    let mut facts = Vec::new();
    for scope in global.scopes() {
        let view = View::of(&global, scope)?;
        for line in view.facts(view.log.all()?) {
            facts.push(GlobalFact {
                id: line.id,
                text: line.text,
                at: line.at,
            });
        }
        let notes = global.read_text(&view.scope.main_notes())?;
        let at = ws.local(notes.entry.as_ref().map_or(0, |entry| entry.modified));
        for item in view.items(FileKind::Notes, notes.text()).into_iter().rev() {
            facts.push(GlobalFact {
                id: item.id(&view.scope),
                text: item.text,
                at,
            });
        }
    }
    facts.sort_by_key(|fact| Reverse(fact.at));
    facts.truncate(MOST_STORED);
    Ok(facts)
}
