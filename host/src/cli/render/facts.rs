//! Facts and cards for people.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Listing {
    items: Vec<Listed>,
    cursor: Option<String>,
    total: u64,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
    text: String,
    at: String,
    /// A card has none.
    origin: Option<String>,
    folder: Option<String>,
    branch: Option<String>,
    pinned: bool,
    shared: bool,
    global: bool,
    tags: Vec<String>,
    #[serde(default)]
    triggers: Vec<String>,
    #[serde(default)]
    evidence: serde_json::Value,
    expires: Option<String>,
}

impl Listed {
    fn describe(&self) -> String {
        let Some(origin) = &self.origin else {
            return self.text.clone();
        };
        let mut labels = vec![origin.clone()];
        labels.push(match (self.global, self.shared) {
            (true, _) => "all projects".to_owned(),
            (_, true) => "shared".to_owned(),
            _ => "private".to_owned(),
        });
        labels.extend(self.pinned.then(|| "pinned".to_owned()));
        let count = self.evidence["count"].as_u64();
        labels.extend(count.map(|count| format!("{count} sessions")));
        labels.extend(self.triggers.iter().map(|it| format!("before `{it}`")));
        labels.extend(self.expires.iter().map(|end| format!("until {end:.10}")));
        labels.extend(self.tags.iter().map(|tag| format!("tag {tag}")));
        labels.extend(self.folder.iter().map(|folder| format!("in {folder}")));
        labels.extend(self.branch.iter().map(|branch| format!("on {branch}")));
        format!(
            "{}  {:.10}  {}\n  {}",
            self.id,
            self.at,
            labels.join(", "),
            self.text.replace('\n', "\n  ")
        )
    }
}

pub fn list(listing: &Listing) -> String {
    if listing.items.is_empty() {
        return "There is nothing to list.".to_owned();
    }
    let more = listing.cursor.iter().map(|cursor| {
        format!(
            "There is more, {} in all; add --cursor {cursor}.",
            listing.total
        )
    });
    listing
        .items
        .iter()
        .map(Listed::describe)
        .chain(more)
        .collect::<Vec<_>>()
        .join("\n")
}

#[derive(Deserialize)]
pub struct Pinned {
    ids: Vec<String>,
    pinned: bool,
}

pub fn pin(Pinned { ids, pinned }: &Pinned) -> String {
    format!(
        "{} {}.",
        if *pinned { "Pinned" } else { "Unpinned" },
        ids.join(", ")
    )
}

#[derive(Deserialize)]
pub struct Restored {
    ids: Vec<String>,
}

pub fn restore(Restored { ids }: &Restored) -> String {
    format!("Restored {}.", ids.join(", "))
}

/// This is one version of a fact.
#[derive(Deserialize)]
pub struct Version {
    id: String,
    text: String,
    at: String,
    origin: Option<String>,
    quote: Option<String>,
    session: Option<String>,
    state: String,
}

/// Gives the lines of a fact's history, or none if there is no more to it than its text.
pub fn history(versions: &[Version]) -> Vec<String> {
    if versions
        .iter()
        .all(|only| only.state == "current" && only.session.is_none())
    {
        return Vec::new();
    }
    let mut lines = vec!["History:".to_owned()];
    for Version {
        id,
        text,
        at,
        origin,
        quote,
        session,
        state,
    } in versions
    {
        let origin = origin.iter().map(|origin| format!(", {origin}"));
        let from: String = origin
            .chain(session.iter().map(|session| format!(", session {session}")))
            .collect();
        lines.push(format!("  {id}  {at:.10}  {state}{from}\n    {text}"));
        lines.extend(
            quote
                .iter()
                .filter(|quote| *quote != text)
                .map(|quote| format!("    From \"{quote}\"")),
        );
    }
    lines
}

#[derive(Deserialize)]
pub struct Card {
    began: String,
    ended: String,
    branch: Option<String>,
    person: Option<String>,
    title: Option<String>,
    asked: Option<String>,
    outcome: Option<String>,
    decisions: Vec<String>,
    commits: Vec<String>,
    files: Vec<String>,
    open: Vec<String>,
}

impl Card {
    pub fn lines(&self) -> Vec<String> {
        let parts = [
            ("Branch", self.branch.as_slice()),
            ("Person", self.person.as_slice()),
            ("Title", self.title.as_slice()),
            ("Asked", self.asked.as_slice()),
            ("Ended with", self.outcome.as_slice()),
            ("Noted", &self.decisions),
            ("Commits", &self.commits),
            ("Files", &self.files),
            ("Open then", &self.open),
        ];
        let told = parts.iter().filter_map(|(label, items)| match items {
            [] => None,
            [only] => Some(format!("{label}: {only}")),
            _ => Some(format!("{label}:\n  {}", items.join("\n  "))),
        });
        [format!("From {} to {}", self.began, self.ended)]
            .into_iter()
            .chain(told)
            .collect()
    }
}
