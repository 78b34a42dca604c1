//! The guest's three imports, for one call.

use std::path::Path;
use std::time::SystemTime;

use memwit_guest::host::{
    Clock, Condition, FileInfo, FileResult, Files, Llm, ModelFailure, ModelFailureKind, ModelInfo,
    Reply, Request, Written,
};

use crate::settings::Settings;
use crate::store::{Folder, millis};

const MEANING: &str = "@meaning/";

pub struct Imports<'s> {
    settings: &'s Settings,
    folder: Folder,
    meaning: Option<Folder>,
}

impl<'s> Imports<'s> {
    pub fn of_workspace(settings: &'s Settings) -> FileResult<Self> {
        Ok(Self {
            settings,
            folder: Folder::workspace(&settings.dir)?,
            meaning: settings.meaning_dir.as_deref().map(Folder::plain),
        })
    }

    /// For `install-meaning`, whose store is the meaning folder.
    pub fn of_folder(settings: &'s Settings, dir: &Path) -> Self {
        Self {
            settings,
            folder: Folder::plain(dir),
            meaning: None,
        }
    }

    fn readable<'p>(&self, path: &'p str) -> (&Folder, &'p str) {
        let in_meaning = self.meaning.as_ref().zip(path.strip_prefix(MEANING));
        in_meaning.unwrap_or((&self.folder, path))
    }
}

impl Files for Imports<'_> {
    fn stat(&self, path: &str) -> FileResult<Option<FileInfo>> {
        let (folder, path) = self.readable(path);
        folder.stat(path)
    }

    fn list(&self, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        self.folder.list(folder, recursive)
    }

    fn read(&self, path: &str, offset: u64, length: u64) -> FileResult<(Vec<u8>, FileInfo)> {
        let (folder, path) = self.readable(path);
        folder.read(path, offset, length)
    }

    fn put(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        self.folder.put(path, data, only_if)
    }

    fn append(&self, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        self.folder.append(path, data, only_if)
    }

    fn rename(&self, path: &str, target: &str, only_if: &Condition) -> FileResult<()> {
        self.folder.rename(path, target, only_if)
    }

    fn remove(&self, path: &str, only_if: &Condition) -> FileResult<()> {
        self.folder.remove(path, only_if)
    }

    fn lock(&self, name: &str, wait_ms: u32) -> FileResult<bool> {
        self.folder.lock(name, wait_ms)
    }

    fn unlock(&self, name: &str) {
        self.folder.unlock(name);
    }
}

impl Clock for Imports<'_> {
    fn now(&self) -> i64 {
        let fixed = self.settings.now.map(|now| now.timestamp_millis());
        fixed.unwrap_or_else(|| millis(SystemTime::now()))
    }

    fn utc_offset(&self, _: i64) -> i32 {
        let of_clock = self.settings.now.map(|now| *now.offset());
        let offset = self.settings.utc_offset.or(of_clock);
        offset.map_or(0, |offset| offset.local_minus_utc())
    }
}

/// Preview 1 has no network and starts no program.
impl Llm for Imports<'_> {
    fn model(&self) -> Option<ModelInfo> {
        None
    }

    fn complete(&self, _: &Request) -> Result<Reply, ModelFailure> {
        Err(ModelFailure {
            kind: ModelFailureKind::Rejected,
            message: "the WASI command has no model".to_owned(),
        })
    }
}
