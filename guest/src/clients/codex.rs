//! The adapter for Codex.
//!
//! In a rollout much is written twice: as the model saw it (`response_item`) and as the person did
//! (`event_msg`). A call's events are named after the call, so the second telling is recognised.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::outcome::exit_code;
use super::talk;
use super::tools::Call;
use crate::base::json;
use crate::clients::HookEvent;
use crate::clients::client::{Client, Compaction, Profile};
use crate::clients::outcome::Outcome;
use crate::clients::talk::Dialect;
use crate::clients::tools::Tool;
use crate::clients::transcript::Transcript;
use crate::clients::values::{joined, string, texts};
use crate::memory::event::EventKind;
use crate::memory::session::TokenUsage;

const RUNNING: usize = 32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Codex {
    /// Whether messages come as events too. Those are the clean ones, but old versions have none.
    has_events: bool,
    /// A prompt as the model saw it, kept until it is clear that no event repeats it.
    held: Option<String>,
    /// Commands that outlived their call.
    running: Vec<Process>,
    /// Counts the messages of a file without times.
    messages: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct Process {
    id: String,
    call: String,
    /// ID of the last call that polled the process.
    poll: String,
}

static PROFILE: Profile = Profile {
    name: "codex",
    events: &[
        ("SessionStart", HookEvent::Start),
        ("UserPromptSubmit", HookEvent::Prompt),
        ("PreToolUse", HookEvent::BeforeTool),
        ("PostToolUse", HookEvent::Tool),
        ("Stop", HookEvent::Stop),
        ("Interrupt", HookEvent::CutShort),
        ("SubagentStart", HookEvent::SubagentStart),
        ("SubagentStop", HookEvent::SubagentStop),
        ("PreCompact", HookEvent::BeforeCompaction),
        ("PostCompact", HookEvent::AfterCompaction),
        ("SessionEnd", HookEvent::End),
    ],
    silence: "",
    go_on: Some("block"),
    notice_key: Some("systemMessage"),
    compaction: Compaction::Reported,
    hands_over_summary: false,
    resumes_with_notes: true,
    transcribes_as_told: true,
    telling_keys: &["\"payload\""],
    dialect: Dialect {
        notices: &[
            "# AGENTS.md instructions",
            "Warning: apply_patch was requested",
            "You are performing a CONTEXT CHECKPOINT COMPACTION",
        ],
        trailers: &[],
        before_request: Some("## My request for Codex:"),
        before_attachments: None,
        refusals: &["aborted by"],
        unfinished: &["Process running with session ID"],
        before_summary: Some("Another language model"),
    },
};

impl Client for Codex {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    /// Codex installs Claude Code's plugins as they are, so it runs their hooks.
    fn has_sent(&self, payload: &Value) -> bool {
        match string(payload, "transcript_path")
            .rsplit(['/', '\\'])
            .next()
        {
            None | Some("") => payload["turn_id"].is_string(),
            Some(name) => name.starts_with("rollout-"),
        }
    }

    fn recognises(&self, record: &Value) -> bool {
        let has = |key: &str| record.get(key).is_some();
        (has("payload") && has("type"))
            || has("record_type")
            || (has("id") && has("timestamp") && has("instructions"))
    }

    fn session(&self, records: &[Value]) -> Option<String> {
        let id = records
            .iter()
            .find_map(|record| match string(record, "type") {
                "session_meta" => record["payload"]["id"].as_str(),
                "" => record["id"].as_str(),
                _ => None,
            });
        id.map(str::to_owned)
    }

    /// Every version that has hooks writes events.
    fn join_midway(&mut self) {
        self.has_events = true;
    }

    fn usage(&self, record: &Value) -> Option<TokenUsage> {
        if record["type"] == "compacted" {
            Some(TokenUsage::of(0))
        } else {
            token_count(&record["payload"])
        }
    }

    fn tool(&self, name: &str) -> Tool {
        match name {
            "Bash" | "shell" | "shell_command" | "exec_command" | "container.exec" => Tool::Shell,
            "apply_patch" => Tool::Patch,
            "update_plan" => Tool::Plan,
            "request_user_input" => Tool::Question,
            // `exec` runs a script, whose commands are told of one by one.
            "exec" | "close_agent" | "wait" | "wait_agent" | "write_stdin" => Tool::Plumbing,
            _ => Tool::Other,
        }
    }

    /// Not every payload has the exit code.
    fn has_failed(&self, outcome: &Outcome) -> Option<bool> {
        let code = outcome.data["exit_code"]
            .as_i64()
            .or(outcome.data["metadata"]["exit_code"].as_i64());
        code.map(|code| code != 0).or(outcome.failed)
    }

    fn read(&mut self, transcript: &mut Transcript, record: &Value) -> bool {
        let payload = &record["payload"];
        match string(record, "type") {
            "session_meta" | "turn_context" => {
                transcript.place.enter(string(payload, "cwd"));
                transcript.enter_branch(string(&payload["git"], "branch"));
                let subagent = &payload["source"]["subagent"];
                if !subagent.is_null() {
                    let named = [
                        &payload["parent_thread_id"],
                        &subagent["thread_spawn"]["parent_thread_id"],
                        &payload["forked_from_id"],
                    ];
                    transcript.parent = Some(
                        named
                            .into_iter()
                            .find_map(Value::as_str)
                            .unwrap_or("unknown")
                            .to_owned(),
                    );
                }
            }
            "event_msg" if payload["type"] == "thread_rolled_back" => {
                transcript.rewind(payload["num_turns"].as_u64().unwrap_or(0) as usize, "");
            }
            "event_msg" => self.event(transcript, payload),
            "response_item" => return self.response_item(transcript, payload),
            "compacted" => transcript.say(
                EventKind::Compaction,
                talk::summary(&PROFILE.dialect, string(payload, "message")),
                "",
            ),
            "dynamic_tools_updated"
            | "inter_agent_communication"
            | "inter_agent_communication_metadata"
            | "security_risk_score"
            | "token_usage_record"
            | "world_state" => {}
            // The first versions wrote items bare, after a header.
            "" => return record["record_type"].is_string() || record["id"].is_string(),
            _ => return self.response_item(transcript, record),
        }
        true
    }
}
impl Codex {
    fn event(&mut self, transcript: &mut Transcript, payload: &Value) {
        let item = if payload["type"] == "item_completed" {
            &payload["item"]
        } else {
            payload
        };
        let id = item["call_id"].as_str().unwrap_or(string(item, "id"));
        let content = item.get("message").unwrap_or(&item["content"]);
        match string(item, "type") {
            "user_message" | "UserMessage" => {
                self.has_events = true;
                self.held = None;
                transcript.say(
                    EventKind::User,
                    talk::prompt(&PROFILE.dialect, texts(content)),
                    "",
                );
            }
            "agent_message" | "AgentMessage" => {
                self.release_prompt(transcript);
                self.has_events = true;
                transcript.say(EventKind::Assistant, talk::reply(&joined(content)), "");
            }
            "token_count" => {
                transcript.usage(token_count(item));
            }
            "exec_command_end" | "CommandExecution" => {
                let call = transcript
                    .take_call(id)
                    .unwrap_or_else(|| Call::new(Tool::Shell, "shell", item, &transcript.place));
                let failed = item["exit_code"].as_i64().map(|code| code != 0);
                if item["status"] != "declined" {
                    transcript.finish(
                        id,
                        call,
                        &Outcome::new(failed, string(item, "aggregated_output")),
                        &PROFILE.dialect,
                    );
                }
            }
            "patch_apply_end" | "FileChange" => {
                let call = transcript
                    .take_call(id)
                    .unwrap_or_else(|| Call::of_changes(&item["changes"], &transcript.place));
                let failed = item["success"] == false
                    || item["status"] == "failed"
                    || item["status"] == "declined";
                transcript.finish(
                    id,
                    call,
                    &Outcome::new(Some(failed), string(item, "stderr")),
                    &PROFILE.dialect,
                );
            }
            _ => {}
        }
    }

    fn response_item(&mut self, transcript: &mut Transcript, item: &Value) -> bool {
        let id = string(item, "call_id");
        match string(item, "type") {
            "message" if self.has_events => {}
            "message" if item["role"] == "user" => {
                let prompt = talk::prompt(&PROFILE.dialect, texts(&item["content"]));
                if !prompt.is_empty() {
                    self.release_prompt(transcript);
                    self.held = Some(prompt);
                }
            }
            "message" if item["role"] == "assistant" => {
                self.release_prompt(transcript);
                self.say_numbered(
                    transcript,
                    EventKind::Assistant,
                    talk::reply(&joined(&item["content"])),
                );
            }
            "function_call" | "custom_tool_call" | "local_shell_call" => {
                self.release_prompt(transcript);
                let arguments = json::parse(string(item, "arguments")).ok();
                let input = arguments
                    .as_ref()
                    .or(item.get("input"))
                    .unwrap_or(&item["action"]);
                if item["name"] == "write_stdin" {
                    let asked = input["session_id"].to_string();
                    let polled = self
                        .running
                        .iter_mut()
                        .filter(|process| process.id == asked);
                    polled.for_each(|process| process.poll = id.to_owned());
                } else {
                    let name = item["name"].as_str().unwrap_or("shell");
                    transcript.begin(id, self.tool(name), name, input);
                }
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.output(transcript, id, &item["output"])
            }
            kind => {
                return matches!(
                    kind,
                    "message" | "reasoning" | "ghost_snapshot" | "compaction"
                ) || kind.ends_with("_call")
                    || kind.ends_with("_output");
            }
        }
        true
    }

    fn output(&mut self, transcript: &mut Transcript, id: &str, output: &Value) {
        let text = joined(output.get("content").unwrap_or(output));
        let polled = self.running.iter().position(|process| process.poll == id);
        let id = polled.map_or_else(|| id.to_owned(), |place| self.running[place].call.clone());
        let process = text
            .lines()
            .take(4)
            .find_map(|line| line.strip_prefix("Process running with session ID "));
        if let (Some(process), None) = (process, polled) {
            if self.running.len() == RUNNING {
                self.running.remove(0);
            }
            self.running.push(Process {
                id: process.trim().to_owned(),
                call: id,
                poll: String::new(),
            });
            return;
        }
        // Older versions wrap the output in JSON.
        let wrapped = json::parse(&text)
            .ok()
            .filter(|value| value["metadata"].is_object());
        let (code, text) = match &wrapped {
            Some(value) => (
                value["metadata"]["exit_code"].as_i64(),
                string(value, "output"),
            ),
            None => (exit_code(&text), &*text),
        };
        if (polled.is_none() || code.is_some())
            && let Some(call) = transcript.take_call(&id)
        {
            transcript.finish(
                &id,
                call,
                &Outcome::new(code.map(|code| code != 0), text),
                &PROFILE.dialect,
            );
        }
    }

    fn release_prompt(&mut self, transcript: &mut Transcript) {
        if let Some(prompt) = self.held.take() {
            self.say_numbered(transcript, EventKind::User, prompt);
        }
    }

    fn say_numbered(&mut self, transcript: &mut Transcript, kind: EventKind, text: String) {
        self.messages += 1;
        transcript.say(kind, text, &self.messages.to_string());
    }
}

fn token_count(event: &Value) -> Option<TokenUsage> {
    let info = &event["info"];
    let tokens = info["last_token_usage"]["total_tokens"]
        .as_i64()
        .filter(|&tokens| tokens > 0)?;
    Some(TokenUsage {
        tokens,
        window: info["model_context_window"].as_u64(),
    })
}
