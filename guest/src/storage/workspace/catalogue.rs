//! The catalogue is a folder's listing as `maintain` last saw it. Reading it is several times quicker than
//! listing thousands of files, and misses only a write within a file that memwit did not make. So it
//! serves callers that read again whatever they show, and never `recall`.
//!
//! It has a checksum on its first line, and then each file's size, time, version and path.

use std::fmt::Write;

use xxhash_rust::xxh3::xxh3_64;

use super::{Roster, Workspace};
use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::limits;
use crate::storage::layout::{Folder, Scope};

/// Computes the checksum line. It also covers `key`, which says what state the catalogue is valid
/// for.
fn checksum(key: &str, lines: &[u8]) -> String {
    format!("{:016x}\n", xxh3_64(key.as_bytes()) ^ xxh3_64(lines))
}

impl Workspace<'_> {
    /// Saves a catalogue under `key`, or else under a hash of its content, and returns the key.
    pub fn save_catalogue(&self, folder: Folder, key: Option<&str>, files: &[FileInfo]) -> String {
        let mut lines = String::new();
        for FileInfo {
            path,
            size,
            modified,
            version,
        } in files
        {
            let _ = writeln!(lines, "{size}\t{modified}\t{version}\t{path}");
        }
        let key = key.map_or_else(|| xxh3_64(lines.as_bytes()).to_string(), str::to_owned);
        let file = checksum(&key, lines.as_bytes()) + &lines;
        self.put_cache(&self.scope.catalogue(folder), file.as_bytes());
        key
    }

    fn catalogue(&self, scope: &Scope, folder: Folder, key: &str) -> Option<Vec<FileInfo>> {
        let (bytes, _) = self
            .read_whole(&scope.catalogue(folder), limits::FILE_BYTES)
            .ok()??;
        let (stored, lines) = bytes.split_at_checked(17)?;
        let lines = str::from_utf8(lines)
            .ok()
            .filter(|_| stored == checksum(key, lines).as_bytes())?;
        let mut start = 0;
        let ends = memchr::memchr2_iter(b'\t', b'\n', lines.as_bytes());
        let mut fields = ends.map(|end| &lines[std::mem::replace(&mut start, end + 1)..end]);
        let mut files = Vec::with_capacity(lines.len() / 100);
        while let Some(size) = fields.next() {
            files.push(FileInfo {
                size: size.parse().ok()?,
                modified: fields.next()?.parse().ok()?,
                version: fields.next()?.to_owned(),
                path: fields.next()?.to_owned(),
            });
        }
        Some(files)
    }

    /// Lists the files directly in `sessions/`, if the catalogue belongs to this roster.
    pub(super) fn catalogued_sessions(
        &self,
        scope: &Scope,
        roster: &Roster,
    ) -> Result<Option<Vec<FileInfo>>> {
        let Some(mut files) = self.catalogue(scope, Folder::Sessions, &roster.catalogue) else {
            return Ok(None);
        };
        for path in roster.touched.union(&roster.watched) {
            match (
                files.binary_search_by(|file| file.path.cmp(path)),
                self.stat(path)?,
            ) {
                (Ok(place), Some(file)) => files[place] = file,
                (Ok(place), None) => drop(files.remove(place)),
                (Err(place), Some(file)) => files.insert(place, file),
                (Err(_), None) => {}
            }
        }
        Ok(Some(files))
    }

    /// Lists the snapshots, if none has been added, removed or replaced since they were catalogued.
    pub(super) fn catalogued_snapshots(&self, scope: &Scope) -> Option<Vec<FileInfo>> {
        let version = self.folder_version(scope, Folder::Snapshots)?;
        self.catalogue(scope, Folder::Snapshots, &version)
    }
}
