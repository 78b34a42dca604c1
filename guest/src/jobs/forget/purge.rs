//! Erases an item's text from every file of a scope. This is the one rewrite of append-only files,
//! and it keeps their number of lines, which is what watermarks count.

use std::ops::Range;

use serde_json::{Value, json};

use super::locate::Located;
use crate::base::error::Result;
use crate::base::json::to_json;
use crate::base::limits;
use crate::base::text::{UNMARKED_CUT_CHARS, decode, normalise};
use crate::memory::event::EventKind;
use crate::memory::log::{Log, Op};
use crate::memory::retired::Forgotten;
use crate::storage::layout::{FileKind, Folder};
use crate::storage::workspace::{TextFile, Transaction, Workspace};

const ERASED: &str = "[purged]";

/// `edited` holds the markdown files that the item's own lines have left, and gains all other files
/// that change.
pub(super) fn erase(
    ws: &Workspace,
    item: &Located,
    log: Log,
    edited: &mut Vec<TextFile>,
    change: &mut Transaction,
) -> Result<()> {
    for cache in ws.list(&ws.scope.folder(Folder::Cache), true)? {
        change.remove(&cache.path);
    }
    let mut paths: Vec<String> = ws
        .memory_files(&ws.scope)?
        .into_iter()
        .map(|entry| entry.path)
        .collect();
    paths.extend(
        ws.list(&ws.scope.folder(Folder::SetAside), true)?
            .into_iter()
            .map(|entry| entry.path),
    );
    // A compaction that covered the item may have it in other words.
    let first_seq = log
        .file
        .find(item.id.as_str())?
        .iter()
        .map(|line| line.seq)
        .min();
    let tombstones = log.into_lines()?;
    let log_paths = ws.scope.log_files();
    paths.retain(|path| !log_paths.contains(path));
    // The log goes last: while it has the text, a purge can be asked for again.
    for path in paths.iter().chain(&log_paths) {
        let earlier = edited
            .iter()
            .position(|file| file.path == *path)
            .map(|place| edited.remove(place));
        let mut changed = earlier.is_some();
        let mut file = earlier.map_or_else(|| ws.read_text_up_to(path, limits::JSONL_BYTES), Ok)?;
        match FileKind::of(path) {
            Some(FileKind::Rollup) => {
                let json = serde_json::from_str::<Value>(file.text()).unwrap_or_default();
                let covered_it =
                    first_seq.is_some_and(|seq| json["through_seq"].as_u64() >= Some(seq));
                if covered_it || holds(ws, item, json["summary"].as_str().unwrap_or(file.text())) {
                    change.remove(path);
                }
                continue;
            }
            Some(kind @ (FileKind::Session | FileKind::Commits | FileKind::Log)) => {
                changed |= erase_in_lines(ws, item, kind, &mut file)
            }
            _ => {
                let escaped = to_json(&item.text);
                for text in [&item.text, &escaped[1..escaped.len() - 1]] {
                    for range in occurrences(file.text(), text).into_iter().rev() {
                        file.splice(range, ERASED);
                        changed = true;
                    }
                }
            }
        }
        if let Some((_, tombstone)) = tombstones.iter().find(|(log, _)| log == path)
            && !tombstone.is_empty()
        {
            let end = file.text().len();
            file.insert_lines(end, decode(tombstone).text());
            changed = true;
        }
        if changed {
            change.save(&file)?;
            edited.push(file);
        }
    }
    crate::memory::backlog::Backlog::note_rewrites(
        ws,
        &Vec::from_iter(edited.iter().map(|file| &*file.path)),
        change,
    )
}

fn holds(ws: &Workspace, item: &Located, summary: &str) -> bool {
    let forgotten = Forgotten::only(ws.scope.clone(), item.id.clone(), &item.text, None);
    let restates = |text: &String| forgotten.filter(FileKind::Rollup, text).as_ref() != Some(text);
    !occurrences(summary, &item.text).is_empty()
        || crate::memory::item::of_markdown(FileKind::Rollup, summary)
            .iter()
            .any(|item| restates(&item.text))
}

