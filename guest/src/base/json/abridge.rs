//! A record too large to hold, shortened as it streams past: each long string keeps its beginning.

use serde::{Deserialize, Serialize};

const STRING_BYTES: usize = 32 << 10;
const RECORD_BYTES: usize = 1 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Abridger {
    kept: String,

    depth: u64,
    /// Bytes read so far of the current string, or `None` outside a string.
    in_string: Option<usize>,
    /// Bytes still to come of the current escape; -1 just after its backslash.
    escape: i8,
    /// Whether the rest of the current string is being left out.
    dropping: bool,
}

impl Abridger {
    /// Takes in more of the record, which ends at a line break if `by_line` and else at its closing
    /// bracket. Returns how many bytes were its own, if it ended here.
    pub fn feed(&mut self, text: &str, by_line: bool) -> Option<usize> {
        for (at, c) in text.char_indices() {
            let closed = self.advance(c);
            let is_layout = self.in_string.is_none() && c.is_ascii_whitespace();
            if !self.dropping && !is_layout && self.kept.len() < RECORD_BYTES {
                self.kept.push(c);
            }
            let ends = if by_line { c == '\n' } else { closed };
            if ends {
                return Some(at + 1);
            }
        }
        None
    }

    /// Consumes `c`, and returns whether it closes the record.
    fn advance(&mut self, c: char) -> bool {
        let Some(length) = self.in_string else {
            match c {
                '"' => self.in_string = Some(0),
                '{' | '[' => self.depth += 1,
                '}' | ']' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            return self.depth == 0;
        };
        // The cut is never in the middle of an escape.
        self.dropping |= length >= STRING_BYTES && self.escape == 0;
        self.in_string = Some(length.saturating_add(c.len_utf8()));
        match (self.escape, c) {
            (0, '"') => {
                self.in_string = None;
                self.dropping = false;
            }
            (0, '\\') => self.escape = -1,
            (0, _) => {}
            (-1, 'u') => self.escape = 4,
            (-1, _) => self.escape = 0,
            _ => self.escape -= 1,
        }
        false
    }

    /// Returns the shortened record, which is truncated if it was still too large.
    pub fn into_record(self) -> String {
        self.kept
    }
}
