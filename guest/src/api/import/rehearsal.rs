//! The host of a dry run. It keeps every write in memory, so that a dry run is the real run.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::base::host::{
    Clock, Condition, FileFailure, FileFailureKind, FileInfo, FileResult, Files, Host, Llm,
    ModelFailure, ModelInfo, Reply, Request, Written,
};

type File = (Vec<u8>, FileInfo);

pub struct Rehearsal<'h> {
    host: &'h dyn Host,
    /// This is None for a file that was removed.
    written: RefCell<BTreeMap<String, Option<File>>>,
}

impl<'h> Rehearsal<'h> {
    pub fn new(host: &'h dyn Host) -> Self {
        Self {
            host,
            written: RefCell::default(),
        }
    }
}

impl Files for Rehearsal<'_> {
    fn stat(&self, path: &str) -> FileResult<Option<FileInfo>> {
        match self.written.borrow().get(path) {
            Some(file) => Ok(file.as_ref().map(|(_, entry)| entry.clone())),
            None => self.host.stat(path),
        }
    }

    fn list(&self, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        let written = self.written.borrow();
        let mut entries = self.host.list(folder, recursive)?;
        entries.retain(|entry| !written.contains_key(&entry.path));
        let prefix = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        let is_inside = |entry: &FileInfo| {
            entry
                .path
                .strip_prefix(&prefix)
                .is_some_and(|rest| recursive || !rest.contains('/'))
        };
        entries.extend(
            written
                .values()
                .flatten()
                .map(|(_, entry)| entry.clone())
                .filter(is_inside),
        );
        Ok(entries)
    }

    fn read(&self, path: &str, offset: u64, length: u64) -> FileResult<(Vec<u8>, FileInfo)> {
        match self.written.borrow().get(path) {
            Some(Some((bytes, entry))) => {
                let [start, end] =
                    [offset, offset.saturating_add(length)].map(|at| at.min(entry.size) as usize);
                Ok((bytes[start..end].to_vec(), entry.clone()))
            }
            Some(None) => Err(FileFailure {
                kind: FileFailureKind::NotFound,
                message: "it is gone".into(),
            }),
            None => self.host.read(path, offset, length),
        }
    }

    fn put(&self, path: &str, data: &[u8], _: &Condition) -> FileResult<Written> {
        let before = self.stat(path)?.map(|entry| entry.version);
        let version = format!("{}+", before.as_deref().unwrap_or_default());
        let after = FileInfo {
            path: path.to_owned(),
            size: data.len() as u64,
            modified: self.now(),
            version,
        };
        self.written
            .borrow_mut()
            .insert(path.to_owned(), Some((data.to_vec(), after.clone())));
        Ok(Written { before, after })
    }

    fn append(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        let before = self
            .stat(path)?
            .map(|entry| self.read(path, 0, entry.size))
            .transpose()?;
        self.put(
            path,
            &[&before.map(|(bytes, _)| bytes).unwrap_or_default(), data].concat(),
            only_if,
        )
    }

    fn rename(&self, path: &str, target: &str, only_if: &Condition) -> FileResult<()> {
        self.put(target, &self.read(path, 0, u64::MAX)?.0, only_if)?;
        self.remove(path, only_if)
    }

    fn remove(&self, path: &str, _: &Condition) -> FileResult<()> {
        self.written.borrow_mut().insert(path.to_owned(), None);
        Ok(())
    }

    /// A real lock is a file.
    fn lock(&self, _: &str, _: u32) -> FileResult<bool> {
        Ok(true)
    }

    fn unlock(&self, _: &str) {}
}

impl Clock for Rehearsal<'_> {
    fn now(&self) -> i64 {
        self.host.now()
    }

    fn utc_offset(&self, at: i64) -> i32 {
        self.host.utc_offset(at)
    }
}

impl Llm for Rehearsal<'_> {
    fn model(&self) -> Option<ModelInfo> {
        self.host.model()
    }

    fn complete(&self, request: &Request) -> Result<Reply, ModelFailure> {
        self.host.complete(request)
    }
}
