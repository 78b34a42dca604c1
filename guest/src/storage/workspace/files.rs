//! Reading the store, with failures turned into errors that name the file.

use std::ops::{Deref, DerefMut};

use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::Workspace;
use crate::base::advice::{DOCTOR, DOCTOR_FIX};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::host::{Condition, FileFailureKind, FileInfo};
use crate::base::text::Decoded;
use crate::base::{limits, text};
use crate::storage::layout::Timestamped;

/// A text file loaded for reading or editing. [`super::Transaction::save`] writes it back.
#[derive(Clone, Debug)]
pub struct TextFile {
    pub path: String,
    /// `None` if the file does not exist yet.
    pub entry: Option<FileInfo>,
    /// Hash of the bytes that were loaded.
    pub(super) digest: Option<u64>,
    decoded: Decoded,
}

impl TextFile {
    /// Returns the XXH3-64 of the bytes that were loaded, or `None` if there was no file.
    pub fn digest(&self) -> Option<u64> {
        self.digest
    }

    /// Fails if the file has bytes that are not text, which an edit would lose.
    pub fn check_editable(&self) -> Result<()> {
        let Some(line) = self.first_invalid_line() else {
            return Ok(());
        };
        let message = format!(
            "{} line {line} is not UTF-8, so memwit does not edit the file; save it as UTF-8, or convert it from Windows-1252 with {DOCTOR_FIX}",
            self.path
        );
        Err(Error::new(ErrorKind::Storage, message))
    }
}

impl Deref for TextFile {
    type Target = Decoded;

    fn deref(&self) -> &Decoded {
        &self.decoded
    }
}

impl DerefMut for TextFile {
    fn deref_mut(&mut self) -> &mut Decoded {
        &mut self.decoded
    }
}

impl Workspace<'_> {
    pub fn stat(&self, path: &str) -> Result<Option<FileInfo>> {
        if self.hides(path) {
            return Ok(None);
        }
        self.host
            .stat(path)
            .map_err(|failure| Error::storage("read", path, failure))
    }

    /// Lists a folder's files in path order, so that every store gives the same results.
    pub fn list(&self, folder: &str, recursive: bool) -> Result<Vec<FileInfo>> {
        let name = if folder.is_empty() {
            "the workspace"
        } else {
            folder
        };
        let mut entries = self
            .host
            .list(folder, recursive)
            .map_err(|failure| Error::storage("list", name, failure))?;
        entries.retain(|entry| !self.hides(&entry.path));
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    /// Reads part of a file, or returns `None` if there is no such file.
    pub fn read_range(
        &self,
        path: &str,
        offset: u64,
        length: u64,
    ) -> Result<Option<(Vec<u8>, FileInfo)>> {
        if self.hides(path) {
            return Ok(None);
        }
        match self.host.read(path, offset, length) {
            Ok(found) => Ok(Some(found)),
            Err(failure) if failure.kind == FileFailureKind::NotFound => Ok(None),
            Err(failure) => Err(Error::storage("read", path, failure)),
        }
    }

    /// Reads a whole file of at most `limit` bytes, in pieces small enough for any host.
    pub fn read_whole(&self, path: &str, limit: usize) -> Result<Option<(Vec<u8>, FileInfo)>> {
        const PIECE: u64 = 4 << 20;
        let Some((mut bytes, entry)) = self.read_range(path, 0, PIECE)? else {
            return Ok(None);
        };
        limits::check(path, entry.size, limit)?;
        while (bytes.len() as u64) < entry.size {
            match self.read_range(path, bytes.len() as u64, PIECE)? {
                Some((piece, _)) if !piece.is_empty() => bytes.extend(piece),
                _ => break,
            }
        }
        Ok(Some((bytes, entry)))
    }

    /// Reads a text file, which is empty if it does not exist.
    pub fn read_text(&self, path: &str) -> Result<TextFile> {
        self.read_text_up_to(path, limits::FILE_BYTES)
    }

    pub fn read_text_up_to(&self, path: &str, limit: usize) -> Result<TextFile> {
        let (bytes, entry) = self.read_whole(path, limit)?.unzip();
        let decoded = text::decode(bytes.as_deref().unwrap_or_default());
        let file = TextFile {
            path: path.to_owned(),
            entry,
            digest: bytes.as_deref().map(xxh3_64),
            decoded,
        };
        if let Err(error) = file.check_editable() {
            self.warn(error.message);
        }
        Ok(file)
    }

    pub fn read_existing(&self, path: &str) -> Result<Option<TextFile>> {
        Ok(Some(self.read_text(path)?).filter(|file| file.entry.is_some()))
    }

    /// Completes a path with the current time or, if that path is taken, picks a free one that
    /// sorts after it.
    pub fn timestamped_path(
        &self,
        Timestamped { start, extension }: Timestamped,
    ) -> Result<String> {
        let stem = format!("{start}_{}", self.now().0.format("%Y%m%d_%H%M%S"));
        let mut path = format!("{stem}.{extension}");
        let mut count = 1;
        while self.stat(&path)?.is_some() {
            count += 1;
            path = format!("{stem}_{count:04}.{extension}");
        }
        Ok(path)
    }

    /// Reads a JSON file under `state/`. A damaged one counts as missing: at worst, work is done
    /// again.
    pub fn read_state<T: DeserializeOwned + Default>(&self, path: &str) -> Result<T> {
        let Some(file) = self.read_existing(path)? else {
            return Ok(T::default());
        };
        Ok(serde_json::from_str(file.text()).unwrap_or_else(|error| {
            self.warn(format!(
                "{path} is damaged ({error}) and was ignored; run {DOCTOR}"
            ));
            T::default()
        }))
    }

    /// Reads a JSON file under `cache/`, if it is there and sound.
    pub fn read_cache<T: DeserializeOwned>(&self, path: &str) -> Option<T> {
        serde_json::from_slice(&self.read_whole(path, limits::FILE_BYTES).ok()??.0).ok()
    }

    /// Removes a file at once, outside any transaction.
    pub fn remove_now(&self, path: &str) -> Result<()> {
        match self.host.remove(path, &Condition::Always) {
            Err(failure) if failure.kind != FileFailureKind::NotFound => {
                Err(Error::storage("remove", path, failure))
            }
            _ => Ok(()),
        }
    }

    /// Writes under `cache/`. A failure costs only speed, so it is not reported.
    pub fn put_cache(&self, path: &str, bytes: &[u8]) {
        if self.may_write(path) {
            let _ = self.host.put(path, bytes, &Condition::Always);
        }
    }
}
