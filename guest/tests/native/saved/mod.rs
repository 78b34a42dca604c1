//! Files and input as people really save them.

mod agent_files;
mod config;
mod events;
pub mod markdown;
mod names;
mod time;

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

/// `text` in each of the ways that editors and shells save it.
pub fn savings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let crlf = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        ("CR", text.replace('\n', "\r").into()),
        ("CR CR LF", text.replace('\n', "\r\r\n").into()),
        ("mixed endings", text.replacen('\n', "\r\n", 2).into()),
        ("trailing spaces", text.replace('\n', "  \n").into()),
        ("no final newline", text.trim_end().into()),
        ("blank lines around", format!("\n\n{text}\n\n").into()),
        ("DOS end mark", format!("{crlf}\x1a").into()),
        ("UTF-16LE", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
        ("CRLF", crlf.into()),
        ("BOM", marked.into()),
    ]
}
