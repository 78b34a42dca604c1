//! The compaction files, and which of them still describes the log.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::advice::COMPACT;
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::text::clean;
use crate::base::time::Timestamp;
use crate::memory::log::{Log, LogLine, Op, Side, Standing};
use crate::memory::summary::EXTRACTIVE;
use crate::storage::layout::{Folder, Scope};
use crate::storage::workspace::Workspace;

/// The contents of `log/compaction_<through_seq>.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rollup {
    pub through_seq: u64,
    pub summary: String,
    pub created_at: Timestamp,
    /// Number of memories that this rollup added to the one before.
    pub memories_count: u64,
    pub previous_compaction_seq: Option<u64>,
    /// A digest of the live memories through `through_seq`. A file of tycode's has none, and is
    /// trusted for as long as the log has only grown.
    pub covers: Option<String>,
    pub model_id: Option<String>,
}

impl Rollup {
    pub fn is_extracted(&self) -> bool {
        self.model_id.as_deref() == Some(EXTRACTIVE)
    }

    pub fn to_file(&self) -> String {
        serde_json::to_string_pretty(self).expect("it has string keys") + "\n"
    }
}

/// A live memory: its `seq`, where its line is, and its part of a digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Live {
    pub seq: u64,
    pub side: Side,
    pub offset: u64,
    pub hash: u64,
}

pub fn hash(id: &Id) -> u64 {
    xxh3_64(id.as_str().as_bytes())
}

/// Lists every live memory once, in order of `seq`.
pub fn live(log: &Log) -> Result<Vec<Live>> {
    let mut standings = BTreeMap::<&Id, Option<u64>>::new();
    for id in &log.file.state().retired {
        standings.insert(
            id,
            if let Standing::Live(entry) = log.standing(id)? {
                Some(entry.seq)
            } else {
                None
            },
        );
    }
    let mut live = Vec::new();
    log.file.each(|entry, offset| {
        if entry.op == Op::Add
            && standings
                .get(&entry.id)
                .is_none_or(|seq| *seq == Some(entry.seq))
        {
            live.push(Live {
                seq: entry.seq,
                side: entry.side,
                offset,
                hash: hash(&entry.id),
            });
        }
        Ok(true)
    })?;
    live.sort_by_key(|memory| (memory.hash, memory.seq, memory.offset));
    live.dedup_by_key(|memory| memory.hash);
    live.sort();
    Ok(live)
}

pub fn through(live: &[Live], seq: u64) -> &[Live] {
    &live[..live.partition_point(|memory| memory.seq <= seq)]
}

/// Hashes a set of live memories. The hash is a sum, so that the order of lines, which a merge
/// decides, does not count.
pub fn digest(live: &[Live]) -> String {
    format!(
        "{}-{:016x}",
        live.len(),
        live.iter()
            .fold(0u64, |sum, memory| sum.wrapping_add(memory.hash))
    )
}

/// Computes the `covers` of a compaction through `through_seq`, going by the committed log.
pub fn covers(log: &Log, through_seq: u64) -> Result<String> {
    Ok(digest(through(&live(log)?, through_seq)))
}

#[derive(Debug, Default)]
pub struct Latest {
    /// The highest-numbered rollup that still holds, with its summary cleaned.
    pub compaction: Option<Rollup>,
    /// Number of live memories after that rollup.
    pub pending: u64,
}

pub fn latest(ws: &Workspace, log: &Log) -> Result<Latest> {
    let (through_seq, pending) = reach(ws, log)?;
    let compaction = through_seq.map(|number| read(ws, &log.scope, number));
    Ok(Latest {
        compaction: compaction.transpose()?.flatten(),
        pending,
    })
}

/// Returns the `through_seq` of the [`latest`] compaction, and how many live memories follow it.
pub fn reach(ws: &Workspace, log: &Log) -> Result<(Option<u64>, u64)> {
    let mut files: Vec<(u64, String)> = Vec::new();
    for entry in ws.list(&log.scope.folder(Folder::Log), false)? {
        files.extend(
            log.scope
                .rollup_number(&entry.path)
                .map(|number| (number, entry.version)),
        );
    }
    files.sort_by(|a, b| b.cmp(a));
    let lines = log.file.end().line;
    let last_seq = log.file.state().last_seq;
    files.retain(|(number, _)| *number <= last_seq);
    if files.is_empty() && log.file.state().revision == 0 {
        return Ok((None, log.file.state().additions));
    }
    let key = format!("{:x}", xxh3_64(format!("{files:?}").as_bytes()));
    let (found, pending, lines_then, damaged) = log.cached("latest", &key, || {
        let live = live(log)?;
        let mut damaged = Vec::new();
        for &(number, _) in &files {
            let Some(compaction) = read(ws, &log.scope, number)? else {
                damaged.push(number);
                continue;
            };
            let covered = through(&live, number);
            if compaction
                .covers
                .map_or(log.file.state().revision == 0, |covers| {
                    covers == digest(covered)
                })
            {
                return Ok((
                    Some(number),
                    (live.len() - covered.len()) as u64,
                    lines,
                    damaged,
                ));
            }
        }
        Ok((None, live.len() as u64, lines, damaged))
    })?;
    for number in damaged {
        ws.warn(format!(
            "{} is damaged, so the summary before it is used; {COMPACT} makes it anew",
            log.scope.rollup(number)
        ));
    }
    Ok((found, pending + lines.saturating_sub(lines_then)))
}

/// Reads a rollup, or returns `None` if it is damaged.
pub fn read(ws: &Workspace, scope: &Scope, through_seq: u64) -> Result<Option<Rollup>> {
    let file = ws.read_text(&scope.rollup(through_seq))?;
    let compaction = serde_json::from_slice::<Rollup>(file.text().as_bytes()).ok();
    let sound = compaction.filter(|compaction| {
        compaction.through_seq == through_seq && !compaction.summary.trim().is_empty()
    });
    Ok(sound.map(|compaction| Rollup {
        summary: clean(&compaction.summary),
        ..compaction
    }))
}

/// Reads a live memory's line. Returns `None` if a purge or a person has rewritten the log since it
/// was opened.
pub fn line_of(log: &Log, memory: &Live) -> Result<Option<LogLine>> {
    let entry = log
        .file
        .line_at(memory.side, memory.offset)?
        .filter(|entry| entry.seq == memory.seq);
    // Cleaned again, since a person or a merge may have written the line.
    Ok(entry.map(|entry| LogLine {
        text: clean(&entry.text),
        ..entry
    }))
}
