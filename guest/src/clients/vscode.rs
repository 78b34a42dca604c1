//! The adapter for VS Code's own agent. It runs the hooks of Copilot CLI and writes a transcript of
//! the same form, but has other tools, and reads answers in Claude Code's form. The transcript has
//! no results of tools, so the hooks are the better witness.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::copilot::Copilot;
use crate::clients::HookEvent;
use crate::clients::client::{Client, Compaction, Profile};
use crate::clients::outcome::Outcome;
use crate::clients::talk::Dialect;
use crate::clients::tools::Tool;
use crate::clients::transcript::Transcript;
use crate::clients::values::{rename, string};
use crate::memory::session::TokenUsage;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct VsCode;

static PROFILE: Profile = Profile {
    name: "vscode",
    events: &[
        ("SessionStart", HookEvent::Start),
        ("UserPromptSubmit", HookEvent::Prompt),
        ("PreToolUse", HookEvent::BeforeTool),
        ("PostToolUse", HookEvent::Tool),
        ("Stop", HookEvent::Stop),
        ("SubagentStart", HookEvent::SubagentStart),
        ("SubagentStop", HookEvent::SubagentStop),
        ("PreCompact", HookEvent::BeforeCompaction),
    ],
    silence: "",
    go_on: None,
    notice_key: Some("systemMessage"),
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
        unfinished: &[
            "inBackground",
            "Note: Command timed out",
            "Note: This terminal execution was moved to the background",
        ],
        before_summary: None,
    },
};

impl Client for VsCode {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    /// A subagent's payloads may name no transcript.
    fn has_sent(&self, payload: &Value) -> bool {
        let folder = string(payload, "transcript_path")
            .rsplit(['/', '\\'])
            .nth(1);
        let names_own_subagent = payload["hook_event_name"] == "SubagentStart"
            && payload["agent_type"].is_string()
            && payload["transcript_path"].is_null();
        payload["timestamp"].is_string()
            && (folder == Some("transcripts")
                || names_own_subagent
                || payload["hookEventName"].is_string()
                || string(payload, "tool_use_id").contains("__vscode-"))
    }

    fn hides_orders(&self) -> bool {
        true
    }

    fn translate(&self, payload: &mut Value) {
        rename(payload, "hookEventName", "hook_event_name");
        rename(payload, "sessionId", "session_id");
        let input = &payload["tool_input"];
        if input["isBackground"] == true || input["mode"] == "async" {
            let output = payload["tool_response"].take();
            payload["tool_response"] = json!({"output": output, "inBackground": true});
        }
    }

    fn recognises(&self, record: &Value) -> bool {
        record["type"] == "session.start" && record["data"]["vscodeVersion"].is_string()
    }

    fn session(&self, records: &[Value]) -> Option<String> {
        Copilot.session(records)
    }

    fn usage(&self, _: &Value) -> Option<TokenUsage> {
        None
    }

    fn tool(&self, name: &str) -> Tool {
        match name {
            "run_in_terminal" => Tool::Shell,
            "create_file" => Tool::Write,
            "replace_string_in_file"
            | "multi_replace_string_in_file"
            | "insert_edit_into_file"
            | "edit_notebook_file"
            | "editFiles" => Tool::Edit,
            "apply_patch" => Tool::Patch,
            "manage_todo_list" => Tool::Plan,
            "await_terminal"
            | "get_terminal_output"
            | "kill_terminal"
            | "send_to_terminal"
            | "switch_agent"
            | "tool_search"
            | "vscode_askQuestions" => Tool::Plumbing,
            _ => Tool::Other,
        }
    }

    /// A command that fails is a tool call that succeeded, and only its last line tells.
    fn has_failed(&self, outcome: &Outcome) -> Option<bool> {
        let last = outcome.output.trim_end().lines().next_back()?;
        let code = last.strip_prefix("Command exited with code ");
        Some(code.is_some_and(|code| code != "0"))
    }

    fn read(&mut self, transcript: &mut Transcript, record: &Value) -> bool {
        let data = &record["data"];
        let id = string(data, "toolCallId");
        match string(record, "type") {
            "tool.execution_start" => {
                let name = string(data, "toolName");
                transcript.begin(id, self.tool(name), name, &data["arguments"]);
            }
            "tool.execution_complete" => {
                if let Some(call) = transcript.take_call(id).filter(|_| data["success"] == true) {
                    transcript.finish(id, call, &Outcome::new(None, ""), &PROFILE.dialect);
                }
            }
            _ => return Copilot.read(transcript, record),
        }
        true
    }
}
