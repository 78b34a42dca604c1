//! Installing the model of search by meaning. The component knows which files it needs, checks
//! them and packs them; the host only fetches them.

#[cfg(feature = "http")]
mod download;

use std::path::Path;
use std::sync::Arc;

use memwit_types::Exports;

use crate::runtime::fault;
use crate::store::Directory;
use crate::{Error, ErrorKind, MeaningInstalled, Memwit, Options, Result, Source};

impl Memwit {
    /// Returns the folder that holds the packed model, if there is one for this user.
    pub fn meaning_dir(&self) -> Option<&Path> {
        self.grants.meaning.as_ref().map(Directory::path)
    }

    /// Reports whether a sound model is `installed`, and which `files` it is made from.
    pub fn check_meaning(&self) -> Result<MeaningInstalled> {
        let checked = self.meaning_job(&[], true)?;
        if checked
            .files
            .iter()
            .any(|file| file.name.contains(['/', '\\', ':']))
        {
            return Err(fault("the component does not name the model's files"));
        }
        Ok(checked)
    }

    /// Downloads the model of search by meaning from Hugging Face, or from `HF_ENDPOINT`, and packs
    /// it for all of this user's workspaces. It does nothing if that is done already. Progress is
    /// told in bytes, first of the download and then of the packing.
    #[cfg(feature = "http")]
    pub fn install_meaning(&self) -> Result<MeaningInstalled> {
        let checked = self.check_meaning()?;
        if checked.installed {
            return Ok(checked);
        }
        if self.grants.read_only {
            let message = "read-only access does not allow installing the model";
            return Err(Error::new(ErrorKind::Storage, message));
        }
        match download::fetch(&checked, self.on_progress.as_deref())? {
            Some(folder) => self.pack(&checked, folder.path()),
            None => Ok(MeaningInstalled {
                report: crate::Report::new(checked.report.into_json(), true),
                ..checked
            }),
        }
    }

    /// Packs the model from a folder that holds its published files, which are left as they are.
    pub fn install_meaning_from(&self, folder: impl AsRef<Path>) -> Result<MeaningInstalled> {
        self.pack(&self.check_meaning()?, folder.as_ref())
    }

    fn pack(&self, wanted: &MeaningInstalled, folder: &Path) -> Result<MeaningInstalled> {
        let paths = wanted.files.iter().map(|file| folder.join(&file.name));
        // The component says what is missing.
        let present = paths.filter(|path| path.try_exists().unwrap_or(true));
        let sources: Vec<Source> = present.map(Source::file).collect::<Result<_>>()?;
        self.meaning_job(&sources, false)
    }

    fn meaning_job(&self, sources: &[Source], dry_run: bool) -> Result<MeaningInstalled> {
        self.in_meaning_folder()?
            .fed(sources, |call, options, feed, cursor| {
                call.install_meaning(options, dry_run, feed, cursor)
            })
    }

    /// The same runtime for nobody in particular, with the meaning folder as its store.
    pub(crate) fn in_meaning_folder(&self) -> Result<Self> {
        let folder = self.grants.meaning.clone().ok_or_else(|| {
            let message = "there is no home folder to keep the model in; set MEMWIT_MEANING_DIR";
            Error::new(ErrorKind::InvalidConfig, message)
        })?;
        let mut installer = self.clone();
        installer.grants.store = Arc::new(folder);
        installer.grants.confine_to_user = false;
        installer.options = Options::new();
        Ok(installer)
    }
}
