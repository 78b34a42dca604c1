//! `memwit context --explain` for people: each line with its reason.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Explained {
    bytes: u64,
    budget: u64,
    omitted: u64,
    items: Vec<Item>,
    #[serde(default)]
    left_out: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    id: String,
    text: String,
    section: String,
    speaker: String,
    why: String,
    path: Option<String>,
}

impl Item {
    fn describe(&self) -> String {
        let mut labels = vec![self.speaker.as_str(), &self.id];
        labels.extend(self.path.as_deref());
        format!(
            "- {}\n    {} ({})",
            self.text.replace('\n', "\n  "),
            self.why,
            labels.join(", ")
        )
    }
}

pub fn explain(briefing: &Explained) -> String {
    let mut lines = Vec::new();
    for section in briefing.items.chunk_by(|a, b| a.section == b.section) {
        lines.push(format!("## {}", section[0].section));
        lines.extend(section.iter().map(Item::describe));
    }
    if !briefing.left_out.is_empty() {
        lines.push("## Left out".to_owned());
        lines.extend(briefing.left_out.iter().map(Item::describe));
    }
    lines.push(format!(
        "The briefing has {} of {} bytes, and leaves {} to `memwit recall`.",
        briefing.bytes,
        briefing.budget,
        super::count(briefing.omitted, "item")
    ));
    lines.join("\n")
}
