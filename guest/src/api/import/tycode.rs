//! tycode's log and its summaries.

use std::collections::BTreeSet;

use serde_json::Value;

use super::intake::{Intake, Origin, Outcome};
use super::notes;
use super::notes::storable;
use crate::base::error::{Error, Result};
use crate::base::id::Id;
use crate::base::text::admit;
use crate::base::time::Timestamp;
use crate::jobs::roll_up_log;
use crate::jobs::roll_up_log::{Adoption, Foreign};
use crate::memory::item;
use crate::memory::log::Standing;
use crate::storage::input;
use crate::storage::input::Fields;
use crate::storage::layout::{FileKind, Folder};
use crate::storage::workspace::Workspace;

/// The file for a summary that the workspace's own has no room for.
const SUMMARY_NOTES: &str = "tycode-summary.md";

/// One of tycode's memories, with its number there.
pub struct Taken {
    seq: u64,
    id: Id,
    added: bool,
}

fn json(text: &str) -> Result<Value> {
    crate::base::json::parse(text.trim_end_matches('\x1a')).map_err(|error| {
        Error::input(format!(
            "it is not valid JSON ({error}); mend it and import again"
        ))
    })
}

fn fields(value: Value) -> Result<Fields> {
    match value {
        Value::Object(object) => Ok(Fields::new(object)),
        _ => Err(Error::input("it is not a JSON object")),
    }
}

/// Reads `created_at`, falling back on the file's time.
fn created(ws: &Workspace, fields: &mut Fields, origin: &Origin, what: &str) -> Timestamp {
    let at = fields.instant(ws, "created_at").inspect_err(|error| {
        ws.warn(format!(
            "tycode's {what} has its file's time, since {error}"
        ));
    });
    at.ok().flatten().unwrap_or(origin.modified)
}

/// Adds the memories of `memories_log.json` in the order of their numbers.
pub fn take_log(intake: &mut Intake, origin: &Origin, text: &str) -> Result<(Outcome, Vec<Taken>)> {
    let ws = intake.ws;
    let list = match if text.trim().is_empty() {
        Value::Array(Vec::new())
    } else {
        json(text)?
    } {
        Value::Object(object) => object
            .into_iter()
            .find(|(key, _)| key.trim().eq_ignore_ascii_case("memories"))
            .map(|(_, list)| list),
        list => Some(list),
    };
    let Some(Value::Array(list)) = list else {
        return Err(Error::input("it has no list of \"memories\""));
    };
    let mut memories = Vec::new();
    for (place, value) in (1u64..).zip(list) {
        let read = |mut fields: Fields| {
            if !fields.has("content") {
                return Err(fields.missing("content"));
            }
            let seq = fields.whole_number("seq")?.unwrap_or(place);
            let text = admit(&fields.raw("content")?.unwrap_or_default());
            let source = input::label("\"source\"", fields.raw("source")?.as_deref())?;
            Ok((
                seq,
                text,
                source,
                created(ws, &mut fields, origin, &format!("memory {seq}")),
            ))
        };
        match fields(value).and_then(read) {
            Ok(memory) => memories.push(memory),
            Err(error) => ws.warn(format!(
                "memory {place} of tycode's log was not imported: {error}"
            )),
        }
    }
    memories.retain(|(_, text, ..)| !text.is_empty());
    memories.sort_by_key(|(seq, ..)| *seq);
    let mut taken = Vec::new();
    for (seq, text, source, at) in memories {
        taken.push(Taken {
            seq,
            id: ws.scope.id(&text),
            added: intake.remember(&text, source.as_deref(), at)?,
        });
    }
    let added = taken.iter().filter(|memory| memory.added).count() as u64;
    Ok((Outcome::of(taken.len(), added, &ws.scope.log_file()), taken))
}

/// A parsed `compaction_<seq>.json`.
pub struct Summary {
    through_seq: u64,
    text: String,
    created_at: Timestamp,
}

impl Summary {
    pub fn read(ws: &Workspace, origin: &Origin, text: &str, through_seq: u64) -> Result<Self> {
        let mut fields = fields(json(text)?)?;
        let text = fields
            .raw("summary")?
            .ok_or_else(|| fields.missing("summary"))?;
        let created_at = created(ws, &mut fields, origin, &format!("summary {through_seq}"));
        Ok(Self {
            through_seq,
            text: storable(&text),
            created_at,
        })
    }

    /// Adopts this as the summary of the same memories here, which the log has committed. One that
    /// is not `latest` serves only to fall back on, and is not worth merging.
    pub fn take(
        &self,
        intake: &mut Intake,
        origin: &Origin,
        memories: &[Taken],
        latest: bool,
    ) -> Result<Outcome> {
        let ws = intake.ws;
        let covered =
            &memories[..memories.partition_point(|memory| memory.seq <= self.through_seq)];
        let all = item::of_markdown(FileKind::Rollup, &self.text);
        let receipt = format!("tycode {}", self.through_seq);
        if all.is_empty()
            || (intake.receipts.has(&receipt, &self.text)
                && !covered.iter().any(|memory| memory.added))
        {
            return Ok(Outcome::of(all.len(), 0, ""));
        }
        let mut through_seq = None;
        for memory in covered {
            match intake.log.standing(&memory.id)? {
                Standing::Live(entry) => through_seq = through_seq.max(Some(entry.seq)),
                Standing::Retired { .. } => {
                    return Ok(Outcome::left("it sums up a memory that was forgotten"));
                }
                Standing::Unknown => {}
            }
        }
        let kept = intake
            .fresh(FileKind::Rollup, "", &all, &BTreeSet::new())
            .items;
        let foreign = through_seq
            .filter(|_| !kept.is_empty())
            .map(|through_seq| Foreign {
                through_seq,
                summary: super::merge::with_only(&self.text, &all, &kept)
                    .trim()
                    .to_owned(),
                created_at: self.created_at,
                memories: covered.iter().map(|memory| memory.id.clone()).collect(),
            });
        let outcome = match foreign
            .map(|foreign| roll_up_log::adopt(ws, &intake.log, foreign))
            .transpose()?
        {
            Some(Adoption::Merged(_) | Adoption::NoRoom) | None if !latest => {
                Outcome::left(SUPERSEDED)
            }
            Some(Adoption::Covered) => {
                Outcome::left("the summary here covers its memories already")
            }
            Some(Adoption::Alone(compaction) | Adoption::Merged(compaction)) => {
                let path = ws.scope.rollup(compaction.through_seq);
                let mut change = ws.transaction();
                change.put(&path, compaction.to_file());
                change.commit()?;
                Outcome::of(all.len(), kept.len() as u64, &path)
            }
            Some(Adoption::NoRoom) | None => notes::take(
                intake,
                origin,
                &self.text,
                &ws.scope.file_in(Folder::Notes, SUMMARY_NOTES),
            )?,
        };
        intake.receipts.add(&receipt, &self.text);
        Ok(outcome)
    }
}

pub const SUPERSEDED: &str = "a later summary takes its place";
