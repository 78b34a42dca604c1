//! A record too large to hold, shortened as it streams past: each long string keeps its beginning.

use serde::{Deserialize, Serialize};

use crate::base::text;

const STRING_BYTES: usize = 32 << 10;
const RECORD_BYTES: usize = 1 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Abridger {
    kept: String,
    /// Even its shortened form passed the limit.
    overflowed: bool,
    depth: u64,
    /// How far into a string the next byte is.
    in_string: Option<usize>,
    /// How many more bytes belong to an escape; -1 just after its backslash.
    escape: i8,
    /// The rest of the current string is being left out.
    dropping: bool,
}

impl Abridger {
    /// Takes in more of the record, which ends at a line break if `by_line` and else at its closing
    /// bracket. Returns how many bytes were its own, if it ended here.
    pub fn feed(&mut self, bytes: &[u8], by_line: bool) -> Option<usize> {
        let mut kept = Vec::new();
        let mut at = 0;
        let mut end = None;
        while at < bytes.len() && end.is_none() {
            if self.dropping && self.escape == 0 {
                let Some(plain) = memchr::memchr3(b'"', b'\\', b'\n', &bytes[at..]) else { break };
                at += plain;
            }
            let byte = bytes[at];
            at += 1;
            let closed = self.advance(byte);
            let is_layout = self.in_string.is_none() && byte.is_ascii_whitespace();
            if !self.dropping && !is_layout {
                kept.push(byte);
            }
            end = if by_line { byte == b'\n' } else { closed }.then_some(at);
        }
        self.overflowed |= self.kept.len() + kept.len() > RECORD_BYTES;
        if self.overflowed {
            self.kept = String::new();
        } else {
            self.kept.push_str(text::decode(&kept).text());
        }
        end
    }

    /// Whether `byte` closes the record.
    fn advance(&mut self, byte: u8) -> bool {
        let Some(length) = self.in_string else {
            match byte {
                b'"' => self.in_string = Some(0),
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            return self.depth == 0;
        };
        // Never in the middle of an escape or of a character.
        self.dropping |= length >= STRING_BYTES && self.escape == 0 && byte & 0xc0 != 0x80;
        self.in_string = Some(length.saturating_add(1));
        match (self.escape, byte) {
            (0, b'"') => (self.in_string, self.dropping) = (None, false),
            (0, b'\\') => self.escape = -1,
            (0, _) => {}
            (-1, b'u') => self.escape = 4,
            (-1, _) => self.escape = 0,
            _ => self.escape -= 1,
        }
        false
    }

    /// The shortened record; empty if it was too large even so.
    pub fn into_record(self) -> String {
        self.kept
    }
}
