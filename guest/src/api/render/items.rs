//! Search hits, and one item in full.

use memwit_types::{Card, CommitCard, Found, Hit, Item, Version, VersionState};

use super::{Render, date};
use crate::memory::commit;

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
        lines.push(heading(hit));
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

impl Render for Item {
    fn render(&self) -> String {
        let mut lines = vec![heading(&Hit {
            id: self.id.clone(),
            path: self.path.clone(),
            line: self.line,
            at: self.at.clone(),
            reference: self.reference.clone(),
            kind: self.kind.clone(),
            speaker: self.speaker,
            ..Hit::default()
        })];
        if let Some(card) = &self.card {
            lines.extend(card_lines(card));
            return lines.join("\n");
        }
        lines.extend(self.before.iter().map(|text| marked(' ', text)));
        lines.push(marked('>', &self.text));
        lines.extend(self.after.iter().map(|text| marked(' ', text)));
        lines.extend(self.also_in.iter().map(|path| format!("Also in {path}")));
        lines.extend(self.commit.iter().flat_map(commit_lines));
        lines.extend(history_lines(&self.history));
        lines.join("\n")
    }
}

/// Formats the ID, the date, where the item lives and who spoke.
fn heading(hit: &Hit) -> String {
    let (id, date) = (&hit.id, date(&hit.at));
    let speaker = hit.speaker.map(|it| format!("  {it}")).unwrap_or_default();
    match (&hit.reference, hit.line) {
        (Some(hash), _) if hit.kind == commit::KIND => format!("{id}  {date}  commit {hash:.7}"),
        (_, Some(line)) => format!("{id}  {date}  {}:{line}{speaker}", hit.path),
        (_, None) => format!("{id}  {date}  {}", hit.path),
    }
}

fn marked(mark: char, text: &str) -> String {
    format!("{mark} {}", text.replace('\n', &format!("\n{mark} ")))
}

fn card_lines(card: &Card) -> Vec<String> {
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

fn commit_lines(commit: &CommitCard) -> Vec<String> {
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

/// Formats a fact's history; empty if there is no more to the fact than its text.
fn history_lines(versions: &[Version]) -> Vec<String> {
    let is_plain = |only: &Version| only.state == VersionState::Current && only.session.is_none();
    if versions.iter().all(is_plain) {
        return Vec::new();
    }
    let mut lines = vec!["History:".to_owned()];
    for version in versions {
        let mut labels = vec![version.state.to_string()];
        labels.extend(version.origin.map(|origin| origin.to_string()));
        labels.extend(version.session.iter().map(|name| format!("session {name}")));
        let (id, date) = (&version.id, date(&version.at));
        lines.push(format!("  {id}  {date}  {}", labels.join(", ")));
        lines.push(format!("    {}", version.text));
        if let Some(quote) = version.quote.as_ref().filter(|it| **it != version.text) {
            lines.push(format!("    From \"{quote}\""));
        }
    }
    lines
}
