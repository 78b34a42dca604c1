//! Cutting a file that arrives in pieces into JSON records, in bounded memory.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::abridge::Abridger;
use crate::base::error::{Error, Result};
use crate::base::json::cause_of;
use crate::base::{limits, text};
use crate::storage::input::repaired;

pub const PIECE: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Framing {
    /// A record a line. A bad one is skipped.
    #[default]
    Lines,
    /// The rest of an array inside a document. Bad JSON ends it.
    Elements,
    /// Objects in any layout, perhaps in an array, as `record` takes them. Bad JSON is an error.
    Objects,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf16 {
        big_endian: bool,
    },
}

impl Encoding {
    pub fn of(head: &[u8]) -> Self {
        match head {
            [0xff, 0xfe, ..] | [1..0x80, 0, 1..0x80, 0, ..] => Self::Utf16 { big_endian: false },
            [0xfe, 0xff, ..] | [0, 1..0x80, 0, 1..0x80, ..] => Self::Utf16 { big_endian: true },
            _ => Self::Utf8,
        }
    }

    /// A piece as UTF-8, or as it is if it is not UTF-16.
    pub fn decode(self, piece: &[u8]) -> Cow<'_, [u8]> {
        let Self::Utf16 { big_endian } = self else { return piece.into() };
        let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        let mut units: Vec<u16> = piece.as_chunks::<2>().0.iter().map(|pair| unit(*pair)).collect();
        // The other half of this character is in the next piece.
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        String::from_utf16_lossy(&units).into_bytes().into()
    }

    /// How many bytes of the file `decoded` came from.
    pub fn length(self, decoded: &[u8]) -> u64 {
        match self {
            Self::Utf8 => decoded.len() as u64,
            Self::Utf16 { .. } => 2 * String::from_utf8_lossy(decoded).encode_utf16().count() as u64,
        }
    }
}

/// A place in the file. A record that a piece cuts off is asked for again, so that only one larger
/// than a piece leaves anything to carry.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Splitter {
    framing: Framing,
    encoding: Encoding,
    pub offset: u64,
    line_breaks: u64,
    in_array: bool,
    /// An event is never shortened, so a long one gets a larger piece.
    wide: bool,
    long: Option<Abridger>,
    pub ended: bool,
    pub skipped: u64,
}

/// What is at the start of the bytes left.
enum Next {
    Filler(usize),
    Record(usize),
    CutOff,
    Bad,
}

impl Splitter {
    pub fn new(framing: Framing, encoding: Encoding, offset: u64) -> Self {
        Self { framing, encoding, offset, ..Self::default() }
    }

    /// Back at the start of a file whose records begin there.
    pub fn rewound(&self) -> Self {
        Self::new(self.framing, self.encoding, 0)
    }

    /// How many bytes to ask for at [`Self::offset`].
    pub fn wanted(&self) -> u64 {
        if self.wide { 2 * limits::LINE_BYTES as u64 } else { PIECE }
    }

    /// Calls `each` on the records of the next piece of a file of `size` bytes. It answers whether it
    /// knew the record.
    pub fn feed(
        &mut self,
        piece: &[u8],
        size: u64,
        mut each: impl FnMut(Value) -> Result<bool>,
    ) -> Result<()> {
        let length = piece.len() as u64;
        let is_last = length < self.wanted() || self.offset + length >= size;
        let decoded = self.encoding.decode(piece);
        let mut rest = &*decoded;
        while !rest.is_empty() && !self.ended {
            let used = match self.long.take() {
                Some(long) => self.abridge(long, rest, is_last, &mut each)?,
                None => match self.next(rest, is_last) {
                    Next::Filler(length) => length,
                    Next::Record(length) => self.hand_over(&rest[..length], &mut each).map(|()| length)?,
                    Next::CutOff if is_last => self.torn(rest).map(|()| rest.len())?,
                    Next::CutOff if rest.len() < decoded.len() => break,
                    Next::CutOff if self.framing != Framing::Objects => {
                        self.long = Some(Abridger::default());
                        0
                    }
                    Next::CutOff if !self.wide => {
                        self.wide = true;
                        return Ok(());
                    }
                    Next::CutOff => {
                        let message = "this event is over the limit of 1 MiB a text; split it or shorten it";
                        return Err(self.located(Error::limit(message)));
                    }
                    Next::Bad => self.bad("this is not a JSON object").map(|()| rest.len())?,
                },
            };
            let breaks = memchr::memchr2_iter(b'\r', b'\n', &rest[..used]);
            self.line_breaks += breaks.filter(|&at| !rest[at..].starts_with(b"\r\n")).count() as u64;
            rest = &rest[used..];
        }
        self.offset += self.encoding.length(&decoded[..decoded.len() - rest.len()]);
        self.wide = false;
        self.ended = self.ended || is_last;
        if self.ended && self.in_array {
            return self.bad("the array is never closed");
        }
        Ok(())
    }

