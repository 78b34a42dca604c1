//! The three imports: paths are checked and limits charged here, before a store or model is asked.

use std::time::{Duration, Instant};

use super::bindings::files::Area;
use super::bindings::{clock, files, llm};
use super::confinement::Confinement;
use super::sandbox::Sandbox;
use crate::limits::Limit;
use crate::model::{self, StopReason};
use crate::store::{Condition, Entry, Expected, Failure, FailureKind, FilePath, LockName, Written};
use crate::{Error, ErrorKind};

/// The charge for the smallest change: a new file takes a block of the disk.
const BLOCK_BYTES: u64 = 4096;
const MAX_LOCKS_HELD: usize = 64;

/// A trap, or else what the component is told.
type Answer<T> = wasmtime::Result<Result<T, files::Failure>>;

fn tell<T, W>(result: Result<T, Failure>, to_wit: impl FnOnce(T) -> W) -> Answer<W> {
    Ok(result.map(to_wit).map_err(Into::into))
}

fn denied(message: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Denied, message)
}

impl Sandbox {
    /// Checks a path, and if the call is confined, that `rule` allows it.
    fn permitted(
        &self,
        path: String,
        rule: impl FnOnce(&Confinement, &str) -> bool,
    ) -> Result<FilePath, Failure> {
        let path = FilePath::new(path)?;
        match &self.confinement {
            Some(confinement) if !rule(confinement, path.as_str()) => {
                Err(denied(confinement.refusal(path.as_str())))
            }
            _ => Ok(path),
        }
    }

    fn readable(&self, path: String) -> Result<FilePath, Failure> {
        self.permitted(path, Confinement::may_read)
    }

    fn changeable(&self, path: String) -> Result<FilePath, Failure> {
        self.permitted(path, Confinement::may_change)
    }

    fn require_writable(&self, area: Area) -> Result<(), Failure> {
        match area {
            Area::Meaning | Area::Global => Err(denied("that area can only be read")),
            _ if self.grants.read_only => Err(denied("the workspace was opened read-only")),
            _ => Ok(()),
        }
    }

    /// Charges for a change of `bytes` to `area`, and makes it.
    fn change<T>(
        &mut self,
        area: Area,
        bytes: usize,
        action: impl FnOnce(&mut Self) -> Result<T, Failure>,
    ) -> wasmtime::Result<Result<T, Failure>> {
        if let Err(failure) = self.require_writable(area) {
            return Ok(Err(failure));
        }
        self.charge(bytes)?;
        Ok(action(self))
    }

