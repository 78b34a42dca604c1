//! The three imports: paths are checked and limits charged here, before a store or model is asked.

use std::time::{Duration, Instant};

use super::bindings::{self, clock, files, llm};
use super::sandbox::Sandbox;
use crate::limits::Limit;
use crate::model::{self, StopReason};
use crate::store::{
    Condition, Entry, Expected, Failure, FailureKind, FilePath, Files, LockName, Store, Written,
};
use crate::{Error, ErrorKind};

/// This is what the smallest change is charged: a new file takes a block of the disk.
const BLOCK_BYTES: u64 = 4096;
/// A path that starts so is read from the user's meaning folder.
const MEANING: &str = "@meaning/";
/// The `stat` of a path that starts so gives a folder's version.
const FOLDER: &str = "@folder/";
/// A `read` or a `list` of a path that starts so only gives notice of one.
const SOON: &str = "@soon/";
const MAX_LOCKS_HELD: usize = 64;

/// This is a trap, or else what the component is told.
type Answer<T> = wasmtime::Result<Result<T, files::Failure>>;

fn tell<T, W>(result: Result<T, Failure>, to_wit: impl FnOnce(T) -> W) -> Answer<W> {
    Ok(result.map(to_wit).map_err(Into::into))
}

fn read_only() -> Failure {
    Failure::new(FailureKind::Denied, "the workspace was opened read-only")
}

impl Sandbox {
    /// Runs `action` on the workspace, or on the meaning folder if that is where `path` leads.
    fn look<T>(
        &mut self,
        path: String,
        action: impl FnOnce(&mut dyn Files, &FilePath) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let Some((name, folder)) = path.strip_prefix(MEANING).zip(self.grants.meaning.as_ref())
        else {
            return action(&mut *self.files, &FilePath::new(path)?);
        };
        let files = match &mut self.meaning_files {
            Some(files) => files,
            closed => closed.insert(folder.begin()?),
        };
        action(&mut **files, &FilePath::new(name)?)
    }

    fn change<T>(
        &mut self,
        path: String,
        bytes: usize,
        action: impl FnOnce(&mut dyn Files, &FilePath) -> Result<T, Failure>,
    ) -> wasmtime::Result<Result<T, Failure>> {
        let path = match FilePath::new(path) {
            Ok(_) if self.grants.read_only => return Ok(Err(read_only())),
            Ok(path) => path,
            Err(failure) => return Ok(Err(failure)),
        };
        self.charge(bytes)?;
        Ok(action(&mut *self.files, &path))
    }

    fn charge(&mut self, bytes: usize) -> wasmtime::Result<()> {
        self.usage.written_bytes = self
            .usage
            .written_bytes
            .saturating_add(BLOCK_BYTES.max(bytes as u64));
        self.require(
            self.usage.written_bytes <= self.grants.limits.written_bytes,
            Limit::Written,
        )
    }
}

impl files::Host for Sandbox {
    fn stat(&mut self, path: String) -> Answer<Option<files::Entry>> {
        if let Some(folder) = path.strip_prefix(FOLDER) {
            let version = FilePath::new(folder).and_then(|it| self.files.folder_version(&it));
            let entry = |version| files::Entry {
                path,
                size: 0,
                modified: 0,
                version,
            };
            return tell(version, |version| version.map(entry));
        }
        tell(self.look(path, |files, path| files.stat(path)), |entry| {
            entry.map(Into::into)
        })
    }

    fn list(&mut self, folder: String, recursive: bool) -> Answer<Vec<files::Entry>> {
        if let Some(folder) = folder.strip_prefix(SOON) {
            let expect = |folder| self.files.expect(Expected::Listing { folder, recursive });
            return tell(FilePath::new(folder).map(expect), |()| Vec::new());
        }
        let folder = (!folder.is_empty())
            .then(|| FilePath::new(folder))
            .transpose();
        let entries = folder.and_then(|folder| self.files.list(folder.as_ref(), recursive));
        tell(entries, |entries| {
            entries.into_iter().map(Into::into).collect()
        })
    }

