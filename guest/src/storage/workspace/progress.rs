//! How far a job has got. It is kept under `state/` and again beside the sessions, so that a backup
//! that skips `state/` does not have every session summarised, noted and curated a second time.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Transaction, Workspace};
use crate::base::error::Result;
use crate::storage::layout::progress_copy;

impl Workspace<'_> {
    /// Reads the progress at `path`, or its copy if that is missing or damaged. Returns `None` if
    /// both are.
    pub fn read_progress<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        match self.read_state(path)? {
            Some(progress) => Ok(Some(progress)),
            None => Ok(self.read_cache(&progress_copy(path))),
        }
    }
}

impl Transaction<'_> {
    pub fn put_progress(&mut self, path: &str, progress: &impl Serialize) {
        self.put_json(path, progress);
        self.put_json(&progress_copy(path), progress);
    }
}
