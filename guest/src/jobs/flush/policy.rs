//! When to flush: one policy, three triggers.

use memwit_types::{Figure, Figures, FlushTrigger, Verdict};

use super::state::FlushState;
use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::jobs::flush::session::{Session, TokenUsage};
use crate::storage::config;
use crate::storage::workspace::Workspace;

/// A caller that leaves silent turns to the background needs no new snapshot just because one is due.
pub fn wants_snapshot(verdict: &Verdict) -> bool {
    verdict.needed && !(verdict.turn_due && verdict.reasons == [FlushTrigger::Tokens])
}

/// Computes the token threshold and the soft margin. In a small window both margins shrink, to half
/// of it together.
fn token_line(config: &config::Flush, window: u64) -> (i64, i64) {
    let window = window.min(1 << 40);
    let margins = (config.reserve_tokens + config.soft_margin_tokens) as u64;
    let soft = config.soft_margin_tokens as u64;
    let kept = margins.min(window / 2);
    (
        (window - kept) as i64,
        (soft * kept).checked_div(margins).unwrap_or(0) as i64,
    )
}

pub fn should_flush(ws: &Workspace, session: &str, usage: Option<TokenUsage>) -> Result<Verdict> {
    let name = Name::new("session", session)?;
    if usage.is_some_and(|usage| usage.window == Some(0)) {
        return Err(Error::input(
            "the window is 0 tokens; give the size of the agent's context, such as 200000",
        ));
    }
    ws.require()?;
    let session = Session::open(ws, &name)?;
    let state = FlushState::load(ws, &name)?;
    let config = &ws.config.flush;
    let flushed = state.flushed.lines(&session);
    let events = Figure {
        value: (session.end().line - flushed) as i64,
        threshold: config.events as i64,
    };
    let since = state
        .flushed_at
        .filter(|_| flushed > 0)
        .or(session.state().began);
    let elapsed = since.map_or(0, |since| (ws.now().millis() - since.millis()).max(0));
    let minutes = Figure {
        value: elapsed / 60_000,
        threshold: config.minutes as i64,
    };

    let mut tokens = None;
    if let Some(usage) = usage {
        let (line, soft) = token_line(config, usage.window.unwrap_or(config.window_tokens as u64));
        let quiet_at = state
            .quiet
            .filter(|cycle| cycle.is_current(&session))
            .and_then(|cycle| cycle.tokens);
        let fallen = (1..line).contains(&usage.tokens)
            && quiet_at.is_some_and(|at| (usage.tokens as u64) < at);
        if fallen {
            start_cycle(ws, &name)?;
        }
        let past_quiet = quiet_at
            .filter(|_| !fallen)
            .map_or(0, |at| (at as i64).saturating_add(soft + 1));
        tokens = Some(Figure {
            value: usage.tokens,
            threshold: line.max(past_quiet).max(1),
        });
    }

    let fired = [
        (FlushTrigger::Tokens, tokens),
        (FlushTrigger::Events, Some(events)),
        (
            FlushTrigger::Minutes,
            Some(minutes).filter(|_| events.value > 0),
        ),
    ];
    let reasons: Vec<_> = fired
        .iter()
        .filter(|(_, figure)| figure.is_some_and(|figure| figure.value >= figure.threshold))
        .map(|(name, _)| *name)
        .collect();
    let turn_due = state
        .turn_due
        .is_some_and(|cycle| cycle.is_current(&session));
    Ok(Verdict {
        needed: !reasons.is_empty(),
        reasons,
        figures: Figures {
            tokens,
            events,
            minutes,
        },
        turn_due,
    })
}

fn start_cycle(ws: &Workspace, name: &Name) -> Result<()> {
    ws.write(|| {
        let mut change = ws.transaction();
        FlushState {
            quiet: None,
            ..FlushState::load(ws, name)?
        }
        .save(ws, name, &mut change);
        change.commit()
    })
}
