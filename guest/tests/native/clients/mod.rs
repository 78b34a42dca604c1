//! Transcripts and hook calls, written as each client writes them.

mod briefing;
mod busy;
mod hooks;
mod moments;
mod newer;
mod notices;
mod quirks;
mod readers;
mod replay;
mod summaries;
mod turns;
mod vscode;
mod withheld;

use serde_json::{Value, json};

use crate::base::error::Result;
use crate::storage::call;
use crate::storage::call::{Feed, Job, Progress, Source};
use crate::storage::workspace::Workspace;
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS};

const ROOT: &str = "/home/dev/shop";

/// Runs a job that reads `file`, as a host does. Also returns the length of the longest cursor.
fn fed<J: Job>(
    host: &Memory,
    file: Option<(&str, &[u8])>,
    step: impl Fn(&Workspace, &mut J, &Feed) -> Result<Progress>,
) -> Result<(Value, usize)> {
    let source = |(name, bytes): (&str, &[u8])| Source {
        name: name.into(),
        size: bytes.len() as u64,
        modified: 0,
    };
    let mut feed = Feed {
        sources: file.map(source).into_iter().collect(),
        pieces: Vec::new(),
    };
    let bytes = file.unwrap_or_default().1;
    let mut cursor = None::<String>;
    let mut longest = 0;
    loop {
        let done = api::run_step(host, OPTIONS, cursor.as_deref(), |ws, job| {
            step(ws, job, &feed)
        })?;
        let Some(next) = done.1.cursor else {
            return Ok((api::report(&done), longest));
        };
        longest = longest.max(next.len());
        cursor = Some(next);
        let piece = |span: &call::Span| {
            let rest = &bytes[span.offset as usize..];
            rest[..rest.len().min(span.length as usize)].to_vec()
        };
        feed.pieces = done.1.wants.iter().map(piece).collect();
    }
}

fn try_replay(host: &Memory, file: impl AsRef<[u8]>) -> Result<(Value, usize)> {
    let step = |ws: &Workspace, job: &mut _, feed: &Feed| api::replay(ws, job, Some("s"), feed);
    fed(host, Some(("file.jsonl", file.as_ref())), step)
}

fn replay(host: &Memory, file: impl AsRef<[u8]>) -> Value {
    try_replay(host, file).unwrap().0
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// The events of the session `s`, each as `kind [status]: text (detail)`.
fn told(host: &Memory) -> Vec<String> {
    let tell = |line: &str| {
        let event: Value = serde_json::from_str(line).unwrap();
        let part = |key: &str, open: &str, close: &str| {
            event[key]
                .as_str()
                .map(|text| format!("{open}{text}{close}"))
                .unwrap_or_default()
        };
        [
            part("kind", "", ""),
            part("status", " [", "]"),
            part("text", ": ", ""),
            part("detail", " (", ")"),
        ]
        .concat()
    };
    host.text("sessions/s.jsonl").lines().map(tell).collect()
}

fn replayed(file: impl AsRef<[u8]>) -> Vec<String> {
    let host = Memory::new();
    replay(&host, file);
    told(&host)
}

fn time(second: usize) -> String {
    format!(
        "2027-01-05T{:02}:{:02}:{:02}Z",
        9 + second / 3600,
        second / 60 % 60,
        second % 60
    )
}

/// A Claude Code transcript, a second a line.
#[derive(Clone, Default)]
struct Claude(Vec<Value>);

impl Claude {
    fn line(mut self, mut record: Value) -> Self {
        let place = self.0.len();
        let common = json!({"uuid": format!("u{place}"), "timestamp": time(place), "sessionId": "c1", "cwd": ROOT});
        for (key, value) in common.as_object().unwrap() {
            record
                .as_object_mut()
                .unwrap()
                .entry(key)
                .or_insert(value.clone());
        }
        self.0.push(record);
        self
    }

    fn user(self, content: impl Into<Value>) -> Self {
        self.line(json!({"type": "user", "message": {"role": "user", "content": content.into()}}))
    }

    fn says(self, text: &str, tokens: u64) -> Self {
        let usage = json!({"input_tokens": 10, "cache_read_input_tokens": tokens - 10});
        self.line(json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}], "usage": usage}}))
    }

    fn tool(self, name: &str, input: Value, result: std::result::Result<&str, &str>) -> Self {
        let id = format!("toolu_{}", self.0.len());
        let call = json!([{"type": "tool_use", "id": id, "name": name, "input": input}]);
        let content = result.unwrap_or_else(|error| error);
        self.line(json!({"type": "assistant", "message": {"content": call}}))
            .user(json!([{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": result.is_err()}]))
    }

    fn bash(self, command: &str, result: std::result::Result<&str, &str>) -> Self {
        self.tool("Bash", json!({"command": command}), result)
    }

    fn edit(self, path: &str) -> Self {
        self.tool(
            "Edit",
            json!({"file_path": format!("{ROOT}/{path}")}),
            Ok("The file has been updated."),
        )
    }

    fn text(&self) -> String {
        lines(&self.0)
    }
}

/// A Codex rollout, from the type and payload of each line after the first.
fn codex(records: &[(&str, Value)]) -> String {
    let meta = [("session_meta", json!({"id": "x1", "cwd": ROOT}))];
    let line = |(place, (kind, payload)): (usize, &(&str, Value))| json!({"timestamp": time(place), "type": kind, "payload": payload});
    lines(
        &meta
            .iter()
            .chain(records)
            .enumerate()
            .map(line)
            .collect::<Vec<_>>(),
    )
}
