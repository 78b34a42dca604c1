//! The edits to markdown. They keep every other byte of a file.

use std::collections::BTreeMap;
use std::ops::Range;

use memwit_types::Touch;

use super::eraser::{ERASED, Left, Said};
use super::plan::{Losses, Plan};
use crate::base::error::Result;
use crate::base::id::{Id, split_citations};
use crate::base::markdown::{Kind, parse};
use crate::base::name::Name;
use crate::base::path::file_name;
use crate::base::text::{Likeness, Words, line_breaks};
use crate::jobs::flush::FlushState;
use crate::memory::derived;
use crate::memory::item::{self, Item};
use crate::storage::layout::{self, FileKind};
use crate::storage::workspace::TextFile;

impl Plan<'_> {
    /// Removes the selected items from a file, and returns whether it changed. Raw text is a record
    /// of what was said, like a session, and only a purge edits it.
    pub(super) fn markdown(
        &mut self,
        kind: FileKind,
        file: &mut TextFile,
        losses: &mut Losses,
    ) -> Result<bool> {
        let path = file.path.clone();
        let is_in_git = self.ws.is_in_git(&path)?;
        let is_kept = kind == FileKind::Scratch && !self.selection.purges;
        let parts = derived::parts(&self.ws.scope, kind, file.text());
        let noted = self.noted_in(&path, losses)?;
        let whole = parts
            .iter()
            .filter(|(_, session)| self.selection.sessions.contains(session));
        let mut gone: Vec<Range<usize>> = whole.map(|(range, _)| range.clone()).collect();
        if kind == FileKind::Snapshot && !gone.is_empty() {
            self.note(Touch::Removed, &path, 0, "");
            self.removed.push(path);
            return Ok(false);
        }
        let items = item::of_markdown(kind, file.text());
        for item in &items {
            let id = item.id(&self.ws.scope);
            let part = parts
                .iter()
                .find(|(range, _)| range.contains(&item.range.start));
            let session = part.map(|(_, session)| session).or(noted.get(&id));
            let left = self.eraser.left_of(kind, &item.text, Said::default());
            let goes = self.selection.items.contains_key(&id)
                || self.was_made_from_losses(kind, &path, item, session, losses)
                || match left {
                    Left::Part(_) => kind.is_derived() && !self.selection.purges,
                    _ => left == Left::Nothing,
                };
            if kind == FileKind::Scratch {
                let loss = losses.entry(self.ws.scope.scratch()).or_default();
                match &left {
                    Left::All if !goes => loss.after.push(Words::of(&item.text)),
                    Left::Part(kept) => loss.after.push(Words::of(kept)),
                    _ => {}
                }
                loss.before
                    .extend((goes || left != Left::All).then(|| Words::of(&item.text)));
            }
            if is_in_git && !kind.is_derived() && !self.eraser.value_in(&item.text).is_empty() {
                self.outdated.insert(id.clone());
            }
            if goes {
                let action = if is_kept {
                    Touch::Hidden
                } else {
                    Touch::Removed
                };
                self.note(action, &path, item.line as u64, &item.text);
                self.in_git.extend(is_in_git.then_some(id));
                gone.push(item.range.clone());
            } else if left == Left::All && !kind.is_derived() {
                self.note_if_alike(&path, item.line as u64, &item.text);
            }
        }
        if is_kept {
            return Ok(false);
        }
        let mut edits: Vec<(Range<usize>, &str)> = Vec::new();
        if self.selection.purges {
            for range in self.eraser.places(file.text(), Said::default()) {
                if gone
                    .iter()
                    .all(|gone| range.end <= gone.start || gone.end <= range.start)
                {
                    let item = items.iter().find(|item| item.range.contains(&range.start));
                    let line = line_breaks(&file.text()[..range.start]) + 1;
                    self.note(
                        Touch::Edited,
                        &path,
                        line,
                        item.map_or("", |item| &item.text),
                    );
                    self.spread += usize::from(!kind.is_derived());
                    edits.push((range, ERASED));
                }
            }
        }
        let has_lost_items = !gone.is_empty();
        edits.extend(
            crate::memory::retired::copies::merged(gone)
                .into_iter()
                .map(|range| (range, "")),
        );
        edits.sort_by_key(|(range, _)| range.start);
        for (range, instead) in edits.iter().rev() {
            file.splice(range.clone(), instead);
        }
        if kind.is_derived() && has_lost_items {
            drop_empty_sections(file);
        }
        Ok(!edits.is_empty())
    }

    /// Whether an item was made from what its session loses. `session` is that session's file.
    fn was_made_from_losses(
        &self,
        kind: FileKind,
        path: &str,
        item: &Item,
        session: Option<&String>,
        losses: &Losses,
    ) -> bool {
        let text = split_citations(&item.text).0;
        if kind == FileKind::Agent {
            // An agent's file does not say where a lesson is from, but the event names its agent.
            let agent = layout::agent_of(file_name(path))
                .filter(|name| self.ws.config.agent(name).auto_learning);
            let mut own = losses.values().filter(|loss| {
                agent
                    .as_ref()
                    .is_some_and(|agent| loss.agents.contains(agent.as_str()))
            });
            return own.any(|loss| loss.gave(&text, Likeness::Part));
        }
        session.is_some_and(|session| {
            self.selection.sessions.contains(session)
                || losses.get(session).is_some_and(|loss| {
                    let texts = [Some(&text), item.detail.as_ref()];
                    texts
                        .into_iter()
                        .flatten()
                        .any(|text| loss.gave(text, Likeness::Loose))
                })
        })
    }

    /// Finds the notes in a day's file that the silent turn made from a session that loses
    /// anything, each with that session's file.
    fn noted_in(&mut self, path: &str, losses: &Losses) -> Result<BTreeMap<Id, String>> {
        let ws = self.ws;
        if FileKind::of(path) != Some(FileKind::Notes) {
            return Ok(BTreeMap::new());
        }
        if self.noted.is_none() {
            let mut noted = Vec::new();
            for session in losses.keys().chain(&self.selection.sessions) {
                let Some(stem) = layout::session_stem(session) else {
                    continue;
                };
                let notes = FlushState::load(ws, &Name::from_stem(stem))?
                    .notes
                    .into_iter();
                noted.extend(notes.map(|(date, id)| {
                    (
                        ws.day_file(ws.scope.daily_notes(&date)),
                        id,
                        session.clone(),
                    )
                }));
            }
            self.noted = Some(noted);
        }
        let here = self
            .noted
            .iter()
            .flatten()
            .filter(|(file, ..)| file == path);
        Ok(here
            .map(|(_, id, session)| (id.clone(), session.clone()))
            .collect())
    }
}

/// In a snapshot or a summary, no heading stands over nothing.
fn drop_empty_sections(file: &mut TextFile) {
    let mut next: Option<(Kind, usize)> = None;
    for block in parse(file.text()).into_iter().rev() {
        let is_empty = match (block.kind, next) {
            (Kind::Heading(level @ 2..), Some((Kind::Heading(below), _))) => below <= level,
            (Kind::Heading(2..), None | Some((Kind::Comment | Kind::Rule, _))) => true,
            _ => false,
        };
        let start = block.range.start;
        if is_empty {
            let end = next.map_or(file.text().len(), |(_, end)| end);
            file.splice(start..end, "");
            next = next.map(|(kind, _)| (kind, start));
        } else {
            next = Some((block.kind, start));
        }
    }
}
