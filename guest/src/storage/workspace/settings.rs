//! Which settings are in force: the project's, and in a split workspace the person's own on top.

use super::Workspace;
use crate::base::error::{Error, ErrorKind, Result};
use crate::storage::config::{self, Config};
use crate::storage::layout::{CONFIG, PERSONAL};

impl Workspace<'_> {
    /// Loads the settings. A file with a flaw is passed over whole, and the flaw is noted.
    pub fn load_settings(&mut self) -> Result<()> {
        if let Err(error) = self.load_file(CONFIG) {
            // Only in a split workspace does what we write lie apart from a newer memwit's files.
            let is_flaw = error.kind == ErrorKind::InvalidConfig || self.is_split();
            if !is_flaw {
                return Err(error);
            }
            self.call.flaw.replace(Some(error));
        }
        if self.is_split() {
            self.config.reset_personal();
            if let Err(error) = self.load_file(PERSONAL) {
                self.call.flaw.replace(Some(error));
            }
        }
        self.options.profile = self.options.profile.or(self.config.profile);
        Ok(())
    }

    fn load_file(&mut self, path: &str) -> Result<()> {
        let Some(file) = self.read_existing(path)? else {
            return Ok(());
        };
        self.mark_exists();
        let before: Config = self.config.clone();
        let (config, unknown) =
            config::parse_onto(before, file.text()).map_err(|fault| fault.in_file(path))?;
        self.config = config;
        for fault in unknown {
            self.warn(fault.in_file(path).message);
        }
        Ok(())
    }

    pub fn flaw(&self) -> Option<Error> {
        self.call.flaw.borrow().clone()
    }

    /// Fails if the settings have a flaw. Only recording goes on without them.
    pub fn require_settings(&self) -> Result<()> {
        self.flaw().map_or(Ok(()), Err)
    }
}
