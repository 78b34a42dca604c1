//! The state of a workspace at a glance.

use serde::Serialize;

use crate::api::activity;
use crate::api::activity::Activity;
use crate::base::error::Result;
use crate::base::name::Name;
use crate::base::time::Timestamp;
use crate::jobs::flush::{FlushStates, LastFlush};
use crate::memory::pause::Pauses;
use crate::memory::session::Session;
use crate::memory::view::View;
use crate::memory::{backlog, rollup, session};
use crate::storage::layout::Folder;
use crate::storage::workspace::Workspace;
use crate::storage::{config, layout};
use crate::summarise::model;
use crate::summarise::model::{Day, Spend};

#[derive(Debug, Serialize)]
pub struct Status {
    format: u64,
    /// None unless the workspace is split.
    private_folder: Option<String>,
    /// This says since when recording is paused.
    paused: Option<Timestamp>,
    model: Option<String>,
    flush: FlushStatus,
    sessions: SessionsStatus,
    agents: Vec<AgentStatus>,
    log: LogStatus,
    hooks: Activity,
    spend: SpendStatus,
}

#[derive(Debug, Serialize)]
struct FlushStatus {
    last: Option<LastFlush>,
    turns_due: usize,
    daily_notes: String,
    main_notes: String,
}

#[derive(Debug, Serialize)]
struct SessionsStatus {
    count: usize,
    /// This is the time of the last event in the session that was last written to.
    latest: Option<Timestamp>,
    waiting: usize,
    waiting_events: u64,
}

#[derive(Debug, Serialize)]
struct AgentStatus {
    name: String,
    path: String,
    bytes: u64,
}

#[derive(Debug, Serialize)]
struct LogStatus {
    lines: u64,
    /// This counts the facts in force. In a long log it can be off by those that came back.
    facts: usize,
    through_seq: Option<u64>,
    since_compaction: u64,
    compaction_due: bool,
}

#[derive(Debug, Serialize)]
struct SpendStatus {
    days: Vec<DayStatus>,
    max_calls_per_day: u64,
    max_tokens_per_day: u64,
    backoff_until: Option<Timestamp>,
}

#[derive(Debug, Serialize)]
struct DayStatus {
    date: String,
    #[serde(flatten)]
    spent: Day,
}

pub fn status(ws: &Workspace) -> Result<Status> {
    ws.require()?;
    let view = View::open(ws)?;
    let log = &view.log;
    let spend = Spend::load(ws)?;
    let model = ws.host().model().map(|model| model.id);
    let (through_seq, pending) = rollup::reach(ws, log)?;
    let awake = ws.awake(&ws.scope)?;
    let waiting = backlog::waiting_sessions(ws, &awake)?;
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
    let sessions = session::among(&awake.files);
    let last = sessions
        .last()
        .map(|(stem, _)| Session::open(ws, &Name::from_stem(stem)));
    Ok(Status {
        paused: Pauses::load(ws)?.since,
        format: config::FORMAT,
        private_folder: ws.split().map(|split| split.private_folder.clone()),
        flush: FlushStatus {
            last: flushes.last_flush(),
            turns_due: flushes.with_turn_due().count(),
            daily_notes: ws.day_file(ws.scope.daily_notes(&ws.now().date())),
            main_notes: ws.scope.main_notes(),
        },
        sessions: SessionsStatus {
            count: sessions.len() + awake.roster.as_ref().map_or(0, |roster| roster.resting),
            latest: last.transpose()?.and_then(|session| session.state().latest),
            waiting: waiting.len(),
            waiting_events: waiting.iter().map(|(_, events)| events).sum(),
        },
        agents: agents.collect(),
        log: LogStatus {
            lines: log.file.end().line,
            facts: view.fact_count()?,
            through_seq,
            since_compaction: pending,
            compaction_due: pending >= ws.config.log.compact_after as u64,
        },
        hooks: activity::activity(ws),
        spend: SpendStatus {
            backoff_until: model
                .as_ref()
                .and_then(|model| spend.backing_off(ws, model)),
            days: spend
                .days
                .into_iter()
                .rev()
                .map(|(date, spent)| DayStatus { date, spent })
                .collect(),
            max_calls_per_day,
            max_tokens_per_day,
        },
        model,
    })
}
