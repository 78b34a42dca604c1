//! A host in memory, with a clock that stands still and a scripted model.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::base::host::*;

/// 2026-03-14T09:26:53+01:00
pub const START: i64 = 1_773_476_813_000;

type Script = Box<dyn FnOnce(&Memory, &Request) -> Result<Reply, ModelFailure>>;

/// Returns the name under which [`Memory`] keeps a file or a lock of an area.
pub fn key(area: Area, path: &str) -> String {
    match area {
        Area::Own => path.to_owned(),
        _ => format!("{area:?}:{path}"),
    }
}

fn named(path: &str, entry: FileInfo) -> FileInfo {
    let path = path.to_owned();
    FileInfo { path, ..entry }
}

/// An in-memory host. It offers an area once that area has a file.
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
    /// The number of entries that listings have returned.
    pub listed: Cell<usize>,
    /// The number of files replaced in `sessions/`, which is part of that folder's version.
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

    fn check(&self, area: Area, path: &str, only_if: &Condition) -> FileResult<Option<String>> {
        let version = self.stat(area, path)?.map(|entry| entry.version);
        match (only_if, &version) {
            (Condition::Always, _) | (Condition::Absent, None) => Ok(version),
            (Condition::Version(wanted), Some(found)) if wanted == found => Ok(version),
            _ => failure(FileFailureKind::Conflict),
        }
    }
}

impl Files for Memory {
    fn describe(&self) -> StoreInfo {
        let files = self.files.borrow();
        let has = |area| {
            let root = key(area, "");
            let first = files.range(root.clone()..).next();
            first.is_some_and(|(path, _)| path.starts_with(&root))
        };
        StoreInfo {
            split: has(Area::Shared).then(|| SplitFolders {
                private_folder: "mine".into(),
                shared_folder: ".memwit".into(),
            }),
            meaning: has(Area::Meaning),
            global: has(Area::Global),
            distant: false,
        }
    }

    fn folder_version(&self, area: Area, folder: &str) -> FileResult<Option<String>> {
        if !["sessions", "flushes"].contains(&&*key(area, folder)) {
            return Ok(None);
        }
        let files = self.files.borrow();
        let names = files.keys().filter_map(|path| {
            path.strip_prefix(folder)?
                .strip_prefix('/')?
                .split('/')
                .next()
        });
        let count = BTreeSet::from_iter(names).len();
        Ok(Some(format!("{} {count}", self.replaced.get())))
    }

    fn stat(&self, area: Area, path: &str) -> FileResult<Option<FileInfo>> {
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
            .get(&key(area, path))
            .map(|(_, entry)| named(path, entry.clone())))
    }

    fn list(&self, area: Area, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        let prefix = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        let prefix = key(area, &prefix);
        let root = key(area, "").len();
        let inside = |entry: &&FileInfo| {
            entry
                .path
                .strip_prefix(&prefix)
                .is_some_and(|rest| !rest.contains(':') && (recursive || !rest.contains('/')))
        };
        Ok(self
            .files
            .borrow()
            .values()
            .rev()
            .map(|(_, entry)| entry)
            .filter(inside)
            .inspect(|_| self.listed.set(self.listed.get() + 1))
            .map(|entry| named(&entry.path[root..], entry.clone()))
            .collect())
    }

    fn read(
        &self,
        area: Area,
        path: &str,
        offset: u64,
        length: u64,
    ) -> FileResult<(Vec<u8>, FileInfo)> {
        let files = self.files.borrow();
        let Some((bytes, entry)) = files.get(&key(area, path)) else {
            return failure(FileFailureKind::NotFound);
        };
        let part = &bytes[offset.min(entry.size) as usize
            ..offset.saturating_add(length).min(entry.size) as usize];
        self.bytes_read
            .set(self.bytes_read.get() + part.len() as u64);
        Ok((part.to_vec(), named(path, entry.clone())))
    }

    fn put(&self, area: Area, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        Ok(Written {
            before: self.check(area, path, only_if)?,
            after: named(path, self.write(&key(area, path), data)),
        })
    }

    fn append(
        &self,
        area: Area,
        path: &str,
        data: &[u8],
        only_if: &Condition,
    ) -> FileResult<Written> {
        let before = self.check(area, path, only_if)?;
        let key = key(area, path);
        let bytes = [&self.bytes(&key).unwrap_or_default(), data].concat();
        let after = named(path, self.write_in_place(&key, bytes));
        Ok(Written { before, after })
    }

    fn rename(
        &self,
        area: Area,
        path: &str,
        target_area: Area,
        target: &str,
        only_if: &Condition,
    ) -> FileResult<()> {
        let Some(bytes) = self.bytes(&key(area, path)) else {
            return failure(FileFailureKind::NotFound);
        };
        self.check(target_area, target, &Condition::Absent)?;
        self.remove(area, path, only_if)?;
        self.write(&key(target_area, target), bytes);
        Ok(())
    }

    fn remove(&self, area: Area, path: &str, only_if: &Condition) -> FileResult<()> {
        self.check(area, path, only_if)?;
        self.files
            .borrow_mut()
            .remove(&key(area, path))
            .map_or(failure(FileFailureKind::NotFound), |_| Ok(()))
    }

    fn lock(&self, area: Area, name: &str, _wait_ms: u32) -> FileResult<bool> {
        Ok(self.locks.borrow_mut().insert(key(area, name)))
    }

    fn unlock(&self, area: Area, name: &str) {
        self.locks.borrow_mut().remove(&key(area, name));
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
