//! The adapter for Gemini CLI. A chat is one document, or since 2026 JSON lines in which a message
//! is written again each time that it changes.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::outcome::exit_code;
use super::talk;
use super::tools::Call;
use crate::clients::HookEvent;
use crate::clients::client::{Client, Compaction, Profile};
use crate::clients::outcome::Outcome;
use crate::clients::talk::Dialect;
use crate::clients::tools::Tool;
use crate::clients::transcript::Transcript;
use crate::clients::values::{document_head, joined, list, string, texts};
use crate::memory::event::EventKind;
use crate::memory::session::TokenUsage;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Gemini {
    /// The SHA-256 of the project's folder, which is all that a chat says of it.
    project_hash: String,
    /// Whether the last user message was a summary, which the client answers in the model's name.
    after_summary: bool,
}

/// Token count at which Gemini CLI compresses by default: half of its window.
const COMPRESSES_AT: i64 = 500_000;

static PROFILE: Profile = Profile {
    name: "gemini",
    events: &[
        ("SessionStart", HookEvent::Start),
        ("BeforeAgent", HookEvent::Prompt),
        ("BeforeTool", HookEvent::BeforeTool),
        ("AfterTool", HookEvent::Tool),
        ("AfterAgent", HookEvent::Stop),
        ("PreCompress", HookEvent::BeforeCompaction),
        ("SessionEnd", HookEvent::End),
    ],
    // Given no output, the client would read stderr instead.
    silence: "{}",
    go_on: Some("deny"),
    notice_key: Some("systemMessage"),
    compaction: Compaction::Announced,
    hands_over_summary: false,
    resumes_with_notes: false,
    transcribes_as_told: true,
    telling_keys: &[],
    dialect: Dialect {
        notices: &[
            "This is the Gemini CLI. We are setting up",
            "System: Please continue.",
        ],
        trailers: &[],
        before_request: None,
        before_attachments: Some("--- Content from referenced files ---"),
        refusals: &["[Operation Cancelled]"],
        unfinished: &[
            "Command was cancelled by user",
            "Command was automatically cancelled",
            "Command moved to background",
            "Signal: ",
        ],
        before_summary: None,
    },
};

impl Client for Gemini {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn recognises(&self, record: &Value) -> bool {
        let has = |key: &str| record.get(key).is_some();
        has("projectHash")
            || record["type"] == "gemini"
            || (has("sessionId") && has("startTime") && !has("type"))
    }

    fn document(&self, head: &str) -> Option<(Value, usize)> {
        let (fields, start) = document_head(head)?;
        let is_chat = ["sessionId", "projectHash", "lastUpdated"]
            .iter()
            .any(|key| fields[key].is_string())
            || head[start..].contains("\"gemini\"");
        (is_chat && fields["text"].is_null()).then_some((fields, start))
    }

    fn session(&self, records: &[Value]) -> Option<String> {
        records
            .iter()
            .find_map(|record| record["sessionId"].as_str())
            .map(str::to_owned)
    }

    fn usage(&self, record: &Value) -> Option<TokenUsage> {
        token_count(&record["tokens"])
    }

    /// Searches for the key, since a chat that is one document has no lines to parse.
    fn last_usage(&self, tail: &str) -> Option<TokenUsage> {
        tail.rmatch_indices("\"tokens\":").find_map(|(at, key)| {
            let mut values =
                serde_json::Deserializer::from_str(&tail[at + key.len()..]).into_iter();
            token_count(&values.next()?.ok()?)
        })
    }

    fn tool(&self, name: &str) -> Tool {
        match name {
            "run_shell_command" => Tool::Shell,
            "write_file" => Tool::Write,
            "replace" | "edit" => Tool::Edit,
            "write_todos" => Tool::Plan,
            "exit_plan_mode" => Tool::ApprovePlan,
            "ask_user" => Tool::Question,
            // Only old chats have this one.
            "save_memory" => Tool::SaveMemory,
            _ => Tool::Other,
        }
    }

    fn denial(&self, reason: &str) -> Value {
        serde_json::json!({"decision": "deny", "reason": reason})
    }

    fn has_failed(&self, outcome: &Outcome) -> Option<bool> {
        outcome.failed.or(Some(false))
    }

