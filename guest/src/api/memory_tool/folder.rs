//! The caller's notes as a tree of files, in which folders are implied.

use super::note::Note;
use super::path::{Path, ROOT};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::host::FileInfo;
use crate::storage::layout;
use crate::storage::workspace::Workspace;

const MOST_NOTES: usize = 500;

pub struct Folder<'w> {
    ws: &'w Workspace<'w>,
    files: Vec<(Path, FileInfo)>,
}

impl<'w> Folder<'w> {
    pub fn read(ws: &'w Workspace<'w>) -> Result<Self> {
        let top = ws.scope.folder(layout::Folder::ToolNotes);
        let named = |file: FileInfo| (Path::of_file(&file.path[top.len() + 1..]), file);
        let mut files = Vec::from_iter(ws.list(&top, true)?.into_iter().map(named));
        files.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(Self { ws, files })
    }

    /// Lists the file at `path`, or those below it.
    pub fn at(&self, path: &Path) -> impl Iterator<Item = &(Path, FileInfo)> {
        self.files.iter().filter(|(own, _)| own.is_within(path))
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        path.is_root() || self.at(path).any(|(own, _)| own != path)
    }

    /// Lists what a command on `path` would delete or rename.
    pub fn existing(&self, path: &Path) -> Result<Vec<&(Path, FileInfo)>> {
        if path.is_root() {
            return Err(Error::input(format!(
                "{ROOT} itself stays; name a file or a folder in it"
            )));
        }
        let files: Vec<_> = self.at(path).collect();
        if files.is_empty() {
            return Err(missing(path));
        }
        Ok(files)
    }

    pub fn open<'p>(&self, path: &'p Path) -> Result<Note<'p>>
    where
        'w: 'p,
    {
        match self.files.iter().find(|(own, _)| own == path) {
            Some((_, file)) => Note::open(self.ws, path, &file.path),
            None if self.is_folder(path) => Err(Error::input(format!(
                "{path} is a folder; name a file in it"
            ))),
            None => Err(missing(path)),
        }
    }

    pub fn require_free(&self, path: &Path) -> Result<()> {
        let above = self.files.iter().find(|(own, _)| path.is_within(own));
        Err(Error::input(match above {
            Some((own, _)) if own == path => {
                format!("{path} exists already; edit it, delete it first, or choose another path")
            }
            Some((own, _)) => format!("{own} is a file and no folder; choose another path"),
            None if self.is_folder(path) => format!("{path} is a folder; choose a path in it"),
            None => return Ok(()),
        }))
    }

    pub fn require_room(&self) -> Result<()> {
        if self.files.len() < MOST_NOTES {
            return Ok(());
        }
        Err(Error::limit(format!(
            "{ROOT} may have {MOST_NOTES} files, and is full; add to one of them, or delete some"
        )))
    }
}

fn missing(path: &Path) -> Error {
    let message = format!("{path} does not exist; view {ROOT} to see what does");
    Error::new(ErrorKind::NotFound, message)
}
