//! What the end of a transcript tells a hook. The cost depends on the piece, not on the file.

use memchr::memmem;
use serde_json::Value;

use super::tools::Place;
use super::{Format, Item, Reader, gemini, stream};
use crate::base::time::Timestamp;
use crate::memory::event::Event;
use crate::memory::session::TokenUsage;

/// The last token count in `tail`, unless a compaction has made it stale.
pub fn usage(format: Format, tail: &[u8]) -> Option<TokenUsage> {
    if format == Format::Gemini {
        // By its key, since an older chat is one document and not lines.
        const KEY: &[u8] = b"\"tokens\":";
        let counts = |at: usize| {
            let counts =
                serde_json::Deserializer::from_slice(&tail[at + KEY.len()..]).into_iter::<Value>().next();
            Some(gemini::tokens(&counts?.ok()?)).filter(|&tokens| tokens > 0)
        };
        return memmem::rfind_iter(tail, KEY)
            .find_map(counts)
            .map(|tokens| TokenUsage { tokens, window: None });
    }
    let (count, compaction): (&[u8], &[u8]) = match format {
        Format::Codex => (b"\"last_token_usage\"", b"\"compacted\""),
        _ => (b"\"input_tokens\"", b"\"compact_boundary\""),
    };
    for at in memmem::rfind_iter(tail, count).take(16) {
        if memmem::find(&tail[at..], compaction).is_some() {
            return None;
        }
        let start = memchr::memrchr(b'\n', &tail[..at]).map_or(0, |before| before + 1);
        let end = memchr::memchr(b'\n', &tail[at..]).map_or(tail.len(), |length| at + length);
        let record = stream::parse(&tail[start..end]).ok().filter(|record| record["isSidechain"] != true);
        let mut reader = Reader::new(format, Timestamp::default());
        record.map(|record| reader.read(&record));
        if let Some(Item::Usage(usage)) = reader.items.pop() {
            return Some(usage);
        }
    }
    None
}

/// The events on the whole lines of `tail`.
pub fn events(format: Format, tail: &[u8], place: &Place) -> Vec<Event> {
    let mut reader = Reader::new(format, Timestamp::default());
    reader.place = place.clone();
    reader.codex.has_events = true;
    for record in tail.split(|&byte| byte == b'\n').filter_map(|line| stream::parse(line).ok()) {
        reader.read(&record);
    }
    let event = |item| if let Item::Event(event) = item { Some(event) } else { None };
    reader.items.into_iter().filter_map(event).collect()
}