    fn read(&mut self, path: String, offset: u64, length: u64) -> Answer<files::Excerpt> {
        if let Some(path) = path.strip_prefix(SOON) {
            let noticed = FilePath::new(path).and_then(|path| {
                let answer = Failure::not_found(&path);
                self.files.expect(match offset {
                    u64::MAX => Expected::End { path, length },
                    _ => Expected::Range {
                        path,
                        offset,
                        length,
                    },
                });
                Err(answer)
            });
            return tell(noticed, |excerpt| excerpt);
        }
        // More than this could never fit, so the host does not load it either.
        let room = self.grants.limits.memory_bytes;
        let excerpt = self.look(path, |files, path| {
            files.read(path, offset, length.min(room))
        });
        if let Ok(excerpt) = &excerpt {
            self.require((excerpt.content.len() as u64) < room, Limit::Memory)?;
        }
        tell(excerpt, |read| files::Excerpt {
            content: bindings::content(read.content),
            entry: read.entry.into(),
        })
    }

    fn put(
        &mut self,
        path: String,
        data: files::Chunk,
        only_if: files::Condition,
    ) -> Answer<files::Written> {
        let data = bytes(&data);
        tell(
            self.change(path, data.len(), |files, path| {
                files.put(path, data, &only_if.into())
            })?,
            Into::into,
        )
    }

    fn append(
        &mut self,
        path: String,
        data: files::Chunk,
        only_if: files::Condition,
    ) -> Answer<files::Written> {
        let data = bytes(&data);
        tell(
            self.change(path, data.len(), |files, path| {
                files.append(path, data, &only_if.into())
            })?,
            Into::into,
        )
    }

    fn rename(&mut self, path: String, target: String, only_if: files::Condition) -> Answer<()> {
        let moved = self.change(path, 0, |files, path| {
            files.rename(path, &FilePath::new(target)?, &only_if.into())
        });
        tell(moved?, drop)
    }

    fn remove(&mut self, path: String, only_if: files::Condition) -> Answer<()> {
        tell(
            self.change(path, 0, |files, path| files.remove(path, &only_if.into()))?,
            drop,
        )
    }

    fn lock(&mut self, name: String, wait_ms: u32) -> Answer<bool> {
        let name = match LockName::new(name) {
            // A lock leaves a file behind, and would let a reader hold up the writers.
            Ok(_) if self.grants.read_only => return Ok(Err(read_only().into())),
            Ok(name) if self.locks.contains(&name) => return Ok(Ok(true)),
            Ok(name) => name,
            Err(failure) => return Ok(Err(failure.into())),
        };
        if self.locks.len() >= MAX_LOCKS_HELD {
            let message =
                format!("the component passed its lock limit of {MAX_LOCKS_HELD} at once");
            return Err(Error::new(ErrorKind::Limit, message).into());
        }
        self.charge(0)?;

        let wait = Duration::from_millis(wait_ms.into()).min(self.lock_wait_left);
        let began = Instant::now();
        let taken = self.files.lock(&name, wait);
        let waited = began.elapsed().min(wait);
        self.lock_wait_left -= waited;
        self.excuse(waited);
        if taken == Ok(true) {
            self.locks.insert(name);
        }
        Ok(taken.map_err(Into::into))
    }

    fn unlock(&mut self, name: String) -> wasmtime::Result<()> {
        if let Some(name) = LockName::new(name)
            .ok()
            .and_then(|name| self.locks.take(&name))
        {
            self.files.unlock(&name);
        }
        Ok(())
    }
}

impl clock::Host for Sandbox {
    fn now(&mut self) -> wasmtime::Result<i64> {
        Ok(self.grants.clock.now())
    }

    fn utc_offset(&mut self, at: i64) -> wasmtime::Result<i32> {
        Ok(self.grants.clock.utc_offset(at))
    }
}

