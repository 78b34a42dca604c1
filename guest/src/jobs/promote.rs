//! What becomes lasting: the log's share of new events, and with `auto_learning` an agent's.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::text::{one_line, overlap, significant_words};
use crate::memory::agent_file::{AgentFile, LearnAction, Placement};
use crate::memory::event::{Event, EventKind};
use crate::memory::log::{Log, NewMemory, Standing};
use crate::memory::view::View;
use crate::storage::layout::FileKind;
use crate::storage::workspace::{Transaction, Workspace};
use crate::summarise::extract;

/// The learning type that a statement's wording suggests, going by the first cue that it has.
const CUES: &[(&str, &[&str])] = &[
    ("mistake", &["never ", "do not ", "don't ", "avoid ", "fixed by", "breaks "]),
    ("performance", &["latency", "slow", "faster", "throughput", "performance"]),
    ("integration", &["webhook", "endpoint", "third-party", " api "]),
    ("guideline", &["always ", "must ", "prefer", "use ", "instead"]),
];

fn type_of(statement: &str, otherwise: &'static str) -> &'static str {
    let statement = statement.to_lowercase();
    CUES.iter()
        .find(|(_, cues)| cues.iter().any(|cue| statement.contains(cue)))
        .map_or(otherwise, |(name, _)| name)
}

fn lesson(ws: &Workspace, event: &Event) -> Option<(&'static str, String)> {
    match (&event.kind, &event.detail) {
        (EventKind::Error, Some(solution)) if event.is_solved_error() => {
            Some(("mistake", format!("{}: {solution}", event.text)))
        }
        (EventKind::Decision, _) if event.importance() >= 9 => Some(("architecture", event.text.clone())),
        (EventKind::Decision, _) if usize::from(event.importance()) >= ws.config.snapshot.min_importance => {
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
        event.agent.as_ref().and_then(|name| Name::new("agent", name).ok()).or_else(|| ws.agent.clone())
    };
    let is_on = |name: &Name| ws.config.agents.enabled && ws.config.agent(name).auto_learning;
    let mut lessons = BTreeMap::<Name, Vec<(&str, String)>>::new();
    let mut work = BTreeMap::<Name, usize>::new();
    for (name, event) in events.iter().filter_map(|event| Some((agent_of(event)?, event))) {
        lessons.entry(name.clone()).or_default().extend(lesson(ws, event).filter(|_| is_on(&name)));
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
        let explicit = events
            .iter()
            .filter(|event| matches!(&event.kind, EventKind::Decision | EventKind::Fact | EventKind::Error));
        let said: Vec<_> = explicit
            .map(|event| {
                significant_words(&format!("{} {}", event.text, event.detail.as_deref().unwrap_or_default()))
            })
            .collect();
        let new = statements.iter().rev().filter(|statement| {
            !said.iter().any(|words| overlap(&significant_words(statement), words) > 0.6)
        });
        lessons
            .entry(busiest)
            .or_default()
            .extend(new.map(|statement| (type_of(statement, "context"), statement.clone())));
    }
    for (name, lessons) in lessons.iter().filter(|(_, lessons)| !lessons.is_empty()) {
        if let Err(error) = ws.write(|| add_new(ws, name, lessons)) {
            ws.warn(format!("auto_learning could not add to the memory of {name}: {error}"));
        }
    }
}

fn add_new(ws: &Workspace, name: &Name, lessons: &[(&str, String)]) -> Result<()> {
    let mut file = AgentFile::load(ws, name)?;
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
                file.add(&mut log, text, Some(&Placement::Type((*learning_type).to_owned())))?.evicted,
            );
            any = true;
        }
    }
    if any { file.commit(log, &evicted) } else { Ok(()) }
}

/// What of an event should outlive its session.
fn lasting(ws: &Workspace, event: &Event) -> Vec<String> {
    match &event.kind {
        EventKind::Fact => vec![event.text.clone()],
        EventKind::Learning => vec![one_line(&event.text)],
        EventKind::Decision if usize::from(event.importance()) >= ws.config.snapshot.min_importance => {
            vec![event.text.clone()]
        }
        EventKind::User => extract::lasting(&event.text),
        _ => Vec::new(),
    }
}

#[derive(Default)]
pub struct Promoted {
    pub remembered: u64,
    pub learned: u64,
}

/// Has `change` add to the log what should outlast `events`, and teaches agents at once. That comes
/// before the events are stored, so that a crash in between leaves it to be done again.
pub fn promote(ws: &Workspace, events: &[Event], change: &mut Transaction) -> Result<Promoted> {
    let mut promoted = Promoted::default();
    let lasting: Vec<(&Event, String)> = events
        .iter()
        .flat_map(|event| lasting(ws, event).into_iter().map(move |text| (event, text)))
        .collect();
    if lasting.is_empty() {
        return Ok(promoted);
    }
    let view = View::open(ws)?;
    let mut memories = Vec::new();
    for (event, text) in lasting {
        let Some(text) = view.event(event.clone()).and_then(|_| view.text(FileKind::Session, &text)) else {
            continue;
        };
        if let Some(agent) = event.agent.as_ref().filter(|_| event.kind == EventKind::Learning) {
            let learned = super::learn::learn(ws, agent, &text, event.detail.clone().map(Placement::Type))?;
            promoted.learned += u64::from(learned.action == LearnAction::Added);
        } else {
            memories.push(NewMemory {
                text,
                at: Some(event.at),
                source: Some(event.kind.to_string()),
                reference: event.reference.clone(),
                ..NewMemory::default()
            });
        }
    }
    let mut log = Log::open(ws)?;
    for memory in memories {
        promoted.remembered += u64::from(log.add(memory)?.added);
    }
    log.stage(change).map(|()| promoted)
}
