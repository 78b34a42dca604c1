//! Files outside the workspace that a job may read. The component sees only those it is offered.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::types;
use crate::{Error, ErrorKind, Result, clock};

/// Where other tools keep their memory, as `import-memory` in `wit/workspace.wit` lists them.
const IMPORT_FOLDERS: [&str; 5] = [
    ".claude/memory",
    ".claude-mpm/memories",
    ".tycode/memory",
    "context",
    "memory",
];

/// A file to replay or import. It is read in pieces, as the component asks for them.
#[derive(Debug, Clone)]
pub struct Source {
    name: String,
    size: u64,
    modified: i64,
    data: Data,
}

#[derive(Debug, Clone)]
enum Data {
    File(PathBuf),
    Bytes(Arc<Vec<u8>>),
}

impl Source {
    /// Opens a regular file as a source, named by its file name.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let metadata = fs::metadata(path).map_err(|error| unreadable(path, &error))?;
        if !metadata.is_file() {
            return Err(unreadable(
                path,
                &io::Error::other("it is not a regular file"),
            ));
        }
        File::open(path).map_err(|error| unreadable(path, &error))?;
        Ok(Self {
            name: path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            size: metadata.len(),
            modified: metadata.modified().map_or(0, clock::millis),
            data: Data::File(path.to_owned()),
        })
    }

    /// Creates a source from content in memory. `modified` is in milliseconds since
    /// 1970-01-01T00:00:00Z.
    pub fn bytes(name: impl Into<String>, modified: i64, content: impl Into<Vec<u8>>) -> Self {
        let content = content.into();
        Self {
            name: name.into(),
            size: content.len() as u64,
            modified,
            data: Data::Bytes(Arc::new(content)),
        }
    }

    pub(crate) fn named(self, name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    /// Takes note of how a file has grown. One that is gone keeps its size, and fails when it is read.
    pub(crate) fn measure_again(&mut self) {
        if let Data::File(path) = &self.data
            && let Ok(metadata) = fs::metadata(path)
        {
            self.size = metadata.len();
        }
    }

    pub(crate) fn describe(&self) -> types::Source {
        types::Source {
            name: self.name.clone(),
            size: self.size,
            modified: self.modified,
        }
    }

    /// Returns how much of a span lies within the size that the component was told.
    pub(crate) fn available(&self, offset: u64, length: u64) -> u64 {
        length.min(self.size.saturating_sub(offset))
    }

    pub(crate) fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        let length = self.available(offset, length);
        match &self.data {
            _ if length == 0 => Ok(Vec::new()),
            Data::Bytes(bytes) => Ok(bytes[offset as usize..][..length as usize].to_vec()),
            Data::File(path) => {
                let read = || {
                    let mut file = File::open(path)?;
                    file.seek(SeekFrom::Start(offset))?;
                    let mut piece = Vec::with_capacity(length as usize);
                    file.take(length).read_to_end(&mut piece).map(|_| piece)
                };
                read().map_err(|error| unreadable(path, &error))
            }
        }
    }
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::new(
        ErrorKind::InvalidInput,
        format!("cannot read {}: {error}", path.display()),
    )
}

/// The files of a folder that may hold another tool's memory, by name, and what was passed over.
pub(crate) struct Importable {
    root: PathBuf,
    pub sources: Vec<Source>,
    pub warnings: Vec<String>,
}

impl Importable {
    pub fn find(folder: &Path) -> Result<Self> {
        let root = fs::canonicalize(folder).map_err(|error| unreadable(folder, &error))?;
        fs::read_dir(&root).map_err(|error| unreadable(folder, &error))?;
        let mut found = Self {
            root,
            sources: Vec::new(),
            warnings: Vec::new(),
        };
        found.add_folder("", &["md"], false);
        for folder in IMPORT_FOLDERS {
            if found.root.join(folder).is_dir() && found.stays_inside(folder) {
                found.add_folder(&format!("{folder}/"), &["md", "json", "log"], true);
            }
        }
        found.sources.sort_by(|a, b| a.name.cmp(&b.name));
        found.warnings.sort();
        Ok(found)
    }

    fn add_folder(&mut self, prefix: &str, extensions: &[&str], recursive: bool) {
        let folder = self.root.join(prefix);
        for entry in
            walkdir::WalkDir::new(&folder).max_depth(if recursive { usize::MAX } else { 1 })
        {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(&folder).to_owned();
                    self.warnings.push(unreadable(&path, &error.into()).message);
                    continue;
                }
            };
            let path = entry.path();
            let kind = entry.file_type();
            let inside = path.strip_prefix(&folder).unwrap_or(path).to_string_lossy();
            let name = format!("{prefix}{}", inside.replace(std::path::MAIN_SEPARATOR, "/"));
            if !kind.is_dir()
                && path
                    .extension()
                    .is_some_and(|e| extensions.iter().any(|x| e.eq_ignore_ascii_case(x)))
                && (!kind.is_symlink() || self.stays_inside(&name))
            {
                match Source::file(path) {
                    Ok(source) => self.sources.push(source.named(name)),
                    Err(error) => self.warnings.push(error.message),
                }
            }
        }
    }

    /// A cloned repository could otherwise link to a private file and have it imported.
    fn stays_inside(&mut self, name: &str) -> bool {
        let inside =
            fs::canonicalize(self.root.join(name)).is_ok_and(|real| real.starts_with(&self.root));
        if !inside {
            self.warnings.push(format!(
                "{name} was left out: it is a link that leads out of the folder"
            ));
        }
        inside
    }
}
