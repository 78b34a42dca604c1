//! The edits to files of JSON. An append-only file keeps its number of lines, which is what
//! watermarks count.

use std::collections::BTreeMap;

use memwit_types::Touch;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::eraser::{ERASED, Left, Said};
use super::origin::{Loss, Source, words_of_event};
use super::plan::{Losses, Plan};
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::json::to_json;
use crate::memory::event::{Event, EventKind};
use crate::memory::item;
use crate::memory::log::{LogLine, Op};
use crate::memory::retired::copies;
use crate::storage::layout::FileKind;
use crate::storage::workspace::TextFile;

/// The fields that describe a line and hold nobody's words.
const STRUCTURE: [&str; 7] = ["at", "id", "kind", "lesson", "op", "origin", "replaces"];

/// Rewrites each line with `edit`, which gets its number and text. Returns whether any changed.
fn edit_lines(file: &mut TextFile, mut edit: impl FnMut(u64, &str) -> Option<String>) -> bool {
    let mut text = String::with_capacity(file.text().len());
    let mut has_changed = false;
    for (line, number) in file.text().lines().zip(1..) {
        let edited = edit(number, line);
        has_changed |= edited.is_some();
        text.extend([edited.as_deref().unwrap_or(line), "\n"]);
    }
    if has_changed {
        let all = 0..file.text().len();
        file.splice(all, &text);
    }
    has_changed
}

/// Reduces a line to the fields in `kept`, an empty text, and a field `key` that marks it as
/// emptied.
fn emptied(record: &Value, kept: &[&str], key: &str, mark: Value) -> String {
    let mut fields: Map<String, Value> = record.as_object().cloned().unwrap_or_default();
    fields.retain(|key, _| kept.contains(&key.as_str()));
    fields.extend([(key.into(), mark), ("text".into(), "".into())]);
    to_json(&fields)
}

