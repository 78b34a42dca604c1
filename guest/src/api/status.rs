//! The state of a workspace at a glance.

use serde_json::{Value, json};

use crate::api::activity;
use crate::base::error::Result;
use crate::jobs::flush;
use crate::memory::log::Log;
use crate::memory::{backlog, rollup, session};
use crate::storage::layout::Folder;
use crate::storage::workspace::Workspace;
use crate::storage::{config, layout};
use crate::summarise::model;
use crate::summarise::model::Spend;

pub fn status(ws: &Workspace) -> Result<Value> {
    ws.require()?;
    let log = Log::open(ws)?;
    let spend = Spend::load(ws)?;
    let model = ws.host().model();
    let latest = rollup::latest(ws, &log)?;
    let waiting = backlog::waiting_sessions(ws)?;
    let agents = ws.list(&ws.scope.folder(Folder::Agents), false)?;
    let agents = agents.iter().filter_map(|entry| {
        let name = layout::agent_of(entry.file_name())?;
        Some(json!({"name": name.as_str(), "path": entry.path, "bytes": entry.size}))
    });
    let days = spend.days.iter().rev().map(|(date, day)| {
        json!({"date": date, "calls": day.calls, "tokens": day.tokens, "cost_usd": day.cost_usd, "priced_calls": day.priced_calls})
    });
    let (calls, tokens) = model::caps(ws);
    Ok(json!({
        "format": config::FORMAT,
        "model": model.as_ref().map(|model| &model.id),
        "flush": {
            "last": flush::last_flush(ws)?,
            "turns_due": flush::sessions_with_turn_due(ws)?.len(),
            "daily_notes": ws.scope.daily_notes(&ws.now().date()),
            "main_notes": ws.scope.main_notes(),
        },
        "sessions": {
            "count": session::among(&ws.list(&ws.scope.folder(Folder::Sessions), false)?).len(),
            "waiting": waiting.len(),
            "waiting_events": waiting.iter().map(|(_, events)| events).sum::<u64>(),
        },
        "agents": agents.collect::<Vec<_>>(),
        "log": {
            "lines": log.file.end().line,
            "through_seq": latest.compaction.map(|latest| latest.through_seq),
            "since_compaction": latest.pending,
            "compaction_due": latest.pending >= ws.config.log.compact_after as u64,
        },
        "hooks": activity::activity(ws),
        "spend": {
            "days": days.collect::<Vec<_>>(),
            "max_calls_per_day": calls,
            "max_tokens_per_day": tokens,
            "backoff_until": model.and_then(|model| spend.backing_off(ws, &model.id)),
        },
    }))
}