impl llm::Host for Sandbox {
    fn model(&mut self) -> wasmtime::Result<Option<llm::ModelInfo>> {
        let info = self.grants.model.as_ref().map(|model| model.info());
        Ok(info.map(|info| llm::ModelInfo {
            id: info.id,
            context_tokens: info.context_tokens,
        }))
    }

    fn complete(
        &mut self,
        request: llm::Request,
    ) -> wasmtime::Result<Result<llm::Reply, llm::Failure>> {
        self.usage.model_calls = self.usage.model_calls.saturating_add(1);
        self.require(
            self.usage.model_calls <= self.grants.limits.model_calls,
            Limit::ModelCalls,
        )?;
        let Some(model) = self.grants.model.clone() else {
            return Ok(Err(llm::Failure {
                kind: llm::FailureKind::Rejected,
                message: "no model is set".into(),
            }));
        };
        let began = Instant::now();
        let began_at = self.grants.clock.now();
        let reply = model.complete(&model::Request {
            system: request.system,
            user: request.user,
            max_output_tokens: request.max_output_tokens,
            timeout: Duration::from_millis(request.timeout_ms.into()),
            hints: request.hints,
        });
        self.excuse(began.elapsed());
        // By the clock that the component sees, so that a fixed one gives the same log every time.
        let took_ms = self.grants.clock.now().saturating_sub(began_at).max(0);
        Ok(reply.map_err(Into::into).map(|reply| llm::Reply {
            text: reply.text,
            stop: match reply.stop {
                StopReason::Complete => llm::StopReason::Complete,
                StopReason::CutOff => llm::StopReason::CutOff,
                StopReason::Refused => llm::StopReason::Refused,
                StopReason::Other => llm::StopReason::Other,
            },
            model_id: reply.model_id.unwrap_or_else(|| model.info().id),
            input_tokens: reply.input_tokens,
            output_tokens: reply.output_tokens,
            cost_usd: reply.cost_usd,
            duration_ms: u32::try_from(took_ms).unwrap_or(u32::MAX),
        }))
    }
}

fn bytes(chunk: &files::Chunk) -> &[u8] {
    match chunk {
        files::Chunk::Text(text) => text.as_bytes(),
        files::Chunk::Bytes(bytes) => bytes,
    }
}

impl From<files::Condition> for Condition {
    fn from(condition: files::Condition) -> Self {
        match condition {
            files::Condition::Always => Self::Always,
            files::Condition::Absent => Self::Absent,
            files::Condition::Version(version) => Self::Version(version),
        }
    }
}

impl From<Entry> for files::Entry {
    fn from(
        Entry {
            path,
            size,
            modified,
            version,
        }: Entry,
    ) -> Self {
        Self {
            path,
            size,
            modified,
            version,
        }
    }
}

impl From<Written> for files::Written {
    fn from(written: Written) -> Self {
        Self {
            before: written.before,
            after: written.after.into(),
        }
    }
}

impl From<Failure> for files::Failure {
    fn from(failure: Failure) -> Self {
        let kind = match failure.kind {
            FailureKind::NotFound => files::FailureKind::NotFound,
            FailureKind::Conflict => files::FailureKind::Conflict,
            FailureKind::InvalidPath => files::FailureKind::InvalidPath,
            FailureKind::Denied => files::FailureKind::Denied,
            FailureKind::NoSpace => files::FailureKind::NoSpace,
            FailureKind::Other => files::FailureKind::Other,
        };
        Self {
            kind,
            message: failure.message,
        }
    }
}

impl From<model::Failure> for llm::Failure {
    fn from(failure: model::Failure) -> Self {
        let kind = match failure.kind {
            model::FailureKind::Timeout => llm::FailureKind::Timeout,
            model::FailureKind::TooLong => llm::FailureKind::TooLong,
            model::FailureKind::Unavailable => llm::FailureKind::Unavailable,
            model::FailureKind::Rejected => llm::FailureKind::Rejected,
            model::FailureKind::Other => llm::FailureKind::Other,
        };
        Self {
            kind,
            message: failure.message,
        }
    }
}
