//! Search hits, and one item in full.

use super::Render;
use crate::memory::commit;
use crate::recall::search::{Found, Place};
use crate::recall::show::{FullCard, FullCommit, Opened, State, Version};

impl Render for Found {
    fn render(&self) -> String {
        hits_within(self, usize::MAX)
    }
}

/// Lists the hits, with at most `bytes` of each one's text.
pub fn hits_within(found: &Found, bytes: usize) -> String {
    if found.hits.is_empty() {
        return "Nothing found.".to_owned();
    }
    let mut lines = Vec::new();
    for hit in &found.hits {
        let (text, rest) = hit.text.split_at(hit.text.floor_char_boundary(bytes));
        let cut = if rest.is_empty() { "" } else { "..." };
        lines.push(heading(&hit.id, &hit.place));
        lines.push(marked(' ', text) + cut);
        if let Some(it) = &hit.explanation {
            let every = if it.has_every_word {
                ", and it has every word"
            } else {
                ""
            };
            lines.push(format!(
                "  = (words {:.2} + session {:.2} + date {:.2}) x {:.2}{every}",
                it.words, it.session, it.date, it.weight
            ));
        }
    }
    lines.join("\n")
}

impl Render for Opened {
    fn render(&self) -> String {
        let item = &self.item;
        let mut lines = vec![heading(&item.id, &item.place)];
        if let Some(card) = &self.card {
            lines.extend(card_lines(card));
            return lines.join("\n");
        }
        lines.extend(item.before.iter().map(|text| marked(' ', text)));
        lines.push(marked('>', &item.text));
        lines.extend(item.after.iter().map(|text| marked(' ', text)));
        lines.extend(item.also_in.iter().map(|path| format!("Also in {path}")));
        lines.extend(self.commit.iter().flat_map(commit_lines));
        lines.extend(history_lines(&self.history));
        lines.join("\n")
    }
}

/// Gives the ID, the date, where the item lives and who spoke.
fn heading(id: &str, place: &Place) -> String {
    let date = place.at.date();
    let speaker = place
        .speaker
        .map(|it| format!("  {it}"))
        .unwrap_or_default();
    match (&place.reference, place.line) {
        (Some(hash), _) if place.kind == commit::KIND => format!("{id}  {date}  commit {hash:.7}"),
        (_, Some(line)) => format!("{id}  {date}  {}:{line}{speaker}", place.path),
        (_, None) => format!("{id}  {date}  {}", place.path),
    }
}

fn marked(mark: char, text: &str) -> String {
    format!("{mark} {}", text.replace('\n', &format!("\n{mark} ")))
}

fn card_lines(card: &FullCard) -> Vec<String> {
    let mut lines = vec![format!("From {} to {}", card.began, card.ended)];
    for (label, items) in [
        ("Branch", card.branch.as_slice()),
        ("Person", card.person.as_slice()),
        ("Title", card.title.as_slice()),
        ("Asked", card.asked.as_slice()),
        ("Ended with", card.outcome.as_slice()),
        ("Noted", &card.decisions),
        ("Commits", &card.commits),
        ("Files", &card.files),
        ("Open then", &card.open),
    ] {
        match items {
            [] => {}
            [only] => lines.push(format!("{label}: {only}")),
            _ => lines.push(format!("{label}:\n  {}", items.join("\n  "))),
        }
    }
    lines
}

fn commit_lines(commit: &FullCommit) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(author) = &commit.author {
        lines.push(format!("Author: {author}"));
    }
    if !commit.files.is_empty() {
        lines.push(format!("Files:\n  {}", commit.files.join("\n  ")));
    }
    if commit.more_files > 0 {
        lines.push(format!("  and {} more", commit.more_files));
    }
    lines
}

/// Gives no line if there is no more to a fact than its text.
fn history_lines(versions: &[Version]) -> Vec<String> {
    let is_plain = |only: &Version| only.state == State::Current && only.session.is_none();
    if versions.iter().all(is_plain) {
        return Vec::new();
    }
    let mut lines = vec!["History:".to_owned()];
    for version in versions {
        let mut labels = vec![version.state.to_string()];
        labels.extend(version.origin.map(|origin| origin.to_string()));
        labels.extend(version.session.iter().map(|name| format!("session {name}")));
        let (id, date) = (&version.id, version.at.date());
        lines.push(format!("  {id}  {date}  {}", labels.join(", ")));
        lines.push(format!("    {}", version.text));
        if let Some(quote) = version.quote.as_ref().filter(|it| **it != version.text) {
            lines.push(format!("    From \"{quote}\""));
        }
    }
    lines
}