    fn next(&mut self, rest: &[u8], is_last: bool) -> Next {
        let first =
            rest[..rest.len().min(4)].utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        let up_to = |end: Option<usize>, found: fn(usize) -> Next| {
            end.or(is_last.then_some(rest.len())).map_or(Next::CutOff, found)
        };
        match (first.unwrap_or_default(), self.framing) {
            // 0x1a is the end-of-file mark of DOS tools.
            (c, _) if c.is_whitespace() || matches!(c, ',' | '\u{feff}' | '\u{200b}' | '\x1a') => {
                Next::Filler(c.len_utf8())
            }
            _ if rest.len() < 4 && !is_last => Next::CutOff,
            (_, Framing::Lines) => up_to(memchr::memchr(b'\n', rest), Next::Record),
            (']', Framing::Elements) => {
                self.ended = true;
                Next::Filler(1)
            }
            (bracket, Framing::Objects) if bracket == if self.in_array { ']' } else { '[' } => {
                self.in_array = !self.in_array;
                Next::Filler(1)
            }
            ('{', _) => object_length(rest).map_or(Next::CutOff, Next::Record),
            _ if is_comment(rest) => up_to(line_end(rest), Next::Filler),
            _ => Next::Bad,
        }
    }

    fn abridge(
        &mut self,
        mut long: Abridger,
        rest: &[u8],
        is_last: bool,
        each: &mut impl FnMut(Value) -> Result<bool>,
    ) -> Result<usize> {
        let end = long.feed(rest, self.framing == Framing::Lines);
        if end.is_some() || is_last {
            self.hand_over(long.into_record().as_bytes(), each)?;
        } else {
            self.long = Some(long);
        }
        Ok(end.unwrap_or(rest.len()))
    }

    fn hand_over(&mut self, record: &[u8], each: &mut impl FnMut(Value) -> Result<bool>) -> Result<()> {
        let known = match parse(record) {
            Ok(value) => each(value).map_err(|error| self.located(error))?,
            Err(error) if self.framing == Framing::Objects => {
                return self.bad(&format!("this is not valid JSON ({})", cause_of(&error)));
            }
            Err(_) => false,
        };
        self.skipped += u64::from(!known);
        Ok(())
    }

    /// The file ends inside a record. If no line break follows, it may still be being written.
    fn torn(&mut self, rest: &[u8]) -> Result<()> {
        if rest.ends_with(b"\n") {
            return self.bad("this is not valid JSON (the object is never closed)");
        }
        self.skipped += 1;
        Ok(())
    }

    fn bad(&mut self, cause: &str) -> Result<()> {
        if self.framing == Framing::Objects {
            return Err(self.located(Error::input(format!(
                "{cause}; give a transcript of Claude Code, Codex or Gemini CLI, or one event a line, \
                 such as {{\"kind\": \"fact\", \"text\": \"...\"}}"
            ))));
        }
        self.skipped = self.skipped + 1;
        self.ended = true;
        Ok(())
    }

    fn located(&self, error: Error) -> Error {
        error.at(format!("line {}", self.line_breaks + 1))
    }
}

fn is_comment(bytes: &[u8]) -> bool {
    matches!(bytes, [b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..])
}

fn line_end(bytes: &[u8]) -> Option<usize> {
    memchr::memchr2(b'\r', b'\n', bytes)
}

/// Of the object that `bytes` starts with, or of as much as shows it to be broken. None if they end first.
fn object_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    let mut depth = 0usize;
    let mut before = b' ';
    loop {
        let byte = *bytes.get(at)?;
        match byte {
            b'"' => loop {
                at += 1 + memchr::memchr3(b'"', b'\\', b'\n', bytes.get(at + 1..)?)?;
                match bytes[at] {
                    b'"' => break,
                    b'\n' => return Some(at),
                    _ => at += 1,
                }
            },
            // The next object, so this one was never closed.
            b'{' if depth == 1 && before != b':' => return Some(at),
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(at + 1),
            b'}' | b']' => depth -= 1,
            _ if is_comment(&bytes[at..]) => {
                at += line_end(&bytes[at..])?;
                continue;
            }
            _ => {}
        }
        before = if byte.is_ascii_graphic() { byte } else { before };
        at += 1;
    }
}

/// JSON as it is really written: perhaps not in UTF-8, or with an emoji cut in half.
pub fn parse(record: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(record).or_else(|error| match record.trim_ascii_start() {
        [b'{', ..] | [0xef, 0xbb, 0xbf, ..] => serde_json::from_str(&repaired(text::decode(record).text())),
        _ => Err(error),
    })
}
