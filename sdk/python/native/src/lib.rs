//! `memwit._native`: the Rust host, for the Python package around it. `_native.pyi` has its types.
//!
//! Arguments and reports cross as JSON text, and a call holds the GIL only while it calls back.

mod callbacks;
mod failures;
mod stores;

use std::path::PathBuf;
use std::time::Duration;

use memwit::{Error, ErrorKind, Limits, Memwit, Report, Source};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

use self::callbacks::{OwnClock, OwnModel, OwnStore};
use self::failures::{detached, memwit_error};
use self::stores::NativeStore;

const MIB: u64 = 1 << 20;

/// What a call may reach and use. `Grants` in `_caller.py` has the same fields.
#[derive(FromPyObject)]
struct Grants {
    model_id: String,
    context_tokens: u32,
    meaning_dir: Option<PathBuf>,
    global_dir: Option<PathBuf>,
    read_only: bool,
    confine_to_user: bool,
    max_seconds: Option<f64>,
    max_memory_mib: Option<u64>,
    max_value_mib: Option<u64>,
    max_written_mib: Option<u64>,
    max_model_calls: Option<u32>,
    max_steps: Option<u32>,
}

impl Grants {
    fn limits(&self) -> Limits {
        let bytes = |mib: u64| mib.saturating_mul(MIB);
        let time = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        let mut limits = Limits::default();
        limits.time = self.max_seconds.map_or(limits.time, time);
        limits.memory_bytes = self.max_memory_mib.map_or(limits.memory_bytes, bytes);
        limits.value_bytes = self.max_value_mib.map_or(limits.value_bytes, bytes);
        limits.written_bytes = self.max_written_mib.map_or(limits.written_bytes, bytes);
        limits.model_calls = self.max_model_calls.unwrap_or(limits.model_calls);
        limits.steps = self.max_steps.unwrap_or(limits.steps);
        limits
    }
}

/// A workspace, set up for one call. Every method gives its report as JSON.
#[pyclass(frozen)]
struct Call(Memwit);

#[pymethods]
impl Call {
    /// The first of a process loads the component. It keeps the GIL meanwhile, so that no other
    /// thread can fork a child in which the loading would never end.
    #[new]
    fn new(
        store: Bound<'_, PyAny>,
        options: &str,
        grants: Grants,
        clock: Option<Py<PyAny>>,
        complete: Option<Py<PyAny>>,
        on_progress: Py<PyAny>,
    ) -> PyResult<Self> {
        let builder = match store.cast::<NativeStore>() {
            Ok(native) => Memwit::builder(native.get().open()?),
            Err(_) => Memwit::builder(OwnStore(store.unbind())),
        };
        let mut builder = builder
            .options(parse(options).map_err(memwit_error)?)
            .limits(grants.limits())
            .read_only(grants.read_only)
            .confine_to_user(grants.confine_to_user);
        if let Some(folder) = grants.meaning_dir {
            builder = builder.meaning_dir(folder);
        }
        if let Some(clock) = clock {
            builder = builder.clock(OwnClock(clock));
        }
        if let Some(complete) = complete {
            builder = builder.model(OwnModel::new(
                complete,
                grants.model_id,
                grants.context_tokens,
            ));
        }
        let mut memwit = builder.build().map_err(memwit_error)?;
        if let Some(folder) = grants.global_dir {
            memwit = memwit.with_global_dir(folder);
        }
        Ok(Self(memwit.with_progress(callbacks::progress(on_progress))))
    }

    fn export(&self, py: Python<'_>, name: &str, arguments: &str) -> PyResult<String> {
        report(py, || self.0.call(name, &parse(arguments)?))
    }

    fn record(&self, py: Python<'_>, session: &str, events: &[u8]) -> PyResult<String> {
        report(py, || self.0.record(session, events))
    }

    fn record_commits(&self, py: Python<'_>, commits: &[u8], request: &str) -> PyResult<String> {
        report(py, || self.0.record_commits(commits, &parse(request)?))
    }

    fn remember_many(&self, py: Python<'_>, memories: &[u8]) -> PyResult<String> {
        report(py, || self.0.remember_many(memories))
    }

    fn replay(&self, py: Python<'_>, file: PathBuf, session: Option<&str>) -> PyResult<String> {
        report(py, || self.0.replay(Source::file(file)?, session))
    }

    fn backfill(&self, py: Python<'_>, files: Vec<PathBuf>, dry_run: bool) -> PyResult<String> {
        report(py, || {
            let sources: memwit::Result<Vec<_>> = files.iter().map(Source::file).collect();
            self.0.backfill(&sources?, dry_run)
        })
    }

    fn hook(&self, py: Python<'_>, client: &str, payload: &str) -> PyResult<String> {
        report(py, || self.0.hook(client, payload))
    }

    fn import_memory(&self, py: Python<'_>, folder: PathBuf, dry_run: bool) -> PyResult<String> {
        report(py, || self.0.import_memory(folder, dry_run))
    }

    fn install_meaning(
        &self,
        py: Python<'_>,
        folder: Option<PathBuf>,
        dry_run: bool,
    ) -> PyResult<String> {
        report(py, || match folder {
            _ if dry_run => self.0.check_meaning(),
            Some(folder) => self.0.install_meaning_from(folder),
            None => self.0.install_meaning(),
        })
    }
}

fn report<T: Into<Report>>(
    py: Python<'_>,
    call: impl FnOnce() -> memwit::Result<T> + Send,
) -> PyResult<String> {
    detached(py, || call().map(|answer| answer.into().to_string()))?.map_err(memwit_error)
}

fn parse<T: DeserializeOwned>(json: &str) -> memwit::Result<T> {
    serde_json::from_str(json).map_err(|error| {
        let message = format!("an argument cannot be passed as JSON: {error}");
        Error::new(ErrorKind::InvalidInput, message)
    })
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::Call;
    #[pymodule_export]
    use super::stores::{NativeFiles, NativeStore};
}
