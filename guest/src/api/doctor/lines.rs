//! Damage in the JSON-lines files.

use serde_json::{Map, Value};

use super::{CONFLICT, Doctor, keep_copy, keeps_both};
use crate::api::doctor::{NOT_UTF8, ProblemKind, converted, converts};
use crate::base::advice::DOCTOR_FIX;
use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::json::{cause_of, to_json};
use crate::base::markdown::is_conflict_marker;
use crate::base::text::decode;
use crate::memory::event::{Event, EventKind};
use crate::memory::log;
use crate::storage::jsonl;
use crate::storage::jsonl::Position;
use crate::storage::layout::FileKind;

/// One file's bad lines beyond these are repaired all the same, but not listed.
const LISTED: usize = 20;

fn fault(kind: Option<FileKind>, line: &str) -> Option<serde_json::Error> {
    match kind {
        _ if line.trim().is_empty() => None,
        Some(FileKind::Log) => serde_json::from_slice::<log::LogLine>(line.as_bytes()).err(),
        Some(_) => serde_json::from_slice::<Event>(line.as_bytes()).err(),
        None => serde_json::from_str::<Map<String, Value>>(line).err(),
    }
}

impl Doctor<'_> {
    pub(super) fn lines(&mut self, entry: &FileInfo) -> Result<()> {
        let ws = self.ws;
        let path = &*entry.path;
        let kind = FileKind::of(&entry.path);
        let mut problems = Vec::new();
        let mut in_conflict = false;
        jsonl::scan(ws, path, Position::default(), entry.size, |line| {
            let decoded = decode(line.bytes);
            let number = Some(line.end.line);
            if line.start.line == 0 && decoded.was_utf16 {
                problems.push(super::problem(
                    ProblemKind::BadLine,
                    path,
                    number,
                    "the file is UTF-16",
                    format!("{DOCTOR_FIX} saves it as UTF-8"),
                ));
                return Ok(false);
            }
            if is_conflict_marker(decoded.text(), &mut in_conflict) {
                problems.extend(decoded.text().starts_with('<').then(|| {
                    super::problem(
                        ProblemKind::MergeMarkers,
                        path,
                        number,
                        CONFLICT,
                        keeps_both(),
                    )
                }));
            } else if let Some(error) = fault(kind, decoded.text()) {
                let fix = format!(
                    "correct the line, or let {DOCTOR_FIX} take it out and keep a copy of the file"
                );
                problems.push(super::problem(
                    ProblemKind::BadLine,
                    path,
                    number,
                    cause_of(&error),
                    fix,
                ));
            } else if decoded.first_invalid_line().is_some() {
                problems.push(super::problem(
                    ProblemKind::BadEncoding,
                    path,
                    number,
                    NOT_UTF8,
                    converts(),
                ));
            }
            Ok(problems.len() < LISTED)
        })?;
        self.found(problems, |change| {
            let file = keep_copy(ws, path, change)?;
            let text = if file.was_utf16 {
                file.text().to_owned()
            } else {
                converted(ws, path)?
            };
            change.replace(
                &file,
                without_bad_lines(kind, text.trim_start_matches('\u{feff}')).into(),
            );
            crate::memory::backlog::Backlog::note_rewrites(ws, &[path], change)
        })
    }
}

/// A session keeps its number of lines and its first time, which is what its watermarks go by.
fn without_bad_lines(kind: Option<FileKind>, text: &str) -> String {
    let time_of = |line: &str| {
        serde_json::from_slice::<Event>(line.as_bytes())
            .ok()
            .map(|event| event.at)
    };
    let mut at = text
        .lines()
        .find_map(time_of)
        .filter(|_| kind == Some(FileKind::Session));
    let mut repaired = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if fault(kind, line).is_none() {
            at = at.and(time_of(line).or(at));
            repaired.extend([line.trim_end(), "\n"]);
        } else if let Some(at) = at.filter(|_| line.ends_with('\n')) {
            repaired.extend([&to_json(&Event::new(EventKind::Purged, "", at)), "\n"]);
        }
    }
    repaired
}
