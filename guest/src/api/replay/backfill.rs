//! `backfill`: past transcripts, each replayed once.

use std::collections::BTreeSet;

use memwit_types::{Backfilled, Left};
use serde::{Deserialize, Serialize};

use super::ReplayJob;
use super::source::Source;
use crate::base::error::{ErrorKind, Result};
use crate::base::json::PIECE;
use crate::base::name::Name;
use crate::base::text::digest;
use crate::clients::Item;
use crate::storage::call::{self, Feed, Job, Progress, Span};
use crate::storage::workspace::Workspace;

/// Enough of a transcript's start to identify its client, nearly always.
const HEAD_BYTES: u64 = 64 << 10;

#[derive(Debug, Default, Serialize, Deserialize)]
enum Stage {
    #[default]
    Choose,
    /// The file's first `length` bytes have been asked for.
    Look { length: u64 },
    Replay {
        job: Box<ReplayJob>,
        is_subagent: bool,
    },
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct BackfillJob {
    /// The place of the current file among the sources.
    file: usize,
    /// The places of the files that have changed since they were last taken in, the next one last.
    /// None before the first step.
    changed: Option<Vec<usize>>,
    /// The marks of the files that were taken in, and have not been saved.
    receipts: Vec<String>,
    /// Summarises and indexes all of the sessions at once, which would cost a listing for each.
    closing: Option<Box<ReplayJob>>,
    stage: Stage,
    report: Backfilled,
}

impl Job for BackfillJob {
    type Outcome = Backfilled;

    fn outcome(&self) -> Backfilled {
        self.report.clone()
    }
}

/// What the start of a transcript reveals.
struct Head {
    session: Name,
    is_subagent: bool,
    is_empty: bool,
}

impl Head {
    /// Returns `None` if the file is not a transcript of any client.
    fn of(ws: &Workspace, piece: &[u8], file: &call::Source) -> Option<Self> {
        let mut source = Source::default();
        let session = source.open(ws, piece, file);
        if !source.is_transcript() {
            return None;
        }
        let mut events = Vec::new();
        // The piece may end inside a character, which would be taken for damage.
        let end = piece.iter().rposition(u8::is_ascii)?;
        let read = source.read(ws, &piece[..=end], file, &mut |item| {
            if let Item::Event(event) = item {
                events.push(event);
            }
        });
        Some(Self {
            session,
            is_subagent: events.iter().any(|event| event.parent.is_some()),
            is_empty: events.is_empty() && read.is_ok() && piece.len() as u64 >= file.size,
        })
    }
}

/// Fingerprints a file as it is now. The receipt only saves reading the file again: a session takes
/// each event once anyway.
fn receipt(file: &call::Source) -> String {
    digest(&[
        &file.name,
        &file.size.to_string(),
        &file.modified.to_string(),
    ])
}

#[derive(Default, Serialize, Deserialize)]
struct Receipts {
    files: BTreeSet<String>,
}

fn receipts(ws: &Workspace) -> Result<Receipts> {
    ws.read_state(&ws.scope.backfill_receipts())
}

fn save_receipts(ws: &Workspace, new: &[String]) -> Result<()> {
    ws.write(|| {
        let mut receipts = receipts(ws)?;
        receipts.files.extend(new.iter().cloned());
        let mut change = ws.transaction();
        change.put_json(&ws.scope.backfill_receipts(), &receipts);
        change.commit()
    })
}

pub fn step(ws: &Workspace, job: &mut BackfillJob, dry_run: bool, feed: &Feed) -> Result<Progress> {
    job.report.dry_run = dry_run;
    let mut progress = Progress::more(0, 0);
    if job.changed.is_some() && job.file >= feed.sources.len() {
        progress.more = job.close(ws)?;
        return Ok(progress);
    }
    if let Some(file) = feed.sources.get(job.file) {
        match std::mem::take(&mut job.stage) {
            Stage::Choose => {}
            Stage::Look { length } => {
                let piece = feed.pieces.first().map_or(&[][..], Vec::as_slice);
                job.look(ws, file, piece, length)?;
            }
            Stage::Replay {
                job: replay,
                is_subagent,
            } => progress = job.replay(ws, replay, is_subagent, file, feed)?,
        }
    }
    if matches!(job.stage, Stage::Choose) {
        job.choose(ws, &feed.sources)?;
    }
    if let Stage::Look { length } = job.stage {
        progress.wants = vec![Span {
            source: 0,
            offset: 0,
            length,
        }];
    }
    for span in &mut progress.wants {
        span.source = job.file as u32;
    }
    let bytes = |count| {
        feed.sources
            .iter()
            .take(count)
            .map(|file| file.size)
            .sum::<u64>()
    };
    Ok(Progress {
        more: job.file < feed.sources.len() || job.closing.is_some(),
        done: bytes(job.file) + progress.done,
        total: bytes(usize::MAX),
        wants: progress.wants,
        wait_ms: 0,
    })
}

impl BackfillJob {
    /// Goes on to the next file that has changed since it was last taken in.
    fn choose(&mut self, ws: &Workspace, files: &[call::Source]) -> Result<()> {
        if self.changed.is_none() {
            let receipts = receipts(ws)?;
            let is_changed = |place: &usize| !receipts.files.contains(&receipt(&files[*place]));
            let changed: Vec<usize> = (0..files.len()).rev().filter(is_changed).collect();
            self.report.known += (files.len() - changed.len()) as u64;
            self.changed = Some(changed);
        }
        self.file = self
            .changed
            .as_mut()
            .and_then(Vec::pop)
            .unwrap_or(files.len());
        if self.file < files.len() {
            self.stage = Stage::Look { length: HEAD_BYTES };
        }
        Ok(())
    }

