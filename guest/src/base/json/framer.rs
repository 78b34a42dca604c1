//! Cutting a file that arrives in pieces into JSON records, in bounded memory.

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::abridge::Abridger;
use super::lenient::parse;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::text::{clean, decode_piece, line_breaks, quote};

/// Number of bytes that a host is asked for at a time.
pub const PIECE: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Framing {
    /// Each line is a record, and a bad one is skipped.
    Lines,
    /// The records are the rest of an array inside a document. Bad JSON ends it.
    Elements,
    /// The records are objects in any layout, perhaps in an array. Bad JSON is an error.
    #[default]
    Objects,
}

/// A position in the file, with the parser's state. Travels in a job's cursor.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Framer {
    framing: Framing,
    /// Bytes of the first piece's text that come before the first record.
    preamble: usize,
    /// Whether the input is complete, with no writer still at work, so that a torn last record is
    /// an error.
    is_whole: bool,
    /// Name of the encoding that the byte-order mark gave, if there was one.
    encoding: String,
    /// Where the next piece starts.
    pub offset: u64,
    line_breaks: u64,
    in_array: bool,
    /// The beginning of a record that the last piece cut off.
    carried: String,
    /// Replaces `carried` once the record is too long to carry.
    long: Option<Abridger>,
    pub ended: bool,
    /// Number of records that were torn, bad or unknown.
    pub skipped: u64,
    pub first_invalid_line: Option<u64>,
}

/// What the rest of the text starts with.
enum Next {
    Filler(usize),
    /// A record: its length in the input, and its text.
    Record(usize, String),
    CutOff,
}

impl Framer {
    pub fn new(framing: Framing, preamble: usize) -> Self {
        Self {
            framing,
            preamble,
            ..Self::default()
        }
    }

    /// Creates a framer for objects that a caller hands over all at once.
    pub fn for_whole_input() -> Self {
        Self {
            is_whole: true,
            ..Self::default()
        }
    }

    /// Calls `each` on the records that end in the piece at [`Self::offset`]. `each` returns
    /// whether it knew the record.
    pub fn feed(
        &mut self,
        piece: &[u8],
        is_last: bool,
        mut each: impl FnMut(Value) -> Result<bool>,
    ) -> Result<()> {
        let text = self.text_of(piece, is_last);
        let mut rest = text
            .get(std::mem::take(&mut self.preamble)..)
            .unwrap_or_default();
        while !self.ended && (!rest.is_empty() || (is_last && self.long.is_some())) {
            let used = if let Some(mut long) = self.long.take() {
                let end = long.feed(rest, self.framing == Framing::Lines);
                if end.is_some() || is_last {
                    self.hand_over(&long.into_record(), &mut each)?;
                } else {
                    self.long = Some(long);
                }
                end.unwrap_or(rest.len())
            } else {
                match self.next(rest, is_last) {
                    Next::Filler(length) => length,
                    Next::Record(length, record) => {
                        self.hand_over(&record, &mut each).map(|()| length)?
                    }
                    // If no line break follows, the record may still be being written.
                    Next::CutOff if is_last && !rest.ends_with('\n') && !self.is_whole => {
                        self.skipped += 1;
                        rest.len()
                    }
                    Next::CutOff if is_last => {
                        self.hand_over(rest, &mut each).map(|()| rest.len())?
                    }
                    Next::CutOff
                        if self.framing != Framing::Objects && rest.len() as u64 >= PIECE =>
                    {
                        self.long = Some(Abridger::default());
                        0
                    }
                    Next::CutOff if rest.len() > 2 * limits::LINE_BYTES => {
                        let message =
                            "this event is over the limit of 1 MiB a text; split it or shorten it";
                        return Err(self.located(Error::limit(message)));
                    }
                    Next::CutOff => break,
                }
            };
            self.line_breaks += line_breaks(&rest[..used]);
            rest = &rest[used..];
        }
        self.ended |= is_last;
        self.carried = rest.to_owned();
        if self.ended && self.in_array {
            return Err(self.wrong("the array is never closed"));
        }
        Ok(())
    }

    /// Decodes `piece`, moves the offset past it, and returns its text after the carried text.
    fn text_of(&mut self, piece: &[u8], is_last: bool) -> String {
        let mut piece = piece;
        if let Some((encoding, length)) = Encoding::for_bom(piece).filter(|_| self.offset == 0) {
            self.encoding = encoding.name().to_owned();
            self.offset = length as u64;
            piece = &piece[length..];
        }
        let encoding = Encoding::for_label(self.encoding.as_bytes()).unwrap_or(UTF_8);
        let (decoded, length) = decode_piece(encoding, piece, is_last);
        self.offset += length as u64;
        let lines_before = self.line_breaks + line_breaks(&self.carried);
        let invalid_line = decoded.first_invalid_line().map(|line| lines_before + line);
        self.first_invalid_line = self.first_invalid_line.or(invalid_line);
        std::mem::take(&mut self.carried) + decoded.text()
    }

