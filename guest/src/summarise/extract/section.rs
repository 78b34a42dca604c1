//! Choosing a section's items from more than it can hold.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::base::id::citations;
use crate::base::text::significant_words;

/// From this rank up, an entry was recorded on purpose: it leaves only when the bytes run out.
pub const EXPLICIT: u8 = 10;

#[derive(Default)]
pub struct Section {
    entries: Vec<Option<Entry>>,
    /// Where each entry that a later event may replace or close is.
    keyed: BTreeMap<String, usize>,
    /// Where the entries are of which only the last few are kept.
    recent: Vec<usize>,
}

struct Entry {
    rank: u8,
    turn: usize,
    /// They stay or go together.
    items: Vec<String>,
}

impl Section {
    pub fn add(&mut self, rank: u8, turn: usize, items: Vec<String>) {
        self.entries.push(Some(Entry { rank, turn, items }));
    }

    /// Adds an entry in place of the last one with this key.
    pub fn set(&mut self, key: String, rank: u8, turn: usize, items: Vec<String>) {
        self.close(&key);
        self.keyed.insert(key, self.entries.len());
        self.add(rank, turn, items);
    }

    /// Adds an entry, and keeps only the last `most` that were added this way.
    pub fn add_recent(&mut self, most: usize, rank: u8, turn: usize, item: String) {
        self.recent.push(self.entries.len());
        if self.recent.len() > most {
            self.entries[self.recent.remove(0)] = None;
        }
        self.add(rank, turn, vec![item]);
    }

    pub fn close(&mut self, key: &str) {
        if let Some(place) = self.keyed.remove(key) {
            self.entries[place] = None;
        }
    }

    /// Takes out the recent entries from before `turn` that are overruled, unless they are explicit.
    pub fn retire(&mut self, turn: usize, is_overruled: impl Fn(&str) -> bool) {
        const RECENT: usize = 50;
        for entry in self.entries.iter_mut().rev().take(RECENT) {
            entry.take_if(|entry| {
                entry.rank < EXPLICIT && entry.turn < turn && is_overruled(&entry.items.join(" "))
            });
        }
    }

    /// The explicit entries by rank, then the best `room` items of the rest, latest turn first. An entry
    /// that only repeats the words of another, or of those `told` elsewhere, is left out.
    pub fn choose(self, mut room: usize, told: &mut Vec<BTreeSet<String>>) -> Vec<String> {
        let mut entries: Vec<(usize, Entry)> = self.entries.into_iter().flatten().enumerate().collect();
        entries.sort_by_key(|(place, entry)| {
            (
                Reverse((entry.rank, entry.turn)),
                if entry.rank >= EXPLICIT { usize::MAX - place } else { *place },
            )
        });
        let mut seen = BTreeSet::new();
        entries.retain(|(_, entry)| {
            let text = entry.items.join(" ");
            let is_kept_anyway = entry.rank >= EXPLICIT || !citations(&text).is_empty();
            if !(is_kept_anyway || entry.items.len() <= room) || !seen.insert(text.to_lowercase()) {
                return false;
            }
            let words = significant_words(text.strip_prefix(super::ASKED).unwrap_or(&text));
            if !is_kept_anyway && words.len() >= 3 && told.iter().any(|other| words.is_subset(other)) {
                return false;
            }
            room -= if is_kept_anyway { 0 } else { entry.items.len() };
            if told.len() < 200 {
                told.push(words);
            }
            true
        });
        let explicit = entries.partition_point(|(_, entry)| entry.rank >= EXPLICIT);
        entries[explicit..].sort_by_key(|(place, entry)| (Reverse(entry.turn), *place));
        entries.into_iter().flat_map(|(_, entry)| entry.items).collect()
    }
}
