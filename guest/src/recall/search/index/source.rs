//! The files that are searched.

use std::cell::OnceCell;
use std::ops::Range;

use chrono::{NaiveDate, NaiveTime};
use xxhash_rust::xxh3::xxh3_64;

use super::header::Stamp;
use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::limits;
use crate::base::name::Name;
use crate::base::time::Timestamp;
use crate::memory::log::Log;
use crate::memory::rollup::Rollup;
use crate::memory::{item, rollup};
use crate::recall::search::record::Record;
use crate::storage::layout;
use crate::storage::layout::{FileKind, Folder, Scope};
use crate::storage::workspace::{Look, TextFile, Workspace, lineage};

pub const DAY_MS: i64 = 86_400_000;
/// Every value of [`Source::item_kind`].
pub const KINDS_OF_FILES: [&str; 6] = [
    "commit", "memory", "note", "learning", "snapshot", "summary",
];

pub struct Source {
    pub entry: FileInfo,
    pub kind: FileKind,
    pub scope: Scope,
    /// The numbers of the file's items in the index.
    pub items: Range<u32>,
    /// The sum of its items' lengths.
    pub words: u64,
    /// Whether the index covers the whole file.
    pub is_indexed: bool,
    pub(super) lineage: OnceCell<u64>,
    period: OnceCell<(i64, i64)>,
}

pub(super) fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// The folders that [`originals`] or else [`list`] looks into.
pub(super) fn folders(only_originals: bool) -> &'static [Folder] {
    if only_originals {
        &[Folder::Log, Folder::Notes, Folder::Sessions]
    } else {
        &Folder::OF_MEMORY
    }
}

pub(super) fn list(ws: &Workspace, scope: &Scope, look: Look) -> Result<Vec<Source>> {
    among(
        ws,
        scope,
        ws.memory_files_in(scope, folders(false), look)?,
        None,
    )
}

/// Lists the files that restate no others, but for the one at `except`.
pub(super) fn originals(
    ws: &Workspace,
    scope: &Scope,
    except: &str,
    look: Look,
) -> Result<Vec<Source>> {
    among(
        ws,
        scope,
        ws.memory_files_in(scope, folders(true), look)?,
        Some(except),
    )
}

fn among(
    ws: &Workspace,
    scope: &Scope,
    files: Vec<FileInfo>,
    originals_except: Option<&str>,
) -> Result<Vec<Source>> {
    let mut sources = Vec::with_capacity(files.len());
    let mut summary = None;
    for entry in files {
        let Some(kind) = FileKind::of(&entry.path).filter(|_| entry.size > 0) else {
            continue;
        };
        if originals_except.is_some_and(|except| kind.is_derived() || entry.path == except) {
            continue;
        }
        if kind == FileKind::Rollup {
            if summary.is_none() {
                let (latest, _) = rollup::reach(ws, &Log::of(ws, scope.clone())?)?;
                summary = Some(latest.map(|through_seq| scope.rollup(through_seq)));
            }
            if summary.as_ref().and_then(Option::as_ref) != Some(&entry.path) {
                continue;
            }
        }
        let limit = if is_jsonl(kind) {
            limits::JSONL_BYTES
        } else {
            limits::FILE_BYTES
        };
        if let Err(error) = limits::check(&entry.path, entry.size, limit) {
            ws.warn(format!("a file was not searched: {error}"));
            continue;
        }
        let scope = scope.clone();
        let lineage = OnceCell::new();
        let period = OnceCell::new();
        sources.push(Source {
            entry,
            kind,
            scope,
            items: 0..0,
            words: 0,
            is_indexed: true,
            lineage,
            period,
        });
    }
    Ok(sources)
}

fn is_jsonl(kind: FileKind) -> bool {
    matches!(kind, FileKind::Session | FileKind::Commits | FileKind::Log)
}

impl Source {
    pub fn is_jsonl(&self) -> bool {
        is_jsonl(self.kind)
    }