    fn next(&mut self, rest: &str, is_last: bool) -> Next {
        let ends: &[char] = if self.framing == Framing::Lines {
            &['\n']
        } else {
            &['\r', '\n']
        };
        let line = || {
            rest.find(ends)
                .or(is_last.then_some(rest.len()))
                .map(|end| &rest[..end])
        };
        let as_record = |line: &str| Next::Record(line.len(), line.to_owned());
        let bracket = if self.in_array { ']' } else { '[' };
        match (rest.chars().next().unwrap_or_default(), self.framing) {
            // The next piece may start with the other half of this line break.
            _ if rest == "\r" && !is_last => Next::CutOff,
            _ if rest.starts_with("\r\n") => Next::Filler(2),
            // 0x1a is the end-of-file mark of DOS tools.
            (c, _) if c.is_whitespace() || matches!(c, ',' | '\u{feff}' | '\u{200b}' | '\x1a') => {
                Next::Filler(c.len_utf8())
            }
            (_, Framing::Lines) => line().map_or(Next::CutOff, as_record),
            (']', Framing::Elements) => {
                self.ended = true;
                Next::Filler(1)
            }
            (c, Framing::Objects) if c == bracket => {
                self.in_array = !self.in_array;
                Next::Filler(1)
            }
            ('{', _) => object(rest).unwrap_or(Next::CutOff),
            _ if is_comment(rest.as_bytes()) => {
                line().map_or(Next::CutOff, |line| Next::Filler(line.len()))
            }
            _ => line().map_or(Next::CutOff, as_record),
        }
    }

    fn hand_over(
        &mut self,
        record: &str,
        each: &mut impl FnMut(Value) -> Result<bool>,
    ) -> Result<()> {
        let shown = || {
            quote(&clean(
                record.split(['\r', '\n']).next().unwrap_or_default(),
            ))
        };
        let is_known = match (parse(record), self.framing) {
            (Ok(value @ Value::Object(_)), _) => {
                each(value).map_err(|error| self.located(error))?
            }
            (_, Framing::Objects) if record.contains('\0') => {
                let message = "this is not UTF-8, since it holds zero bytes; save it as UTF-8";
                return Err(self.located(Error::input(message)));
            }
            (Ok(_), Framing::Objects) => {
                return Err(self.wrong(&format!("{} is not a JSON object", shown())));
            }
            (Err(error), Framing::Objects) => {
                return Err(self.wrong(&format!(
                    "{} is not valid JSON ({})",
                    shown(),
                    super::cause_of(&error)
                )));
            }
            _ => {
                self.ended = self.framing == Framing::Elements && !record.starts_with('{');
                false
            }
        };
        self.skipped += u64::from(!is_known);
        Ok(())
    }

    fn wrong(&self, cause: &str) -> Error {
        let example = r#"{"kind": "fact", "text": "..."}"#;
        self.located(Error::input(format!(
            "{cause}; write one JSON object a line, such as {example}"
        )))
    }

    fn located(&self, error: Error) -> Error {
        error.at(format!("line {}", self.line_breaks + 1))
    }
}

fn is_comment(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..]
    )
}

/// Scans the object that `text` starts with, dropping its comments, up to its end or to the point
/// that shows it to be broken. Returns `None` if the text ends first.
fn object(text: &str) -> Option<Next> {
    let bytes = text.as_bytes();
    let mut kept = String::new();
    let mut kept_until = 0;
    let mut at = 0;
    let mut depth = 0usize;
    let mut before = b' ';
    let end = 'scan: loop {
        let byte = *bytes.get(at)?;
        match byte {
            b'"' => loop {
                at += 1 + memchr::memchr3(b'"', b'\\', b'\n', bytes.get(at + 1..)?)?;
                match bytes[at] {
                    b'"' => break,
                    b'\n' => break 'scan at,
                    _ => at += 1,
                }
            },
            // The next object starts here, so the one before was never closed.
            b'{' if depth == 1 && before != b':' => break at,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => break at + 1,
            b'}' | b']' => depth -= 1,
            _ if is_comment(&bytes[at..]) => {
                kept.push_str(&text[kept_until..at]);
                at += memchr::memchr2(b'\r', b'\n', &bytes[at..])?;
                kept_until = at;
                continue;
            }
            _ => {}
        }
        before = if byte.is_ascii_graphic() {
            byte
        } else {
            before
        };
        at += 1;
    };
    Some(Next::Record(end, kept + &text[kept_until..end]))
}
