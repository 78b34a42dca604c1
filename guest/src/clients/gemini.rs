//! Gemini CLI's chats: one document, or since 2026 JSON lines in which a message is written again
//! each time that it changes.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::outcome::exit_code;
use super::tools::Call;
use super::{Outcome, Reader, joined, list, string, talk, texts};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// The SHA-256 of the project's folder, which is all that a chat says of it.
    project_hash: String,
    /// The client answers a summary in the model's name.
    after_summary: bool,
}

pub fn read(reader: &mut Reader, record: &Value) -> bool {
    if let Some(hash) = record["projectHash"].as_str() {
        reader.gemini.project_hash = hash.to_owned();
    }
    let id = string(record, "id");
    match string(record, "type") {
        "user" => {
            let content = record.get("displayContent").unwrap_or(&record["content"]);
            let summary = texts(content).find(|text| text.trim_end().ends_with("</state_snapshot>"));
            reader.gemini.after_summary = summary.is_some();
            match summary {
                Some(summary) => reader.say("compaction", talk::summary(summary), id),
                None => reader.say("user", talk::prompt(texts(content)), id),
            }
        }
        "gemini" | "model" => {
            if !std::mem::take(&mut reader.gemini.after_summary) || record["tokens"].is_object() {
                reader.say("assistant", talk::reply(&joined(&record["content"])), id);
            }
            list(&record["toolCalls"])
                .iter()
                .enumerate()
                .for_each(|(place, call)| tool(reader, id, place, call));
            reader.usage(tokens(&record["tokens"]), None);
        }
        "info" | "warning" | "error" => {}
        "" => {
            for message in list(&record["$set"]["messages"]) {
                reader.read(message);
            }
            let keys = ["sessionId", "messages", "$set", "$patch", "$rewindTo"];
            return keys.iter().any(|key| record.get(key).is_some());
        }
        _ => return false,
    }
    true
}

/// The size of the context, from a message's `tokens`.
pub fn tokens(counts: &Value) -> i64 {
    let count = |key: &str| counts[key].as_i64();
    count("total").or(count("input")).unwrap_or(0)
}

fn tool(reader: &mut Reader, message: &str, place: usize, call: &Value) {
    if !matches!(string(call, "status"), "success" | "error") {
        return;
    }
    let response = &call["result"][0]["functionResponse"]["response"];
    let output = response["error"].as_str().unwrap_or(string(response, "output"));
    let failed = call["status"] == "error" || exit_code(output).is_some_and(|code| code != 0);
    if reader.place.root.is_none() {
        let paths = ["file_path", "absolute_path", "dir_path", "path"].map(|key| string(&call["args"], key));
        reader.place.root = paths.iter().find_map(|path| project_in(path, &reader.gemini.project_hash));
    }
    let made = Call::new(string(call, "name"), &call["args"], &reader.place);
    let id = format!("{message} {place} {}", string(call, "id"));
    reader.finish(&id, made, &Outcome::new(Some(failed), output));
}

/// The folder on the way to `path` that has this hash.
fn project_in(path: &str, hash: &str) -> Option<String> {
    let ends = path.match_indices(['/', '\\']).map(|(end, _)| end).chain([path.len()]).take(64);
    let mut folders = ends.map(|end| &path[..end]).filter(|folder| !folder.is_empty());
    folders.find(|folder| format!("{:x}", Sha256::digest(folder)) == hash).map(|root| root.replace('\\', "/"))
}
