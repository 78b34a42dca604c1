//! Claude Code's transcripts.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Outcome, Reader, joined, list, string, talk, texts};

/// Lines that hold nothing to remember.
const BOOKKEEPING: &str = "agent-color agent-name agent-setting ai-title atis-latch call-started cost-state \
    custom-title file-history-snapshot last-prompt mode permission-mode pr-link progress queue-operation \
    summary tag tools-used worktree-state";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// Whether the file is a subagent's own. Older versions mix subagents into their parent's file.
    is_subagent: Option<bool>,
}

pub fn read(reader: &mut Reader, record: &Value) -> bool {
    reader.place.enter(string(record, "cwd"));
    let kind = string(record, "type");
    let is_aside = matches!(kind, "user" | "assistant") && {
        let is_sidechain = record["isSidechain"] == true;
        !*reader.claude.is_subagent.get_or_insert(is_sidechain) && is_sidechain
    };
    match kind {
        "user" => user(reader, record, is_aside),
        "assistant" => assistant(reader, record, is_aside),
        "system" if record["subtype"] == "compact_boundary" => {
            reader.usage(record["compactMetadata"]["preTokens"].as_i64().unwrap_or(0), None);
        }
        // What a person typed while the agent was working.
        "attachment" if record["attachment"]["type"] == "queued_command" => {
            let queued = &record["attachment"];
            if matches!(string(queued, "commandMode"), "" | "prompt") {
                reader.say("user", talk::prompt(texts(&queued["prompt"])), string(record, "uuid"));
            }
        }
        "system" | "attachment" => {}
        _ => return kind.starts_with("api-request") || BOOKKEEPING.split(' ').any(|known| known == kind),
    }
    true
}

fn user(reader: &mut Reader, record: &Value, is_aside: bool) {
    let content = &record["message"]["content"];
    let uuid = string(record, "uuid");
    for block in list(content).iter().filter(|block| block["type"] == "tool_result") {
        let id = string(block, "tool_use_id");
        if let Some(call) = reader.take_call(id) {
            let failed = Some(block["is_error"] == true);
            let outcome =
                Outcome { failed, output: &joined(&block["content"]), data: &record["toolUseResult"] };
            reader.finish(id, call, &outcome);
        }
    }
    if is_aside || record["isMeta"] == true {
        return;
    }
    if record["isCompactSummary"] == true || texts(content).any(|text| text.starts_with(talk::CONTINUED)) {
        reader.say("compaction", talk::summary(&joined(content)), uuid);
    } else {
        reader.say("user", talk::prompt(texts(content)), uuid);
    }
}

fn assistant(reader: &mut Reader, record: &Value, is_aside: bool) {
    let message = &record["message"];
    // The client's own notices, such as an API error, pose as the model's.
    if !is_aside && message["model"] != "<synthetic>" && record["isApiErrorMessage"] != true {
        reader.say("assistant", talk::reply(&joined(&message["content"])), string(record, "uuid"));
        let parts =
            ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
        let counts = parts.iter().filter_map(|part| message["usage"][part].as_i64());
        reader.usage(counts.fold(0, i64::saturating_add), None);
    }
    for block in list(&message["content"]).iter().filter(|block| block["type"] == "tool_use") {
        reader.begin(string(block, "id"), string(block, "name"), &block["input"]);
    }
}
