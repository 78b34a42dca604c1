//! `sessions/now.md` as events. Other programs write it: tool lines, turns under headings, or
//! anything.

use crate::base::markdown::{Fences, strip_marker};
use crate::base::text::clean;
use crate::memory::event::{Event, EventKind};

pub fn events(notes: &str) -> Vec<Event> {
    let mut events: Vec<Event> = Vec::new();
    let mut kind = EventKind::Note;
    let mut is_open = false;
    let mut fences = Fences::default();
    for line in clean(notes).lines() {
        let fenced = fences.is_code(line);
        let line = without_time(line);
        if let Some(title) = line
            .strip_prefix('#')
            .filter(|rest| !fenced && rest.starts_with(['#', ' ']))
        {
            let is_speech = matches!(kind, EventKind::User | EventKind::Assistant);
            match kind_under(title) {
                // An agent's reply has headings of its own.
                found if is_speech && !matches!(found, EventKind::User | EventKind::Assistant) => {}
                found => (kind, is_open) = (found, false),
            }
            if !is_open {
                continue;
            }
        }
        if let Some(file) = file_in(line).filter(|_| !fenced) {
            events.push(file);
            is_open = false;
        } else if let Some(event) = events.last_mut().filter(|_| is_open) {
            event.text.extend(["\n", line]);
        } else if !line.trim().is_empty() {
            is_open = matches!(
                kind,
                EventKind::Note | EventKind::User | EventKind::Assistant
            );
            let text = if is_open {
                line
            } else {
                strip_marker(line.trim()).unwrap_or(line)
            };
            events.push(Event {
                kind: kind.clone(),
                text: text.to_owned(),
                ..Event::default()
            });
        }
    }
    events
}

fn without_time(line: &str) -> &str {
    let stamp = line
        .strip_prefix('[')
        .and_then(|rest| rest.split_once("] "));
    let is_time =
        |stamp: &str| stamp.starts_with(|c: char| c.is_ascii_digit()) && stamp.contains([':', '-']);
    stamp
        .filter(|(stamp, _)| is_time(stamp))
        .map_or(line, |(_, rest)| rest)
}

fn kind_under(title: &str) -> EventKind {
    match &*title
        .trim_end_matches([':', ' '])
        .rsplit([' ', '#'])
        .next()
        .unwrap_or_default()
        .to_lowercase()
    {
        "user" | "human" => EventKind::User,
        "assistant" => EventKind::Assistant,
        "decisions" => EventKind::Decision,
        "questions" => EventKind::Question,
        _ => EventKind::Note,
    }
}

/// Parses a file event from `Write file=PATH lines=N`, or from a summary's
/// `- path: PATH — WHAT WAS DONE`.
fn file_in(line: &str) -> Option<Event> {
    let (path, action) = match line.strip_prefix("- path: ") {
        Some(rest) => rest.split_once(" — ").unwrap_or((rest, "")),
        None => {
            let (tool, rest) = line.split_once(" file=")?;
            let action = match tool {
                "Write" => "written",
                "Edit" | "MultiEdit" | "NotebookEdit" => "edited",
                _ if tool.contains(' ') => return None,
                _ => {
                    return Some(Event {
                        kind: EventKind::Tool,
                        text: line.into(),
                        ..Event::default()
                    });
                }
            };
            (
                rest.rsplit_once(" lines=").map_or(rest, |(path, _)| path),
                action,
            )
        }
    };
    Some(Event {
        kind: EventKind::File,
        text: path.trim().into(),
        detail: Some(action.into()),
        ..Event::default()
    })
}