    /// Gemini CLI calls the hook before every request, and only then sees whether there is need to
    /// compress.
    fn will_compact(&self, payload: &Value, tail: &str) -> bool {
        let has_no_reply_yet = || tail.contains("{\"$set\"");
        payload["trigger"] == "manual"
            || self.last_usage(tail).map_or_else(
                || !has_no_reply_yet(),
                |usage| usage.tokens >= COMPRESSES_AT,
            )
    }

    fn read(&mut self, transcript: &mut Transcript, record: &Value) -> bool {
        if let Some(hash) = record["projectHash"].as_str() {
            self.project_hash = hash.to_owned();
        }
        if record["kind"] == "subagent" {
            transcript.parent = Some(
                record["parentSessionId"]
                    .as_str()
                    .unwrap_or("unknown")
                    .to_owned(),
            );
        }
        let id = string(record, "id");
        match string(record, "type") {
            "user" => {
                let content = record.get("displayContent").unwrap_or(&record["content"]);
                let summary =
                    texts(content).find(|text| text.trim_end().ends_with("</state_snapshot>"));
                self.after_summary = summary.is_some();
                match summary {
                    Some(summary) => transcript.say(
                        EventKind::Compaction,
                        talk::summary(&PROFILE.dialect, summary),
                        id,
                    ),
                    None => transcript.say(
                        EventKind::User,
                        talk::prompt(&PROFILE.dialect, texts(content)),
                        id,
                    ),
                }
            }
            "gemini" | "model" => {
                if !std::mem::take(&mut self.after_summary) || record["tokens"].is_object() {
                    transcript.say(
                        EventKind::Assistant,
                        talk::reply(&joined(&record["content"])),
                        id,
                    );
                }
                for (place, call) in list(&record["toolCalls"]).iter().enumerate() {
                    self.call(transcript, id, place, call);
                }
                transcript.usage(self.usage(record));
            }
            "info" | "warning" | "error" => {}
            "" => {
                for message in list(&record["$set"]["messages"]) {
                    transcript.note_time(message);
                    self.read(transcript, message);
                }
                if let Some(id) = record["$rewindTo"].as_str() {
                    transcript.rewind_to(id, "");
                }
                let keys = ["sessionId", "messages", "$set", "$patch", "$rewindTo"];
                return keys.iter().any(|key| record.get(key).is_some());
            }
            _ => return false,
        }
        true
    }
}

fn token_count(counts: &Value) -> Option<TokenUsage> {
    let tokens = counts["total"].as_i64().or(counts["input"].as_i64());
    tokens.filter(|&tokens| tokens > 0).map(TokenUsage::of)
}

impl Gemini {
    fn call(&mut self, transcript: &mut Transcript, message: &str, place: usize, call: &Value) {
        if !matches!(string(call, "status"), "success" | "error") {
            return;
        }
        let response = &call["result"][0]["functionResponse"]["response"];
        let output = response["error"]
            .as_str()
            .unwrap_or(string(response, "output"));
        let failed = call["status"] == "error" || exit_code(output).is_some_and(|code| code != 0);
        if transcript.place.root.is_none() {
            let paths = ["file_path", "absolute_path", "dir_path", "path"]
                .map(|key| string(&call["args"], key));
            transcript.place.root = paths
                .iter()
                .find_map(|path| project_in(path, &self.project_hash));
        }
        let made = Call::new(
            self.tool(string(call, "name")),
            string(call, "name"),
            &call["args"],
            &transcript.place,
        );
        let id = format!("{message} {place} {}", string(call, "id"));
        transcript.finish(
            &id,
            made,
            &Outcome::new(Some(failed), output),
            &PROFILE.dialect,
        );
    }
}

/// Finds the folder, `path` or one above it, whose SHA-256 is `hash`.
fn project_in(path: &str, hash: &str) -> Option<String> {
    let ends = path
        .match_indices(['/', '\\'])
        .map(|(end, _)| end)
        .chain([path.len()])
        .take(64);
    let mut folders = ends
        .map(|end| &path[..end])
        .filter(|folder| !folder.is_empty());
    folders
        .find(|folder| format!("{:x}", Sha256::digest(folder)) == hash)
        .map(|root| root.replace('\\', "/"))
}
