//! Codex's rollouts.
//!
//! Much is written twice: as the model saw it (`response_item`) and as the person did (`event_msg`).
//! A call's events are named after the call, so the second telling is recognised.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::outcome::exit_code;
use super::tools::Call;
use super::{Outcome, Reader, joined, stream, string, talk, texts};

const RUNNING: usize = 32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// Whether messages come as events too. Those are the clean ones, but old versions have none.
    pub has_events: bool,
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
    /// The last call that asked after it.
    poll: String,
}

pub fn read(reader: &mut Reader, record: &Value) -> bool {
    let payload = &record["payload"];
    match string(record, "type") {
        "session_meta" | "turn_context" => reader.place.enter(string(payload, "cwd")),
        "event_msg" => event(reader, payload),
        "response_item" => return response_item(reader, payload),
        "compacted" => reader.say("compaction", talk::summary(string(payload, "message")), ""),
        "token_usage_record" | "world_state" => {}
        // The first versions wrote items bare, after a header.
        "" => return record["record_type"].is_string() || record["id"].is_string(),
        _ => return response_item(reader, record),
    }
    true
}

fn event(reader: &mut Reader, payload: &Value) {
    let item = if payload["type"] == "item_completed" { &payload["item"] } else { payload };
    let id = item["call_id"].as_str().unwrap_or(string(item, "id"));
    let content = item.get("message").unwrap_or(&item["content"]);
    match string(item, "type") {
        "user_message" | "UserMessage" => {
            reader.codex.has_events = true;
            reader.codex.held = None;
            reader.say("user", talk::prompt(texts(content)), "");
        }
        "agent_message" | "AgentMessage" => {
            release_prompt(reader);
            reader.codex.has_events = true;
            reader.say("assistant", talk::reply(&joined(content)), "");
        }
        "token_count" => {
            let info = &item["info"];
            let tokens = info["last_token_usage"]["total_tokens"].as_i64().unwrap_or(0);
            reader.usage(tokens, info["model_context_window"].as_u64());
        }
        "exec_command_end" | "CommandExecution" => {
            let call = reader.take_call(id).unwrap_or_else(|| Call::new("shell", item, &reader.place));
            let failed = item["exit_code"].as_i64().map(|code| code != 0);
            if item["status"] != "declined" {
                reader.finish(id, call, &Outcome::new(failed, string(item, "aggregated_output")));
            }
        }
        "patch_apply_end" | "FileChange" => {
            let call =
                reader.take_call(id).unwrap_or_else(|| Call::of_changes(&item["changes"], &reader.place));
            let failed =
                item["success"] == false || item["status"] == "failed" || item["status"] == "declined";
            reader.finish(id, call, &Outcome::new(Some(failed), string(item, "stderr")));
        }
        _ => {}
    }
}

fn response_item(reader: &mut Reader, item: &Value) -> bool {
    let id = string(item, "call_id");
    match string(item, "type") {
        "message" if reader.codex.has_events => {}
        "message" if item["role"] == "user" => {
            let prompt = talk::prompt(texts(&item["content"]));
            if !prompt.is_empty() {
                release_prompt(reader);
                reader.codex.held = Some(prompt);
            }
        }
        "message" if item["role"] == "assistant" => {
            release_prompt(reader);
            say_numbered(reader, "assistant", talk::reply(&joined(&item["content"])));
        }
        "function_call" | "custom_tool_call" | "local_shell_call" => {
            release_prompt(reader);
            let arguments = stream::parse(string(item, "arguments").as_bytes()).ok();
            let input = arguments.as_ref().or(item.get("input")).unwrap_or(&item["action"]);
            if item["name"] == "write_stdin" {
                let asked = input["session_id"].to_string();
                let polled = reader.codex.running.iter_mut().filter(|process| process.id == asked);
                polled.for_each(|process| process.poll = id.to_owned());
            } else {
                reader.begin(id, item["name"].as_str().unwrap_or("shell"), input);
            }
        }
        "function_call_output" | "custom_tool_call_output" => output(reader, id, &item["output"]),
        kind => {
            return matches!(kind, "message" | "reasoning" | "ghost_snapshot" | "compaction")
                || kind.ends_with("_call")
                || kind.ends_with("_output");
        }
    }
    true
}

fn output(reader: &mut Reader, id: &str, output: &Value) {
    let text = joined(output.get("content").unwrap_or(output));
    let polled = reader.codex.running.iter().position(|process| process.poll == id);
    let id = polled.map_or_else(|| id.to_owned(), |place| reader.codex.running[place].call.clone());
    let process = text.lines().take(4).find_map(|line| line.strip_prefix("Process running with session ID "));
    if let (Some(process), None) = (process, polled) {
        if reader.codex.running.len() == RUNNING {
            reader.codex.running.remove(0);
        }
        reader.codex.running.push(Process { id: process.trim().to_owned(), call: id, poll: String::new() });
        return;
    }
    // Older versions wrap the output in JSON.
    let wrapped = stream::parse(text.as_bytes()).ok().filter(|value| value["metadata"].is_object());
    let (code, text) = match &wrapped {
        Some(value) => (value["metadata"]["exit_code"].as_i64(), string(value, "output")),
        None => (exit_code(&text), &*text),
    };
    if (polled.is_none() || code.is_some())
        && let Some(call) = reader.take_call(&id)
    {
        reader.finish(&id, call, &Outcome::new(code.map(|code| code != 0), text));
    }
}

fn release_prompt(reader: &mut Reader) {
    if let Some(prompt) = reader.codex.held.take() {
        say_numbered(reader, "user", prompt);
    }
}

fn say_numbered(reader: &mut Reader, kind: &str, text: String) {
    reader.codex.messages += 1;
    reader.say(kind, text, &reader.codex.messages.to_string());
}
