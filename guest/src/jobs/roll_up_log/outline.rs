//! The rolling summary as headings and items, within its size.

use crate::base::markdown::{bullet, inline};
use crate::base::text::{normalise, one_line, shorten_at_word};
use crate::memory::log::LogLine;
use crate::summarise::model::reply::{Section, sections};

/// A memory is shortened to this where it is taken over word for word.
const COPIED_CHARS: usize = 240;

#[derive(Clone, Debug, Default)]
pub struct Outline(Vec<Section>);

pub(super) fn source_of(memory: &LogLine) -> &str {
    memory.source.as_deref().unwrap_or("global")
}

pub(super) fn copy_of(memory: &LogLine) -> String {
    shorten_at_word(&one_line(&memory.text), COPIED_CHARS)
}

impl Outline {
    /// A stored summary. Prose that a person or another tool wrote in it counts as items.
    pub fn parse(summary: &str) -> Self {
        let as_items = |section: Section| Section {
            items: [section.prose, section.items].concat(),
            prose: Vec::new(),
            heading: section.heading,
        };
        Self(sections(summary).into_iter().map(as_items).collect())
    }

    /// Yields each item with its heading.
    pub fn items(&self) -> impl Iterator<Item = (Option<&str>, &String)> {
        self.0.iter().flat_map(|section| {
            section
                .items
                .iter()
                .map(|item| (section.heading.as_deref(), item))
        })
    }

    pub fn items_mut(&mut self) -> Vec<&mut String> {
        self.0
            .iter_mut()
            .flat_map(|section| &mut section.items)
            .collect()
    }

    pub fn add(&mut self, heading: Option<&str>, item: String) {
        if item.is_empty()
            || self
                .items()
                .any(|(_, other)| normalise(other) == normalise(&item))
        {
            return;
        }
        let place = self
            .0
            .iter()
            .position(|section| section.heading.as_deref() == heading)
            .unwrap_or_else(|| {
                let place = if heading.is_none() { 0 } else { self.0.len() };
                self.0.insert(
                    place,
                    Section {
                        heading: heading.map(str::to_owned),
                        ..Section::default()
                    },
                );
                place
            });
        self.0[place].items.push(item);
    }

    pub fn render(&self) -> String {
        let render = |section: &Section| {
            let heading = section
                .heading
                .as_ref()
                .map(|heading| format!("## {}\n", inline(&shorten_at_word(heading, 80))));
            heading.unwrap_or_default()
                + &section
                    .items
                    .iter()
                    .map(|item| bullet(item))
                    .collect::<String>()
        };
        self.0
            .iter()
            .filter(|section| !section.items.is_empty())
            .map(render)
            .collect::<Vec<_>>()
            .join("\n")
            .trim_end()
            .to_owned()
    }

    /// Takes items from the largest section until the rest fits: its oldest, or else its last.
    pub fn fit(&mut self, bytes: usize, oldest_first: bool) {
        let size = |section: &Section| {
            section
                .items
                .iter()
                .map(|item| item.len() + 3)
                .sum::<usize>()
        };
        loop {
            let mut excess = self.render().len().saturating_sub(bytes);
            if excess == 0 {
                return;
            }
            while let Some(largest) = self
                .0
                .iter_mut()
                .max_by_key(|section| size(section))
                .filter(|section| excess > 0 && size(section) > 0)
            {
                let gone = largest.items.remove(if oldest_first {
                    0
                } else {
                    largest.items.len() - 1
                });
                // An emptied section takes its heading along, so the size is worked out again.
                excess = if largest.items.is_empty() {
                    0
                } else {
                    excess.saturating_sub(gone.len() + 3)
                };
            }
        }
    }

    /// With no model, adds `memories` word for word under their sources. The oldest items make
    /// room, unless the summary is a model's work, which would be lost for good.
    pub fn extend(&mut self, memories: &[LogLine], bytes: usize, keep_earlier: bool) {
        let mut room = if keep_earlier {
            bytes.saturating_sub(self.render().len())
        } else {
            bytes
        };
        let fits = |memory: &&LogLine| {
            let cost = copy_of(memory).len()
                + 4
                + if keep_earlier {
                    source_of(memory).len() + 6
                } else {
                    0
                };
            room.checked_sub(cost).map(|left| room = left).is_some()
        };
        let newest: Vec<&LogLine> = memories.iter().rev().filter(fits).collect();
        for memory in newest.into_iter().rev() {
            self.add(Some(source_of(memory)), copy_of(memory));
        }
        self.fit(bytes, !keep_earlier);
    }
}
