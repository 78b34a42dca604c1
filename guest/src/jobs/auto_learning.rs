//! `auto_learning`: what a flush or a compression adds to the file of the agent that did the work.

use std::collections::BTreeMap;

use memwit_types::Placement;

use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::prose::{Cues, Wording};
use crate::base::text::{overlap, significant_words};
use crate::memory::agent_file::{AgentFile, side_of_overheard};
use crate::memory::event::{Event, EventKind};
use crate::memory::log::{Log, Standing};
use crate::storage::workspace::Workspace;

/// A statement's wording suggests the first of these learning types that it has a cue of.
const CUES: &[(&str, Cues)] = &[
    (
        "mistake",
        &["never", "do not", "don't", "avoid", "fixed by", "breaks"],
    ),
    (
        "performance",
        &[
            "latency",
            "slow",
            "slower",
            "faster",
            "throughput",
            "performance",
        ],
    ),
    (
        "integration",
        &[
            "webhook",
            "webhooks",
            "endpoint",
            "endpoints",
            "third party",
            "api",
        ],
    ),
    ("guideline", &["always", "must", "prefer", "use", "instead"]),
];

fn type_of(statement: &str, otherwise: &'static str) -> &'static str {
    let wording = Wording::of(statement);
    CUES.iter()
        .find(|(_, cues)| wording.has(cues))
        .map_or(otherwise, |(name, _)| name)
}

fn lesson(ws: &Workspace, event: &Event) -> Option<(&'static str, String)> {
    match (&event.kind, &event.detail) {
        (EventKind::Error, Some(solution)) if event.is_solved_error() => {
            Some(("mistake", format!("{}: {solution}", event.text)))
        }
        (EventKind::Decision, _) if event.importance() >= 9 => {
            Some(("architecture", event.text.clone()))
        }
        (EventKind::Decision, _)
            if usize::from(event.importance()) >= ws.config.snapshot.min_importance =>
        {
            Some(("guideline", event.text.clone()))
        }
        (EventKind::Fact, _) => Some((type_of(&event.text, "domain"), event.text.clone())),
        _ => None,
    }
}

/// Learns from decisions, facts and solved errors, and from `statements` that sum the events up.
/// The events stay where they are, so a failure here is only a warning.
pub fn learn_from(ws: &Workspace, events: &[Event], statements: &[String]) {
    let agent_of = |event: &Event| {
        event
            .agent
            .as_ref()
            .and_then(|name| Name::new("agent", name).ok())
            .or_else(|| ws.agent.clone())
    };
    let is_on = |name: &Name| ws.config.agents.enabled && ws.config.agent(name).auto_learning;
    let mut lessons = BTreeMap::<Name, Vec<(&str, String)>>::new();
    let mut work = BTreeMap::<Name, usize>::new();
    for (name, event) in events
        .iter()
        .filter_map(|event| Some((agent_of(event)?, event)))
    {
        lessons
            .entry(name.clone())
            .or_default()
            .extend(lesson(ws, event).filter(|_| is_on(&name)));
        *work.entry(name).or_default() += 1;
    }
    if let Some(busiest) = work
        .into_iter()
        .max_by_key(|(_, events)| *events)
        .map(|(name, _)| name)
        .or_else(|| ws.agent.clone())
        .filter(is_on)
    {
        // A statement that restates an explicit event has been judged with it, whoever's it was.
        let explicit = events.iter().filter(|event| {
            matches!(
                &event.kind,
                EventKind::Decision | EventKind::Fact | EventKind::Error
            )
        });
        let said: Vec<_> = explicit
            .map(|event| {
                significant_words(&format!(
                    "{} {}",
                    event.text,
                    event.detail.as_deref().unwrap_or_default()
                ))
            })
            .collect();
        let new = statements.iter().rev().filter(|statement| {
            !said
                .iter()
                .any(|words| overlap(&significant_words(statement), words) > 0.6)
        });
        lessons
            .entry(busiest)
            .or_default()
            .extend(new.map(|statement| (type_of(statement, "context"), statement.clone())));
    }
    for (name, lessons) in lessons.iter().filter(|(_, lessons)| !lessons.is_empty()) {
        if let Err(error) = ws.write(|| add_new(ws, name, lessons)) {
            ws.warn(format!(
                "auto_learning could not add to the memory of {name}: {error}"
            ));
        }
    }
}

fn add_new(ws: &Workspace, name: &Name, lessons: &[(&str, String)]) -> Result<()> {
    let mut file = AgentFile::on(ws, name, side_of_overheard(ws))?;
    let mut log = Log::open(ws)?;
    let mut evicted = Vec::new();
    let mut any = false;
    for (learning_type, text) in lessons {
        let was_here = match log.standing(&ws.scope.id(text))? {
            Standing::Unknown => false,
            Standing::Retired { .. } => true,
            Standing::Live(entry) => entry.source == file.memory(String::new()).source,
        };
        if !was_here && !file.holds(text) {
            evicted.extend(
                file.add(
                    &mut log,
                    text,
                    Some(&Placement::LearningType((*learning_type).to_owned())),
                )?
                .evicted,
            );
            any = true;
        }
    }
    if any {
        file.commit(log, &evicted)
    } else {
        Ok(())
    }
}
