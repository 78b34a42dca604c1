//! Which files a change has to read closely. It may name too many, and never too few.
//!
//! A plain forget asks the search index. A purge trusts no cache, and looks through every file's
//! bytes, which is far quicker than parsing them. Files that the index lacks are treated so too.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use memchr::memmem;

use crate::base::error::Result;
use crate::base::host::FileInfo;
use crate::base::id::{Id, split_citations};
use crate::base::limits;
use crate::base::path::file_name;
use crate::base::text::{decode, is_unspaced};
use crate::memory::derived;
use crate::memory::retired::copies;
use crate::recall::search::Finder;
use crate::storage::layout::{self, FileKind, Folder};
use crate::storage::workspace::Workspace;

/// Every copy of a text has this much of it, even one that was cut.
const OPENING_CHARS: usize = 48;
/// A value is found by this much of it.
const VALUE_BYTES: usize = 12;
/// With more clues than this, reading a file closely is quicker than looking for each.
const MOST_CLUES: usize = 256;

/// What a file must contain for a change to touch it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    /// These words, in lower case.
    Words(String),
    Cites(Id),
    /// The file is a snapshot or a summary of one of these files.
    MadeFrom(BTreeSet<String>),
    /// The text is known only by its ID.
    Unknown,
}

impl Clue {
    pub fn of_value(value: &str) -> Self {
        let word = value.split_whitespace().next().unwrap_or_default();
        Self::Words(word[..word.ceil_char_boundary(VALUE_BYTES)].to_ascii_lowercase())
    }

    pub fn of(text: &str) -> Self {
        let wording = copies::wording(&split_citations(copies::unlabelled(text)).0);
        let Some((cut, _)) = wording.char_indices().nth(OPENING_CHARS) else {
            return if wording.is_empty() {
                Self::Unknown
            } else {
                Self::Words(wording)
            };
        };
        Self::Words(
            wording[..cut]
                .trim_end_matches(|c: char| c != ' ' && !is_unspaced(c))
                .to_owned(),
        )
    }
}

struct File {
    path: String,
    /// Empty unless the search is for a purge.
    version: String,
    kind: Option<FileKind>,
    is_indexed: bool,
}

pub struct CandidateFiles<'w> {
    ws: &'w Workspace<'w>,
    finder: Option<Finder<'w>>,
    files: Vec<File>,
    /// The files that have changed since they were searched.
    changed: BTreeSet<String>,
    found: RefCell<BTreeMap<Clue, BTreeSet<String>>>,
}

