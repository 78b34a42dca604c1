//! Every edit that a forget or a purge comes to, worked out before anything is written.

use std::collections::{BTreeMap, BTreeSet};

use memwit_types::{Touch, Touched};

use super::eraser::Eraser;
use super::origin::Loss;
use super::selection::Selection;
use crate::base::error::Result;
use crate::base::id::Id;
use crate::base::limits;
use crate::base::path::file_name;
use crate::base::text::{clean, decode, one_line, shorten};
use crate::base::time::Timestamp;
use crate::memory::backlog::Backlog;
use crate::memory::log::{Log, LogLine, Side, Tombstone};
use crate::memory::retired::Extent;
use crate::memory::retired::copies::{self, Bounds, Searched, Wordings};
use crate::memory::withheld;
use crate::recall::search;
use crate::storage::layout::{self, FileKind, Folder};
use crate::storage::workspace::{TextFile, Transaction, Workspace};

const EXCERPT_CHARS: usize = 80;
/// A purge is sweeping if it rewrites more events and other items than this, and two for each item.
const SWEEPING: usize = 20;

/// What each session loses, by its file. Losses outlast a plan, since a retried change may find the
/// sessions already rewritten.
pub type Losses = BTreeMap<String, Loss>;

pub struct Plan<'p> {
    pub(super) ws: &'p Workspace<'p>,
    pub(super) selection: &'p Selection<'p>,
    pub(super) eraser: Eraser<'p>,
    pub places: Vec<Touched>,
    pub(super) edited: Vec<TextFile>,
    pub(super) removed: Vec<String>,
    /// The sessions that a plain forget empties, as they were.
    pub(super) set_aside: Vec<TextFile>,
    /// The items in markdown that git tracks.
    pub(super) in_git: BTreeSet<Id>,
    /// The items that git has with the literal value, and whose IDs change without it.
    pub(super) outdated: BTreeSet<Id>,
    /// The time of the latest event that goes.
    pub(super) latest: Timestamp,
    /// The lowest `seq` of the log's lines that change.
    pub(super) first_seq: Option<u64>,
    /// The number of events and other items that change, not counting whole sessions.
    pub(super) spread: usize,
    /// The silent turn's notes of the sessions that lose anything: each one's file and ID, and its
    /// session's file. Loaded when the first file of notes is read.
    pub(super) noted: Option<Vec<(String, Id, String)>>,
    /// The events that must not come back from a transcript, and the sessions that lose anything.
    pub(super) withheld: withheld::Additions,
    /// The shared log's lines that it edits, as they were and as they will be.
    pub(super) reworded: Vec<(LogLine, LogLine)>,
    /// The wordings of the items that the caller named.
    named: Wordings,
}

impl<'p> Plan<'p> {
    /// Reads each of `paths`, those that others are made from first.
    pub fn new(
        ws: &'p Workspace<'p>,
        selection: &'p Selection<'p>,
        successor: Option<&str>,
        paths: &[String],
        losses: &mut Losses,
    ) -> Result<Self> {
        let named = selection.named.iter().map(|id| &selection.items[id].text);
        let mut plan = Self {
            ws,
            selection,
            eraser: Eraser::new(&ws.scope, selection, successor),
            places: Vec::new(),
            edited: Vec::new(),
            removed: Vec::new(),
            set_aside: Vec::new(),
            in_git: BTreeSet::new(),
            outdated: BTreeSet::new(),
            latest: Timestamp::default(),
            first_seq: None,
            spread: 0,
            noted: None,
            withheld: withheld::Additions::default(),
            reworded: Vec::new(),
            named: Wordings::new(named.map(|text| copies::wording(text)).collect()),
        };
        let mut paths: Vec<&String> = paths.iter().collect();
        paths.sort_by_key(|path| match FileKind::of(path) {
            Some(FileKind::Session | FileKind::Log | FileKind::Scratch) => 0,
            _ => 1,
        });
        for path in paths {
            plan.file(path, losses)?;
        }
        Ok(plan)
    }

    fn file(&mut self, path: &str, losses: &mut Losses) -> Result<()> {
        let original = self.ws.scope.original_of(path);
        let subject = original.as_deref().unwrap_or(path);
        let kind = FileKind::of(subject);
        let is_edited = kind.is_some_and(|kind| kind.is_markdown() && kind != FileKind::Scratch);
        let is_record = matches!(
            kind,
            Some(FileKind::Session | FileKind::Commits | FileKind::Log | FileKind::Scratch)
        );
        if !self.selection.purges && !is_edited && !is_record {
            return Ok(());
        }
        if original.is_some() && self.selection.sessions.contains(subject) {
            self.removed.push(path.to_owned());
            return Ok(());
        }
        let mut file = self.ws.read_text_up_to(path, limits::JSONL_BYTES)?;
        // Nothing was made from a copy that was set aside.
        let mut unused = Losses::new();
        let losses = if original.is_some() {
            &mut unused
        } else {
            losses
        };
        let has_changed = match kind {
            Some(kind @ (FileKind::Session | FileKind::Commits)) => {
                self.events(kind, subject, &mut file, losses)
            }
            Some(FileKind::Log) => self.log(&mut file)?,
            Some(FileKind::Rollup) => self.rollup(&file),
            Some(kind) => self.markdown(kind, &mut file, losses)?,
            None => self.other(&mut file),
        };
        // The log hides an item all the same in a file that cannot be edited. A purge has to fail.
        if has_changed && original.is_none() && self.selection.purges {
            file.check_editable()?;
        }
        if has_changed && (self.selection.purges || file.check_editable().is_ok()) {
            self.edited.push(file);
        }
        Ok(())
    }

