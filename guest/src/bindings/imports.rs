//! The imports as a [`crate::base::host::Host`].

use super::wit::memwit::memory::{clock, files, llm};
use crate::base::host::*;

pub struct Imports;

impl From<Area> for files::Area {
    fn from(area: Area) -> Self {
        match area {
            Area::Own => Self::Own,
            Area::Shared => Self::Shared,
            Area::Meaning => Self::Meaning,
            Area::Global => Self::Global,
        }
    }
}

impl From<Expected> for files::Expected {
    fn from(read: Expected) -> Self {
        match read {
            Expected::Range {
                path,
                offset,
                length,
            } => Self::Range(files::FileRange {
                path,
                offset,
                length,
            }),
            Expected::Tail { path, length } => Self::Tail(files::FileTail { path, length }),
            Expected::Listing { folder, recursive } => {
                Self::Listing(files::FolderListing { folder, recursive })
            }
        }
    }
}

impl From<JobName> for llm::Job {
    fn from(job: JobName) -> Self {
        match job {
            JobName::SilentTurn => Self::SilentTurn,
            JobName::Compress => Self::Compress,
            JobName::Compact => Self::Compact,
            JobName::Curate => Self::Curate,
            JobName::Messages => Self::Messages,
        }
    }
}

fn condition(condition: &Condition) -> files::Condition {
    match condition {
        Condition::Always => files::Condition::Always,
        Condition::Absent => files::Condition::Absent,
        Condition::Version(version) => files::Condition::Version(version.clone()),
    }
}

impl From<files::Failure> for FileFailure {
    fn from(files::Failure { kind, message }: files::Failure) -> Self {
        let kind = match kind {
            files::FailureKind::NotFound => FileFailureKind::NotFound,
            files::FailureKind::Conflict => FileFailureKind::Conflict,
            files::FailureKind::InvalidPath => FileFailureKind::InvalidPath,
            files::FailureKind::Denied => FileFailureKind::Denied,
            files::FailureKind::NoSpace => FileFailureKind::NoSpace,
            files::FailureKind::Other => FileFailureKind::Other,
        };
        Self { kind, message }
    }
}

impl From<files::Entry> for FileInfo {
    fn from(
        files::Entry {
            path,
            size,
            modified,
            version,
        }: files::Entry,
    ) -> Self {
        Self {
            path,
            size,
            modified,
            version,
        }
    }
}

impl From<files::Written> for Written {
    fn from(files::Written { before, after }: files::Written) -> Self {
        Self {
            before,
            after: after.into(),
        }
    }
}

impl Files for Imports {
    fn describe(&self) -> StoreInfo {
        let store = files::describe();
        StoreInfo {
            split: store.split.map(|split| SplitFolders {
                private_folder: split.private_folder,
                shared_folder: split.shared_folder,
            }),
            meaning: store.meaning,
            global: store.global,
            distant: store.distant,
        }
    }

    fn prefetch(&self, reads: Vec<Expected>) {
        files::prefetch(&Vec::from_iter(reads.into_iter().map(Into::into)));
    }

    fn folder_version(&self, area: Area, folder: &str) -> FileResult<Option<String>> {
        Ok(files::folder_version(area.into(), folder)?)
    }

    fn stat(&self, area: Area, path: &str) -> FileResult<Option<FileInfo>> {
        Ok(files::stat(area.into(), path)?.map(FileInfo::from))
    }

    fn list(&self, area: Area, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        Ok(files::list(area.into(), folder, recursive)?
            .into_iter()
            .map(FileInfo::from)
            .collect())
    }

    fn read(
        &self,
        area: Area,
        path: &str,
        offset: u64,
        length: u64,
    ) -> FileResult<(Vec<u8>, FileInfo)> {
        let files::Excerpt { content, entry } = files::read(area.into(), path, offset, length)?;
        Ok((content, entry.into()))
    }

    fn put(&self, area: Area, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        Ok(files::put(area.into(), path, data, &condition(only_if))?.into())
    }

    fn append(
        &self,
        area: Area,
        path: &str,
        data: &[u8],
        only_if: &Condition,
    ) -> FileResult<Written> {
        Ok(files::append(area.into(), path, data, &condition(only_if))?.into())
    }

    fn rename(
        &self,
        area: Area,
        path: &str,
        target_area: Area,
        target: &str,
        only_if: &Condition,
    ) -> FileResult<()> {
        Ok(files::rename(
            area.into(),
            path,
            target_area.into(),
            target,
            &condition(only_if),
        )?)
    }

    fn remove(&self, area: Area, path: &str, only_if: &Condition) -> FileResult<()> {
        Ok(files::remove(area.into(), path, &condition(only_if))?)
    }

    fn lock(&self, area: Area, name: &str, wait_ms: u32) -> FileResult<bool> {
        Ok(files::lock(area.into(), name, wait_ms)?)
    }

    fn unlock(&self, area: Area, name: &str) {
        files::unlock(area.into(), name);
    }
}

impl Clock for Imports {
    fn now(&self) -> i64 {
        clock::now()
    }

    fn utc_offset(&self, at: i64) -> i32 {
        clock::utc_offset(at)
    }
}

impl Llm for Imports {
    fn model(&self) -> Option<ModelInfo> {
        llm::model().map(|llm::ModelInfo { id, context_tokens }| ModelInfo { id, context_tokens })
    }

    fn complete(&self, request: &Request) -> Result<Reply, ModelFailure> {
        let Request {
            system,
            user,
            max_output_tokens,
            timeout_ms,
            job,
            client,
        } = request.clone();
        let reply = llm::complete(&llm::Request {
            system,
            user,
            max_output_tokens,
            timeout_ms,
            hints: llm::Hints {
                job: job.into(),
                client,
            },
        });
        let llm::Reply {
            text,
            stop,
            model_id,
            input_tokens,
            output_tokens,
            cost_usd,
            duration_ms,
        } = reply.map_err(|failure| {
            let kind = match failure.kind {
                llm::FailureKind::Timeout => ModelFailureKind::Timeout,
                llm::FailureKind::TooLong => ModelFailureKind::TooLong,
                llm::FailureKind::Unavailable => ModelFailureKind::Unavailable,
                llm::FailureKind::Rejected => ModelFailureKind::Rejected,
                llm::FailureKind::Other => ModelFailureKind::Other,
            };
            ModelFailure {
                kind,
                message: failure.message,
            }
        })?;
        let stop = match stop {
            llm::StopReason::Complete => Stop::Complete,
            llm::StopReason::CutOff => Stop::CutOff,
            llm::StopReason::Refused => Stop::Refused,
            llm::StopReason::Other => Stop::Other,
        };
        Ok(Reply {
            text,
            stop,
            model_id,
            input_tokens,
            output_tokens,
            cost_usd,
            duration_ms,
        })
    }
}
