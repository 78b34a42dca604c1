//! `memwit copy`: a workspace's files from one store to another. It only ever adds to the target.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish};
use memwit::store::{Condition, Directory, Entry, FilePath, Files, LockName, Postgres, Store};
use memwit::{Error, ErrorKind};
use serde_json::json;

use super::output::Output;
use super::render::count;
use crate::cli::output::invalid;

/// The lock that the component's writers hold.
const WRITE_LOCK: &str = "write";
/// Makes a workspace the WASI command's.
pub const WASI_MARKER: &str = "state/wasi";
const LOCK_WAIT: Duration = Duration::from_secs(30);
const PIECE_BYTES: u64 = 1 << 20;

struct Side {
    files: Box<dyn Files>,
    /// With no password.
    name: String,
    /// The project's folder of a split workspace, and the listed files that come from there.
    project: Option<Box<dyn Files>>,
    in_project: BTreeSet<FilePath>,
}

pub fn run(from: &str, to: &str, is_for_wasi: bool, read_only: bool) -> Result<Output> {
    if read_only {
        bail!(invalid(
            "copy writes a workspace; run it without --read-only"
        ));
    }
    if is_for_wasi && Postgres::is_url(to) {
        bail!(invalid(
            "the WASI command needs a folder; name one, or leave out --wasi"
        ));
    }
    let mut from = Side::open(from, |path| Directory::new(path))?;
    // A split workspace moves the private files out of its project's folder by itself.
    let mut to = Side::open(to, |path| Directory::alone(path))?;
    // Before the lock, which would create a folder that is not there.
    from.must_be_a_workspace()?;
    from.lock()?;
    let wanted = from.list()?;
    let present = to.list()?;
    to.settle_owner(is_for_wasi, present.is_empty())?;

    for (path, entry) in &present {
        let begins = |source| begins_with(&mut from, source, &mut to, path, entry.size);
        if wanted.get(path).map(begins).transpose()? != Some(true) {
            let message = format!(
                "{} already holds a {path} of its own, and copy never merges or overwrites; name a new folder or workspace",
                to.name
            );
            bail!(invalid(message));
        }
    }

    let is_whole = |path, entry: &Entry| {
        present
            .get(path)
            .is_some_and(|there: &Entry| there.size == entry.size)
    };
    let missing: Vec<_> = wanted
        .iter()
        .filter(|(path, entry)| !is_whole(*path, entry))
        .collect();
    if !missing.is_empty() {
        to.lock()?;
    }
    let bar = ProgressBar::new(missing.len() as u64).with_finish(ProgressFinish::AndClear);
    let mut bytes = 0;
    for (path, source) in bar.wrap_iter(missing.iter()) {
        bytes += transfer(&mut from, source, &mut to, path, present.get(*path))?;
    }

    let copied = missing.len();
    let unchanged = wanted.len() - missing.len();
    let json = json!({"from": from.name, "to": to.name, "copied": copied, "unchanged": unchanged, "bytes": bytes});
    let rest = if unchanged == 0 {
        String::new()
    } else {
        format!("; {unchanged} there already")
    };
    Ok(Output {
        text: format!(
            "Copied {} to {}{rest}.",
            count(copied as u64, "file"),
            to.name
        ),
        json,
    })
}

impl Side {
    fn open(place: &str, directory: fn(&str) -> Directory) -> Result<Self> {
        if Postgres::is_url(place) {
            let store = Postgres::new(place).map_err(|failure| invalid(failure.message))?;
            Ok(Self {
                files: store.begin()?,
                name: store.to_string(),
                project: None,
                in_project: BTreeSet::new(),
            })
        } else if place.is_empty() || place.contains("://") {
            bail!(invalid(
                "copy takes a workspace folder or a postgres:// URL on each side",
            ))
        } else {
            let store = directory(place);
            Ok(Self {
                files: store.begin()?,
                name: store.path().display().to_string(),
                project: store.split().map(|split| split.begin_shared()),
                in_project: BTreeSet::new(),
            })
        }
    }

    fn must_be_a_workspace(&mut self) -> Result<()> {
        let name = self.name.clone();
        // A project's other files, its secrets among them, must not end up in a database.
        if !self
            .files
            .list(Some(&FilePath::new(".memwit")?), false)?
            .is_empty()
        {
            bail!(invalid(format!(
                "{name} is a project; name the .memwit folder in it"
            )));
        }
        if self.list()?.is_empty() {
            bail!(Error::new(
                ErrorKind::NoWorkspace,
                format!("there is no workspace at {name}")
            ));
        }
        Ok(())
    }

