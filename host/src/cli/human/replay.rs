//! `memwit replay` for people: each stage of the loop, then the next session's context.

use serde_json::Value;

use super::{compact, compress, count, number, text};

pub fn describe(report: &Value) -> String {
    let (session, format) = (text(&report["session"]), text(&report["format"]));
    let mut lines =
        vec![format!("Recorded {} of session {session} ({format}).", count(&report["recorded"], "event"))];
    if number(&report["skipped_lines"]) > 0 {
        lines.push(format!("Skipped {}.", count(&report["skipped_lines"], "unreadable line")));
    }
    lines.push(format!("Wrote {}.", count(&report["flushes"], "snapshot")));
    lines.push(compress(&report["compress"]));
    lines.push(format!("Remembered {}.", count(&report["remembered"], "fact")));
    lines.push(compact(&report["compact"]));
    lines.retain(|line| !line.is_empty());
    if let Some(context) = report["context"].as_str().filter(|context| !context.is_empty()) {
        lines.push(format!("\nThe next session starts with:\n\n{context}"));
    }
    lines.join("\n")
}
