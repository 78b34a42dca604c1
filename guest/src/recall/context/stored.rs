//! The sources that are files: notes, the agent's memory, the log and session summaries.

use super::Gatherer;
use super::layout::{Candidate, Source};
use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::name::Name;
use crate::base::text::{clean, one_line, shorten_at_word};
use crate::memory::agent_file::section_name;
use crate::memory::item::Item;
use crate::memory::log::Log;
use crate::memory::summary::Heading;
use crate::memory::{rollup, summary};
use crate::storage::layout;
use crate::storage::layout::{FileKind, Folder};
use crate::storage::workspace::Workspace;

const DAYS_OF_NOTES: usize = 2;
const SUMMARIES: usize = 5;
/// A longer memory is shown by its beginning and its ID.
const MEMORY_CHARS: usize = 600;

impl Gatherer<'_> {
    fn items_of(&self, ws: &Workspace, kind: FileKind, path: &str) -> Vec<Item> {
        self.view.items(kind, &text_of(ws, path))
    }

    /// Gives the dates and paths of the files that are named by a date, newest first.
    fn dated(files: &[FileInfo]) -> Vec<(String, String)> {
        let dated =
            |entry: &FileInfo| Some((layout::date_of(entry.file_name())?.to_owned(), entry.path.clone()));
        files.iter().rev().filter_map(dated).collect()
    }

    pub fn curated_notes(&self, ws: &Workspace) -> Source {
        let path = self.view.scope.main_notes();
        let candidates = self
            .items_of(ws, FileKind::Notes, &path)
            .iter()
            .map(|item| Candidate::new(item.heading.as_deref(), item.kind, &item.text))
            .collect();
        self.source("Curated notes", 3, candidates, format!("{path} in the memwit folder"))
    }

    /// The newest item of each section comes before the second of any.
    pub fn agent_memory(&self, ws: &Workspace, agent: &Name) -> Source {
        let mut depth = (None, 0);
        let mut ranked = Vec::new();
        for item in self.items_of(ws, FileKind::Agent, &self.view.scope.agent_file(agent)) {
            depth = if depth.0 == item.heading { (depth.0, depth.1 + 1) } else { (item.heading.clone(), 1) };
            ranked.push((
                depth.1,
                Candidate::new(item.heading.as_deref().map(section_name), item.kind, &item.text),
            ));
        }
        ranked.sort_by_key(|(depth, _)| *depth);
        let candidates = ranked.into_iter().map(|(_, candidate)| candidate).collect();
        self.source(
            &format!("What the agent {agent} has learned"),
            3,
            candidates,
            format!("`memwit agent \"{agent}\"`"),
        )
    }

    /// The rolling summary, and the newest memories.
    pub fn log(&self, ws: &Workspace) -> Result<(Source, Source)> {
        let log = Log::of(ws, self.view.scope.clone())?;
        let summary = rollup::latest(ws, &log)?.compaction.map(|latest| latest.summary).unwrap_or_default();
        let summary = self.view.items(FileKind::Rollup, &summary);
        let summary = summary.iter().map(|item| {
            Candidate::new(
                item.heading.as_deref().filter(|heading| *heading != "global"),
                item.kind,
                &item.text,
            )
        });
        let newest = log.newest(ws.config.log.recent)?.into_iter().filter_map(|entry| {
            let text = self.view.text(FileKind::Log, &clean(&entry.text)).filter(|text| !text.is_empty())?;
            Some(Candidate::item(
                None,
                &format!("{} ({})", shorten_at_word(&one_line(&text), MEMORY_CHARS), entry.id),
            ))
        });
        Ok((
            self.searchable("Long-term memory", 2, summary.collect()),
            self.searchable("Newest memories", 3, newest.collect()),
        ))
    }

    pub fn daily_notes(&self, ws: &Workspace) -> Result<Source> {
        let mut candidates = Vec::new();
        let files = Self::dated(&ws.list(&self.view.scope.folder(Folder::Notes), false)?);
        // `init` leaves a day's file empty, so a few more are looked at than are shown.
        let days = files
            .iter()
            .take(4 * DAYS_OF_NOTES)
            .map(|(date, path)| (date, self.items_of(ws, FileKind::Notes, path)));
        for (date, items) in days.filter(|(_, items)| !items.is_empty()).take(DAYS_OF_NOTES) {
            candidates
                .extend(items.iter().rev().map(|item| Candidate::new(Some(date), item.kind, &item.text)));
        }
        Ok(self.searchable("Daily notes", 2, candidates))
    }

    /// Gives the newest summaries first, and in each the list of files last.
    pub fn summaries(&self, ws: &Workspace) -> Result<Source> {
        let is_file =
            |item: &&Item| item.heading.as_deref().and_then(|name| name.parse().ok()) == Some(Heading::Files);
        let mut candidates = Vec::new();
        let mut left = SUMMARIES;
        for (date, path) in Self::dated(&self.session_files) {
            if left == 0 {
                break;
            }
            let text = text_of(ws, &path);
            let starts = summary::starts(&text);
            let number = |item: &Item| starts.partition_point(|start| *start < item.range.start);
            let items = self.view.items(FileKind::Summary, &text);
            for summary in items.chunk_by(|a, b| number(a) == number(b)).rev().take(left) {
                let (files, rest): (Vec<&Item>, Vec<&Item>) = summary.iter().partition(is_file);
                for item in rest.into_iter().chain(files) {
                    let heading = format!("{date}: {}", item.heading.as_deref().unwrap_or("Summary"));
                    candidates.push(Candidate::new(Some(&heading), item.kind, &item.text));
                }
                left -= 1;
            }
        }
        Ok(self.searchable("Earlier sessions", 3, candidates))
    }
}

/// One unreadable file must not cost the agent all its memory.
fn text_of(ws: &Workspace, path: &str) -> String {
    let file = ws.read_text(path).inspect_err(|error| ws.warn(&error.message));
    file.map(|file| file.text().to_owned()).unwrap_or_default()
}
