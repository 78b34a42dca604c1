//! One use of an export: a single call, or all the steps of a long job.

use std::cell::Cell;
use std::thread;
use std::time::Duration;

use memwit_types::{self as types, Feed, Notices, Span, Step};
use wasmtime::component::{ComponentNamedList, ComponentType, Lift, Lower};

use crate::answers::Record;
use crate::limits::Limit;
use crate::runtime::{Export, Usage, fault};
use crate::{Memwit, Options, Progress, Report, Result, Source};

/// The WIT allows a step no longer wait.
const MOST_WAIT_MS: u32 = 100;

/// One call, with a method for each export. The limits apply to all that is done through it.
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
        let (answer, notices) = export(&self.begin(), self.caller()?)?;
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

    /// Returns the options, and what the store's repository says now where they say nothing.
    fn caller(&self) -> Result<types::Options> {
        let mut options = Options::new();
        if let Some(repository) = self.grants.store.repository() {
            options = options.has_remote(repository.has_remote());
            if let Some(id) = repository.clone_id() {
                options = options.clone_id(&id);
            }
        }
        options.0.extend(self.options.0.clone());
        options.typed("options")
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
        let (call, options) = (self.begin(), self.caller()?);
        let mut last = Step::default();
        let mut sources = sources.to_vec();
        for _ in 0..self.grants.limits.steps {
            if last.wait_ms > 0 {
                thread::sleep(Duration::from_millis(last.wait_ms.min(MOST_WAIT_MS).into()));
                sources.iter_mut().for_each(Source::measure_again);
            }
            let feed = Feed {
                sources: sources.iter().map(Source::describe).collect(),
                pieces: self.fetch(&sources, &last.wants)?,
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
