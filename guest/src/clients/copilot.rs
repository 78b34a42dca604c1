//! The adapter for GitHub Copilot CLI. Hooks whose events are spelt as Claude Code spells them get
//! payloads much like its own, with its names for the tools.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::talk;
use crate::clients::HookEvent;
use crate::clients::client::{Client, Compaction, Profile};
use crate::clients::outcome::Outcome;
use crate::clients::talk::Dialect;
use crate::clients::tools::Tool;
use crate::clients::transcript::Transcript;
use crate::clients::values::{rename, string, unpack};
use crate::memory::event::EventKind;
use crate::memory::session::TokenUsage;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Copilot;

static PROFILE: Profile = Profile {
    name: "copilot",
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
        ("SessionEnd", HookEvent::End),
    ],
    silence: "",
    go_on: None,
    notice_key: None,
    compaction: Compaction::Transcribed,
    hands_over_summary: false,
    resumes_with_notes: false,
    transcribes_as_told: true,
    telling_keys: &[],
    dialect: Dialect {
        notices: &["<skill-context "],
        trailers: &[],
        before_request: None,
        before_attachments: None,
        refusals: &["The user rejected this tool call"],
        unfinished: &["<command "],
        before_summary: None,
    },
};

impl Client for Copilot {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn has_sent(&self, payload: &Value) -> bool {
        let has = |key: &str| payload.get(key).is_some();
        let transcript = payload["transcript_path"].as_str();
        has("tool_result")
            || has("sessionId")
            || (has("timestamp") && transcript.is_none_or(|path| path.ends_with("events.jsonl")))
    }

    /// A prompt of VS Code's that names no transcript cannot be told from one of Copilot CLI's.
    fn hides_orders(&self) -> bool {
        true
    }

    fn translate(&self, payload: &mut Value) {
        // This one event comes in the client's own spelling, however the hook spells it.
        if payload["hook_event_name"].is_null() && payload["agentName"].is_string() {
            payload["hook_event_name"] = "SubagentStart".into();
            rename(payload, "sessionId", "session_id");
            rename(payload, "agentName", "agent_type");
        }
        rename(payload, "agent_name", "agent_type");
        // A subagent's own calls name it as the session. Its `Stop` is followed by `SubagentStop`.
        if payload["parent_agent_id"].is_string() && payload["session_id"] == payload["agent_id"] {
            payload["session_id"] = payload["parent_agent_id"].clone();
            if payload["hook_event_name"] == "Stop" {
                payload["hook_event_name"] = "".into();
            }
        }
        if let Some(planning) = string(payload, "prompt").strip_prefix("[[PLAN]]") {
            let request = planning.split_once("\nMy request: ");
            payload["prompt"] = request.map_or(planning, |(_, request)| request).into();
        }
        unpack(&mut payload["tool_input"]);
        payload["tool_name"] =
            common_name(string(payload, "tool_name"), &payload["tool_input"]).into();
        let result = payload["tool_result"].take();
        let key = match string(&result, "result_type") {
            "" | "success" => "tool_response",
            _ => "error",
        };
        if !result.is_null() {
            payload[key] = result["text_result_for_llm"].clone();
        }
    }

    fn recognises(&self, record: &Value) -> bool {
        string(record, "type").contains('.') && record["data"].is_object()
    }

    fn session(&self, records: &[Value]) -> Option<String> {
        let start = records
            .iter()
            .find(|record| record["type"] == "session.start")?;
        start["data"]["sessionId"].as_str().map(str::to_owned)
    }

    /// It writes some 100 ms late, and a turn's last reply is nowhere else.
    fn writes_late(&self, payload: &Value) -> bool {
        payload["hook_event_name"] == "Stop" && payload["timestamp"].is_string()
    }

    /// Both times are in UTC and of one form, so they compare as text.
    fn has_caught_up(&self, payload: &Value, last: &Value) -> bool {
        last["timestamp"].as_str() >= payload["timestamp"].as_str()
    }

    fn progress(&self, notice: &str) -> Option<Value> {
        Some(json!({"type": "progress", "message": notice}))
    }

    fn usage(&self, record: &Value) -> Option<TokenUsage> {
        let counts = &record["data"]["usage"];
        match string(record, "type") {
            _ if is_aside(record) => None,
            "session.compaction_complete" => Some(TokenUsage::of(0)),
            "session.usage_record" => {
                let output = counts["outputTokens"].as_i64().unwrap_or_default();
                let input = counts["inputTokens"].as_i64()?;
                Some(TokenUsage::of(input.saturating_add(output)))
            }
            _ => None,
        }
    }

