//! What one call has said that it will read. It is fetched with the next request, whatever that is,
//! and checked again with each lock that the call takes.

use std::collections::BTreeMap;

use tokio_postgres::Row;

use super::driver::Statement;
use super::statements::{self, Span, entry};
use crate::store::{Entry, Excerpt, Expected, FilePath};

/// Notices beyond these are ignored, which bounds what a component can have the host keep.
const MOST_BYTES: u64 = 48 << 20;
const MOST_NOTICES: usize = 4096;
const SHORT_LISTING: usize = 64;

#[derive(Default)]
pub(super) struct Lookahead {
    files: BTreeMap<FilePath, Vec<Piece>>,
    /// Each is None until it has been fetched.
    listings: BTreeMap<(FilePath, bool), Option<Vec<Entry>>>,
    bytes: u64,
    notices: usize,
}

struct Piece {
    span: Span,
    /// False until the piece has been fetched, and again once it may be out of date.
    is_current: bool,
    /// `None` for a missing file.
    found: Option<Found>,
}

pub(super) struct Found {
    pub entry: Entry,
    start: u64,
    pub content: Vec<u8>,
}

impl Found {
    /// Takes a row of [`statements::read`].
    pub fn of(row: &Row) -> Self {
        Self {
            entry: entry(row),
            start: row.get::<_, i64>(5).cast_unsigned(),
            content: row.get::<_, Option<_>>(6).unwrap_or_default(),
        }
    }

    fn excerpt(&self, offset: u64, length: u64) -> Option<Excerpt> {
        let end = offset.saturating_add(length).min(self.entry.size);
        let content = if offset < end {
            let first = offset.checked_sub(self.start)?;
            self.content
                .get(first as usize..(end - self.start) as usize)?
        } else {
            &[]
        };
        Some(Excerpt {
            content: content.to_vec(),
            entry: self.entry.clone(),
        })
    }
}

impl Lookahead {
    pub fn expect(&mut self, read: Expected) {
        if self.notices == MOST_NOTICES {
            return;
        }
        let (path, offset, length) = match read {
            Expected::Range {
                path,
                offset,
                length,
            } => (path, Some(offset), length),
            Expected::End { path, length } => (path, None, length),
            Expected::Listing { folder, recursive } => {
                self.notices += 1;
                self.listings.insert((folder, recursive), None);
                return;
            }
        };
        let span = Span { offset, length };
        let is_there = offset.is_some_and(|offset| self.read(&path, offset, length).is_some())
            || self.pieces(&path).any(|piece| piece.span == span);
        if !is_there && length <= MOST_BYTES - self.bytes {
            self.notices += 1;
            self.bytes += length;
            self.files.entry(path).or_default().push(Piece {
                span,
                is_current: false,
                found: None,
            });
        }
    }

    fn pieces(&self, path: &FilePath) -> impl Iterator<Item = &Piece> {
        self.files.get(path).into_iter().flatten()
    }

    /// Reads from what was prefetched. Returns `None` if the server has to be asked, and
    /// `Some(None)` for a missing file.
    pub fn read(&self, path: &FilePath, offset: u64, length: u64) -> Option<Option<Excerpt>> {
        let mut current = self.pieces(path).filter(|piece| piece.is_current);
        current.find_map(|piece| match &piece.found {
            Some(found) => found.excerpt(offset, length).map(Some),
            None => Some(None),
        })
    }

    pub fn listing(&self, folder: &FilePath, recursive: bool) -> Option<Vec<Entry>> {
        self.listings.get(&(folder.clone(), recursive))?.clone()
    }

    /// Whether the next trip will bring this listing.
    pub fn awaits_listing(&self, folder: &FilePath, recursive: bool) -> bool {
        self.listings.contains_key(&(folder.clone(), recursive))
    }

    /// Whether the next trip will bring anything of this file.
    pub fn awaits(&self, path: &FilePath) -> bool {
        self.pieces(path).any(|piece| !piece.is_current)
    }

