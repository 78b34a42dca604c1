//! The imports as a [`crate::base::host::Host`].

use super::wit::memwit::memory::{clock, files, llm};
use crate::base::host::*;

pub struct Imports;

/// Gives the host's chunks as one run of bytes.
pub fn joined(content: files::Content) -> Vec<u8> {
    let bytes = content.into_iter().map(|chunk| match chunk {
        files::Chunk::Text(text) => text.into_bytes(),
        files::Chunk::Bytes(bytes) => bytes,
    });
    let join = |mut all: Vec<u8>, more: Vec<u8>| {
        all.extend(more);
        all
    };
    bytes.reduce(join).unwrap_or_default()
}

fn chunk(data: &[u8]) -> files::Chunk {
    // JavaScript's decoder drops a leading byte-order mark from a string.
    match str::from_utf8(data) {
        Ok(text) if !text.starts_with('\u{feff}') => files::Chunk::Text(text.to_owned()),
        _ => files::Chunk::Bytes(data.to_vec()),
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
    fn stat(&self, path: &str) -> FileResult<Option<FileInfo>> {
        Ok(files::stat(path)?.map(FileInfo::from))
    }

    fn list(&self, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        Ok(files::list(folder, recursive)?
            .into_iter()
            .map(FileInfo::from)
            .collect())
    }

    fn read(&self, path: &str, offset: u64, length: u64) -> FileResult<(Vec<u8>, FileInfo)> {
        let files::Excerpt { content, entry } = files::read(path, offset, length)?;
        Ok((joined(content), entry.into()))
    }

    fn put(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        Ok(files::put(path, &chunk(data), &condition(only_if))?.into())
    }

    fn append(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        Ok(files::append(path, &chunk(data), &condition(only_if))?.into())
    }

    fn rename(&self, path: &str, target: &str, only_if: &Condition) -> FileResult<()> {
        Ok(files::rename(path, target, &condition(only_if))?)
    }

    fn remove(&self, path: &str, only_if: &Condition) -> FileResult<()> {
        Ok(files::remove(path, &condition(only_if))?)
    }

    fn lock(&self, name: &str, wait_ms: u32) -> FileResult<bool> {
        Ok(files::lock(name, wait_ms)?)
    }

    fn unlock(&self, name: &str) {
        files::unlock(name);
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
            hints,
        } = request.clone();
        let reply = llm::complete(&llm::Request {
            system,
            user,
            max_output_tokens,
            timeout_ms,
            hints,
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
