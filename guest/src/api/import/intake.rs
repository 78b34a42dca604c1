//! One step's change to one scope: which items are new to it, and what they come to.

use std::collections::{BTreeMap, BTreeSet};

use super::receipts::Receipts;
use crate::base::error::Result;
use crate::base::limits;
use crate::base::name::Name;
use crate::base::text::{cut_bytes, normalise};
use crate::base::time::Timestamp;
use crate::memory::agent_file::AgentFile;
use crate::memory::fact::{Provenance, objection};
use crate::memory::item::Item;
use crate::memory::log::{Log, NewMemory, Side};
use crate::memory::view::View;
use crate::storage::layout::FileKind;
use crate::storage::workspace::{TextFile, Workspace};

/// Open it under the write lock.
pub struct Intake<'w> {
    pub ws: &'w Workspace<'w>,
    pub log: Log<'w>,
    view: View<'w>,
    pub receipts: Receipts,
    /// The edited files, collected here since several sources can go into one.
    pub notes: BTreeMap<String, TextFile>,
    pub agents: BTreeMap<Name, AgentFile<'w>>,
    /// Lines for a file that other programs append to, and that is therefore never rewritten.
    pub appended: Vec<(TextFile, String)>,
}

/// Where a source's memories come from.
pub struct Origin {
    pub tool: &'static str,
    /// The time given to memories that have none of their own.
    pub modified: Timestamp,
    /// Whether the source is a client's own notes about the person, which nobody wrote for a team.
    pub is_private: bool,
}

/// The result of importing one source.
#[derive(Clone, Debug)]
pub enum Outcome {
    Taken { items: u64, into: String },
    Left(String),
}

impl Outcome {
    pub fn left(reason: impl Into<String>) -> Self {
        Self::Left(reason.into())
    }

    /// Makes the report for a source with `found` items, of which `taken` were new.
    pub fn of(found: usize, taken: u64, into: &str) -> Self {
        match (found, taken) {
            (0, _) => Self::left("it holds no memories"),
            (_, 0) => Self::left("all of it was imported before, is here already or was forgotten"),
            (_, items) => Self::Taken {
                items,
                into: into.to_owned(),
            },
        }
    }
}

/// Normalises an item, so that duplicates compare equal.
pub fn key(item: &Item) -> String {
    normalise(&format!(
        "{} {}",
        item.text,
        item.detail.as_deref().unwrap_or_default()
    ))
}

/// The items of a source that are to be imported.
pub struct Fresh<'i> {
    pub items: Vec<&'i Item>,
    /// What is left of the items that repeat something forgotten.
    pub remains: Vec<String>,
    /// Whether the workspace shows that this source has been imported before.
    pub is_repeat: bool,
}

impl<'w> Intake<'w> {
    pub fn open(ws: &'w Workspace<'w>) -> Result<Self> {
        Ok(Self {
            ws,
            log: Log::open(ws)?,
            view: View::open(ws)?,
            receipts: Receipts::load(ws)?,
            notes: BTreeMap::new(),
            agents: BTreeMap::new(),
            appended: Vec::new(),
        })
    }

    /// Selects those of `items` that are not `held`, forgotten or imported before. If there is no
    /// trace of any of them, the import was undone, as by `git restore`, and the receipts do not
    /// count.
    pub fn fresh<'i>(
        &self,
        kind: FileKind,
        target: &str,
        items: &'i [Item],
        held: &BTreeSet<String>,
    ) -> Fresh<'i> {
        let mut fresh = Fresh {
            items: Vec::new(),
            remains: Vec::new(),
            is_repeat: false,
        };
        let mut cut = Vec::new();
        for item in items {
            let texts = || std::iter::once(&item.text).chain(&item.detail);
            let kept: Vec<String> = texts()
                .map_while(|text| self.view.text(kind, text))
                .collect();
            if held.contains(&key(item)) {
                fresh.is_repeat = true;
            } else if kept.iter().eq(texts()) {
                fresh.items.push(item);
            } else {
                fresh.is_repeat = true;
                cut.extend((!kept.is_empty()).then(|| (item, kept.join(" "))));
            }
        }
        let is_new = |item: &Item| !fresh.is_repeat || !self.receipts.has(target, &key(item));
        fresh.items.retain(|item| is_new(item));
        fresh.remains = cut
            .into_iter()
            .filter(|(item, _)| is_new(item))
            .map(|(_, kept)| kept)
            .collect();
        fresh
    }

    /// Adds cleaned text to the log, in pieces if it is too long for one memory. False if none was
    /// new.
    pub fn remember(&mut self, text: &str, source: Option<&str>, at: Timestamp) -> Result<bool> {
        self.remember_on(Side::Shared, text, source, at)
    }

    /// Whether an item may go into a file that git tracks. If not, it is for the private log.
    pub fn may_share(&self, origin: &Origin, item: &Item) -> bool {
        let is_fit = || {
            objection(
                self.ws,
                &item.text,
                &Provenance::default(),
                item.detail.iter(),
            )
            .is_none()
        };
        !origin.is_private && !self.ws.keeps_private() && (!self.ws.is_in_repository() || is_fit())
    }

    pub fn remember_on(
        &mut self,
        side: Side,
        text: &str,
        source: Option<&str>,
        at: Timestamp,
    ) -> Result<bool> {
        let mut rest = text;
        let mut added = false;
        while !rest.is_empty() {
            let piece = cut_bytes(rest, limits::TEXT_BYTES);
            let text = piece.trim().to_owned();
            let source = source.map(str::to_owned);
            if self.view.text(FileKind::Log, &text).is_some() {
                added |= self
                    .log
                    .add(NewMemory {
                        text,
                        at: Some(at),
                        source,
                        provenance: Provenance::of(crate::memory::fact::Origin::Imported),
                        side,
                        ..NewMemory::default()
                    })?
                    .added;
            }
            rest = rest[piece.len()..].trim_start();
        }
        Ok(added)
    }

    /// The log goes first, so that nothing leaves a file before the log has it.
    pub fn commit(self) -> Result<()> {
        let mut change = self.ws.transaction();
        self.log.stage(&mut change)?;
        self.notes
            .values()
            .chain(self.agents.values().map(|agent| &agent.file))
            .try_for_each(|file| change.save(file))?;
        for (file, lines) in &self.appended {
            change.append_text(file, lines)?;
        }
        change.commit()?;
        // Apart, since the rest of a change goes ahead when a person has just saved one of its
        // files.
        let mut change = self.ws.transaction();
        self.receipts.stage(&mut change)?;
        change.commit()
    }
}
