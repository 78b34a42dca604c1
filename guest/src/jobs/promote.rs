//! What becomes a fact. This is the one place that decides it, whichever way the events came in.

use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::prose::Statement;
use crate::base::text::one_line;
use crate::memory::agent_file::{LearnAction, Placement};
use crate::memory::event::{Event, EventKind};
use crate::memory::fact;
use crate::memory::fact::{Origin, Overruling, Provenance, Reach, personal};
use crate::memory::log::{Log, LogLine, NewMemory, Side};
use crate::memory::view::View;
use crate::storage::layout::FileKind;
use crate::storage::workspace::{Profile, Transaction, Workspace};

#[derive(Default)]
pub struct Promoted {
    pub remembered: u64,
    pub learned: u64,
}

/// This is one thing that an event says which is to outlast its session, or which takes a fact
/// back.
struct Claim<'e> {
    event: &'e Event,
    text: String,
    provenance: Provenance,
    /// If not, it is kept only in the place of a fact that it corrects.
    lasts: bool,
    overruling: Option<Overruling>,
    /// This says whether it was retired before this event said it.
    is_said_anew: bool,
    /// This says whether the speaker tells of themselves, so that it may update what is known of them.
    is_personal: bool,
}

/// Says whether an event is of a kind that facts are made from.
pub fn may_claim(event: &Event) -> bool {
    let is_meant_to_last = matches!(
        event.kind,
        EventKind::Fact | EventKind::Decision | EventKind::Learning
    );
    is_meant_to_last || event.is_typed()
}

fn claims<'e>(ws: &Workspace, session: &Name, event: &'e Event) -> Vec<Claim<'e>> {
    let claim = |text: &str, origin| Claim {
        event,
        text: text.to_owned(),
        provenance: Provenance {
            session: Some(session.to_string()),
            ..Provenance::of(origin)
        },
        lasts: true,
        overruling: None,
        is_said_anew: false,
        is_personal: false,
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
        EventKind::User if event.is_typed() => {
            let typed = fact::typed(&event.text);
            let rules = fact::rules(&typed);
            let said = |statement: &Statement| {
                let mut claim = claim(&statement.text, Origin::Inferred);
                claim.lasts = rules.contains(&statement.text);
                claim.overruling = Some(Overruling::of(&statement.text, claim.lasts)?);
                if claim.lasts {
                    let reach = Reach::of_event(event).of_said(&statement.text, &event.text);
                    claim.provenance = claim.provenance.within(reach);
                }
                Some(claim)
            };
            let is_meant = |statement: &&Statement| {
                rules.contains(&statement.text) || fact::is_plain(&typed, statement)
            };
            let mut claims: Vec<Claim> = typed.iter().filter(is_meant).filter_map(said).collect();
            if ws.options.profile == Profile::Conversation {
                let plain = typed
                    .iter()
                    .filter(|statement| fact::is_plain(&typed, statement));
                for told in plain.flat_map(|statement| personal::told(&statement.text)) {
                    claims.retain(|other| !other.text.contains(told));
                    claims.push(Claim {
                        is_personal: true,
                        ..claim(told, Origin::Inferred)
                    });
                }
            }
            claims
        }
        _ => Vec::new(),
    }
}

