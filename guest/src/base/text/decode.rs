//! Bytes as people's tools save them, to text and back.

use std::ops::Range;

/// Windows-1252 from 0x80 to 0x9f; above that it is Latin-1.
const HIGH_BYTES: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

/// Text, with what it takes to write the same bytes again. UTF-16 and UTF-32 are written back as UTF-8.
#[derive(Clone, Debug, Default)]
pub struct Decoded {
    text: String,
    bom: bool,
    pub was_utf16: bool,
    /// Bytes that were not UTF-8, each with the place of its Windows-1252 reading in `text`.
    strays: Vec<(usize, u8)>,
}

pub fn decode(bytes: &[u8]) -> Decoded {
    if let Some(text) = from_utf16(bytes) {
        return Decoded { text, was_utf16: true, ..Decoded::default() };
    }
    let body = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let mut decoded = Decoded { bom: body.len() != bytes.len(), ..Decoded::default() };
    decoded.text.reserve(body.len());
    for chunk in body.utf8_chunks() {
        decoded.text.push_str(chunk.valid());
        for &byte in chunk.invalid() {
            decoded.strays.push((decoded.text.len(), byte));
            decoded.text.push(stray_reading(byte));
        }
    }
    decoded
}

fn stray_reading(byte: u8) -> char {
    HIGH_BYTES.chars().nth(usize::from(byte & 0x7f)).unwrap_or(char::from(byte))
}

fn from_utf16(bytes: &[u8]) -> Option<String> {
    let (body, big_endian) = match bytes {
        [0xff, 0xfe, 0, 0, body @ ..] => return Some(from_utf32(body, u32::from_le_bytes)),
        [0, 0, 0xfe, 0xff, body @ ..] => return Some(from_utf32(body, u32::from_be_bytes)),
        [0xff, 0xfe, body @ ..] => (body, false),
        [0xfe, 0xff, body @ ..] => (body, true),
        [1..0x80, 0, 1..0x80, 0, ..] if bytes.len().is_multiple_of(2) => (bytes, false),
        [0, 1..0x80, 0, 1..0x80, ..] if bytes.len().is_multiple_of(2) => (bytes, true),
        _ => return None,
    };
    let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let units = body.as_chunks::<2>().0.iter().map(|pair| unit(*pair));
    Some(char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect())
}

fn from_utf32(body: &[u8], unit: fn([u8; 4]) -> u32) -> String {
    let units = body.as_chunks::<4>().0.iter().map(|four| unit(*four));
    units.map(|unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

impl Decoded {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// A picture, say, or what a crash leaves. NULs alone may be what PowerShell's `>>` appended.
    pub fn is_binary(&self) -> bool {
        let nuls = memchr::memchr_iter(0, self.text.as_bytes()).count();
        let has_controls = || self.text.bytes().any(|byte| matches!(byte, 1..=8 | 14..=26));
        nuls > 0 && (nuls * 2 > self.text.len() || has_controls())
    }

    /// The line of the first byte that was not UTF-8.
    pub fn first_stray_line(&self) -> Option<usize> {
        self.strays.first().map(|&(at, _)| self.text[..at].matches('\n').count() + 1)
    }

    /// The text's own line ending, going by its first line.
    pub fn line_ending(&self) -> &'static str {
        match self.text.find(['\r', '\n']).map(|at| &self.text[at..]) {
            Some(rest) if rest.starts_with("\r\n") || rest.starts_with("\r\r\n") => "\r\n",
            Some(rest) if rest.starts_with('\r') && !rest.contains('\n') => "\r",
            _ => "\n",
        }
    }

    /// Replaces `range` with `new`, in the text's own line endings.
    pub fn splice(&mut self, range: Range<usize>, new: &str) {
        let new = new.replace('\n', self.line_ending());
        self.strays.retain(|(at, _)| !range.contains(at));
        for (at, _) in self.strays.iter_mut().filter(|(at, _)| *at >= range.end) {
            *at = *at - range.len() + new.len();
        }
        self.text.replace_range(range, &new);
    }

    /// Inserts whole lines at `at`, which is the start of a line or the end of the text.
    pub fn insert_lines(&mut self, at: usize, lines: &str) {
        let at_line_start = at == 0 || self.text[..at].ends_with(['\n', '\r']);
        self.splice(at..at, &format!("{}{lines}", if at_line_start { "" } else { "\n" }));
    }

    /// How many bytes `range` takes in the saved file.
    pub fn saved_length(&self, range: Range<usize>) -> usize {
        let strays = self.strays.iter().filter(|(at, _)| range.contains(at));
        range.len() - strays.map(|&(_, byte)| stray_reading(byte).len_utf8() - 1).sum::<usize>()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = if self.bom { b"\xef\xbb\xbf".to_vec() } else { Vec::new() };
        let mut from = 0;
        for &(at, byte) in &self.strays {
            bytes.extend(&self.text.as_bytes()[from..at]);
            bytes.push(byte);
            from = at + stray_reading(byte).len_utf8();
        }
        bytes.extend(&self.text.as_bytes()[from..]);
        bytes
    }
}
