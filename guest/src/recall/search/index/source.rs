//! A file that is searched, and what the index has of it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use chrono::{NaiveDate, NaiveTime};
use memwit_index::Part;
use xxhash_rust::xxh3::xxh3_64;

use crate::base::host::FileInfo;
use crate::base::name::Name;
use crate::base::path::file_name;
use crate::base::time::Timestamp;
use crate::memory::item;
use crate::memory::rollup::Rollup;
use crate::recall::search::record::Record;
use crate::storage::jsonl::Coverage;
use crate::storage::layout::{self, FileKind, Scope};
use crate::storage::workspace::{Stamp, TextFile, Workspace};

pub const DAY_MS: i64 = 86_400_000;
/// Every value of [`Source::item_kind`].
pub const KINDS_OF_FILES: [&str; 6] = [
    "commit", "memory", "note", "learning", "snapshot", "summary",
];
/// Stands for the file of the person's facts for all projects, which is in another workspace.
pub const GLOBAL_PATH: &str = "all projects";

pub struct Source {
    pub path: String,
    pub kind: FileKind,
    pub scope: Rc<Scope>,
    /// The file as it was last seen.
    pub size: u64,
    pub modified: i64,
    pub stamp: Stamp,
    pub content: Content,
    /// Whether `content` is known to hold for that file.
    pub(super) is_checked: bool,
    /// Whether `content` has more than was last saved.
    pub(super) is_unsaved: bool,
    /// The numbers of the file's items in the open index.
    pub items: Range<u32>,
}

/// What was derived from the start of a file.
#[derive(Default)]
pub struct Content {
    pub(super) coverage: Coverage,
    /// The last one stores a session's card, or the text of markdown, which cannot be read from its
    /// file in ranges.
    pub(super) parts: Vec<Part>,
    /// By [`Voice`](crate::recall::search::record::Voice).
    pub(super) sizes: [Size; 3],
    /// The first and the last of the items' times, if they have any.
    pub(super) times: Option<(i64, i64)>,
    /// When a session ended, in milliseconds since 1970.
    pub ended: i64,
    pub has_card: bool,
    /// For a subagent's session, the [`session_hash`] of its parent.
    pub parent: Option<u64>,
    /// For a snapshot, the same of the path of the session that it names.
    pub(super) made_from: Option<u64>,
}

/// How many items there are, and the sum of their lengths.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub items: u32,
    pub words: u32,
}

impl Size {
    pub fn add(&mut self, other: Self) {
        self.items = self.items.saturating_add(other.items);
        self.words = self.words.saturating_add(other.words);
    }
}

pub fn session_hash(name: &str) -> u64 {
    xxh3_64(name.as_bytes())
}

/// Says of each source whether it is a snapshot of one of the sessions among them.
pub(super) fn copies(sources: &[Source]) -> Vec<bool> {
    let named = sources.iter().filter_map(|it| it.content.made_from);
    let mut missing: BTreeSet<u64> = named.collect();
    for source in sources {
        if source.kind == FileKind::Session && source.size > 0 && !missing.is_empty() {
            missing.remove(&session_hash(&source.path));
        }
    }
    let is_copy = |it: &Source| {
        it.content
            .made_from
            .is_some_and(|it| !missing.contains(&it))
    };
    sources.iter().map(is_copy).collect()
}

impl Source {
    pub(super) fn new(scope: &Rc<Scope>, path: String, kind: FileKind) -> Self {
        Self {
            path,
            kind,
            scope: scope.clone(),
            size: 0,
            modified: 0,
            stamp: Stamp::default(),
            content: Content::default(),
            is_checked: false,
            is_unsaved: false,
            items: 0..0,
        }
    }

    pub(super) fn see(&mut self, file: &FileInfo) {
        self.size = file.size;
        self.modified = file.modified;
        self.stamp.version = Stamp::hash(&file.version);
    }

    /// Whether the index has some of the file.
    pub fn is_read(&self) -> bool {
        self.is_checked && !self.content.parts.is_empty()
    }

    /// Whether the index has all of the file.
    pub fn is_indexed(&self) -> bool {
        self.is_checked && self.content.coverage.end.offset == self.size
    }

    /// Returns the time of the earliest item, if they have times.
    pub fn began(&self) -> Option<i64> {
        self.content.times.map(|(first, _)| first)
    }

    /// The sum of its items' lengths.
    pub fn words(&self) -> u64 {
        let sizes = self.content.sizes.iter();
        sizes.map(|size| u64::from(size.words)).sum()
    }

    pub fn is_jsonl(&self) -> bool {
        matches!(
            self.kind,
            FileKind::Session | FileKind::Commits | FileKind::Log
        )
    }

    pub fn is_global(&self) -> bool {
        self.path == GLOBAL_PATH
    }

    /// The kind that the file's items have as hits; `None` for a session, whose events have their
    /// own.
    pub fn item_kind(&self) -> Option<&'static str> {
        Some(match self.kind {
            FileKind::Session => return None,
            FileKind::Commits => "commit",
            FileKind::Log => "memory",
            FileKind::Notes if self.is_global() => "memory",
            FileKind::Notes | FileKind::Scratch => "note",
            FileKind::Agent => "learning",
            FileKind::Snapshot => "snapshot",
            FileKind::Summary | FileKind::Rollup => "summary",
        })
    }

    /// The name of the session that the file is taken to hold.
    pub fn name(&self) -> Name {
        Name::from_stem(layout::session_stem(&self.path).unwrap_or_default())
    }

    pub fn session(&self) -> Option<Name> {
        (self.kind == FileKind::Session).then(|| self.name())
    }

    pub fn agent(&self) -> Option<Name> {
        layout::agent_of(file_name(&self.path)).filter(|_| self.kind == FileKind::Agent)
    }

    /// Returns the first and last millisecond at which the file's undated items can have been
    /// written: the day or the time in its name, or else its last change.
    pub fn period(&self, ws: &Workspace) -> (i64, i64) {
        let name = file_name(&self.path).trim_start_matches(|c: char| !c.is_ascii_digit());
        let formats = ["%Y-%m-%d", "%Y%m%d"];
        let dated = formats
            .iter()
            .find_map(|format| NaiveDate::parse_and_remainder(name, format).ok());
        let Some((date, rest)) =
            dated.filter(|_| name.starts_with("20") && self.kind != FileKind::Agent)
        else {
            return (self.modified, self.modified);
        };
        let (time, length) = match NaiveTime::parse_and_remainder(rest, "_%H%M%S") {
            Ok((time, _)) => (time, 0),
            Err(_) => (NaiveTime::MIN, DAY_MS - 1),
        };
        let start = Timestamp::from_local(ws.host(), date.and_time(time)).millis();
        (start, start + length)
    }

    /// Parses the items of a file that is not JSONL.
    pub(super) fn records(&self, file: &TextFile) -> Vec<Record> {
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
        let record = |item| {
            let mut record = Record::of_item(self.kind, item);
            record.at = at;
            record.agent = self.agent().map(|name| name.to_string());
            record
        };
        items.into_iter().map(record).collect()
    }
}
