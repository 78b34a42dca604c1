//! The files that are searched.

use std::cell::OnceCell;
use std::ops::Range;

use chrono::{NaiveDate, NaiveTime};
use xxhash_rust::xxh3::xxh3_64;

use super::header::Stamp;
use crate::compaction::{self, Compaction};
use crate::host::Entry;
use crate::items::{self, Role};
use crate::log::Log;
use crate::names::Name;
use crate::search::record::Record;
use crate::time::Instant;
use crate::workspace::Scope;
use crate::{Result, Workspace, ledger, limits};

pub const DAY_MS: i64 = 86_400_000;

pub struct Source {
    pub entry: Entry,
    pub role: Role,
    pub scope: Scope,
    /// Its items' numbers in the index.
    pub items: Range<u32>,
    /// The sum of its items' lengths.
    pub words: u64,
    pub(super) lineage: OnceCell<u64>,
    period: OnceCell<(i64, i64)>,
}

pub(super) fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

pub(super) fn list(ws: &Workspace, scope: &Scope) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    let mut summary = None;
    for entry in scope.memory_files(ws)? {
        let Some(role) = Role::of(&entry.path).filter(|_| entry.size > 0) else { continue };
        if role == Role::Compaction {
            if summary.is_none() {
                let latest = compaction::latest(ws, &Log::of(ws, scope.clone())?)?.compaction;
                summary = Some(latest.map(|latest| Compaction::path(scope, latest.through_seq)));
            }
            if summary.as_ref().and_then(Option::as_ref) != Some(&entry.path) {
                continue;
            }
        }
        let limit = if is_ledger(role) { limits::LEDGER_BYTES } else { limits::FILE_BYTES };
        if let Err(error) = limits::check(&entry.path, entry.size, limit) {
            ws.warn(format!("a file was not searched: {error}"));
            continue;
        }
        let scope = scope.clone();
        let lineage = OnceCell::new();
        let period = OnceCell::new();
        sources.push(Source { entry, role, scope, items: 0..0, words: 0, lineage, period });
    }
    Ok(sources)
}

fn is_ledger(role: Role) -> bool {
    matches!(role, Role::Session | Role::Log)
}

impl Source {
    pub fn is_ledger(&self) -> bool {
        is_ledger(self.role)
    }

    pub(super) fn stamp(&self, ws: &Workspace) -> Stamp {
        let lineage = *self.lineage.get_or_init(|| hash(&ledger::lineage(ws, &self.entry)));
        Stamp { path: hash(&self.entry.path), lineage, version: hash(&self.entry.version) }
    }

    /// Whether the file still begins with the bytes that it had when it was listed.
    pub(super) fn still_stands(&self, ws: &Workspace) -> bool {
        let stands =
            |now: Entry| now == self.entry || hash(&ledger::lineage(ws, &now)) == self.stamp(ws).lineage;
        ws.stat(&self.entry.path).ok().flatten().is_some_and(stands)
    }

    /// A version can miss an edit that follows another within one tick of the file system's clock.
    pub(super) fn is_settled(&self, ws: &Workspace) -> bool {
        const SMALL: u64 = 16 << 10;
        const COARSEST_TICK_MS: u64 = 2000;
        self.entry.size >= SMALL || ws.host().now().abs_diff(self.entry.modified) >= COARSEST_TICK_MS
    }

    pub fn session(&self) -> Option<Name> {
        self.entry
            .file_name()
            .strip_suffix(".jsonl")
            .filter(|_| self.role == Role::Session)
            .map(Name::from_stem)
    }

    pub fn agent(&self) -> Option<Name> {
        self.entry
            .file_name()
            .strip_suffix("_agent.md")
            .filter(|_| self.role == Role::Agent)
            .map(Name::from_stem)
    }

    /// The first and last millisecond at which its undated items can have been written: the day or the
    /// time in its name, or else its last change.
    pub fn period(&self, ws: &Workspace) -> (i64, i64) {
        *self.period.get_or_init(|| {
            let name = self.entry.file_name().trim_start_matches(|c: char| !c.is_ascii_digit());
            let formats = ["%Y-%m-%d", "%Y%m%d"];
            let dated = formats.iter().find_map(|format| NaiveDate::parse_and_remainder(name, format).ok());
            let Some((date, rest)) = dated.filter(|_| name.starts_with("20") && self.role != Role::Agent)
            else {
                return (self.entry.modified, self.entry.modified);
            };
            let time = NaiveTime::parse_and_remainder(rest, "_%H%M%S").ok().map(|(time, _)| time);
            let start =
                Instant::from_local(ws.host(), date.and_time(time.unwrap_or(NaiveTime::MIN))).millis();
            (start, if time.is_some() { start } else { start + DAY_MS - 1 })
        })
    }

    /// The items of a file that is not a ledger.
    pub(super) fn records(&self, ws: &Workspace) -> Result<impl Iterator<Item = Record>> {
        let file = ws.read_text(&self.entry.path)?;
        let (items, at) = if self.role == Role::Compaction {
            let found = serde_json::from_slice::<Compaction>(file.text().as_bytes()).ok();
            let (summary, at) = found.map(|found| (found.summary, found.created_at)).unzip();
            (items::of_markdown(self.role, &summary.unwrap_or_default()), at)
        } else {
            (items::of_markdown(self.role, file.text()), None)
        };
        Ok(items.into_iter().map(move |item| {
            let mut record = Record::of_item(self.role, item);
            record.at = at;
            record.agent = self.agent().map(|name| name.to_string());
            record
        }))
    }
}
