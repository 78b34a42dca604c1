//! The lessons that belong in the project's instruction file, which the caller passes as an option.

use memwit_types::Listed;

use super::facts::logged;
use crate::base::error::Result;
use crate::base::shell::commands_in;
use crate::base::text::one_line;
use crate::memory::fact::lesson::Kind;
use crate::memory::fact::{FactScope, Origin, objection, trigger};
use crate::memory::log::LogLine;
use crate::memory::view::View;
use crate::recall::context;

pub fn suggestions(view: &View) -> Result<Vec<Listed>> {
    let instructions = view.ws.options.instructions.as_deref().unwrap_or_default();
    let mut facts = view.facts(view.log.all()?);
    facts.retain(|fact| belongs(view, fact) && context::is_news(view, fact));
    let suggestion = |fact: LogLine| {
        let lines = instructions.lines().zip(1..);
        let contradicted = lines.filter(|(line, _)| contradicts(&fact, line));
        Listed {
            contradicts: contradicted.map(|(_, number)| number).collect(),
            ..logged(fact)
        }
    };
    Ok(facts.into_iter().map(suggestion).collect())
}

/// What was learned holds for the team if it holds everywhere, for good, and may go to git. A request
/// is one person's.
fn belongs(view: &View, fact: &LogLine) -> bool {
    let provenance = &fact.provenance;
    matches!(fact.origin(), Some(Origin::Counted | Origin::Curated))
        && provenance.lesson_kind() != Some(Kind::Request)
        && provenance.fact_scope() == FactScope::default()
        && provenance.expires.is_none()
        && view.gone_paths().note(&fact.text).is_none()
        && objection(view.ws, &fact.text, provenance, std::iter::empty()).is_none()
}

/// Whether a line has the very call that a lesson warns of, or the path in it.
fn contradicts(fact: &LogLine, line: &str) -> bool {
    let line = one_line(line);
    let has = |trigger: &str| {
        let mut commands = line.split('`').flat_map(commands_in);
        commands.any(|words| trigger::is_met(trigger, &words))
    };
    fact.provenance.triggers.iter().any(|trigger| {
        let path = trigger.rsplit(' ').next().filter(|last| last.contains('.'));
        has(trigger) || path.is_some_and(has)
    })
}
