//! The adapter for Cursor. Its transcript has no times, IDs or tool results, so the hooks are the
//! better witness.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::talk;
use super::tools::Call;
use crate::clients::HookEvent;
use crate::clients::client::{Client, Compaction, Profile};
use crate::clients::outcome::Outcome;
use crate::clients::talk::Dialect;
use crate::clients::tools::Tool;
use crate::clients::transcript::Transcript;
use crate::clients::values::{joined, list, rename, string, texts, unpack};
use crate::memory::event::EventKind;
use crate::memory::session::TokenUsage;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Cursor {
    /// Number of records so far, since nothing else tells two identical ones apart.
    records: u64,
}

static PROFILE: Profile = Profile {
    name: "cursor",
    events: &[
        ("sessionStart", HookEvent::Start),
        ("beforeSubmitPrompt", HookEvent::Prompt),
        ("preToolUse", HookEvent::BeforeTool),
        ("postToolUse", HookEvent::Tool),
        ("postToolUseFailure", HookEvent::Tool),
        ("afterAgentResponse", HookEvent::Stop),
        ("stop", HookEvent::Stop),
        ("subagentStop", HookEvent::SubagentStop),
        ("preCompact", HookEvent::BeforeCompaction),
        ("sessionEnd", HookEvent::End),
    ],
    silence: "",
    go_on: None,
    notice_key: None,
    compaction: Compaction::Announced,
    hands_over_summary: false,
    resumes_with_notes: false,
    transcribes_as_told: false,
    telling_keys: &[],
    dialect: Dialect {
        notices: &[],
        trailers: &[],
        before_request: None,
        before_attachments: None,
        refusals: &[],
        unfinished: &[],
        before_summary: None,
    },
};

impl Client for Cursor {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn has_sent(&self, payload: &Value) -> bool {
        payload["cursor_version"].is_string() || payload["conversation_id"].is_string()
    }

    fn translate(&self, payload: &mut Value) {
        for (own, common) in [
            ("conversation_id", "session_id"),
            ("generation_id", "turn_id"),
            ("text", "last_assistant_message"),
            ("summary", "last_assistant_message"),
            ("subagent_id", "agent_id"),
            ("subagent_type", "agent_type"),
            ("tool_output", "tool_response"),
            ("error_message", "error"),
        ] {
            rename(payload, own, common);
        }
        if payload["parent_conversation_id"].is_string() {
            payload["session_id"] = payload["parent_conversation_id"].take();
        }
        if string(payload, "cwd").is_empty() {
            payload["cwd"] = payload["workspace_roots"][0].clone();
        }
        if payload["failure_type"] == "permission_denied" {
            payload["is_interrupt"] = true.into();
        }
        unpack(&mut payload["tool_input"]);
        unpack(&mut payload["tool_response"]);
        payload["context_window"] = json!({"context_window_size": payload["context_window_size"]});
    }

    fn recognises(&self, record: &Value) -> bool {
        record["type"].is_null()
            && record["role"].is_string()
            && !record["message"]["content"].is_null()
    }

    /// Only the file's name tells.
    fn session(&self, _: &[Value]) -> Option<String> {
        None
    }

    fn usage(&self, _: &Value) -> Option<TokenUsage> {
        None
    }

    fn tool(&self, name: &str) -> Tool {
        match name {
            "Shell" => Tool::Shell,
            "Write" => Tool::Write,
            "StrReplace" | "Edit" => Tool::Edit,
            "Delete" => Tool::Delete,
            "ApplyPatch" => Tool::Patch,
            "TodoWrite" => Tool::Plan,
            // Cursor names an MCP server's tools without the server.
            "MCP:remember" | "MCP:recall" | "MCP:forget" | "MCP:learn" | "Await" | "AwaitShell"
            | "SwitchMode" => Tool::Plumbing,
            _ => Tool::Other,
        }
    }

    /// A command with no exit code has not finished.
    fn has_failed(&self, outcome: &Outcome) -> Option<bool> {
        outcome.data["exitCode"].as_i64().map(|code| code != 0)
    }

    fn denial(&self, reason: &str) -> Value {
        json!({"permission": "deny", "user_message": reason, "agent_message": reason})
    }

    fn output(&self, event: &str, context: &str) -> Value {
        let mut output = json!({"additional_context": context});
        if event == "beforeSubmitPrompt" {
            output["continue"] = true.into();
        }
        output
    }

    fn read(&mut self, transcript: &mut Transcript, record: &Value) -> bool {
        self.records += 1;
        let origin = self.records.to_string();
        let content = &record["message"]["content"];
        match string(record, "role") {
            "user" => {
                let whole = joined(content);
                let prompt = match whole.rsplit_once("<user_query>") {
                    Some((_, rest)) => {
                        talk::prompt(&PROFILE.dialect, rest.split("</user_query>").take(1))
                    }
                    None => talk::prompt(&PROFILE.dialect, texts(content)),
                };
                transcript.say(EventKind::User, prompt, &origin);
            }
            "assistant" => {
                // `[REDACTED]` stands where the model's thinking was left out.
                let reply = talk::reply(joined(content).trim_end().trim_end_matches("[REDACTED]"));
                transcript.say(EventKind::Assistant, reply, &origin);
                let blocks = list(content).iter().enumerate();
                for (place, block) in blocks.filter(|(_, block)| block["type"] == "tool_use") {
                    let name = string(block, "name");
                    let call = Call::new(self.tool(name), name, &block["input"], &transcript.place);
                    let id = format!("{origin} {place}");
                    transcript.finish(&id, call, &Outcome::new(None, ""), &PROFILE.dialect);
                }
            }
            _ => return record["type"] == "turn_ended",
        }
        true
    }
}
