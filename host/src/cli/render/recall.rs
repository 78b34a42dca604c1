//! `memwit recall` and `memwit show` for people.

use serde::Deserialize;

use super::facts;

#[derive(Deserialize)]
pub struct Found {
    hits: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    id: String,
    text: String,
    at: String,
    path: String,
    line: Option<u64>,
    kind: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
}

#[derive(Deserialize)]
struct Commit {
    author: Option<String>,
    files: Vec<String>,
    more_files: u64,
}

#[derive(Deserialize)]
pub struct Shown {
    #[serde(flatten)]
    item: Item,
    before: Vec<String>,
    after: Vec<String>,
    also_in: Vec<String>,
    #[serde(default)]
    history: Vec<facts::Version>,
    card: Option<facts::Card>,
    commit: Option<Commit>,
}

impl Item {
    /// Gives the ID, the date and where the item lives.
    fn heading(&self) -> String {
        if let (Some("commit"), Some(hash)) = (self.kind.as_deref(), &self.reference) {
            return format!("{}  {:.10}  commit {hash:.7}", self.id, self.at);
        }
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}  {:.10}  {}{line}", self.id, self.at, self.path)
    }
}

pub fn hits(found: &Found) -> String {
    hits_within(found, usize::MAX)
}

/// Lists the hits, with at most `bytes` of each one's text.
pub fn hits_within(found: &Found, bytes: usize) -> String {
    if found.hits.is_empty() {
        return "Nothing found.".to_owned();
    }
    let describe = |hit: &Item| {
        let (text, rest) = hit.text.split_at(hit.text.floor_char_boundary(bytes));
        format!(
            "{}\n{}{}",
            hit.heading(),
            marked(" ", text),
            if rest.is_empty() { "" } else { "..." }
        )
    };
    found
        .hits
        .iter()
        .map(describe)
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn item(shown: &Shown) -> String {
    let mut lines = vec![shown.item.heading()];
    if let Some(card) = &shown.card {
        return [lines, card.lines()].concat().join("\n");
    }
    lines.extend(shown.before.iter().map(|text| marked(" ", text)));
    lines.push(marked(">", &shown.item.text));
    lines.extend(shown.after.iter().map(|text| marked(" ", text)));
    lines.extend(shown.also_in.iter().map(|path| format!("Also in {path}")));
    if let Some(commit) = &shown.commit {
        lines.extend(
            commit
                .author
                .iter()
                .map(|author| format!("Author: {author}")),
        );
        lines.extend((!commit.files.is_empty()).then(|| "Files:".to_owned()));
        lines.extend(commit.files.iter().map(|file| format!("  {file}")));
        lines.extend((commit.more_files > 0).then(|| format!("  and {} more", commit.more_files)));
    }
    lines.extend(facts::history(&shown.history));
    lines.join("\n")
}

fn marked(mark: &str, text: &str) -> String {
    format!("{mark} {}", text.replace('\n', &format!("\n{mark} ")))
}
