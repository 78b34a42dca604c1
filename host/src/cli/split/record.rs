//! What the command keeps about a private folder. It lies beside that folder, where no component can
//! write it.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::cli::locate::Place;
use crate::cli::output::unwritable;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The workspaces that it was last used from. They only serve to name a folder whose project is gone.
    pub workspaces: BTreeSet<PathBuf>,
    /// Whether the private folder lies in git's folder because the data folder would not do.
    pub is_by_choice: bool,
    /// What `install --model` chose.
    pub model: Option<String>,
}

impl Record {
    /// A missing or damaged one counts as empty, which spends nothing.
    pub fn of(private: &Path) -> Self {
        let bytes = fs::read(private.with_extension("json")).unwrap_or_default();
        let mut record: Self = serde_json::from_slice(&bytes).unwrap_or_default();
        record.model.take_if(|spec| !Self::can_hold(spec));
        record
    }

    /// One in git's folder can arrive with an unpacked archive, so none ever names a command.
    pub fn can_hold(model: &str) -> bool {
        let kind = model.split(':').next().unwrap_or_default();
        !kind.trim().eq_ignore_ascii_case("command")
    }

    pub fn update(private: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let before = Self::of(private);
        let mut record = before.clone();
        change(&mut record);
        if record == before {
            return Ok(());
        }
        let path = private.with_extension("json");
        let save = || -> Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(private.parent().unwrap_or(private))?;
            serde_json::to_writer_pretty(&mut file, &record)?;
            file.write_all(b"\n")?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            Ok(())
        };
        save().with_context(|| unwritable(&path))
    }

    pub fn note_project(private: &Path, place: &Place) -> Result<()> {
        Self::update(private, |record| {
            if record.workspaces.insert(place.dir.clone()) {
                record
                    .workspaces
                    .retain(|dir| dir.parent().is_some_and(Path::exists));
            }
        })
    }
}
