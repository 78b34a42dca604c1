//! Summarising with no model, by picking out what was said and done.

use crate::compress::{Summary, TouchedFile};
use crate::session::Event;

/// The summary of one session's `events`, oldest first, and of free text from `sessions/now.md`.
/// Paths under `root` are made relative to it.
pub fn summarise(events: &[Event], notes: &str, root: Option<&str>) -> Summary {
    let mut summary = Summary::default();
    for event in events {
        match &*event.kind {
            "decision" | "fact" => summary.decisions.insert(0, event.text.clone()),
            "question" => summary.questions.push(event.text.clone()),
            "answer" => summary.questions.retain(|question| *question != event.text),
            "goal" | "user" => summary.threads.insert(0, event.text.clone()),
            "file" => {
                let path = relative_path(&event.text, root);
                summary.files.retain(|file| file.path != path);
                summary.files.push(TouchedFile { path, action: event.detail.clone().unwrap_or_default() });
            }
            _ => {}
        }
    }
    let items = crate::items::of_markdown(crate::items::Role::Raw, notes);
    summary.threads.extend(items.into_iter().map(|item| item.text));
    summary
}

pub fn relative_path(path: &str, root: Option<&str>) -> String {
    let inside = root.and_then(|root| path.strip_prefix(root.trim_end_matches('/'))?.strip_prefix('/'));
    inside.unwrap_or(path).to_owned()
}