    /// The kind that the file's items have as hits; `None` for a session, whose events have their
    /// own.
    pub fn item_kind(&self) -> Option<&'static str> {
        Some(match self.kind {
            FileKind::Session => return None,
            FileKind::Commits => "commit",
            FileKind::Log => "memory",
            FileKind::Notes | FileKind::Scratch => "note",
            FileKind::Agent => "learning",
            FileKind::Snapshot => "snapshot",
            FileKind::Summary | FileKind::Rollup => "summary",
        })
    }

    pub(super) fn lineage(&self, ws: &Workspace) -> u64 {
        *self.lineage.get_or_init(|| hash(&lineage(ws, &self.entry)))
    }

    pub(super) fn stamp(&self, ws: &Workspace) -> Stamp {
        Stamp {
            path: hash(&self.entry.path),
            lineage: self.lineage(ws),
            version: hash(&self.entry.version),
        }
    }

    /// Whether the file still begins with the bytes that it had when it was listed.
    pub fn still_stands(&self, ws: &Workspace) -> bool {
        let stands =
            |now: FileInfo| now == self.entry || hash(&lineage(ws, &now)) == self.stamp(ws).lineage;
        ws.stat(&self.entry.path).ok().flatten().is_some_and(stands)
    }

    /// A version can miss an edit that follows another within one tick of the file system's clock.
    pub(super) fn is_settled(&self, ws: &Workspace) -> bool {
        const SMALL: u64 = 16 << 10;
        const COARSEST_TICK_MS: u64 = 2000;
        self.entry.size >= SMALL
            || ws.host().now().abs_diff(self.entry.modified) >= COARSEST_TICK_MS
    }

    pub fn session(&self) -> Option<Name> {
        layout::session_stem(&self.entry.path)
            .filter(|_| self.kind == FileKind::Session)
            .map(Name::from_stem)
    }

    pub fn agent(&self) -> Option<Name> {
        layout::agent_of(self.entry.file_name()).filter(|_| self.kind == FileKind::Agent)
    }

    /// Returns the first and last millisecond at which the file's undated items can have been
    /// written: the day or the time in its name, or else its last change.
    pub fn period(&self, ws: &Workspace) -> (i64, i64) {
        *self.period.get_or_init(|| {
            let name = self
                .entry
                .file_name()
                .trim_start_matches(|c: char| !c.is_ascii_digit());
            let formats = ["%Y-%m-%d", "%Y%m%d"];
            let dated = formats
                .iter()
                .find_map(|format| NaiveDate::parse_and_remainder(name, format).ok());
            let Some((date, rest)) =
                dated.filter(|_| name.starts_with("20") && self.kind != FileKind::Agent)
            else {
                return (self.entry.modified, self.entry.modified);
            };
            let time = NaiveTime::parse_and_remainder(rest, "_%H%M%S")
                .ok()
                .map(|(time, _)| time);
            let start =
                Timestamp::from_local(ws.host(), date.and_time(time.unwrap_or(NaiveTime::MIN)))
                    .millis();
            (
                start,
                if time.is_some() {
                    start
                } else {
                    start + DAY_MS - 1
                },
            )
        })
    }

    /// Parses the items of a file that is not JSONL.
    pub(super) fn records(&self, file: &TextFile) -> impl Iterator<Item = Record> {
        let (items, at) = if self.kind == FileKind::Rollup {
            let found = serde_json::from_slice::<Rollup>(file.text().as_bytes()).ok();
            let (summary, at) = found.map(|found| (found.summary, found.created_at)).unzip();
            (
                item::of_markdown(self.kind, &summary.unwrap_or_default()),
                at,
            )
        } else {
            (item::of_markdown(self.kind, file.text()), None)
        };
        items.into_iter().map(move |item| {
            let mut record = Record::of_item(self.kind, item);
            record.at = at;
            record.agent = self.agent().map(|name| name.to_string());
            record
        })
    }
}
