//! Numbers and text in bytes below 128, so that an index crosses the boundary as a string, which
//! some hosts pass far faster than bytes.

pub const MORE: u8 = 0x40;
const ESCAPE: u8 = 0x7e;

/// Writes six bits a byte, as many bytes as it takes.
pub fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= u64::from(MORE) {
        out.push(number as u8 & (MORE - 1) | MORE);
        number >>= 6;
    }
    out.push(number as u8);
}

/// Writes the low `7 * width` bits.
pub fn put_fixed(out: &mut Vec<u8>, number: u64, width: usize) {
    out.extend((0..width).map(|place| (number >> (7 * place)) as u8 & 0x7f));
}

pub fn fixed(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rev()
        .fold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f))
}

/// Writes them with their length before them.
pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Keeps the order of texts, and a prefix stays a prefix.
pub fn escape(text: &str) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for byte in text.bytes() {
        if byte < ESCAPE {
            out.push(byte)
        } else {
            out.extend([ESCAPE, byte - ESCAPE])
        }
    }
    out
}

/// Every method answers None for bytes that end early or make no sense.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn byte(&mut self) -> Option<u8> {
        let (&byte, rest) = self.0.split_first()?;
        self.0 = rest;
        Some(byte)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        let mut shift = 0;
        loop {
            let byte = self.byte()?;
            number |= u64::from(byte & (MORE - 1)).checked_shl(shift)?;
            if byte < MORE {
                return Some(number);
            }
            shift += 6;
        }
    }

    #[inline(always)]
    pub fn small(&mut self) -> Option<u32> {
        self.number()?.try_into().ok()
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.small()? as usize;
        self.0.split_off(..length)
    }

    pub fn text(&mut self) -> Option<String> {
        let mut escaped = Reader(self.bytes()?);
        let mut bytes = Vec::new();
        while let Some(byte) = escaped.byte() {
            bytes.push(if byte == ESCAPE {
                escaped.byte()?.checked_add(ESCAPE)?
            } else {
                byte
            });
        }
        String::from_utf8(bytes).ok()
    }

    /// Reads a count, and then that many values.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.small()?).map(|_| read(self)).collect()
    }
}