    /// Runs one step of the work that follows the last file, and returns whether there is more.
    fn close(&mut self, ws: &Workspace) -> Result<bool> {
        let Some(closing) = &mut self.closing else {
            return Ok(false);
        };
        if closing.advance(ws)? {
            return Ok(true);
        }
        self.report.error = self.report.error.take().or(closing.report.error.take());
        save_receipts(ws, &self.receipts).map(|()| false)
    }

    fn look(
        &mut self,
        ws: &Workspace,
        file: &call::Source,
        piece: &[u8],
        length: u64,
    ) -> Result<()> {
        match Head::of(ws, piece, file) {
            None if length < PIECE.min(file.size) => self.stage = Stage::Look { length: PIECE },
            None => self.leave(file, "it is not a transcript of a client that memwit knows"),
            Some(head) if head.is_empty => {}
            Some(head) if self.report.dry_run => {
                let held = ws.stat(&ws.scope.session_file(&head.session))?;
                let is_new = held.is_none_or(|held| held.modified < file.modified);
                self.finish(is_new, head.is_subagent);
            }
            Some(head) => {
                self.stage = Stage::Replay {
                    job: Box::new(ReplayJob {
                        is_backfill: true,
                        ..ReplayJob::default()
                    }),
                    is_subagent: head.is_subagent,
                }
            }
        }
        Ok(())
    }

    fn replay(
        &mut self,
        ws: &Workspace,
        mut job: Box<ReplayJob>,
        is_subagent: bool,
        file: &call::Source,
        feed: &Feed,
    ) -> Result<Progress> {
        let piece = feed.pieces.first().map(Vec::as_slice);
        match job.step(ws, None, file, piece) {
            Ok(progress) if !job.has_played() => {
                self.stage = Stage::Replay { job, is_subagent };
                return Ok(progress);
            }
            Ok(_) => {
                self.receipts.push(receipt(file));
                self.finish(job.tally.recorded > 0, is_subagent);
                self.closing = Some(job.clone_for_closing());
            }
            // One bad file must not keep the others out.
            Err(error) if matches!(error.kind, ErrorKind::InvalidInput | ErrorKind::Limit) => {
                self.leave(file, &error.message);
            }
            Err(error) => return Err(error),
        }
        self.report.recorded += job.tally.recorded;
        self.report.remembered += job.tally.remembered;
        self.report.error = self.report.error.take().or(job.report.error);
        Ok(Progress::more(0, 0))
    }

    fn finish(&mut self, is_new: bool, is_subagent: bool) {
        self.report.sessions += u64::from(is_new && !is_subagent);
        self.report.known += u64::from(!is_new);
    }

    fn leave(&mut self, file: &call::Source, reason: &str) {
        self.report.left.push(Left {
            path: file.name.clone(),
            reason: reason.to_owned(),
        });
    }
}
