//! Sharing a ledger's room among its sections.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Ledger, List, Room, Section, USER, file_in, group, talk, text};

/// What the user said leaves at most one part in this many to the summary and to what was done.
const WORK_PART: usize = 3;

/// Orders what was done: the newest of each program and tool, every file, and then the next newest
/// of each. So a tool that was called once outlasts one that is called all the time.
pub(super) fn by_worth(done: &[String]) -> Vec<usize> {
    let mut seen = BTreeMap::<String, usize>::new();
    let mut ranked = Vec::new();
    for (at, entry) in done.iter().enumerate().rev() {
        let newer = seen.entry(group(entry)).or_default();
        let is_file = file_in(entry).is_some();
        ranked.push((if is_file { 1 } else { 2 * *newer }, Reverse(at)));
        *newer += 1;
    }
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, Reverse(at))| at).collect()
}

impl Ledger {
    /// Returns a copy of the ledger with what fits in `room`, and a count of the rest.
    pub fn within(&self, room: &Room) -> Self {
        let entries = |section| {
            let list = self.sections.get(&section);
            list.map_or(&[][..], |list: &List| &list.entries)
        };
        let size = |section| entries(section).iter().map(|it| room.of(it)).sum::<usize>();
        let headings = self.sections.iter().map(|(section, list)| {
            let most_left_out = list.entries.len() + list.left_out;
            (room.measure)(&text::heading(*section, most_left_out)) * most_left_out.min(1)
        });
        let frame = (room.measure)(&Self::default().to_string()) + headings.sum::<usize>();
        let all = room.size.saturating_sub(frame);
        let mut shown = BTreeMap::new();

        let mut space = all / 2;
        for section in [Section::Todos, Section::Failures, Section::Plan] {
            let all = entries(section);
            shown.insert(section, room.take(all, 0..all.len(), &mut space));
        }
        space += all - all / 2;

        let (said, done) = (entries(Section::Talk), entries(Section::Done));
        let work = (size(Section::Summary) + size(Section::Done)).min(all / WORK_PART);
        let mut words = talk::essentials(said, room, space.saturating_sub(work));
        space = space.saturating_sub(words.iter().flatten().map(|it| room.of(it)).sum());

        let held_back = size(Section::Done).min(space / 2);
        space -= held_back;
        let summary = entries(Section::Summary);
        let summary = room.take(summary, 0..summary.len(), &mut space);
        space += held_back;
        shown.insert(Section::Summary, summary);
        shown.insert(Section::Done, room.take(done, by_worth(done), &mut space));
        talk::add_replies(said, &mut words, room, &mut space);
        shown.insert(Section::Talk, words);

        let mut fitted = self.clone();
        for (section, list) in &mut fitted.sections {
            let shown = shown.remove(section).unwrap_or_default();
            let counts = |entry: &String| *section != Section::Talk || entry.starts_with(USER);
            let pairs = list.entries.iter().zip(&shown);
            let missing = pairs.filter(|(_, it)| it.as_ref().is_none_or(|it| it == talk::GAP));
            list.left_out += missing.filter(|(entry, _)| counts(entry)).count();
            list.entries = shown.into_iter().flatten().collect();
        }
        fitted
    }
}
