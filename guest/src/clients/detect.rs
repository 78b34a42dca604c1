//! Telling a file's format, and the session it names, from its first piece.

use memchr::memmem;
use serde_json::Value;

use super::stream::{Encoding, Framing, Splitter};
use super::{Format, stream, string};

#[derive(Debug)]
pub struct Detected {
    pub format: Format,
    pub session: Option<String>,
    /// At the first record.
    pub splitter: Splitter,
    /// What a document says before its records.
    pub header: Option<Value>,
}

/// A file that is no known transcript counts as events, whose reader says what is wrong with it.
pub fn detect(piece: &[u8]) -> Detected {
    let encoding = Encoding::of(piece);
    let head = encoding.decode(piece);
    if let Some((header, length)) = chat_document(&head) {
        let splitter = Splitter::new(Framing::Elements, encoding, encoding.length(&head[..length]));
        let session = session_of(Format::Gemini, &header);
        return Detected { format: Format::Gemini, session, splitter, header: Some(header) };
    }
    let records = || head.split(|&byte| byte == b'\n').filter_map(|line| stream::parse(line).ok());
    let format = records().find_map(|record| format_of(&record)).unwrap_or_else(|| by_keys(&head));
    let (framing, session) = match format {
        Format::Events => (Framing::Objects, None),
        // Only a message tells a subagent's file from its parent's.
        Format::ClaudeCode => {
            let message =
                records().find(|record| record["uuid"].is_string() && record["sessionId"].is_string());
            (
                Framing::Lines,
                message.into_iter().chain(records()).find_map(|first| session_of(format, &first)),
            )
        }
        _ => (Framing::Lines, records().find_map(|record| session_of(format, &record))),
    };
    Detected { format, session, splitter: Splitter::new(framing, encoding, 0), header: None }
}

/// The fields before a Gemini CLI chat's `messages`, and where its first message starts.
fn chat_document(head: &[u8]) -> Option<(Value, usize)> {
    const KEY: &[u8] = b"\"messages\"";
    let key = memmem::find(head, KEY)?;
    let array = head[key + KEY.len()..].trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
    let messages = array.strip_prefix(b"[")?;
    // It parses only if the key is one of the outermost object's.
    let header = stream::parse(&[&head[..key], KEY, b":[]}"].concat()).ok()?;
    let is_chat = ["sessionId", "projectHash", "lastUpdated"].iter().any(|key| header[key].is_string())
        || memmem::find(messages, b"\"gemini\"").is_some();
    (is_chat && header["text"].is_null()).then_some((header, head.len() - messages.len()))
}

fn format_of(record: &Value) -> Option<Format> {
    let has = |key: &str| record.get(key).is_some();
    let kind = string(record, "type");
    if has("kind") && has("text") {
        Some(Format::Events)
    } else if has("projectHash") || kind == "gemini" || (has("sessionId") && has("startTime") && !has("type"))
    {
        Some(Format::Gemini)
    } else if (has("payload") && has("type"))
        || has("record_type")
        || (has("id") && has("timestamp") && has("instructions"))
    {
        Some(Format::Codex)
    } else if has("type") && ["sessionId", "uuid", "leafUuid", "messageId", "message"].into_iter().any(has) {
        Some(Format::ClaudeCode)
    } else {
        None
    }
}

/// For a first line that is longer than a piece, or torn.
fn by_keys(head: &[u8]) -> Format {
    let has = |key: &str| memmem::find(&head[..head.len().min(4 << 10)], key.as_bytes()).is_some();
    if has("\"kind\"") {
        Format::Events
    } else if has("\"payload\"") {
        Format::Codex
    } else if ["\"parentUuid\"", "\"sessionId\"", "\"message\":{", "\"message\": {"].into_iter().any(has) {
        Format::ClaudeCode
    } else {
        Format::Events
    }
}

fn session_of(format: Format, record: &Value) -> Option<String> {
    let id = match format {
        Format::Codex if record["type"] == "session_meta" => &record["payload"]["id"],
        Format::Codex if record["type"].is_null() => &record["id"],
        _ => &record["sessionId"],
    };
    let id = id.as_str()?;
    Some(match record["agentId"].as_str().filter(|_| record["isSidechain"] == true) {
        Some(agent) => format!("{id}-agent-{agent}"),
        None => id.to_owned(),
    })
}
