//! The adapter for OpenCode. It has no command hooks, so memwit's own plugin sends the payloads. A
//! transcript is the document that its `export` command prints, which version 2 lays out anew.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::talk;
use super::tools::Call;
use crate::clients::HookEvent;
use crate::clients::client::{Client, Compaction, Profile};
use crate::clients::outcome::Outcome;
use crate::clients::talk::Dialect;
use crate::clients::tools::Tool;
use crate::clients::transcript::Transcript;
use crate::clients::values::{document_head, joined, list, string};
use crate::memory::event::EventKind;
use crate::memory::session::TokenUsage;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct OpenCode {
    /// The session's title, held until a message gives it a place.
    title: String,
}

static PROFILE: Profile = Profile {
    name: "opencode",
    events: &[
        ("SessionStart", HookEvent::Start),
        ("UserPromptSubmit", HookEvent::Prompt),
        ("PreToolUse", HookEvent::BeforeTool),
        ("PostToolUse", HookEvent::Tool),
        ("PostToolUseFailure", HookEvent::Tool),
        ("Stop", HookEvent::Stop),
        ("SubagentStart", HookEvent::SubagentStart),
        ("SubagentStop", HookEvent::SubagentStop),
        ("PreCompact", HookEvent::BeforeCompaction),
        ("PostCompact", HookEvent::AfterCompaction),
        ("SessionEnd", HookEvent::End),
    ],
    silence: "",
    go_on: None,
    notice_key: Some("systemMessage"),
    compaction: Compaction::Reported,
    hands_over_summary: true,
    resumes_with_notes: false,
    transcribes_as_told: true,
    telling_keys: &[],
    dialect: Dialect {
        notices: &[],
        trailers: &[],
        before_request: None,
        before_attachments: None,
        refusals: &[
            "The user rejected permission",
            "The user dismissed this question",
            "The user declined this tool call",
            "Tool execution aborted",
            "Tool execution interrupted",
        ],
        unfinished: &[],
        before_summary: None,
    },
};

impl Client for OpenCode {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn translate(&self, payload: &mut Value) {
        payload["prompt"] = unquoted(string(payload, "prompt")).into();
    }

    fn recognises(&self, record: &Value) -> bool {
        record["info"]["role"].is_string() && record["parts"].is_array()
    }

    fn document(&self, head: &str) -> Option<(Value, usize)> {
        document_head(head).filter(|(fields, _)| fields["info"]["id"].is_string())
    }

    fn session(&self, records: &[Value]) -> Option<String> {
        let info = &records.first()?["info"];
        let id = info.get("sessionID").unwrap_or(&info["id"]);
        id.as_str().map(str::to_owned)
    }

    fn usage(&self, record: &Value) -> Option<TokenUsage> {
        let counts = &record.get("info").unwrap_or(record)["tokens"];
        let parts = ["/input", "/output", "/cache/read", "/cache/write"];
        let counts = parts.iter().filter_map(|at| counts.pointer(at)?.as_i64());
        counts.reduce(i64::saturating_add).map(TokenUsage::of)
    }

    fn tool(&self, name: &str) -> Tool {
        match name {
            "bash" | "shell" => Tool::Shell,
            "write" => Tool::Write,
            "edit" | "multiedit" => Tool::Edit,
            "apply_patch" | "patch" => Tool::Patch,
            "todowrite" => Tool::Plan,
            "question" => Tool::Question,
            // `execute` runs a script, whose calls are told of one by one.
            "execute" | "invalid" | "plan_enter" | "plan_exit" | "todoread" => Tool::Plumbing,
            _ => Tool::Other,
        }
    }

    /// A command with no exit code was stopped or timed out.
    fn has_failed(&self, outcome: &Outcome) -> Option<bool> {
        outcome.data["exit"].as_i64().map(|code| code != 0)
    }

    fn read(&mut self, transcript: &mut Transcript, record: &Value) -> bool {
        let info = record.get("info").unwrap_or(record);
        transcript.note_millis(info["time"]["created"].as_i64());
        let id = string(info, "id");
        let parts = list(record.get("parts").unwrap_or(&record["content"]));
        match info["role"].as_str().unwrap_or(string(info, "type")) {
            "" => {
                let place = info.get("location").unwrap_or(info);
                transcript.place.enter(string(place, "directory"));
                transcript.parent = info["parentID"].as_str().map(str::to_owned);
                self.title = talk::stored(string(info, "title"));
                return record["info"].is_object();
            }
            "user" => {
                let typed = parts
                    .iter()
                    .filter_map(spoken)
                    .chain(record["text"].as_str());
                let typed = unquoted(&typed.collect::<Vec<_>>().join("\n"));
                transcript.say(
                    EventKind::User,
                    talk::prompt(&PROFILE.dialect, [&*typed]),
                    id,
                );
                let title = std::mem::take(&mut self.title);
                if !title.starts_with("New session - ") && transcript.parent.is_none() {
                    transcript.say(EventKind::Title, title, "title");
                }
            }
            "compaction" if info["status"] == "completed" => {
                let summary = talk::summary(&PROFILE.dialect, string(info, "summary"));
                transcript.say(EventKind::Compaction, summary, id);
            }
            "assistant" => {
                for (place, part) in parts.iter().enumerate() {
                    // A part of version 2 has no ID, or the model's, which need not be unique.
                    let id = match record.get("parts") {
                        Some(_) => string(part, "id"),
                        None => &format!("{id} {place}"),
                    };
                    match spoken(part) {
                        Some(text) if info["summary"] == true => {
                            let summary = talk::summary(&PROFILE.dialect, text);
                            transcript.say(EventKind::Compaction, summary, id);
                        }
                        Some(text) => transcript.say(EventKind::Assistant, talk::reply(text), id),
                        None if part["type"] == "tool" => self.call(transcript, part, id),
                        None => {}
                    }
                }
                if info["summary"] != true {
                    transcript.usage(self.usage(record));
                }
            }
            _ => {}
        }
        true
    }
}

impl OpenCode {
    fn call(&self, transcript: &mut Transcript, part: &Value, id: &str) {
        let state = &part["state"];
        let output = joined(state.get("output").unwrap_or(&state["content"]));
        let error = state["error"]
            .as_str()
            .unwrap_or(string(&state["error"], "message"));
        let mut outcome = Outcome {
            data: &state["metadata"],
            ..Outcome::new(None, &output)
        };
        match string(state, "status") {
            "completed" => outcome.failed = self.has_failed(&outcome),
            "error" => outcome = Outcome::new(Some(true), error),
            _ => return,
        }
        let name = part["tool"].as_str().unwrap_or(string(part, "name"));
        let call = Call::new(self.tool(name), name, &state["input"], &transcript.place);
        transcript.finish(id, call, &outcome, &PROFILE.dialect);
    }
}

/// Returns a part's text, unless the client or a plugin wrote it.
fn spoken(part: &Value) -> Option<&str> {
    let is_spoken = part["type"] == "text" && part["synthetic"] != true && part["ignored"] != true;
    part["text"].as_str().filter(|_| is_spoken)
}

/// `opencode run` puts quotes around an argument that has spaces, which would make the whole prompt
/// a quotation.
fn unquoted(prompt: &str) -> String {
    let inside = prompt
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    match inside.filter(|inside| !inside.replace("\\\"", "").contains('"')) {
        Some(inside) => inside.replace("\\\"", "\""),
        None => prompt.to_owned(),
    }
}
