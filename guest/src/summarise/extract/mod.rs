//! Summarising with no model, by picking whole statements. Its time is linear in its input.

mod files;
mod notes;
mod story;
use crate::memory::event::Event;
use crate::memory::summary::Summary;

/// Summarises one session's `events`, oldest first, and free text from `sessions/now.md`. Paths under
/// `root` are made relative to it, and a statement of more than `item_chars` characters is left out.
pub fn summarise(events: &[Event], notes: &str, root: Option<&str>, item_chars: usize) -> Summary {
    let noted = notes::events(notes);
    let mut story = story::Story::new(root);
    events.iter().chain(&noted).for_each(|event| story.add(event));
    story.finish(item_chars)
}
