//! `memwit replay` for people: each stage of the loop, then the next session's context.

use memwit::Replayed;
use memwit::types::FlushTrigger;

use super::count;
use super::jobs::{compact, compress};
use crate::cli::clients::Client;

const KINDS_SHOWN: usize = 6;

pub fn describe(report: &Replayed) -> String {
    let source =
        Client::named(&report.format).map_or("an events file", |client| client.wiring().transcript);
    let mut story = format!(
        "Replayed {source} as the session {:?}{}.\n",
        report.session,
        span(report)
    );
    let stages = [
        ("Record", recorded(report)),
        ("Flush", flushed(report)),
        ("Compress", vec![compress(&report.compress)]),
        ("Remember", remembered(report)),
        ("Compact", vec![compact(&report.compact)]),
    ];
    for (stage, lines) in stages {
        for (place, line) in lines.iter().filter(|line| !line.is_empty()).enumerate() {
            story += &format!("\n  {:<10}{line}", if place == 0 { stage } else { "" });
        }
    }
    if !report.context.is_empty() {
        let agent = report
            .agent
            .as_ref()
            .map(|agent| format!(" --agent {agent}"))
            .unwrap_or_default();
        story += &format!(
            "\n\nThe next session starts with this (`memwit context{agent}`):\n\n{}",
            report.context
        );
    }
    story
}

/// Formats a one-line report, for a replay of many files.
pub fn in_brief(file: &str, replayed: &Replayed) -> String {
    let added = match replayed.recorded {
        0 => "nothing new".to_owned(),
        events => count(events, "event"),
    };
    format!(
        "{file}: {added} in the session {:?}{}.",
        replayed.session,
        span(replayed)
    )
}

/// Splits an RFC 3339 instant into its date and time of day.
fn clock(instant: &Option<String>) -> Option<(&str, &str)> {
    let (date, time) = instant.as_ref()?.split_once('T')?;
    Some((date, time.get(..5)?))
}

fn span(report: &Replayed) -> String {
    match (clock(&report.began), clock(&report.ended)) {
        (Some((date, from)), Some((last, to))) if date == last => {
            format!(", {date} {from} to {to}")
        }
        (Some((date, from)), Some((last, to))) => format!(", {date} {from} to {last} {to}"),
        _ => String::new(),
    }
}

fn recorded(report: &Replayed) -> Vec<String> {
    let mut kinds: Vec<_> = report.kinds.iter().collect();
    kinds.sort_by_key(|(_, events)| std::cmp::Reverse(*events));
    let mut parts: Vec<_> = kinds
        .iter()
        .take(KINDS_SHOWN)
        .map(|(kind, events)| format!("{events} {kind}"))
        .collect();
    let others: u64 = kinds
        .iter()
        .skip(KINDS_SHOWN)
        .map(|(_, events)| *events)
        .sum();
    parts.extend((others > 0).then(|| format!("{others} other")));
    let mut lines = vec![match report.recorded {
        0 => "Nothing new.".to_owned(),
        events => format!("{}: {}.", count(events, "event"), parts.join(", ")),
    }];
    if report.skipped_lines > 0 {
        lines.push(format!(
            "Skipped {}.",
            count(report.skipped_lines, "unknown or torn line")
        ));
    }
    lines
}

fn flushed(report: &Replayed) -> Vec<String> {
    let mut lines = vec![match report.flushes {
        0 => "No snapshot was due.".to_owned(),
        all if all > report.snapshots.len() as u64 => {
            format!("{all} snapshots, of which the last were:")
        }
        all => format!("{}:", count(all, "snapshot")),
    }];
    for snapshot in &report.snapshots {
        let why = |reason: &FlushTrigger| match reason {
            FlushTrigger::Compaction => "before the agent's context was compacted".to_owned(),
            FlushTrigger::Tokens => {
                format!(
                    "at {}",
                    count(snapshot.tokens.unwrap_or_default().unsigned_abs(), "token")
                )
            }
            FlushTrigger::Minutes => {
                format!("after {}", count(snapshot.minutes.unsigned_abs(), "minute"))
            }
            FlushTrigger::Events => {
                format!("after {}", count(snapshot.events.unsigned_abs(), "event"))
            }
        };
        let reasons: Vec<_> = snapshot.reasons.iter().map(why).collect();
        lines.push(format!("{} {}", snapshot.path, reasons.join(" and ")));
    }
    if report.notes > 0 {
        lines.push(format!(
            "Silent turns saved {}.",
            count(report.notes, "note")
        ));
    }
    lines
}

fn remembered(report: &Replayed) -> Vec<String> {
    let mut lines = vec![match report.remembered {
        0 => "Nothing new for the log.".to_owned(),
        added => format!("Added {} to the log.", count(added, "lasting memory")),
    }];
    if report.learned > 0 {
        lines.push(format!(
            "Added {} to agent memory.",
            count(report.learned, "learning")
        ));
    }
    lines
}
