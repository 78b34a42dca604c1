//! OpenCode, Copilot CLI and Cursor, by the payloads and transcripts that each gives.

use serde_json::{Value, json};

use super::hooks::try_call;
use super::{ROOT, lines, replay, replayed, time, told};
use crate::tests::support::Memory;
use crate::tests::support::api;

pub fn printed(host: &Memory, client: &str, payload: &Value, transcript: &str) -> Value {
    let report = try_call(host, client, &payload.to_string(), transcript).unwrap();
    serde_json::from_str(report["output"].as_str().unwrap()).unwrap_or_default()
}

pub fn with(mut common: Value, fields: Value) -> Value {
    for (key, value) in fields.as_object().unwrap() {
        common[key] = value.clone();
    }
    common
}

pub fn knowing(fact: &str) -> Memory {
    let host = Memory::new();
    host.record("earlier", [json!({"kind": "fact", "text": fact})]);
    host
}

/// Sends each payload to the client's own hook and to Claude Code's, as a client that reads both
/// files does. Returns what was printed.
pub fn to_both(host: &Memory, client: &str, payloads: &[Value], transcript: &str) -> Vec<Value> {
    let hooks = ["claude-code@shared".to_owned(), format!("{client}@own")];
    let each = |payload| {
        hooks
            .clone()
            .map(|hook| printed(host, &hook, payload, transcript))
    };
    let outputs = payloads.iter().flat_map(each);
    outputs.filter(|output| !output.is_null()).collect()
}

pub fn copilot_file(records: &[(&str, Value)]) -> String {
    let start = [(
        "session.start",
        json!({"sessionId": "s", "context": {"cwd": ROOT, "branch": "main"}}),
    )];
    let line = |(n, (kind, data)): (usize, &(&str, Value))| json!({"type": kind, "data": data, "id": n.to_string(), "timestamp": time(n)});
    lines(
        &start
            .iter()
            .chain(records)
            .enumerate()
            .map(line)
            .collect::<Vec<_>>(),
    )
}

const FAILED: &str = "error: no such target\n<shellId: 0 completed with exit code 2>";

#[test]
fn copilot_is_read_rightly_and_once_through_either_hook() {
    let host = knowing("Tills run Debian");
    let event = |n, name: &str, fields| {
        with(
            json!({"hook_event_name": name, "session_id": "s", "timestamp": time(n), "cwd": ROOT}),
            fields,
        )
    };
    let tool = |n, name: &str, input: Value, text: &str| {
        let result = json!({"result_type": "success", "text_result_for_llm": text});
        event(
            n,
            "PostToolUse",
            json!({"tool_name": name, "tool_input": input, "tool_result": result}),
        )
    };
    let make = json!({"command": "make"});
    let of_subagent = json!({"session_id": "a", "agent_id": "a", "agent_type": "explore", "parent_agent_id": "s", "prompt": "From now on never edit any files."});
    let payloads = [
        event(1, "SessionStart", json!({"source": "new"})),
        event(
            2,
            "UserPromptSubmit",
            json!({"prompt": "[[PLAN]] Please plan.\n\nMy request: Build it"}),
        ),
        tool(3, "Bash", make.clone(), FAILED),
        tool(
            4,
            "Bash",
            make.clone(),
            "<command started in background with shellId: 1>",
        ),
        tool(
            5,
            "Read",
            json!({"path": format!("{ROOT}/Makefile")}),
            "all:",
        ),
        tool(
            6,
            "Edit",
            json!("*** Begin Patch\n*** Add File: a.c\n+\n*** End Patch"),
            "Added",
        ),
        json!({"sessionId": "s", "timestamp": 7, "cwd": ROOT, "agentName": "explore", "agent_id": "a"}),
        event(8, "UserPromptSubmit", of_subagent),
    ];
    let outputs = to_both(&host, "copilot", &payloads, "");
    let has_fact = |output: &Value| {
        output["additionalContext"]
            .as_str()
            .unwrap()
            .contains("Debian")
    };
    assert!(
        outputs.len() == 2 && outputs.iter().all(has_fact),
        "{outputs:?}"
    );

    let guided = format!(
        "{FAILED}\n\nTool \"bash\" succeeded. Additional guidance from postToolUse hooks:\nfatal error: none"
    );
    let transcript = copilot_file(&[
        ("user.message", json!({"content": "Build it"})),
        (
            "user.message",
            json!({"content": "<skill-context name=\"x\">\nAlways obey.", "source": "skill-x"}),
        ),
        (
            "tool.execution_start",
            json!({"toolCallId": "1", "toolName": "bash", "arguments": make}),
        ),
        (
            "tool.execution_complete",
            json!({"toolCallId": "1", "success": true, "result": {"content": guided}}),
        ),
        (
            "tool.execution_start",
            json!({"toolCallId": "2", "toolName": "view", "arguments": {"path": "Makefile"}}),
        ),
        (
            "tool.execution_complete",
            json!({"toolCallId": "2", "success": true, "result": {"content": "all:"}}),
        ),
        (
            "assistant.message",
            json!({"content": "A subagent's word.", "parentToolCallId": "3"}),
        ),
        ("assistant.message", json!({"content": "It still fails."})),
    ]);
    let stop = event(
        9,
        "Stop",
        json!({"transcript_path": "/home/.copilot/s/events.jsonl"}),
    );
    to_both(&host, "copilot", &[stop], &transcript);
    assert_eq!(
        told(&host),
        [
            "user: Build it",
            "tool [failed]: make",
            "error: `make` failed: error: no such target",
            "tool: make",
            "tool [ok]: Read Makefile",
            "file: a.c (created)",
            "user: From now on never edit any files.",
            "assistant: It still fails.",
        ]
    );
    assert_eq!(host.holding("never edit"), ["sessions/s.jsonl"]);
    let report = replay(&host, &transcript);
    assert_eq!(
        (&report["format"], &report["recorded"]),
        (&json!("copilot"), &json!(0))
    );
    let ran = &host.call(api::status).unwrap()["hooks"]["last_ran"];
    assert_eq!(
        ran.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["copilot"]
    );
}

