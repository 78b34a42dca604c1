//! A change to one or more files that happens wholly, now or after a crash.

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::journal::{Action, Operation};
use super::{TextFile, Workspace, changes, journal};
use crate::base::error::Result;
use crate::base::json::to_json;
use crate::storage::workspace::journal::ends_a_line;

/// Operations are applied in the order given. Use one inside [`Workspace::write`].
#[must_use = "nothing happens until it is committed"]
pub struct Transaction<'w> {
    ws: &'w Workspace<'w>,
    operations: Vec<Operation>,
}

impl Workspace<'_> {
    pub fn transaction(&self) -> Transaction<'_> {
        Transaction {
            ws: self,
            operations: Vec::new(),
        }
    }
}

impl Transaction<'_> {
    fn push(&mut self, path: &str, action: Action, data: Vec<u8>) {
        self.operations.push(Operation {
            path: path.to_owned(),
            action,
            length: data.len(),
            checkout: self
                .ws
                .host
                .in_project(path)
                .and_then(|_| self.ws.checkout()),
            data,
        });
    }

    /// Creates or replaces a file that only memwit writes.
    pub fn put(&mut self, path: &str, data: impl Into<Vec<u8>>) {
        self.push(path, Action::Put, data.into());
    }

    pub fn put_json(&mut self, path: &str, value: &impl Serialize) {
        self.put(path, to_json(value) + "\n");
    }

    /// Creates a file. If it exists by then, the commit ends in a conflict.
    pub fn create(&mut self, path: &str, data: impl Into<Vec<u8>>) {
        self.push(
            path,
            Action::Replace {
                version: None,
                digest: None,
            },
            data.into(),
        );
    }

    /// Writes back an edited file. If a person saved it meanwhile, their bytes stay, the other
    /// operations still happen, and the commit ends in a conflict.
    pub fn save(&mut self, file: &TextFile) -> Result<()> {
        file.check_editable()
            .map(|()| self.replace(file, file.to_bytes()))
    }

    /// Like [`Self::save`], but writes `data` instead of the file's text.
    pub fn replace(&mut self, file: &TextFile, data: Vec<u8>) {
        if file.digest != Some(xxh3_64(&data)) {
            let version = file.entry.as_ref().map(|entry| entry.version.clone());
            self.push(
                &file.path,
                Action::Replace {
                    version,
                    digest: file.digest,
                },
                data,
            );
        }
    }

    /// Appends whole lines, starting a new line if the file's last one is torn.
    pub fn append(&mut self, path: &str, lines: impl Into<Vec<u8>>) -> Result<()> {
        let mut lines = lines.into();
        if lines.is_empty() {
            return Ok(());
        }
        let same_file = |operation: &&mut Operation| {
            operation.path == path && matches!(operation.action, Action::Append { .. })
        };
        if let Some(earlier) = self.operations.iter_mut().find(same_file) {
            earlier.data.extend(lines);
            earlier.length = earlier.data.len();
            return Ok(());
        }
        let entry = self.ws.stat(path)?;
        if !ends_a_line(self.ws, entry.as_ref())? {
            lines.insert(0, b'\n');
        }
        let offset = entry.as_ref().map_or(0, |entry| entry.size);
        self.push(
            path,
            Action::Append {
                offset,
                version: entry.map(|entry| entry.version),
            },
            lines,
        );
        Ok(())
    }

    /// Appends to a file that people edit, in its own line endings.
    pub fn append_text(&mut self, file: &TextFile, lines: &str) -> Result<()> {
        if file.was_utf16 {
            let mut file = file.clone();
            let end = file.text().len();
            file.insert_lines(end, lines);
            return self.save(&file);
        }
        self.append(&file.path, lines.replace('\n', file.line_ending()))
    }

    pub fn rename(&mut self, path: &str, target: &str) {
        self.push(
            path,
            Action::Rename {
                target: target.to_owned(),
            },
            Vec::new(),
        );
    }

    /// Removes a file if it is there.
    pub fn remove(&mut self, path: &str) {
        self.push(path, Action::Remove, Vec::new());
    }

    pub fn commit(self) -> Result<()> {
        assert!(
            self.ws.holds_write_lock(),
            "a transaction needs the write lock"
        );
        if !self.operations.is_empty() {
            self.ws.guard_memory()?;
        }
        let paths = self.operations.iter().map(|operation| &operation.path);
        changes::noting(self.ws, paths, || {
            journal::commit(self.ws, &self.operations)
        })
    }
}
