//! Decides what becomes a fact. No other place does, whichever way the events came in.

use memwit_types::{LearnAction, Placement};

use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::text::one_line;
use crate::memory::agent_file::side_of_overheard;
use crate::memory::event::{Event, EventKind};
use crate::memory::fact::{self, FactScope, Origin, Provenance, personal};
use crate::memory::log::{Log, LogLine, NewMemory, Op, Side};
use crate::memory::view::View;
use crate::storage::layout::FileKind;
use crate::storage::workspace::{Profile, Transaction, Workspace};

#[derive(Default)]
pub struct Promoted {
    pub remembered: u64,
    pub learned: u64,
}

/// One thing that an event says which may outlast its session.
struct Claim<'e> {
    event: &'e Event,
    text: String,
    provenance: Provenance,
    /// If not, it is kept only where it comes back to a fact.
    lasts: bool,
    /// Whether the fact was retired before this event said it.
    is_said_anew: bool,
}

/// Whether an event is of a kind that facts are made from.
pub fn may_claim(event: &Event) -> bool {
    let is_meant_to_last = matches!(
        event.kind,
        EventKind::Fact | EventKind::Decision | EventKind::Learning
    );
    is_meant_to_last || event.is_typed()
}

fn claims<'e>(ws: &Workspace, session: &Name, event: &'e Event, is_task: bool) -> Vec<Claim<'e>> {
    let claim = |text: &str, origin| Claim {
        event,
        text: text.to_owned(),
        provenance: Provenance {
            session: Some(session.to_string()),
            ..Provenance::of(origin)
        },
        lasts: true,
        is_said_anew: false,
    };
    let caller = if event.relayed {
        Origin::Agent
    } else {
        fact::caller_origin(ws)
    };
    match event.kind {
        EventKind::Fact => vec![claim(&event.text, caller)],
        EventKind::Decision
            if usize::from(event.importance()) >= ws.config.snapshot.min_importance =>
        {
            vec![claim(&event.text, caller)]
        }
        EventKind::Learning => vec![claim(&one_line(&event.text), Origin::Agent)],
        EventKind::User | EventKind::Rewound if !event.relayed && event.parent.is_none() => {
            let typed = fact::typed(&event.text);
            let rules = fact::rules(&typed, is_task);
            let mut claims = Vec::new();
            let own = match ws.options.profile.unwrap_or_default() {
                Profile::Conversation => personal::own_voice(&typed).len(),
                Profile::Coding => typed.len(),
            };
            for (place, statement) in typed.iter().enumerate() {
                let is_plain = fact::is_plain(&typed, statement);
                let told = match ws.options.profile.unwrap_or_default() {
                    Profile::Conversation if is_plain => personal::told(&statement.text),
                    _ => Vec::new(),
                };
                let lasts = rules.contains(&statement.text);
                if place >= own && !(lasts && told.is_empty()) {
                    continue;
                }
                if !told.is_empty() {
                    claims.extend(told.iter().map(|told| claim(told, Origin::Inferred)));
                } else if lasts || is_plain {
                    let said = claim(&statement.text, Origin::Inferred);
                    let reach = FactScope::of_event(event).of_said(&statement.text, &event.text);
                    claims.push(Claim {
                        lasts,
                        provenance: said.provenance.within(reach),
                        ..said
                    });
                }
            }
            claims
        }
        _ => Vec::new(),
    }
}

