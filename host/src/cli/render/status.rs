//! `memwit status` for people: a label and its lines for each part of the workspace.

use memwit::Status;
use memwit::types::{AgentStatus, DaySpend, FlushStatus, LastFlush, LogStatus, SpendStatus};

use super::count;
use super::private::Folders;

const DAYS_SHOWN: usize = 7;

pub fn describe(
    status: &Status,
    (facts, sessions): (u32, u32),
    is_wired: bool,
    folders: &Folders,
) -> String {
    let model = status
        .model
        .as_deref()
        .unwrap_or("none; lessons are counted, and summaries quote the sessions");
    let agent = |agent: &AgentStatus| format!("{} ({})", agent.name, count(agent.bytes, "byte"));
    let waiting = count(status.sessions.waiting_events, "event");
    let mut hooks = super::hooks::lines(&status.hooks);
    if hooks.is_empty() && is_wired {
        hooks.push("wired; none has run yet".to_owned());
    }
    let parts = [
        (
            "Memory",
            vec![format!(
                "{} and {}; `memwit view` shows them",
                count(facts, "fact"),
                count(sessions, "session")
            )],
        ),
        ("Recording", vec![recording(status, is_wired)]),
        (
            "Private",
            [vec![format!("in {}", folders.place())], folders.orphans()].concat(),
        ),
        ("Hooks", hooks),
        ("Model", vec![model.to_owned()]),
        (
            "Notes",
            vec![format!(
                "{}, and today {}",
                status.flush.main_notes, status.flush.daily_notes
            )],
        ),
        (
            "Sessions",
            vec![format!("{waiting} waiting to be compressed")],
        ),
        ("Flush", last_flush(&status.flush)),
        ("Log", vec![log(&status.log)]),
        ("Agents", status.agents.iter().map(agent).collect()),
        ("Spend", spend(&status.spend)),
    ];
    let part = |(label, lines): &(&str, Vec<String>)| {
        format!("{label:<10}{}", lines.join(&format!("\n{:10}", "")))
    };
    let shown = parts.iter().filter(|(_, lines)| !lines.is_empty());
    shown.map(part).collect::<Vec<_>>().join("\n")
}

fn minute(at: &str) -> String {
    format!("{:.16}", at.replacen('T', " ", 1))
}

pub fn pause(since: &str) -> String {
    format!("paused since {}; `memwit resume` ends that", minute(since))
}

fn recording(status: &Status, is_wired: bool) -> String {
    if let Some(since) = &status.paused {
        return pause(since);
    }
    let last = match &status.sessions.latest {
        Some(at) => format!("the last event is from {}", minute(at)),
        None => "there is no event yet".to_owned(),
    };
    if is_wired {
        format!("on; {last}")
    } else {
        format!("no hooks are wired, and `memwit install` adds them; {last}")
    }
}

fn last_flush(flush: &FlushStatus) -> Vec<String> {
    let last = flush.last.as_ref().map(
        |LastFlush {
             at,
             session,
             tokens,
         }| {
            let tokens = tokens
                .map(|tokens| format!(", at {tokens} tokens"))
                .unwrap_or_default();
            format!("{at}, session {session}{tokens}")
        },
    );
    let due =
        (flush.turns_due > 0).then(|| format!("{} due", count(flush.turns_due, "silent turn")));
    last.into_iter().chain(due).collect()
}

fn log(log: &LogStatus) -> String {
    let due = if log.compaction_due {
        ", so one is due"
    } else {
        ""
    };
    format!(
        "{}; {} since the last compaction{due}",
        count(log.lines, "line"),
        log.since_compaction
    )
}

fn spend(spend: &SpendStatus) -> Vec<String> {
    let day = |day: &DaySpend| {
        let cost = match day.cost_usd {
            Some(cost) if day.priced_calls == day.calls => format!("${cost:.4}"),
            Some(cost) => format!("at least ${cost:.4}"),
            None => "cost unknown".to_owned(),
        };
        format!(
            "{}: {}, {}, {cost}",
            day.date,
            count(day.calls, "call"),
            count(day.tokens, "token")
        )
    };
    let mut lines: Vec<_> = spend.days.iter().take(DAYS_SHOWN).map(day).collect();
    lines.push(format!(
        "capped at {} and {} a day",
        count(spend.max_calls_per_day, "call"),
        count(spend.max_tokens_per_day, "token")
    ));
    lines.extend(
        spend
            .backoff_until
            .iter()
            .map(|until| format!("backing off after failures until {until}")),
    );
    lines
}
