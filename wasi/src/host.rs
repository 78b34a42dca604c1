//! The guest's three imports, for one call.

use std::path::Path;
use std::time::SystemTime;

use memwit_guest::host::{
    Area, Clock, Condition, FileFailureKind, FileInfo, FileResult, Files, Llm, ModelFailure,
    ModelFailureKind, ModelInfo, Reply, Request, StoreInfo, Written,
};

use crate::confinement::Confinement;
use crate::settings::Settings;
use crate::store::{Folder, failure, millis};

pub struct Imports<'s> {
    settings: &'s Settings,
    folder: Folder,
    meaning: Option<Folder>,
    global: Option<Folder>,
    confinement: Option<Confinement>,
}

impl<'s> Imports<'s> {
    pub fn of_workspace(settings: &'s Settings, user: Option<&str>) -> FileResult<Self> {
        let global = settings.global_dir.as_deref().filter(|_| user.is_none());
        let confined = user.filter(|_| settings.confine_to_user);
        Ok(Self {
            settings,
            folder: Folder::workspace(&settings.dir)?,
            meaning: settings.meaning_dir.as_deref().map(Folder::plain),
            global: global.map(Folder::plain),
            confinement: confined.map(Confinement::to),
        })
    }

    /// For `install-meaning`, whose store is the meaning folder.
    pub fn of_folder(settings: &'s Settings, dir: &Path) -> Self {
        Self {
            settings,
            folder: Folder::plain(dir),
            meaning: None,
            global: None,
            confinement: None,
        }
    }

    fn area(&self, area: Area) -> FileResult<&Folder> {
        let folder = match area {
            Area::Own => Some(&self.folder),
            Area::Shared => None,
            Area::Meaning => self.meaning.as_ref(),
            Area::Global => self.global.as_ref(),
        };
        folder.ok_or_else(|| failure(FileFailureKind::Denied, "that area is not offered"))
    }

    fn writable(&self, area: Area) -> FileResult<&Folder> {
        if self.settings.read_only || area != Area::Own {
            return Err(failure(FileFailureKind::Denied, "it was opened read-only"));
        }
        Ok(&self.folder)
    }

    /// Fails if the call is confined and `rule` does not allow `path`.
    fn permit(&self, path: &str, rule: fn(&Confinement, &str) -> bool) -> FileResult<()> {
        match &self.confinement {
            Some(confinement) if !rule(confinement, path) => {
                Err(failure(FileFailureKind::Denied, &confinement.refusal(path)))
            }
            _ => Ok(()),
        }
    }
}

impl Files for Imports<'_> {
    fn describe(&self) -> StoreInfo {
        StoreInfo {
            meaning: self.meaning.is_some(),
            global: self.global.is_some(),
            ..StoreInfo::default()
        }
    }

    fn stat(&self, area: Area, path: &str) -> FileResult<Option<FileInfo>> {
        self.permit(path, Confinement::may_read)?;
        self.area(area)?.stat(path)
    }

    fn list(&self, area: Area, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        let mut files = self.area(area)?.list(folder, recursive)?;
        if let Some(confinement) = &self.confinement {
            files.retain(|file| confinement.may_read(&file.path));
        }
        Ok(files)
    }

    fn read(
        &self,
        area: Area,
        path: &str,
        offset: u64,
        length: u64,
    ) -> FileResult<(Vec<u8>, FileInfo)> {
        self.permit(path, Confinement::may_read)?;
        self.area(area)?.read(path, offset, length)
    }

    fn put(&self, area: Area, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        self.permit(path, Confinement::may_put)?;
        self.writable(area)?.put(path, data, only_if)
    }

    fn append(
        &self,
        area: Area,
        path: &str,
        data: &[u8],
        only_if: &Condition,
    ) -> FileResult<Written> {
        self.permit(path, Confinement::may_change)?;
        self.writable(area)?.append(path, data, only_if)
    }

    fn rename(
        &self,
        area: Area,
        path: &str,
        target_area: Area,
        target: &str,
        only_if: &Condition,
    ) -> FileResult<()> {
        self.permit(path, Confinement::may_change)?;
        self.permit(target, Confinement::may_change)?;
        self.writable(target_area)?;
        self.writable(area)?.rename(path, target, only_if)
    }

    fn remove(&self, area: Area, path: &str, only_if: &Condition) -> FileResult<()> {
        self.permit(path, Confinement::may_change)?;
        self.writable(area)?.remove(path, only_if)
    }

    fn lock(&self, area: Area, name: &str, wait_ms: u32) -> FileResult<bool> {
        self.writable(area)?.lock(name, wait_ms)
    }

    fn unlock(&self, area: Area, name: &str) {
        if area == Area::Own {
            self.folder.unlock(name);
        }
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