    fn tool(&self, name: &str) -> Tool {
        match name {
            "Bash" => Tool::Shell,
            "Write" => Tool::Write,
            "Edit" => Tool::Edit,
            "apply_patch" => Tool::Patch,
            "AskUserQuestion" => Tool::Question,
            "TodoWrite" | "report_intent" | "sql" | "list_agents" | "read_agent" | "list_bash"
            | "read_bash" | "stop_bash" | "write_bash" | "list_powershell" | "read_powershell"
            | "stop_powershell" | "write_powershell" => Tool::Plumbing,
            _ => Tool::Other,
        }
    }

    /// A command that fails is a tool call that succeeded, and only its last line tells.
    fn has_failed(&self, outcome: &Outcome) -> Option<bool> {
        let code = || {
            let last = outcome.output.lines().next_back()?.strip_prefix('<')?;
            let (_, code) = last.strip_suffix('>')?.rsplit_once("with exit code ")?;
            code.parse::<i64>().ok()
        };
        Some(code().is_some_and(|code| code != 0))
    }

    fn denial(&self, reason: &str) -> Value {
        json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
    }

    fn output(&self, _event: &str, context: &str) -> Value {
        json!({"additionalContext": context})
    }

    fn read(&mut self, transcript: &mut Transcript, record: &Value) -> bool {
        let data = &record["data"];
        let id = string(record, "id");
        match string(record, "type") {
            "session.start" | "session.resume" | "session.context_changed" => {
                let context = data.get("context").unwrap_or(data);
                transcript.place.enter(string(context, "cwd"));
                transcript.enter_branch(string(context, "branch"));
            }
            "tool.execution_start" => {
                let name = common_name(string(data, "toolName"), &data["arguments"]);
                let call = string(data, "toolCallId");
                transcript.begin(call, self.tool(name), name, &data["arguments"]);
            }
            "tool.execution_complete" => self.finish(transcript, data),
            _ if is_aside(record) => {}
            "user.message" => {
                let is_relayed = !matches!(string(data, "source"), "" | "user")
                    || data["isAutopilotContinuation"] == true;
                let prompt = talk::prompt(&PROFILE.dialect, [string(data, "content")]);
                transcript.relay(EventKind::User, prompt, id, is_relayed);
            }
            "assistant.message" => {
                let reply = talk::reply(string(data, "content"));
                transcript.say(EventKind::Assistant, reply, id);
            }
            "session.title_changed" => {
                let title = talk::stored(string(data, "title"));
                transcript.say(EventKind::Title, title, "title");
            }
            "session.compaction_complete" if data["success"] == true => {
                let summary = talk::summary(&PROFILE.dialect, string(data, "summaryContent"));
                transcript.say(EventKind::Compaction, summary, id);
            }
            _ => transcript.usage(self.usage(record)),
        }
        record["type"].is_string() && data.is_object()
    }
}

impl Copilot {
    fn finish(&self, transcript: &mut Transcript, data: &Value) {
        let id = string(data, "toolCallId");
        let Some(call) = transcript.take_call(id) else {
            return;
        };
        let content = string(&data["result"], "content");
        // What hooks added follows the tool's own words.
        let added = content
            .split_once("\" succeeded. Additional guidance from ")
            .and_then(|(before, _)| before.rsplit_once("\n\nTool \""));
        let outcome = if data["success"] == false {
            Outcome::new(Some(true), string(&data["error"], "message"))
        } else {
            let output = added.map_or(content, |(own, _)| own);
            Outcome::new(self.has_failed(&Outcome::new(None, output)), output)
        };
        transcript.finish(id, call, &outcome, &PROFILE.dialect);
    }
}

/// Returns whether a record is a subagent's, which is written into its parent's file.
fn is_aside(record: &Value) -> bool {
    record["agentId"].is_string() || record["data"]["parentToolCallId"].is_string()
}

/// Maps a tool's name to the one that hooks use, so that the transcript's record of the same call
/// is recognised.
fn common_name<'n>(name: &'n str, input: &Value) -> &'n str {
    let patch = [input, &input["input"], &input["patch"]];
    let patch = patch.into_iter().find_map(Value::as_str);
    match name {
        _ if patch.is_some_and(|patch| patch.starts_with("*** Begin Patch")) => "apply_patch",
        "bash" | "powershell" => "Bash",
        "create" => "Write",
        "edit" => "Edit",
        "view" => "Read",
        "grep" | "rg" => "Grep",
        "glob" => "Glob",
        "task" | "Task" => "Agent",
        "web_fetch" => "WebFetch",
        "web_search" => "WebSearch",
        "ask_user" => "AskUserQuestion",
        "update_todo" => "TodoWrite",
        _ => name,
    }
}
