//! One of a client's settings files: read whole, edited as text, replaced in one step.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use memwit::{Error, ErrorKind};

use crate::cli::clients::Spot;
use crate::cli::output::unwritable;

const BOM: &str = "\u{feff}";

pub struct SettingsFile {
    /// Absolute, or relative to the project's folder.
    pub name: String,
    pub path: PathBuf,
    /// Whether memwit is being installed into this file.
    pub is_target: bool,
    /// `None` if there is no such file.
    before: Option<String>,
    after: String,
    /// The project's folder, if the file is in it.
    project: Option<PathBuf>,
}

impl SettingsFile {
    pub fn load(project: &Path, spot: &Spot) -> Result<Self> {
        let is_own = spot.path.is_absolute();
        // People link their own settings to wherever they keep them.
        let path = match is_own {
            true => fs::canonicalize(&spot.path).unwrap_or_else(|_| spot.path.clone()),
            false => resolve(project, &spot.path)?,
        };
        let before = match fs::metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Ok(metadata) if !metadata.is_file() => {
                return Err(unusable(&path, "it is not a regular file"));
            }
            _ => Some(
                fs::read_to_string(&path).map_err(|error| unusable(&path, &error.to_string()))?,
            ),
        };
        Ok(Self {
            name: spot.path.display().to_string(),
            is_target: false,
            project: fs::canonicalize(project).ok().filter(|_| !is_own),
            path,
            after: before.clone().unwrap_or_default(),
            before,
        })
    }

    pub fn mentions_memwit(&self) -> bool {
        self.after.contains("memwit")
    }

    pub fn inspect<T>(&self, read: impl FnOnce(&str) -> Result<T, String>) -> Result<T> {
        read(self.after.trim_start_matches(BOM)).map_err(|why| unusable(&self.path, &why))
    }

    /// An edit that leaves no text removes the file.
    pub fn edit(&mut self, change: impl FnOnce(&str) -> Result<String, String>) -> Result<()> {
        let text = self.inspect(change)?;
        let bom = if self.after.starts_with(BOM) && !text.is_empty() {
            BOM
        } else {
            ""
        };
        self.after = format!("{bom}{text}");
        Ok(())
    }

    pub fn action(&self) -> &'static str {
        match &self.before {
            before if before.as_deref().unwrap_or_default() == self.after => "unchanged",
            None => "created",
            Some(_) if self.after.is_empty() => "removed",
            Some(_) => "updated",
        }
    }

    pub fn save(&self) -> Result<()> {
        let saved = match self.action() {
            "unchanged" => Ok(()),
            "removed" => self.remove(),
            _ => self.replace(),
        };
        saved.with_context(|| unwritable(&self.path))
    }

    fn remove(&self) -> io::Result<()> {
        fs::remove_file(&self.path)?;
        let is_inside = |folder: &&Path| self.project.as_deref().is_some_and(|it| it != *folder);
        for folder in self.path.ancestors().skip(1).take_while(is_inside) {
            // The folder goes only if nothing else is in it.
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    fn replace(&self) -> io::Result<()> {
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let folder = self.path.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        // Set the permissions before writing the content, since settings can hold keys.
        if let Ok(old) = fs::metadata(&self.path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(self.after.as_bytes())?;
        file.as_file().sync_all()?;
        Ok(file.persist(&self.path).map(drop)?)
    }
}

/// Follows links, but not out of the project: they may have come with a cloned repository.
fn resolve(project: &Path, name: &Path) -> Result<PathBuf> {
    let Ok(project) = fs::canonicalize(project) else {
        return Ok(project.join(name));
    };
    let mut path = project.clone();
    for part in name {
        path.push(part);
        if path.is_symlink() {
            let real = fs::canonicalize(&path)
                .ok()
                .filter(|real| real.starts_with(&project));
            path =
                real.ok_or_else(|| unusable(&path, "it is a link that leads out of the project"))?;
        }
    }
    Ok(path)
}

fn unusable(path: &Path, why: &str) -> anyhow::Error {
    Error::new(
        ErrorKind::InvalidConfig,
        format!(
            "cannot use {}: {why}; mend it and try again",
            path.display()
        ),
    )
    .into()
}
