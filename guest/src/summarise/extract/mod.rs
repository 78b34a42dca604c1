//! Summarising with no model, by picking whole statements. Its time is linear in its input.

mod files;
mod notes;
mod story;
use std::collections::BTreeSet;

use crate::base::id::citations;
use crate::memory::event::Event;
use crate::memory::summary::Summary;

/// Summarises one session's `events`, oldest first, and free text from `sessions/now.md`. Paths
/// under `root` are made relative to it, and a statement of more than `item_chars` characters is
/// left out.
pub fn summarise(events: &[Event], notes: &str, root: Option<&str>, item_chars: usize) -> Summary {
    let noted = notes::events(notes);
    let mut story = story::Story::new(root);
    let mut cited = BTreeSet::new();
    for event in events.iter().chain(&noted) {
        story.add(event);
        cited.extend(
            [&event.text]
                .into_iter()
                .chain(&event.detail)
                .flat_map(|text| citations(text)),
        );
    }
    let summary = story.finish(item_chars);
    let items = summary
        .decisions
        .iter()
        .chain(&summary.questions)
        .chain(&summary.threads);
    for id in items
        .chain(summary.files.iter().map(|file| &file.action))
        .flat_map(|item| citations(item))
    {
        cited.remove(&id);
    }
    Summary {
        cited: cited.into_iter().collect(),
        ..summary
    }
}
