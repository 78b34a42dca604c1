//! The host of a dry run. It keeps every write in memory, so that a dry run is the real run.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::base::host::{
    Area, Clock, Condition, Expected, FileFailure, FileFailureKind, FileInfo, FileResult, Files,
    Host, Llm, ModelFailure, ModelInfo, Reply, Request, StoreInfo, Written,
};

type File = (Vec<u8>, FileInfo);

pub struct Rehearsal<'h> {
    host: &'h dyn Host,
    /// The files written so far; `None` for one that was removed.
    written: RefCell<BTreeMap<(Area, String), Option<File>>>,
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
    fn describe(&self) -> StoreInfo {
        self.host.describe()
    }

    fn prefetch(&self, reads: Vec<Expected>) {
        self.host.prefetch(reads);
    }

    fn folder_version(&self, area: Area, folder: &str) -> FileResult<Option<String>> {
        self.host.folder_version(area, folder)
    }

    fn stat(&self, area: Area, path: &str) -> FileResult<Option<FileInfo>> {
        match self.written.borrow().get(&(area, path.to_owned())) {
            Some(file) => Ok(file.as_ref().map(|(_, entry)| entry.clone())),
            None => self.host.stat(area, path),
        }
    }

    fn list(&self, area: Area, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        let written = self.written.borrow();
        let mut entries = self.host.list(area, folder, recursive)?;
        entries.retain(|entry| !written.contains_key(&(area, entry.path.clone())));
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
                .iter()
                .filter(|((place, _), _)| *place == area)
                .filter_map(|(_, file)| file.as_ref())
                .map(|(_, entry)| entry.clone())
                .filter(is_inside),
        );
        Ok(entries)
    }

    fn read(
        &self,
        area: Area,
        path: &str,
        offset: u64,
        length: u64,
    ) -> FileResult<(Vec<u8>, FileInfo)> {
        match self.written.borrow().get(&(area, path.to_owned())) {
            Some(Some((bytes, entry))) => {
                let [start, end] =
                    [offset, offset.saturating_add(length)].map(|at| at.min(entry.size) as usize);
                Ok((bytes[start..end].to_vec(), entry.clone()))
            }
            Some(None) => Err(FileFailure {
                kind: FileFailureKind::NotFound,
                message: "it is gone".into(),
            }),
            None => self.host.read(area, path, offset, length),
        }
    }

    fn put(&self, area: Area, path: &str, data: &[u8], _: &Condition) -> FileResult<Written> {
        let before = self.stat(area, path)?.map(|entry| entry.version);
        let version = format!("{}+", before.as_deref().unwrap_or_default());
        let after = FileInfo {
            path: path.to_owned(),
            size: data.len() as u64,
            modified: self.now(),
            version,
        };
        self.written.borrow_mut().insert(
            (area, path.to_owned()),
            Some((data.to_vec(), after.clone())),
        );
        Ok(Written { before, after })
    }

    fn append(
        &self,
        area: Area,
        path: &str,
        data: &[u8],
        only_if: &Condition,
    ) -> FileResult<Written> {
        let before = self
            .stat(area, path)?
            .map(|entry| self.read(area, path, 0, entry.size))
            .transpose()?;
        self.put(
            area,
            path,
            &[&before.map(|(bytes, _)| bytes).unwrap_or_default(), data].concat(),
            only_if,
        )
    }

    fn rename(
        &self,
        area: Area,
        path: &str,
        target_area: Area,
        target: &str,
        only_if: &Condition,
    ) -> FileResult<()> {
        self.put(
            target_area,
            target,
            &self.read(area, path, 0, u64::MAX)?.0,
            only_if,
        )?;
        self.remove(area, path, only_if)
    }

    fn remove(&self, area: Area, path: &str, _: &Condition) -> FileResult<()> {
        self.written
            .borrow_mut()
            .insert((area, path.to_owned()), None);
        Ok(())
    }

    /// A real lock is a file.
    fn lock(&self, _: Area, _: &str, _: u32) -> FileResult<bool> {
        Ok(true)
    }

    fn unlock(&self, _: Area, _: &str) {}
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
