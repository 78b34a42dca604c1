//! What is particular to claude-memory-kit: its IDs, and its files of one fact each.

use super::intake::{Intake, Origin, Outcome};
use super::notes::front_matter;
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::markdown::{field, strip_marker};
use crate::base::time::Timestamp;

pub const RETIRED: &str = "it was forgotten or superseded in that tool";

/// Formats `P-7K2M9QXA` as a citation. The kit's alphabet also has a small `a`, which a citation
/// cannot hold, so such an ID stays as it is.
fn citation(id: &str) -> String {
    Id::try_from(format!("#{id}")).map_or_else(|_| id.to_owned(), |id| id.to_string())
}

/// The kit labels an item `- (P-7K2M9QXA) ...`. As a citation, the label survives into summaries.
pub fn with_citations(text: &str) -> String {
    let cite = |line: &str| {
        let (id, _) = strip_marker(line.trim_start())?
            .strip_prefix('(')?
            .split_once(')')?;
        Some(line.replacen(&format!("({id})"), &format!("({})", citation(id)), 1))
    };
    text.split_inclusive('\n')
        .map(|line| cite(line).unwrap_or_else(|| line.to_owned()))
        .collect()
}

/// A fact becomes one memory, with its title, its ID and its time. None if `text` is no fact.
pub fn take_fact(intake: &mut Intake, origin: &Origin, text: &str) -> Result<Option<Outcome>> {
    let (fields, end) = front_matter(text);
    let Some(id) = field(&fields, "id") else {
        return Ok(None);
    };
    if ["deleted_at", "superseded_by"]
        .iter()
        .any(|key| field(&fields, key).is_some())
    {
        return Ok(Some(Outcome::left(RETIRED)));
    }
    let title = field(&fields, "title").unwrap_or_default();
    let body = text[end..]
        .trim()
        .lines()
        .map(str::trim_end)
        .collect::<Vec<_>>()
        .join("\n");
    let words = if body.starts_with(&title) {
        body
    } else {
        format!("{title}\n\n{body}")
    };
    let at =
        field(&fields, "created_at").and_then(|at| Timestamp::parse(intake.ws.host(), &at).ok());
    let memory = format!("({}) {}", citation(&id), words.trim());
    let added = !words.is_empty()
        && intake.remember(&memory, Some(origin.tool), at.unwrap_or(origin.modified))?;
    Ok(Some(Outcome::of(
        words.len(),
        u64::from(added),
        &intake.ws.scope.log_file(),
    )))
}
