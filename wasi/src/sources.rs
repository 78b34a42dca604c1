//! Files outside the workspace that a call offers to a job.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use memwit_guest::api::{Error, Result};
use memwit_types::Span;
use serde::Deserialize;

use crate::store::millis;

/// An outside file: its text, or a path that the runtime gives access to.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    name: String,
    content: Option<String>,
    path: Option<PathBuf>,
    modified: Option<i64>,
}

impl Source {
    pub fn describe(&self) -> Result<memwit_types::Source> {
        let (size, modified) = match (&self.content, &self.path) {
            (Some(content), None) => (content.len() as u64, 0),
            (None, Some(path)) => {
                let file = fs::metadata(path).map_err(|error| unreadable(path, &error))?;
                (file.len(), file.modified().map_or(0, millis))
            }
            _ => return Err(Error::input("give each source a `content` or a `path`")),
        };
        Ok(memwit_types::Source {
            name: self.name.clone(),
            size,
            modified: self.modified.unwrap_or(modified),
        })
    }

    pub fn read(&self, Span { offset, length, .. }: Span) -> Result<Vec<u8>> {
        let Some(path) = &self.path else {
            let content = self.content.as_deref().unwrap_or_default().as_bytes();
            let within = |place: u64| place.min(content.len() as u64) as usize;
            return Ok(content[within(offset)..within(offset.saturating_add(length))].to_vec());
        };
        let mut piece = Vec::new();
        File::open(path)
            .and_then(|mut file| {
                file.seek(SeekFrom::Start(offset))?;
                file.take(length).read_to_end(&mut piece)
            })
            .map_err(|error| unreadable(path, &error))?;
        Ok(piece)
    }
}

fn unreadable(path: &Path, error: &std::io::Error) -> Error {
    Error::input(format!("cannot read {}: {error}", path.display()))
}
