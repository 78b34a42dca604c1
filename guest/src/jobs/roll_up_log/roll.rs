//! Rolling the summary forward over one chunk of memories.

use std::ops::Range;

use super::outline::{Outline, source_of};
use super::reply;
use crate::base::error::Result;
use crate::jobs::model_job::ModelJob;
use crate::jobs::roll_up_log::{Log, LogLine, Model, Progress, Rollup, cut_bytes, one_line};
use crate::memory::rollup::{self, Latest, Live};
use crate::storage::workspace::Workspace;
use crate::summarise::model::{JobName, Prompt, Usage};

pub struct Roll<'w> {
    pub ws: &'w Workspace<'w>,
    /// The summary goes this far, once the log has been read.
    pub through_seq: Option<u64>,
}

pub struct Waiting<'w> {
    log: Log<'w>,
    previous: Option<Rollup>,
    outline: Outline,
    live: Vec<Live>,
    /// The positions in `live` that this chunk takes.
    taken: Range<usize>,
    /// `None` if the log was rewritten while it was being read.
    memories: Option<Vec<LogLine>>,
    /// The model reads this, which is empty if there is no model.
    text: String,
    /// The new summary may have this many bytes.
    limit: usize,
}

pub struct Rolled {
    pub path: String,
    pub progress: Progress,
}

impl Waiting<'_> {
    fn memories(&self) -> &[LogLine] {
        self.memories.as_deref().unwrap_or_default()
    }

    fn covers(&self) -> String {
        rollup::digest(&self.live[..self.taken.end])
    }

    /// Takes the first memories that fit in `bytes` beside the summary.
    fn take_for_model(&mut self, bytes: usize) -> Result<()> {
        let current = Some(self.outline.render()).filter(|summary| !summary.is_empty());
        self.text = format!(
            "Current summary:\n{}\n\nNew memories:\n",
            current.as_deref().unwrap_or("(none yet)")
        );
        let start = self.text.len();
        // A model that is given many times what it may write can only skim.
        let room = bytes.saturating_sub(start).min(4 * self.limit).max(500);
        let mut memories = Vec::<LogLine>::new();
        for memory in &self.live[self.taken.clone()] {
            let Some(entry) = rollup::line_of(&self.log, memory)? else {
                return Ok(());
            };
            let line = format!(
                "[{}] ({}) {}\n",
                entry.seq,
                one_line(source_of(&entry)),
                cut_bytes(&one_line(&entry.text), room)
            );
            // Memories that a merge gave the same number go together, since a summary ends at a
            // number.
            if self.text.len() - start + line.len() > room
                && memories.last().is_some_and(|last| last.seq != entry.seq)
            {
                break;
            }
            self.text.push_str(&line);
            memories.push(entry);
        }
        self.taken.end = self.taken.start + memories.len();
        self.memories = Some(memories);
        Ok(())
    }
}

impl<'w> ModelJob for Roll<'w> {
    const NAME: JobName = JobName::Compact;
    type Input = Waiting<'w>;
    type Output = Outline;
    type Stored = Rolled;

    fn read(&mut self, model: Option<&Model>) -> Result<Option<Waiting<'w>>> {
        let ws = self.ws;
        let log = Log::open(ws)?;
        let Latest {
            compaction: previous,
            pending,
        } = rollup::latest(ws, &log)?;
        self.through_seq = previous.as_ref().map(|previous| previous.through_seq);
        let live = if pending == 0 {
            Vec::new()
        } else {
            rollup::live(&log)?
        };
        let taken = self
            .through_seq
            .map_or(0, |seq| rollup::through(&live, seq).len())..live.len();
        if taken.is_empty() {
            return Ok(None);
        }
        let outline = Outline::parse(previous.as_ref().map_or("", |previous| &previous.summary));
        let limit = ws.config.log.summary_bytes;
        let mut waiting = Waiting {
            log,
            previous,
            outline,
            live,
            taken,
            memories: None,
            text: String::new(),
            limit,
        };
        if let Some(model) = model {
            // A small model must be able to read the summary and write it again.
            waiting.limit = limit.min(model.output_tokens(limit) as usize * 3);
            waiting.take_for_model(model.input_bytes(waiting.limit))?;
        } else {
            let newest = &waiting.live[waiting
                .taken
                .start
                .max(waiting.taken.end.saturating_sub(EXTRACTED))..];
            waiting.memories = newest
                .iter()
                .map(|memory| rollup::line_of(&waiting.log, memory))
                .collect::<Result<_>>()?;
        }
        Ok(Some(waiting))
    }

    fn prompt(&self, input: &Waiting) -> Option<Prompt> {
        input.memories().first().map(|first| Prompt {
            job: Self::NAME,
            system: format!(
                include_str!("../../../prompts/compact.md"),
                bytes = input.limit
            ),
            input: input.text.clone(),
            order: "Now write the whole new summary.",
            output_bytes: input.limit,
            chunk: first.seq.to_string(),
        })
    }

    fn check(&self, input: &Waiting, reply: &str) -> std::result::Result<Outline, String> {
        reply::check(
            reply,
            &input.text,
            &input.outline,
            input.memories(),
            input.limit,
        )
    }

    fn fallback(&self, input: &Waiting) -> Outline {
        let keeps_models_work = !input.text.is_empty()
            && input
                .previous
                .as_ref()
                .is_some_and(|previous| !previous.is_extracted());
        let mut outline = input.outline.clone();
        outline.extend(input.memories(), input.limit, keeps_models_work);
        outline
    }

    fn still_stands(&self, input: &Waiting) -> Result<bool> {
        let now = Log::open(self.ws)?;
        // A purge can change a memory's text and leave its ID, but not without a new revision.
        if input.memories.is_none() || now.file.state().revision != input.log.file.state().revision
        {
            return Ok(false);
        }
        let through_seq = input.live[input.taken.end - 1].seq;
        Ok(now.file.base() == input.log.file.base()
            || input.covers() == rollup::covers(&now, through_seq)?)
    }

    fn commit(&mut self, input: Waiting, outline: Outline, usage: &Usage) -> Result<Rolled> {
        let ws = self.ws;
        let summary = Some(outline.render()).filter(|summary| !summary.is_empty());
        let rolled = Rollup {
            through_seq: input.live[input.taken.end - 1].seq,
            summary: summary.unwrap_or_else(|| {
                "- The memories are too long for a summary of this size.".to_owned()
            }),
            created_at: ws.now(),
            memories_count: input.taken.len() as u64,
            previous_compaction_seq: self.through_seq,
            covers: Some(input.covers()),
            model_id: Some(usage.model_id()),
        };
        let path = ws.scope.rollup(rolled.through_seq);
        let mut change = ws.transaction();
        change.put(&path, rolled.to_file());
        change.commit()?;
        self.through_seq = Some(rolled.through_seq);
        // Check the new file now, so that the next query does not pay for it.
        let _ = Log::open(ws).and_then(|log| rollup::reach(ws, &log));
        let progress = Progress::more(input.taken.end as u64, input.live.len() as u64);
        Ok(Rolled {
            path,
            progress: Progress {
                more: progress.done < progress.total,
                ..progress
            },
        })
    }
}

/// With no model, only the newest memories can be in the summary, so only these are read.
const EXTRACTED: usize = 2_000;
