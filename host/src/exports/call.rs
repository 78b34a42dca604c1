//! One use of an export: a single call, or all the steps of a long job.

use std::cell::Cell;

use memwit_types::{self as types, Feed, Notices, Span, Step};
use wasmtime::component::{ComponentNamedList, ComponentType, Lift, Lower};

use crate::answers::Record;
use crate::limits::Limit;
use crate::runtime::{Export, Usage, fault};
use crate::{Memwit, Progress, Report, Result, Source};

/// Has a method for each export. The limits count all that is done through one of these.
pub(crate) struct Call<'m> {
    memwit: &'m Memwit,
    usage: Cell<Usage>,
}

mod bindings {
    use super::Call;
    use crate::{Error, Result};

    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

impl Call<'_> {
    fn invoke<R>(&self, export: Export, params: impl ComponentNamedList + Lower) -> Result<R>
    where
        R: ComponentType + Lift + 'static,
    {
        let Memwit {
            runtime, grants, ..
        } = self.memwit;
        let mut usage = self.usage.get();
        let answer = runtime.call(grants, &mut usage, export, params);
        self.usage.set(usage);
        answer
    }
}

/// What a job has come to.
pub(super) struct Ended<T> {
    pub answer: T,
    pub notices: Notices,
    pub is_cancelled: bool,
}

impl Memwit {
    pub(crate) fn once<T: Record>(
        &self,
        export: impl FnOnce(&Call, types::Options) -> Result<(T, Notices)>,
    ) -> Result<T::Answer> {
        let (answer, notices) = export(&self.begin(), self.options.typed("options")?)?;
        let report = Report::new(types::json::report(&answer, &notices), false);
        Ok(answer.with_report(report))
    }

    pub(crate) fn job<T: Record>(
        &self,
        export: impl Fn(&Call, types::Options, Option<String>) -> Result<(T, Step)>,
    ) -> Result<T::Answer> {
        self.fed(&[], |call, options, _, cursor| {
            export(call, options, cursor)
        })
    }

    pub(crate) fn fed<T: Record>(
        &self,
        sources: &[Source],
        export: impl Fn(&Call, types::Options, Feed, Option<String>) -> Result<(T, Step)>,
    ) -> Result<T::Answer> {
        let Ended {
            answer,
            notices,
            is_cancelled,
        } = self.drive(sources, export)?;
        let report = Report::new(types::json::report(&answer, &notices), is_cancelled);
        Ok(answer.with_report(report))
    }

    fn begin(&self) -> Call<'_> {
        Call {
            memwit: self,
            usage: Cell::default(),
        }
    }

    /// The one driver of long jobs: it repeats the call, feeds it, reports progress and cancels.
    pub(super) fn drive<T>(
        &self,
        sources: &[Source],
        export: impl Fn(&Call, types::Options, Feed, Option<String>) -> Result<(T, Step)>,
    ) -> Result<Ended<T>> {
        let (call, options) = (self.begin(), self.options.typed("options")?);
        let mut last = Step::default();
        for _ in 0..self.grants.limits.steps {
            let feed = Feed {
                sources: sources.iter().map(Source::describe).collect(),
                pieces: self.fetch(sources, &last.wants)?,
            };
            let (answer, step) = export(&call, options.clone(), feed, last.cursor)?;
            let progress = Progress {
                done: step.done,
                total: (step.total > 0).then_some(step.total),
            };
            let tell = self.on_progress.as_ref();
            let is_cancelled =
                step.cursor.is_some() && tell.is_some_and(|tell| tell(progress).is_break());
            if step.cursor.is_none() || is_cancelled {
                let notices = step.notices;
                return Ok(Ended {
                    answer,
                    notices,
                    is_cancelled,
                });
            }
            last = step;
        }
        Err(self.grants.limits.passed(Limit::Steps))
    }

    fn fetch(&self, sources: &[Source], wants: &[Span]) -> Result<Vec<Vec<u8>>> {
        // What even an empty piece costs the host, so that their number is bounded too.
        const OVERHEAD_BYTES: u64 = 1024;
        let mut room = self.grants.limits.memory_bytes;
        let fetch_one = |span: &Span| {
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
