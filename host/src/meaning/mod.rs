//! Installing the model of search by meaning. The component knows which files it needs, checks
//! them and packs them; the host only fetches them.

#[cfg(feature = "http")]
mod download;

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use crate::runtime::bindings::types;
use crate::runtime::fault;
use crate::store::Directory;
use crate::{Error, ErrorKind, Memwit, Report, Result, Source};

/// This is what the component asks for.
#[derive(Deserialize)]
struct Wanted {
    #[cfg(feature = "http")]
    model: String,
    files: Vec<WantedFile>,
}

#[derive(Deserialize)]
struct WantedFile {
    name: String,
    #[cfg(feature = "http")]
    size: u64,
}

impl Wanted {
    fn of(report: &Report) -> Result<Self> {
        let is_plain = |file: &WantedFile| !file.name.contains(['/', '\\', ':']);
        Self::deserialize(&**report)
            .ok()
            .filter(|wanted| wanted.files.iter().all(is_plain))
            .ok_or_else(|| fault("the component does not name the model's files"))
    }
}

impl Memwit {
    /// Gives the folder that holds the packed model, if there is one for this user.
    pub fn meaning_dir(&self) -> Option<&Path> {
        self.grants.meaning.as_ref().map(Directory::path)
    }

    /// Says whether a sound model is `installed`, and which `files` it is made from.
    pub fn check_meaning(&self) -> Result<Report> {
        self.meaning_sources(&[], true)
    }

    /// Downloads the model of search by meaning from Hugging Face, or from `HF_ENDPOINT`, and packs
    /// it for all of this user's workspaces. It does nothing if that is done already. Progress is
    /// told in bytes, first of the download and then of the packing.
    #[cfg(feature = "http")]
    pub fn install_meaning(&self) -> Result<Report> {
        let checked = self.check_meaning()?;
        if checked["installed"] == true {
            return Ok(checked);
        }
        if self.grants.read_only {
            let message = "read-only access does not allow installing the model";
            return Err(Error::new(ErrorKind::Storage, message));
        }
        let wanted = Wanted::of(&checked)?;
        match download::fetch(&wanted, self.on_progress.as_deref())? {
            Some(folder) => self.pack(&wanted, folder.path()),
            None => Report::of_job(&checked.to_string(), true),
        }
    }

    /// Packs the model from a folder that holds its published files, which are left as they are.
    pub fn install_meaning_from(&self, folder: impl AsRef<Path>) -> Result<Report> {
        self.pack(&Wanted::of(&self.check_meaning()?)?, folder.as_ref())
    }

    fn pack(&self, wanted: &Wanted, folder: &Path) -> Result<Report> {
        let paths = wanted.files.iter().map(|file| folder.join(&file.name));
        // The component says what is missing.
        let present = paths.filter(|path| path.try_exists().unwrap_or(true));
        let sources: Vec<Source> = present.map(Source::file).collect::<Result<_>>()?;
        self.meaning_sources(&sources, false)
    }

    /// Runs the export with the meaning folder as its store.
    pub(crate) fn meaning_sources(&self, sources: &[Source], dry_run: bool) -> Result<Report> {
        let folder = self.grants.meaning.clone().ok_or_else(|| {
            let message = "there is no home folder to keep the model in; set MEMWIT_MEANING_DIR";
            Error::new(ErrorKind::InvalidConfig, message)
        })?;
        let mut installer = self.clone();
        installer.grants.store = Arc::new(folder);
        installer.grants.confine_to_user = false;
        let job = installer.drive::<types::Step>(sources, |usage, feed, cursor| {
            let export = ("workspace", "install-meaning");
            let params = ("{}", dry_run, feed, cursor);
            installer
                .runtime
                .call(&installer.grants, usage, export, params)
        });
        Ok(job?.1)
    }
}
