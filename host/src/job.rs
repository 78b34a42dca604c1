//! The one driver of long jobs: it repeats the call, feeds it, reports progress and cancels.

use std::mem;

use crate::limits::Limit;
use crate::runtime::bindings::{compaction, memory_flush, types, workspace};
use crate::runtime::{Usage, fault};
use crate::{Memwit, Progress, Report, Result, Source};

/// This is an answer that holds a step.
pub(crate) trait Stepped {
    fn step(&mut self) -> &mut types::Step;
}

impl Stepped for types::Step {
    fn step(&mut self) -> &mut types::Step {
        self
    }
}

impl Stepped for memory_flush::Flushed {
    fn step(&mut self) -> &mut types::Step {
        &mut self.step
    }
}

impl Stepped for compaction::Compressed {
    fn step(&mut self) -> &mut types::Step {
        &mut self.step
    }
}

impl Stepped for compaction::Compacted {
    fn step(&mut self) -> &mut types::Step {
        &mut self.step
    }
}

impl Memwit {
    /// Runs a job to its end or until it is cancelled. Returns the last answer and its report.
    pub(crate) fn drive<A: Stepped>(
        &self,
        sources: &[Source],
        mut call: impl FnMut(&mut Usage, &workspace::Feed, Option<&str>) -> Result<A>,
    ) -> Result<(A, Report)> {
        let mut feed = workspace::Feed {
            sources: sources.iter().map(Source::describe).collect(),
            pieces: vec![],
        };
        let mut usage = Usage::default();
        let mut cursor = None;
        for _ in 0..self.grants.limits.steps {
            let mut answer = call(&mut usage, &feed, cursor.as_deref())?;
            let step = answer.step();
            cursor = step.cursor.take();
            let progress = Progress {
                done: step.done,
                total: (step.total > 0).then_some(step.total),
            };
            let cancelled = cursor.is_some()
                && self
                    .on_progress
                    .as_ref()
                    .is_some_and(|tell| tell(progress).is_break());
            if cursor.is_none() || cancelled {
                let report = Report::of_job(&step.report, cancelled)?;
                return Ok((answer, report));
            }
            // Free the last pieces before the next are read.
            drop(mem::take(&mut feed.pieces));
            feed.pieces = self.fetch(sources, &step.wants)?;
        }
        Err(self.grants.limits.passed(Limit::Steps))
    }

    fn fetch(&self, sources: &[Source], wants: &[types::Span]) -> Result<Vec<Vec<u8>>> {
        // What even an empty piece costs the host, so that their number is bounded too.
        const OVERHEAD_BYTES: u64 = 1024;
        let mut room = self.grants.limits.memory_bytes;
        let fetch_one = |span: &types::Span| {
            let source = sources.get(span.source as usize);
            let source = source
                .ok_or_else(|| fault("the component asked for a file that it was not offered"))?;
            let cost = source
                .available(span.offset, span.length)
                .saturating_add(OVERHEAD_BYTES);
            room = room
                .checked_sub(cost)
                .ok_or_else(|| self.grants.limits.passed(Limit::Memory))?;
            source.read(span.offset, span.length)
        };
        wants.iter().map(fetch_one).collect()
    }
}
