//! The one check that all text passes on its way into a file that git has.

use super::{Origin, Provenance};
use crate::base::path::relative_path;
use crate::base::text::{holds_secret, quote};
use crate::storage::workspace::Workspace;

/// Longest item that may be shared. A longer one is a passage of a session, which nobody has read
/// for what else it gives away.
const FACT_CHARS: usize = 1_000;

/// Returns the reason, if any, why a fact must not leave this machine, or would mean nothing
/// elsewhere. `labels` are whatever else its line holds.
pub fn objection<'t>(
    ws: &Workspace,
    text: &'t str,
    provenance: &'t Provenance,
    labels: impl Iterator<Item = &'t String>,
) -> Option<String> {
    let Provenance {
        folder,
        branch,
        tags,
        triggers,
        ..
    } = provenance;
    // A person who is writing a fact down has no session in mind.
    let is_being_written =
        provenance.origin == Some(Origin::Stated) && provenance.session.is_none();
    let labels = labels
        .chain(folder)
        .chain(branch)
        .chain(tags)
        .chain(triggers);
    let texts: Vec<&str> = labels.map(String::as_str).chain([text]).collect();
    if texts
        .iter()
        .any(|text| holds_secret(text) || text.contains("[REDACTED"))
    {
        Some("it has a secret in it, or the mask of one".to_owned())
    } else if let Some(path) = texts.iter().find_map(|text| local_path(ws, text)) {
        Some(format!(
            "{} is a home path, or another that only this machine has",
            quote(path)
        ))
    } else if text.chars().nth(FACT_CHARS).is_some() {
        Some(format!("it has more than {FACT_CHARS} characters"))
    } else if !is_being_written && provenance.fact_scope().leaves_unclear(text) {
        Some(format!(
            "{} makes no sense without its session",
            quote(text)
        ))
    } else {
        None
    }
}

/// Finds the first path in `text` that lies in somebody's home folder or in this checkout.
fn local_path<'t>(ws: &Workspace, text: &'t str) -> Option<&'t str> {
    let is_local = |word: &&str| {
        let path = word.trim_start_matches("file://").replace('\\', "/");
        let is_on_drive = path.get(1..3) == Some(":/");
        let is_absolute = path.starts_with('/') || is_on_drive;
        let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        let holds_homes = |part: &str| {
            matches!(part, "home" | "Users") || (is_on_drive && part.eq_ignore_ascii_case("users"))
        };
        let is_under_home =
            parts.windows(2).any(|pair| holds_homes(pair[0])) || parts.first() == Some(&"root");
        let root = ws.options.project_root.as_deref();
        let is_in_checkout = relative_path(&path, root) != relative_path(&path, None);
        let is_tilde = path
            .strip_prefix('~')
            .and_then(|rest| rest.split_once('/'))
            .is_some_and(|(user, _)| !user.starts_with(|c: char| c.is_ascii_digit()));
        is_tilde || (is_absolute && (is_under_home || is_in_checkout))
    };
    text.split(|c: char| c.is_whitespace() || "\"'`()[]<>=,;".contains(c))
        // A path can follow a host or a key, and a drive's letter is a part of it.
        .flat_map(|word| {
            [word].into_iter().chain(
                word.split(':')
                    .skip(1)
                    .filter(|rest| !rest.starts_with("//")),
            )
        })
        .find(is_local)
}