    /// Takes nothing for granted any more, since others may have held the lock before.
    pub fn doubt_all(&mut self) {
        let pieces = self.files.values_mut().flatten();
        pieces.for_each(|piece| piece.is_current = false);
        // A long listing is seldom asked for twice.
        self.listings.retain(|_, entries| {
            entries
                .take()
                .is_none_or(|entries| entries.len() <= SHORT_LISTING)
        });
    }

    /// Prepares for a change to the file at `path`.
    pub fn doubt(&mut self, path: &FilePath) {
        let pieces = self.files.get_mut(path).into_iter().flatten();
        pieces.for_each(|piece| piece.is_current = false);
        let holds_it = |folder: &FilePath| path.as_str().starts_with(&format!("{folder}/"));
        self.listings
            .retain(|(folder, _), entries| entries.is_none() || !holds_it(folder));
    }

    /// Doubts what it has of a file that has been seen with another version.
    pub fn compare(&mut self, path: &FilePath, seen: Option<&Entry>) {
        let differs = |piece: &Piece| {
            piece.is_current
                && piece.found.as_ref().map(|it| &it.entry.version) != seen.map(|it| &it.version)
        };
        if self.pieces(path).any(differs) {
            self.doubt(path);
        }
    }

    /// Takes a file as it will be once a change that is still to be sent has replaced it.
    pub fn replace(&mut self, path: &FilePath, entry: &Entry, content: &[u8]) {
        self.doubt(path);
        let found = Found {
            entry: entry.clone(),
            start: 0,
            content: content.to_vec(),
        };
        let piece = Piece {
            span: Span {
                offset: Some(0),
                length: entry.size,
            },
            is_current: true,
            found: Some(found),
        };
        self.files.insert(path.clone(), vec![piece]);
    }

    /// Builds the reads for everything awaited, whose rows [`Self::receive`] takes.
    pub fn requests(&self, workspace: &str) -> Vec<Statement> {
        let mut wanted = Vec::new();
        for (path, pieces) in &self.files {
            for piece in pieces.iter().filter(|piece| !piece.is_current) {
                let known = piece
                    .found
                    .as_ref()
                    .map_or("", |found| &found.entry.version);
                wanted.push((path, piece.span, known));
            }
        }
        let listings = self
            .listings
            .iter()
            .filter(|(_, entries)| entries.is_none());
        let listings = listings
            .map(|((folder, recursive), _)| statements::list(workspace, Some(folder), *recursive));
        let files = (!wanted.is_empty()).then(|| statements::read(workspace, &wanted));
        listings.chain(files).collect()
    }

    /// With no answers at all, as from a database without the tables, every file is missing.
    pub fn receive(&mut self, answers: Vec<Vec<Row>>) {
        let mut answers = answers.into_iter();
        for entries in self
            .listings
            .values_mut()
            .filter(|entries| entries.is_none())
        {
            *entries = Some(
                answers
                    .next()
                    .unwrap_or_default()
                    .iter()
                    .map(entry)
                    .collect(),
            );
        }
        let rows = answers.next().unwrap_or_default();
        let mut rows: BTreeMap<i64, Found> = rows
            .iter()
            .map(|row| (row.get(4), Found::of(row)))
            .collect();
        let mut numbers = 1..;
        for pieces in self.files.values_mut() {
            let mut latest = None;
            for (piece, number) in pieces
                .iter_mut()
                .filter(|piece| !piece.is_current)
                .zip(&mut numbers)
            {
                let found = rows.remove(&number);
                if version(found.as_ref()) != version(piece.found.as_ref()) {
                    piece.found = found;
                }
                piece.is_current = true;
                latest = Some(version(piece.found.as_ref()).map(str::to_owned));
            }
            if let Some(latest) = latest {
                pieces.retain(|piece| version(piece.found.as_ref()) == latest.as_deref());
            }
        }
    }
}

fn version(found: Option<&Found>) -> Option<&str> {
    found.map(|found| &*found.entry.version)
}
