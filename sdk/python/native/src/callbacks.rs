//! A program's own store, clock, model and progress function, as the host's traits.

use std::ops::ControlFlow;
use std::time::Duration;

use memwit::Progress;
use memwit::clock::Clock;
use memwit::model::{self, Model, Reply, StopReason};
use memwit::store::{
    Condition, Entry, Excerpt, Failure, FilePath, Files, LockName, Store, Written,
};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::failures::{model_failure, raise, store_failure};
use crate::stores::interface;

type Object<'py> = Bound<'py, PyAny>;

/// Runs `work` on `object` with the GIL. An exception ends the call.
fn ask<T>(object: &Py<PyAny>, work: impl FnOnce(&Object<'_>) -> PyResult<T>) -> T {
    Python::attach(|py| work(object.bind(py))).unwrap_or_else(|error| raise(error))
}

/// Like [`ask`], but a `StoreError` is an answer.
fn ask_store<T>(
    object: &Py<PyAny>,
    work: impl FnOnce(&Object<'_>) -> PyResult<T>,
) -> Result<T, Failure> {
    Python::attach(|py| work(object.bind(py)).map_err(|error| store_failure(py, error)))
}

pub fn progress(tell: Py<PyAny>) -> impl Fn(Progress) -> ControlFlow<()> {
    move |progress| {
        let arguments = (progress.done, progress.total.unwrap_or(0));
        ask(&tell, |tell| tell.call1(arguments).map(drop));
        ControlFlow::Continue(())
    }
}

pub struct OwnClock(pub Py<PyAny>);

impl Clock for OwnClock {
    fn now(&self) -> i64 {
        ask(&self.0, |clock| {
            whole(&clock.call_method0("now")?)?.extract()
        })
    }

    fn utc_offset(&self, at: i64) -> i32 {
        ask(&self.0, |clock| {
            whole(&clock.call_method1("utc_offset", (at,))?)?.extract()
        })
    }
}

/// Python's own functions of time give floats.
fn whole<'py>(number: &Object<'py>) -> PyResult<Object<'py>> {
    number.call_method0("__int__")
}

pub struct OwnModel {
    /// Returns a checked `ModelReply`, within the request's time.
    complete: Py<PyAny>,
    info: model::Info,
}

impl OwnModel {
    pub fn new(complete: Py<PyAny>, id: String, context_tokens: u32) -> Self {
        let info = model::Info { id, context_tokens };
        Self { complete, info }
    }
}

impl Model for OwnModel {
    fn info(&self) -> model::Info {
        self.info.clone()
    }

    fn complete(&self, request: &model::Request) -> Result<Reply, model::Failure> {
        let arguments = (
            &request.system,
            &request.user,
            request.max_output_tokens,
            request.timeout.as_secs_f64(),
            &request.hints,
        );
        Python::attach(|py| {
            let answer = self.complete.bind(py).call1(arguments);
            answer
                .and_then(|answer| reply(&answer))
                .map_err(|error| model_failure(py, error))
        })
    }
}

fn reply(reply: &Object<'_>) -> PyResult<Reply> {
    Ok(Reply {
        text: reply.getattr("text")?.extract()?,
        stop: match reply.getattr("stop")?.extract()? {
            "complete" => StopReason::Complete,
            "cut-off" => StopReason::CutOff,
            "refused" => StopReason::Refused,
            _ => StopReason::Other,
        },
        model_id: reply.getattr("model_id")?.extract()?,
        input_tokens: reply.getattr("input_tokens")?.extract()?,
        output_tokens: reply.getattr("output_tokens")?.extract()?,
        cost_usd: reply.getattr("cost_usd")?.extract()?,
    })
}

/// Holds `_Visits` of `_caller.py`, which enters and leaves the store's context.
pub struct OwnStore(pub Py<PyAny>);

impl Store for OwnStore {
    fn begin(&self) -> Result<Box<dyn Files>, Failure> {
        let (files, leave) = ask_store(&self.0, |visits| visits.call_method0("enter")?.extract())?;
        Ok(Box::new(OwnFiles { files, leave }))
    }
}