    /// Notes an item with this text.
    pub(super) fn note(&mut self, action: Touch, path: &str, line: u64, text: &str) {
        let id = self.ws.scope.item_id(text);
        let masked = copies::replaced(text, self.eraser.value_in(text), super::eraser::ERASED);
        self.places.push(Touched {
            action,
            id: Some(id.into()).filter(|_| !text.is_empty() && masked == text),
            path: path.to_owned(),
            line,
            text: Some(shorten(&one_line(&clean(&masked)), EXCERPT_CHARS)),
        });
    }

    /// Notes an item that a purge keeps, if it has the words of one that the caller named.
    pub(super) fn note_if_alike(&mut self, path: &str, line: u64, text: &str) {
        let is_asked = self.selection.purges && !self.selection.named.is_empty();
        if is_asked
            && !self
                .named
                .copies(&Searched::new(text), Bounds::Words)
                .is_empty()
        {
            self.note(Touch::Left, path, line, text);
        }
    }

    pub fn is_sweeping(&self) -> bool {
        self.selection.purges && self.spread > SWEEPING + 2 * self.selection.items.len()
    }

    pub fn spread(&self) -> usize {
        self.spread
    }

    /// Lists the files that are edited or removed.
    pub fn paths(&self) -> Vec<String> {
        let edited = self.edited.iter().map(|file| &file.path);
        let paths: BTreeSet<&String> = edited.chain(&self.removed).collect();
        paths.into_iter().cloned().collect()
    }

    /// Leaves the files that git has as they are.
    pub fn spare_git(&mut self) -> Result<()> {
        let mut spared = Vec::new();
        for path in self.paths() {
            spared.extend(self.ws.is_in_git(&path)?.then_some(path));
        }
        self.edited.retain(|file| !spared.contains(&file.path));
        self.in_git.clear();
        Ok(())
    }

    /// Adds a tombstone for each of `ids` to the log. One of a purge has no text.
    pub fn bury<'i>(&self, log: &mut Log, ids: impl IntoIterator<Item = &'i Id>) -> Result<()> {
        for id in ids {
            let item = self.selection.items.get(id);
            let text = item.filter(|_| !self.selection.purges);
            let is_in_git = self.in_git.contains(id) || self.outdated.contains(id);
            // A lesson may have been named as its event, and is a note all the same.
            let is_note = |place: &Touched| {
                let kind = FileKind::of(&place.path);
                place.id.as_deref() == Some(id.as_str())
                    && matches!(kind, Some(FileKind::Agent | FileKind::Notes))
            };
            let extent = match item.map(|item| item.extent) {
                Some(Extent::Item) if self.places.iter().any(is_note) => Extent::Statement,
                extent => extent.unwrap_or(Extent::Statement),
            };
            log.bury(Tombstone {
                id,
                text: text.map_or("", |item| &item.text),
                source: extent.to_string(),
                home: if is_in_git {
                    Side::Shared
                } else {
                    Side::Private
                },
                not_before: self.latest,
            })?;
        }
        Ok(())
    }

    /// Writes the edits and the lines that `log` has gained, as one change.
    pub fn commit(mut self, mut log: Log) -> Result<()> {
        let ws = self.ws;
        self.bury(&mut log, &self.outdated)?;
        if !log.has_added_lines() && !self.paths().is_empty() {
            let id = ws.scope.id(&format!("\0{}", log.file.state().last_seq));
            log.bury(Tombstone {
                id: &id,
                text: "",
                source: Extent::Nothing.to_string(),
                home: Side::Private,
                not_before: self.latest,
            })?;
        }
        for (before, after) in &self.reworded {
            if !log.is_from_repository(before) {
                log.claim(after);
            }
        }
        self.withheld.save(ws)?;
        let mut change = ws.transaction();
        for file in &self.set_aside {
            change.put(
                &ws.timestamped_path(ws.scope.new_copy_of(&file.path))?,
                file.to_bytes(),
            );
        }
        if self.selection.purges {
            self.add_tombstones(log)?;
            let kept = search::without(ws, &self.paths())?;
            let caches = ws.list(&ws.scope.folder(Folder::Cache), true)?.into_iter();
            let caches = caches.filter(|cache| {
                file_name(&cache.path) != layout::GITIGNORE && !kept.contains(&cache.path)
            });
            caches.for_each(|cache| change.remove(&cache.path));
            if ws.scope.user().is_none() {
                let files = ws.list(layout::USERS, true)?.into_iter();
                let requests = files.filter(|file| layout::is_last_request(&file.path));
                requests.for_each(|request| change.remove(&request.path));
            }
        } else {
            log.stage(&mut change)?;
        }
        self.write(change)
    }

    /// The log is rewritten by a purge, so it takes its new lines as an edit.
    fn add_tombstones(&mut self, log: Log) -> Result<()> {
        for (path, lines) in log.into_lines()? {
            let place = self.edited.iter().position(|file| file.path == path);
            if place.is_none() && lines.is_empty() {
                continue;
            }
            let mut file = match place {
                Some(place) => self.edited.remove(place),
                None => self.ws.read_text_up_to(&path, limits::JSONL_BYTES)?,
            };
            file.check_editable()?;
            let end = file.text().len();
            file.insert_lines(end, decode(&lines).text());
            // The log goes last: while it has the text, a purge can be asked for again.
            self.edited.push(file);
        }
        Ok(())
    }

    fn write(self, mut change: Transaction) -> Result<()> {
        self.removed.iter().for_each(|path| change.remove(path));
        for file in &self.edited {
            change.replace(file, file.to_bytes());
        }
        let paths: Vec<&str> = self.edited.iter().map(|file| &*file.path).collect();
        Backlog::note_rewrites(self.ws, &paths, &mut change)?;
        change.commit()
    }
}
