//! Bytes as text, and text as the bytes that it came from.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

const BOM: &[u8] = b"\xef\xbb\xbf";

/// A file's text. Written back as UTF-8, with a byte-order mark if it had UTF-8's.
#[derive(Clone, Debug, Default)]
pub struct Decoded {
    text: String,
    has_bom: bool,
    pub was_utf16: bool,
    first_invalid_line: Option<u64>,
}

/// Reads `bytes` as UTF-8, or as UTF-16 if a byte-order mark says so.
pub fn decode(bytes: &[u8]) -> Decoded {
    let (text, encoding, had_errors) = UTF_8.decode(bytes);
    Decoded {
        has_bom: bytes.starts_with(BOM),
        ..Decoded::new(text.into_owned(), encoding, had_errors)
    }
}

/// Decodes a piece from the middle of a file, and returns how many bytes that took. Unless the
/// piece is the last, a character that it cuts in two is left for the next.
pub fn decode_piece(encoding: &'static Encoding, piece: &[u8], is_last: bool) -> (Decoded, usize) {
    let length = match piece.as_chunks::<2>().0 {
        _ if is_last => piece.len(),
        _ if encoding == UTF_8 => {
            piece.len()
                - piece
                    .utf8_chunks()
                    .last()
                    .map_or(0, |chunk| chunk.invalid().len())
        }
        [whole @ .., unit] if unit[usize::from(encoding != UTF_16BE)] & 0xfc == 0xd8 => {
            2 * whole.len()
        }
        units => 2 * units.len(),
    };
    let (text, had_errors) = encoding.decode_without_bom_handling(&piece[..length]);
    (
        Decoded::new(text.into_owned(), encoding, had_errors),
        length,
    )
}

/// Counts LF, CRLF and CR.
pub fn line_breaks(text: &str) -> u64 {
    let breaks = memchr::memchr2_iter(b'\r', b'\n', text.as_bytes());
    breaks.filter(|&at| !text[at..].starts_with("\r\n")).count() as u64
}

impl Decoded {
    fn new(text: String, encoding: &Encoding, had_errors: bool) -> Self {
        let replaced = had_errors
            .then(|| text.find(char::REPLACEMENT_CHARACTER))
            .flatten();
        let first_invalid = replaced.into_iter().chain(text.find('\0')).min();
        let first_invalid_line = first_invalid.map(|at| line_breaks(&text[..at]) + 1);
        Self {
            text,
            has_bom: false,
            was_utf16: encoding != UTF_8,
            first_invalid_line,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// Returns the line of the first byte that was not text. Such a file must not be written back.
    pub fn first_invalid_line(&self) -> Option<u64> {
        self.first_invalid_line
    }

    /// Detects the text's own line ending, going by its first line.
    pub fn line_ending(&self) -> &'static str {
        match self.text.find(['\r', '\n']).map(|at| &self.text[at..]) {
            Some(rest) if rest.starts_with('\r') && rest.contains('\n') => "\r\n",
            Some(rest) if rest.starts_with('\r') => "\r",
            _ => "\n",
        }
    }

    /// Replaces `range` with `new`, in the text's own line endings.
    pub fn splice(&mut self, range: Range<usize>, new: &str) {
        let new = new.replace('\n', self.line_ending());
        self.text.replace_range(range, &new);
    }

    /// Inserts whole lines at `at`, which is the start of a line or the end of the text.
    pub fn insert_lines(&mut self, at: usize, lines: &str) {
        let at_line_start = at == 0 || self.text[..at].ends_with(['\n', '\r']);
        self.splice(
            at..at,
            &format!("{}{lines}", if at_line_start { "" } else { "\n" }),
        );
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [if self.has_bom { BOM } else { &[] }, self.text.as_bytes()].concat()
    }
}