    /// Caches are left out: they go by versions, which differ in a copy, and are rebuilt on demand.
    fn list(&mut self) -> Result<BTreeMap<FilePath, Entry>> {
        let mut entries = BTreeMap::new();
        for entry in self.files.list(None, true)? {
            entries.insert(FilePath::new(&entry.path)?, entry);
        }
        if let Some(project) = &mut self.project {
            for entry in project.list(None, true)? {
                let path = entry.path.as_str();
                // Any other file in the project is a stray, or a private one that a clone brought.
                let is_shared = match path.split_once('/') {
                    Some(("state" | "cache" | "flushes", _)) => false,
                    Some(("log", name)) => name == "memories.jsonl",
                    _ => !path.ends_with(".jsonl") && !path.starts_with("memory/users/"),
                };
                let mut path = FilePath::new(path)?;
                if entries.contains_key(&path) {
                    path = FilePath::new(path.as_str().replace(".md", ".shared.md"))?;
                }
                if is_shared && !entries.contains_key(&path) {
                    self.in_project.insert(path.clone());
                    entries.insert(path, entry);
                }
            }
        }
        entries.retain(|path, _| !path.is_cache() && path.as_str() != WASI_MARKER);
        Ok(entries)
    }

    /// Returns the folder that holds the file listed as `path`.
    fn holder(&mut self, path: &FilePath) -> &mut dyn Files {
        match &mut self.project {
            Some(project) if self.in_project.contains(path) => &mut **project,
            _ => &mut *self.files,
        }
    }

    /// Marks a new target for the WASI command before anything is in it. One that is in use stays
    /// its host's.
    fn settle_owner(&mut self, is_for_wasi: bool, is_empty: bool) -> Result<()> {
        let marker = FilePath::new(WASI_MARKER)?;
        let name = &self.name;
        match (self.files.stat(&marker)?.is_some(), is_for_wasi) {
            (false, true) if is_empty => drop(self.files.put(&marker, b"", &Condition::Absent)?),
            (false, true) => bail!(invalid(format!(
                "{name} is another host's; name a new folder"
            ))),
            (true, false) => bail!(invalid(format!(
                "{name} is the WASI command's; name a new folder, or add --wasi"
            ))),
            _ => {}
        }
        Ok(())
    }

    fn lock(&mut self) -> Result<()> {
        match self.files.lock(&LockName::new(WRITE_LOCK)?, LOCK_WAIT) {
            Ok(true) => Ok(()),
            Ok(false) => bail!(Error::new(
                ErrorKind::Busy,
                format!("{} stays locked by another memwit; try again", self.name),
            )),
            // A read-only backup can be copied from. A target like it fails at its first write.
            Err(failure) if failure.kind == memwit::store::FailureKind::Denied => Ok(()),
            Err(failure) => Err(failure.into()),
        }
    }
}

/// Whether the target's `size` bytes are how the source's file begins, as after an interrupted
/// copy.
fn begins_with(
    from: &mut Side,
    source: &Entry,
    to: &mut Side,
    path: &FilePath,
    size: u64,
) -> Result<bool> {
    let source = FilePath::new(&source.path)?;
    for offset in (0..size).step_by(PIECE_BYTES as usize) {
        let length = PIECE_BYTES.min(size - offset);
        if from.holder(path).read(&source, offset, length)?.content
            != to.files.read(path, offset, length)?.content
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Appends what the target lacks of one file, and returns the number of bytes.
fn transfer(
    from: &mut Side,
    source: &Entry,
    to: &mut Side,
    path: &FilePath,
    present: Option<&Entry>,
) -> Result<u64> {
    let source = FilePath::new(&source.path)?;
    let start = present.map_or(0, |entry| entry.size);
    let mut only_if = present.map_or(Condition::Absent, |entry| {
        Condition::Version(entry.version.clone())
    });
    let mut offset = start;
    let mut version = None;
    loop {
        let piece = from.holder(path).read(&source, offset, PIECE_BYTES)?;
        // A person's editor takes no lock.
        if *version.get_or_insert_with(|| piece.entry.version.clone()) != piece.entry.version {
            bail!(Error::new(
                ErrorKind::Storage,
                format!("{path} changed while it was copied; run copy again")
            ));
        }
        only_if = Condition::Version(
            to.files
                .append(path, &piece.content, &only_if)?
                .after
                .version,
        );
        offset += piece.content.len() as u64;
        if offset >= piece.entry.size {
            return Ok(offset - start);
        }
    }
}
