//! Which session a snapshot or a summary was made from. Each names its own.

use std::ops::Range;

use super::summary;
use crate::base::name::{Name, session_name};
use crate::storage::layout::{FileKind, Scope};

pub fn session_of_snapshot(snapshot: &str) -> Option<Name> {
    let mut lines = snapshot.lines();
    let name = lines.find_map(|line| line.strip_prefix("Session: `")?.strip_suffix('`'))?;
    Some(session_name(name))
}

/// Splits a snapshot or a day's summaries into parts, each with the file that it was made from.
pub fn parts(scope: &Scope, kind: FileKind, text: &str) -> Vec<(Range<usize>, String)> {
    let file_of = |session: Option<Name>| {
        session.map_or_else(|| scope.scratch(), |session| scope.session_file(&session))
    };
    match kind {
        FileKind::Summary => summary::sources(text)
            .into_iter()
            .map(|(range, session)| (range, file_of(session)))
            .collect(),
        FileKind::Snapshot => session_of_snapshot(text)
            .map(|session| (0..text.len(), file_of(Some(session))))
            .into_iter()
            .collect(),
        _ => Vec::new(),
    }
}
