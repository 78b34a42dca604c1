//! A host in memory, with a clock that stands still and a scripted model.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::base::host::*;

/// 2026-03-14T09:26:53+01:00
pub const START: i64 = 1_773_476_813_000;

type Script = Box<dyn FnOnce(&Memory, &Request) -> Result<Reply, ModelFailure>>;

pub struct Memory {
    pub files: RefCell<BTreeMap<String, (Vec<u8>, FileInfo)>>,
    pub locks: RefCell<BTreeSet<String>>,
    pub now: Cell<i64>,
    pub offset: Cell<i32>,
    /// The model's window; None for no model.
    pub model_tokens: Cell<Option<u32>>,
    pub model_id: Cell<&'static str>,
    pub requests: RefCell<Vec<Request>>,
    pub bytes_read: Cell<u64>,
    /// This counts the entries that listings have given.
    pub listed: Cell<usize>,
    /// This counts the files in `sessions/` that were replaced, and is a part of its version.
    pub replaced: Cell<u64>,
    script: RefCell<VecDeque<Script>>,
    pub(super) versions: Cell<u64>,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            files: RefCell::default(),
            locks: RefCell::default(),
            now: Cell::new(START),
            offset: Cell::new(3600),
            model_tokens: Cell::new(None),
            model_id: Cell::new("scripted"),
            requests: RefCell::default(),
            bytes_read: Cell::new(0),
            listed: Cell::new(0),
            replaced: Cell::new(0),
            script: RefCell::default(),
            versions: Cell::new(0),
        }
    }
}

pub fn failure<T>(kind: FileFailureKind) -> FileResult<T> {
    Err(FileFailure {
        kind,
        message: format!("{kind:?}"),
    })
}

pub fn reply(text: &str) -> Reply {
    Reply {
        text: text.to_owned(),
        stop: Stop::Complete,
        model_id: "scripted".to_owned(),
        input_tokens: Some(100),
        output_tokens: Some(20),
        cost_usd: None,
        duration_ms: 5,
    }
}

impl Memory {
    /// Writes a file as a person's editor would.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> FileInfo {
        let is_session_file = path
            .strip_prefix("sessions/")
            .is_some_and(|name| !name.contains('/'));
        self.replaced
            .set(self.replaced.get() + u64::from(is_session_file));
        self.write_in_place(path, content)
    }

    pub fn write_in_place(&self, path: &str, content: impl AsRef<[u8]>) -> FileInfo {
        let content = content.as_ref().to_vec();
        self.versions.set(self.versions.get() + 1);
        let version = self.versions.get().to_string();
        let entry = FileInfo {
            path: path.to_owned(),
            size: content.len() as u64,
            modified: self.now.get(),
            version,
        };
        self.files
            .borrow_mut()
            .insert(path.to_owned(), (content, entry.clone()));
        entry
    }

    pub fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.files
            .borrow()
            .get(path)
            .map(|(bytes, _)| bytes.clone())
    }

    /// Queues one answer of the model, and gives the host a model if it had none.
    pub fn script(
        &self,
        answer: impl FnOnce(&Self, &Request) -> Result<Reply, ModelFailure> + 'static,
    ) {
        self.model_tokens
            .set(self.model_tokens.get().or(Some(100_000)));
        self.script.borrow_mut().push_back(Box::new(answer));
    }

    fn check(&self, path: &str, only_if: &Condition) -> FileResult<Option<String>> {
        let version = self.stat(path)?.map(|entry| entry.version);
        match (only_if, &version) {
            (Condition::Always, _) | (Condition::Absent, None) => Ok(version),
            (Condition::Version(wanted), Some(found)) if wanted == found => Ok(version),
            _ => failure(FileFailureKind::Conflict),
        }
    }
}

impl Files for Memory {
    fn stat(&self, path: &str) -> FileResult<Option<FileInfo>> {
        if path == "@folder/sessions" {
            let files = self.files.borrow();
            let names = files
                .keys()
                .filter_map(|path| path.strip_prefix("sessions/")?.split('/').next());
            return Ok(Some(FileInfo {
                path: path.to_owned(),
                size: 0,
                modified: 0,
                version: format!(
                    "{} {}",
                    self.replaced.get(),
                    BTreeSet::from_iter(names).len()
                ),
            }));
        }
        if path.split('/').any(|part| {
            part.is_empty()
                || part.ends_with(['.', ' '])
                || part.contains(['\\', ':', '*', '?', '"', '<', '>', '|'])
        }) {
            return failure(FileFailureKind::InvalidPath);
        }
        Ok(self
            .files
            .borrow()
            .get(path)
            .map(|(_, entry)| entry.clone()))
    }

    fn list(&self, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        let prefix = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        let inside = |entry: &&FileInfo| {
            entry
                .path
                .strip_prefix(&prefix)
                .is_some_and(|rest| recursive || !rest.contains('/'))
        };
        Ok(self
            .files
            .borrow()
            .values()
            .rev()
            .map(|(_, entry)| entry)
            .filter(inside)
            .inspect(|_| self.listed.set(self.listed.get() + 1))
            .cloned()
            .collect())
    }

    fn read(&self, path: &str, offset: u64, length: u64) -> FileResult<(Vec<u8>, FileInfo)> {
        let files = self.files.borrow();
        let Some((bytes, entry)) = files.get(path) else {
            return failure(FileFailureKind::NotFound);
        };
        let part = &bytes[offset.min(entry.size) as usize
            ..offset.saturating_add(length).min(entry.size) as usize];
        self.bytes_read
            .set(self.bytes_read.get() + part.len() as u64);
        Ok((part.to_vec(), entry.clone()))
    }

    fn put(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        Ok(Written {
            before: self.check(path, only_if)?,
            after: self.write(path, data),
        })
    }

    fn append(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        Ok(Written {
            before: self.check(path, only_if)?,
            after: self
                .write_in_place(path, [&self.bytes(path).unwrap_or_default(), data].concat()),
        })
    }

    fn rename(&self, path: &str, target: &str, only_if: &Condition) -> FileResult<()> {
        let Some(bytes) = self.bytes(path) else {
            return failure(FileFailureKind::NotFound);
        };
        self.check(target, &Condition::Absent)?;
        self.remove(path, only_if)?;
        self.write(target, bytes);
        Ok(())
    }

    fn remove(&self, path: &str, only_if: &Condition) -> FileResult<()> {
        self.check(path, only_if)?;
        self.files
            .borrow_mut()
            .remove(path)
            .map_or(failure(FileFailureKind::NotFound), |_| Ok(()))
    }

    fn lock(&self, name: &str, _wait_ms: u32) -> FileResult<bool> {
        Ok(self.locks.borrow_mut().insert(name.to_owned()))
    }

    fn unlock(&self, name: &str) {
        self.locks.borrow_mut().remove(name);
    }
}

impl Clock for Memory {
    fn now(&self) -> i64 {
        self.now.get()
    }

    fn utc_offset(&self, _at: i64) -> i32 {
        self.offset.get()
    }
}

impl Llm for Memory {
    fn model(&self) -> Option<ModelInfo> {
        self.model_tokens.get().map(|context_tokens| ModelInfo {
            id: self.model_id.get().to_owned(),
            context_tokens,
        })
    }

    fn complete(&self, request: &Request) -> Result<Reply, ModelFailure> {
        assert!(
            !self.locks.borrow().contains("write"),
            "the write lock is held across a model call"
        );
        self.requests.borrow_mut().push(request.clone());
        let answer = self
            .script
            .borrow_mut()
            .pop_front()
            .expect("the model was called more often than scripted");
        answer(self, request)
    }
}
