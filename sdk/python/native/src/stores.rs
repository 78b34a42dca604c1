//! The host's stores, for `DirectoryStore` and `PostgresStore`.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, process};

use memwit::store::{
    Condition, Directory, Entry, Failure, FailureKind, FilePath, Files, LockName, Postgres, Store,
    Written,
};
use memwit::{Error, ErrorKind};
use pyo3::prelude::*;

use crate::failures::{memwit_error, store_error};

type Object<'py> = Bound<'py, PyAny>;

/// Returns one of the classes in which a store speaks to Python.
pub fn interface<'py>(py: Python<'py>, class: &str) -> PyResult<Object<'py>> {
    py.import("memwit.stores._interface")?.getattr(class)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyclass(frozen, name = "Store")]
pub struct NativeStore(Place);

enum Place {
    Directory(Directory),
    /// The mutex is taken only with the GIL, so a forked child never finds it held.
    Postgres(String, Mutex<Option<Pool>>),
}

/// Connections, and the process that they belong to.
struct Pool {
    process: u32,
    store: Postgres,
}

impl Drop for Pool {
    /// A forked child shares its parent's sockets, and closing them politely would end its sessions.
    fn drop(&mut self) {
        if self.process != process::id() {
            mem::forget(self.store.clone());
        }
    }
}

fn postgres(url: &str, pool: &Mutex<Option<Pool>>) -> PyResult<Postgres> {
    let process = process::id();
    let mut pool = locked(pool);
    if let Some(own) = pool.as_ref().filter(|pool| pool.process == process) {
        return Ok(own.store.clone());
    }
    let store = Postgres::new(url)
        .map_err(|failure| memwit_error(Error::new(ErrorKind::InvalidInput, failure.message)))?;
    Ok(pool.insert(Pool { process, store }).store.clone())
}

impl NativeStore {
    pub fn open(&self) -> PyResult<Box<dyn Store>> {
        Ok(match &self.0 {
            Place::Directory(directory) => Box::new(directory.clone()),
            Place::Postgres(url, pool) => Box::new(postgres(url, pool)?),
        })
    }
}

#[pymethods]
impl NativeStore {
    #[staticmethod]
    fn directory(path: PathBuf) -> Self {
        Self(Place::Directory(Directory::new(path)))
    }

    #[staticmethod]
    fn postgres(url: String) -> PyResult<Self> {
        let pool = Mutex::default();
        postgres(&url, &pool)?;
        Ok(Self(Place::Postgres(url, pool)))
    }

    fn begin(&self) -> PyResult<NativeFiles> {
        let files = self.open()?.begin().map_err(store_error)?;
        Ok(NativeFiles(Mutex::new(Some(files))))
    }

    /// Closes the idle connections, and the others when their calls end.
    fn close(&self) {
        if let Place::Postgres(_, pool) = &self.0 {
            locked(pool).take();
        }
    }

    fn __str__(&self) -> PyResult<String> {
        Ok(match &self.0 {
            Place::Directory(directory) => directory.path().display().to_string(),
            Place::Postgres(url, pool) => postgres(url, pool)?.to_string(),
        })
    }
}

/// `memwit.stores.Files`, for a program that uses one of these stores itself or wraps it.
#[pyclass(frozen, name = "Files")]
pub struct NativeFiles(Mutex<Option<Box<dyn Files>>>);

impl NativeFiles {
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut dyn Files) -> Result<T, Failure> + Send,
    ) -> PyResult<T> {
        let outcome = py.detach(|| match locked(&self.0).as_deref_mut() {
            Some(files) => work(files),
            None => Err(Failure::new(
                FailureKind::Other,
                "these files were used after their `with` block; call begin() again",
            )),
        });
        outcome.map_err(store_error)
    }
}

#[pymethods]
impl NativeFiles {
    fn stat<'py>(&self, py: Python<'py>, path: &str) -> PyResult<Option<Object<'py>>> {
        let found = self.with(py, |files| files.stat(&FilePath::new(path)?))?;
        found.map(|found| entry(py, found)).transpose()
    }

    fn list<'py>(
        &self,
        py: Python<'py>,
        folder: &str,
        recursive: bool,
    ) -> PyResult<Vec<Object<'py>>> {
        let entries = self.with(py, |files| match folder {
            "" => files.list(None, recursive),
            folder => files.list(Some(&FilePath::new(folder)?), recursive),
        })?;
        entries.into_iter().map(|it| entry(py, it)).collect()
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        path: &str,
        offset: u64,
        length: u64,
    ) -> PyResult<Object<'py>> {
        let read = self.with(py, |files| {
            files.read(&FilePath::new(path)?, offset, length)
        })?;
        interface(py, "Excerpt")?.call1((read.content, entry(py, read.entry)?))
    }

    fn put<'py>(
        &self,
        py: Python<'py>,
        path: &str,
        data: &[u8],
        #[pyo3(from_py_with = condition)] only_if: Condition,
    ) -> PyResult<Object<'py>> {
        let done = self.with(py, |files| files.put(&FilePath::new(path)?, data, &only_if));
        written(py, done?)
    }

    fn append<'py>(
        &self,
        py: Python<'py>,
        path: &str,
        data: &[u8],
        #[pyo3(from_py_with = condition)] only_if: Condition,
    ) -> PyResult<Object<'py>> {
        let done = self.with(py, |files| {
            files.append(&FilePath::new(path)?, data, &only_if)
        });
        written(py, done?)
    }

    fn rename(
        &self,
        py: Python<'_>,
        path: &str,
        target: &str,
        #[pyo3(from_py_with = condition)] only_if: Condition,
    ) -> PyResult<()> {
        self.with(py, |files| {
            files.rename(&FilePath::new(path)?, &FilePath::new(target)?, &only_if)
        })
    }

    fn remove(
        &self,
        py: Python<'_>,
        path: &str,
        #[pyo3(from_py_with = condition)] only_if: Condition,
    ) -> PyResult<()> {
        self.with(py, |files| files.remove(&FilePath::new(path)?, &only_if))
    }

    fn lock(&self, py: Python<'_>, name: &str, wait_ms: u64) -> PyResult<bool> {
        self.with(py, |files| {
            files.lock(&LockName::new(name)?, Duration::from_millis(wait_ms))
        })
    }

    fn unlock(&self, py: Python<'_>, name: &str) -> PyResult<()> {
        self.with(py, |files| {
            LockName::new(name).map(|name| files.unlock(&name))
        })
    }

    /// Releases every lock that is still held.
    fn close(&self, py: Python<'_>) {
        py.detach(|| drop(locked(&self.0).take()));
    }
}

fn entry(py: Python<'_>, entry: Entry) -> PyResult<Object<'_>> {
    interface(py, "Entry")?.call1((entry.path, entry.size, entry.modified, entry.version))
}

fn written(py: Python<'_>, written: Written) -> PyResult<Object<'_>> {
    interface(py, "Written")?.call1((written.before, entry(py, written.after)?))
}

fn condition(condition: &Object<'_>) -> PyResult<Condition> {
    let (tag, version): (String, Option<String>) = condition.extract()?;
    Ok(match tag.as_str() {
        "always" => Condition::Always,
        "absent" => Condition::Absent,
        _ => Condition::Version(version.unwrap_or_default()),
    })
}
