//! `memwit replay` for people: each stage of the loop, then the next session's context.

use serde_json::Value;

use super::{compact, compress, count, items, number, text};

const KINDS_SHOWN: usize = 6;

pub fn describe(report: &Value) -> String {
    let source = match report["format"].as_str() {
        Some("claude-code") => "a Claude Code transcript",
        Some("codex") => "a Codex rollout",
        Some("gemini") => "a Gemini CLI chat",
        _ => "an events file",
    };
    let mut story =
        format!("Replayed {source} as the session {:?}{}.\n", text(&report["session"]), span(report));
    let stages = [
        ("Record", recorded(report)),
        ("Flush", flushed(report)),
        ("Compress", vec![compress(&report["compress"])]),
        ("Remember", remembered(report)),
        ("Compact", vec![compact(&report["compact"])]),
    ];
    for (stage, lines) in stages {
        for (place, line) in lines.iter().filter(|line| !line.is_empty()).enumerate() {
            story += &format!("\n  {:<10}{line}", if place == 0 { stage } else { "" });
        }
    }
    if let Some(context) = report["context"].as_str().filter(|context| !context.is_empty()) {
        let agent = report["agent"].as_str().map(|agent| format!(" --agent {agent}")).unwrap_or_default();
        story += &format!("\n\nThe next session starts with this (`memwit context{agent}`):\n\n{context}");
    }
    story
}

/// The date and the time of day in an RFC 3339 instant.
fn clock(instant: &Value) -> Option<(&str, &str)> {
    let (date, time) = instant.as_str()?.split_once('T')?;
    Some((date, time.get(..5)?))
}

fn span(report: &Value) -> String {
    match (clock(&report["began"]), clock(&report["ended"])) {
        (Some((date, from)), Some((last, to))) if date == last => format!(", {date} {from} to {to}"),
        (Some((date, from)), Some((last, to))) => format!(", {date} {from} to {last} {to}"),
        _ => String::new(),
    }
}

fn recorded(report: &Value) -> Vec<String> {
    let mut kinds: Vec<_> = report["kinds"].as_object().into_iter().flatten().collect();
    kinds.sort_by_key(|(_, events)| std::cmp::Reverse(number(events)));
    let mut parts: Vec<_> =
        kinds.iter().take(KINDS_SHOWN).map(|(kind, events)| format!("{events} {kind}")).collect();
    let others: u64 = kinds.iter().skip(KINDS_SHOWN).map(|(_, events)| number(events)).sum();
    parts.extend((others > 0).then(|| format!("{others} other")));
    let mut lines = vec![match number(&report["recorded"]) {
        0 => "Nothing new.".to_owned(),
        _ => format!("{}: {}.", count(&report["recorded"], "event"), parts.join(", ")),
    }];
    if number(&report["skipped_lines"]) > 0 {
        lines.push(format!("Skipped {}.", count(&report["skipped_lines"], "unknown or torn line")));
    }
    lines
}

fn flushed(report: &Value) -> Vec<String> {
    let snapshots = items(&report["snapshots"]);
    let mut lines = vec![match number(&report["flushes"]) {
        0 => "No snapshot was due.".to_owned(),
        all if all > snapshots.len() as u64 => format!("{all} snapshots, of which the last were:"),
        _ => format!("{}:", count(&report["flushes"], "snapshot")),
    }];
    for snapshot in snapshots {
        let why = |reason: &Value| match reason.as_str() {
            Some("compaction") => "before the agent's context was compacted".to_owned(),
            Some("tokens") => format!("at {}", count(&snapshot["tokens"], "token")),
            Some("minutes") => format!("after {}", count(&snapshot["minutes"], "minute")),
            _ => format!("after {}", count(&snapshot["events"], "event")),
        };
        let reasons: Vec<_> = items(&snapshot["reasons"]).iter().map(why).collect();
        lines.push(format!("{} {}", text(&snapshot["path"]), reasons.join(" and ")));
    }
    if number(&report["notes"]) > 0 {
        lines.push(format!("Silent turns saved {}.", count(&report["notes"], "note")));
    }
    lines
}

fn remembered(report: &Value) -> Vec<String> {
    let mut lines = vec![match number(&report["remembered"]) {
        0 => "Nothing new for the log.".to_owned(),
        _ => format!("Added {} to the log.", count(&report["remembered"], "lasting memory")),
    }];
    if number(&report["learned"]) > 0 {
        lines.push(format!("Added {} to agent memory.", count(&report["learned"], "learning")));
    }
    lines
}
