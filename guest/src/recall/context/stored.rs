//! The sources that are markdown: notes, the agent's memory and summaries.

use super::Gatherer;
use super::explain::Sort;
use super::layout::{Candidate, Claim, Source};
use super::sessions::{ITEM_CHARS, summary_items};
use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::name::Name;
use crate::base::text::ELLIPSIS;
use crate::base::text::{Alteration, unclosed_private_line};
use crate::memory::agent_file::section_name;
use crate::memory::card::short_name;
use crate::memory::item::Item;
use crate::memory::session::Session;
use crate::memory::summary::{Heading, Made};
use crate::memory::{backlog, summary};
use crate::storage::layout;
use crate::storage::layout::{FileKind, Folder};
use crate::storage::workspace::Workspace;
use crate::summarise::extract;

const DAYS_OF_NOTES: usize = 2;
const SUMMARIES: usize = 2;
/// Daily notes and summaries that are this much older than the newest session have had their day.
const STALE_DAYS: u64 = 7;
impl Gatherer<'_> {
    fn items_of(&self, ws: &Workspace, kind: FileKind, path: &str) -> Vec<Item> {
        self.view.items(kind, &text_of(ws, path))
    }

    /// Lists the dates and paths of the files that are named by a date and not stale, newest first.
    fn dated(&self, files: &[FileInfo]) -> Vec<(String, String)> {
        let newest = self.sessions.files.iter().filter_map(|entry| {
            layout::date_of(entry.file_name())?
                .parse::<chrono::NaiveDate>()
                .ok()
        });
        let newest = newest
            .filter(|date| *date <= self.view.ws.now().0.date_naive())
            .max();
        let oldest = newest
            .map(|date| (date - chrono::Days::new(STALE_DAYS)).to_string())
            .unwrap_or_default();
        let dated = |entry: &FileInfo| {
            Some((
                layout::date_of(entry.file_name())?.to_owned(),
                entry.path.clone(),
            ))
        };
        let dated = files.iter().rev().filter_map(dated);
        let dated: Vec<_> = dated.filter(|(date, _)| *date >= oldest).collect();
        for (_, path) in dated.iter().take(STALE_DAYS as usize + 1) {
            self.view.ws.prefetch(path);
        }
        dated
    }

    /// Gathers `MEMORY.md`. People put what matters at the top and add at the end, so the middle is
    /// dropped first.
    pub fn curated_notes(&self, ws: &Workspace) -> Source {
        let path = self.view.scope.main_notes();
        let items = self.items_of(ws, FileKind::Notes, &path);
        let mut ranked: Vec<_> = items.iter().enumerate().collect();
        ranked.sort_by_key(|(place, _)| (*place).min(items.len() - 1 - place));
        let candidate = |(place, item): (usize, &Item)| {
            Candidate::new(item.heading.as_deref(), item.kind, &item.text).at(place as i64)
        };
        self.source(
            Sort::Notes,
            "Curated notes",
            Claim::Whole(4),
            &format!("notes in {path}"),
            ranked.into_iter().map(candidate).collect(),
        )
    }

    /// The newest item of each section comes before the second of any.
    pub fn agent_memory(&self, ws: &Workspace, agent: &Name, path: &str) -> Result<Source> {
        let mut depth = (None, 0);
        let mut ranked = Vec::new();
        for item in self.items_of(ws, FileKind::Agent, path) {
            depth = if depth.0 == item.heading {
                (depth.0, depth.1 + 1)
            } else {
                (item.heading.clone(), 1)
            };
            ranked.push((
                depth.1,
                Candidate::new(
                    item.heading.as_deref().map(section_name),
                    item.kind,
                    &self.whole(item.text)?,
                ),
            ));
        }
        ranked.sort_by_key(|(depth, _)| *depth);
        let candidates = ranked.into_iter().map(|(_, candidate)| candidate).collect();
        let title = format!("What the agent {agent} has learned");
        Ok(self.source(
            Sort::Agent,
            &title,
            Claim::Whole(4),
            "of the agent's learnings",
            candidates,
        ))
    }

    /// An agent's file shortens a long learning, and the log has all of it.
    fn whole(&self, item: String) -> Result<String> {
        let Some(start) = item.strip_suffix(ELLIPSIS) else {
            return Ok(item);
        };
        let logged = self
            .view
            .facts(self.view.log.best()?)
            .into_iter()
            .find(|fact| fact.text.starts_with(start));
        Ok(logged.map_or(item, |fact| fact.text))
    }

    pub fn daily_notes(&self, ws: &Workspace) -> Result<Source> {
        let mut candidates = Vec::new();
        let files = self.dated(&ws.list(&self.view.scope.folder(Folder::Notes), false)?);
        // `init` leaves a day's file empty, so a few more are looked at than are shown.
        let days = files
            .iter()
            .take(4 * DAYS_OF_NOTES)
            .map(|(date, path)| (date, self.items_of(ws, FileKind::Notes, path)));
        for (date, items) in days
            .filter(|(_, items)| !items.is_empty())
            .take(DAYS_OF_NOTES)
        {
            candidates.extend(
                items
                    .iter()
                    .rev()
                    .map(|item| Candidate::new(Some(date), item.kind, &item.text)),
            );
        }
        Ok(self.source(
            Sort::DailyNotes,
            "Daily notes",
            Claim::Automatic(2),
            "notes",
            candidates,
        ))
    }

    /// Gathers the newest summaries that say what no card does: a model's, and those of free text.
    pub fn summaries(&self, own: Option<&Name>) -> Result<Source> {
        let ws = self.view.ws;
        let waiting = backlog::waiting_text(&self.view)?;
        let mut candidates = summary_items(extract::summarise(
            &[],
            &waiting,
            ws.options.project_root.as_deref(),
            ITEM_CHARS,
        ));
        let mut left = SUMMARIES;
        for (date, path) in self.dated(&self.sessions.files) {
            let text = if left > 0 { text_of(ws, &path) } else { break };
            let mut starts = vec![(0, Made::Otherwise)];
            starts.extend(summary::starts(&text));
            let mut end = text.len();
            for (start, made) in starts.into_iter().rev() {
                let summary = &text[start..end];
                end = start;
                let source = match made {
                    Made::ByModel(name) if Some(&name) != own => {
                        ws.prefetch_tail(&self.view.scope.session_file(&name), 0);
                        let latest = Session::of(ws, &self.view.scope, &name)?.state().latest;
                        format!(
                            "{}, session {}",
                            latest.map_or(date.clone(), |at| ws.local(at.millis()).date()),
                            short_name(name.as_str())
                        )
                    }
                    Made::Otherwise => date.clone(),
                    _ => continue,
                };
                let mut items = if left > 0 {
                    self.view.items(FileKind::Summary, summary)
                } else {
                    break;
                };
                items.retain(|item| {
                    !item.text.starts_with(ELLIPSIS) && !item.text.ends_with(ELLIPSIS)
                });
                items.sort_by_key(|item| {
                    item.heading.as_deref().and_then(|name| name.parse().ok())
                        == Some(Heading::Files)
                });
                left -= usize::from(!items.is_empty());
                let heading = |item: &Item| {
                    format!("{source}: {}", item.heading.as_deref().unwrap_or("Summary"))
                };
                candidates.extend(
                    items
                        .iter()
                        .map(|item| Candidate::new(Some(&heading(item)), item.kind, &item.text)),
                );
            }
        }
        Ok(self.source(
            Sort::Summaries,
            "Summaries",
            Claim::Automatic(2),
            "lines of summaries",
            candidates,
        ))
    }
}

/// One unreadable file must not cost the agent all its memory.
fn text_of(ws: &Workspace, path: &str) -> String {
    let file = ws
        .read_text(path)
        .inspect_err(|error| ws.warn(&error.message));
    let text = file.map(|file| file.text().to_owned()).unwrap_or_default();
    if let Some(line) = unclosed_private_line(&text) {
        ws.warn(format!("{path} line {line}: {}", Alteration::Unclosed));
    }
    text
}