/// Adds to `change` the log lines for what should outlast `events`, and teaches agents at once.
/// That comes before the events are stored, so that a crash in between leaves it to be done again.
/// `rewound` are the prompts that the person has taken back, and `is_first_turn` holds if the
/// session has no prompt yet.
pub fn promote(
    ws: &Workspace,
    session: &Name,
    events: &[Event],
    rewound: &[Event],
    is_first_turn: bool,
    change: &mut Transaction,
) -> Result<Promoted> {
    let mut promoted = Promoted::default();
    if !events.iter().any(may_claim) && rewound.is_empty() {
        return Ok(promoted);
    }
    let mut is_task = is_first_turn && ws.options.profile.unwrap_or_default() == Profile::Coding;
    let mut said = Vec::new();
    for event in events {
        said.extend(claims(ws, session, event, is_task));
        is_task &= event.kind != EventKind::User;
    }
    let view = View::open(ws)?;
    warn_of_hidden(&view, events, &said);
    let mut facts = Vec::new();
    for mut claim in said {
        let id = ws.scope.id(&claim.text);
        let at = Some(claim.event.at);
        let is_learning = claim.event.kind == EventKind::Learning;
        claim.is_said_anew = view.retired_ids().contains(&id) && view.retired(&id, at).is_none();
        // The log itself decides whether a fact that it has retired comes back.
        if !view.retired_ids().contains(&id) || is_learning {
            let Some(text) = view.text_at(FileKind::Session, &claim.text, at) else {
                continue;
            };
            claim.text = text;
        }
        match claim.event.agent.as_ref().filter(|_| is_learning) {
            Some(agent) => {
                let placement = claim.event.detail.clone().map(Placement::LearningType);
                let side = side_of_overheard(ws);
                let learned = super::learn::learn_on(ws, side, agent, &claim.text, placement)?;
                promoted.learned += u64::from(learned.action == LearnAction::Added);
            }
            None => facts.push(claim),
        }
    }
    let mut log = Log::open(ws)?;
    let mut known = Vec::new();
    if facts.iter().any(|claim| !claim.lasts) {
        known = view.facts(log.best()?);
        known.retain(|fact| fact.provenance.lesson.is_none());
    }
    for claim in facts {
        let is_followed_up =
            |fact: &LogLine| fact.at <= claim.event.at && fact::follows_up(&claim.text, &fact.text);
        if claim.lasts || known.iter().any(is_followed_up) {
            let remembered = log.add(claim.memory())?;
            promoted.remembered += u64::from(remembered.added);
            if claim.lasts && claim.event.is_typed() {
                known.extend(log.latest(&remembered.id)?);
            }
        }
    }
    for prompt in rewound {
        take_back(&mut log, claims(ws, session, prompt, false), events)?;
    }
    log.stage(change).map(|()| promoted)
}

impl Claim<'_> {
    /// Nobody chose to share what an event says, so it is private.
    fn memory(&self) -> NewMemory {
        NewMemory {
            text: self.text.clone(),
            at: Some(self.event.at),
            source: Some(self.event.kind.to_string()),
            reference: self.event.reference.clone(),
            replaces: None,
            may_restate: self.event.is_typed(),
            provenance: self.provenance.clone(),
            revive: self.is_said_anew,
            side: Side::Private,
        }
    }
}

/// An old transcript may say what has been forgotten since.
fn warn_of_hidden(view: &View, events: &[Event], claims: &[Claim]) {
    let whole = events.iter().filter(|event| may_claim(event));
    let whole = whole.map(|event| (&event.text, event.at));
    let said = whole.chain(claims.iter().map(|claim| (&claim.text, claim.event.at)));
    for (text, at) in said.filter(|_| !view.retired_ids().is_empty()) {
        let retired = view.retired(&view.scope.id(text), Some(at));
        if let Some(retired) = retired.filter(|retired| retired.is_forgotten) {
            view.warn_hidden(retired, "an event says it again, but is no later than that");
        }
    }
}

/// Retires the quotes that were taken from a rewound prompt, and from nothing else.
fn take_back(log: &mut Log, claims: Vec<Claim>, events: &[Event]) -> Result<()> {
    for Claim {
        event,
        text,
        provenance,
        ..
    } in claims
    {
        let later = events
            .iter()
            .filter(|later| later.is_typed() && later.at >= event.at);
        let mut kept = later.map(|later| &later.text).chain(&event.detail);
        let is_from_there = |line: &LogLine| {
            line.op == Op::Forget
                || (line.at <= event.at
                    && line.pinned != Some(true)
                    && line.provenance.origin == Some(Origin::Inferred)
                    && line.provenance.session == provenance.session)
        };
        let id = log.scope.id(&text);
        let lines = log.lines_about(&id)?;
        if !lines.is_empty()
            && lines.iter().all(is_from_there)
            && !kept.any(|said| said.contains(&text))
        {
            log.retire(&id, &text, Some(event.at), provenance)?;
        }
    }
    Ok(())
}
