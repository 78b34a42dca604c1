//! Which files a call needs in the index, and how much of what is new it can wait for.

use crate::storage::layout::{FileKind, Folder};

#[derive(Clone, Copy, PartialEq)]
pub enum Kinds {
    Sessions,
    /// The files that restate no others.
    Originals,
    /// All but the snapshots whose session is there, since its events say the same in full.
    Searched,
    All,
}

impl Kinds {
    pub fn has(self, kind: FileKind) -> bool {
        match self {
            Self::Sessions => kind == FileKind::Session,
            Self::Originals => !kind.is_derived(),
            Self::Searched | Self::All => true,
        }
    }

    pub fn folders(self) -> &'static [Folder] {
        match self {
            Self::Sessions => &[Folder::Sessions],
            Self::Originals => &[Folder::Log, Folder::Notes, Folder::Sessions],
            Self::Searched | Self::All => &Folder::OF_MEMORY,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Budget<'a> {
    pub(super) kinds: Kinds,
    /// The path of a file to leave out.
    pub(super) except: &'a str,
    /// The most bytes to index if they can be saved. With 0, nothing is saved.
    pub(super) saved_bytes: u64,
    /// The same if they cannot, so that the next call has to index them again.
    pub(super) unsaved_bytes: u64,
    /// Whether to look at the sessions at rest too, save any change, and merge large segments.
    pub(super) is_thorough: bool,
}

impl<'a> Budget<'a> {
    pub const WHOLE: Self = Self::new(Kinds::All, u64::MAX, u64::MAX);
    /// As much as fits well within a call's time limit.
    pub const QUERY: Self = Self::new(Kinds::All, 64 << 20, u64::MAX);
    /// The same for a search that is not after snapshots in particular.
    pub const SEARCH: Self = Self {
        kinds: Kinds::Searched,
        ..Self::QUERY
    };
    /// Nothing. The caller reads for itself the files that are not indexed.
    pub const NOTHING: Self = Self::new(Kinds::All, 0, 0);
    /// One step of a background job.
    pub const STEP: Self = Self::new(Kinds::All, 16 << 20, 0).thorough();
    pub const CARDS: Self = Self::new(Kinds::Sessions, 24 << 20, 24 << 20);
    /// The cards for an agent that waits. `maintain` makes the rest.
    pub const CARDS_IN_HOOK: Self = Self::new(Kinds::Sessions, 3 << 20, 3 << 20);
    /// A search that an agent waits for.
    pub const HOOK: Self = Self::new(Kinds::Originals, 0, 192 << 10);

    const fn new(kinds: Kinds, saved_bytes: u64, unsaved_bytes: u64) -> Self {
        Self {
            kinds,
            except: "",
            saved_bytes,
            unsaved_bytes,
            is_thorough: false,
        }
    }

    pub const fn thorough(self) -> Self {
        Self {
            is_thorough: true,
            ..self
        }
    }

    pub fn except(self, path: &'a str) -> Self {
        Self {
            except: path,
            ..self
        }
    }
}
