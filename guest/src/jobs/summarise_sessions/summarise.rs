//! Summarising one chunk of what is waiting.

use std::collections::BTreeMap;

use super::attempts::Attempt;
use super::input::{Input, Part};
use super::reply;
use crate::base::error::Result;
use crate::base::time::Timestamp;
use crate::jobs::auto_learning;
use crate::jobs::model_job::ModelJob;
use crate::jobs::summarise_sessions::{FileKind, Model, Summary, Usage, return_late_text};
use crate::legacy;
use crate::memory::summary;
use crate::storage::workspace::Workspace;
use crate::summarise::extract;
use crate::summarise::model::{JobName, Prompt};

/// With no model, one summary covers a session unless it is larger than this.
const EXTRACTION_BYTES: usize = 512 << 10;

pub struct Summarise<'w> {
    pub ws: &'w Workspace<'w>,
    /// Whether a summary is dated by its last event, and not by the clock.
    pub is_of_the_past: bool,
}

/// A summary, rendered before the write lock is taken.
pub struct Finished {
    text: String,
    decisions: Vec<String>,
}

pub struct Stored {
    pub path: String,
    pub summaries: u64,
    /// Whether anything is still waiting.
    pub more: bool,
}

impl Summarise<'_> {
    fn root(&self) -> Option<&str> {
        self.ws.options.project_root.as_deref()
    }

    fn extracted(&self, part: &Part) -> Summary {
        let free_text = if part.session.is_none() {
            &*part.text
        } else {
            ""
        };
        let mut summary = extract::summarise(
            &part.events,
            free_text,
            self.root(),
            self.ws.config.compress.item_chars,
        );
        if summary.is_empty() {
            summary
                .threads
                .push("Nothing was short enough to list".to_owned());
        }
        summary
    }

    fn finish(&self, input: &Input, part: &Part, mut summary: Summary) -> Finished {
        reply::restore_citations(&mut summary, &part.text);
        for items in [
            &mut summary.decisions,
            &mut summary.questions,
            &mut summary.threads,
        ] {
            *items = items
                .iter()
                .filter_map(|item| input.view.text(FileKind::Scratch, item))
                .collect();
        }
        Finished {
            text: summary.render(&self.ws.config.compress),
            decisions: summary.decisions,
        }
    }
}

impl<'w> ModelJob for Summarise<'w> {
    const NAME: JobName = JobName::Compress;
    type Input = Input<'w>;
    /// One summary for each part of the input.
    type Output = Vec<Finished>;
    type Stored = Stored;

    fn read(&mut self, model: Option<&Model>) -> Result<Option<Input<'w>>> {
        self.ws.write(|| {
            legacy::backlog::recover(self.ws)?;
            return_late_text(self.ws)
        })?;
        let bytes = model.map_or(EXTRACTION_BYTES, |model| {
            model.input_bytes(self.ws.config.compress.summary_bytes)
        });
        Input::read(self.ws, bytes, if model.is_some() { 1 } else { PARTS }).map(Some)
    }

    fn prompt(&self, input: &Input) -> Option<Prompt> {
        let limits = &self.ws.config.compress;
        input.parts.first().map(|part| Prompt {
            job: Self::NAME,
            system: format!(
                include_str!("../../../prompts/compress.md"),
                chars = limits.item_chars,
                bytes = limits.summary_bytes
            ),
            input: part.text.clone(),
            order: "Now write the summary, beginning with its first heading.",
            output_bytes: limits.summary_bytes,
            chunk: input.label.clone(),
        })
    }

    fn check(&self, input: &Input, reply: &str) -> std::result::Result<Vec<Finished>, String> {
        let check = |part: &Part| {
            let summary =
                reply::check(reply, &part.text, &self.extracted(part).files, self.root())?;
            let finished = self.finish(input, part, summary);
            if finished.text.is_empty() {
                return Err(format!(
                    "every line had more than {} characters",
                    self.ws.config.compress.item_chars
                ));
            }
            Ok(finished)
        };
        input.parts.iter().map(check).collect()
    }

    fn fallback(&self, input: &Input) -> Vec<Finished> {
        input
            .parts
            .iter()
            .map(|part| self.finish(input, part, self.extracted(part)))
            .collect()
    }

    fn still_stands(&self, input: &Input) -> Result<bool> {
        input.still_stands(self.ws)
    }

    fn commit(&mut self, input: Input, summaries: Vec<Finished>, usage: &Usage) -> Result<Stored> {
        let ws = self.ws;
        let path_on = |at: Timestamp| ws.day_file(ws.scope.summaries(&at.date()));
        let mut path = path_on(ws.now());
        let written: Vec<_> = summaries
            .iter()
            .zip(&input.parts)
            .filter(|(summary, _)| !summary.text.is_empty())
            .collect();
        let mut change = ws.transaction();
        let mut days = BTreeMap::<String, Vec<String>>::new();
        for (Finished { text, .. }, part) in &written {
            let last = part.events.last().filter(|_| self.is_of_the_past);
            let at = last.map_or(ws.now(), |event| ws.local(event.at.millis()));
            let id = ws.scope.id(text);
            let marker = summary::marker(&id, at, usage.model.is_none(), part.session.as_ref());
            path = path_on(at);
            days.entry(path.clone()).or_default().push(marker + text);
        }
        for (path, blocks) in days {
            let file = ws.read_text(&path)?;
            let gap = if file.text().is_empty() { "" } else { "\n" };
            change.append_text(&file, &format!("{gap}{}", blocks.join("\n")))?;
        }
        for (summary, part) in &written {
            let attempt = Attempt::Compressed {
                input_bytes: part.text.len(),
                output_bytes: summary.text.len(),
            };
            attempt.log(ws, usage, &mut change)?;
        }
        input.cover(
            ws,
            !written.is_empty() && usage.model.is_some(),
            &mut change,
        )?;
        change.commit()?;
        return_late_text(ws)?;
        for (summary, part) in summaries.iter().zip(&input.parts) {
            auto_learning::learn_from(ws, &part.events, &summary.decisions);
        }
        Ok(Stored {
            path,
            summaries: summaries.len() as u64,
            more: input.more,
        })
    }
}

/// A step lists the sessions and saves their watermarks once, so it takes many that are summarised
/// apart.
const PARTS: usize = 250;
