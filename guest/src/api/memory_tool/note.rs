//! One note as the model may see it, and what its edits pass before they are stored.

use std::ops::Range;

use super::path::Path;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::text::{admit, clean, private_spans};
use crate::memory::retired::{ERASED, copies};
use crate::memory::view::View;
use crate::memory::withheld::ErasedValues;
use crate::storage::workspace::{TextFile, Workspace};

const NOTE_BYTES: usize = 64 << 10;

pub struct Note<'w> {
    pub path: &'w Path,
    /// Cleaned, and without what was forgotten. Edits are made on this, so that no failed search
    /// tells of the rest.
    pub text: String,
    file: TextFile,
    view: View<'w>,
}

impl<'w> Note<'w> {
    pub fn open(ws: &'w Workspace<'w>, path: &'w Path, file: &str) -> Result<Self> {
        let view = View::of_record(ws, ws.scope.clone())?;
        let file = ws.read_text(file)?;
        Ok(Self {
            path,
            text: visible(&view, &file),
            file,
            view,
        })
    }

    /// Replaces `range` of the text with `new`, saves the note, and returns its text.
    pub fn splice(mut self, range: Range<usize>, new: &str) -> Result<String> {
        let ws = self.view.ws;
        limits::check("the text", new.len() as u64, NOTE_BYTES)?;
        // By itself first, so that an unclosed `<private>` takes nothing that was there before.
        let mut text = self.text;
        text.replace_range(range, &with_margins(admit, new));
        let has_private = |text: &str| !private_spans(text.as_bytes()).is_empty();
        if has_private(self.file.text()) || has_private(&text) {
            return Err(Error::input(format!(
                "this edit would lose the text that <private> tags hide in {}; write to another file",
                self.path
            )));
        }
        let text = with_margins(admit, &text);
        let erased = ErasedValues::load(ws)?.places(&text, None);
        if !erased.is_empty() {
            ws.warn(format!("a value that was erased is stored as {ERASED}"));
        }
        let text = copies::replaced(&text, erased, ERASED);
        let before = self.file.text().len();
        self.file.splice(0..before, &text);
        // Leaving it out would also take the rest of its paragraph.
        if visible(&self.view, &self.file) != with_margins(clean, &text) {
            return Err(Error::input(
                "this repeats something that was forgotten, so nothing was saved; leave that out",
            ));
        }
        // A note that a person has made too long can still be shortened.
        let size = self.file.text().len() as u64;
        limits::check(&self.path.to_string(), size, NOTE_BYTES.max(before))?;
        let mut change = ws.transaction();
        change.save(&self.file)?;
        change.commit().map(|()| text)
    }
}

fn visible(view: &View, file: &TextFile) -> String {
    let mut file = file.clone();
    view.drop_forgotten(&mut file);
    with_margins(clean, file.text())
}

/// Cleaning trims, but a note's indents and line numbers must stay as the model wrote them.
fn with_margins(cleaner: fn(&str) -> String, text: &str) -> String {
    const BLANK: [char; 3] = [' ', '\t', '\n'];
    let text = text.replace("\r\n", "\n");
    let rest = text.trim_start_matches(BLANK);
    let inner = rest.trim_end_matches(BLANK);
    let start = &text[..text.len() - rest.len()];
    [start, &cleaner(inner), &rest[inner.len()..]].concat()
}