    fn expected(&self, read: files::Expected) -> Result<Expected, Failure> {
        Ok(match read {
            files::Expected::Range(range) => Expected::Range {
                path: self.readable(range.path)?,
                offset: range.offset,
                length: range.length,
            },
            files::Expected::Tail(tail) => Expected::End {
                path: self.readable(tail.path)?,
                length: tail.length,
            },
            files::Expected::Listing(listing) => Expected::Listing {
                folder: FilePath::new(listing.folder)?,
                recursive: listing.recursive,
            },
        })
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
    fn describe(&mut self) -> wasmtime::Result<files::StoreInfo> {
        let store = &self.grants.store;
        Ok(files::StoreInfo {
            split: store.split().map(|split| files::SplitFolders {
                private_folder: split.private_folder.to_string_lossy().into(),
                shared_folder: split.shared_folder.to_string_lossy().into(),
            }),
            meaning: self.grants.meaning.is_some(),
            global: self.grants.global().is_some(),
            distant: store.is_distant(),
        })
    }

    fn stat(&mut self, area: Area, path: String) -> Answer<Option<files::Entry>> {
        let entry = self
            .readable(path)
            .and_then(|path| self.files(area)?.stat(&path));
        tell(entry, |entry| entry.map(Into::into))
    }

    fn list(&mut self, area: Area, folder: String, recursive: bool) -> Answer<Vec<files::Entry>> {
        let folder = (!folder.is_empty())
            .then(|| FilePath::new(folder))
            .transpose();
        let entries = folder.and_then(|folder| self.files(area)?.list(folder.as_ref(), recursive));
        tell(entries, |mut entries| {
            if let Some(confinement) = &self.confinement {
                entries.retain(|entry| confinement.may_read(&entry.path));
            }
            entries.into_iter().map(Into::into).collect()
        })
    }

    fn read(
        &mut self,
        area: Area,
        path: String,
        offset: u64,
        length: u64,
    ) -> Answer<files::Excerpt> {
        // More than this could never fit, so the host does not load it either.
        let room = self.grants.limits.memory_bytes;
        let excerpt = self
            .readable(path)
            .and_then(|path| self.files(area)?.read(&path, offset, length.min(room)));
        if let Ok(excerpt) = &excerpt {
            self.require((excerpt.content.len() as u64) < room, Limit::Memory)?;
        }
        tell(excerpt, |read| files::Excerpt {
            content: read.content,
            entry: read.entry.into(),
        })
    }

    fn prefetch(&mut self, reads: Vec<files::Expected>) -> wasmtime::Result<()> {
        for read in reads {
            if let Ok(read) = self.expected(read) {
                self.files(Area::Own)?.expect(read);
            }
        }
        Ok(())
    }

    fn folder_version(&mut self, area: Area, folder: String) -> Answer<Option<String>> {
        let version = self
            .readable(folder)
            .and_then(|folder| self.files(area)?.folder_version(&folder));
        tell(version, |version| version)
    }

    fn put(
        &mut self,
        area: Area,
        path: String,
        data: Vec<u8>,
        only_if: files::Condition,
    ) -> Answer<files::Written> {
        let written = self.change(area, data.len(), |sandbox| {
            let path = match area {
                Area::Own => sandbox.permitted(path, Confinement::may_put)?,
                _ => sandbox.changeable(path)?,
            };
            sandbox.files(area)?.put(&path, &data, &only_if.into())
        });
        tell(written?, Into::into)
    }

    fn append(
        &mut self,
        area: Area,
        path: String,
        data: Vec<u8>,
        only_if: files::Condition,
    ) -> Answer<files::Written> {
        let written = self.change(area, data.len(), |sandbox| {
            let path = sandbox.changeable(path)?;
            sandbox.files(area)?.append(&path, &data, &only_if.into())
        });
        tell(written?, Into::into)
    }

    fn rename(
        &mut self,
        area: Area,
        path: String,
        target_area: Area,
        target: String,
        only_if: files::Condition,
    ) -> Answer<()> {
        let moved = self.change(area, 0, |sandbox| {
            let (path, target) = (sandbox.changeable(path)?, sandbox.changeable(target)?);
            if area == target_area {
                return sandbox.files(area)?.rename(&path, &target, &only_if.into());
            }
            match (area, target_area, sandbox.grants.store.split()) {
                (Area::Shared, Area::Own, Some(split)) => {
                    split.move_to_private(&path, &target, &only_if.into())
                }
                _ => Err(denied(format!("{path} cannot be moved into that area"))),
            }
        });
        tell(moved?, drop)
    }

    fn remove(&mut self, area: Area, path: String, only_if: files::Condition) -> Answer<()> {
        let removed = self.change(area, 0, |sandbox| {
            let path = sandbox.changeable(path)?;
            sandbox.files(area)?.remove(&path, &only_if.into())
        });
        tell(removed?, drop)
    }

    fn lock(&mut self, area: Area, name: String, wait_ms: u32) -> Answer<bool> {
        // A lock leaves a file behind, and would let a reader hold up the writers.
        let lock = match self
            .require_writable(area)
            .and_then(|()| LockName::new(name))
        {
            Ok(name) => (area, name),
            Err(failure) => return Ok(Err(failure.into())),
        };
        if self.confinement.is_some() && area != Area::Own {
            let message = "the call is confined to its user, and cannot lock the project's folder";
            return Ok(Err(denied(message).into()));
        }
        if self.locks.contains(&lock) {
            return Ok(Ok(true));
        }
        if self.locks.len() >= MAX_LOCKS_HELD {
            let message =
                format!("the component passed its lock limit of {MAX_LOCKS_HELD} at once");
            return Err(Error::new(ErrorKind::Limit, message).into());
        }
        self.charge(0)?;

        let wait = Duration::from_millis(wait_ms.into()).min(self.lock_wait_left);
        let began = Instant::now();
        let taken = self.files(area).and_then(|files| files.lock(&lock.1, wait));
        let waited = began.elapsed().min(wait);
        self.lock_wait_left -= waited;
        self.excuse(waited);
        if taken == Ok(true) {
            self.locks.push(lock);
        }
        Ok(taken.map_err(Into::into))
    }

    fn unlock(&mut self, area: Area, name: String) -> wasmtime::Result<()> {
        let is_it = |(place, held): &(Area, LockName)| *place == area && held.as_str() == name;
        if let Some(index) = self.locks.iter().position(is_it) {
            let (_, name) = self.locks.swap_remove(index);
            self.files(area)?.unlock(&name);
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
            hints: hints_json(request.hints),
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

fn hints_json(llm::Hints { job, client }: llm::Hints) -> String {
    let job = match job {
        llm::Job::SilentTurn => "silent-turn",
        llm::Job::Compress => "compress",
        llm::Job::Compact => "compact",
        llm::Job::Curate => "curate",
        llm::Job::Messages => "messages",
    };
    let mut hints = serde_json::json!({"job": job});
    if let Some(client) = client {
        hints["client"] = client.into();
    }
    hints.to_string()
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
