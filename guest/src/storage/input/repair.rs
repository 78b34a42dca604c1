//! JSON as it is typed or pasted, made strict. Only what can have just one meaning is changed.

/// `json` without comments, code fences and trailing commas, with pandas' `NaN` as null, with tabs in
/// strings escaped and with half an emoji replaced. Every line keeps its number.
pub fn repaired(json: &str) -> String {
    let mut strict = String::with_capacity(json.len());
    let mut rest = json;
    // Where the last comma is, as long as nothing but white space has followed it.
    let mut comma = None;
    while let Some(c) = rest.chars().next() {
        let length = match c {
            '"' => {
                let string = &rest[..string_length(rest)];
                strict.push_str(&string.replace('\t', "\\t"));
                comma = None;
                string.len()
            }
            _ if ["//", "#", "```"].iter().any(|start| rest.starts_with(start)) => {
                rest.find(['\r', '\n']).unwrap_or(rest.len())
            }
            'N' if rest.starts_with("NaN") => {
                strict.push_str("null");
                comma = None;
                3
            }
            _ if c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\x1a') => {
                strict.push(if matches!(c, '\r' | '\n') { c } else { ' ' });
                c.len_utf8()
            }
            _ => {
                if let (Some(at), '}' | ']') = (comma, c) {
                    strict.replace_range(at..=at, " ");
                }
                comma = (c == ',').then_some(strict.len());
                strict.push(c);
                c.len_utf8()
            }
        };
        rest = &rest[length..];
    }
    mended(&strict)
}

/// Of the string that `text` starts with; if it is not closed on its line, of that line.
fn string_length(text: &str) -> usize {
    let mut escaped = true;
    let is_end = |byte: u8| {
        let is_end = byte == b'\n' || (byte == b'"' && !escaped);
        escaped = byte == b'\\' && !escaped;
        is_end
    };
    text.bytes().position(is_end).map_or(text.len(), |end| end + 1)
}

/// `json` with each half of a surrogate pair that stands alone as U+FFFD.
fn mended(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut whole = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        whole.push_str(&rest[..at]);
        rest = &rest[at..];
        let (kept, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (&rest[..12], 12),
            (Some(0xd800..0xe000), _) => ("\u{fffd}", 6),
            _ if rest.starts_with("\\\\") => (&rest[..2], 2),
            _ => (&rest[..1], 1),
        };
        whole.push_str(kept);
        rest = &rest[length..];
    }
    whole + rest
}