struct OwnFiles {
    files: Py<PyAny>,
    leave: Py<PyAny>,
}

impl Drop for OwnFiles {
    /// `leave` keeps the store's exceptions for later, since unwinding from here could abort.
    fn drop(&mut self) {
        Python::attach(|py| {
            if let Err(error) = self.leave.call0(py) {
                error.write_unraisable(py, None);
            }
        });
    }
}

impl OwnFiles {
    fn write(
        &self,
        method: &str,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure> {
        ask_store(&self.files, |files| {
            let arguments = (path.as_str(), data, condition(files.py(), only_if)?);
            let (before, after) = files.call_method1(method, arguments)?.extract()?;
            let after = entry(&after)?;
            Ok(Written { before, after })
        })
    }
}

impl Files for OwnFiles {
    fn stat(&mut self, path: &FilePath) -> Result<Option<Entry>, Failure> {
        ask_store(&self.files, |files| {
            let found: Option<Object<'_>> =
                files.call_method1("stat", (path.as_str(),))?.extract()?;
            found.as_ref().map(entry).transpose()
        })
    }

    fn list(&mut self, folder: Option<&FilePath>, recursive: bool) -> Result<Vec<Entry>, Failure> {
        let arguments = (folder.map_or("", FilePath::as_str), recursive);
        let mut entries: Vec<Entry> = ask_store(&self.files, |files| {
            let found = files.call_method1("list", arguments)?.try_iter()?;
            found.map(|found| entry(&found?)).collect()
        })?;
        // A store may hold other programs' files, which the component could not name.
        entries.retain(|entry| FilePath::new(&entry.path).is_ok());
        Ok(entries)
    }

    fn read(&mut self, path: &FilePath, offset: u64, length: u64) -> Result<Excerpt, Failure> {
        ask_store(&self.files, |files| {
            let excerpt = files.call_method1("read", (path.as_str(), offset, length))?;
            let (content, found): (PyBackedBytes, _) = excerpt.extract()?;
            Ok(Excerpt {
                content: content.to_vec(),
                entry: entry(&found)?,
            })
        })
    }

    fn put(
        &mut self,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure> {
        self.write("put", path, data, only_if)
    }

    fn append(
        &mut self,
        path: &FilePath,
        data: &[u8],
        only_if: &Condition,
    ) -> Result<Written, Failure> {
        self.write("append", path, data, only_if)
    }

    fn rename(
        &mut self,
        path: &FilePath,
        target: &FilePath,
        only_if: &Condition,
    ) -> Result<(), Failure> {
        ask_store(&self.files, |files| {
            let only_if = condition(files.py(), only_if)?;
            let arguments = (path.as_str(), target.as_str(), only_if);
            files.call_method1("rename", arguments).map(drop)
        })
    }

    fn remove(&mut self, path: &FilePath, only_if: &Condition) -> Result<(), Failure> {
        ask_store(&self.files, |files| {
            let arguments = (path.as_str(), condition(files.py(), only_if)?);
            files.call_method1("remove", arguments).map(drop)
        })
    }

    fn lock(&mut self, name: &LockName, wait: Duration) -> Result<bool, Failure> {
        ask_store(&self.files, |files| {
            let arguments = (name.as_str(), wait.as_millis());
            files.call_method1("lock", arguments)?.is_truthy()
        })
    }

    fn unlock(&mut self, name: &LockName) {
        ask(&self.files, |files| {
            files.call_method1("unlock", (name.as_str(),)).map(drop)
        });
    }
}

fn entry(entry: &Object<'_>) -> PyResult<Entry> {
    Ok(Entry {
        path: entry.getattr("path")?.extract()?,
        size: entry.getattr("size")?.extract()?,
        modified: entry.getattr("modified")?.extract()?,
        version: entry.getattr("version")?.extract()?,
    })
}

fn condition<'py>(py: Python<'py>, condition: &Condition) -> PyResult<Object<'py>> {
    interface(py, "Condition")?.call1(match condition {
        Condition::Always => ("always", None),
        Condition::Absent => ("absent", None),
        Condition::Version(version) => ("version", Some(version)),
    })
}