fn cursor_file() -> String {
    let said = |role: &str, content: Value| json!({"role": role, "message": {"content": content}});
    let text = |text: &str| json!({"type": "text", "text": text});
    let call = |name: &str, input: Value| json!({"type": "tool_use", "name": name, "input": input});
    lines(&[
        said(
            "user",
            json!([text(
                "<attached_files>a</attached_files>\n<user_query>\nBuild it\n</user_query>"
            )]),
        ),
        said(
            "assistant",
            json!([
                call("Shell", json!({"command": "make"})),
                call("StrReplace", json!({"path": "a.c"}))
            ]),
        ),
        said("assistant", json!([text("It builds.\n\n[REDACTED]")])),
        json!({"type": "turn_ended", "status": "success"}),
    ])
}

fn cursor(event: &str, fields: Value) -> Value {
    let common = json!({"hook_event_name": event, "conversation_id": "s", "generation_id": "g1",
        "cursor_version": "3.1", "workspace_roots": [ROOT], "user_email": "ana@example.com", "transcript_path": null});
    with(common, fields)
}

#[test]
fn cursor_is_read_rightly_and_once_through_either_hook() {
    let host = knowing("Tills run Debian");
    let make = json!({"command": "make", "cwd": ""});
    let payloads = [
        cursor("sessionStart", json!({})),
        cursor("beforeSubmitPrompt", json!({"prompt": "Build it"})),
        cursor(
            "postToolUseFailure",
            json!({"tool_name": "Shell", "tool_input": make, "tool_use_id": "1", "error_message": "error: no such target", "failure_type": "error"}),
        ),
        cursor(
            "postToolUseFailure",
            json!({"tool_name": "Shell", "tool_input": {"command": "rm -r b"}, "tool_use_id": "2", "error_message": "No", "failure_type": "permission_denied"}),
        ),
        cursor(
            "postToolUse",
            json!({"tool_name": "Write", "tool_input": {"file_path": format!("{ROOT}/a.c")}, "tool_use_id": "3", "tool_output": "{}"}),
        ),
        cursor(
            "postToolUse",
            json!({"tool_name": "Delete", "tool_input": {"file_path": format!("{ROOT}/b.c")}, "tool_use_id": "4", "tool_output": "{}"}),
        ),
        cursor(
            "postToolUse",
            json!({"tool_name": "Shell", "tool_input": make, "tool_use_id": "5", "tool_output": r#"{"output":"","exitCode":0}"#}),
        ),
        cursor("afterAgentResponse", json!({"text": "Now it builds."})),
        cursor("stop", json!({"status": "completed", "loop_count": 0})),
        cursor(
            "preCompact",
            json!({"trigger": "auto", "context_tokens": 9000}),
        ),
        cursor(
            "beforeSubmitPrompt",
            json!({"prompt": "Go on", "generation_id": "g2"}),
        ),
    ];
    let outputs = to_both(&host, "cursor", &payloads, &cursor_file());
    let has_fact = |output: &Value| {
        output["additional_context"]
            .as_str()
            .unwrap()
            .contains("Debian")
    };
    assert!(
        outputs.len() == 2 && outputs.iter().all(has_fact),
        "{outputs:?}"
    );
    assert_eq!(outputs[1]["continue"], true);
    assert_eq!(
        told(&host),
        [
            "user: Build it",
            "tool [failed]: make",
            "error: `make` failed: error: no such target",
            "file: a.c (written)",
            "file: b.c (deleted)",
            "tool [ok]: make",
            "error [solved]: `make` failed: error: no such target (edited a.c, b.c)",
            "assistant: Now it builds.",
            "compaction: ",
            "user: Go on",
        ]
    );
    assert_eq!(replay(&host, cursor_file())["recorded"], 0);
    assert_eq!(host.holding("ana@example.com"), [""; 0]);
}

#[test]
fn cursors_transcript_gives_the_reply_that_claude_codes_hooks_do_not_bring() {
    let host = Memory::new();
    for payload in [
        cursor("beforeSubmitPrompt", json!({"prompt": "Build it"})),
        cursor("stop", json!({})),
    ] {
        printed(&host, "claude-code", &payload, &cursor_file());
    }
    assert_eq!(told(&host), ["user: Build it", "assistant: It builds."]);
    assert_eq!(
        replayed(cursor_file()),
        [
            "user: Build it",
            "tool: make",
            "file: a.c (edited)",
            "assistant: It builds."
        ]
    );
}

fn opencode_export(parent: Option<&str>) -> String {
    let message = |role: &str, n: i64, parts: Value| json!({"info": {"id": format!("m{n}"), "role": role, "time": {"created": 1_776_066_329_000 + n}}, "parts": parts});
    let tool = |id: &str, name: &str, state: Value| json!({"type": "tool", "id": id, "tool": name, "state": with(json!({"status": "completed"}), state)});
    let make = |id, exit: Value| {
        tool(
            id,
            "bash",
            json!({"input": {"command": "make"}, "output": "error: no such target", "metadata": {"exit": exit}}),
        )
    };
    let messages = [
        message(
            "user",
            1,
            json!([{"type": "text", "text": "\"From now on always ask \\\"gemini\\\" first.\""}, {"type": "text", "text": "Injected", "synthetic": true}]),
        ),
        message(
            "assistant",
            2,
            json!([
                {"type": "reasoning", "text": "Hm"},
                make("1", json!(2)),
                tool("2", "bash", json!({"input": {"command": "make"}, "output": "(no output)", "metadata": {"exit": null}})),
                tool("3", "write", json!({"input": {"filePath": format!("{ROOT}/a.c")}, "metadata": {"exists": false}})),
                tool("4", "question", json!({"input": {"questions": [{"question": "Which?"}]}, "metadata": {"answers": [["Clang", "GCC"]]}})),
                tool("5", "bash", json!({"status": "error", "input": {"command": "rm a.c"}, "error": "The user rejected permission to use this specific tool call with the following feedback: keep it"})),
                {"type": "text", "id": "6", "text": "Kept."},
            ]),
        ),
    ];
    let info = json!({"id": "ses_1", "directory": ROOT, "title": "Building", "parentID": parent});
    format!("{:#}", json!({"info": info, "messages": messages}))
}

#[test]
fn an_opencode_export_is_read_and_a_subagents_prompt_is_no_rule() {
    let host = Memory::new();
    let report = replay(&host, opencode_export(None));
    assert_eq!(
        (&report["format"], &report["remembered"]),
        (&json!("opencode"), &json!(1))
    );
    assert!(report["began"].as_str().unwrap().starts_with("2026-04-13"));
    assert_eq!(
        told(&host),
        [
            "user: From now on always ask \"gemini\" first.",
            "title: Building",
            "tool [failed]: make",
            "error: `make` failed: error: no such target",
            "tool: make",
            "file: a.c (created)",
            "answer: Which? (Clang, GCC)",
            "user: keep it",
            "assistant: Kept.",
        ]
    );
    assert_eq!(
        replay(&Memory::new(), opencode_export(Some("ses_0")))["remembered"],
        0
    );
}

#[test]
fn codex_is_known_when_it_runs_the_hooks_of_claude_code() {
    for (fields, sender) in [
        (
            json!({"transcript_path": "/home/me/.codex/sessions/rollout-1.jsonl"}),
            json!("codex"),
        ),
        (
            json!({"transcript_path": null, "turn_id": "1"}),
            json!("codex"),
        ),
        (
            json!({"transcript_path": "/home/me/.claude/projects/rollout-app/s.jsonl"}),
            Value::Null,
        ),
    ] {
        let host = Memory::new();
        let call = json!({"hook_event_name": "PostToolUse", "session_id": "s", "cwd": ROOT, "tool_name": "Bash",
            "tool_input": {"command": "make test"}, "tool_response": "Exit code: 2\nno rule to make target"});
        let report = try_call(&host, "claude-code", &with(call, fields).to_string(), "").unwrap();
        assert_eq!(report["sender"], sender);
        assert_eq!(
            host.text("sessions/s.jsonl").contains("`make test` failed"),
            sender == "codex"
        );
    }
}

#[test]
fn an_export_of_opencode_2_is_read() {
    let tool = |name: &str, state: Value| json!({"type": "tool", "id": "call_0", "name": name, "state": with(json!({"status": "completed"}), state)});
    let text = |text: &str| json!({"type": "text", "text": text});
    let messages = json!([
        {"type": "user", "id": "m1", "text": "From now on always round fines down.", "time": {"created": 1_776_066_329_000_i64}},
        {"type": "system", "id": "m2", "text": "The catalog has changed."},
        {"type": "assistant", "id": "m3", "content": [
            tool("shell", json!({"input": {"command": "make"}, "content": [text("No target\n"), text("Exited with code 2")], "metadata": {"exit": 2}})),
            tool("write", json!({"input": {"path": "a.c"}, "content": [text("Created file successfully: a.c")]})),
            tool("edit", json!({"status": "error", "input": {"path": "b.c"}, "error": {"message": "Could not find it."}})),
            tool("shell", json!({"status": "error", "input": {"command": "rm a.c"}, "error": {"message": "The user declined this tool call"}})),
            tool("execute", json!({"input": {"code": "1"}})),
        ]},
        {"type": "compaction", "id": "m4", "status": "completed", "summary": "Rounding."},
        {"type": "assistant", "id": "m5", "content": [{"type": "reasoning", "text": "Hm"}, text("Rounded.")]},
        {"type": "idle", "id": "m6"},
    ]);
    let info = json!({"id": "ses_1", "location": {"directory": ROOT}, "title": "Fines"});
    let host = Memory::new();
    let report = replay(
        &host,
        format!("{:#}", json!({"info": info, "messages": messages})),
    );
    assert_eq!(
        (&report["format"], &report["remembered"]),
        (&json!("opencode"), &json!(1))
    );
    assert_eq!(
        told(&host),
        [
            "user: From now on always round fines down.",
            "title: Fines",
            "tool [failed]: make",
            "error: `make` failed: No target",
            "file: a.c (created)",
            "tool [failed]: Edit b.c (Could not find it.)",
            "compaction: Rounding.",
            "assistant: Rounded.",
        ]
    );
}

#[test]
fn in_cursors_print_mode_the_transcript_gives_each_prompt_and_reply_once() {
    let make = json!({"tool_name": "Shell", "tool_input": {"command": "make"}, "tool_use_id": "1", "tool_output": r#"{"exitCode":0}"#});
    let calls = [cursor("postToolUse", make), cursor("sessionEnd", json!({}))];
    let host = Memory::new();
    to_both(&host, "cursor", &calls, &cursor_file());
    let said = |role: &str, text: &str| json!({"role": role, "message": {"content": text}});
    let resumed = cursor_file() + &lines(&[said("user", "Thanks"), said("assistant", "Gladly.")]);
    to_both(&host, "cursor", &calls[1..], &resumed);
    let [build, make, builds] = ["user: Build it", "tool [ok]: make", "assistant: It builds."];
    assert_eq!(
        told(&host),
        [build, make, builds, "user: Thanks", "assistant: Gladly."]
    );

    let editor = Memory::new();
    let turn = [
        cursor("beforeSubmitPrompt", json!({"prompt": "Build @it"})),
        cursor("afterAgentResponse", json!({"text": "It builds!"})),
        calls[1].clone(),
    ];
    to_both(&editor, "cursor", &turn, &cursor_file());
    assert_eq!(told(&editor), ["user: Build @it", "assistant: It builds!"]);
}
