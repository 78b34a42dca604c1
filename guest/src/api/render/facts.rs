//! Facts: a page of them, and what became of a new one.

use memwit_types::{LearnAction, Learned, Listed, Listing, Remembered};

use super::{Render, count, date};

impl Render for Listing {
    fn render(&self) -> String {
        if self.items.is_empty() {
            return "There is nothing to list.".to_owned();
        }
        let mut lines: Vec<String> = self.items.iter().map(entry).collect();
        if let Some(cursor) = &self.cursor {
            let total = self.total;
            lines.push(format!(
                "There is more, {total} in all; go on from the cursor {cursor}."
            ));
        }
        lines.join("\n")
    }
}

fn entry(item: &Listed) -> String {
    // A card has no origin, and is one line.
    let Some(origin) = item.origin else {
        return item.text.clone();
    };
    let readers = match (item.global, item.shared) {
        (true, _) => "all projects",
        (_, true) => "shared",
        _ => "private",
    };
    let mut labels = vec![origin.to_string(), readers.to_owned()];
    if item.pinned {
        labels.push("pinned".to_owned());
    }
    labels.extend(
        item.evidence
            .iter()
            .map(|it| count(it.count as usize, "session")),
    );
    labels.extend(item.triggers.iter().map(|it| format!("before `{it}`")));
    labels.extend(
        item.expires
            .iter()
            .map(|end| format!("until {}", date(end))),
    );
    labels.extend(item.tags.iter().map(|tag| format!("tag {tag}")));
    labels.extend(item.folder.iter().map(|folder| format!("in {folder}")));
    labels.extend(item.branch.iter().map(|branch| format!("on {branch}")));
    format!(
        "{}  {}  {}\n  {}",
        item.id,
        date(&item.at),
        labels.join(", "),
        item.text.replace('\n', "\n  ")
    )
}

impl Render for Remembered {
    fn render(&self) -> String {
        if self.added {
            format!("Remembered as {}.", self.id)
        } else {
            format!("Already remembered as {}.", self.id)
        }
    }
}

impl Render for Learned {
    fn render(&self) -> String {
        let (Some(id), Some(section), Some(path)) = (&self.id, &self.section, &self.path) else {
            return "Skipped: agent memory is off in config.toml.".to_owned();
        };
        let done = match self.action {
            LearnAction::Moved => {
                format!("Already known: moved {id} to the top of {section} in {path}.")
            }
            _ => format!("Added {id} to {section} in {path}."),
        };
        if self.evicted.is_empty() {
            return done;
        }
        let moved = count(self.evicted.len(), "older item");
        format!("{done}\nMoved {moved} to the log to make room.")
    }
}
