//! `memwit context --explain` for people: each line with its reason.

use memwit::Briefing;
use memwit::types::BriefingItem;

fn describe(item: &BriefingItem) -> String {
    let mut labels = vec![item.speaker.as_str(), &item.id];
    labels.extend(item.path.as_deref());
    format!(
        "- {}\n    {} ({})",
        item.text.replace('\n', "\n  "),
        item.why,
        labels.join(", ")
    )
}

pub fn explain(briefing: &Briefing) -> String {
    let mut lines = Vec::new();
    for section in briefing.items.chunk_by(|a, b| a.section == b.section) {
        lines.push(format!("## {}", section[0].section));
        lines.extend(section.iter().map(describe));
    }
    let left_out = briefing.left_out.as_deref().unwrap_or_default();
    if !left_out.is_empty() {
        lines.push("## Left out".to_owned());
        lines.extend(left_out.iter().map(describe));
    }
    lines.push(format!(
        "The briefing has {} of {} bytes, and leaves {} to `memwit recall`.",
        briefing.bytes,
        briefing.budget,
        super::count(briefing.omitted, "item")
    ));
    lines.join("\n")
}
