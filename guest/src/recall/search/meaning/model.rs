//! The user's packed model, and which texts it is trusted with.

use std::ops::Range;

use memwit_encoder::{PACK_BYTES, Pack, Tokens, Vector, Vocabulary};

use crate::base::advice::INSTALL_MEANING;
use crate::base::host::Area;
use crate::base::text::cut_bytes;
use crate::storage::layout::MEANING_PACK;
use crate::storage::workspace::Workspace;

/// No token of ordinary text is longer than this, so the rest of a long text need not be looked at.
const BYTES_PER_TOKEN: usize = 12;
/// An item has no vector if more than one of this many letters is in another script.
const LETTERS_PER_FOREIGN: usize = 5;

pub struct Model<'w> {
    ws: &'w Workspace<'w>,
    file: PackFile<'w>,
    vocabulary: Vocabulary,
}

/// The pack in the area `meaning`.
struct PackFile<'w>(Workspace<'w>);

impl Pack for PackFile<'_> {
    fn read(&self, range: Range<usize>) -> Option<Vec<u8>> {
        let read = self
            .0
            .read_range(MEANING_PACK, range.start as u64, range.len() as u64);
        Some(read.ok()??.0)
    }
}

/// Whether the host exposes a model pack. That costs one look at a file.
pub fn is_installed(ws: &Workspace) -> bool {
    if !ws.host().store.meaning {
        return false;
    }
    let Ok(Some(entry)) = ws.in_area(Area::Meaning).stat(MEANING_PACK) else {
        return false;
    };
    if entry.size != PACK_BYTES as u64 {
        warn_of_damage(ws);
    }
    entry.size == PACK_BYTES as u64
}

fn warn_of_damage(ws: &Workspace) {
    ws.warn(format!(
        "the model of search by meaning cannot be read, so only words count; run {INSTALL_MEANING}"
    ));
}

impl<'w> Model<'w> {
    /// Opens a model that [`is_installed`].
    pub fn open(ws: &'w Workspace<'w>) -> Option<Self> {
        let file = PackFile(ws.in_area(Area::Meaning));
        let Some(vocabulary) = Vocabulary::read(&file) else {
            warn_of_damage(ws);
            return None;
        };
        Some(Self {
            ws,
            file,
            vocabulary,
        })
    }

    /// Tokenises the start of an item, or returns `None` if it is not mainly in the Latin script.
    /// The model knows only English, and takes all texts in another script for much the same.
    pub fn item_tokens(&self, text: &str, most: usize) -> Option<Tokens> {
        let text = cut_bytes(text, most * BYTES_PER_TOKEN);
        let letters = text.chars().filter(|letter| letter.is_alphabetic()).count();
        let foreign = text.chars().filter(|&letter| is_foreign(letter)).count();
        (letters > 0 && foreign * LETTERS_PER_FOREIGN <= letters)
            .then(|| self.vocabulary.tokens(text, most))
    }

    /// Tokenises the start of a query. Returns `None` if that holds any other script, since that
    /// word may be the one that matters.
    pub fn query_tokens(&self, text: &str, most: usize) -> Option<Tokens> {
        let is_latin = !cut_bytes(text, most * BYTES_PER_TOKEN).contains(is_foreign);
        self.item_tokens(text, most).filter(|_| is_latin)
    }

    pub fn embed(&self, texts: &[Tokens]) -> Option<Vec<Vector>> {
        let vectors = memwit_encoder::embed(&self.file, texts);
        if vectors.is_none() {
            warn_of_damage(self.ws);
        }
        vectors
    }
}

/// Whether `letter` is a letter outside the Latin blocks and the symbols that count as letters.
fn is_foreign(letter: char) -> bool {
    letter >= '\u{370}'
        && !matches!(letter, '\u{1e00}'..='\u{1eff}' | '\u{2000}'..='\u{2bff}')
        && letter.is_alphabetic()
}
