//! `memwit status` for people: a label and its lines for each part of the workspace.

use serde_json::Value;

use super::{count, hooks, items, number, text};

const DAYS_SHOWN: usize = 7;

pub fn describe(report: &Value) -> String {
    let model = report["model"].as_str().unwrap_or("none; summaries are made by extraction");
    let flush = &report["flush"];
    let agent = |agent: &Value| format!("{} ({})", text(&agent["name"]), count(&agent["bytes"], "byte"));
    let parts = [
        ("Model", vec![model.to_owned()]),
        ("Notes", vec![format!("{}, and today {}", text(&flush["main_notes"]), text(&flush["daily_notes"]))]),
        ("Sessions", vec![sessions(&report["sessions"])]),
        ("Flush", last_flush(flush)),
        ("Log", vec![log(&report["log"])]),
        ("Agents", items(&report["agents"]).iter().map(agent).collect()),
        ("Spend", spend(&report["spend"])),
        ("Hooks", hooks::describe(&report["hooks"])),
    ];
    let part = |(label, lines): &(&str, Vec<String>)| match lines.is_empty() {
        true => format!("{label:<10}none yet"),
        false => format!("{label:<10}{}", lines.join(&format!("\n{:10}", ""))),
    };
    parts.iter().map(part).collect::<Vec<_>>().join("\n")
}

fn sessions(sessions: &Value) -> String {
    let waiting = count(&sessions["waiting_events"], "event");
    format!("{} recorded; {waiting} waiting to be compressed", number(&sessions["count"]))
}

fn last_flush(flush: &Value) -> Vec<String> {
    let last = flush["last"].is_object().then(|| {
        let last = &flush["last"];
        let tokens =
            last["tokens"].as_u64().map(|tokens| format!(", at {tokens} tokens")).unwrap_or_default();
        format!("{}, session {}{tokens}", text(&last["at"]), text(&last["session"]))
    });
    let due = (number(&flush["turns_due"]) > 0)
        .then(|| format!("{} due", count(&flush["turns_due"], "silent turn")));
    last.into_iter().chain(due).collect()
}

fn log(log: &Value) -> String {
    let due = if log["compaction_due"] == true { ", so one is due" } else { "" };
    format!(
        "{}; {} since the last compaction{due}",
        count(&log["lines"], "line"),
        number(&log["since_compaction"])
    )
}

fn spend(spend: &Value) -> Vec<String> {
    let day = |day: &Value| {
        let cost = match day["cost_usd"].as_f64() {
            Some(cost) if day["priced_calls"] == day["calls"] => format!("${cost:.4}"),
            Some(cost) => format!("at least ${cost:.4}"),
            None => "cost unknown".to_owned(),
        };
        format!(
            "{}: {}, {}, {cost}",
            text(&day["date"]),
            count(&day["calls"], "call"),
            count(&day["tokens"], "token")
        )
    };
    let mut lines: Vec<_> = items(&spend["days"]).iter().take(DAYS_SHOWN).map(day).collect();
    let calls = count(&spend["max_calls_per_day"], "call");
    let tokens = count(&spend["max_tokens_per_day"], "token");
    lines.push(format!("capped at {calls} and {tokens} a day"));
    lines.extend(
        spend["backoff_until"].as_str().map(|until| format!("backing off after failures until {until}")),
    );
    lines
}
