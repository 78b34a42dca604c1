//! What the clients have in common in keeping past sessions.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use chrono::{DateTime, Utc};
use memwit::Source;
use ruzstd::decoding::StreamingDecoder;
use serde_json::Value;

use crate::cli::output::invalid;
use crate::cli::roots::ProjectRoots;

/// A transcript that has not said where it ran within this much never will.
const HEAD_BYTES: u64 = 32 << 20;
const HEAD_LINES: usize = 200;
/// A compressed transcript has to be held whole.
const UNPACKED_BYTES: u64 = 256 << 20;

/// The transcript of one of the project's past sessions.
pub struct Past {
    pub path: PathBuf,
    /// The project's folder in the worktree where the session ran.
    pub root: PathBuf,
    pub began: SystemTime,
    /// What another program has read, for a transcript that is not a file.
    held: Option<memwit::Result<Source>>,
}

impl Past {
    pub fn new(path: PathBuf, root: PathBuf) -> Self {
        let modified = || fs::metadata(&path).ok()?.modified().ok();
        Self {
            began: began(&path)
                .or_else(modified)
                .unwrap_or(SystemTime::UNIX_EPOCH),
            path,
            root,
            held: None,
        }
    }

    /// Takes a transcript that is in memory, and began at `millis`. `path` only names it.
    pub fn held(path: PathBuf, root: PathBuf, millis: i64, source: Source) -> Self {
        let began = DateTime::from_timestamp_millis(millis).unwrap_or_default();
        Self {
            path,
            root,
            began: began.into(),
            held: Some(Ok(source)),
        }
    }

    /// Stands for the sessions in a store that could not be read.
    pub fn unread(path: PathBuf, error: &io::Error) -> Self {
        Self {
            held: Some(Err(unreadable(&path, error))),
            path,
            root: PathBuf::new(),
            began: SystemTime::UNIX_EPOCH,
        }
    }

    /// Returns `None` unless the first record that names a working folder, at this JSON pointer,
    /// names one of the project's.
    pub fn if_ours(path: PathBuf, pointer: &str, roots: &ProjectRoots) -> Option<Self> {
        let folder = |record: Value| Some(PathBuf::from(record.pointer(pointer)?.as_str()?));
        let root = roots.root_of(&first_records(&path).find_map(folder)?)?;
        Some(Self::new(path, root))
    }

    pub fn source(&self) -> memwit::Result<Source> {
        self.held.clone().unwrap_or_else(|| source(&self.path))
    }
}

/// Opens a transcript, unpacking it if the client has compressed it.
pub fn source(path: &Path) -> memwit::Result<Source> {
    if !is_compressed(path) {
        return Source::file(path);
    }
    let unpack = || {
        let mut content = Vec::new();
        open(path)?
            .take(UNPACKED_BYTES + 1)
            .read_to_end(&mut content)?;
        if content.len() as u64 > UNPACKED_BYTES {
            return Err(io::Error::other(
                "it holds over 256 MiB; unpack it and replay it",
            ));
        }
        let modified = DateTime::<Utc>::from(fs::metadata(path)?.modified()?);
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Source::bytes(name, modified.timestamp_millis(), content))
    };
    unpack().map_err(|error| unreadable(path, &error))
}

fn unreadable(path: &Path, error: &io::Error) -> memwit::Error {
    invalid(format!("cannot read {}: {error}", path.display()))
}

/// Reads the time of a file's first record that has one.
pub fn began(path: &Path) -> Option<SystemTime> {
    let time = |record: Value| {
        let keys = ["timestamp", "startTime", "at"];
        let text = keys.iter().find_map(|key| record[key].as_str())?;
        Some(DateTime::parse_from_rfc3339(text).ok()?.into())
    };
    let of_document = || time(serde_json::from_reader(head(path).ok()?).ok()?);
    first_records(path).find_map(time).or_else(of_document)
}

fn head(path: &Path) -> io::Result<impl BufRead + use<>> {
    Ok(BufReader::new(open(path)?.take(HEAD_BYTES)))
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    if !is_compressed(path) {
        return Ok(Box::new(file));
    }
    let decoder = StreamingDecoder::new(BufReader::new(file)).map_err(io::Error::other)?;
    Ok(Box::new(decoder))
}

fn first_records(path: &Path) -> impl Iterator<Item = Value> + use<> {
    let lines = head(path).into_iter().flat_map(|head| head.split(b'\n'));
    lines
        .map_while(Result::ok)
        .take(HEAD_LINES)
        .filter_map(|line| {
            let line = String::from_utf8_lossy(&line);
            serde_json::from_str(line.trim_start_matches('\u{feff}')).ok()
        })
}

/// Returns the folder that a variable names, or else the one at `default` in the home folder.
pub fn folder_from(variable: &str, default: &str) -> Option<PathBuf> {
    let named = env::var_os(variable).filter(|value| !value.is_empty());
    named
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(default)))
}

/// Lists the regular files at most `depth` below `folder` whose names have one of these endings.
pub fn files(folder: &Path, depth: usize, endings: &[&str]) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(folder)
        .max_depth(depth)
        .follow_links(true);
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.file_type().is_file() && endings.iter().any(|ending| name.ends_with(ending))
    };
    let entries = walk.sort_by_file_name().into_iter().flatten();
    entries
        .filter(is_wanted)
        .map(walkdir::DirEntry::into_path)
        .collect()
}
