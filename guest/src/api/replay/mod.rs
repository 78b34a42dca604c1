//! `replay`: a transcript or an events file through the whole loop, at its own times.

pub mod backfill;
mod pace;
mod play;
mod source;

use std::collections::{BTreeMap, VecDeque};

use memwit_types::{ContextRequest, Replayed, Turn};
use pace::Pace;
use serde::{Deserialize, Serialize};
use source::Source;

use crate::base::error::{Error, Result};
use crate::base::json::PIECE;
use crate::base::name::Name;
use crate::base::text;
use crate::base::text::quote;
use crate::base::time::Timestamp;
use crate::clients::Item;
use crate::jobs::record::Tally;
use crate::jobs::summarise_sessions::SummariseJob;
use crate::jobs::{count, flush, init, roll_up_log, summarise_sessions};
use crate::memory::backlog;
use crate::recall::{context, search};
use crate::storage::call::{self, Feed, Job, Progress, Span};
use crate::storage::workspace::Workspace;
use crate::summarise::model::Reason;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Stage {
    #[default]
    Start,
    Detect,
    /// An events file is read twice, so that a bad line is found before anything is written.
    Check,
    Play,
    Compress,
    Count,
    Compact,
    /// A prompt's hook builds no index, so it has to find one.
    Index,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ReplayJob {
    /// Whether the file is one of many from this project, whose root is thus known.
    is_backfill: bool,
    /// The file's name, which is its session's. A fork's first records name the parent instead.
    own_session: Option<String>,
    stage: Stage,
    source: Source,
    /// Items read but not yet played.
    queue: VecDeque<Item>,
    pace: Pace,
    /// Whether the compaction at the head of the queue has had its snapshot.
    saved_for_compaction: bool,
    /// The silent turn that must run before the next item.
    turn: Option<Turn>,
    compress: SummariseJob,
    tally: Tally,
    kinds: BTreeMap<String, u64>,
    /// The times of the first and the latest event that were played.
    began: Option<Timestamp>,
    ended: Option<Timestamp>,
    /// All but the four above.
    report: Replayed,
}

impl Job for ReplayJob {
    type Outcome = Replayed;

    fn outcome(&self) -> Replayed {
        Replayed {
            recorded: self.tally.recorded,
            remembered: self.tally.remembered,
            learned: self.tally.learned,
            kinds: self.kinds.clone().into_iter().collect(),
            began: self.began.map(Into::into),
            ended: self.ended.map(Into::into),
            ..self.report.clone()
        }
    }
}

pub fn step(
    ws: &Workspace,
    job: &mut ReplayJob,
    session: Option<&str>,
    feed: &Feed,
) -> Result<Progress> {
    let [file] = &feed.sources[..] else {
        return Err(Error::input("replay takes one file; offer exactly one"));
    };
    job.step(ws, session, file, feed.pieces.first().map(Vec::as_slice))
}

impl ReplayJob {
    fn step(
        &mut self,
        ws: &Workspace,
        session: Option<&str>,
        file: &call::Source,
        piece: Option<&[u8]>,
    ) -> Result<Progress> {
        if self.stage == Stage::Detect {
            let named = self.source.open(ws, piece.unwrap_or_default(), file);
            if self.is_backfill {
                self.source.set_root(ws.options.project_root.as_deref());
            }
            let name = session.map_or(Ok(named), |name| Name::new("session", name))?;
            let file_name = file.name.rsplit(['/', '\\']).next().unwrap_or_default();
            let stem = file_name
                .strip_suffix(".jsonl")
                .filter(|_| session.is_none());
            self.own_session = stem.map(str::to_owned);
            self.report.format = self.source.format().to_owned();
            self.report.session = name.to_string();
            self.stage = if self.source.is_transcript() {
                Stage::Play
            } else {
                Stage::Check
            };
        } else if self.stage == Stage::Start {
            self.stage = Stage::Detect;
        } else if self.stage == Stage::Check {
            self.source
                .read(ws, piece.unwrap_or_default(), file, &mut |_| {})?;
            if self.source.framer.ended {
                self.source = Source::default();
                self.stage = Stage::Play;
            }
        } else {
            if let Some(piece) = piece {
                self.source
                    .read(ws, piece, file, &mut |item| self.queue.push_back(item))?;
                self.report.skipped_lines = self.source.framer.skipped;
            }
            if !self.advance(ws)? {
                return Ok(Progress {
                    done: file.size,
                    total: file.size,
                    ..Progress::FINISHED
                });
            }
        }
        let offset = self.source.framer.offset;
        let is_hungry = !self.source.framer.ended && self.queue.is_empty() && self.turn.is_none();
        let wants = Vec::from_iter(is_hungry.then_some(Span {
            source: 0,
            offset,
            length: PIECE,
        }));
        let done = if self.stage == Stage::Check {
            0
        } else {
            offset.min(file.size)
        };
        Ok(Progress {
            wants,
            ..Progress::more(done, file.size)
        })
    }

    fn has_played(&self) -> bool {
        self.stage == Stage::Compress && self.turn.is_none()
    }

    /// Creates the job that continues from here for all the sessions of a backfill.
    fn clone_for_closing(&self) -> Box<Self> {
        Box::new(Self {
            is_backfill: true,
            stage: Stage::Compress,
            compress: SummariseJob::of_the_past(),
            ended: self.ended,
            report: Replayed {
                session: self.report.session.clone(),
                ..Replayed::default()
            },
            ..Self::default()
        })
    }

    /// Runs one step of the work that writes. Returns whether there is more.
    fn advance(&mut self, ws: &Workspace) -> Result<bool> {
        if !ws.exists()? {
            init::init(ws)?;
        }
        let name = Name::new("session", &self.report.session)?;
        ws.set_now(self.ended);
        if let Some(turn) = &mut self.turn {
            if !flush::turn_step(ws, &name, turn)? {
                self.report.notes += turn.notes;
                self.report.error = turn.error.take();
                self.turn = None;
            }
        } else if self.stage == Stage::Play {
            self.play(ws, &name)?;
            if self.source.framer.ended && self.queue.is_empty() {
                self.stage = Stage::Compress;
            }
        } else if self.stage == Stage::Compress {
            self.compress(ws)?;
        } else if self.stage == Stage::Count {
            count::count(ws)?;
            self.stage = Stage::Compact;
        } else if self.stage == Stage::Compact {
            if !roll_up_log::step(ws, &mut self.report.compact, true)?.more {
                self.stage = Stage::Index;
            }
        } else if !search::catch_up(ws)? {
            return self.finish(ws).map(|()| false);
        }
        Ok(true)
    }

    fn compress(&mut self, ws: &Workspace) -> Result<()> {
        // Even a skipped attempt is logged, and a second replay is to change nothing.
        if self.report.compress.chunks == 0
            && backlog::waiting_sessions(ws, &ws.active_files(&ws.scope)?)?.is_empty()
        {
            self.report.compress = summarise_sessions::skipped(Reason::Empty);
            self.stage = Stage::Count;
            return Ok(());
        }
        if !summarise_sessions::step(ws, &mut self.compress, true)?.more {
            self.stage = Stage::Count;
        }
        self.report.compress = self.compress.outcome();
        Ok(())
    }

    fn finish(&mut self, ws: &Workspace) -> Result<()> {
        let report = &mut self.report;
        report.error = report
            .error
            .take()
            .or(report.compress.error.clone())
            .or(report.compact.error.clone());
        if self.is_backfill {
            return Ok(());
        }
        let mut ws = ws.clone();
        ws.agent = ws.agent.take().or(report
            .agent
            .as_deref()
            .and_then(|name| Name::new("agent", name).ok()));
        report.agent = ws.agent.as_ref().map(Name::to_string);
        report.context = context::context(&ws, &ContextRequest::default())?.content;
        if self.began.is_none() && self.source.matches_hooks() {
            ws.warn("the file holds no events");
        }
        Ok(())
    }
}
