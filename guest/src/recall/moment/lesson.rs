//! The facts that a tool call meets, before it is made and when it has failed.

use memwit_types::Briefing;

use super::note::{Item, Note};
use super::told::Told;
use super::{Moment, Occasion};
use crate::base::error::Result;
use crate::base::shell::commands_in;
use crate::base::text::HELD_BACK;
use crate::base::tool_text::FailedCommand;
use crate::memory::fact::{lesson, trigger};
use crate::memory::log::{LogLine, Marked};
use crate::memory::view::View;
use crate::recall::context::{self};
use crate::storage::workspace::Workspace;

/// More calls than this are never held back in one context.
const HELD_CALLS: usize = 4;

pub fn before_call(
    ws: &Workspace,
    occasion: &Occasion,
    told: &Told,
    budget: usize,
) -> Result<Briefing> {
    let mut note = Note::new(budget);
    if told.at(Moment::Call).count() < HELD_CALLS {
        let commands = commands_in(occasion.text);
        let mut items = facts(ws, Marked::Triggers, |fact| is_met(fact, &commands))?;
        items.retain(|item| !told.came_at(Moment::Call, &item.id));
        note.section(HELD_BACK, items);
    }
    Ok(note.finish(false))
}

/// Finds the lessons about a failure. The briefing may have had them, and did not help.
pub fn of_failure(ws: &Workspace, error: &str, told: &Told) -> Result<Vec<Item>> {
    let Ok(FailedCommand { command, cause }) = error.parse() else {
        return Ok(Vec::new());
    };
    let commands = commands_in(&command);
    let keys = Vec::from_iter(commands.iter().map(|words| lesson::trap_key(words, &cause)));
    let is_its_trap = |fact: &LogLine| {
        let own = fact.provenance.lesson.as_deref().unwrap_or_default();
        fact.provenance.triggers.is_empty() && keys.iter().any(|key| own.starts_with(key))
    };
    let mut items = facts(ws, Marked::Triggers, |fact| is_met(fact, &commands))?;
    items.extend(facts(ws, Marked::Lesson, is_its_trap)?);
    items.retain(|item| {
        !told.came_at(Moment::Call, &item.id) && !told.came_at(Moment::Failure, &item.id)
    });
    Ok(items)
}

fn is_met(fact: &LogLine, commands: &[Vec<String>]) -> bool {
    let mut triggers = fact.provenance.triggers.iter();
    triggers.any(|trigger| commands.iter().any(|words| trigger::is_met(trigger, words)))
}

/// Finds the person's own facts that hold here, highest priority first.
fn facts(ws: &Workspace, mark: Marked, is_wanted: impl Fn(&LogLine) -> bool) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for scope in ws.scopes() {
        let log = crate::memory::log::Log::of(ws, scope.clone())?;
        let mut facts = log.marked(mark, &is_wanted)?;
        facts.retain(|fact| {
            let branch = &fact.provenance.branch;
            !log.is_from_repository(fact) && (branch.is_none() || *branch == ws.options.branch)
        });
        if facts.is_empty() {
            continue;
        }
        facts.sort_by_key(|fact| (fact.priority(), std::cmp::Reverse(fact.at)));
        let view = View::of(ws, scope)?;
        let item = |fact: &LogLine| Item::new(fact.id.to_string(), context::fact_line(&view, fact));
        items.extend(view.facts(facts).iter().map(item));
    }
    Ok(items)
}