/// Lists the files that a purge may have to edit: every one that memwit writes, so that a new kind of
/// file needs no word here. The caches are not among them, since it deletes those.
pub fn all_files(ws: &Workspace) -> Result<Vec<FileInfo>> {
    let mut files = ws.memory_files(&ws.scope)?;
    files.extend(ws.list(&ws.scope.folder(Folder::State), true)?);
    files.retain(|file| file.size > 0 && file.file_name() != layout::GITIGNORE);
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

impl<'w> CandidateFiles<'w> {
    pub fn open(ws: &'w Workspace<'w>, purges: bool) -> Result<Self> {
        let mut candidates = Self {
            ws,
            finder: (!purges).then(|| Finder::open(ws)).transpose()?,
            files: Vec::new(),
            changed: BTreeSet::new(),
            found: RefCell::default(),
        };
        match &candidates.finder {
            Some(finder) => {
                let file = |(path, kind, is_indexed): (&String, _, _)| File {
                    path: path.clone(),
                    version: String::new(),
                    kind: Some(kind),
                    is_indexed,
                };
                candidates.files = finder.files().map(file).collect();
            }
            None => {
                candidates.list_again()?;
                candidates.changed.clear();
            }
        }
        Ok(candidates)
    }

    /// Takes in what has changed since a purge began to look.
    pub fn list_again(&mut self) -> Result<()> {
        let before: BTreeMap<String, String> = self
            .files
            .drain(..)
            .map(|file| (file.path, file.version))
            .collect();
        for entry in all_files(self.ws)? {
            if before.get(&entry.path) != Some(&entry.version) {
                self.changed.insert(entry.path.clone());
            }
            self.files.push(File {
                kind: FileKind::of(&entry.path),
                is_indexed: false,
                path: entry.path,
                version: entry.version,
            });
        }
        Ok(())
    }

    /// Declares that only these files hold texts that are known by their IDs alone.
    pub fn suspect(&mut self, paths: BTreeSet<String>) {
        self.found.get_mut().insert(Clue::Unknown, paths);
    }

    /// Finds the session files that have any of `clues`.
    pub fn sessions_with(&self, clues: impl IntoIterator<Item = Clue>) -> Result<BTreeSet<String>> {
        let mut paths = self.with_any(clues.into_iter().collect())?;
        paths.retain(|path| FileKind::of(path) == Some(FileKind::Session));
        Ok(paths)
    }

    /// Lists the files that a change may touch, or that its plan needs to see: `known`, those with
    /// any of `clues`, and what was made from them. With `is_loose`, mere restatements go too.
    pub fn paths(
        &self,
        clues: BTreeSet<Clue>,
        known: BTreeSet<String>,
        is_loose: bool,
    ) -> Result<Vec<String>> {
        let mut paths = self.with_any(clues)?;
        paths.extend(known);
        let has = |kind| paths.iter().any(|path| FileKind::of(path) == Some(kind));
        let (has_session, has_scratch) = (has(FileKind::Session), has(FileKind::Scratch));
        if has_session || has_scratch {
            let mut origins = paths.clone();
            origins.retain(|path| FileKind::of(path) == Some(FileKind::Session));
            origins.extend(has_scratch.then(|| self.ws.scope.scratch()));
            paths.extend(self.with_any([Clue::MadeFrom(origins)].into())?);
        }
        let is_read = |file: &&File| {
            paths.contains(&file.path)
                || match file.kind {
                    Some(FileKind::Log | FileKind::Agent | FileKind::Rollup) => true,
                    // The silent turn makes notes from a session, in words of its own.
                    Some(FileKind::Notes) => has_session || self.finder.is_none(),
                    Some(FileKind::Scratch) => has_scratch,
                    Some(FileKind::Snapshot | FileKind::Summary) => is_loose,
                    Some(FileKind::Session | FileKind::Commits) => false,
                    None => self.ws.scope.is_in(Folder::SetAside, &file.path),
                }
        };
        Ok(self
            .files
            .iter()
            .filter(is_read)
            .map(|file| file.path.clone())
            .collect())
    }

    fn with_any(&self, clues: BTreeSet<Clue>) -> Result<BTreeSet<String>> {
        if clues.len() > MOST_CLUES {
            let paths = self.files.iter().map(|file| file.path.clone());
            return Ok(paths.filter(|path| self.ws.scope.owns(path)).collect());
        }
        let mut found = self.found.borrow_mut();
        let mut new = Vec::new();
        for clue in clues.iter().filter(|clue| !found.contains_key(clue)) {
            new.push((clue, self.ask_index(clue)));
        }
        let mut seen = vec![BTreeSet::new(); new.len()];
        let is_unanswered = new.iter().any(|(_, answer)| answer.is_none());
        let only_derived = new
            .iter()
            .all(|(clue, _)| matches!(clue, Clue::MadeFrom(_)));
        for file in self.files.iter().filter(|_| !new.is_empty()) {
            // The log is always read closely.
            if (file.is_indexed && !is_unanswered)
                || file.kind == Some(FileKind::Log)
                || (only_derived && !file.kind.is_some_and(FileKind::is_derived))
            {
                continue;
            }
            let bytes = self.ws.read_whole(&file.path, limits::JSONL_BYTES)?;
            let content = Content::new(file, bytes.map(|(bytes, _)| bytes).unwrap_or_default());
            for ((clue, _), paths) in new.iter().zip(&mut seen) {
                if content.has(self.ws, clue) {
                    paths.insert(file.path.clone());
                }
            }
        }
        for ((clue, answer), mut paths) in new.into_iter().zip(seen) {
            paths.extend(answer.into_iter().flatten());
            found.insert(clue.clone(), paths);
        }
        let paths = clues
            .iter()
            .flat_map(|clue| &found[clue])
            .chain(&self.changed);
        Ok(paths
            .filter(|path| self.ws.scope.owns(path))
            .cloned()
            .collect())
    }

    fn ask_index(&self, clue: &Clue) -> Option<BTreeSet<String>> {
        let finder = self.finder.as_ref()?;
        match clue {
            Clue::Words(words) => finder.with_words(words),
            Clue::Cites(id) => finder.citing(id),
            Clue::MadeFrom(paths) => {
                let each: Option<Vec<_>> =
                    paths.iter().map(|path| finder.made_from(path)).collect();
                Some(each?.into_iter().flatten().collect())
            }
            Clue::Unknown => None,
        }
    }
}

struct Content {
    kind: Option<FileKind>,
    bytes: Vec<u8>,
    /// Only the file's ASCII letters and digits, in lower case, which undoes markup, escapes and
    /// UTF-16.
    letters: Vec<u8>,
    /// A torn line may have any beginning of a text.
    is_torn: bool,
}

impl Content {
    fn new(file: &File, bytes: Vec<u8>) -> Self {
        let mut letters = vec![0; bytes.len()];
        let mut length = 0;
        for byte in &bytes {
            letters[length] = byte.to_ascii_lowercase();
            length += usize::from(byte.is_ascii_alphanumeric());
        }
        letters.truncate(length);
        let mut ends = memchr::memchr_iter(b'\n', &bytes).chain([bytes.len()]);
        let is_torn = file_name(&file.path).contains(".json")
            && ends.any(|end| !bytes[..end].trim_ascii_end().ends_with(b"}"));
        Self {
            kind: file.kind,
            bytes,
            letters,
            is_torn,
        }
    }

    fn has(&self, ws: &Workspace, clue: &Clue) -> bool {
        let has_all = |text: &str| {
            let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
            words.all(|word| memmem::find(&self.letters, word.as_bytes()).is_some())
        };
        match clue {
            Clue::Words(words) => self.is_torn || has_all(words),
            Clue::Cites(id) => has_all(&id.as_str().to_ascii_lowercase()),
            Clue::MadeFrom(paths) => {
                self.kind
                    .filter(|kind| kind.is_derived())
                    .is_some_and(|kind| {
                        let parts = derived::parts(&ws.scope, kind, decode(&self.bytes).text());
                        parts.iter().any(|(_, path)| paths.contains(path))
                    })
            }
            Clue::Unknown => true,
        }
    }
}
