//! A short note in the frame, of as many whole lines as fit.

use memwit_types::Briefing;

use crate::base::markdown::bullet;
use crate::base::text::{CONTEXT_CLOSE, CONTEXT_OPEN, clean};

pub struct Note {
    budget: usize,
    /// The bytes reserved so far.
    bytes: usize,
    text: String,
    ids: Vec<String>,
    omitted: usize,
}

impl Note {
    pub fn new(budget: usize) -> Self {
        Self {
            budget,
            bytes: CONTEXT_OPEN.len() + CONTEXT_CLOSE.len() + 2,
            text: String::new(),
            ids: Vec::new(),
            omitted: 0,
        }
    }

    /// Adds a section of the items that fit. Each item is an ID and its wordings, the fullest first.
    /// They get their room in the order given, and are shown in the order of their `place`.
    pub fn section(&mut self, title: &str, items: Vec<Item>) {
        let title = format!("## {}\n", clean(title));
        let mut shown: Vec<(i64, String)> = Vec::new();
        for item in items {
            let title_bytes = if shown.is_empty() { title.len() } else { 0 };
            let mut lines = item.wordings.iter().map(|wording| bullet(&clean(wording)));
            match lines.find(|line| self.bytes + title_bytes + line.len() <= self.budget) {
                Some(line) => {
                    self.bytes += title_bytes + line.len();
                    self.ids.push(item.id);
                    shown.push((item.place, line));
                }
                None => self.omitted += 1,
            }
        }
        if !shown.is_empty() {
            shown.sort_by_key(|(place, _)| *place);
            self.text.push_str(&title);
            self.text.extend(shown.into_iter().map(|(_, line)| line));
        }
    }

    pub fn finish(self, maintain: bool) -> Briefing {
        let content = if self.text.is_empty() {
            String::new()
        } else {
            format!("{CONTEXT_OPEN}\n{}{CONTEXT_CLOSE}\n", self.text)
        };
        Briefing {
            bytes: content.len() as u32,
            content,
            budget: self.budget as u32,
            omitted: self.omitted as u32,
            maintain,
            ids: self.ids,
            ..Briefing::default()
        }
    }
}

pub struct Item {
    pub id: String,
    pub wordings: Vec<String>,
    pub place: i64,
}

impl Item {
    pub fn new(id: String, wording: String) -> Self {
        Self {
            id,
            wordings: vec![wording],
            place: 0,
        }
    }
}
