//! Summarising with no model, by picking out what was said and done. Its time is linear in its input.

mod condense;
mod cues;
mod errors;
mod files;
mod notes;
mod person;
mod prose;
mod reply;
mod section;
mod story;

use std::collections::BTreeSet;

pub use person::lasting;

use crate::base::id::{Id, citations};
use crate::memory::event::Event;
use crate::memory::summary::Summary;

const ASKED: &str = "Asked: ";

/// The summary of one session's `events`, oldest first, and of free text from `sessions/now.md`.
/// Paths under `root` are made relative to it.
pub fn summarise(events: &[Event], notes: &str, root: Option<&str>) -> Summary {
    let noted = notes::events(notes);
    let mut story = story::Story::new(root);
    events.iter().chain(&noted).for_each(|event| story.add(event));
    let mut summary = story.finish();
    keep_citations(&mut summary, events.iter().chain(&noted));
    summary
}

/// Adds the sentence around each citation that the summary lacks.
fn keep_citations<'e>(summary: &mut Summary, events: impl Iterator<Item = &'e Event>) {
    let items = summary.decisions.iter().chain(&summary.questions).chain(&summary.threads);
    let mut cited: BTreeSet<Id> =
        items.chain(summary.files.iter().map(|file| &file.action)).flat_map(|item| citations(item)).collect();
    let texts = events.flat_map(|event| [&event.text].into_iter().chain(&event.detail));
    for line in texts.filter(|text| text.contains('#')).flat_map(|text| text.lines()) {
        for sentence in line.split_inclusive(". ") {
            if citations(sentence).into_iter().filter(|id| cited.insert(id.clone())).count() > 0 {
                let sentence = sentence.trim();
                summary.threads.push(condense::gist(
                    "",
                    crate::base::markdown::strip_marker(sentence).unwrap_or(sentence),
                ));
            }
        }
    }
}
