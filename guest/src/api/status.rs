//! The state of a workspace at a glance.

use memwit_types::{
    AgentStatus, DaySpend, FlushStatus, LogStatus, SessionsStatus, SpendStatus, Status,
};

use crate::api::activity;
use crate::base::error::Result;
use crate::base::name::Name;
use crate::jobs::flush::FlushStates;
use crate::memory::pause::Pauses;
use crate::memory::session::Session;
use crate::memory::view::View;
use crate::memory::{backlog, rollup, session};
use crate::storage::layout::Folder;
use crate::storage::workspace::Workspace;
use crate::storage::{config, layout};
use crate::summarise::model;
use crate::summarise::model::Spend;

pub fn status(ws: &Workspace) -> Result<Status> {
    ws.require()?;
    let view = View::open(ws)?;
    let log = &view.log;
    let spend = Spend::load(ws)?;
    let model = ws.host().model().map(|model| model.id);
    let (through_seq, pending) = rollup::reach(ws, log)?;
    let active = ws.active_files(&ws.scope)?;
    let waiting = backlog::waiting_sessions(ws, &active)?;
    let flushes = FlushStates::load(ws)?;
    let agents = ws
        .list(&ws.scope.folder(Folder::Agents), false)?
        .into_iter()
        .filter_map(|entry| {
            Some(AgentStatus {
                name: layout::agent_of(entry.file_name())?.to_string(),
                path: entry.path,
                bytes: entry.size,
            })
        });
    let (max_calls_per_day, max_tokens_per_day) = model::caps(ws);
    let sessions = session::among(&active.files);
    let last = sessions
        .last()
        .map(|(stem, _)| Session::open(ws, &Name::from_stem(stem)));
    Ok(Status {
        paused: Pauses::load(ws)?.since.map(Into::into),
        format: config::FORMAT,
        private_folder: ws.split().map(|split| split.private_folder.clone()),
        flush: FlushStatus {
            last: flushes.last_flush(),
            turns_due: flushes.with_turn_due().count() as u32,
            daily_notes: ws.day_file(ws.scope.daily_notes(&ws.now().date())),
            main_notes: ws.scope.main_notes(),
        },
        sessions: SessionsStatus {
            count: (sessions.len() + active.survey.as_ref().map_or(0, |survey| survey.resting))
                as u32,
            latest: last
                .transpose()?
                .and_then(|session| session.state().latest)
                .map(Into::into),
            waiting: waiting.len() as u32,
            waiting_events: waiting.iter().map(|(_, events)| events).sum(),
        },
        agents: agents.collect(),
        log: LogStatus {
            lines: log.file.end().line,
            facts: view.fact_count()? as u32,
            through_seq,
            since_compaction: pending,
            compaction_due: pending >= ws.config.log.compact_after as u64,
        },
        hooks: activity::activity(ws),
        spend: SpendStatus {
            backoff_until: model
                .as_ref()
                .and_then(|model| spend.backing_off(ws, model))
                .map(Into::into),
            days: spend
                .days
                .into_iter()
                .rev()
                .map(|(date, spent)| DaySpend {
                    date,
                    calls: spent.calls,
                    tokens: spent.tokens,
                    cost_usd: spent.cost_usd,
                    priced_calls: spent.priced_calls,
                })
                .collect(),
            max_calls_per_day,
            max_tokens_per_day,
        },
        model,
    })
}
