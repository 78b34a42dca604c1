//! Numbers and text as an index holds them.

/// Set in every byte of a number but its last.
const MORE: u8 = 0x80;

/// Writes a number as LEB128.
#[inline]
pub fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= u64::from(MORE) {
        out.push(number as u8 | MORE);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Writes `bytes` after their length.
pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// The bytes that are yet to be read. Each method returns `None` if they end early or make no sense.
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    /// Reads one byte.
    #[inline(always)]
    pub fn byte(&mut self) -> Option<u8> {
        let (&byte, rest) = self.0.split_first()?;
        self.0 = rest;
        Some(byte)
    }

    /// Reads what [`put_number`] wrote.
    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        let first = self.byte()?;
        if first < MORE {
            return Some(first.into());
        }
        let mut number = u64::from(first - MORE);
        let mut shift = 7;
        loop {
            let byte = self.byte()?;
            number |= u64::from(byte & (MORE - 1)).checked_shl(shift)?;
            if byte < MORE {
                return Some(number);
            }
            shift += 7;
        }
    }

    /// Reads a number that has to fit in 32 bits.
    #[inline(always)]
    pub fn small(&mut self) -> Option<u32> {
        self.number()?.try_into().ok()
    }

    /// Reads eight bytes, the lowest first.
    #[inline(always)]
    pub fn fixed(&mut self) -> Option<u64> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u64::from_le_bytes(*bytes))
    }

    /// Reads what [`put_bytes`] wrote.
    #[inline]
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.small()? as usize;
        self.0.split_off(..length)
    }

    /// Reads bytes that have to be UTF-8.
    #[inline]
    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }
}
