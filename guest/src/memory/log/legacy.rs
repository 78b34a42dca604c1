//! What the lines of memwit 1.0 and 1.1 leave unsaid.

use xxhash_rust::xxh3::xxh3_64;

use crate::memory::fact::{AGENT_SOURCE, Origin, rules, typed};

/// Returns the origin of a line that names none, going by its `source`. memwit 1.0 guessed loosely,
/// so one of its guesses is a fact only if the strict rule would make it too.
pub fn implied_origin(source: Option<&str>, text: &str) -> Option<Origin> {
    match source.unwrap_or_default() {
        "user" => (!rules(&typed(text), false).is_empty()).then_some(Origin::Inferred),
        "decision" if text.starts_with("Approved: ") => None,
        "learning" => Some(Origin::Agent),
        "claude-memory-agent"
        | "openclaw"
        | "claude-mpm"
        | "claude-memory-kit"
        | "tycode"
        | "claude-code" => Some(Origin::Imported),
        source if source.starts_with(AGENT_SOURCE) => Some(Origin::Agent),
        _ => Some(Origin::Stated),
    }
}

/// Says whether a shared line from before the record of own lines is this clone's: `by` is the mark
/// that memwit 1.1 gave those, or nobody else can have written it.
pub fn was_own(by: Option<&str>, clone_id: Option<&str>, has_remote: bool) -> bool {
    let mark = clone_id.map(|clone| format!("{:08x}", xxh3_64(clone.as_bytes()) as u32));
    !has_remote || (mark.is_some() && by == mark.as_deref())
}