/// Has `change` add to the log what should outlast `events`, and teaches agents at once. That comes
/// before the events are stored, so that a crash in between leaves it to be done again.
pub fn promote(
    ws: &Workspace,
    session: &Name,
    events: &[Event],
    change: &mut Transaction,
) -> Result<Promoted> {
    let mut promoted = Promoted::default();
    let claims: Vec<Claim> = events
        .iter()
        .flat_map(|event| claims(ws, session, event))
        .collect();
    if !events.iter().any(may_claim) {
        return Ok(promoted);
    }
    let view = View::open(ws)?;
    note_hidden(&view, events, &claims, change);
    let mut facts = Vec::new();
    for mut claim in claims {
        let id = ws.scope.id(&claim.text);
        let at = Some(claim.event.at);
        claim.is_said_anew = view.retired_ids().contains(&id) && view.retired(&id, at).is_none();
        // The log itself decides whether a fact that it has retired comes back.
        if !view.retired_ids().contains(&id) || claim.event.kind == EventKind::Learning {
            let Some(text) = view.text_at(FileKind::Session, &claim.text, at) else {
                continue;
            };
            claim.text = text;
        }
        match claim
            .event
            .agent
            .as_ref()
            .filter(|_| claim.event.kind == EventKind::Learning)
        {
            Some(agent) => {
                let learned = super::learn::learn(
                    ws,
                    agent,
                    &claim.text,
                    claim.event.detail.clone().map(Placement::Type),
                )?;
                promoted.learned += u64::from(learned.action == LearnAction::Added);
            }
            None => facts.push(claim),
        }
    }
    if facts.is_empty() {
        return Ok(promoted);
    }
    let mut log = Log::open(ws)?;
    for claim in facts {
        promoted.remembered += u64::from(keep(&mut log, claim)?);
    }
    log.stage(change).map(|()| promoted)
}

/// An old transcript may say what has been forgotten since.
fn note_hidden(view: &View, events: &[Event], claims: &[Claim], change: &mut Transaction) {
    let mut is_purged = false;
    let whole = events.iter().filter(|event| may_claim(event));
    let whole = whole.map(|event| (&event.text, event.at));
    let said = whole.chain(claims.iter().map(|claim| (&claim.text, claim.event.at)));
    for (text, at) in said.filter(|_| !view.retired_ids().is_empty()) {
        let retired = view.retired(&view.scope.id(text), Some(at));
        if let Some(retired) = retired.filter(|retired| retired.is_forgotten) {
            view.warn_hidden(retired, "an event says it again, but is no later than that");
            is_purged |= retired.is_purged;
        }
    }
    // This has `maintain` erase it again.
    if is_purged {
        change.remove(&view.scope.purges());
    }
}

/// Adds a claim in the place of the facts that it overrules, and says whether it is new.
fn keep(
    log: &mut Log,
    Claim {
        event,
        text,
        provenance,
        mut lasts,
        overruling,
        is_said_anew,
        is_personal,
    }: Claim,
) -> Result<bool> {
    let mut overruled = Vec::new();
    if let Some(overruling) = &overruling {
        // A rule for one folder or branch is an exception, and leaves the general one standing.
        let is_in_reach = |fact: &LogLine| {
            let has_same_scope = fact.provenance.folder == provenance.folder
                && fact.provenance.branch == provenance.branch;
            fact.at <= event.at && fact.text != text && (has_same_scope || !lasts)
        };
        overruled = log.best()?;
        overruled.retain(|fact| is_in_reach(fact) && overruling.overrules(&fact.text));
        lasts |= overruled.iter().any(|fact| overruling.corrects(&fact.text));
    }
    if is_personal {
        overruled = log.best()?;
        overruled.retain(|fact| {
            fact.at <= event.at && fact.text != text && personal::updates(&text, &fact.text)
        });
    }
    let replaces = overruled.pop_if(|_| lasts).map(|fact| fact.id);
    for fact in overruled {
        log.retire(
            &fact.id,
            &fact.text,
            Some(event.at),
            Provenance {
                quote: Some(text.clone()),
                ..provenance.clone()
            },
        )?;
    }
    if !lasts {
        return Ok(false);
    }
    let memory = NewMemory {
        text,
        at: Some(event.at),
        source: Some(event.kind.to_string()),
        reference: event.reference.clone(),
        replaces,
        may_restate: overruling.is_some(),
        provenance,
        revive: is_said_anew,
        side: if event.relayed {
            Side::Private
        } else {
            Side::Shared
        },
    };
    Ok(log.add(memory)?.added)
}