fn erase_in_lines(ws: &Workspace, item: &Located, kind: FileKind, file: &mut TextFile) -> bool {
    let mut text = String::with_capacity(file.text().len());
    let mut changed = false;
    for line in file.text().split_inclusive('\n') {
        let body = line.trim_end_matches(['\r', '\n']);
        let erased = match serde_json::from_str::<Value>(body) {
            Ok(record) => erase_in_record(ws, item, kind, record).map(|record| to_json(&record)),
            Err(_) => erase_in(body, &item.text),
        };
        changed |= erased.is_some();
        text.extend([erased.as_deref().unwrap_or(body), "\n"]);
    }
    if changed {
        let all = 0..file.text().len();
        file.splice(all, &text);
    }
    changed
}

/// Gives the record without the text; None if it never had it.
fn erase_in_record(
    ws: &Workspace,
    item: &Located,
    kind: FileKind,
    mut record: Value,
) -> Option<Value> {
    let fields = record.as_object_mut()?;
    let text = fields
        .get("text")
        .and_then(Value::as_str)
        .filter(|text| !text.is_empty());
    let has_its_id =
        kind == FileKind::Log && fields.get("id").and_then(Value::as_str) == Some(item.id.as_str());
    if text.is_some_and(|text| {
        has_its_id || ws.scope.id(text) == item.id || normalise(text) == normalise(&item.text)
    }) {
        fields.retain(|key, _| matches!(&**key, "seq" | "id" | "at" | "replaces"));
        let (key, value) = if kind == FileKind::Log {
            ("op", json!(Op::Forget))
        } else {
            ("kind", json!(EventKind::Purged))
        };
        fields.extend([(key.into(), value), ("text".into(), "".into())]);
        return Some(record);
    }
    let mut changed = false;
    for key in ["text", "detail", "source", "ref", "quote"] {
        if let Some(erased) = fields
            .get(key)
            .and_then(Value::as_str)
            .and_then(|text| erase_in(text, &item.text))
        {
            fields.insert(key.into(), erased.into());
            changed = true;
        }
    }
    changed.then_some(record)
}

fn erase_in(text: &str, unwanted: &str) -> Option<String> {
    let found = occurrences(text, unwanted);
    let mut text = (!found.is_empty()).then(|| text.to_owned())?;
    found
        .into_iter()
        .rev()
        .for_each(|range| text.replace_range(range, ERASED));
    Some(text)
}

/// Gives where `text` has the words of `unwanted`, however they are spaced or wrapped. A snapshot
/// cuts long items, so a long enough beginning counts too.
fn occurrences(text: &str, unwanted: &str) -> Vec<Range<usize>> {
    let unwanted = unwanted.trim_end_matches(['.', '!']);
    let words: Vec<&str> = unwanted.split_whitespace().collect();
    let (Some(first), mut found) = (words.first(), Vec::<Range<usize>>::new()) else {
        return Vec::new();
    };
    for (start, _) in text.match_indices(first) {
        if found.last().is_some_and(|last| start < last.end)
            || text[..start].ends_with(|c: char| c.is_ascii_alphanumeric())
        {
            continue;
        }
        let mut rest = &text[start..];
        let mut matched = 0;
        while let Some(after) = words
            .get(matched)
            .and_then(|word| rest.trim_start().strip_prefix(word))
        {
            rest = after;
            matched += 1;
        }
        let end = text.len() - rest.len();
        let whole =
            matched == words.len() && !rest.starts_with(|c: char| c.is_ascii_alphanumeric());
        let is_cut = || {
            rest.split('\n')
                .next()
                .is_some_and(|line| !line.trim().contains(' '))
        };
        if whole || (end - start >= UNMARKED_CUT_CHARS && is_cut()) {
            found.push(start..end);
        }
    }
    found
}