impl Plan<'_> {
    /// Erases in every string of a record, and returns whether any changed.
    fn erase_within(&self, record: &mut Value, said: Said) -> bool {
        match record {
            Value::String(text) => {
                let erased = self.eraser.erased(text, said);
                erased.map(|erased| *text = erased).is_some()
            }
            Value::Array(values) => values
                .iter_mut()
                .fold(false, |any, value| self.erase_within(value, said) | any),
            Value::Object(fields) => fields
                .iter_mut()
                .filter(|(key, _)| !STRUCTURE.contains(&key.as_str()))
                .fold(false, |any, (_, value)| {
                    self.erase_within(value, said) | any
                }),
            _ => false,
        }
    }

    /// A caller's own ID of an event may hold the value too.
    fn erase_in_id(&self, record: &mut Value) -> bool {
        let id = record["id"].as_str().unwrap_or_default();
        let places = self.eraser.value_in(id);
        if places.is_empty() {
            return false;
        }
        record["id"] = copies::replaced(id, places, ERASED).into();
        true
    }

    /// Erases in a line that is no record of a known kind, such as a torn one.
    fn erase_in_line(&mut self, path: &str, number: u64, line: &str) -> Option<String> {
        if !self.selection.purges {
            return None;
        }
        let erased = match serde_json::from_str::<Value>(line) {
            Ok(mut record @ (Value::Object(_) | Value::Array(_))) => self
                .erase_within(&mut record, Said::default())
                .then(|| to_json(&record)),
            _ => self.eraser.erased_as_json(line),
        };
        erased.inspect(|_| self.note(Touch::Edited, path, number, ""))
    }

    /// Goes through the events of the session whose file is `session`, or through the commits.
    pub(super) fn events(
        &mut self,
        kind: FileKind,
        session: &str,
        file: &mut TextFile,
        losses: &mut Losses,
    ) -> bool {
        let path = file.path.clone();
        let purges = self.selection.purges;
        let goes_whole = self.selection.sessions.contains(session);
        let before = (goes_whole && !purges).then(|| file.clone());
        let mut loss = Loss::default();
        let mut kept = Vec::new();
        let has_changed = edit_lines(file, |number, line| {
            let mut record = serde_json::from_str::<Value>(line).unwrap_or_default();
            let Ok(event) = Event::deserialize(&record) else {
                return if goes_whole && !line.is_empty() {
                    Some(String::new())
                } else {
                    self.erase_in_line(&path, number, line)
                };
            };
            if event.kind == EventKind::Purged {
                return self.erase_in_id(&mut record).then(|| to_json(&record));
            }
            // A model's recap may hold what the session loses, in other words.
            if event.kind == EventKind::Recap && !loss.before.is_empty() {
                return Some(emptied(&record, &["at"], "kind", json!(EventKind::Purged)));
            }
            let said = Said {
                path: session,
                kind: &event.kind.to_string(),
                at: Some(event.at),
            };
            let left = if goes_whole {
                Left::Nothing
            } else {
                self.eraser.left_of(kind, &event.text, said)
            };
            let has_new_id = self.erase_in_id(&mut record);
            let is_erased = has_new_id
                | (purges && left != Left::Nothing && self.erase_within(&mut record, said));
            if left == Left::All && !is_erased {
                self.note_if_alike(&path, number, &event.text);
                kept.push((event.text, event.detail));
                return None;
            }
            if purges || goes_whole {
                self.withheld.event(&self.ws.scope, session, &event);
            } else {
                self.withheld.session(session);
            }
            self.latest = self.latest.max(event.at);
            self.spread += usize::from(!goes_whole);
            loss.before
                .extend(words_of_event(&event.text, event.detail.as_deref()));
            loss.agents.extend(event.agent);
            let text = match left {
                Left::Nothing if purges || goes_whole => {
                    self.note(Touch::Removed, &path, number, &event.text);
                    return Some(emptied(
                        &record,
                        &["at", "id", "parent"],
                        "kind",
                        json!(EventKind::Purged),
                    ));
                }
                Left::Nothing => {
                    self.note(Touch::Hidden, &path, number, &event.text);
                    return None;
                }
                Left::Part(text) => text,
                Left::All => event.text.clone(),
            };
            self.note(Touch::Edited, &path, number, &event.text);
            kept.push((text, record["detail"].as_str().map(str::to_owned)));
            is_erased.then(|| to_json(&record))
        });
        if !loss.before.is_empty() {
            let words = kept
                .iter()
                .flat_map(|(text, detail)| words_of_event(text, detail.as_deref()));
            loss.after = words.collect();
            losses.insert(session.to_owned(), loss);
        }
        self.set_aside.extend(before.filter(|_| has_changed));
        has_changed
    }

    pub(super) fn log(&mut self, file: &mut TextFile) -> Result<bool> {
        let path = file.path.clone();
        let is_in_git = self.ws.is_in_git(&path)?;
        let renamed = self.renamed();
        Ok(edit_lines(file, |number, line| {
            let mut record = serde_json::from_str::<Value>(line).unwrap_or_default();
            let Ok(entry) = LogLine::deserialize(&record) else {
                return self.erase_in_line(&path, number, line);
            };
            let item = self.selection.items.get(&entry.id);
            let is_taken =
                !entry.text.is_empty() && item.is_some_and(|item| item.covers(Some(entry.at)));
            if !self.selection.purges {
                if is_taken && entry.op == Op::Add && entry.pinned.is_none() {
                    self.note(Touch::Hidden, &path, number, &entry.text);
                }
                return None;
            }
            let said = Said {
                at: Some(entry.at),
                ..Said::default()
            };
            let edited = if is_taken
                || self.eraser.left_of(FileKind::Log, &entry.text, said) == Left::Nothing
            {
                self.note(Touch::Removed, &path, number, &entry.text);
                // A tombstone's source says how much went with it.
                let source = if entry.op == Op::Forget { "source" } else { "" };
                emptied(
                    &record,
                    &["seq", "id", "at", "replaces", "lesson", source],
                    "op",
                    json!(Op::Forget),
                )
            } else if self.erase_in_fact(&entry, &mut record, said, &renamed) {
                self.note(Touch::Edited, &path, number, &entry.text);
                self.spread += 1;
                if is_in_git && renamed.contains_key(&entry.id) {
                    self.outdated.insert(entry.id.clone());
                }
                if is_in_git && let Ok(edited) = LogLine::deserialize(&record) {
                    self.reworded.push((entry.clone(), edited));
                }
                to_json(&record)
            } else {
                if entry.op == Op::Add {
                    self.note_if_alike(&path, number, &entry.text);
                }
                return None;
            };
            self.first_seq = Some(self.first_seq.map_or(entry.seq, |seq| seq.min(entry.seq)));
            Some(edited)
        }))
    }

    /// Computes the new ID of each fact that loses the literal value. Its old ID was made from the
    /// value, and a tombstone for that ID is how a teammate or a later merge learns of the purge.
    fn renamed(&self) -> BTreeMap<Id, Id> {
        let rename = |line: &LogLine| {
            let places = self.eraser.value_in(&line.text);
            let text =
                (!places.is_empty()).then(|| copies::replaced(&line.text, places, ERASED))?;
            Some((line.id.clone(), self.ws.scope.id(&text)))
        };
        self.selection
            .lines
            .values()
            .flatten()
            .filter_map(rename)
            .collect()
    }

    /// Edits a line of the log that stays, and returns whether it changed.
    fn erase_in_fact(
        &self,
        entry: &LogLine,
        record: &mut Value,
        said: Said,
        renamed: &BTreeMap<Id, Id>,
    ) -> bool {
        let mut has_changed = self.erase_within(record, said);
        let quotes_erased_words = |own: Source| {
            let shares_words = |other: &Source| {
                let wordings = [&own, other].map(|source| copies::wording(&source.words));
                wordings[0].contains(&wordings[1]) || wordings[1].contains(&wordings[0])
            };
            let sources = self.selection.sources.iter();
            sources
                .filter(|other| other.at == own.at && other.path == own.path)
                .any(shares_words)
        };
        if entry.provenance.quote.is_some()
            && (self
                .selection
                .quoting
                .contains(&(entry.id.clone(), entry.at))
                || Source::of(&self.ws.scope, entry).is_some_and(quotes_erased_words))
            && let Some(fields) = record.as_object_mut()
        {
            fields.retain(|key, _| key != "quote" && key != "session");
            has_changed = true;
        }
        for (key, id) in [
            ("id", Some(&entry.id)),
            ("replaces", entry.replaces.as_ref()),
        ] {
            if let Some(new) = id
                .and_then(|id| renamed.get(id))
                .filter(|_| key != "id" || has_changed)
            {
                record[key] = json!(new);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Removes a compaction that has the text, or that covered it and so may have it in other words.
    pub(super) fn rollup(&mut self, file: &TextFile) -> bool {
        let json = serde_json::from_str::<Value>(file.text()).unwrap_or_default();
        let summary = json["summary"].as_str().unwrap_or(file.text());
        let covered_it = self
            .first_seq
            .is_some_and(|seq| json["through_seq"].as_u64() >= Some(seq));
        let changes = |item: &item::Item| {
            self.eraser
                .left_of(FileKind::Rollup, &item.text, Said::default())
                != Left::All
        };
        if covered_it
            || self.eraser.erased(summary, Said::default()).is_some()
            || item::of_markdown(FileKind::Rollup, summary)
                .iter()
                .any(changes)
        {
            self.note(Touch::Removed, &file.path, 0, "");
            self.removed.push(file.path.clone());
        }
        false
    }

    /// Erases in a file that holds no items, such as one of state.
    pub(super) fn other(&mut self, file: &mut TextFile) -> bool {
        let path = file.path.clone();
        edit_lines(file, |number, line| self.erase_in_line(&path, number, line))
    }
}
