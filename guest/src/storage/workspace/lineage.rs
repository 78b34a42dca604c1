//! Telling memwit's own appends from every other change to a file.
//!
//! A file's *lineage* stays the same for as long as memwit alone appends to it. A cache that notes
//! the lineage and size of its source need only read the bytes after that size while it holds.

use serde::{Deserialize, Serialize};

use super::Workspace;
use crate::base::host::{FileInfo, Written};
use crate::base::json::to_json;
use crate::storage::layout::cache_path;

/// Size from which a file's lineage is tracked. A smaller file is cheaper to read again than to
/// track.
const TRACKED_FROM: u64 = 16 << 10;

#[derive(Serialize, Deserialize)]
struct Stamp {
    lineage: String,
    version: String,
}

fn lineage_at(ws: &Workspace, path: &str, version: &str) -> String {
    let stamp = ws
        .read_cache::<Stamp>(&cache_path(path, "stamp"))
        .filter(|stamp| stamp.version == version);
    stamp.map_or_else(|| version.to_owned(), |stamp| stamp.lineage)
}

fn is_tracked(entry: &FileInfo) -> bool {
    entry.size >= TRACKED_FROM && entry.path.ends_with(".jsonl")
}

pub fn lineage(ws: &Workspace, entry: &FileInfo) -> String {
    if is_tracked(entry) {
        lineage_at(ws, &entry.path, &entry.version)
    } else {
        entry.version.clone()
    }
}

pub fn note_append(ws: &Workspace, Written { before, after }: &Written) {
    if let Some(before) = before.as_ref().filter(|_| is_tracked(after)) {
        let stamp = Stamp {
            lineage: lineage_at(ws, &after.path, before),
            version: after.version.clone(),
        };
        ws.put_cache(
            &cache_path(&after.path, "stamp"),
            to_json(&stamp).as_bytes(),
        );
    }
}
